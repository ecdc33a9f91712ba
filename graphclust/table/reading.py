"""From a file, DataFrame or array to an encoded table."""

from typing import Any

import numpy as np
import pandas as pd

from graphclust.table.encoded import Attribute, Column, EncodedTable
from graphclust.table.options import ReadOptions


def read_table(source: Any, options: ReadOptions = ReadOptions()) -> EncodedTable:  # noqa: B008
    """Read and encode a path, DataFrame or 2-D array."""
    frame = _frame(source)
    columns = []
    for name in frame:
        cells = frame[name].mask(frame[name].isin(options.missing))
        codes, found = pd.factorize(cells, sort=True)
        supports = tuple(np.bincount(codes[codes >= 0], minlength=len(found)).tolist())
        if cells.dtype.kind == "f":
            numbers = cells.to_numpy()
            attribute = Attribute(str(name), "numeric", ("any",), (int(cells.count()),))
            columns.append(Column(attribute, -np.isnan(numbers).astype(np.int8), numbers))
            continue
        kind: Any = "label" if name == options.label else "categorical"
        attribute = Attribute(str(name), kind, tuple(map(str, found)), supports)
        columns.append(Column(attribute, codes.astype(np.min_scalar_type(-len(found) - 1))))
    return EncodedTable(tuple(columns), len(frame), options)


def read_like(source: Any, attributes: tuple[Attribute, ...], options: ReadOptions) -> EncodedTable:
    """Encode new rows with known attributes, matched by name. Unseen values become missing."""
    frame = _frame(source).rename(columns=str)
    columns = []
    for each in attributes:
        cells = frame[each.name]
        if each.kind == "numeric":
            numbers = cells.to_numpy(dtype=float)
            columns.append(Column(each, -np.isnan(numbers).astype(np.int8), numbers))
        else:
            columns.append(Column(each, pd.Index(each.values).get_indexer(cells.astype(str))))
    return EncodedTable(tuple(columns), len(frame), options)


def _frame(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame | np.ndarray | list):
        return pd.DataFrame(source)
    return pd.read_csv(source, dtype=str, keep_default_na=False, na_values=[""])
