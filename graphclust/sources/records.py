"""From records, which need not all have the same keys, to raw columns."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graphclust.reading.raw import Distinct, RawColumn, concatenate, raw_column
from graphclust.table.cells import TEXT, from_series
from graphclust.table.columns import MISSING
from graphclust.table.limits import check_blanks, check_shape

_RECORDS_AT_ONCE = 20_000
# About what a key and its value take in a file.
_BYTES_A_PAIR = 10


def gather_records(records: Iterator[dict[str, Any]]) -> list[RawColumn]:
    """A column for each key. That of a nested object's key is ``a.b``."""
    chunks, names = [], dict[str, Any]()
    n_rows = n_pairs = 0
    while True:
        rows = []
        for row in islice(records, _RECORDS_AT_ONCE):
            rows.append(row)
            names |= row
            check_shape(0, len(names))
        if not rows:
            break
        n_rows, n_pairs = n_rows + len(rows), n_pairs + sum(map(len, rows))
        check_blanks(n_rows, len(names), _BYTES_A_PAIR * n_pairs)
        keys = dict.fromkeys(chain.from_iterable(rows))
        chunks.append((len(rows), {key: _column(key, rows) for key in keys}))

    def blank(name: str, n_rows: int) -> RawColumn:
        return RawColumn(name, Distinct(pa.array([], TEXT)), np.full(n_rows, MISSING, np.int8))

    columns = [
        concatenate([raws.get(name) or blank(name, n) for n, raws in chunks]) for name in names
    ]
    # An object that is null in some records is no column of its own.
    parents = {name.rpartition(".")[0] for name in names}
    return [each for each in columns if each.name not in parents or len(each.distinct.cells)]


def _column(key: str, rows: list[dict[str, Any]]) -> RawColumn:
    cells = [row.get(key) for row in rows]
    if any(issubclass(kind, list) for kind in set(map(type, cells))):
        cells = [cell if isinstance(cell, list | None) else [cell] for cell in cells]
    return raw_column(key, from_series(pd.Series(cells, dtype=object)))
