"""A rule as it is shown, stored and applied: one clause for each column or option."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphclust.algorithms.subgroups.bins import Variable, has_numbers, positions
from graphclust.algorithms.subgroups.rows import Box
from graphclust.arrays import Flags, Floats, Ints
from graphclust.reading.guesses.cuts import roundest
from graphclust.scoring import Plain
from graphclust.scoring.columns import date_bounds, span
from graphclust.table.columns import MISSING, Column
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Attribute
from graphclust.wording import ANYTHING_BUT, not_ticked, number_words, with_ranges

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
            places = _places_of_values(attribute)
            is_in |= (self.low <= places) & (places < self.high)
        return tuple(attribute.values[code] for code in np.flatnonzero(is_in ^ self.is_negated))

    def words(self, attribute: Attribute) -> str:
        """All that decides its rows, with no value left out."""
        listed = [attribute.values[code] for code in self.codes if code != MISSING]
        if attribute.is_set:
            return not_ticked(*listed) if self.is_negated else listed[0]
        parts = [self._span_words(attribute)] if self.low < self.high else []
        parts += with_ranges(listed) + [_BLANK] * (MISSING in self.codes)
        *others, last = parts
        separator = " / " if any("," in each for each in parts) else ", "
        text = f"{separator.join(others)} or {last}" if others else last
        if self.is_negated:
            return "not blank" if parts == [_BLANK] else ANYTHING_BUT + text
        return text

    def plain(self, attribute: Attribute) -> Plain:
        """As a condition of a portable model."""
        values = [attribute.values[code] for code in self.codes if code != MISSING]
        found: Plain = {"column": attribute.name, "values": values}
        found |= {"blank": True} if MISSING in self.codes and not attribute.is_set else {}
        found |= {"negated": True} if self.is_negated else {}
        if not self.low < self.high:
            return found
        if has_numbers(attribute):
            return found | span(self.low, self.high)
        if attribute.scale == "date" and (bounds := date_bounds(attribute)):
            ends = (end if math.isinf(end) else bounds[int(end)] for end in (self.low, self.high))
            return found | span(*ends)
        spanned = self._replace(codes=(), is_negated=False).values(attribute)
        return found | {"values": [*values, *spanned]}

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


def rules_of(
    boxes: Sequence[Box], variables: Sequence[Variable], table: EncodedTable
) -> list[list[Clause]]:
    """The clauses of each box in a list."""
    kept: list[dict[int, Flags]] = []
    for box in boxes:
        keeps = {
            at: np.all([np.frombuffer(each.keep, bool) for each in conditions], axis=0)
            for at, conditions in groupby(box, key=lambda each: each.variable)
        }
        for earlier in kept:
            _tighten(keeps, earlier, variables)
        kept.append(keeps)
    return [
        [_clause(variables[at], keep, table.attributes) for at, keep in keeps.items()]
        for keeps in kept
    ]


def _tighten(
    keeps: dict[int, Flags], earlier: dict[int, Flags], variables: Sequence[Variable]
) -> None:
    """After a rule of 43 or more, one of 33 or more is one of 33 to under 43."""
    differing = [at for at in earlier if at not in keeps or (keeps[at] & ~earlier[at]).any()]
    if len(differing) == 1 and (at := differing[0]) in keeps:
        left = keeps[at] & ~earlier[at]
        if _is_span(np.flatnonzero(left[: variables[at].n_steps])):
            keeps[at] = left


def _is_span(steps: Ints) -> bool:
    return len(steps) > 0 and bool(steps[-1] - steps[0] == len(steps) - 1)


def _clause(variable: Variable, keep: Flags, attributes: Sequence[Attribute]) -> Clause:
    column, attribute = variable.column, attributes[variable.column]
    if attribute.is_set:
        return Clause(column, (int(variable.codes[0]),), not keep[0])
    if variable.n_steps:
        return _ordered_clause(variable, keep, attribute)
    # The shorter list is named. The pooled values have no names.
    named, has_rest = keep[: variable.n_named], variable.n_named < variable.n_bins
    is_negated = bool(keep[-1] if has_rest else 2 * named.sum() > len(named))
    return Clause(column, tuple(variable.codes[named ^ is_negated].tolist()), is_negated)


def _ordered_clause(variable: Variable, keep: Flags, attribute: Attribute) -> Clause:
    steps = np.flatnonzero(keep[: variable.n_steps])
    off_scale = tuple(variable.codes[keep[variable.n_steps :]].tolist())
    if len(steps) == variable.n_steps and not off_scale:
        return Clause(variable.column, tuple(variable.codes.tolist()), is_negated=True)
    # A few words read better as a list.
    most_listed = 1 if has_numbers(attribute) or attribute.scale == "date" else 3
    if _is_span(steps) and (variable.is_numeric or len(steps) > most_listed):
        low, high = _cut(variable, int(steps[0])), _cut(variable, int(steps[-1]) + 1)
        return Clause(variable.column, off_scale, False, low, high)
    if not len(steps):
        return Clause(variable.column, off_scale)
    places = _places_of_values(attribute)[:, None]
    is_kept = (variable.lows[steps] <= places) & (places <= variable.highs[steps])
    return Clause(variable.column, (*np.flatnonzero(is_kept.any(axis=1)).tolist(), *off_scale))


def _places_of_values(attribute: Attribute) -> Floats:
    return positions(Column(attribute, np.arange(len(attribute.values))))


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


def rules_in(model: Mapping[str, NDArray[Any]]) -> list[list[Clause]]:
    """The reverse of `as_model`."""
    codes = (tuple(each.tolist()) for each in np.split(model["codes"], model["ends"])[:-1])
    fields = model["columns"].tolist(), codes, (model["negated"] > 0).tolist()
    clauses = map(Clause, *fields, model["lows"].tolist(), model["highs"].tolist())
    numbered = groupby(zip(model["rules"], clauses, strict=True), key=lambda each: each[0])
    return [[clause for _, clause in own] for _, own in numbered]


def first_rules(table: EncodedTable, model: Mapping[str, NDArray[Any]]) -> Ints:
    """The first rule that each row meets, or else the number after the last."""
    rules = rules_in(model)
    labels = np.full(table.n_rows, len(rules))
    for number, rule in reversed(list(enumerate(rules))):
        labels[np.all([each.holds(table.features[each.column]) for each in rule], axis=0)] = number
    return labels
