"""The steps from a table to its mixture: guess the design, search a sample, fit all the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphclust.algorithms.segments.design import Design
from graphclust.algorithms.segments.habits import beyond_habits
from graphclust.algorithms.segments.links import find_links
from graphclust.errors import InputError
from graphclust.mining.links import Links
from graphclust.mixture.count import evidence_for
from graphclust.mixture.fitting import FIRST_SAMPLE_ROWS, SAMPLE_ROWS, fit_all_rows, search_sample
from graphclust.mixture.model import Mixture
from graphclust.mixture.sampling import Sample
from graphclust.mixture.search import Search
from graphclust.mixture.slots import Slots
from graphclust.progress import phase
from graphclust.table.rows import Table
from graphclust.table.weights import weighted_variables

# Short rows that are under this share of the table are not worth a cluster.
_MIN_SHORT_SHARE = 0.01
# With a count given they take a segment's place, so they must be this share of an average one.
_MIN_SHORT_SHARE_OF_A_SEGMENT = 0.25


@dataclass(frozen=True, eq=False)
class Solution:
    """What was found.

    Attributes
    ----------
    design : how the columns were taken. ``first_design`` differs if that found no structure.
    count : the segments that the search found. Any small groups follow them in the mixture, and
        then the short rows.
    mixture : None if the count was to be chosen, and the table has no structure.
    """

    first_design: Design
    design: Design
    links: Links
    search: Search
    count: int
    mixture: Mixture | None

    @property
    def n_apart(self) -> int:
        """How many small groups and groups of short rows there are."""
        return len(self.mixture) - self.count if self.mixture else 0

    def evidence(self, is_given: bool) -> tuple[dict[str, Any], ...]:
        """Each count takes in the groups that were set apart, as a count that is given does."""
        return tuple(
            {
                "segments": count + self.n_apart,
                **evidence_for(self.search, count),
                "chosen": count == self.count and not is_given,
                "given": count == self.count and is_given,
            }
            for count in sorted(self.search.fits)
        )


def solve(
    table: Table, counts: Sequence[int], seed: int | None, *, guess: bool, habits: bool
) -> list[Solution]:
    """A solution for each of some ascending counts, from one search. With none, it chooses one.

    Without ``guess`` every column counts as it is, and without ``habits`` every rating does.
    """
    with phase("Sampling rows"):
        sample = Sample(table, Slots.of(weighted_variables(table)), SAMPLE_ROWS)
        chunk = sample.chunk(FIRST_SAMPLE_ROWS)
        if not len(chunk.cells):
            raise InputError("No row has both a value and a weight above 0.")
    with phase("Linking values"):
        first = Design.of(table, sample.slots, chunk, guess=guess, min_short=_min_short(counts))
        links = find_links(table, first.most_related)
    has_short_rows = bool(first.coding.short_below)
    wanted = [each - has_short_rows for each in counts]

    def search_with(design: Design) -> tuple[Design, Search, int]:
        has_links = design.counts_any(links)
        return design, *search_sample(sample, design.coding, design.spec, has_links, wanted, seed)

    with phase("Searching for segments"):
        allowing = beyond_habits(first, chunk, seed) if habits and wanted != [1] else None
        design, search, count = search_with(allowing or first)
        if allowing and count == 1 and not wanted:
            design, search, count = search_with(first)
        first = design
        if wanted != [1] and not search.beats_chance(count) and first.may_hide_groups():
            again = search_with(first.with_repeats_counted())
            if again[1].beats_chance(again[2]):
                design, search, count = again

    def solution(count: int) -> Solution:
        mixture, count = fit_all_rows(table, sample, search, count, bool(wanted))
        if len(mixture) == 1 and not wanted:
            return Solution(first, design, links, search, count, None)
        mixture = mixture.with_short_rows() if has_short_rows else mixture
        return Solution(first, design, links, search, count, mixture)

    with phase("Fitting all rows"):
        return list(map(solution, wanted or [count]))


def _min_short(counts: Sequence[int]) -> float:
    """The share of the rows that short ones need, to be a cluster."""
    if 1 in counts:
        return np.inf
    return max(_MIN_SHORT_SHARE, _MIN_SHORT_SHARE_OF_A_SEGMENT / max(counts, default=np.inf))
