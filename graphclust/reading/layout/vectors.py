"""Cells that hold vectors, such as points or embeddings."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.reading.raw import Distinct
from graphclust.table.cells import is_list, is_text

# More numbers than this would outweigh all the other columns.
MOST_DIMENSIONS = 20
SAMPLED_CELLS = 100

_WRITTEN = re.compile(r"\[[-+\d.eE,\s]+\]")
_BETWEEN = r"[,\s]+"


def dimensions(distinct: Distinct) -> int:
    """The length of its first cells if they are vectors, and else 0. Whole numbers are a set."""
    cells = distinct.cells[:SAMPLED_CELLS].drop_null()
    if is_text(cells.type):
        texts = [text for each in cells.to_pylist() if (text := each.strip())]
        if not (texts and all(map(_WRITTEN.fullmatch, texts))):
            return 0
    elif not (is_list(cells.type) and pa.types.is_floating(cells.type.value_type)):
        return 0
    with suppress(pa.ArrowInvalid):
        lists = _as_lists(cells)
        lengths = [*filter(None, pc.list_value_length(lists).to_pylist())]
        if len(lengths) > len(set(lengths)) == 1 and (_numbers(lists) % 1 > 0).any():
            return int(lengths[0])
    return 0


def as_matrix(distinct: Distinct, width: int) -> NDArray[np.float64] | None:
    """A row for each cell. None unless every cell is blank or a vector of this width."""
    try:
        lists = _as_lists(distinct.cells.filter(~distinct.is_blank))
        lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
        numbers = _numbers(lists)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None
    if not np.isin(lengths, (0, width)).all():
        return None
    matrix = np.full((max(len(distinct.cells), 1), width), np.nan)
    matrix[np.flatnonzero(~distinct.is_blank)[lengths > 0]] = numbers.reshape(-1, width)
    return matrix


def _as_lists(cells: pa.Array) -> pa.Array:
    """Text as pandas and NumPy print a vector: ``[0.5, 1.0]`` or ``[0.5 1. ]``."""
    if is_list(cells.type):
        return cells
    inside = pc.utf8_trim(Distinct(cells).texts, "[] \n")
    return pc.split_pattern_regex(pc.if_else(pc.equal(inside, ""), None, inside), _BETWEEN)


def _numbers(lists: pa.Array) -> NDArray[np.float64]:
    return np.asarray(lists.flatten().cast(pa.float64()).to_numpy(zero_copy_only=False))
