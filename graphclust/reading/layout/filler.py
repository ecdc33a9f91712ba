"""Leaves out the rows and columns of a sheet or a text file that are not data."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.layout.headers import Header
from graphclust.reading.layout.likeness import is_numeral, likeness
from graphclust.reading.raw import Distinct, RawColumn
from graphclust.reading.words import is_one_of
from graphclust.table.columns import forms_in, recode
from graphclust.table.options import ReadOptions
from graphclust.wording import counted

_FOOTER_ROWS = 20
_FEW_REMARKS = 5
_ROWS_COMPARED = _COLUMNS_COMPARED = 60
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_NOTE = re.compile("[ :#`]")


def table_in(
    columns: list[RawColumn], header: Header, file: str, options: ReadOptions, decisions: Decisions
) -> list[RawColumn]:
    """The columns below a header, named, but for those with neither a name nor a cell."""
    if columns:
        columns = _without_filler(header.named(columns), header, file, options, decisions)
    return [each for each in columns if each.name or not each.distinct.is_blank.all()]


def _without_filler(
    columns: list[RawColumn], header: Header, file: str, options: ReadOptions, decisions: Decisions
) -> list[RawColumn]:
    """Drop the rows that are empty or repeat the header, and a total or notes at the end."""
    filler = _rows_holding(columns, [""] * len(columns))
    repeats = np.ones(len(filler), bool)
    for row in header.rows if len(columns) > 1 else ():
        repeats &= _rows_holding(columns, row)
        if not repeats.any() or _are_answers(columns, row, ~repeats):
            break
        filler |= repeats
        repeats = np.roll(repeats, 1)
    if options.skip_rows is None and (start := _footer_start(columns, filler)):
        decisions.add(Decision.FOOTER, file, counted(int((~filler[start:]).sum()), "row"))
        filler[start:] = True
    if not filler.any():
        return columns
    # Empty lines at the end of a file are not worth a word.
    if inside := np.count_nonzero(filler[: len(filler) - int(filler[::-1].argmin())]):
        decisions.add(Decision.NO_DATA, file, f"{inside:,}")
    is_kept, kept = ~filler, np.flatnonzero(~filler)
    return [
        _without_unused(replace(each, codes=each.codes[is_kept], forms=forms_in(each.forms, kept)))
        for each in columns
    ]


def _are_answers(columns: list[RawColumn], texts: Sequence[str], others: NDArray[np.bool_]) -> bool:
    """Whether other rows hold each cell of a header, as when ticks repeat their option's name."""
    pairs = zip(columns, texts, strict=True)
    return all(_rows_holding([column], [text])[others].any() for column, text in pairs)


def _footer_start(columns: list[RawColumn], filler: NDArray[np.bool_]) -> int | None:
    """The first of the last rows that are a total, or notes that stand apart from the data."""
    start = None
    for at in range(len(filler) - 1, max(len(filler) - _FOOTER_ROWS, 1), -1):
        if filler[at]:
            continue
        cells = (_text_at(column, at) for column in columns)
        filled = ((column, text) for column, text in zip(columns, cells, strict=True) if text)
        column, text = next(filled)
        if is_one_of("cells.total", text):
            sums = [_NUMBER.search(other) for _, other in filled]
            if not (sums and all(sums)):
                break
        elif _is_remark(columns, at) or (start is None and _is_legend(columns, at)):
            pass
        elif len(columns) > 2 and _NOTE.search(text) and not next(filled, None):
            # A note may follow another, but the first has a blank row above it or is marked.
            if not (filler[at - 1] or text.startswith(("# ", "```"))):
                continue
        else:
            break
        if np.count_nonzero(column.codes == column.codes[at]) > 1:
            break
        start = at
    return start


def _is_remark(columns: list[RawColumn], row: int) -> bool:
    """Whether a row has only a few words, found nowhere else, in columns of a few set answers."""
    texts = {column: text for column in columns if (text := _text_at(column, row))}
    if 2 * len(texts) >= len(columns) or not any(" " in text for text in texts.values()):
        return False
    for column in texts:
        counts = column.tally().counts
        is_closed = len(counts) <= 20 and np.count_nonzero(counts == 1) <= _FEW_REMARKS
        if counts[column.codes[row]] > 1 or not is_closed or counts.sum() < 10 * len(counts):
            return False
    # Where respondents leave most of a row blank, this may be one of them.
    above = slice(max(row - 200, 0), max(row - _FEW_REMARKS, 0))
    blanks = sum(each.blank_rows(above) for each in columns)
    return not np.any((2 * blanks > len(columns)) & (blanks < len(columns)))


def _is_legend(columns: list[RawColumn], row: int) -> bool:
    """Whether a row has words under the numbers and new ones under the answers, as a header has."""
    columns = columns[:_COLUMNS_COMPARED]
    last, above = ([_text_at(column, at) for column in columns] for at in (row, row - 1))
    if not any(is_numeral(a) and b and not is_numeral(b) for a, b in zip(above, last, strict=True)):
        return False
    rows = range(max(row - _ROWS_COMPARED, 0), row)
    found = likeness(last, [[_text_at(column, at) for column in columns] for at in rows])
    return found.over_numbers > 1 and 10 * found.alike <= found.unlike and row > _FOOTER_ROWS


def _text_at(column: RawColumn, row: int) -> str:
    code = column.codes[row]
    return "" if code < 0 else str(column.distinct.texts[code].as_py())


def _rows_holding(columns: list[RawColumn], texts: Sequence[str]) -> NDArray[np.bool_]:
    found = np.ones(len(columns[0].codes), bool)
    for column, text in zip(columns, texts, strict=True):
        is_text = np.asarray(pc.equal(column.distinct.texts, text))
        found &= np.append(is_text, text == "")[column.codes]
        if not found.any():
            break
    return found


def _without_unused(column: RawColumn) -> RawColumn:
    if not len(column.distinct.cells) or (used := column.tally().counts > 0).all():
        return column
    codes = recode(column.codes, (np.cumsum(used) - 1).astype(column.codes.dtype))
    return replace(column, distinct=Distinct(column.distinct.cells.filter(used)), codes=codes)
