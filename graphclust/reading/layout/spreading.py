"""Spreads a column over several: one for each number of a vector, or each item of a ranking."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, takewhile
from typing import cast

import pyarrow as pa

from graphclust.arrays import Floats
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.layout import rankings, vectors
from graphclust.reading.raw import Distinct, RawColumn, raw_column
from graphclust.table.codebook import Codebook
from graphclust.table.options import ReadOptions
from graphclust.table.schema import Attribute

# For a column, the names of those that take its place.
Parts = Mapping[str, Sequence[str]]
_BEFORE_ITEM = ": "


def parts_of(raws: Sequence[RawColumn], options: ReadOptions) -> Parts:
    """``point.1`` for a short vector, and ``Rank these: price``. A named column stays whole."""
    if options.group_by:
        return {}
    named = {each.column for each in cast(Codebook, options.codebook or ())}
    # A codebook lists a ranking beside its items.
    named -= {name[:at] for name in named for at in _joints(name)}
    for option in ("multi", "categorical", "ignore", "id", "label"):
        named |= options.columns_of(option)
    parts = {raw.name: _parts(raw) for raw in raws if not raw.hints.scale and raw.name not in named}
    return {name: own for name, own in parts.items() if 0 < len(own) <= vectors.MOST_DIMENSIONS}


def parts_among(schema: Sequence[Attribute], raws: Sequence[RawColumn]) -> Parts:
    """For each column, those that it became in a table with this schema."""
    scales = {each.name: each.scale for each in schema}

    def parts(whole: str) -> list[str]:
        if whole not in scales:
            return [*takewhile(scales.__contains__, _numbered(whole))]
        is_text, before = scales[whole] == "text", whole + _BEFORE_ITEM
        items = [name for name in scales if name.startswith(before)] if is_text else []
        return items if len(items) >= rankings.FEWEST_ITEMS else []

    return {raw.name: parts(raw.name) for raw in raws}


def spread(raws: Sequence[RawColumn], parts: Parts, decisions: Decisions) -> list[RawColumn]:
    """Each column as its parts, unless their names are taken. A ranking also stays, as text."""
    columns, taken = [], {raw.name for raw in raws}
    for raw in raws:
        names = list(parts.get(raw.name, ()))
        items = [name.removeprefix(raw.name + _BEFORE_ITEM) for name in names]
        if not names or not taken.isdisjoint(names):
            columns.append(raw)
        elif items != names:
            decisions.add(Decision.RANKINGS, raw.name)
            columns.append(replace(raw, hints=replace(raw.hints, is_spread=True)))
            columns += _columns(raw, names, rankings.places(raw.distinct, items), pa.int64())
        elif (matrix := vectors.as_matrix(raw.distinct, len(names))) is None:
            columns.append(raw)
        else:
            decisions.add(Decision.VECTORS, raw.name)
            columns += _columns(raw, names, matrix, pa.float64())
    return columns


def _columns(
    raw: RawColumn, names: Sequence[str], matrix: Floats, kind: pa.DataType
) -> Iterator[RawColumn]:
    for name, each in zip(names, matrix.T, strict=True):
        yield raw_column(name, pa.array(each, kind, from_pandas=True)).take(raw.codes)


def _parts(raw: RawColumn) -> list[str]:
    if width := vectors.dimensions(raw.distinct):
        return [name for name, _ in zip(_numbered(raw.name), range(width), strict=False)]
    items = rankings.ranked_items(Distinct(raw.distinct.cells[: vectors.SAMPLED_CELLS]))
    return [raw.name + _BEFORE_ITEM + item for item in items]


def _joints(name: str) -> Iterator[int]:
    return (each.start() for each in re.finditer(_BEFORE_ITEM, name))


def _numbered(name: str) -> Iterator[str]:
    return (f"{name}.{place}" for place in count(1))
