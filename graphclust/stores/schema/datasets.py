"""A table as a layer: Dataset, Attribute and Value nodes, and a packed blob for each column."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat
from typing import Any

import numpy as np
from pyroaring import BitMap

from graphclust.progress import phase
from graphclust.stores import codecs, migrations
from graphclust.stores.base import Blob, Content, DamagedError, Layer, Root, Store, intact
from graphclust.stores.schema.elements import (
    Vocabulary,
    finite,
    fresh_id,
    nodes,
    now,
    relationships,
)
from graphclust.stores.schema.origin import origin_text
from graphclust.table.fingerprint import fingerprint
from graphclust.table.options import ReadOptions
from graphclust.table.origin import Origin
from graphclust.table.rows import EncodedTable, Table
from graphclust.table.schema import Attribute, Outline
from graphclust.threads import in_threads, one_ahead, spans

# Enough cells at a time to keep the cores busy, and few enough to keep memory flat.
_CELLS_AT_ONCE = 4_000_000


def dataset_root(name: str, table: Outline, origin: Origin | None) -> Root:
    """Describe a table. Only an `EncodedTable` has its rows stored."""
    properties = {
        "name": name,
        "rows": int(table.n_rows),
        "columns": len(table.schema),
        "created": now(),
        "options": codecs.encode_options(table.options),
        "fingerprint": fingerprint(table),
        "sources": " ".join(table.sources if isinstance(table, Table) else ()),
        "has_rows": isinstance(table, EncodedTable),
        **({"origin": origin_text(origin)} if origin else {}),
    }
    return Root("Dataset", fresh_id("data"), properties)


def dataset_layer(root: Root, table: Outline) -> Layer:
    return Layer(root, _contents(root, table))


def stored_options(dataset: Root) -> ReadOptions:
    if dataset.is_damaged:
        raise DamagedError(dataset)
    return codecs.decode_options(dataset.properties["options"])


def stored_outline(store: Store, dataset: Root) -> Outline:
    with intact(store, dataset):
        n_rows = dataset.properties["rows"]
        schema = codecs.decode_schema(store.blob(dataset.id, "schema"), n_rows)
    return Outline(schema, n_rows, stored_options(dataset))


def stored_table(store: Store, dataset: Root) -> EncodedTable | Outline:
    """All that the store has of a table: only its outline, if the rows stayed on Dask."""
    outline = stored_outline(store, dataset)
    if not dataset.properties["has_rows"]:
        return outline
    with phase("Reading the store"), intact(store, dataset):
        columns = [
            codecs.decode_column(attribute, store.blob(dataset.id, f"column{position}"))
            for position, attribute in enumerate(outline.schema)
        ]
    return EncodedTable(columns, outline.n_rows, outline.options)


def stored_row_sets(store: Store, dataset: Root, table: Outline) -> list[tuple[BitMap, ...]]:
    """For each column, the ``tids`` of its Value nodes, and the row of each option without one."""
    vocabulary, found = Vocabulary(dataset.id, table.schema), []
    with phase("Reading the graph"), intact(store, dataset):
        tids = store.node_bytes(dataset.id, "tids")
    for position, attribute in enumerate(table.schema):
        try:
            ids = vocabulary.value_ids(position)
            by_code = {code: BitMap.deserialize(tids[id_]) for code, id_ in ids.items()}
        except (LookupError, ValueError):
            by_code = {}
        if attribute.one_offs.any() and isinstance(table, EncodedTable):
            holders, codes = table.columns[position].held_values()
            alone = np.column_stack([codes, holders])[attribute.one_offs[codes]]
            by_code |= {code: BitMap([row]) for code, row in alone.tolist()}
        rows = tuple(by_code[code] for code in sorted(by_code))
        if attribute.values and tuple(map(len, rows)) != attribute.supports:
            raise DamagedError(replace(dataset, is_damaged=True))
        found.append(rows)
    return found


def stored_fingerprint(store: Store, dataset: Root) -> str:
    recorded: str = dataset.properties["fingerprint"]
    is_comparable = migrations.is_comparable(recorded)
    return recorded if is_comparable else fingerprint(stored_table(store, dataset))


def _contents(root: Root, table: Outline) -> Iterator[Content]:
    vocabulary, name = Vocabulary(root.id, table.schema), root.properties["name"]
    attributes = [
        (vocabulary.attribute_id(position), name, each.name, position, each.kind)
        for position, each in enumerate(table.schema)
    ]
    yield Blob("schema", codecs.encode_schema(table.schema))
    yield from nodes("Attribute", attributes, "dataset", "name", "position", "kind")
    yield from relationships(
        "Dataset", "HAS_ATTRIBUTE", "Attribute", ((root.id, each[0]) for each in attributes)
    )
    positions = range(len(table.schema))

    def of_columns(span: slice) -> list[Content]:
        contents = list(_values(name, vocabulary, table, positions[span]))
        if isinstance(table, EncodedTable):
            packed = in_threads(codecs.encode_column, table.columns[span])
            contents += map(Blob, (f"column{position}" for position in positions[span]), packed)
        return contents

    some = spans(len(positions), math.ceil(_CELLS_AT_ONCE / table.n_rows))
    yield from chain.from_iterable(one_ahead(map(of_columns, some)))


def _values(
    name: str, vocabulary: Vocabulary, table: Outline, positions: range
) -> Iterator[Content]:
    values: list[Iterable[tuple[Any, ...]]] = []
    owners: list[Iterable[tuple[str, str]]] = []
    for position, tids in zip(positions, _tids(table, positions), strict=True):
        attribute, ids = table.schema[position], vocabulary.value_ids(position)
        figures = (
            map(each.__getitem__, ids)
            for each in (attribute.values, attribute.supports, *_bounds(attribute))
        )
        values.append(zip(ids.values(), repeat(name), repeat(attribute.name), tids, *figures))
        owners.append(zip(repeat(vocabulary.attribute_id(position)), ids.values()))
    names = "dataset", "attribute", "tids", "value", "support", "low", "high"
    yield from nodes("Value", chain.from_iterable(values), *names)
    yield from relationships("Attribute", "HAS_VALUE", "Value", chain.from_iterable(owners))


def _bounds(attribute: Attribute) -> tuple[list[float | None], list[float | None]]:
    """Each range's low and high ends, of which an open one is left out. One number is both."""
    if ranges := attribute.ranges:
        return [finite(each.low) for each in ranges], [finite(each.high) for each in ranges]
    levels: list[float | None] = [None] * len(attribute.values)
    if attribute.is_measured:
        levels = list(map(finite, attribute.levels.tolist()))
    return levels, levels


def _tids(table: Outline, positions: range) -> Sequence[Iterable[bytes | None]]:
    """For each column, the rows of each value that has a node."""
    if not isinstance(table, EncodedTable):
        return [repeat(None) for _ in positions]
    from graphclust.mining.rowsets import serialized_rows  # Numba, which reading never needs.

    return in_threads(serialized_rows, [table.columns[position] for position in positions])
