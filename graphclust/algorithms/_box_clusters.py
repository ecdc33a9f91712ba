"""Boxes of values as clusters, for the algorithms that find boxes."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.arrays import Ints
from graphclust.errors import LimitError
from graphclust.mining.boxes import box_rows, first_boxes, mark_held
from graphclust.mining.density import Density
from graphclust.mining.graph import rows_from_tids
from graphclust.mining.vertex_sets import Box, VertexSets
from graphclust.result import Cluster, Trait
from graphclust.result.asked import n_asked
from graphclust.result.clusters import numbered
from graphclust.table.rows import EncodedTable, Table

if TYPE_CHECKING:
    import igraph

MAX_ROW_SET_BYTES = 4 * 10**9


class BoxDescriber:
    """Orders boxes and describes them. Many share a side, so each side is worked out once."""

    def __init__(self, table: Table, density: Density) -> None:
        self._table, self._density, self._n_asked = table, density, n_asked(table)
        self._trait = cache(self._trait_of)

    def in_order(self, supports: dict[Box, int]) -> dict[Box, int]:
        """Most attributes first, then highest support, then by values."""
        spanned, traits, kinds = self._sides(VertexSets.of(supports))
        ranks = _ranks([(each.attribute, each.values) for each in traits])
        places = zip(supports.items(), VertexSets(spanned.starts, ranks[kinds]), strict=True)
        return dict(each for each, _ in sorted(places, key=lambda p: (-len(p[1]), -p[0][1], p[1])))

    def clusters(
        self, supports: dict[Box, int], graph: "igraph.Graph | None" = None
    ) -> tuple[Cluster, ...]:
        """Clusters in the order given. Their rows are from the ``graph``'s tids, or from a scan."""
        boxes, counts = VertexSets.of(supports), np.array(list(supports.values()), np.int64)
        rows: Sequence[BitMap | None] = [None] * len(boxes)
        held = np.ones(len(boxes.members), np.int64)
        if isinstance(self._table, EncodedTable):
            self._check_room(counts)
            if graph is None:
                rows, held = box_rows(self._table, boxes, mark_held)
            else:
                rows, tids = list(rows_from_tids(graph, supports)), graph.vs["tids"]
                pairs = zip(boxes.numbers.tolist(), boxes.members.tolist(), strict=True)
                held[:] = [tids[vertex].intersect(rows[box]) for box, vertex in pairs]
        elif len(self._density.sides(boxes)[0]) < len(boxes.members):
            held = self._table.total(partial(_held_in, boxes))
        return numbered(
            traits=self.traits(boxes, held > 0)[0],
            support=counts.tolist(),
            lift=self._density.lifts(boxes, counts),
            rows=rows,
        )

    def traits(
        self, boxes: VertexSets, is_held: NDArray[np.bool_] | None = None
    ) -> tuple[list[tuple[Trait, ...]], Ints]:
        """Each box's traits, the rarest first; and for each of its sides, its place among them.

        ``is_held`` says which values are in some row of their box. Only a side of several can
        have one that is not.
        """
        spanned, traits, kinds = self._sides(boxes, is_held)
        ranks = _ranks([(each.overall, each.attribute) for each in traits])
        order = np.argsort(spanned.numbers << 32 | ranks[kinds], kind="stable")
        places = np.empty_like(order)
        places[order] = np.arange(len(order)) - np.repeat(spanned.starts[:-1], spanned.sizes)
        return list(spanned.split(np.array(traits, object)[kinds[order]])), places

    def _check_room(self, supports: Ints) -> None:
        """Refuse row sets that would not fit: each takes two bytes a member or a bit a row."""
        if np.minimum(2 * supports, self._table.n_rows // 8).sum() > MAX_ROW_SET_BYTES:
            raise LimitError(
                f"The rows of {len(supports):,} clusters would take over "
                f"{MAX_ROW_SET_BYTES // 10**9} GB. Raise alpha."
            )

    def _sides(
        self, boxes: VertexSets, is_held: NDArray[np.bool_] | None = None
    ) -> tuple[VertexSets, list[Trait], Ints]:
        """The boxes with a member for each side, the distinct traits, and which each side has."""
        sides, spanned = self._density.sides(boxes)
        is_single, kinds = sides.sizes == 1, np.empty(len(sides), np.int64)
        is_alone = np.bincount(spanned.members[is_single]) > 0
        kinds[is_single] = (is_alone.cumsum() - 1)[spanned.members[is_single]]
        alone = np.flatnonzero(is_alone).tolist()
        known: dict[tuple[Box, Box], int] = {((each,), ()): at for at, each in enumerate(alone)}

        unheld = sides.only(np.zeros(len(sides.members), bool) if is_held is None else ~is_held)
        pairs = zip(sides.where(~is_single), unheld.where(~is_single), strict=True)
        kinds[~is_single] = [known.setdefault(pair, len(known)) for pair in pairs]
        return spanned, [self._trait(*pair) for pair in known], kinds

    def _trait_of(self, side: Box, unheld: Box) -> Trait:
        position = self._density.owners.item(side[0])
        attribute, offset = self._table.variables[position], self._table.offsets.item(position)
        values, absent = (
            tuple(attribute.values[vertex - offset] for vertex in each) for each in (side, unheld)
        )
        n_rows = sum(attribute.supports[vertex - offset] for vertex in side)
        phrase = attribute.span_words([vertex - offset for vertex in side if vertex not in unheld])
        overall = n_rows / self._n_asked[attribute.name]
        return Trait(attribute.name, values, 1.0, overall, phrase, unheld=absent)


def _ranks(keys: list[Any]) -> NDArray[np.int32]:
    """Each key's place in their order. Equal keys share one."""
    places = {key: at for at, key in enumerate(sorted(set(keys)))}
    return np.array([places[key] for key in keys], np.int32)


def _held_in(boxes: VertexSets, part: EncodedTable) -> Ints:
    return box_rows(part, boxes, mark_held)[1]


def box_model(boxes: Collection[Box] | VertexSets) -> dict[str, NDArray[Any]]:
    """The clusters' boxes, in their order, as `Findings.model`."""
    packed = boxes if isinstance(boxes, VertexSets) else VertexSets.of(boxes)
    return {"starts": packed.starts, "members": packed.members}


def boxes_of(model: Mapping[str, NDArray[Any]]) -> VertexSets:
    """The boxes of a `box_model`."""
    return VertexSets(model["starts"], model["members"])


def label_by_boxes(table: EncodedTable, model: Mapping[str, NDArray[Any]]) -> NDArray[np.int64]:
    """Each row's first cluster, or -1."""
    return first_boxes(table, boxes_of(model))
