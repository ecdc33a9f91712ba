"""The basis of a run: which of a data set's columns and rows it is fitted to, with what weights."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphclust.errors import InputError, ParameterError
from graphclust.table.cells import as_text, from_objects
from graphclust.table.columns import MISSING, Column
from graphclust.table.rows import EncodedTable
from graphclust.wording import quoted, suggest


@dataclass(frozen=True)
class Basis:
    """By default, every feature and every row.

    Attributes
    ----------
    use : the names of features, or patterns such as ``Q1_*``.
    where : for some columns, the values of which a row must hold one.
    weight, weight_kind : the column of the rows' weights, and whether they are counts or sampling.
    """

    use: tuple[str, ...] = ()
    where: dict[str, tuple[str, ...]] = field(default_factory=dict)
    weight: str = ""
    weight_kind: str = ""

    @classmethod
    def of(cls, use: str | Iterable[str] | None, where: Mapping[str, Any] | None) -> "Basis":
        """A basis from a user's arguments, in which one value may stand for a list."""
        conditions = {str(name): _texts(values) for name, values in (where or {}).items()}
        return cls(() if use is None else _texts(use), conditions)

    def __bool__(self) -> bool:
        return bool(self.use or self.where or self.weight)

    def rows_of(self, table: EncodedTable) -> NDArray[np.intp]:
        """The positions of the rows that meet every condition."""
        columns = {
            name: column
            for column in table.columns
            for name in (column.attribute.header, column.attribute.name)
            if name and column.attribute.values
        }
        meets = np.ones(table.n_rows, dtype=bool)
        for name, values in self.where.items():
            if name not in columns:
                raise InputError(
                    f"There is no feature or label {name!r} to choose rows by. "
                    + suggest(name, columns)
                )
            meets &= _holds_any(columns[name], values)
        if not meets.any():
            raise InputError("No row meets every condition of where. Drop one.")
        return np.flatnonzero(meets)

    def applied_to(self, table: EncodedTable) -> EncodedTable:
        """The columns and rows that an algorithm sees, as yet without weights."""
        if self.use:
            known = {name: a.name for a in table.attributes for name in (a.header, a.name) if name}
            table = table.using({known[n] for each in self.use for n in _matching(each, [*known])})
        return table.take(self.rows_of(table)) if self.where else table


def _texts(given: Any) -> tuple[str, ...]:
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not items or any(item is None for item in items):
        raise ParameterError(f"use and where need at least one name or value, not {given!r}.")
    return tuple(as_text(from_objects(items)).to_pylist())


def _matching(pattern: str, names: list[str]) -> list[str]:
    # A name comes first, as questions are full of ? and [ ].
    found = [pattern] if pattern in names else [n for n in names if fnmatchcase(n, pattern)]
    if not found:
        raise InputError(f"There is no feature {pattern!r} to use. {suggest(pattern, names)}")
    return found


def _holds_any(column: Column, values: tuple[str, ...]) -> NDArray[np.bool_]:
    attribute = column.attribute
    codes = attribute.codes_of(values, MISSING)
    if MISSING in codes:
        unknown = values[codes.index(MISSING)]
        raise InputError(
            f"Column {quoted(attribute.name)} has no value {unknown!r}. "
            + suggest(unknown, attribute.values)
        )
    rows, held = column.held_values()
    holds = np.zeros(len(column.codes), dtype=bool)
    holds[rows[np.isin(held, codes)]] = True
    return holds
