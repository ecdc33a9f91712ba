"""From a file to raw columns. Its format is told by its content, whatever its name."""

import csv
import lzma
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
from python_calamine import CalamineError

from graphclust.errors import InputError
from graphclust.table.options import ReadOptions
from graphclust.table.reading.decisions import Decisions
from graphclust.table.reading.formats.delimited import DelimitedFile
from graphclust.table.reading.formats.excel import is_workbook, read_sheet
from graphclust.table.reading.formats.parquet import read_parquet
from graphclust.table.reading.formats.text import not_text, open_text
from graphclust.table.reading.layout import unique_names, without_filler, without_margins
from graphclust.table.reading.raw import RawColumn, gather, raw_column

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


def read_part(
    path: Path, options: ReadOptions, decisions: Decisions, folder: Path | None = None
) -> list[RawColumn]:
    """The columns of a file, perhaps a part of the table in ``folder``. An empty one has none."""
    try:
        with path.open("rb") as file:
            start = file.read(4)
        if start == b"PAR1":
            columns = read_parquet(path)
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
        columns = gather(file.headers, file.chunks())
    # Semicolons separate cells where the comma is the decimal mark.
    return (
        [replace(each, likely_mark=",") for each in columns] if file.separator == ";" else columns
    )


def _read_workbook(path: Path, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
    headers, columns = read_sheet(path, options, decisions)
    return gather(headers, [columns] if columns else [])
