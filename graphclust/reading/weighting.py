"""Gives a table the weights that a user named, and tells counts from sampling weights."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphclust.errors import InputError, ParameterError
from graphclust.progress import notice
from graphclust.reading.names import known_names, words_of
from graphclust.reading.numbers import MARKS
from graphclust.reading.raw import raw_column
from graphclust.reading.words import is_one_of
from graphclust.table.cells import as_text, plain
from graphclust.table.rows import EncodedTable, Table
from graphclust.table.weights import KINDS, Summary, as_kind
from graphclust.wording import counted, quoted, suggest

# The mixture's sums are exact below this.
MAX_COUNTED_ROWS = 10**12


def with_weights(table: Table, weight: Any, kind: str | None = None) -> Table:
    """``weight`` is a column's name, or a number for each row. That column is then no feature."""
    if kind not in (None, *KINDS):
        raise ParameterError(f"--weight-kind must be counts or sampling, not {kind!r}.")
    name = _own_name(table, weight) if isinstance(weight, str) else ""
    if not (name or isinstance(table, EncodedTable)):
        raise ParameterError("On Dask, the weights are a column. Give its name.")
    table = table.mapped(partial(_from_column, name) if name else partial(_from_numbers, weight))
    summary = table.total(Summary.of)
    if not summary.n_rows:
        raise InputError("Every weight is zero. At least one row needs a weight above 0.")
    chosen = kind or ("counts" if _are_counts(table, name, summary) else "sampling")
    if not 0 < summary.squares < math.inf or (
        chosen == "counts" and summary.total > MAX_COUNTED_ROWS
    ):
        raise InputError(f"The weights add up to {summary.total:.3g}. Scale them nearer to 1.")
    if name or not kind:
        notice(_in_words(name, chosen, summary))
    return as_kind(table, chosen, summary)


def _own_name(table: Table, name: str) -> str:
    known = known_names(table.schema)
    if name not in known or known[name][0] not in table.names:
        raise InputError(f"There is no column {name!r} for --weight. {suggest(name, table.names)}")
    return known[name][0]


def numbers_in(table: EncodedTable, name: str) -> NDArray[np.float64]:
    """A column's numbers, NaN where it has none.

    They come from its cells, as reading may have taken a count of 99 for "no answer".
    """
    column = table.columns[table.names.index(_own_name(table, name))]
    raw, notation = raw_column("", column.own_cells()), column.attribute.notation
    numbers = raw.distinct.numbers
    mark = notation if notation in MARKS else numbers.evident_mark(~raw.distinct.is_blank) or "."
    return np.append(numbers.read(mark), np.nan)[raw.codes]


def _from_column(name: str, part: EncodedTable) -> EncodedTable:
    numbers, at = numbers_in(part, name), part.names.index(name)
    if len(wrong := np.flatnonzero(~(numbers >= 0))):
        cell = as_text(plain(part.columns[at].own_cells()))[int(wrong[0])].as_py()
        others = f", and lacks one in {len(wrong) - 1:,} more" * (len(wrong) > 1)
        raise InputError(
            f"Every row needs a weight of 0 or more, but column {quoted(name)} "
            f"{f'has {quoted(cell)}' if cell else 'is blank'} in row {wrong[0] + 1:,}{others}. "
            "Fill those in, or give them 0 to leave them out of the fit."
        )
    return part.with_role(name, "weight").weighted(numbers)


def _from_numbers(weights: Any, part: EncodedTable) -> EncodedTable:
    return part.weighted(weights)


def _are_counts(table: Table, name: str, summary: Summary) -> bool:
    words = words_of(name)
    if summary.n_fractions:
        return False
    if is_one_of("names.count", words) or is_one_of("names.survey_weight", words):
        return is_one_of("names.count", words)
    # A cross-table in long form has a row for most combinations of its values, and none twice.
    n_combinations = math.prod(len(each.values) + each.is_set for each in table.variables[:64])
    is_varied = summary.effective_rows < 0.999 * summary.n_rows
    return summary.look_like_counts or (
        is_varied and n_combinations / 2 <= table.n_rows <= n_combinations
    )


def _in_words(name: str, kind: str, summary: Summary) -> str:
    subject = quoted(name) if name else "the weights"
    other = KINDS[kind == "counts"]
    remedy = f"--weight-kind {other}" if name else f'weight_kind="{other}"'
    if kind == "counts":
        return (
            f"Took {subject} for counts, so the table stands for "
            f"{counted(round(summary.total), 'row')}. If they are sampling weights, give {remedy}."
        )
    return (
        f"Took {subject} for sampling weights, which change the shares but add no evidence: "
        f"{counted(round(summary.effective_rows), 'effective row')}. "
        f"If they are counts, give {remedy}."
    )
