"""Chooses the number of segments, and lists the evidence for it.

On a table of real groups the ELBO rises and then stops. On most large tables it never stops, as no
model is exact and more rows always show more detail. Those get a handful of segments.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from graphclust.mixture.em import Fit
from graphclust.mixture.merging import Merger, merged
from graphclust.mixture.search import MAX_RESTARTS, Search

MAX_SEGMENTS = 100
# Every count up to this is tried. Past it, the search doubles.
HANDFUL = 12

# A segment is faint, and is dropped, if it adds less than this share of the best fit's gain.
_MIN_GAIN_SHARE = 0.05
# But a small, distinct one stays: it adds this many nats a segment more than it adds in entropy.
_DISTINCT_GAIN = 10.0

# Segments whose entropy score is lower overlap, so AIC3 may add to them.
_MIN_CLARITY = 0.8
# From this score up, hardly any row is in doubt.
CLEAN = 0.95

# An elbow gains at least this many times what the next segment gains.
_MIN_ELBOW_RATIO = 3.0
# It also gains this many nats, as a ratio of two small gains is noise.
_MIN_ELBOW_GAIN = 100.0
# It lies at the last segment that adds this share of what the average one does.
_SUBSTANTIAL_SHARE = 0.1
# Or just past that, by up to this factor, as the last few real groups may be small.
_MAX_OVERSHOOT = 1.15
# Halving may leave two groups in one segment, so only this share of a finer fit's counts is used.
_TRUSTED_SHARE = 0.7
# A long tail is not worth a long list: over this share of segments are under this share of the
# average size.
_TAIL_SHARE = 0.25


def choose_count(search: Search) -> int:
    """Add segments until the ELBO falls, and pick a count. 1 means no structure."""
    if len(search.rows) < 2:
        return 1
    # In a sample of a large table, the first split is plain, and larger fits will mend it if not.
    search.solve(2, most_restarts=MAX_RESTARTS if search.is_whole else 0)
    # Slopes can stand in for segments that are still missing, so a search without them leads.
    leader = search.without_slopes if search.has_strong_slopes else None
    led = choose_count(leader) if leader else 1
    for count in range(3, min(HANDFUL, len(search.rows)) + 1):
        search.finish([search.one_more(count - 1)], count)
        if leader and count in leader.fits:
            search.finish([leader.fits[count]], count)
        search.pass_down(count)
        peak = max(search.fits, key=search.gain)
        if count >= led and (count - peak >= 2 or _has_faded(search, count)):
            break
    peak, has_faded = max(search.fits, key=search.gain), _has_faded(search, max(search.fits))
    keeps_rising = has_faded or peak >= HANDFUL - 1
    if not keeps_rising:
        count = _without_faint_segments(search, peak)
    elif has_faded or not ((count := _elbow(search)) and _are_mostly_large(search.fits[count])):
        count = _handful(search)
    search.solve(count)
    count = count if search.beats_chance(count) else 1
    if count == 1 or (not keeps_rising and _clarity(search.fits[count]) < _MIN_CLARITY):
        return _by_aic3(search, count)
    return count


def _by_aic3(search: Search, count: int) -> int:
    """This count, or a higher one that AIC3 favours."""
    while count + 1 in search.fits:
        # A split easily slides back among segments that overlap, so the next gets fresh starts.
        if count > 1:
            search.solve(count + 1)
        gains = {n: fit.likelihood - search.fits[1].likelihood for n, fit in search.fits.items()}
        price = segment_price(max(gains.values()))
        # A segment pays AIC3's penalty or its price, whichever is more.
        paid = {n: min(search.aic3_gain(n), gains[n] - price * (n - 1)) for n in sorted(gains)}
        best = max(paid, key=paid.__getitem__)
        if best <= count or not search.has_structure(best):
            break
        count = best
    return count


def about_as_good(search: Search, count: int) -> list[int]:
    """The other counts that come within half a segment's price of this one. An elbow has none."""
    gains = {each: search.gain(each) for each in search.fits}
    added = gains[count] - gains.get(count - 1, 0.0)
    following = gains.get(count + 1, gains[count]) - gains[count]
    if count == 1 or added > max(_MIN_ELBOW_RATIO * following, _MIN_ELBOW_GAIN):
        return []
    best = _at_most(search)
    paid, others = worth(gains, best), sorted(gains.keys() - {1, count})
    least = paid[count] - segment_price(best) / 2
    return [each for each in others if paid[each] > least and search.has_structure(each)]


def segment_price(best_gain: float) -> float:
    return _MIN_GAIN_SHARE * best_gain


def worth(gains: Mapping[int, float], best_gain: float) -> dict[int, float]:
    """Each count's gain, once every segment has paid its price."""
    return {count: gain - segment_price(best_gain) * count for count, gain in gains.items()}


def _has_faded(search: Search, count: int) -> bool:
    """Whether the last two segments add something, but not their price, and no fit is clean.

    Then more would only add detail. In a clean fit, they may be the first of many small groups.
    """
    if not {count - 2, count - 1} <= search.fits.keys() or _clarity(search.fits[count]) >= CLEAN:
        return False
    added = np.diff([search.gain(count + step) for step in (-2, -1, 0)])
    return bool(added.min() > _DISTINCT_GAIN and added.max() < segment_price(search.gain(count)))


def _handful(search: Search) -> int:
    paid = worth({n: search.gain(n) for n in sorted(search.fits) if n <= HANDFUL}, _at_most(search))
    return max(paid, key=paid.__getitem__)


def _at_most(search: Search) -> float:
    """The best gain of a handful. Counts that were not tried add no more than the last that was."""
    gains = [search.gain(count) for count in sorted(search.fits) if count <= HANDFUL]
    return max(gains) + max(np.diff([0, *gains])[-1], 0) * (HANDFUL - len(gains))


def _without_faint_segments(search: Search, peak: int) -> int:
    """The count up to the peak that is best once each segment past the second has paid its way."""
    counts = range(min(2, peak), peak + 1)
    gains = np.array([search.gain(count) for count in counts])
    added_entropy = np.diff([search.fits[count].entropy for count in counts]).clip(0)
    if_distinct = added_entropy + _DISTINCT_GAIN * np.array(counts[1:])
    prices = np.minimum(segment_price(gains[-1]), if_distinct)
    return counts[np.argmax(gains - np.cumsum([0, *prices]))]


def _elbow(search: Search) -> int:
    """The count after which the gains end abruptly, or 0 if they fade away.

    A fit with too many segments shows it: joining them is cheap until two real groups must go.
    """
    fit = search.fits[HANDFUL]
    while len(fit) <= MAX_SEGMENTS:
        fit = search.halved(fit)
        fit = fit.resume(fit.counts)
        # What each count adds to the one before.
        added = np.array([0, np.inf, *Merger(fit).join_until(1)[::-1]])
        substantial = _SUBSTANTIAL_SHARE * (fit.elbo - search.fits[1].elbo)
        last = np.flatnonzero(added * np.arange(len(added)).clip(1) > substantial).max(initial=1)
        if _MAX_OVERSHOOT * last <= _TRUSTED_SHARE * len(fit):
            for count in range(max(last, 2), min(round(_MAX_OVERSHOOT * last), MAX_SEGMENTS) + 1):
                if added[count] > max(_MIN_ELBOW_RATIO * added[count + 1 :].max(), _MIN_ELBOW_GAIN):
                    return _confirmed(search, merged(fit, count))
            return 0
    return 0


def _confirmed(search: Search, fit: Fit) -> int:
    """The elbow at this fit or just past it, if full fits of its neighbours show one too."""
    first = len(fit)
    search.finish([fit], first)
    if first > 2:
        search.finish([search.one_fewer(first)], first - 1)
    for count in range(first, min(round(_MAX_OVERSHOOT * first), MAX_SEGMENTS) + 1):
        search.finish([search.one_more(count)], count + 1)
        added, following = np.diff([search.gain(count + step) for step in (-1, 0, 1)])
        if added > _MIN_ELBOW_RATIO * following:
            return count
    return 0


def _are_mostly_large(fit: Fit) -> bool:
    sizes = fit.rows.coding.sizes(fit.counts)
    return bool(np.mean(sizes < _TAIL_SHARE * sizes.mean()) <= _TAIL_SHARE)


def _clarity(fit: Fit) -> float:
    """The entropy score of latent class analysis: 1 where no row is in doubt."""
    return 1 - fit.entropy / fit.rows.total / math.log(len(fit)) if len(fit) > 1 else 1.0


def evidence_for(search: Search, count: int) -> dict[str, Any]:
    """What analysts compare latent class models by."""
    fit, total = search.fits[count], search.rows.total
    return {
        "bits_gained": round(search.gain(count) / math.log(2) / total, 4),
        "bic": round(fit.n_parameters * math.log(total) - 2 * fit.likelihood, 1),
        "aic3": round(3 * fit.n_parameters - 2 * fit.likelihood, 1),
        "entropy": round(_clarity(fit), 4),
        "smallest": float(f"{fit.rows.coding.sizes(fit.counts).min() / total:.4g}"),
    }
