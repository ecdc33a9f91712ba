"""Boxes of values as clusters, for the algorithms that find boxes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import groupby
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.errors import LimitError
from graphclust.mining.boxes import box_rows, first_boxes
from graphclust.mining.density import Density
from graphclust.mining.rowsets import value_rows
from graphclust.mining.vertex_sets import Box, VertexSets
from graphclust.result import Cluster, Trait
from graphclust.result.asked import n_asked
from graphclust.table.rows import EncodedTable, Table

MAX_ROW_SET_BYTES = 4 * 10**9


class BoxDescriber:
    """Orders boxes and describes them. Many share a side, so each side is worked out once."""

    def __init__(self, table: Table, density: Density) -> None:
        self._table, self._density, self._n_asked = table, density, n_asked(table)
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
        unheld = self._unheld(list(supports), row_sets)
        return tuple(
            Cluster(
                number,
                tuple(
                    sorted(
                        self._traits(box, unheld[number]), key=lambda t: (t.overall, t.attribute)
                    )
                ),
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

    def _unheld(self, boxes: list[Box], rows: Sequence[BitMap | None]) -> list[set[int]]:
        """Each box's values that none of its rows has. Only a side of several can have any."""
        doubted = [
            [vertex for _, side in self._sides(box) if len(side) > 1 for vertex in side]
            for box in boxes
        ]
        if not any(doubted):
            return [set()] * len(boxes)
        if isinstance(self._table, EncodedTable):
            is_held = _are_held(doubted, cast(list[BitMap], rows), self._table)
        else:
            is_held = self._table.total(partial(_are_held_in, boxes, doubted), np.logical_or)
        flags = iter(is_held.tolist())
        return [{vertex for vertex in some if not next(flags)} for some in doubted]

    def _sides(self, box: Box) -> Iterator[tuple[int, Box]]:
        return ((at, tuple(side)) for at, side in groupby(box, key=self._density.owners.item))

    def _traits(self, box: Box, unheld: Collection[int] = ()) -> list[Trait]:
        return [
            self._trait(position, side, tuple(filter(unheld.__contains__, side)) if unheld else ())
            for position, side in self._sides(box)
        ]

    def _trait_of(self, position: int, side: Box, unheld: Box) -> Trait:
        attribute, offset = self._table.variables[position], int(self._table.offsets[position])
        values, absent = (
            tuple(attribute.values[vertex - offset] for vertex in each) for each in (side, unheld)
        )
        n_rows = sum(attribute.supports[vertex - offset] for vertex in side)
        phrase = attribute.span_words([vertex - offset for vertex in side if vertex not in unheld])
        overall = n_rows / self._n_asked[attribute.name]
        return Trait(attribute.name, values, 1.0, overall, phrase, unheld=absent)


def _are_held(
    vertices: list[list[int]], rows: Sequence[BitMap], part: EncodedTable
) -> NDArray[np.bool_]:
    """For each box's vertices in turn, whether any of its rows has that one."""
    holders = [each for column in value_rows(part.features) for each in column]
    pairs = zip(vertices, rows, strict=True)
    return np.array([own.intersect(holders[vertex]) for some, own in pairs for vertex in some])


def _are_held_in(
    boxes: list[Box], vertices: list[list[int]], part: EncodedTable
) -> NDArray[np.bool_]:
    return _are_held(vertices, box_rows(part, VertexSets.of(boxes)), part)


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
