"""Writes tables as CSV, TSV, Parquet or Excel."""

import os
from collections.abc import Callable, Collection
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from graphclust.errors import GraphClustError, InputError
from graphclust.output.files import FilePath, checked_path
from graphclust.output.formats import WRITERS, check_excel_shape
from graphclust.progress import phase
from graphclust.table.cells import cell_type, from_series, plain
from graphclust.table.options import ReadOptions
from graphclust.table.reading.decisions import Decisions
from graphclust.table.reading.formats import read_part
from graphclust.table.reading.sources import STANDARD_INPUT, find_parts
from graphclust.table.rows import EncodedTable

if TYPE_CHECKING:
    from graphclust.table.partitioned import PartitionedTable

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


def check_output_folder(path: FilePath, source: object) -> None:
    """Refuse, before any work, a place where Dask's workers cannot write their parts."""
    folder = Path(path)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists. With --scheduler, --output names a new folder.")
    if not folder.parent.is_dir():
        raise InputError(f"There is no folder {folder.parent} to write in. Create it first.")
    if isinstance(source, str | PathLike) and folder.resolve().is_relative_to(
        Path(source).resolve()
    ):
        raise InputError(f"{folder} is inside the input. Choose a folder beside it.")


def write_labelled(table: EncodedTable, labels: NDArray[np.integer], path: FilePath) -> None:
    """Write the user's own cells with a ``cluster`` column."""
    columns = _own_cells(table)
    check_label_column(columns)
    _write(pa.record_batch({**columns, LABEL_COLUMN: pa.array(labels)}), path)


def write_labelled_parts(
    table: "PartitionedTable", label: Callable[[EncodedTable], NDArray[np.integer]], folder: Path
) -> None:
    """Have Dask's workers write each part, with its labels, as Parquet in a new folder."""
    folder.mkdir()
    with phase("Writing the labels"):
        table.for_each(partial(_write_part, label, folder))


def write_frame(frame: pd.DataFrame, path: FilePath) -> None:
    """Write a DataFrame, without its index, in the format that the suffix names."""
    columns = [from_series(series) for _, series in frame.items()]
    _write(pa.RecordBatch.from_arrays(columns, [str(name) for name in frame]), path)


def to_frame(table: EncodedTable) -> pd.DataFrame:
    """The user's own cells."""
    return pd.DataFrame({name: _series(cells) for name, cells in _own_cells(table).items()})


def _own_cells(table: EncodedTable) -> dict[str, pa.Array]:
    return {name: table.columns[at].own_cells() for name, at in table.layout}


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
    target = checked_path(path, WRITERS)
    with phase(f"Writing {target.name}"):
        WRITERS[Path(path).suffix.lower()](rows, target)


def _write_part(
    label: Callable[[EncodedTable], NDArray[np.integer]],
    folder: Path,
    number: int,
    part: EncodedTable,
) -> None:
    write_labelled(part, label(part), folder / f"part-{number:05}.parquet")
