"""Finds the table in a sheet or a text file: its header, its names and its rows of data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.table.cells import SPACE
from graphclust.table.columns import recode
from graphclust.table.options import ReadOptions
from graphclust.table.reading.decisions import Decision, Decisions
from graphclust.table.reading.raw import Distinct, RawColumn
from graphclust.wording import counted

# The header is looked for in this many rows.
HEAD_ROWS = 100

Rows = Sequence[Sequence[str]]

_FOOTER_ROWS = 20
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
_NOTE = re.compile("[ :#`]")


def find_header(head: Rows, file: str, options: ReadOptions, decisions: Decisions) -> int | None:
    """The position of the table's first row: its header, if it has one. None if all are blank."""
    rows = {at: [cell.strip(SPACE) for cell in row] for at, row in enumerate(head)}
    rows = {at: row for at, row in rows.items() if any(row)}
    first = next(iter(rows), None)
    if first is None or options.skip_rows is not None or not options.has_header:
        return first
    width = usual_width(list(rows.values()))
    fullest = max(_filled(row) for row in rows.values() if len(row) == width)
    start = next(at for at, row in rows.items() if not _may_be_title(row, width, fullest))
    above = [row for at, row in rows.items() if at < start]
    below = [row for at, row in rows.items() if at > start]
    is_plain_title = start - 1 not in rows or all(_filled(row) == 1 for row in above)
    if not (above and below and _may_be_header(rows[start], below, is_plain_title)):
        return first
    decisions.add(Decision.TITLE, file, counted(len(above), "row"))
    return start


def usual_width(rows: Rows) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _may_be_title(row: Sequence[str], width: int, fullest: int) -> bool:
    if len(row) < width:
        return _filled(row) < fullest
    return not row[width - 1] and 2 * _filled(row) <= fullest


def _may_be_header(row: Sequence[str], below: Rows, under_plain_title: bool) -> bool:
    """Tell a header under a title from the first row of data under a sparse header."""
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in row)
    recurs = any(
        name and name == cell
        for other in below
        if other != row
        for name, cell in zip(row, other, strict=False)
    )
    return not recurs and (numbers < _filled(row) if under_plain_title else numbers == 0)


def without_filler(
    columns: list[RawColumn], file: str, options: ReadOptions, decisions: Decisions
) -> list[RawColumn]:
    """Drop the rows that are empty or repeat the header, and a total or notes at the end."""
    filler = _rows_holding(columns, [""] * len(columns))
    if len(columns) > 1 and options.has_header:
        filler |= _rows_holding(columns, [column.name.strip(SPACE) for column in columns])
    if options.skip_rows is None and (start := _footer_start(columns, filler)):
        decisions.add(Decision.FOOTER, file, counted(int((~filler[start:]).sum()), "row"))
        filler[start:] = True
    if not filler.any():
        return columns
    # Empty lines at the end of a file are not worth a word.
    if inside := np.count_nonzero(filler[: len(filler) - int(filler[::-1].argmin())]):
        decisions.add(Decision.NO_DATA, file, f"{inside:,}")
    return [_without_unused(replace(column, codes=column.codes[~filler])) for column in columns]


def _footer_start(columns: list[RawColumn], filler: NDArray[np.bool_]) -> int | None:
    """The first of the last rows that are a total, or notes that stand apart from the data."""
    start = None
    for at in range(len(filler) - 1, max(len(filler) - _FOOTER_ROWS, 1), -1):
        if filler[at]:
            continue
        cells = (_text_at(column, at) for column in columns)
        filled = ((column, text) for column, text in zip(columns, cells, strict=True) if text)
        column, text = next(filled)
        if _TOTAL.fullmatch(text):
            sums = [_NUMBER.search(other) for _, other in filled]
            if not (sums and all(sums)):
                break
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


def _text_at(column: RawColumn, row: int) -> str:
    code = column.codes[row]
    return "" if code < 0 else str(column.distinct.texts[code].as_py())


def _rows_holding(columns: list[RawColumn], texts: list[str]) -> NDArray[np.bool_]:
    found = np.ones(len(columns[0].codes), bool)
    for column, text in zip(columns, texts, strict=True):
        is_text = np.asarray(pc.equal(column.distinct.texts, text))
        found &= np.append(is_text, text == "")[column.codes]
        if not found.any():
            break
    return found


def _without_unused(column: RawColumn) -> RawColumn:
    used = column.tally().counts > 0
    if used.all():
        return column
    codes = recode(column.codes, (np.cumsum(used) - 1).astype(column.codes.dtype))
    return replace(column, distinct=Distinct(column.distinct.cells.filter(used)), codes=codes)


def without_margins(columns: list[RawColumn]) -> list[RawColumn]:
    """Drop the columns that have neither a name nor a cell."""
    return [each for each in columns if each.name.strip(SPACE) or not each.distinct.is_blank.all()]


def unique_names(headers: Sequence[str], decisions: Decisions) -> list[str]:
    """Trim the headers. A blank one becomes ``column_3``, and a repeated one ``name_2``."""
    headers = [unicodedata.normalize("NFC", header.strip(SPACE)) for header in headers]
    taken, uses = set(headers), Counter[str]()
    names = []
    for position, header in enumerate(headers, 1):
        uses[header] += 1
        name = header
        if not header or uses[header] > 1:
            name = f"{header}_{uses[header]}" if header else positional_name(position)
            while name in taken:
                name += "_"
            taken.add(name)
            if any(headers):
                decisions.add(Decision.RENAMED, name)
        names.append(name)
    return names


def positional_name(position: int) -> str:
    return f"column_{position}"


def are_positional(names: Sequence[str]) -> bool:
    """Whether columns have only the names that an array or a file without a header gives."""
    return all(name in (str(at), positional_name(at + 1)) for at, name in enumerate(names))
