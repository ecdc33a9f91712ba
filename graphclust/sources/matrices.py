"""A SciPy sparse matrix as links: each row holds the columns in which it is not zero."""

from typing import Any

import numpy as np
import pyarrow as pa

from graphclust.errors import InputError
from graphclust.reading.layout.baskets import ITEMS
from graphclust.table.codebook import Role
from graphclust.table.columns import Column, combine
from graphclust.table.limits import check_shape
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Attribute


def lists_of(matrix: Any) -> pa.LargeListArray:
    """The numbers of each row's columns, ascending."""
    if matrix.ndim != 2 or not matrix.shape[0]:
        raise InputError(f"A matrix of links needs rows and columns, not the shape {matrix.shape}.")
    check_shape(matrix.shape[0], 1)
    links = matrix.tocsr(copy=True)
    links.sum_duplicates()
    links.data[np.isnan(links.data)] = 0
    links.eliminate_zeros()
    return pa.LargeListArray.from_arrays(links.indptr.astype(np.int64), links.indices)


def table_of_links(matrix: Any) -> EncodedTable:
    """The table that reading would make of `lists_of` it, without going through text."""
    lists = lists_of(matrix)
    columns = np.asarray(lists.values)
    supports = np.bincount(columns)
    used = np.flatnonzero(supports)
    values, counts = tuple(map(str, used.tolist())), tuple(supports[used].tolist())
    role: Role = "feature" if values else "ignored"
    attribute = Attribute(ITEMS, "set", role, values, counts, separator=";")
    options = (np.cumsum(supports > 0, dtype=np.int32) - 1)[columns]
    places = np.asarray(lists.value_parent_indices())
    codes, combinations = combine(places, options, len(lists), len(values))
    column = Column(attribute, codes, cells=pa.chunked_array([lists]), combinations=combinations)
    return EncodedTable([column], len(lists))
