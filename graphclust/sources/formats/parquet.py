"""Reads Parquet, a batch of rows at a time."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from graphclust.reading.raw import Hints, Preview, RawColumn, gather
from graphclust.table.limits import check_shape

_CELLS_AT_ONCE = 1 << 23


def read_parquet(path: Path, preview: Preview | None) -> list[RawColumn]:
    import pyarrow.parquet as pq  # slow to import

    # Arrow knows pandas's periods and intervals only once it has converted one.
    pa.array(pd.PeriodIndex([], freq="D").array)
    with pq.ParquetFile(path, pre_buffer=False) as file:
        # pandas saves an index that has no name under this one.
        fields = [each for each in file.schema_arrow if not each.name.startswith("__index_level_")]
        names = [field.name for field in fields]
        check_shape(file.metadata.num_rows, len(names))
        batches = file.iter_batches(max(4000, _CELLS_AT_ONCE // max(1, len(names))), columns=names)
        columns = gather(names, map(_validated, batches), preview)
        categories = {
            each["field_name"]: Hints(scale="nominal")
            for each in (file.schema_arrow.pandas_metadata or {}).get("columns", ())
            if each["pandas_type"] == "categorical"
        }
    ordered = (field.name for field in fields if getattr(field.type, "ordered", False))
    categories |= dict.fromkeys(ordered, Hints(scale="ordinal", is_in_order=True))
    return [replace(column, hints=categories.get(column.name, Hints())) for column in columns]


def _validated(batch: pa.RecordBatch) -> list[pa.Array]:
    """Arrow takes a file's text and indices on trust, and would crash on damaged ones later."""
    batch.validate(full=True)
    return list(batch.columns)
