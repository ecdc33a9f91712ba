"""A table as the algorithms see it: a vocabulary and small integer codes for each column."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphclust.table.options import ReadOptions

Kind = Literal["categorical", "numeric", "label", "id", "aside"]
Total = TypeVar("Total")

MISSING = -1


def code_type(n_values: int) -> np.dtype[np.signedinteger]:
    """The smallest type that holds a code for each value."""
    return np.min_scalar_type(-n_values - 1)


@dataclass(frozen=True)
class Attribute:
    """What a column is, without its rows: enough to encode new rows the same way.

    ``values`` has no unused entry and its order does not depend on the order of the rows.
    ``supports`` counts the rows of each. A numeric column's values are the ranges between its
    ``cuts``, each of which belongs to the range above it. Id and set-aside columns have no values.
    ``notation`` is how numbers or dates were written, and settles cells such as ``1,234`` in new
    rows. ``period`` is what dates are grouped by. Every field survives JSON.
    """

    name: str
    kind: Kind
    values: tuple[str, ...] = ()
    supports: tuple[int, ...] = ()
    cuts: tuple[float, ...] = ()
    ignores_case: bool = False
    notation: str = field(default="", compare=False)
    period: str = ""

    @property
    def is_clustered(self) -> bool:
        return self.kind in ("categorical", "numeric")


@dataclass(frozen=True, eq=False)
class Column:
    """One column's rows.

    ``codes`` index ``attribute.values``, in the smallest signed type that fits; -1 is missing.
    ``numbers`` are the exact numbers of a numeric or set-aside column of them, NaN where missing.
    ``cells`` are the cells as the user had them, kept where the rest cannot rebuild them;
    ``cells.cells_of`` gives them for any column.
    """

    attribute: Attribute
    codes: NDArray[np.signedinteger]
    numbers: NDArray[np.float64] | None = None
    cells: pa.ChunkedArray | None = None

    def as_numbers(self) -> NDArray[np.float64] | None:
        """The cells as numbers, or None unless every value is one."""
        if self.numbers is not None:
            return self.numbers
        if not self.attribute.values:
            return None
        try:
            return np.array([*self.attribute.values, "nan"], dtype=np.float64)[self.codes]
        except ValueError:
            return None


class Table(ABC):
    """Rows that can be summed over, wherever they are.

    ``attributes`` are the clustered columns. Their values, one attribute after another, are the
    vertices of the k-partite graph: value ``v`` of attribute ``i`` is vertex ``offsets[i] + v``.
    """

    n_rows: int
    options: ReadOptions

    @property
    @abstractmethod
    def schema(self) -> tuple[Attribute, ...]:
        """Every column's attribute, clustered or not, in the file's order."""

    @abstractmethod
    def total(
        self,
        measure: Callable[["EncodedTable"], Total],
        combine: Callable[[Total, Total], Total] = operator.add,
    ) -> Total:
        """Measure each part of the rows where it lies, and combine the results.

        ``measure`` must pickle and accept an empty part. A part shares the whole table's
        attributes, so their ``supports`` are not the part's own.
        """

    @cached_property
    def attributes(self) -> tuple[Attribute, ...]:
        return tuple(attribute for attribute in self.schema if attribute.is_clustered)

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.array([len(attribute.values) for attribute in self.attributes], dtype=np.int64)

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        return np.concatenate([[0], np.cumsum(self.sizes)])

    @cached_property
    def supports(self) -> NDArray[np.int64]:
        """The rows that hold each vertex."""
        return np.array([n for each in self.attributes for n in each.supports], dtype=np.int64)


@dataclass(eq=False)
class EncodedTable(Table):
    """A table in memory.

    Where ``columns`` follow a run's order and not their file's, ``layout`` has the file's own
    headers, each with its place in ``columns``.
    """

    columns: tuple[Column, ...]
    n_rows: int
    options: ReadOptions = ReadOptions()  # noqa: RUF009
    layout: tuple[tuple[str, int], ...] = ()

    @property
    def schema(self) -> tuple[Attribute, ...]:
        return tuple(column.attribute for column in self.columns)

    @cached_property
    def clustered(self) -> tuple[Column, ...]:
        """The columns of ``attributes``."""
        return tuple(column for column in self.columns if column.attribute.is_clustered)

    @property
    def label(self) -> Column | None:
        return next((each for each in self.columns if each.attribute.kind == "label"), None)

    def total(
        self,
        measure: Callable[["EncodedTable"], Total],
        combine: Callable[[Total, Total], Total] = operator.add,
    ) -> Total:
        return measure(self)

    def block(self, rows: slice | NDArray[np.integer] = slice(None)) -> NDArray[np.int32]:
        """The codes of some rows, attributes × rows, in the one type that kernels take."""
        return np.array([column.codes[rows] for column in self.clustered], dtype=np.int32)

    def matrix(self, rows: slice | NDArray[np.integer] = slice(None)) -> NDArray[np.int32]:
        """The codes of some rows, rows × attributes."""
        return np.ascontiguousarray(self.block(rows).T)
