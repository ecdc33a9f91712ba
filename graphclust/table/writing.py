"""Writes tables as CSV, TSV, Parquet or Excel: whole or not at all, and with text kept as text."""

import math
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import xlsxwriter
from numpy.typing import NDArray

from graphclust.errors import InputError, LimitError
from graphclust.progress import notice, phase
from graphclust.table.cells import (
    TEXT,
    as_text,
    cell_type,
    cells_of,
    from_series,
    is_text,
    plain,
    run_together,
)
from graphclust.table.encoded import EncodedTable
from graphclust.table.parts import find_parts
from graphclust.threads import spans

FilePath = str | PathLike[str]

LABEL_COLUMN = "cluster"
EXCEL_ROWS = 1_048_575
EXCEL_COLUMNS = 16_384
EXCEL_CELL_CHARACTERS = 32_767

_CELLS_AT_ONCE = 4_000_000
_FORMULA = r"^\s*[=+\-@]"
# Signed numbers, and marks such as "-" or "++", which a spreadsheet cannot run.
_HARMLESS = r"^\s*([+\-][$€£]?[\d.,' \x{a0}\x{202f}]+([eE][+\-]?\d+)?[%$€£]?|[=+\-@/]+)\s*$"
# What Excel shows exactly as it was typed.
_PLAIN_NUMBER = r"^(0|-?[1-9]\d{0,10}|-?(0|[1-9]\d{0,8})\.\d{0,5}[1-9])$"


def check_output(path: FilePath, source: object, column_names: Iterable[str] = ()) -> None:
    """Refuse, before any work, to write labelled rows where they cannot or must not go."""
    target = _checked_path(path)
    inputs = find_parts(source) if isinstance(source, str | PathLike) else []
    if target.exists() and any(map(target.samefile, inputs)):
        raise InputError(f"{path} is the input, which is never overwritten. Choose another name.")
    if LABEL_COLUMN in column_names:
        raise InputError(
            f"The table already has a column {LABEL_COLUMN!r}, which is never overwritten. "
            "Rename it in the input."
        )


def write_labelled(
    table: EncodedTable, labels: NDArray[np.integer], path: FilePath, *, source: object = None
) -> None:
    """Write the user's own cells with a ``cluster`` column. ``source`` is where they came from."""
    columns = _own_cells(table)
    check_output(path, source, columns)
    _write(pa.record_batch({**columns, LABEL_COLUMN: pa.array(labels)}), path)


def write_frame(frame: pd.DataFrame, path: FilePath) -> None:
    """Write a DataFrame, without its index, in the format that the suffix names."""
    columns = [from_series(series) for _, series in frame.items()]
    _write(pa.RecordBatch.from_arrays(columns, [str(name) for name in frame]), path)


def to_frame(table: EncodedTable) -> pd.DataFrame:
    """The user's own cells."""
    return pd.DataFrame({name: _series(cells) for name, cells in _own_cells(table).items()})


def _own_cells(table: EncodedTable) -> dict[str, pa.Array]:
    layout = table.layout or [(attribute.name, at) for at, attribute in enumerate(table.schema)]
    return {name: cells_of(table.columns[at]) for name, at in layout}


def _series(cells: pa.Array) -> pd.Series:
    if pa.types.is_union(cell_type(cells)):
        return pd.Series(cells.to_pylist(), dtype=object)
    return plain(cells).to_pandas(integer_object_nulls=True)


def _checked_path(path: FilePath) -> Path:
    target = Path(path).expanduser().resolve()
    if Path(path).suffix.lower() not in _WRITERS:
        raise InputError(f"Cannot tell the format of {path}. End it with {', '.join(_WRITERS)}.")
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device. Name a file to write.")
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {Path(path).parent} to write in. Create it first.")
    return target


def _write(rows: pa.RecordBatch, path: FilePath) -> None:
    target = _checked_path(path)
    try:
        with (
            phase(f"Writing {target.name}"),
            TemporaryDirectory(prefix=".graphclust-", dir=target.parent) as folder,
        ):
            draft = Path(folder, target.name)
            _WRITERS[Path(path).suffix.lower()](rows, draft)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except (OSError, xlsxwriter.exceptions.FileCreateError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot write {path}: {cause}. Nothing was changed.") from error


def _row_spans(rows: pa.RecordBatch) -> list[slice]:
    return spans(rows.num_rows, max(1000, _CELLS_AT_ONCE // max(1, rows.num_columns)))


def _each_distinct(change: Callable[[pa.Array], pa.Array], cells: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        return pa.DictionaryArray.from_arrays(cells.indices, change(cells.dictionary), safe=False)
    return change(cells)


def _write_delimited(rows: pa.RecordBatch, path: Path, separator: str) -> None:
    formulas: list[str] = []

    def escaped(cells: pa.Array) -> pa.Array:
        texts = as_text(cells)
        is_formula = pc.and_not(
            pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _HARMLESS)
        )
        formulas.extend(texts.filter(is_formula)[:1].to_pylist())
        texts = pc.if_else(is_formula, _joined("'", texts, ""), texts)
        quoted = _joined('"', pc.replace_substring(texts, '"', '""'), '"', "")
        # Every usual separator is quoted: a spreadsheet may split at another one than ours.
        return pc.if_else(pc.match_substring_regex(texts, '[",;\t\r\n]'), quoted, texts)

    def lines(columns: Sequence[pa.Array]) -> pa.Buffer:
        texts = [plain(column).fill_null("") for column in columns]
        return run_together(_joined(_joined(*texts, separator), "\n", ""))

    columns = [_each_distinct(escaped, column) for column in rows.columns]
    header = escaped(pa.array(rows.schema.names, TEXT)).to_pylist()
    with path.open("wb") as file:
        file.write(f"{separator.join(header)}\n".encode())
        for span in _row_spans(rows):
            file.write(lines([column[span] for column in columns]))
    if formulas:
        notice(
            f"Put ' before cells such as {formulas[0][:30]!r} in {path.name}, so that a "
            "spreadsheet does not run them. Excel and Parquet output keep them unchanged."
        )


def _joined(*pieces: pa.Array | str) -> pa.Array:
    """Join texts row by row; the last piece goes between the others."""
    texts = (pa.scalar(piece, TEXT) if isinstance(piece, str) else piece for piece in pieces)
    return pc.binary_join_element_wise(*texts)


def _write_parquet(rows: pa.RecordBatch, path: Path) -> None:
    def storable(cells: pa.Array) -> pa.Array:
        return as_text(cells) if pa.types.is_union(cells.type) else cells

    names = rows.schema.names
    columns = [_each_distinct(storable, column) for column in rows.columns]
    schema = pa.schema(zip(names, map(cell_type, columns), strict=True))
    with pq.ParquetWriter(path, schema) as writer:
        for span in _row_spans(rows):
            writer.write_batch(pa.record_batch([plain(each[span]) for each in columns], schema))


def _write_excel(rows: pa.RecordBatch, path: Path) -> None:
    if rows.num_rows > EXCEL_ROWS or rows.num_columns > EXCEL_COLUMNS:
        raise LimitError(
            f"An Excel sheet holds {EXCEL_ROWS:,} rows of {EXCEL_COLUMNS:,} columns, and this "
            f"table has {rows.num_rows:,} of {rows.num_columns:,}. Write .csv or .parquet instead."
        )
    columns = [_each_distinct(_for_excel, column) for column in rows.columns]
    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent}) as book:
        book.use_zip64()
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
                    sheet.write_string(number, position, str(cell))

        write_row(0, rows.schema.names)
        for span in _row_spans(rows):
            cells = zip(*(plain(column[span]).to_pylist() for column in columns), strict=True)
            for number, row in enumerate(cells, span.start + 1):
                write_row(number, row)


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


_WRITERS: dict[str, Callable[[pa.RecordBatch, Path], None]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".parquet": _write_parquet,
    ".xlsx": _write_excel,
}
