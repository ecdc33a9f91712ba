"""Works out one summary for every key."""

import operator
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.arrays import Floats
from graphclust.reading.raw import Distinct, RawColumn, raw_column
from graphclust.reading.rollup.fields import Field, compacted, first_of_each
from graphclust.reading.rollup.lines import Lines
from graphclust.table.cells import as_text, is_text
from graphclust.table.columns import MISSING, code_type, recode, sorted_unique
from graphclust.table.roll_up import Summary
from graphclust.table.schema import value_keys

# A sum is kept to this many digits, or 0.1 + 0.2 would be written as 0.30000000000000004.
_DIGITS = 12
# More distinct cells than this are ids, which no one types.
_MOST_WORDS = 100_000


def summarised(summary: Summary, lines: Lines, as_of: int, days: Floats) -> RawColumn:
    """``days`` has each line's date and ``as_of`` the table's, as `date.toordinal` gives them."""
    if summary.is_number:
        numbers = numbers_of(summary, lines, as_of)
        is_whole = not (numbers % 1 > 0).any() and not (np.abs(numbers) > 2**53).any()
        cells = pa.array(numbers, from_pandas=True)
        return raw_column(summary.name, cells.cast(pa.int64()) if is_whole else cells)
    field = lines.fields[summary.columns[0]]
    if summary.statistic == "value":
        return _last_cells(field, lines, days)
    field = field.hours if summary.statistic == "hours" else field
    return _sets(field, lines, is_sorted=summary.statistic != "list")


def numbers_of(summary: Summary, lines: Lines, as_of: int) -> Floats:
    statistic, fields = summary.statistic, [lines.fields[each] for each in summary.columns]
    if statistic == "lines":
        return np.bincount(lines.keys, minlength=lines.n_keys).astype(np.float64)
    if statistic == "distinct":
        return _distinct(fields[0], lines)
    if statistic in ("days since last", "days since first"):
        pick = np.fmax if statistic == "days since last" else np.fmin
        return as_of - _extreme(pick, lines.days(fields[0].name), lines)
    numbers = reduce(operator.imul, (lines.read(each.name, each.numbers) for each in fields))
    if statistic in ("min", "max"):
        return _extreme(np.fmin if statistic == "min" else np.fmax, numbers, lines)
    is_counted = ~np.isnan(numbers)
    if summary.per:
        orders = lines.orders(summary.per).astype(np.int64)
        pairs = pd.Series(orders << 32 | pd.factorize(numbers)[0])
        is_counted &= (orders == MISSING) | ~pairs.duplicated().to_numpy()
    keys = lines.keys
    if not is_counted.all():
        keys, numbers = keys[is_counted], numbers[is_counted]
    sums = np.bincount(keys, numbers, lines.n_keys).astype(np.float64)
    if statistic == "mean":
        counts = np.bincount(keys, minlength=lines.n_keys)
        sums = sums / np.where(counts, counts, np.nan)
    typical = np.abs(numbers[:1000]).mean() if len(numbers) else 0
    # Each to its own digits, but for the dust that a full refund leaves.
    sizes = np.fmax(np.abs(sums), typical or 1)
    scales = 10.0 ** np.clip(_DIGITS - np.ceil(np.log10(sizes)), 0, 22)
    return np.round(sums * scales) / scales + 0.0


def _extreme(pick: np.ufunc, numbers: Floats, lines: Lines) -> Floats:
    found = np.full(lines.n_keys, np.nan)
    pick.at(found, lines.keys, numbers)
    return found


def _distinct(field: Field, lines: Lines) -> Floats:
    """Dates count by the day, and the spellings of a word as one, as they do in a set."""
    codes = lines.codes(field.name)
    if field.holds_dates:
        codes = np.nan_to_num(lines.days(field.name), nan=MISSING).astype(np.int32)
    elif field.n_cells <= _MOST_WORDS and field.name not in field.options.keep_case:
        codes = recode(codes, first_of_each(value_keys(field.raw.distinct.texts, True)))
    return np.bincount(sorted_unique(lines.pairs(codes)) >> 32, minlength=lines.n_keys).astype(
        np.float64
    )


def _last_cells(field: Field, lines: Lines, days: Floats) -> RawColumn:
    """The filled cell of each key's latest line."""
    ranks = np.arange(len(lines)) if lines.rows is None else lines.rows.copy()
    if field.name != lines.key and lines.varies(field.name):
        ranks |= np.nan_to_num(days).astype(np.int64) << 32
    ranks[lines.codes(field.name) == MISSING] = MISSING
    found = np.full(lines.n_keys, MISSING)
    np.maximum.at(found, lines.keys, ranks)
    column = compacted(field.raw.take(np.where(found == MISSING, MISSING, found & 0xFFFFFFFF)))
    if field.name == lines.key and is_text(column.distinct.cells.type):
        return replace(column, distinct=Distinct(column.distinct.texts))  # to be joined on
    return column


def _sets(field: Field, lines: Lines, *, is_sorted: bool) -> RawColumn:
    """Each key's distinct cells. The items of cells that are lists are put together."""
    keys, codes = lines.keys, lines.among(field.codes)
    if (is_blank := codes == MISSING).any():
        keys, codes = keys[~is_blank], codes[~is_blank]
    if field.has_lists:
        lists = field.raw.distinct.cells.take(codes)
        items = raw_column("", as_text(lists.flatten()).fill_null(""))
        keys, codes = keys[np.asarray(lists.value_parent_indices())], items.codes
    texts = (items if field.has_lists else field.raw).distinct.texts
    if is_sorted:
        order = np.asarray(pc.sort_indices(texts))
        texts, pairs = texts.take(order), sorted_unique(keys << 32 | np.argsort(order)[codes])
    else:
        pairs = pd.unique(keys << 32 | codes)
        pairs = pairs[np.argsort(pairs >> 32, kind="stable")]
    ends = np.searchsorted(pairs >> 32, np.arange(lines.n_keys + 1))
    cells = pa.LargeListArray.from_arrays(ends, texts.take(pairs.astype(np.uint32)))
    each_its_own = np.arange(lines.n_keys, dtype=code_type(lines.n_keys))
    column = RawColumn(field.name, Distinct(cells), each_its_own, field.raw.hints)
    return column.hinted(is_in_order=False)
