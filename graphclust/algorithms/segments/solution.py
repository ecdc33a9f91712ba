"""From a table to its mixture: the design, the search on a sample, and the fit to all the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphclust.algorithms.segments import diagnosis
from graphclust.algorithms.segments.design import Design
from graphclust.algorithms.segments.links import find_links
from graphclust.errors import InputError, ParameterError
from graphclust.mining.links import Links
from graphclust.mixture import passes
from graphclust.mixture.count import CLEAR, choose_count, evidence_for
from graphclust.mixture.em import m_step
from graphclust.mixture.model import Mixture
from graphclust.mixture.rows import Rows
from graphclust.mixture.sampling import Sample
from graphclust.mixture.search import Search
from graphclust.mixture.slots import Slots
from graphclust.mixture.small_groups import Group, find_small_groups
from graphclust.progress import phase
from graphclust.table.rows import Table
from graphclust.table.weights import weighted_variables
from graphclust.wording import counted

# The search runs on a sample. When the count is given, a small one is tried first.
SAMPLE_ROWS = 20_000
FIRST_SAMPLE_ROWS = 4000
# Short rows are a group if they are this share of the table. With a count given they take the
# place of a segment, so they must also be this share of an average one.
_LEAST_SHORT = 0.01
_LEAST_SHORT_OF_A_SEGMENT = 0.25
_MANY_CORRELATED = 3


@dataclass(frozen=True, eq=False)
class Solution:
    """What was found.

    Attributes
    ----------
    design : how the columns were taken. ``first_design`` differs if that found no structure.
    count : the segments that the search found. The small ``groups`` follow them in the mixture,
        and then the short rows.
    mixture : None if the count was to be chosen, and the table has no structure.
    """

    first_design: Design
    design: Design
    links: Links
    search: Search
    count: int
    groups: Sequence[Group]
    mixture: Mixture | None

    @property
    def has_short_rows(self) -> bool:
        return bool(self.design.coding.few_answers)

    def evidence(self, is_given: bool) -> tuple[dict[str, Any], ...]:
        """Each count takes in the groups that were set apart, as a count that is given does."""
        apart = len(self.mixture) - self.count if self.mixture else 0
        return tuple(
            {
                "segments": count + apart,
                **evidence_for(self.search, count),
                "chosen": count == self.count and not is_given,
                "given": count == self.count and is_given,
            }
            for count in sorted(self.search.fits)
        )

    def differ_in_style(self) -> bool:
        return self._is_real and diagnosis.differ_in_style(
            self.search.fits[self.count], self.design
        )

    def are_tiers(self) -> bool:
        """Any two segments lie on a line, so they are tiers if a third would be one too."""
        search = self.search
        if self._is_real and self.count == 2 and len(search.rows) > 2:
            fit = search.fits.get(3) or search.one_more(2)
            return fit.elbo > search.fits[2].elbo and diagnosis.are_tiers(fit)
        return self._is_real and diagnosis.are_tiers(search.fits[self.count])

    @property
    def _is_real(self) -> bool:
        return self.search.beats_chance(self.count)


def solve(table: Table, n_clusters: int | None, seed: int | None) -> Solution:
    with phase("Sampling rows"):
        sample = Sample(table, Slots.of(weighted_variables(table)), SAMPLE_ROWS)
        block = sample.block(FIRST_SAMPLE_ROWS)
        if not len(block.cells):
            raise InputError("No row has both a value and a weight above 0.")
    with phase("Linking values"):
        least_short = _LEAST_SHORT
        if n_clusters:
            least_short = max(least_short, _LEAST_SHORT_OF_A_SEGMENT / n_clusters)
        first = Design.of(table, sample.slots, block, np.inf if n_clusters == 1 else least_short)
        links = find_links(table, first.most_related)
    with phase("Searching for segments"):
        wanted = n_clusters and n_clusters - bool(first.coding.few_answers)
        design, (search, count) = first, _search(table, first, links, sample, wanted, seed)
        if wanted != 1 and not search.beats_chance(count) and first.may_hide_groups():
            untied = _search(table, first.without_ties(), links, sample, wanted, seed)
            if untied[0].beats_chance(untied[1]):
                design, (search, count) = first.without_ties(), untied
    with phase("Fitting all rows"):
        count, groups, mixture = _on_all_rows(table, sample, search, count, bool(wanted))
    if len(mixture) == 1 and not wanted:
        return Solution(first, design, links, search, count, groups, None)
    if design.coding.few_answers:
        mixture = mixture.with_short_rows()
    return Solution(first, design, links, search, count, groups, mixture)


def _search(
    table: Table, design: Design, links: Links, sample: Sample, wanted: int | None, seed: int | None
) -> tuple[Search, int]:
    """Fit mixtures to a sample, and settle the number of segments."""
    is_counted = design.vertex_slots() >= 0
    has_links = bool(np.any(is_counted[links.source] & is_counted[links.target]))

    def search_in(n_rows: int) -> Search:
        block = sample.block(n_rows)
        rows = Rows(design.coding, block.take(~design.coding.is_short(block)))
        if (wanted or 1) > len(rows):
            n_apart = bool(design.coding.few_answers)
            raise ParameterError(
                f"The table has only {counted(len(rows), 'distinct row')}"
                f"{' with enough answers' * n_apart}, too few for "
                f"{counted((wanted or 1) + n_apart, 'cluster')}. Ask for fewer."
            )
        return Search(rows, design.roles, has_links, sample.is_whole(n_rows), seed)

    if wanted is None:
        search = search_in(SAMPLE_ROWS)
        count = choose_count(search)
    else:
        for n_rows in (FIRST_SAMPLE_ROWS, SAMPLE_ROWS):
            search, count = search_in(n_rows), wanted
            search.solve(count)
            if search.is_whole or count == 1 or search.last_gain(count) >= CLEAR:
                break
    slopes = search.fits[1].rows.coding.slopes
    are_many = np.count_nonzero(slopes.any(axis=0) | slopes.any(axis=1)) >= _MANY_CORRELATED
    if are_many and not search.beats_chance(count):
        # The numbers only move together. Tiers of what they share are still of use.
        search = search.without_slopes
        count = wanted or choose_count(search)
        search.solve(count)
    return search, count


def _on_all_rows(
    table: Table, sample: Sample, search: Search, count: int, is_given: bool
) -> tuple[int, list[Group], Mixture]:
    """The final count, the small groups, and a mixture of both that leaves no segment empty."""
    fit = search.fits[count]
    mixture = fit.mixture
    if not search.is_whole:
        mixture = passes.em_on_all_rows(table, fit, mixture, fit.priors)
    groups = []
    if not is_given or (count > 1 and not search.is_whole and search.last_gain(count) < CLEAR):
        groups = find_small_groups(table, fit, mixture, sample.crowding)
    scale = sample.crowding.total / search.rows.total
    if is_given:
        # A group takes the place of the weakest segment, if it gains more on the whole table.
        for at, group in enumerate(groups):
            if count == 1 or search.last_gain(count) * scale > group.gain:
                groups = groups[:at]
                break
            count -= 1
            if count > 1:
                search.finish([search.shrunk(search.fits[count + 1], count)], count)
    if groups:
        fit = search.fits[count]
        counts = np.hstack([fit.counts * scale, *(group.counts for group in groups)])
        priors = fit.emissions.infer(counts, fit.priors)[0]
        mixture, priors = m_step(fit.rows, fit.emissions, counts, priors)
        return count, groups, passes.em_on_all_rows(table, fit, mixture, priors)
    if len(np.unique(mixture.labels(fit.rows))) == count:
        return count, [], mixture
    return count, [], search.forced_split(count)
