"""The basis of a run: which of a data set's columns and rows it is fitted to, with what weights."""

import operator
import re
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
from graphclust.table.schema import Attribute, value_key
from graphclust.wording import quoted, suggest

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_CONDITION = re.compile(r"(.+?)\s*(!=|>=|<=|=|>|<)\s*(.*)", re.DOTALL)
_KEY = re.compile(r"(.+?)\s*(!=|>=|<=|>|<)", re.DOTALL)

# Conditions as a user gives them: {"region": "north", "age>=": 30}, or "region!=north", or a list.
Where = Mapping[str, Any] | str | Iterable[str]


@dataclass(frozen=True)
class Basis:
    """By default, every feature and every row.

    Attributes
    ----------
    use : the names of columns, or patterns such as ``Q1_*``.
    where : for some columns, the values of which a row must hold one. An empty value is a blank. A
        name may end in ``!=``, for values that it must not hold, or in a comparison such as ``>=``.
    weight, weight_kind : the column of the rows' weights, and whether they are counts or sampling.
    """

    use: tuple[str, ...] = ()
    where: dict[str, tuple[str, ...]] = field(default_factory=dict)
    weight: str = ""
    weight_kind: str = ""

    @classmethod
    def of(cls, use: str | Iterable[str] | None, where: Where | None) -> "Basis":
        """A basis from a user's arguments, in which one value may stand for a list."""
        conditions: dict[str, tuple[str, ...]] = {}
        if isinstance(where, Mapping):
            conditions = {str(name): _texts(values) for name, values in where.items()}
        elif where:
            for text in filter(None, _texts(where)):
                if not (found := _CONDITION.fullmatch(text)):
                    raise ParameterError(
                        f"--where takes COLUMN=VALUE or COLUMN!=VALUE, not {text!r}."
                    )
                key = found[1] + found[2] * (found[2] != "=")
                conditions[key] = (*conditions.get(key, ()), found[3])
        return cls(() if use is None else _texts(use), conditions)

    def __bool__(self) -> bool:
        return bool(self.use or self.where or self.weight)

    @property
    def conditions(self) -> tuple[str, ...]:
        """``where`` as it would be typed."""
        return tuple(
            f"{key}{'' if _KEY.fullmatch(key) else '='}{value}"
            for key, values in self.where.items()
            for value in values
        )

    def rows_of(self, table: EncodedTable) -> NDArray[np.intp]:
        """The positions of the rows that meet every condition."""
        columns = {
            name: column
            for column in table.columns
            for name in (column.attribute.header, column.attribute.name)
            if name and column.attribute.values
        }
        meets = np.ones(table.n_rows, dtype=bool)
        for key, values in self.where.items():
            found = None if key in columns else _KEY.fullmatch(key)
            name, test = found.groups() if found else (key, "=")
            column = columns[_known(name, columns, "to choose rows by")]
            if test in _COMPARISONS:
                meets &= _compares(column, test, values)
            else:
                meets &= _holds_any(column, values) == (test == "=")
        if not meets.any():
            raise InputError("No row meets every condition of where. Drop one.")
        return np.flatnonzero(meets)

    def applied_to(self, table: EncodedTable) -> EncodedTable:
        """The columns and rows that an algorithm sees, as yet without weights."""
        if self.use:
            usable = (each for each in table.schema if each.is_described and each.role != "label")
            table = table.using(columns_named(self.use, usable, "to use"))
        return table.take(self.rows_of(table)) if self.where else table


def columns_named(patterns: Iterable[str], columns: Iterable[Attribute], purpose: str) -> set[str]:
    """The names of the columns that some names, headers or patterns stand for."""
    known = {
        name: whole
        for whole in columns
        for name in (
            whole.header,
            whole.name,
            *(n for b in whole.boxes for n in (b.header, b.name)),
        )
        if name
    }
    found = set()
    for pattern in patterns:
        # A name comes first, as questions are full of ? and [ ].
        names = (
            []
            if pattern in known
            else [n for n in known if fnmatchcase(n.lower(), pattern.lower())]
        )
        # A survey tool's timers have names like the questions', and are not what a pattern means.
        features = [name for name in names if known[name].is_feature]
        found |= {
            known[name].name for name in features or names or [_known(pattern, known, purpose)]
        }
    return found


def _texts(given: Any) -> tuple[str, ...]:
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not items or any(item is None for item in items):
        raise ParameterError(f"use and where need at least one name or value, not {given!r}.")
    return tuple(as_text(from_objects(items)).fill_null("").to_pylist())


def _known(name: str, known: Mapping[str, object], purpose: str) -> str:
    """A column's name, in any letter case that leaves no doubt."""
    alike = [each for each in known if value_key(each, True) == value_key(name, True)]
    if name not in known and len(alike) != 1:
        raise InputError(
            f"There is no feature {name!r} {purpose}. Ids and ignored columns are none. "
            + suggest(name, known)
        )
    return name if name in known else alike[0]


def _holds_any(column: Column, values: tuple[str, ...]) -> NDArray[np.bool_]:
    attribute, named = column.attribute, [each for each in values if each]
    codes = attribute.codes_of(named, MISSING)
    if MISSING in codes:
        unknown = named[codes.index(MISSING)]
        advice = f"Or compare: {attribute.name}>=NUMBER." if attribute.ranges else ""
        raise InputError(
            f"Column {quoted(attribute.name)} has no value {unknown!r}. "
            f"{suggest(unknown, attribute.values)} {advice}".rstrip()
        )
    rows, held = column.held_values()
    holds = (column.codes == MISSING) & ("" in values)
    holds[rows[np.isin(held, codes)]] = True
    return holds


def _compares(column: Column, test: str, bounds: tuple[str, ...]) -> NDArray[np.bool_]:
    """Numbers compare by their size, and other ordered values by their place."""
    attribute, compared = column.attribute, column.as_numbers()
    limits: list[Any] = attribute.codes_of(bounds, MISSING)
    if compared is not None and all(re.fullmatch(r"[-+]?\d*\.?\d+", each) for each in bounds):
        limits = list(map(float, bounds))
    elif attribute.is_ordered and MISSING not in limits:
        compared = np.where(
            attribute.on_scale[column.codes] & (column.codes >= 0), column.codes, np.nan
        )
    else:
        raise InputError(
            f"Cannot compare column {quoted(attribute.name)} with {bounds[0]!r}. {test} takes a "
            "number, or a value of an ordered column."
        )
    return np.all([_COMPARISONS[test](compared, limit) for limit in limits], axis=0)
