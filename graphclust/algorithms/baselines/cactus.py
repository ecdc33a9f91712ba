"""CACTUS (Ganti, Gehrke and Ramakrishnan 1999).

From the pairs of values that occur together unusually often, it works out each attribute's
projections: the value sets that a cluster could have there. It extends those into boxes, one
attribute after another, and keeps the boxes that are dense. So a cluster always spans the first
few columns, and no other subspace.

Ours: only the largest projection of each sibling set is kept, not its subsets; boxes that lie
inside another cluster are dropped; and the least size of a projection is a parameter.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import pairwise
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap, FrozenBitMap
from scipy import sparse

from graphclust.algorithms._box_clusters import BoxDescriber, box_model, label_by_boxes
from graphclust.algorithms.base import Clusterer
from graphclust.algorithms.constraints import POSITIVE, Constraint, whole
from graphclust.errors import LimitError
from graphclust.mining.boxes import box_supports
from graphclust.mining.density import Density, strong_pairs
from graphclust.mining.links import Links
from graphclust.mining.recovery import outermost
from graphclust.mining.rowsets import bitmap_of
from graphclust.mining.vertex_sets import Box, VertexSets
from graphclust.progress import phase
from graphclust.result import Findings, Presentation
from graphclust.table.rows import EncodedTable, Table
from graphclust.wording import shorten

ValueSet = FrozenBitMap

# A run may compare this many pairs of value sets for each candidate that it may keep.
COMPARISONS_A_CANDIDATE = 20


@dataclass(eq=False, repr=False)
class CACTUS(Clusterer):
    """CACTUS: dense boxes over the first columns, built from strongly connected pairs of values.

    Parameters
    ----------
    alpha : float, default 3.0
        How many times its expected support a pair of values or a cluster must exceed.
    kappa : int, default 3
        The most values that it may take to tell a cluster from the others in one column.
    min_projection_size : int, default 2
        The fewest values that a cluster has in each of its columns; yes/no data needs 1.
    max_candidates : int, default 100,000
        Stop with an error past this many value sets in one step, or boxes in all.
    """

    alpha: float = 3.0
    kappa: int = 3
    _: KW_ONLY
    min_projection_size: int = 2
    max_candidates: int = 100_000

    constraints: ClassVar[dict[str, Constraint]] = {
        "alpha": POSITIVE,
        "kappa": whole(1),
        "min_projection_size": whole(1),
        "max_candidates": whole(1),
    }
    presentation = Presentation(cards="boxes")
    _distributes = True

    def _cluster(self, table: Table) -> Findings:
        density = Density(table, self.alpha)
        links, highest_lift = strong_pairs(table, density)
        with phase("Projecting"):
            summary = _Summary(table, links, self.max_candidates)
            projections, dead_end = self._project(table, summary)
        with phase("Extending"):
            candidates = VertexSets.of(summary.extend(projections))
        with phase("Validating"):
            supports = table.total(partial(box_supports, boxes=candidates))
            dense = density.is_dense(candidates, supports)
            boxes = dict(zip(candidates.where(dense), supports[dense].tolist(), strict=True))
            describer = BoxDescriber(table, density)
            boxes = describer.in_order(outermost(boxes, ()))
            clusters = describer.clusters(boxes)
        return Findings(
            clusters=clusters,
            links=links,
            model=box_model(boxes),
            statistics={
                "edges": len(links),
                "projections": sum(map(len, projections)),
                "candidates": len(candidates),
            },
            remark="" if clusters else self._why_none(table, links, highest_lift, dead_end),
        )

    def _label(self, table: EncodedTable) -> NDArray[np.int64]:
        return label_by_boxes(table, self.result_.model)

    def _project(self, table: Table, summary: "_Summary") -> tuple[list[set[ValueSet]], list[str]]:
        """Each attribute's projections, up to the first that has none.

        Also returns the names of that attribute and of the one that left it none, if there is one.
        """
        projections: list[set[ValueSet]] = []
        for position, attribute in enumerate(table.variables):
            found, last = summary.project(position, self.kappa, self.min_projection_size)
            if not found:
                return projections, [attribute.name, table.variables[last].name]
            projections.append(found)
        return projections, []

    def _why_none(self, table: Table, links: Links, highest_lift: float, names: list[str]) -> str:
        if len(table.variables) < 2:
            return "CACTUS pairs the values of different columns, and the table has only one."
        if highest_lift == 0:
            return "No row has values in two columns, so there is nothing to pair."
        if not len(links):
            return f"No pair of values has a lift above {highest_lift:.3g}. Set alpha below that."
        if not names:
            return "Every column has projections, but they make no dense box. Try another alpha."
        name, other = (shorten(each, 30) for each in names)
        smaller = " or min_projection_size" if self.min_projection_size > 1 else ""
        return (
            f"CACTUS needs values of {name!r} that go with every other column, and none are left "
            f"at {other!r}. Lower alpha{smaller}, ignore a column, or use CLICK."
        )


class _Summary:
    """Each value's strong partners, and the searches that need nothing else."""

    def __init__(self, table: Table, links: Links, max_candidates: int) -> None:
        shape = (table.offsets[-1],) * 2
        later = sparse.csr_array((links.support, (links.source, links.target)), shape=shape)
        both = (later + later.T).sorted_indices()
        partners = np.split(both.indices.astype(np.uint32), both.indptr[1:-1])
        self._partners = [ValueSet(bitmap_of(each)) for each in partners]
        self._domains = [ValueSet(range(*ends)) for ends in pairwise(table.offsets.tolist())]
        self._max_candidates = max_candidates
        self._n_comparisons = 0

    def project(self, position: int, kappa: int, least: int) -> tuple[set[ValueSet], int]:
        """An attribute's projections with respect to all the others, and the last one joined."""
        domain, joined, other = self._domains[position], set[ValueSet](), position
        for other in range(len(self._domains)):
            if other == position:
                continue
            siblings = self._sibling_sets(domain, self._domains[other], kappa)
            family = {self._strong_with(each, domain) for each in siblings}
            family = {each for each in family if len(each) >= least}
            joined = self._intersections(joined, family, least) if joined else family
            if not joined:
                break
        return joined, other

    def extend(self, projections: list[set[ValueSet]]) -> list[Box]:
        """Every box of projections on the first two or more attributes whose pairs are strong."""
        found: list[Box] = []
        if not projections:
            return found
        level = [tuple(each) for each in projections[0]]
        for domain, sides in zip(self._domains[1:], projections[1:], strict=False):
            by_room = defaultdict(list)
            for box in level:
                by_room[self._strong_with(box, domain)].append(box)
            level = []
            for room, side in self._overlapping(by_room, sides):
                if side <= room:
                    level += [(*box, *side) for box in by_room[room]]
                    self._check(len(found) + len(level))
            found += level
        return found

    def _sibling_sets(self, domain: ValueSet, other: ValueSet, kappa: int) -> set[ValueSet]:
        """The partners in ``other`` that up to ``kappa`` values of ``domain`` have in common."""
        singles = {self._partners[value] & other for value in domain} - {ValueSet()}
        found, newest = set(singles), singles
        for _ in range(kappa - 1):
            if not (newest := self._intersections(newest, singles, 1) - found):
                break
            found |= newest
        return found

    def _strong_with(self, values: Iterable[int], domain: ValueSet) -> ValueSet:
        """The values of ``domain`` that are strong with all of ``values``."""
        return domain.intersection(*(self._partners[value] for value in values))

    def _intersections(
        self, left: set[ValueSet], right: set[ValueSet], least: int
    ) -> set[ValueSet]:
        found = set()
        for one, other in self._overlapping(left, right):
            if len(common := one & other) >= least:
                found.add(common)
                self._check(len(found))
        return found

    def _overlapping(
        self, left: Collection[ValueSet], right: Collection[ValueSet]
    ) -> Iterator[tuple[ValueSet, ValueSet]]:
        """The pairs that share a value. They are counted first, so that a refusal is quick."""
        listed = list(right)
        holders: dict[int, BitMap] = defaultdict(BitMap)
        for number, each in enumerate(listed):
            for value in each:
                holders[value].add(number)
        matches = []
        for each in left:
            matches.append(BitMap().union(*(holders[value] for value in each)))
            self._n_comparisons += len(matches[-1])
            self._check(self._n_comparisons // COMPARISONS_A_CANDIDATE)
        return ((each, listed[n]) for each, some in zip(left, matches, strict=True) for n in some)

    def _check(self, n_candidates: int) -> None:
        if n_candidates > self._max_candidates:
            raise LimitError(
                f"CACTUS has more to search than max_candidates={self._max_candidates:,} allows. "
                "Raise alpha, lower kappa, or raise max_candidates."
            )
