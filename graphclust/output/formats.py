"""One writer for each output format. In a spreadsheet, text stays text."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from graphclust.errors import LimitError
from graphclust.progress import notice
from graphclust.table.cells import (
    TEXT,
    as_text,
    cell_type,
    is_number,
    is_text,
    plain,
)
from graphclust.threads import spans

EXCEL_ROWS = 1_048_575
EXCEL_COLUMNS = 16_384
EXCEL_CELL_CHARACTERS = 32_767

_CELLS_AT_ONCE = 4_000_000
_FORMULA = r"^\s*[=+\-@]"
# Signed numbers, and marks such as "-" or "++", which a spreadsheet cannot run.
_HARMLESS = r"^\s*([+\-][$€£]?[\d.,' \x{a0}\x{202f}]+([eE][+\-]?\d+)?[%$€£]?|[=+\-@/]+)\s*$"
# What Excel shows exactly as it was typed.
_PLAIN_NUMBER = r"^(0|-?[1-9]\d{0,10}|-?(0|[1-9]\d{0,8})\.\d{0,5}[1-9])$"


def _row_spans(rows: pa.RecordBatch) -> list[slice]:
    return spans(rows.num_rows, max(1000, _CELLS_AT_ONCE // max(1, rows.num_columns)))


def _each_distinct(change: Callable[[pa.Array], pa.Array], cells: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        return pa.DictionaryArray.from_arrays(cells.indices, change(cells.dictionary), safe=False)
    return change(cells)


def _write_delimited(rows: pa.RecordBatch, path: Path, separator: str) -> None:
    formulas: list[str] = []
    needs_quotes = False

    def escaped(cells: pa.Array) -> pa.Array:
        nonlocal needs_quotes
        if is_number(cells.type):
            return cells if pa.types.is_integer(cells.type) else as_text(cells)
        texts = as_text(cells)
        is_formula = pc.and_not(
            pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _HARMLESS)
        )
        formulas.extend(texts.filter(is_formula)[:1].to_pylist())
        # Any usual separator counts: a spreadsheet may split at another one than ours.
        needs_quotes |= bool(pc.any(pc.match_substring_regex(texts, '[",;\t\r\n]')).as_py())
        return pc.if_else(is_formula, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)

    columns = [_each_distinct(escaped, column) for column in rows.columns]
    names = escaped(pa.array(rows.schema.names, TEXT))
    style = "needed" if needs_quotes else "none"
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style=style
    )
    header = [names[at : at + 1] for at in range(len(names))]
    body = ([plain(column[span]) for column in columns] for span in _row_spans(rows))
    with path.open("wb") as file:
        for cells in chain([header], body):
            pyarrow.csv.write_csv(pa.record_batch(cells, rows.schema.names), file, options)
    if formulas:
        notice(
            f"Put ' before the cells of {path.name} that look like formulas, so that a "
            "spreadsheet does not run them. Excel and Parquet output keep them unchanged."
        )


def _write_json_lines(rows: pa.RecordBatch, path: Path) -> None:
    def in_json(cell: object) -> object:
        return str(cell) if isinstance(cell, float) and not math.isfinite(cell) else cell

    names = rows.schema.names
    with path.open("w", encoding="utf-8") as file:
        for span in _row_spans(rows):
            for row in zip(*(plain(each[span]).to_pylist() for each in rows.columns), strict=True):
                fields = dict(zip(names, map(in_json, row), strict=True))
                print(json.dumps(fields, ensure_ascii=False, default=str), file=file)


def _write_parquet(rows: pa.RecordBatch, path: Path) -> None:
    def storable(cells: pa.Array) -> pa.Array:
        return as_text(cells) if pa.types.is_union(cells.type) else cells

    names = rows.schema.names
    columns = [_each_distinct(storable, column) for column in rows.columns]
    schema = pa.schema(zip(names, map(cell_type, columns), strict=True))
    with pq.ParquetWriter(path, schema) as writer:
        for span in _row_spans(rows):
            writer.write_batch(pa.record_batch([plain(each[span]) for each in columns], schema))


def check_excel_shape(n_rows: int, n_columns: int) -> None:
    for count, most, noun in (n_rows, EXCEL_ROWS, "rows"), (n_columns, EXCEL_COLUMNS, "columns"):
        if count > most:
            raise LimitError(
                f"An Excel sheet holds {most:,} {noun}, and this table has {count:,}. "
                "Write .csv or .parquet instead."
            )


def _write_excel(rows: pa.RecordBatch, path: Path) -> None:
    check_excel_shape(rows.num_rows, rows.num_columns)
    columns = [_each_distinct(_for_excel, column) for column in rows.columns]
    with workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        formats = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}
        styles = {kind: book.add_format({"num_format": text}) for kind, text in formats.items()}

        def write_row(number: int, cells: Iterable[object]) -> None:
            for position, cell in enumerate(cells):
                if _is_native_to_excel(cell):
                    kind = datetime if isinstance(cell, datetime) else type(cell)
                    sheet.write(number, position, cell, styles.get(kind))
                elif cell is not None:
                    write_text(sheet, number, position, str(cell))

        write_row(0, rows.schema.names)
        for span in _row_spans(rows):
            cells = zip(*(plain(column[span]).to_pylist() for column in columns), strict=True)
            for number, row in enumerate(cells, span.start + 1):
                write_row(number, row)


def write_text(sheet: Worksheet, row: int, column: int, text: str, *style: object) -> None:
    """Write a cell that Excel takes for nothing but text."""
    if text.startswith("<r>"):
        # XlsxWriter would take it for its own markup, and leave it unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)


@contextmanager
def workbook(path: Path) -> Iterator[xlsxwriter.Workbook]:
    options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    try:
        with xlsxwriter.Workbook(path, options) as book:
            yield book
    except FileCreateError as error:
        raise OSError(str(error)) from error


def _for_excel(cells: pa.Array) -> pa.Array:
    """Check the cells' size, and turn text into numbers where they all would look the same."""
    texts = as_text(cells)
    if (longest := pc.max(pc.utf8_length(texts)).as_py() or 0) > EXCEL_CELL_CHARACTERS:
        raise LimitError(
            f"An Excel cell holds {EXCEL_CELL_CHARACTERS:,} characters, and one here has "
            f"{longest:,}. Write .csv or .parquet instead."
        )
    if is_text(cells.type) and pc.all(pc.match_substring_regex(texts, _PLAIN_NUMBER)).as_py():
        return texts.cast(pa.float64())
    return cells


def _is_native_to_excel(cell: object) -> bool:
    """Excel has no time zones, no dates before 1900 and only 15 digits."""
    if isinstance(cell, float):
        return math.isfinite(cell)
    if isinstance(cell, int | Decimal):
        return len(Decimal(cell).as_tuple().digits) <= 15
    if isinstance(cell, date | time):
        return getattr(cell, "tzinfo", None) is None and getattr(cell, "year", 1900) >= 1900
    return False


WRITERS: dict[str, Callable[[pa.RecordBatch, Path], None]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
    ".xlsx": _write_excel,
}
