"""From a DataFrame, an array or a list of rows to raw columns."""

from typing import Any

import numpy as np
import pandas as pd

from graphclust.errors import InputError
from graphclust.table.cells import TEXT, from_series, is_text
from graphclust.table.limits import check_shape
from graphclust.table.reading.decisions import Decisions
from graphclust.table.reading.layout import unique_names
from graphclust.table.reading.raw import Distinct, RawColumn, checked, raw_column
from graphclust.threads import in_threads


def read_frame(source: Any, decisions: Decisions) -> list[RawColumn]:
    """The columns of a table in memory. Those of an array are named ``0``, ``1`` and so on."""
    frame = _as_frame(source)
    if frame.columns.empty:
        raise InputError(
            f"The table has 0 feature(s) (shape={frame.shape}) while a minimum of 1 is required."
        )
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
    if hasattr(source, "toarray"):
        raise InputError("A sparse matrix is not supported. Pass its toarray().")
    remedy = "Reshape your data into" if len(shape) == 1 else "Give"
    raise InputError(
        f"Cannot read this {given} as a table. {remedy} a DataFrame, 2-D array or rows."
    )


def _header(label: object) -> str:
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _raw(name: str, series: pd.Series) -> RawColumn:
    if not isinstance(series.dtype, pd.CategoricalDtype):
        return raw_column(name, from_series(series))
    cells = from_series(pd.Series(series.array.categories))
    distinct = Distinct(cells.cast(TEXT) if is_text(cells.type) else cells)
    # A copy, so that later changes to the DataFrame do not reach the table.
    codes = series.array.codes.copy()
    return checked(RawColumn(name, distinct, codes, "ordinal" if series.cat.ordered else "nominal"))
