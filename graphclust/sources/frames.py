"""A DataFrame, an array or a list of rows, and a DataFrame on Dask."""

from collections.abc import Set
from typing import Any

import numpy as np
import pandas as pd

from graphclust.errors import InputError
from graphclust.reading.decisions import Decisions
from graphclust.reading.layout.baskets import ITEMS
from graphclust.reading.names import with_unique_names
from graphclust.reading.raw import Distinct, Hints, RawColumn, checked, raw_column
from graphclust.reading.source import Source
from graphclust.sources.matrices import lists_of
from graphclust.sources.refusals import refusing
from graphclust.table.cells import TEXT, from_series, is_text
from graphclust.table.limits import MAX_COLUMNS, check_shape
from graphclust.table.options import ReadOptions
from graphclust.threads import in_threads
from graphclust.wording import quoted


class Frame(Source):
    """A table in memory. The columns of an array are named ``0``, ``1`` and so on."""

    def __init__(self, given: Any, called: str = "The table") -> None:
        self._given, self._called = given, called
        self.has_list_rows = isinstance(given, list | tuple) or hasattr(given, "tocsc")

    def __str__(self) -> str:
        return self._called

    def columns(self, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
        return _columns(self._given, options, decisions)


class DaskFrame(Frame):
    is_distributed = True

    @staticmethod
    def accepts(given: Any) -> bool:
        return hasattr(type(given), "map_partitions")

    def columns(self, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
        raise InputError("This needs all the rows in one process. Pass the frame's .compute().")

    def parts(self) -> list[Any]:
        from dask.delayed import delayed  # Dask is an extra.

        partitions = enumerate(self._given.to_delayed())
        return [delayed(Frame)(each, f"partition {number}") for number, each in partitions]


def _columns(source: Any, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
    # A sparse matrix that is too wide to be a table can only be links.
    if hasattr(source, "tocsc") and (options.baskets or source.shape[-1] > MAX_COLUMNS):
        return [raw_column(ITEMS, lists_of(source))]
    if options.baskets or _are_baskets(source):
        with refusing("the baskets"):
            return [_baskets(source)]
    shape: Any = getattr(source, "shape", ())
    if len(shape) == 2:
        check_shape(*shape)
    if hasattr(source, "tocsc") and len(shape) == 2 and shape[1]:
        matrix = source.tocsc()
        columns = (matrix[:, [at]].toarray().ravel() for at in range(shape[1]))
        return [raw_column(str(at), from_series(pd.Series(c))) for at, c in enumerate(columns)]
    frame = _as_frame(source.toarray() if hasattr(source, "tocsc") else source)
    if frame.columns.empty:
        raise InputError(
            f"The table has 0 feature(s) (shape={frame.shape}) while a minimum of 1 is required."
        )
    raws = in_threads(lambda pair: _column(_header(pair[0]), pair[1]), frame.items())
    return with_unique_names(raws, decisions)


def _are_baskets(source: Any) -> bool:
    """Whether it is a list of sets, or of lists that differ in length."""
    if not (isinstance(source, list | tuple) and all(map(pd.api.types.is_list_like, source))):
        return False
    rows = [row for row in source if not isinstance(row, dict)]
    return any(isinstance(row, Set) for row in rows) or len(set(map(len, rows))) > 1


def _baskets(source: Any) -> RawColumn:
    if isinstance(source, pd.DataFrame) and (ITEMS in source or source.shape[1] == 1):
        source = source.get(ITEMS, source.iloc[:, 0])
    rows = source.to_numpy(object) if isinstance(source, pd.DataFrame) else source
    baskets = [
        (row if isinstance(row, Set) else [item for item in row if not _is_missing(item)])
        if pd.api.types.is_list_like(row)
        else []
        if pd.isna(row)
        else [row]
        for row in rows
    ]
    return raw_column(ITEMS, from_series(pd.Series(baskets, dtype=object)))


def _is_missing(item: Any) -> bool:
    return not pd.api.types.is_list_like(item) and pd.isna(item)


def _as_frame(source: Any) -> pd.DataFrame:
    shape = getattr(source, "shape", ())
    if isinstance(source, pd.DataFrame | pd.Series):
        return pd.DataFrame(source, copy=False)
    if hasattr(source, "to_pandas"):
        return source.to_pandas()
    if hasattr(source, "__array__"):
        source = np.asanyarray(source)
    if isinstance(source, np.ndarray) and (source.ndim == 2 or source.dtype.names):
        return pd.DataFrame(source, copy=False)
    if isinstance(source, list | tuple) and all(map(pd.api.types.is_list_like, source)):
        check_shape(len(source), max(map(len, source), default=0))
        return pd.DataFrame(source, dtype=object)
    given = f"{type(source).__name__} of shape {shape}" if shape else type(source).__name__
    remedy = "Reshape your data into" if len(shape) == 1 else "Give"
    raise InputError(
        f"Cannot read this {given} as a table. {remedy} a DataFrame, 2-D array or rows."
    )


def _header(label: object) -> str:
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _column(name: str, series: pd.Series) -> RawColumn:
    with refusing(f"column {quoted(name)}"):
        return _raw(name, series).typed()


def _raw(name: str, series: pd.Series) -> RawColumn:
    if not isinstance(series.dtype, pd.CategoricalDtype):
        return raw_column(name, from_series(series))
    cells = from_series(pd.Series(series.array.categories))
    distinct = Distinct(cells.cast(TEXT) if is_text(cells.type) else cells)
    # A copy, so that later changes to the DataFrame do not reach the table.
    codes = series.array.codes.copy()
    is_ordered = bool(series.cat.ordered)
    hints = Hints(scale="ordinal" if is_ordered else "nominal", is_in_order=is_ordered)
    return checked(RawColumn(name, distinct, codes, hints))
