"""Reads one sheet of a workbook."""

import zipfile
from collections.abc import Iterable
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from graphclust.errors import InputError, LimitError
from graphclust.table.cells import as_text, from_objects, from_series
from graphclust.table.limits import MAX_SHEET_CELLS
from graphclust.table.options import ReadOptions
from graphclust.table.reading.baskets import basket_column, check_not_baskets
from graphclust.table.reading.decisions import Decision, Decisions
from graphclust.table.reading.headers import HEAD_ROWS, find_header
from graphclust.table.reading.layout import table_in
from graphclust.table.reading.raw import RawColumn, raw_column
from graphclust.wording import quoted, suggest

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin"}


def is_workbook(path: Path, start: bytes) -> bool:
    if start == b"PK\x03\x04":
        with zipfile.ZipFile(path) as archive:
            return not _WORKBOOK_MEMBERS.isdisjoint(archive.namelist())
    return start == _OLD_EXCEL


def read_workbook(path: Path, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
    rows = _rows(path, options.sheet, decisions)[options.skip_rows or 0 :]
    rows = list(dropwhile(lambda row: all(cell == "" for cell in row), rows))
    texts = (as_text(from_objects(row)).to_pylist() for row in rows)
    if options.baskets:
        return [basket_column(texts, options)]
    head = list(islice(texts, HEAD_ROWS))
    check_not_baskets(head, path.name, options)
    header = find_header(head, path.name, options, decisions)
    columns = ([_native(row[at]) for row in rows[header.end :]] for at in range(header.width))
    raws = [
        raw_column(name, from_series(pd.Series(cells, dtype=object)))
        for (name, _), cells in zip(header.names(), columns, strict=True)
    ]
    return table_in(raws, header, path.name, options, decisions)


def _rows(path: Path, name: str | None, decisions: Decisions) -> list[list[Any]]:
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        if name is not None and name not in book.sheet_names:
            raise InputError(f"{path} has no sheet {name!r}. {suggest(name, book.sheet_names)}")
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = shown if name is None else [name]
        sheet = _first_table(_sheet(book, each) for each in names)
        if sheet is None:
            return []
        if len(names) > 1:
            decisions.add(Decision.SHEET, path.name, f"{quoted(sheet.name)} of {len(names)}")
        return _cells(sheet)


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except CalamineError as error:
        if "limit exceeded" not in str(error):
            raise
        raise LimitError(
            f"The sheet {quoted(name)} spans more than {MAX_SHEET_CELLS:,} cells, the limit. "
            "Delete stray cells far from the table, or save it as CSV."
        ) from error


def _cells(sheet: CalamineSheet) -> list[list[Any]]:
    """The rows from the sheet's first. A cell merged downwards counts in each of its rows."""
    top, left = sheet.start or (0, 0)
    rows: list[list[Any]] = [*[[]] * top, *sheet.to_python(skip_empty_area=True)]
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if top <= first < len(rows) and 0 <= column - left < sheet.width:
            for row in rows[first + 1 : last + 1]:
                row[column - left] = rows[first][column - left]
    return rows


def _first_table(sheets: Iterable[CalamineSheet]) -> CalamineSheet | None:
    """Pass over a cover or a page of notes, unless no sheet has more."""
    first_filled = None
    for sheet in sheets:
        if sheet.width > 1 and sheet.height > 2:
            return sheet
        if first_filled is None and sheet.height:
            first_filled = sheet
    return first_filled


def _native(cell: object) -> object:
    """A workbook holds every number as a float, and a blank as empty text."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell
