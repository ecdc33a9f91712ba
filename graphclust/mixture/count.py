"""Chooses the number of segments, and lists the evidence for it.

On a table of real groups the ELBO rises and then stops. On most large tables it never stops, as no
model is exact and more rows always show more detail. Those get a handful of segments.
"""

import math
from typing import Any

import numpy as np

from graphclust.mixture.em import Fit
from graphclust.mixture.merging import Merger
from graphclust.mixture.search import Search

MAX_SEGMENTS = 100
# Every count up to this is tried. Past it, the search doubles.
HANDFUL = 12
# A segment that brings this many nats would be found again in another sample.
CLEAR = 100.0

# A segment is kept if it adds this share of the best fit's gain. So is a smaller but distinct one:
# what it adds must pass the entropy that it adds, by this many nats times the number of segments.
_PENALTY = 0.05
_DISTINCT = 10.0
# A substantial segment adds this share of what the average one does. An elbow is a segment that
# adds so many times what the next would, at a count of at most so many times the substantial.
_SUBSTANTIAL = 0.1
_ELBOW = 3.0
_REACH = 1.15
# The share of a finer fit's segments among which an elbow is looked for.
_ROOM = 0.7
_CLEAN = 0.95
_FURTHER = 4
# A long tail of small groups is not worth a long list: more than this share of the segments, each
# under this share of the average size.
_SMALL = 0.25


def choose_count(search: Search) -> int:
    """Add segments until the ELBO falls, and pick a count. 1 means no structure."""
    # Slopes can stand in for segments that are still missing, so a search without them leads.
    leader = search.without_slopes if search.has_strong_slopes else None
    led = choose_count(leader) if leader else 1
    search.solve(min(2, len(search.rows)))
    for count in range(3, min(HANDFUL, len(search.rows)) + 1):
        search.finish([search.one_more(count - 1)], count)
        if leader and count in leader.fits:
            search.finish([leader.fits[count]], count)
        _pass_down(search, count)
        if count >= led and count - max(search.fits, key=search.gain) >= 2:
            break
    peak = max(search.fits, key=search.gain)
    has_peaked = peak < HANDFUL - 1
    if has_peaked:
        count = _without_faint_segments(search, peak)
    else:
        elbow = _elbow(search)
        count = elbow if elbow and _are_mostly_large(search.fits[elbow]) else _handful(search)
    search.solve(count)
    if has_peaked and _pass_down(search, count):
        count = _without_faint_segments(search, count)
    return count if search.beats_chance(count) else 1


def _pass_down(search: Search, count: int) -> bool:
    """Let smaller fits profit from a group that this one has found. Returns whether any did."""
    first = count
    while count > 2 and search.finish(search.one_fewer(count), count - 1):
        count -= 1
    return count < first


def _without_faint_segments(search: Search, peak: int) -> int:
    """The count up to the peak that is best once each segment past the second has paid its way."""
    counts = range(min(2, peak), peak + 1)
    gains = np.array([search.gain(count) for count in counts])
    added_entropy = np.diff([search.fits[count].entropy for count in counts]).clip(0)
    prices = np.minimum(_PENALTY * gains[-1], added_entropy + _DISTINCT * np.array(counts[1:]))
    return counts[np.argmax(gains - np.cumsum([0, *prices]))]


def _handful(search: Search) -> int:
    penalty = _PENALTY * search.gain(HANDFUL)
    return max(range(1, HANDFUL + 1), key=lambda count: search.gain(count) - penalty * count)


def _elbow(search: Search) -> int | None:
    """The count after which the gains end abruptly, or None if they fade away.

    A fit with too many segments shows it: joining them is cheap until two real groups must go.
    """
    fit = search.fits[HANDFUL]
    while len(fit) <= MAX_SEGMENTS:
        fit = search.halved(fit)
        fit = fit.resume(fit.counts)
        # What each count adds to the one before.
        added = np.array([0, np.inf, *Merger(fit).join_until(1)[::-1]])
        substantial = _SUBSTANTIAL * (fit.elbo - search.fits[1].elbo)
        last = np.flatnonzero(added * np.arange(len(added)).clip(1) > substantial).max(initial=1)
        # Halving may have left two groups in one segment, unless there are many to spare.
        if _REACH * last <= _ROOM * len(fit):
            for count in range(max(last, 2), min(round(_REACH * last), MAX_SEGMENTS) + 1):
                if added[count] > max(_ELBOW * added[count + 1 :].max(), CLEAR):
                    return _confirmed(search, search.shrunk(fit, count))
            return None
    return None


def _confirmed(search: Search, fit: Fit) -> int | None:
    """The elbow at this fit or just past it, if full fits of its neighbours show one too."""
    first = len(fit)
    search.finish([fit], first)
    if first > 2:
        search.finish(search.one_fewer(first), first - 1)
    for count in range(first, min(round(_REACH * first), MAX_SEGMENTS) + 1):
        search.finish([search.one_more(count)], count + 1)
        added, following = np.diff([search.gain(count + step) for step in (-1, 0, 1)])
        if added > _ELBOW * following:
            break
    else:
        return None
    # Among blurred segments a lucky fit can pass for an elbow, so a few more must fail too.
    for further in () if is_clean(search, count) else range(count + 1, count + _FURTHER):
        search.finish([search.one_more(further)], further + 1)
        if added < _ELBOW * (search.gain(further + 1) - search.gain(count)):
            return None
    return count


def is_clean(search: Search, count: int) -> bool:
    """Whether hardly any row is in doubt."""
    return bool(evidence_for(search, count)["entropy"] >= _CLEAN)


def _are_mostly_large(fit: Fit) -> bool:
    sizes = fit.rows.coding.sizes(fit.counts)
    return bool(np.mean(sizes < _SMALL * sizes.mean()) <= _SMALL)


def evidence_for(search: Search, count: int) -> dict[str, Any]:
    """What analysts compare latent class models by. The entropy is 1 where no row is in doubt."""
    fit, total = search.fits[count], search.rows.total
    n_parameters = fit.emissions.n_parameters(fit.priors, len(fit)) + len(fit) - 1
    n_parameters += int(np.count_nonzero(fit.rows.coding.slopes))
    return {
        "bits_gained": round(search.gain(count) / math.log(2) / total, 4),
        "bic": round(n_parameters * math.log(total) - 2 * fit.likelihood, 1),
        "entropy": round(1 - fit.entropy / total / math.log(count), 4) if count > 1 else 1.0,
        "smallest": float(f"{fit.rows.coding.sizes(fit.counts).min() / total:.4g}"),
    }
