"""Writes tables as CSV, TSV, JSON lines, Parquet or Excel."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from graphclust.errors import InputError
from graphclust.output.files import FilePath, checked_path
from graphclust.output.formats import WRITERS, check_excel_shape
from graphclust.progress import phase
from graphclust.table.cells import cell_type, from_series, plain
from graphclust.table.columns import Forms
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Outline

if TYPE_CHECKING:
    from graphclust.table.partitioned import PartitionedTable

SUFFIXES = tuple(WRITERS)

# Gives the columns, such as `cluster`, that are written beside some rows.
Labeller = Callable[[EncodedTable], Mapping[str, Any]]


def check_labelled(table: Outline, path: FilePath, added: Collection[str]) -> None:
    """Refuse, before any work, a table whose rows could not be written with these added columns."""
    if taken := set(added).intersection(table.headers):
        raise InputError(
            f"The table already has a column {min(taken)!r}, which is never overwritten. "
            "Rename it in the input."
        )
    if Path(path).suffix.lower() == ".xlsx":
        check_excel_shape(table.n_rows, len(table.headers) + len(added))


def write_labelled(table: EncodedTable, added: Mapping[str, Any], path: FilePath) -> None:
    """Write the user's own cells, and then some columns of ours."""
    check_labelled(table, path, added)
    ours = {name: pa.array(cells, from_pandas=True) for name, cells in added.items()}
    forms = table.file_forms()
    own_forms = {name: forms[at] for name, at in table.layout}
    _write(pa.record_batch(_own_cells(table) | ours), path, own_forms)


def write_labelled_parts(table: "PartitionedTable", label: Labeller, folder: Path) -> None:
    """Have Dask's workers write each part, with its labels, as Parquet in a new folder."""
    folder.mkdir()
    with phase("Writing the labels"):
        table.for_each(partial(_write_part, label, folder))


def write_frame(frame: pd.DataFrame, path: FilePath) -> None:
    """Write a DataFrame, without its index, in the format that the suffix names."""
    columns = [from_series(series) for _, series in frame.items()]
    _write(pa.RecordBatch.from_arrays(columns, [str(name) for name in frame]), path, {})


def to_frame(table: EncodedTable) -> pd.DataFrame:
    """The user's own cells."""
    return pd.DataFrame({name: _series(cells) for name, cells in _own_cells(table).items()})


def _own_cells(table: EncodedTable) -> dict[str, pa.Array]:
    cells = table.file_cells()
    return {name: cells[at] for name, at in table.layout}


def _series(cells: pa.Array) -> pd.Series:
    if pa.types.is_union(cell_type(cells)):
        return pd.Series(cells.to_pylist(), dtype=object)
    return plain(cells).to_pandas(integer_object_nulls=True)


def _write(rows: pa.RecordBatch, path: FilePath, forms: Mapping[str, Forms]) -> None:
    target = checked_path(path, WRITERS)
    write = WRITERS[Path(path).suffix.lower()]
    with phase(f"Writing {target.name}"):
        write(rows, target, [forms.get(name, {}) for name in rows.schema.names])


def _write_part(label: Labeller, folder: Path, number: int, part: EncodedTable) -> None:
    write_labelled(part, label(part), folder / f"part-{number:05}.parquet")
