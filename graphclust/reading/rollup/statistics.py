"""Works out one summary for every key."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from graphclust.arrays import Floats
from graphclust.reading.raw import RawColumn, raw_column
from graphclust.reading.rollup.fields import Field
from graphclust.reading.rollup.lines import Lines
from graphclust.table.cells import as_text
from graphclust.table.columns import MISSING, Codes
from graphclust.table.roll_up import Summary

# A sum is kept to this many digits, or 0.1 + 0.2 would be written as 0.30000000000000004.
_DIGITS = 12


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
    return _sets(field.hours if summary.statistic == "hours" else field, lines)


def numbers_of(summary: Summary, lines: Lines, as_of: int) -> Floats:
    statistic, fields = summary.statistic, [lines.fields[each] for each in summary.columns]
    if statistic == "lines":
        return np.bincount(lines.keys, minlength=lines.n_keys).astype(np.float64)
    if statistic == "distinct":
        return _distinct(fields[0], lines)
    if statistic in ("days since last", "days since first"):
        ages = lines.read(fields[0].name, as_of - fields[0].days)
        return _extreme(np.fmin if statistic == "days since last" else np.fmax, ages, lines)
    numbers = np.prod([lines.read(each.name, each.numbers) for each in fields], axis=0)
    if statistic in ("min", "max"):
        return _extreme(np.fmin if statistic == "min" else np.fmax, numbers, lines)
    is_counted = ~np.isnan(numbers)
    if summary.per:
        orders = np.where(is_counted, lines.orders(summary.per), MISSING)
        is_counted &= (orders == MISSING) | ~pd.Series(orders).duplicated().to_numpy()
    sums = np.bincount(lines.keys, np.where(is_counted, numbers, 0), lines.n_keys)
    if statistic == "mean":
        counts = np.bincount(lines.keys, is_counted, lines.n_keys)
        sums = sums / np.where(counts, counts, np.nan)
    typical = np.abs(numbers[is_counted][:1000]).mean() if is_counted.any() else 0
    # Each to its own digits, but for the dust that a full refund leaves.
    sizes = np.fmax(np.abs(sums), typical or 1)
    scales = 10.0 ** np.clip(_DIGITS - np.ceil(np.log10(sizes)), 0, 22)
    return np.round(sums * scales) / scales + 0.0


def _extreme(pick: np.ufunc, numbers: Floats, lines: Lines) -> Floats:
    found = np.full(lines.n_keys, np.nan)
    pick.at(found, lines.keys, numbers)
    return found


def _distinct(field: Field, lines: Lines) -> Floats:
    """Dates count by the day."""
    codes = lines.codes(field.name)
    if field.holds_dates:
        codes = np.nan_to_num(lines.read(field.name, field.days), nan=MISSING).astype(np.int32)
    pairs = np.sort(lines.pairs(codes))
    firsts = pairs[np.diff(pairs, prepend=MISSING) > 0]
    return np.bincount(firsts >> 32, minlength=lines.n_keys).astype(np.float64)


def _last_cells(field: Field, lines: Lines, days: Floats) -> RawColumn:
    """The filled cell of each key's latest line."""
    rows = np.arange(len(lines)) if lines.rows is None else lines.rows
    ranks = np.nan_to_num(days).astype(np.int64) << 32 | rows
    found = np.full(lines.n_keys, MISSING)
    np.maximum.at(found, lines.keys, np.where(lines.codes(field.name) == MISSING, MISSING, ranks))
    return _compact(field.raw.take(np.where(found == MISSING, MISSING, found & 0xFFFFFFFF)))


def _compact(raw: RawColumn) -> RawColumn:
    """Without the cells of the other lines."""
    used = np.flatnonzero(raw.tally().counts)
    codes = np.full(len(raw.distinct.cells) + 1, MISSING, raw.codes.dtype)
    codes[used] = np.arange(len(used))
    distinct = replace(raw.distinct, cells=raw.distinct.cells.take(used))
    return replace(raw, distinct=distinct, codes=codes[raw.codes])


def _sets(field: Field, lines: Lines) -> RawColumn:
    """Each key's distinct cells, as they first occur. The items of lists are put together."""
    codes: Codes = lines.among(field.codes)
    keys, texts = lines.keys[codes != MISSING], field.raw.distinct.cells
    codes = codes[codes != MISSING]
    if field.has_lists:
        lists = texts.take(codes)
        items = raw_column("", as_text(lists.flatten()).fill_null(""))
        keys, codes = keys[np.asarray(lists.value_parent_indices())], items.codes
        texts = items.distinct.texts
    else:
        texts = field.raw.distinct.texts
    pairs = pd.unique(keys << 32 | codes)
    # A key and a place make one number, as sorting numbers is several times quicker than argsort.
    places = np.sort(pairs >> 32 << 32 | np.arange(len(pairs)))
    ends = np.searchsorted(places, np.arange(lines.n_keys + 1) << 32)
    cells = pa.LargeListArray.from_arrays(ends, texts.take(pairs[places & 0xFFFFFFFF] & 0xFFFFFFFF))
    return replace(raw_column(field.name, cells), hints=field.raw.hints).hinted(is_in_order=False)
