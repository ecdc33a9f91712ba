"""A rule as it is shown, stored and applied: one clause for each column or option."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphclust.algorithms.subgroups.bins import Variable, has_numbers, positions, roundest
from graphclust.algorithms.subgroups.rows import Box
from graphclust.arrays import Flags, Ints
from graphclust.table.columns import MISSING, Column
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Attribute
from graphclust.wording import not_ticked, number_words, with_ranges

_BLANK = "(blank)"


class Clause(NamedTuple):
    """The rows with one of ``codes``, or whose `positions` are from ``low`` to under ``high``.

    If it ``is_negated``, all other rows instead, even those with a value that the fit never saw.
    """

    column: int
    codes: tuple[int, ...]
    is_negated: bool = False
    low: float = 0.0
    high: float = 0.0

    def holds(self, column: Column) -> Flags:
        if column.attribute.is_set:
            rows, held = column.held_values()
            found = np.zeros(len(column.codes), bool)
            found[rows[held == self.codes[0]]] = True
            return found ^ self.is_negated
        is_listed = np.zeros(len(column.attribute.values) + 1, bool)
        is_listed[list(self.codes)] = True
        found = is_listed.take(column.codes) if self.codes else np.zeros(len(column.codes), bool)
        if column.novelty is not None:
            found &= column.novelty == 0
        if self.low < self.high:
            places = positions(column)
            found |= (self.low <= places) & (places < self.high)
        return found ^ self.is_negated

    def values(self, attribute: Attribute) -> tuple[str, ...]:
        """The column's own values, or ranges, that its rows can have."""
        if attribute.is_set:
            return () if self.is_negated else (attribute.values[self.codes[0]],)
        is_in = np.isin(np.arange(len(attribute.values)), self.codes)
        if self.low < self.high and attribute.ranges:
            is_in |= [each.low < self.high and self.low < each.high for each in attribute.ranges]
        elif self.low < self.high:
            places = positions(Column(attribute, np.arange(len(is_in))))
            is_in |= (self.low <= places) & (places < self.high)
        return tuple(attribute.values[code] for code in np.flatnonzero(is_in ^ self.is_negated))

    def words(self, attribute: Attribute) -> str:
        """All that decides its rows, with no value left out."""
        listed = [attribute.values[code] for code in self.codes if code != MISSING]
        if attribute.is_set:
            return not_ticked(*listed) if self.is_negated else listed[0]
        parts = [self._span_words(attribute)] if self.low < self.high else []
        parts += with_ranges(listed) + [_BLANK] * (MISSING in self.codes)
        text = (" / " if any("," in each for each in parts) else ", ").join(parts)
        if self.is_negated:
            return "not blank" if parts == [_BLANK] else f"anything but {text}"
        return text

    def _span_words(self, attribute: Attribute) -> str:
        is_open_below, is_open_above = self.low == -math.inf, self.high == math.inf
        if has_numbers(attribute):
            low, high = number_words(self.low), number_words(self.high)
            if is_open_below:
                return "any number" if is_open_above else f"under {high}"
            return f"{low} or more" if is_open_above else f"{low} to under {high}"
        values = self._replace(codes=()).values(attribute)
        if attribute.scale == "date" and is_open_below != is_open_above:
            return f"{values[0]} or later" if is_open_above else f"{values[-1]} or earlier"
        return f"{values[0]} to {values[-1]}"


def clauses_of(box: Box, variables: Sequence[Variable], table: EncodedTable) -> Iterator[Clause]:
    for at, conditions in groupby(box, key=lambda each: each.variable):
        keep = np.all([np.frombuffer(each.keep, bool) for each in conditions], axis=0)
        yield _clause(variables[at], keep, table.attributes[variables[at].column])


def _clause(variable: Variable, keep: Flags, attribute: Attribute) -> Clause:
    if attribute.is_set:
        return Clause(variable.column, (int(variable.codes[0]),), not keep[0])
    n_steps, named = variable.n_steps, keep[: variable.n_named]
    steps = np.flatnonzero(keep[:n_steps])
    is_span = 0 < len(steps) == steps[-1] - steps[0] + 1 if len(steps) else False
    # A few words read better as a list.
    is_brief = len(steps) <= (1 if has_numbers(attribute) or attribute.scale == "date" else 3)
    if len(steps) == n_steps > 0 and not keep[n_steps:].any() and variable.codes.tolist() == [-1]:
        return Clause(variable.column, (MISSING,), True)
    if is_span and (variable.is_numeric or not is_brief):
        low, high = (_cut(variable, step) for step in (steps[0], steps[-1] + 1))
        return Clause(
            variable.column, tuple(variable.codes[keep[n_steps:]].tolist()), False, low, high
        )
    places = positions(Column(attribute, np.arange(len(attribute.values))))
    step_of_value = np.searchsorted(variable.lows, places, side="right") - 1
    codes = np.flatnonzero(np.isin(step_of_value, steps) & ~np.isnan(places)) if len(steps) else []
    if n_steps:
        return Clause(variable.column, (*map(int, codes), *variable.codes[keep[n_steps:]].tolist()))
    has_rest = variable.n_named < variable.n_bins
    is_negated = bool(keep[-1] if has_rest else named.sum() > max((~named).sum(), 2))
    return Clause(variable.column, tuple(variable.codes[named ^ is_negated].tolist()), is_negated)


def _cut(variable: Variable, step: int) -> float:
    """Where a step starts."""
    if step in (0, variable.n_steps):
        return math.inf if step else -math.inf
    below, above = float(variable.highs[step - 1]), float(variable.lows[step])
    return roundest(below, above) if variable.is_numeric else above


def as_model(rules: Sequence[Sequence[Clause]]) -> dict[str, NDArray[Any]]:
    """Each array but ``codes`` has an entry for each clause."""
    clauses = [each for rule in rules for each in rule]
    return {
        "rules": np.array([at for at, rule in enumerate(rules) for _ in rule], np.int64),
        "columns": np.array([each.column for each in clauses], np.int64),
        "negated": np.array([each.is_negated for each in clauses], np.int64),
        "lows": np.array([each.low for each in clauses], np.float64),
        "highs": np.array([each.high for each in clauses], np.float64),
        "ends": np.cumsum([len(each.codes) for each in clauses], dtype=np.int64),
        "codes": np.array([code for each in clauses for code in each.codes], np.int64),
    }


def first_rules(table: EncodedTable, model: Mapping[str, NDArray[Any]]) -> Ints:
    """The first rule that each row meets, or else the number after the last."""
    codes = (tuple(each.tolist()) for each in np.split(model["codes"], model["ends"])[:-1])
    fields = model["columns"], codes, model["negated"] > 0, model["lows"], model["highs"]
    clauses = list(zip(model["rules"].tolist(), map(Clause, *fields), strict=True))
    n_rules = clauses[-1][0] + 1
    labels = np.full(table.n_rows, n_rules)
    for rule, own in groupby(reversed(clauses), key=lambda each: each[0]):
        labels[np.all([each.holds(table.features[each.column]) for _, each in own], axis=0)] = rule
    return labels
