"""Spreads a column over several: one for each number of a vector, or each item of a ranking."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count, takewhile
from typing import cast

import pyarrow as pa

from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.layout import rankings, vectors
from graphclust.reading.raw import Distinct, RawColumn, raw_column
from graphclust.table.codebook import Codebook
from graphclust.table.options import ReadOptions

# For a column, the names of those that take its place.
Parts = Mapping[str, Sequence[str]]
_BEFORE_ITEM = ": "


def parts_of(raws: Sequence[RawColumn], options: ReadOptions) -> Parts:
    """``point.1`` for a short vector, and ``Rank these: price``. A named column stays whole."""
    if options.group_by:
        return {}
    named = {each.column for each in cast(Codebook, options.codebook or ())}
    for option in ("multi", "categorical", "ignore", "id", "label"):
        named |= options.columns_of(option)
    parts = {raw.name: _parts(raw) for raw in raws if not raw.hints.scale and raw.name not in named}
    return {name: own for name, own in parts.items() if 0 < len(own) <= vectors.MOST_DIMENSIONS}


def parts_among(names: Collection[str], raws: Sequence[RawColumn]) -> Parts:
    """For the columns that a table with these names lacks, those that they may have become."""
    known = set(names)
    return {
        whole: [*takewhile(known.__contains__, _numbered(whole))]
        or [name for name in names if name.startswith(whole + _BEFORE_ITEM)]
        for whole in (raw.name for raw in raws if raw.name not in known)
    }


def spread(raws: Sequence[RawColumn], parts: Parts, decisions: Decisions) -> list[RawColumn]:
    """The columns, each in its parts unless some cell does not fit them."""
    columns, taken = [], {raw.name for raw in raws}
    for raw in raws:
        names, matrix = parts.get(raw.name), None
        items = [name.removeprefix(raw.name + _BEFORE_ITEM) for name in names or ()]
        is_ranking = items != names
        if names and taken.isdisjoint(names):
            matrix = (
                rankings.places(raw.distinct, items)
                if is_ranking
                else vectors.as_matrix(raw.distinct, len(names))
            )
        if not names or matrix is None:
            columns.append(raw)
            continue
        decisions.add(Decision.RANKINGS if is_ranking else Decision.VECTORS, raw.name)
        for name, each in zip(names, matrix.T, strict=True):
            cells = pa.array(each, pa.int64() if is_ranking else None, from_pandas=True)
            columns.append(raw_column(name, cells).take(raw.codes))
    return columns


def _parts(raw: RawColumn) -> list[str]:
    if width := vectors.dimensions(raw.distinct):
        return [name for name, _ in zip(_numbered(raw.name), range(width), strict=False)]
    items = rankings.ranked_items(Distinct(raw.distinct.cells[: vectors.SAMPLED_CELLS]))
    return [raw.name + _BEFORE_ITEM + item for item in items]


def _numbered(name: str) -> Iterator[str]:
    return (f"{name}.{place}" for place in count(1))
