"""Conditions on a table's rows, such as ``region=north`` or ``age>=30``."""

import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphclust.errors import InputError, ParameterError
from graphclust.table.cells import as_text, from_objects
from graphclust.table.columns import MISSING, Column
from graphclust.table.schema import value_key
from graphclust.wording import quoted, suggest

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_CONDITION = re.compile(r"(.+?)\s*(!=|>=|<=|=|>|<)\s*(.*)", re.DOTALL)
_KEY = re.compile(r"(.+?)\s*(!=|>=|<=|>|<)", re.DOTALL)
_NUMBER = re.compile(r"[-+]?\d*\.?\d+")

# Conditions as a user gives them: {"region": "north", "age>=": 30}, or "region!=north", or a list.
Where = Mapping[str, Any] | str | Iterable[str]
# For some columns, the values of which a row must hold one. An empty value is a blank. A name may
# end in !=, for values that it must not hold, or in a comparison such as >=.
Conditions = dict[str, tuple[str, ...]]


class Condition(NamedTuple):
    """One of `Conditions`, with the column that it names."""

    column: Column
    test: str
    values: tuple[str, ...]

    def meets(self) -> NDArray[np.bool_]:
        if self.test in _COMPARISONS:
            return _compares(self.column, self.test, self.values)
        return _holds_any(self.column, self.values) == (self.test == "=")


def conditions_of(given: Where | None, option: str = "--where") -> Conditions:
    if isinstance(given, Mapping):
        return {str(name): texts_of(values) for name, values in given.items()}
    conditions: Conditions = {}
    for text in filter(None, texts_of(given) if given else ()):
        if not (found := _CONDITION.fullmatch(text)):
            raise ParameterError(f"{option} takes COLUMN=VALUE or COLUMN!=VALUE, not {text!r}.")
        key = found[1] + found[2] * (found[2] != "=")
        conditions[key] = (*conditions.get(key, ()), found[3])
    return conditions


def is_condition(text: str) -> bool:
    return bool(_CONDITION.fullmatch(text))


def by_name(columns: Iterable[Column]) -> dict[str, Column]:
    """Each column under its name, and under its header."""
    return {
        name: column
        for column in columns
        for name in (column.attribute.header, column.attribute.name)
        if name
    }


def bound_to(
    conditions: Conditions, columns: Mapping[str, Column], purpose: str
) -> Iterator[Condition]:
    for key, values in conditions.items():
        found = None if key in columns else _KEY.fullmatch(key)
        name, test = found.groups() if found else (key, "=")
        yield Condition(columns[known_name(name, columns, purpose)], test, values)


def texts_of(given: Any) -> tuple[str, ...]:
    """One name or value, or several."""
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not items or any(item is None for item in items):
        raise ParameterError(
            f"use, where and outcome need at least one name or value, not {given!r}."
        )
    return tuple(as_text(from_objects(items)).fill_null("").to_pylist())


def known_name(name: str, known: Mapping[str, object], purpose: str) -> str:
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
    holds = (column.codes == MISSING) & ("" in values)
    if column.numbers is not None and all(map(_NUMBER.fullmatch, named)):
        return holds | np.isin(column.numbers, list(map(float, named)))
    codes = attribute.codes_of(named, MISSING)
    if MISSING in codes:
        unknown = named[codes.index(MISSING)]
        advice = f"Or compare: {attribute.name}>=NUMBER." if attribute.ranges else ""
        raise InputError(
            f"Column {quoted(attribute.name)} has no value {unknown!r}. "
            f"{suggest(unknown, attribute.values)} {advice}".rstrip()
        )
    rows, held = column.held_values()
    holds[rows[np.isin(held, codes)]] = True
    return holds


def _compares(column: Column, test: str, bounds: tuple[str, ...]) -> NDArray[np.bool_]:
    """Numbers compare by their size, and other ordered values by their place."""
    attribute, compared = column.attribute, column.as_numbers()
    limits: list[Any] = attribute.codes_of(bounds, MISSING)
    if compared is not None and all(map(_NUMBER.fullmatch, bounds)):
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
