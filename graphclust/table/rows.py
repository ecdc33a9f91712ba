"""Tables that have rows: any that can be summed over, and the one that is in memory."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from graphclust.errors import InputError
from graphclust.table.codebook import Role
from graphclust.table.columns import ALL_ROWS, MISSING, Column, Forms, Selection, Variable
from graphclust.table.options import ReadOptions
from graphclust.table.outcome import Outcome
from graphclust.table.schema import Attribute, Outline
from graphclust.threads import in_threads

if TYPE_CHECKING:
    from pyroaring import BitMap
    from scipy import sparse

Total = TypeVar("Total")
# The roles of the columns that a run may be told to cluster.
USABLE_ROLES = ("feature", "profile", "key")


class Table(Outline, ABC):
    """Rows that can be summed over, wherever they are."""

    # "counts" or "sampling" if the rows have weights.
    weight_kind: str = ""
    # The `file_digest` of each file that it was read from.
    sources: tuple[str, ...] = ()
    outcome: Outcome | None = None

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

    @abstractmethod
    def mapped(self, change: Callable[["EncodedTable"], "EncodedTable"]) -> "Table":
        """The table with each part changed in its roles or weights, but not in its rows."""


class EncodedTable(Table):
    """A table in memory.

    ``weights`` says what each row counts for, or is None if all count alike.

    New rows are encoded in the order of a run's columns. ``layout`` then has their own headers, in
    their own order, each with its place in `file_cells`. ``absent`` names the features that
    they lack, which are blank.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        n_rows: int,
        options: ReadOptions = ReadOptions(),  # noqa: B008
        *,
        layout: Sequence[tuple[str, int]] = (),
        weights: NDArray[np.float64] | None = None,
        weight_kind: str = "",
        sources: Sequence[str] = (),
        absent: Sequence[str] = (),
        outcome: Outcome | None = None,
    ) -> None:
        super().__init__(tuple(column.attribute for column in columns), n_rows, options)
        self.columns, self.weights, self.sources = tuple(columns), weights, tuple(sources)
        self.weight_kind, self.absent, self.outcome = weight_kind, tuple(absent), outcome
        self.layout = tuple(layout) or tuple((name, at) for at, name in enumerate(self.headers))

    def file_cells(self) -> list[pa.Array]:
        """The user's own cells, for each of ``headers``."""
        return [cells for column in self.columns for cells in column.file_cells()]

    def file_forms(self) -> list[Forms]:
        """The forms of those cells."""
        return [
            f for each in self.columns for f in each.forms or [{}] * len(each.attribute.in_file)
        ]

    @cached_property
    def features(self) -> tuple[Column, ...]:
        """The columns of ``attributes``."""
        return tuple(column for column in self.columns if column.attribute.is_feature)

    @cached_property
    def clustered(self) -> tuple[Variable, ...]:
        """The rows of ``variables``."""
        return tuple(variable for column in self.features for variable in column.variables())

    @property
    def label(self) -> Column | None:
        return next((each for each in self.columns if each.attribute.role == "label"), None)

    def total(
        self,
        measure: Callable[["EncodedTable"], Total],
        combine: Callable[[Total, Total], Total] = operator.add,
    ) -> Total:
        return measure(self)

    def mapped(self, change: Callable[["EncodedTable"], "EncodedTable"]) -> "Table":
        return change(self)

    def has_values(self) -> NDArray[np.bool_]:
        """Which rows have a value in some feature."""
        known = np.zeros(self.n_rows, dtype=bool)
        for column in self.features:
            known |= column.codes != MISSING
        return known

    def block(self, rows: Selection = ALL_ROWS) -> NDArray[np.int32]:
        """The codes of some rows, variables × rows, in the one type that kernels take."""
        n_rows = len(range(self.n_rows)[rows] if isinstance(rows, slice) else rows)
        block, start = np.empty((len(self.variables), n_rows), dtype=np.int32), 0
        for column in self.features:
            column.fill(block[start : start + column.attribute.n_variables], rows)
            start += column.attribute.n_variables
        return block

    def matrix(self, rows: Selection = ALL_ROWS) -> NDArray[np.int32]:
        """The codes of some rows, rows × variables."""
        return np.ascontiguousarray(self.block(rows).T)

    def incidence(self, rows: Selection = ALL_ROWS) -> "sparse.csr_array":
        """Some rows × vertices, with 1 where a row holds a value."""
        from scipy import sparse  # Which reading never needs.

        return sparse.hstack([each.incidence(rows) for each in self.features], format="csr")

    def take(self, rows: NDArray[np.integer]) -> "EncodedTable":
        """The rows at some positions. Values that none of them holds are gone from its schema."""
        columns = in_threads(lambda column: column.take(rows), self.columns)
        taken = self._with(columns, len(rows), None if self.weights is None else self.weights[rows])
        taken.outcome = self.outcome and self.outcome.take(rows)
        return taken

    def using(self, names: Collection[str]) -> "EncodedTable":
        """The table with only these columns as features. The others are profiled."""
        explained = self.outcome.columns if self.outcome else ()

        def role(attribute: Attribute) -> Role:
            if attribute.role not in USABLE_ROLES:
                return attribute.role
            is_used = attribute.name in names and attribute.name not in explained
            return "feature" if is_used else "profile"

        columns = [each.with_role(role(each.attribute)) for each in self.columns]
        return self._with(columns, self.n_rows, self.weights)

    def with_keys(self) -> "EncodedTable":
        """The table with its keys among the features."""
        return self.using(
            {a.name for a in self.schema if a.role in ("feature", "key") and a.values}
        )

    def explaining(self, outcome: Outcome) -> "EncodedTable":
        """The table with an outcome. The columns that it comes from are not clustered."""
        table = self._with(self.columns, self.n_rows, self.weights)
        for each in self.schema:
            if each.name in outcome.columns and each.role in ("feature", "key"):
                table = table.with_role(each.name, "profile")
        table.outcome = outcome
        return table

    def with_role(self, name: str, role: Role) -> "EncodedTable":
        columns = [
            each.with_role(role) if each.attribute.name == name else each for each in self.columns
        ]
        return self._with(columns, self.n_rows, self.weights)

    def with_row_sets(self, row_sets: "Sequence[Sequence[BitMap]]") -> "EncodedTable":
        pairs = zip(self.columns, row_sets, strict=True)
        columns = [replace(column, row_sets=rows) for column, rows in pairs]
        return self._with(columns, self.n_rows, self.weights)

    def weighted(self, weights: ArrayLike, kind: str = "counts") -> "EncodedTable":
        """The table with a weight for each row. It shares this one's columns."""
        try:
            checked = np.array(weights, dtype=np.float64)
        except (TypeError, ValueError):
            checked = np.array(np.nan)
        if checked.shape != (self.n_rows,) or not (np.isfinite(checked) & (checked >= 0)).all():
            raise InputError(
                f"Each of the {self.n_rows:,} rows needs a weight of 0 or more. "
                "None may be missing or negative."
            )
        return self._with(self.columns, self.n_rows, checked, kind)

    def _with(
        self,
        columns: Sequence[Column],
        n_rows: int,
        weights: NDArray[np.float64] | None,
        kind: str = "",
    ) -> "EncodedTable":
        return EncodedTable(
            columns,
            n_rows,
            self.options,
            layout=self.layout,
            weights=weights,
            weight_kind=kind or self.weight_kind,
            sources=self.sources,
            absent=self.absent,
            outcome=self.outcome,
        )
