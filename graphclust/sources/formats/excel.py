"""Reads one sheet of a workbook."""

import zipfile
from collections import defaultdict
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphclust.errors import InputError, LimitError
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.layout.baskets import basket_column, check_not_baskets
from graphclust.reading.layout.filler import table_in
from graphclust.reading.layout.headers import HEAD_ROWS, find_header
from graphclust.reading.raw import RawColumn, raw_column
from graphclust.sources.formats.native import in_child, workbook_sheet
from graphclust.sources.formats.sheet_xml import number_formats, unsaved_formulas, zero_padded
from graphclust.table.cells import as_text, from_objects, from_series
from graphclust.table.columns import MISSING, Form
from graphclust.table.limits import most_cells
from graphclust.table.options import ReadOptions
from graphclust.wording import quoted, suggest

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin"}


def is_workbook(path: Path, start: bytes) -> bool:
    if start == b"PK\x03\x04":
        with zipfile.ZipFile(path) as archive:
            return not _WORKBOOK_MEMBERS.isdisjoint(archive.namelist())
    return start == _OLD_EXCEL


def sheet_texts(path: Path) -> list[list[str]]:
    """Every row of a workbook's first table, as text."""
    sheet = _sheet(path, None)[1]
    return list(map(_texts, sheet[3])) if sheet else []


def _sheet(path: Path, name: str | None) -> tuple[list[str], tuple[Any, ...] | None]:
    try:
        return in_child(workbook_sheet, path, name, most_cells(path.stat().st_size))
    except MemoryError as error:
        raise LimitError(
            f"A sheet of {path} spans more than the limit on cells, or than memory holds. "
            "Delete stray cells far from the table, or save it as CSV."
        ) from error


def read_workbook(path: Path, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
    names, sheet = _sheet(path, options.sheet)
    if options.sheet is not None and options.sheet not in names:
        raise InputError(f"{path} has no sheet {options.sheet!r}. {suggest(options.sheet, names)}")
    if not sheet:
        return []
    name, n_choices, left, rows, errors = sheet
    if n_choices > 1:
        decisions.add(Decision.SHEET, path.name, f"{quoted(name)} of {n_choices}")
    filled = (at for at, row in enumerate(rows) if row.count(None) + row.count("") < len(row))
    top = next((at for at in filled if at >= (options.skip_rows or 0)), len(rows))
    texts = map(_texts, rows[top:])
    if options.baskets:
        return [basket_column(texts, options)]
    head = list(islice(texts, HEAD_ROWS))
    check_not_baskets(head, path.name, options)
    header = find_header(head, path.name, options, decisions)
    top += header.end
    forms = _forms(path, name, rows, top, left, errors)
    raws, body = [], rows[top:]
    # A stray cell far to the right leaves thousands of blank columns.
    blank = raw_column("", pa.nulls(len(body)))
    for at, (title, _) in enumerate(header.names()):
        raw, cells = replace(blank, name=title), [row[at] for row in body]
        if cells.count(None) < len(cells):
            raw = raw_column(title, from_series(pd.Series([*map(_native, cells)], dtype=object)))
        for form, by_row in forms[at].items():
            picks = np.full(len(cells), MISSING)
            picks[list(by_row)] = np.arange(len(by_row))
            raw = raw.with_form(form, list(by_row.values()), picks)
        raws.append(raw)
    return table_in(raws, header, path.name, options, decisions)


def _texts(row: list[Any]) -> list[str]:
    filled = iter(as_text(from_objects([cell for cell in row if cell is not None])).to_pylist())
    return ["" if cell is None else next(filled) for cell in row]


def _forms(
    path: Path, sheet: str, rows: list[list[Any]], top: int, left: int, errors: dict[Any, str]
) -> dict[int, dict[Form, dict[int, str]]]:
    """By column, form and row of the table that starts at ``top`` and ``left``."""
    forms: dict[int, Any] = defaultdict(lambda: defaultdict(dict))
    for (row, column), text in errors.items():
        if row >= top:
            forms[column - left]["text"][row - top] = text
    # Formulas fill a column, so the sheet is searched only if its first row has a blank.
    if top < len(rows) and None in rows[top]:
        for row, column, formula in unsaved_formulas(path, sheet):
            if top <= row < len(rows):
                forms[column - left]["text"][row - top] = formula
    for row, column, code in number_formats(path, sheet):
        at = column - left
        if top <= row < len(rows) and 0 <= at < len(rows[row]) and rows[row][at] is not None:
            forms[at]["number_format"][row - top] = code
            if padded := zero_padded(_native(rows[row][at]), code):
                forms[at]["text"][row - top] = padded
    return forms


def _native(cell: object) -> object:
    """A workbook holds every number as a float."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell
