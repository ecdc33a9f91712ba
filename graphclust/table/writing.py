"""Writes tables as CSV, TSV, Parquet or Excel: whole, or not at all."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from xlsxwriter.exceptions import FileCreateError

from graphclust.errors import GraphClustError, InputError
from graphclust.progress import phase
from graphclust.table.cells import cell_type, cells_of, from_series, plain
from graphclust.table.decisions import Decisions
from graphclust.table.encoded import EncodedTable
from graphclust.table.files import read_part
from graphclust.table.options import ReadOptions
from graphclust.table.parts import STANDARD_INPUT, find_parts
from graphclust.table.writers import WRITERS, check_excel_shape

FilePath = str | PathLike[str]

LABEL_COLUMN = "cluster"


def check_output(
    path: FilePath, source: object, column_names: Collection[str] = (), n_rows: int = 0
) -> None:
    """Refuse, before any work, to write labelled rows where they cannot or must not go."""
    check_not_input(path, source, column_names)
    check_label_column(column_names)
    if Path(path).suffix.lower() == ".xlsx":
        check_excel_shape(n_rows, len(column_names) + 1)


def check_not_input(path: FilePath, source: object, column_names: Collection[str]) -> None:
    target = checked_path(path, WRITERS)
    if target.exists() and _is_input(target, source, column_names):
        raise InputError(f"{path} is the input, which is never overwritten. Choose another name.")


def check_label_column(column_names: Collection[str]) -> None:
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


def _is_input(target: Path, source: object, column_names: Collection[str]) -> bool:
    if isinstance(source, str | PathLike):
        if source == STANDARD_INPUT:
            return os.path.samestat(target.stat(), os.fstat(0))
        if parts := find_parts(source):
            return any(map(target.samefile, parts))
    # A store keeps no paths, so a stored table's file is known by having just its columns.
    if not column_names:
        return False
    try:
        held = read_part(target, ReadOptions(), Decisions())
    except GraphClustError:
        return False
    return {column.name for column in held} == set(column_names)


def _write(rows: pa.RecordBatch, path: FilePath) -> None:
    checked_path(path, WRITERS)
    with replacing(path) as draft:
        WRITERS[Path(path).suffix.lower()](rows, draft)


def checked_path(path: FilePath, suffixes: Collection[str]) -> Path:
    """Where a file will be written, if it has one of these suffixes and can go there."""
    target = Path(path).expanduser().resolve()
    if Path(path).suffix.lower() not in suffixes:
        raise InputError(f"Cannot tell the format of {path}. End it with {', '.join(suffixes)}.")
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device. Name a file to write.")
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {Path(path).parent} to write in. Create it first.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"Cannot write in the folder {Path(path).parent}. Choose another.")
    return target


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Give a draft to write, which takes the place of ``path`` only once it is whole."""
    target = Path(path).expanduser().resolve()
    try:
        with (
            phase(f"Writing {target.name}"),
            TemporaryDirectory(prefix=".graphclust-", dir=target.parent) as folder,
        ):
            draft = Path(folder, target.name)
            yield draft
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except (OSError, FileCreateError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot write {path}: {cause}. Nothing was changed.") from error
