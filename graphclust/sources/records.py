"""From records, which need not all have the same keys, to raw columns."""

from collections.abc import Iterator
from itertools import chain, islice, repeat
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphclust.reading.raw import Distinct, RawColumn, concatenate, raw_column
from graphclust.table.cells import TEXT, from_series
from graphclust.table.columns import MISSING
from graphclust.table.limits import check_blanks, check_shape

_RECORDS_AT_ONCE = 20_000
# So few stay in the processor's cache while each key is looked up in all of them.
_RECORDS_IN_CACHE = 500
# About what a key and its value take in a file.
_BYTES_A_PAIR = 10


def gather_records(records: Iterator[dict[str, Any]]) -> list[RawColumn]:
    """A column for each key. That of a nested object's key is ``a.b``."""
    chunks, names = [], dict[str, None]()
    n_rows = n_pairs = 0
    while True:
        cells, n_held = dict[str, list[Any]](), 0
        while n_held < _RECORDS_AT_ONCE and (rows := list(islice(records, _RECORDS_IN_CACHE))):
            names |= (keys := dict.fromkeys(chain.from_iterable(rows)))
            n_rows, n_pairs = n_rows + len(rows), n_pairs + sum(map(len, rows))
            check_shape(0, len(names))
            check_blanks(n_rows, len(names), _BYTES_A_PAIR * n_pairs)
            cells |= {key: [None] * n_held for key in keys if key not in cells}
            for key, column in cells.items():
                column += map(dict.get, rows, repeat(key))
            n_held += len(rows)
        if not n_held:
            break
        chunks.append((n_held, {key: _column(key, column) for key, column in cells.items()}))

    def blank(name: str, n_rows: int) -> RawColumn:
        return RawColumn(name, Distinct(pa.array([], TEXT)), np.full(n_rows, MISSING, np.int8))

    columns = [
        concatenate([raws.get(name) or blank(name, n) for n, raws in chunks]) for name in names
    ]
    # An object that is null in some records is no column of its own.
    parents = {name.rpartition(".")[0] for name in names}
    return [each for each in columns if each.name not in parents or len(each.distinct.cells)]


def _column(key: str, cells: list[Any]) -> RawColumn:
    kinds = set(map(type, cells))
    if list in kinds and kinds - {list, NoneType}:
        cells = [cell if isinstance(cell, list | None) else [cell] for cell in cells]
    return raw_column(key, from_series(pd.Series(cells, dtype=object)))
