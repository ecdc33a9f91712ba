"""From files to raw columns. A file's format is told by its content, whatever its name."""

import csv
import lzma
import shutil
import sys
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import pairwise
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError

from graphclust.errors import InputError
from graphclust.table.cells import TEXT
from graphclust.table.decisions import Decisions, quoted
from graphclust.table.delimited import DelimitedFile
from graphclust.table.excel import is_workbook, read_sheet
from graphclust.table.layout import unique_names, without_filler, without_margins
from graphclust.table.limits import check_shape
from graphclust.table.options import ReadOptions
from graphclust.table.parts import STANDARD_INPUT, require_parts
from graphclust.table.raw import Distinct, RawColumn, concatenate, raw_column
from graphclust.table.text import not_text, open_text

_CELLS_AT_ONCE = 1 << 23
_DAMAGE = (
    OSError,
    EOFError,
    csv.Error,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    pa.ArrowInvalid,
    pa.ArrowNotImplementedError,
    CalamineError,
)


def read_files(
    source: str | PathLike[str], options: ReadOptions, decisions: Decisions
) -> list[RawColumn]:
    """The columns of a file, a folder, a pattern or standard input."""
    folder = Path(source).expanduser()
    with _as_files(source) as paths:
        read = ((path, read_part(path, options, decisions, folder)) for path in paths)
        parts = {path: {each.name: each for each in part} for path, part in read if part}
    if not parts:
        name = "Standard input" if source == STANDARD_INPUT else source
        raise InputError(f"{name} is empty. A table needs a header and at least one row.")
    check_same_columns(parts)
    names = list(next(iter(parts.values())))
    check_shape(sum(len(part[names[0]].codes) for part in parts.values()), len(names))
    return [concatenate([part.pop(name) for part in parts.values()]) for name in names]


def check_same_columns(names_by_part: Mapping[Any, Collection[str]]) -> None:
    for (one, names), (other, other_names) in pairwise(names_by_part.items()):
        if odd := set(names) ^ set(other_names):
            raise InputError(
                f"Only one of {one} and {other} has the column {quoted(min(odd))}. "
                "The parts of a table need the same columns."
            )


def read_part(
    path: Path, options: ReadOptions, decisions: Decisions, folder: Path | None = None
) -> list[RawColumn]:
    """The columns of a file, perhaps a part of the table in ``folder``. An empty one has none."""
    try:
        with path.open("rb") as file:
            start = file.read(4)
        if start == b"PAR1":
            columns = _read_parquet(path)
        else:
            read = _read_workbook if is_workbook(path, start) else _read_delimited
            if columns := read(path, options, decisions):
                columns = without_margins(without_filler(columns, path.name, options, decisions))
    except UnicodeError as error:
        raise not_text(path) from error
    except _DAMAGE as error:
        cause = str(getattr(error, "strerror", None) or error).partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot read {path}: {cause}. Check that the file is whole.") from error
    if columns and folder and path.parent.is_relative_to(folder):
        columns += _folder_keys(path.parent.relative_to(folder), columns)
    names = unique_names([column.name for column in columns], decisions)
    return [replace(column, name=name) for column, name in zip(columns, names, strict=True)]


@contextmanager
def _as_files(source: str | PathLike[str]) -> Iterator[list[Path]]:
    """A pipe is copied to a file, as finding the format and encoding reads it more than once."""
    if source != STANDARD_INPUT and not Path(source).is_fifo():
        yield require_parts(source)
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "standard input")
        is_input = source == STANDARD_INPUT
        with (
            nullcontext(sys.stdin.buffer) if is_input else Path(source).open("rb") as pipe,
            copy.open("wb") as file,
        ):
            shutil.copyfileobj(pipe, file)
        try:
            yield [copy]
        except InputError as error:
            raise InputError(str(error).replace(str(copy), copy.name)) from error


def _folder_keys(folders: Path, columns: list[RawColumn]) -> list[RawColumn]:
    """The columns that a partitioned table keeps in its folders' names: ``year=2024``."""
    keys = dict(name.split("=", 1) for name in folders.parts if "=" in name)
    added = []
    for name in keys:
        if all(column.name != name for column in columns):
            value = unquote(keys[name]).replace("__HIVE_DEFAULT_PARTITION__", "")
            key = raw_column(name, pa.array([value]))
            added.append(replace(key, codes=key.codes.repeat(len(columns[0].codes))))
    return added


def _read_delimited(path: Path, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
    with open_text(path, options.encoding) as text:
        file = DelimitedFile(text, path, options, decisions)
        columns = _gather(file.headers, file.chunks())
    # Semicolons separate cells where the comma is the decimal mark.
    return (
        [replace(each, likely_mark=",") for each in columns] if file.separator == ";" else columns
    )


def _read_workbook(path: Path, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
    headers, columns = read_sheet(path, options, decisions)
    return _gather(headers, [columns] if columns else [])


def _read_parquet(path: Path) -> list[RawColumn]:
    with pq.ParquetFile(path, pre_buffer=False) as file:
        # pandas saves an index that has no name under this one.
        fields = [each for each in file.schema_arrow if not each.name.startswith("__index_level_")]
        names = [field.name for field in fields]
        check_shape(file.metadata.num_rows, len(names))
        batches = file.iter_batches(max(4000, _CELLS_AT_ONCE // max(1, len(names))), columns=names)
        columns = _gather(names, (batch.columns for batch in batches))
        categories = {
            each["field_name"]
            for each in (file.schema_arrow.pandas_metadata or {}).get("columns", ())
            if each["pandas_type"] == "categorical"
        }
    return [replace(column, is_category=column.name in categories) for column in columns]


def _gather(names: list[str], chunks: Iterable[list[pa.Array]]) -> list[RawColumn]:
    """Keep each chunk as codes, so that memory follows the encoded size."""
    nothing = Distinct(pa.array([], TEXT)), np.empty(0, np.int8)
    pieces: list[list[RawColumn]] = [[] for _ in names]
    n_rows = 0
    for chunk in chunks:
        n_rows += len(chunk[0])
        check_shape(n_rows, len(names))
        for name, cells, column in zip(names, chunk, pieces, strict=True):
            column.append(raw_column(name, cells))
    return [concatenate(pieces.pop(0) or [RawColumn(name, *nothing)]) for name in names]
