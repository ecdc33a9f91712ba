"""From a DataFrame, an array or a list of rows to raw columns."""

from typing import Any

import numpy as np
import pandas as pd

from graphclust.errors import InputError
from graphclust.table.cells import TEXT, from_series, is_text
from graphclust.table.decisions import Decisions
from graphclust.table.layout import unique_names
from graphclust.table.limits import check_shape
from graphclust.table.raw import Distinct, RawColumn, checked, raw_column
from graphclust.threads import in_threads


def read_frame(source: Any, decisions: Decisions) -> list[RawColumn]:
    """The columns of a table in memory. Those of an array are named ``0``, ``1`` and so on."""
    frame = _as_frame(source)
    names = unique_names([_header(label) for label in frame.columns], decisions)
    columns = (series for _, series in frame.items())
    return in_threads(lambda pair: _raw(*pair), zip(names, columns, strict=True))


def _as_frame(source: Any) -> pd.DataFrame:
    if len(shape := getattr(source, "shape", ())) == 2:
        check_shape(*shape)
    if isinstance(source, pd.DataFrame | pd.Series):
        return pd.DataFrame(source, copy=False)
    if hasattr(source, "to_pandas"):
        return source.to_pandas()
    if isinstance(source, np.ndarray) and (source.ndim == 2 or source.dtype.names):
        return pd.DataFrame(source, copy=False)
    if isinstance(source, list | tuple) and all(map(pd.api.types.is_list_like, source)):
        if len({len(row) for row in source if not isinstance(row, dict)}) > 1:
            raise InputError("The rows differ in length. Fill the short ones with None.")
        check_shape(len(source), max(map(len, source), default=0))
        return pd.DataFrame(source, dtype=object)
    given = f"{type(source).__name__} of shape {shape}" if shape else type(source).__name__
    raise InputError(
        f"Cannot read this {given} as a table. Give a DataFrame, a dense 2-D array or rows."
    )


def _header(label: object) -> str:
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _raw(name: str, series: pd.Series) -> RawColumn:
    if not isinstance(series.dtype, pd.CategoricalDtype):
        return raw_column(name, from_series(series))
    cells = from_series(pd.Series(series.array.categories))
    distinct = Distinct(cells.cast(TEXT) if is_text(cells.type) else cells)
    # A copy, so that later changes to the DataFrame do not reach the table.
    return checked(RawColumn(name, distinct, series.array.codes.copy(), is_category=True))
