"""The steps from a table to its mixture: guess the design, search a sample, fit all the rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphclust.algorithms.segments.design import Design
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


def solve(table: Table, n_clusters: int | None, seed: int | None, *, guess: bool) -> Solution:
    """Without ``guess``, every column counts as it is."""
    with phase("Sampling rows"):
        sample = Sample(table, Slots.of(weighted_variables(table)), SAMPLE_ROWS)
        chunk = sample.chunk(FIRST_SAMPLE_ROWS)
        if not len(chunk.cells):
            raise InputError("No row has both a value and a weight above 0.")
    with phase("Linking values"):
        first = Design.of(table, sample.slots, chunk, guess=guess, min_short=_min_short(n_clusters))
        links = find_links(table, first.most_related)
    has_short_rows = bool(first.coding.short_below)
    wanted = n_clusters and n_clusters - has_short_rows

    def search_with(design: Design) -> tuple[Design, Search, int]:
        model = design.coding, design.spec
        return design, *search_sample(sample, *model, design.counts_any(links), wanted, seed)

    with phase("Searching for segments"):
        design, search, count = search_with(first)
        if wanted != 1 and not search.beats_chance(count) and first.may_hide_groups():
            again = search_with(first.with_repeats_counted())
            if again[1].beats_chance(again[2]):
                design, search, count = again
    with phase("Fitting all rows"):
        mixture, count = fit_all_rows(table, sample, search, count, bool(wanted))
    if len(mixture) == 1 and not wanted:
        return Solution(first, design, links, search, count, None)
    if has_short_rows:
        mixture = mixture.with_short_rows()
    return Solution(first, design, links, search, count, mixture)


def _min_short(n_clusters: int | None) -> float:
    """The share of the rows that short ones need, to be a cluster."""
    if n_clusters == 1:
        return np.inf
    return max(_MIN_SHORT_SHARE, _MIN_SHORT_SHARE_OF_A_SEGMENT / (n_clusters or np.inf))
