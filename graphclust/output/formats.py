"""One writer for each output format. In a spreadsheet, text stays text."""

import codecs
import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, partial
from itertools import chain, repeat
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
    are_plain_numbers,
    as_text,
    cell_type,
    from_objects,
    is_number,
    plain,
)
from graphclust.table.columns import AS_TEXT, BUILT_IN, Forms
from graphclust.threads import spans

EXCEL_ROWS = 1_048_575
EXCEL_COLUMNS = 16_384
EXCEL_CELL_CHARACTERS = 32_767

_CELLS_AT_ONCE = 4_000_000
_FORMULA = r"^\s*[=+\-@]"
# Signed numbers, and marks such as "-" or "++", which a spreadsheet cannot run.
_HARMLESS = r"^\s*([+\-][$€£]?[\d.,' \x{a0}\x{202f}]+([eE][+\-]?\d+)?[%$€£]?|[=+\-@/]+)\s*$"
_TIME_FORMATS = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_CONTROL_PICTURES = 0x2400


def _row_spans(rows: pa.RecordBatch) -> list[slice]:
    return spans(rows.num_rows, max(1000, _CELLS_AT_ONCE // max(1, rows.num_columns)))


def _each_distinct(change: Callable[[pa.Array], pa.Array], cells: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        return pa.DictionaryArray.from_arrays(cells.indices, change(cells.dictionary), safe=False)
    return change(cells)


def _shown(rows: pa.RecordBatch, forms: Sequence[Forms]) -> list[pa.Array]:
    """The columns, with the text that the input showed in place of a cell, where it had one."""

    def shown(cells: pa.Array, texts: pa.Array | None) -> pa.Array:
        if texts is None or texts.null_count == len(texts):
            return cells
        pairs = zip(plain(texts).to_pylist(), plain(cells).to_pylist(), strict=True)
        return from_objects([text or cell for text, cell in pairs])

    return [shown(cells, each.get("text")) for cells, each in zip(rows.columns, forms, strict=True)]


def _write_delimited(
    rows: pa.RecordBatch, path: Path, forms: Sequence[Forms], separator: str
) -> None:
    has_formulas = needs_quotes = False

    def escaped(cells: pa.Array) -> pa.Array:
        nonlocal has_formulas, needs_quotes
        if is_number(cells.type):
            return cells if pa.types.is_integer(cells.type) else as_text(cells)
        texts = as_text(cells)
        is_formula = pc.and_not(
            pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _HARMLESS)
        )
        has_formulas |= bool(pc.any(is_formula).as_py())
        # Any usual separator counts: a spreadsheet may split at another one than ours.
        needs_quotes |= bool(pc.any(pc.match_substring_regex(texts, '[",;\t\r\n]')).as_py())
        return pc.if_else(is_formula, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)

    columns = [_each_distinct(escaped, column) for column in _shown(rows, forms)]
    if len(columns) == 1 and (alone := plain(columns[0])).null_count:
        # Readers skip an empty line, so a row's only cell is written as "" if it is blank.
        columns, needs_quotes = [as_text(alone).fill_null("")], True
    names = escaped(pa.array(rows.schema.names, TEXT))
    style = "needed" if needs_quotes else "none"
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style=style
    )
    header = [names[at : at + 1] for at in range(len(names))]
    body = ([plain(column[span]) for column in columns] for span in _row_spans(rows))
    with path.open("wb") as file:
        if any("byte_order_mark" in each for each in forms):
            file.write(codecs.BOM_UTF8)  # Without it, Excel on Windows garbles accents.
        for cells in chain([header], body):
            pyarrow.csv.write_csv(pa.record_batch(cells, rows.schema.names), file, options)
    if has_formulas:
        notice(
            f"Put ' before the cells of {path.name} that look like formulas, so that a "
            "spreadsheet does not run them. Excel and Parquet output keep them unchanged."
        )


def _write_json_lines(rows: pa.RecordBatch, path: Path, forms: Sequence[Forms]) -> None:
    names, columns = rows.schema.names, _shown(rows, forms)
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    with path.open("w", encoding="utf-8") as file:
        for span in _row_spans(rows):
            for row in zip(*(plain(each[span]).to_pylist() for each in columns), strict=True):
                print(encode(dict(zip(names, map(_in_json, row), strict=True))), file=file)


def _in_json(cell: object) -> object:
    """JSON has no NaN or infinity, so those become text, at any depth."""
    match cell:
        case str() | int():
            return cell
        case float() if not math.isfinite(cell):
            return str(cell)
        case list() | tuple():
            return list(map(_in_json, cell))
        case dict():
            return {key: _in_json(each) for key, each in cell.items()}
    return cell


def _write_parquet(rows: pa.RecordBatch, path: Path, forms: Sequence[Forms]) -> None:
    def storable(cells: pa.Array) -> pa.Array:
        return as_text(cells) if pa.types.is_union(cells.type) else cells

    names = rows.schema.names
    columns = [_each_distinct(storable, column) for column in _shown(rows, forms)]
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


def _write_excel(rows: pa.RecordBatch, path: Path, forms: Sequence[Forms]) -> None:
    check_excel_shape(rows.num_rows, rows.num_columns)
    are_numbers = list(map(_check_for_excel, rows.columns))
    with workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)

        @cache
        def style(code: str | None) -> object:
            if code and code.startswith(BUILT_IN) and code[len(BUILT_IN) :].isdecimal():
                return book.add_format({"num_format": int(code[len(BUILT_IN) :])})
            return book.add_format({"num_format": code}) if code else None

        for position, name in enumerate(rows.schema.names):
            write_text(sheet, 0, position, name)
        for span in _row_spans(rows):
            columns = map(partial(_excel_cells, span), rows.columns, forms, are_numbers)
            for number, row in enumerate(zip(*columns, strict=True), span.start + 1):
                for position, (cell, code) in enumerate(row):
                    if _is_native_to_excel(cell):
                        shown_as = style(code or _time_format(cell.__class__))
                        sheet.write(number, position, cell, shown_as)
                    elif cell is not None:
                        write_text(sheet, number, position, str(cell))


@cache
def _time_format(kind: type) -> str | None:
    return next((_TIME_FORMATS[each] for each in kind.__mro__ if each in _TIME_FORMATS), None)


def _excel_cells(
    span: slice, column: pa.Array, forms: Forms, are_numbers: bool
) -> Iterator[tuple[object, str | None]]:
    """Some cells, each with its number format."""
    texts, codes = (
        plain(each[span]).to_pylist() if each is not None else repeat(None)
        for each in (forms.get("text"), forms.get("number_format"))
    )
    for cell, text, code in zip(plain(column[span]).to_pylist(), texts, codes, strict=False):
        if text and (not code or isinstance(cell, str)):
            yield text, None
        else:
            yield float(cell) if are_numbers and cell and code != AS_TEXT else cell, code


def for_xml(text: str) -> str:
    """XML cannot hold control characters even as entities, so they become their pictures: ␛."""

    def visible(character: re.Match[str]) -> str:
        code = ord(character[0])
        return chr(_CONTROL_PICTURES + code) if code < ord(" ") else "\N{REPLACEMENT CHARACTER}"

    return _NOT_IN_XML.sub(visible, text)


def write_text(sheet: Worksheet, row: int, column: int, text: str, *style: object) -> None:
    """Write a cell that Excel takes for nothing but text."""
    if text.startswith("<r>"):
        # As one string, XlsxWriter would take it for its own markup, and leave it unescaped.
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


def _check_for_excel(cells: pa.Array) -> bool:
    """Refuse too long a cell. Returns whether the cells are text that can be written as numbers."""
    cells = cells.dictionary if pa.types.is_dictionary(cells.type) else cells
    texts = as_text(cells)
    if (longest := pc.max(pc.utf8_length(texts)).as_py() or 0) > EXCEL_CELL_CHARACTERS:
        raise LimitError(
            f"An Excel cell holds {EXCEL_CELL_CHARACTERS:,} characters, and one here has "
            f"{longest:,}. Write .csv or .parquet instead."
        )
    return are_plain_numbers(cells)


def _is_native_to_excel(cell: object) -> bool:
    """Excel has no time zones, no dates before 1900 and only 15 digits."""
    if isinstance(cell, float):
        return math.isfinite(cell)
    if isinstance(cell, int | Decimal):
        return len(Decimal(cell).as_tuple().digits) <= 15
    if isinstance(cell, date | time):
        return getattr(cell, "tzinfo", None) is None and getattr(cell, "year", 1900) >= 1900
    return isinstance(cell, timedelta) and cell >= timedelta(0)


WRITERS: dict[str, Callable[[pa.RecordBatch, Path, Sequence[Forms]], None]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
    ".xlsx": _write_excel,
}
