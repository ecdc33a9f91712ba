"""Row weights, which are either counts or sampling weights.

A count says how many rows a row stands for, and each of those is evidence. Sampling weights only
correct the shares. They are scaled to add up to the effective sample size (Kish, 1965), so their
own scale changes nothing.
"""

from dataclasses import astuple, dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from graphclust.table.rows import EncodedTable, Table
from graphclust.table.schema import Attribute

KINDS = ("counts", "sampling")
# Counts begin with small numbers, and most stay small. Population totals do neither.
_SMALL = 10
_MODERATE = 50


@dataclass(frozen=True)
class Summary:
    """Sums over the weights that are above 0. Those of a table's parts add up."""

    n_rows: int
    n_fractions: int
    n_small: int
    n_moderate: int
    total: float
    squares: float

    @classmethod
    def of(cls, part: EncodedTable) -> "Summary":
        assert part.weights is not None
        weights = part.weights[part.weights > 0]
        kinds = weights % 1 > 0, weights < _SMALL, weights < _MODERATE
        fractions, small, moderate = (int(each.sum()) for each in kinds)
        return cls(len(weights), fractions, small, moderate, weights.sum(), np.sum(weights**2))

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def look_like_counts(self) -> bool:
        return self.n_small > 0 and 2 * self.n_moderate > self.n_rows

    @property
    def effective_rows(self) -> float:
        return self.total / self.squares * self.total


def as_kind(table: Table, kind: str, summary: Summary) -> Table:
    """The table with its weights in rows of evidence."""
    factor = 1.0 if kind == "counts" else summary.total / summary.squares
    return table.mapped(partial(_scaled, factor, kind))


def weighted_variables(table: Table) -> tuple[Attribute, ...]:
    """The variables, with the supports that they would have if counts were repeated rows."""
    if table.weight_kind != "counts":
        return table.variables
    supports = np.split(table.total(_supports).round().astype(np.int64), table.offsets[1:-1])
    pairs = zip(table.variables, supports, strict=True)
    return tuple(replace(each, supports=tuple(rows.tolist())) for each, rows in pairs)


def counted_rows(table: Table) -> int:
    """How many rows there would be if counts were repeated rows."""
    return round(table.total(Summary.of).total) if table.weight_kind == "counts" else table.n_rows


def _scaled(factor: float, kind: str, part: EncodedTable) -> EncodedTable:
    assert part.weights is not None
    return part.weighted(part.weights * factor, kind)


def _supports(part: EncodedTable) -> NDArray[np.float64]:
    assert part.weights is not None
    held = ((column.held_values(), len(column.attribute.values)) for column in part.features)
    return np.concatenate([np.bincount(codes, part.weights[rows], n) for (rows, codes), n in held])
