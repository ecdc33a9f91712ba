"""Boxes of values as clusters, for the algorithms that find boxes."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.errors import LimitError
from graphclust.mining.boxes import box_rows, first_boxes
from graphclust.mining.density import Density
from graphclust.mining.vertex_sets import Box, VertexSets
from graphclust.result import Cluster, Trait
from graphclust.table.rows import EncodedTable, Table

MAX_ROW_SET_BYTES = 4 * 10**9


class BoxDescriber:
    """Orders boxes and describes them. Many share a side, so each side is worked out once."""

    def __init__(self, table: Table, density: Density) -> None:
        self._table, self._density = table, density
        self._trait = cache(self._trait_of)

    def in_order(self, supports: dict[Box, int]) -> dict[Box, int]:
        """Most attributes first, then highest support, then by values."""

        def place(box: Box) -> tuple[int, int, list[tuple[str, tuple[str, ...]]]]:
            sides = sorted((trait.attribute, trait.values) for trait in self._traits(box))
            return -len(sides), -supports[box], sides

        return {box: supports[box] for box in sorted(supports, key=place)}

    def clusters(
        self, supports: dict[Box, int], rows: Iterable[BitMap] | None = None
    ) -> tuple[Cluster, ...]:
        """Clusters in the order given. Without ``rows``, a table in memory is scanned for them."""
        if isinstance(self._table, EncodedTable):
            self._check_room(supports)
            rows = box_rows(self._table, VertexSets.of(supports)) if rows is None else rows
        row_sets = [None] * len(supports) if rows is None else list(rows)
        return tuple(
            Cluster(
                number,
                tuple(sorted(self._traits(box), key=lambda t: (t.overall, t.attribute))),
                support,
                self._density.lift(box, support),
                row_sets[number],
            )
            for number, (box, support) in enumerate(supports.items())
        )

    def _check_room(self, supports: dict[Box, int]) -> None:
        """Refuse row sets that would not fit: each takes two bytes a member or a bit a row."""
        if sum(min(2 * n, self._table.n_rows // 8) for n in supports.values()) > MAX_ROW_SET_BYTES:
            raise LimitError(
                f"The rows of {len(supports):,} clusters would take over "
                f"{MAX_ROW_SET_BYTES // 10**9} GB. Raise alpha."
            )

    def _traits(self, box: Box) -> list[Trait]:
        sides = groupby(box, key=self._density.owners.item)
        return [self._trait(position, tuple(side)) for position, side in sides]

    def _trait_of(self, position: int, side: Box) -> Trait:
        attribute, offset = self._table.variables[position], int(self._table.offsets[position])
        codes = [vertex - offset for vertex in side]
        values = tuple(attribute.values[code] for code in codes)
        overall = sum(attribute.supports[code] for code in codes) / self._table.n_rows
        return Trait(attribute.name, values, 1.0, overall, attribute.span_words(codes))


def box_model(boxes: Collection[Box]) -> dict[str, NDArray[Any]]:
    """The clusters' boxes, in their order, as `Findings.model`."""
    packed = VertexSets.of(boxes)
    return {"starts": packed.starts, "members": packed.members}


def boxes_of(model: Mapping[str, NDArray[Any]]) -> VertexSets:
    """The boxes of a `box_model`."""
    return VertexSets(model["starts"], model["members"])


def label_by_boxes(table: EncodedTable, model: Mapping[str, NDArray[Any]]) -> NDArray[np.int64]:
    """Each row's first cluster, or -1."""
    return first_boxes(table, boxes_of(model))
