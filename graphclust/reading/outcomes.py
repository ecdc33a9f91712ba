"""Gives a table the outcome that a user named: a yes/no column, a number, or a condition."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphclust.arrays import Floats
from graphclust.errors import InputError
from graphclust.progress import notice
from graphclust.reading.guesses.evidence import FEW_VALUES
from graphclust.reading.weighting import numbers_in
from graphclust.reading.words import yes_or_no
from graphclust.table.basis import Basis
from graphclust.table.columns import MISSING, Column
from graphclust.table.conditions import (
    Condition,
    bound_to,
    by_name,
    conditions_of,
    is_condition,
    known_name,
)
from graphclust.table.outcome import Outcome
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import value_key
from graphclust.wording import counted, listing, quoted

_PURPOSE = "for the outcome"
_CLASSES_LISTED = 20


def with_outcome(table: EncodedTable, typed: tuple[str, ...]) -> EncodedTable:
    """``typed`` is a column's name, conditions or nothing. Those columns are not clustered."""
    if not typed:
        return table
    columns = by_name(_readable(table, typed))
    if len(typed) == 1 and (typed[0] in columns or not is_condition(typed[0])):
        column = columns[known_name(typed[0], columns, _PURPOSE)]
        return table.explaining(replace(_outcome_in(column), columns=(column.attribute.name,)))
    tests = list(bound_to(conditions_of(typed, "--outcome"), columns, _PURPOSE))
    numbers = np.prod([_met(each) for each in tests], axis=0)
    names = tuple(each.column.attribute.name for each in tests)
    return table.explaining(Outcome(" and ".join(map(_in_words, tests)), True, numbers, names))


def _outcome_in(column: Column) -> Outcome:
    """The rate of yes in a yes/no column or a tick box, or the mean of a column of numbers."""
    attribute = column.attribute
    name, values = attribute.name, attribute.values
    if attribute.is_set and len(values) == 1:
        return Outcome(name, True, (column.codes != MISSING).astype(np.float64))
    answers = [_yes_or_no(each) for each in values]
    if answers and None not in answers and not attribute.is_set:
        return Outcome(name, True, np.array([*answers, np.nan])[column.codes])
    if (numbers := column.as_numbers()) is not None and _is_amount(column):
        return Outcome(name, False, numbers)
    commonest = sorted(values, key=lambda each: -attribute.supports_by_value[each])
    classes = listing(list(map(quoted, commonest)), _CLASSES_LISTED)
    raise InputError(
        f"The outcome {quoted(name)} is neither yes or no nor a number, so it needs a value, as in "
        f"--outcome {f'{name}={commonest[-1]}'!r}. It has {classes}."
        + ("" if numbers is None else " For their mean, name it with --numeric too.")
    )


def with_y(table: EncodedTable, y: Any) -> EncodedTable:
    """An estimator's ``y``: a column's name, a condition, or a value for each row.

    A Series with the name of one of the table's columns keeps that column from being clustered.
    """
    if isinstance(y, str | Mapping):
        return with_outcome(table, Basis().with_outcome(y).outcome)
    outcome = _outcome_of_array(y, table.n_rows)
    return table.explaining(replace(outcome, columns=tuple({outcome.words} & {*table.names})))


def _outcome_of_array(given: Any, n_rows: int) -> Outcome:
    """Booleans, or 0 and 1, give a rate; other numbers a mean; and so do yes and no in words."""
    name = getattr(given, "name", None)
    words, cells = "outcome" if name is None else str(name), np.asarray(given)
    if cells.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"y needs one outcome for each of the {counted(n_rows, 'row')} of X.")
    series = pd.Series(cells.ravel())
    try:
        numbers = pd.to_numeric(series).to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        codes, classes = pd.factorize(series.astype("string"))
        if None in (answers := [_yes_or_no(each) for each in classes]):
            raise InputError(
                f"y is neither yes or no nor a number, so choose a class, as in "
                f"y == {classes[0]!r}. It has {listing(list(map(quoted, classes)), 20)}."
            ) from None
        numbers = np.array([*answers, np.nan])[codes]
    return Outcome(words, bool(np.isin(numbers[~np.isnan(numbers)], (0, 1)).all()), numbers)


def check_outcome(outcome: Outcome, weights: Floats | None) -> None:
    """Refuse an outcome that nothing could explain."""
    numbers = outcome.numbers if weights is None else outcome.numbers[weights > 0]
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers):
        raise InputError(f"No row has the outcome {quoted(outcome.words)}: it is blank in all.")
    if np.isinf(numbers).any():
        raise InputError(f"The outcome {quoted(outcome.words)} is infinite in some rows.")
    if numbers.min() == numbers.max():
        state = "the same in every row"
        if outcome.is_rate:
            state = "true of every row" if numbers[0] else "true of no row"
        raise InputError(
            f"The outcome {quoted(outcome.words)} is {state}, so there is nothing to explain."
        )


def point_to_outcome(table: EncodedTable | None) -> None:
    """Agreement with a label means little if that is an amount."""
    if table and table.label and _is_many_numbers(table.label):
        name = table.label.attribute.name
        notice(
            f"--label takes each number of {quoted(name)} for a class. For each cluster's mean, "
            f"give --outcome {name!r} instead."
        )


def _is_amount(column: Column) -> bool:
    """Of a column of numbers. A few that are far apart, or just two, are as often codes."""
    if column.numbers is not None or _is_many_numbers(column):
        return True
    levels = column.attribute.levels[column.attribute.on_scale]
    return len(levels) > 2 and bool(np.median(np.abs(np.diff(levels))) <= 1)


def _is_many_numbers(column: Column) -> bool:
    is_label = column.attribute.role == "label"
    return (
        is_label and len(column.attribute.values) > FEW_VALUES and column.as_numbers() is not None
    )


def _readable(table: EncodedTable, typed: tuple[str, ...]) -> list[Column]:
    """The columns with values, and a named one that was set aside as its numbers all differ."""
    columns = []
    for column in table.columns:
        name = column.attribute.name
        if column.attribute.values:
            columns.append(column)
        elif any(value_key(each, True).startswith(value_key(name, True)) for each in typed):
            numbers = numbers_in(table, name)
            if not (is_blank := np.isnan(numbers)).all():
                columns.append(replace(column, numbers=numbers, codes=-is_blank.astype(np.int8)))
    return columns


def _yes_or_no(value: str) -> float | None:
    is_yes = yes_or_no(value_key(value, True))
    return None if is_yes is None else float(is_yes)


def _met(condition: Condition) -> Floats:
    """A blank cell has no outcome, unless a blank is what is asked about, or is an answer."""
    column, meets = condition.column, condition.meets().astype(np.float64)
    if "" not in condition.values and not column.attribute.is_set:
        meets[column.codes == MISSING] = np.nan
    return meets


def _in_words(condition: Condition) -> str:
    joint = " or " if condition.test == "=" else ", "
    values = joint.join(each or "(blank)" for each in condition.values)
    space = " " if values[0] in "<=>" else ""  # A value such as >50K
    return space.join([condition.column.attribute.name, condition.test, values])
