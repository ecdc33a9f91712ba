"""From a file to raw columns. Its format is told by its content, whatever its name."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from graphclust.reading.decisions import Decisions
from graphclust.reading.names import with_unique_names
from graphclust.reading.raw import RawColumn, raw_column
from graphclust.sources.formats.arff import is_arff, read_arff
from graphclust.sources.formats.delimited import read_delimited
from graphclust.sources.formats.excel import is_workbook, read_workbook
from graphclust.sources.formats.json_records import is_json, read_json
from graphclust.sources.formats.logs import log_format, read_log
from graphclust.sources.formats.packages import package_of, read_package
from graphclust.sources.formats.parquet import read_parquet
from graphclust.sources.formats.text import open_text
from graphclust.sources.refusals import refusing
from graphclust.table.cells import is_list, is_number, is_text
from graphclust.table.options import ReadOptions


def read_part(
    path: Path, options: ReadOptions, decisions: Decisions, folder: Path | None = None
) -> list[RawColumn]:
    """The columns of a file, perhaps a part of the table in ``folder``. An empty one has none."""
    with refusing(path):
        columns = _read(path, options, decisions)
        for each in columns:
            kind = each.distinct.cells.type
            kind = kind.value_type if is_list(kind) else kind
            if not (is_number(kind) or is_text(kind)):
                _ = each.distinct.texts  # A damaged date may have no text, which fails here.
    if columns and folder and path.parent.is_relative_to(folder):
        columns += _folder_keys(path.parent.relative_to(folder), columns)
    return with_unique_names(columns, decisions)


def _read(path: Path, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
    with path.open("rb") as file:
        start = file.read(32)
    if start.startswith(b"PAR1"):
        return [each.typed() for each in read_parquet(path, decisions.preview)]
    if is_workbook(path, start[:4]):
        return [each.typed() for each in read_workbook(path, options, decisions)]
    if package := package_of(path, start):
        return read_package(path, package, options, decisions)
    with open_text(path, options.encoding, decisions) as text:
        is_open = options.separator is None and not (options.baskets or options.header)
        if is_open and (pattern := log_format(text.head)):
            columns = read_log(text, pattern, decisions)
        elif options.separator is None and is_json(text.head):
            columns = [each.typed() for each in read_json(text)]
        elif is_arff(text.head):
            columns = read_arff(text)
        else:
            columns = read_delimited(text, options, decisions)
    if columns and text.has_byte_order_mark:
        columns[0] = columns[0].with_form("byte_order_mark", ["yes"])
    return columns


def _folder_keys(folders: Path, columns: list[RawColumn]) -> list[RawColumn]:
    """The columns that a partitioned table keeps in its folders' names: ``year=2024``."""
    in_order = dict.fromkeys(name.partition("=")[0] for name in folders.parts if "=" in name)
    names = [name for name in in_order if all(column.name != name for column in columns)]
    if not names:
        return []
    from pyarrow import dataset  # slow to import

    as_text = dataset.HivePartitioning(pa.schema(dict.fromkeys(names, pa.string())))
    keys = dataset.get_partition_keys(as_text.parse(f"{folders.as_posix()}/"))
    found = (raw_column(name, pa.array([keys.get(name) or ""])) for name in names)
    return [replace(key, codes=key.codes.repeat(len(columns[0].codes))) for key in found]
