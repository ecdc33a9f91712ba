"""From a sample to a mixture of all the rows: the search, then the passes over the table."""

from collections.abc import Sequence

import numpy as np

from graphclust.errors import ParameterError
from graphclust.mixture import passes
from graphclust.mixture.coding import Coding
from graphclust.mixture.count import choose_count, segment_price
from graphclust.mixture.em import THOROUGH, Fit, m_step, run_em
from graphclust.mixture.emissions import Specification
from graphclust.mixture.merging import merged
from graphclust.mixture.model import Mixture
from graphclust.mixture.rows import RowMatrix
from graphclust.mixture.sampling import Sample
from graphclust.mixture.search import Search
from graphclust.mixture.small_groups import find_small_groups
from graphclust.table.rows import Table
from graphclust.wording import counted

# The search's time grows with its sample, so a small one is tried first.
SAMPLE_ROWS = 20_000
FIRST_SAMPLE_ROWS = 4000
# A segment that gains this many nats would be found again in another sample.
_CLEAR_GAIN = 100.0
# Two correlated numbers are a pair. It takes this many to be signs of one scale.
_MIN_NUMBERS_OF_A_SCALE = 3


def search_sample(
    sample: Sample,
    coding: Coding,
    spec: Specification,
    has_links: bool,
    wanted: Sequence[int],
    seed: int | None,
) -> tuple[Search, int]:
    """Fit mixtures to a sample, and settle on a count: the best of those ``wanted``, if any are."""
    most = max(wanted, default=1)

    def search_in(n_rows: int) -> Search:
        chunk = sample.chunk(n_rows)
        rows = RowMatrix(coding, chunk.take(~coding.is_short(chunk)))
        if most > len(rows):
            which = " with enough values" if coding.short_below else ""
            raise ParameterError(
                f"The table has only {counted(len(rows), 'distinct row')}{which}, too few for "
                f"{counted(most + bool(which), 'cluster')}. Ask for fewer."
            )
        return Search(rows, spec, has_links, sample.is_whole(n_rows), seed)

    for n_rows in (FIRST_SAMPLE_ROWS, SAMPLE_ROWS):
        search = search_in(n_rows)
        count = _settle(search, wanted)
        if not (_may_miss_a_segment(search, most) if wanted else _is_faint(search, count)):
            break
    n_correlated = len(search.fits[1].rows.coding.correlated)
    if n_correlated >= _MIN_NUMBERS_OF_A_SCALE and not search.beats_chance(count):
        # The numbers only move together. Tiers of what they share are still of use.
        search = search.without_slopes
        count = _settle(search, wanted)
    return search, count


def _settle(search: Search, wanted: Sequence[int]) -> int:
    if not wanted:
        return choose_count(search)
    for count in wanted:
        if count > 2 and count - 1 in wanted:
            search.finish([search.one_more(count - 1)], count)
            search.pass_down(count, least=wanted[0])
        if count in (wanted[0], wanted[-1]) or count not in search.fits:
            search.solve(count)
    if len(wanted) > 1:
        search.pass_down(wanted[-1], least=wanted[0])
    return max(wanted, key=search.gain)


def fit_all_rows(
    table: Table, sample: Sample, search: Search, count: int, is_given: bool
) -> tuple[Mixture, int]:
    """A mixture with no empty segment, and how many of its segments came from the search.

    Any small groups follow those.
    """
    fit = search.fits[count]
    mixture = fit.mixture
    if not search.is_whole:
        mixture = _refined(fit, sample)
    groups = []
    if not is_given or _may_miss_a_segment(search, count):
        groups = find_small_groups(table, fit, mixture, sample.duplicates)
    scale = sample.duplicates.total / search.rows.total
    if is_given:
        # A group takes the place of the weakest segment, if it gains more on the whole table.
        for at, group in enumerate(groups):
            if count == 1 or search.last_gain(count) * scale > group.gain:
                groups = groups[:at]
                break
            count -= 1
            if count > 1:
                search.finish([merged(search.fits[count + 1], count)], count)
    if groups:
        fit = search.fits[count]
        counts = np.hstack([fit.counts * scale, *(group.counts for group in groups)])
        priors = fit.emissions.infer(counts, fit.priors)[0]
        mixture, priors = m_step(fit.rows, fit.emissions, counts, priors)
        return passes.em_on_all_rows(table, fit, mixture, priors), count
    if len(np.unique(mixture.labels(fit.rows))) == count:
        return mixture, count
    return search.forced_split(count), count


def _refined(fit: Fit, sample: Sample) -> Mixture:
    """On the whole sample. More rows than that would move hardly any label."""
    chunk = sample.chunk(SAMPLE_ROWS)
    rows = fit.mixture.rows(chunk.take(~fit.rows.coding.is_short(chunk)))
    counts = rows.counts(fit.mixture.responsibilities(rows)[0])
    priors = fit.emissions.infer(counts, fit.priors)[0]
    return run_em(rows, fit.emissions, counts, priors, THOROUGH).mixture


def _is_faint(search: Search, count: int) -> bool:
    """Whether a segment that pays its price could be too weak to show in this sample."""
    return not search.is_whole and segment_price(search.gain(count)) < _CLEAR_GAIN


def _may_miss_a_segment(search: Search, count: int) -> bool:
    """Whether the weakest segment is so weak that rows outside the sample may hold a better one."""
    return not search.is_whole and count > 1 and search.last_gain(count) < _CLEAR_GAIN
