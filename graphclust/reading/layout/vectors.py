"""A column of short vectors, such as points or small embeddings, as a column for each number."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.raw import Distinct, RawColumn, raw_column
from graphclust.table.cells import is_list, is_text
from graphclust.table.codebook import Codebook
from graphclust.table.options import ReadOptions

# More numbers than this would outweigh all the other columns.
MOST_DIMENSIONS = 20

_SAMPLED_CELLS = 100
_WRITTEN = re.compile(r"\[[-+\d.eE,\s]+\]")
_BETWEEN = r"[,\s]+"


def dimensions(distinct: Distinct) -> int:
    """The length of its first cells if they are vectors, and else 0. Whole numbers are a set."""
    cells = distinct.cells[:_SAMPLED_CELLS].drop_null()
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


def vector_widths(raws: Sequence[RawColumn], options: ReadOptions) -> dict[str, int]:
    """The columns of short vectors. One that the user has named stays whole."""
    if options.group_by:
        return {}
    named = {each.column for each in cast(Codebook, options.codebook or ())}
    for option in ("multi", "categorical", "ignore", "id", "label"):
        named |= options.columns_of(option)
    widths = {raw.name: dimensions(raw.distinct) for raw in raws if not raw.hints.scale}
    return {n: w for n, w in widths.items() if 0 < w <= MOST_DIMENSIONS and n not in named}


def widths_among(names: Collection[str]) -> dict[str, int]:
    """The vectors that a table with these columns may have been spread from."""
    widths: dict[str, int] = {}
    for whole, _, place in (name.rpartition(".") for name in names):
        if place == str(widths.get(whole, 0) + 1) and whole not in names:
            widths[whole] = int(place)
    return widths


def spread(
    raws: Sequence[RawColumn], widths: Mapping[str, int], decisions: Decisions
) -> list[RawColumn]:
    """The columns, with ``point.1``, ``point.2`` and so on in place of ``point``."""
    columns, taken = [], {raw.name for raw in raws}
    for raw in raws:
        names = [f"{raw.name}.{at + 1}" for at in range(widths.get(raw.name, 0))]
        numbers = _matrix(raw.distinct, len(names)) if names and taken.isdisjoint(names) else None
        if numbers is None:
            columns.append(raw)
            continue
        decisions.add(Decision.VECTORS, raw.name)
        for name, each in zip(names, numbers.T, strict=True):
            columns.append(raw_column(name, pa.array(each, from_pandas=True)).take(raw.codes))
    return columns


def _matrix(distinct: Distinct, width: int) -> NDArray[np.float64] | None:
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
