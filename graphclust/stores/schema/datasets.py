"""A table as a layer: Dataset, Attribute and Value nodes, and a packed blob for each column."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat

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
    """For each column, the ``tids`` of its Value nodes."""
    vocabulary, found = Vocabulary(dataset.id, table.schema), []
    with phase("Reading the graph"), intact(store, dataset):
        tids = store.node_bytes(dataset.id, "tids")
    for position, attribute in enumerate(table.schema):
        try:
            rows = tuple(BitMap.deserialize(tids[id_]) for id_ in vocabulary.value_ids(position))
        except (LookupError, ValueError):
            rows = ()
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
    values, owners = [], []
    for position, tids in zip(positions, _tids(table, positions), strict=True):
        attribute, ids = table.schema[position], vocabulary.value_ids(position)
        values += [
            (id_, name, attribute.name, value, int(support), rows, *bounds)
            for id_, value, support, rows, bounds in zip(
                ids, attribute.values, attribute.supports, tids, _bounds(attribute), strict=True
            )
        ]
        owners += list(zip(repeat(vocabulary.attribute_id(position)), ids))
    yield from nodes(
        "Value", values, "dataset", "attribute", "value", "support", "tids", "low", "high"
    )
    yield from relationships("Attribute", "HAS_VALUE", "Value", owners)


def _bounds(attribute: Attribute) -> list[tuple[float | None, float | None]]:
    """A range's ends, of which an open one is left out. A single number is both."""
    if attribute.ranges:
        return [(finite(each.low), finite(each.high)) for each in attribute.ranges]
    levels = (
        attribute.levels.tolist() if attribute.is_measured else [math.nan] * len(attribute.values)
    )
    return [(finite(each), finite(each)) for each in levels]


def _tids(table: Outline, positions: range) -> Sequence[Sequence[bytes | None]]:
    if not isinstance(table, EncodedTable):
        return [[None] * len(table.schema[position].values) for position in positions]
    from graphclust.mining.rowsets import value_rows  # Numba, which reading never needs.

    by_column = value_rows([table.columns[position] for position in positions])
    return [[rows.serialize() for rows in column] for column in by_column]
