"""A table as a layer: Dataset, Attribute and Value nodes, and a packed blob for each column."""

import hashlib
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import NoReturn

from graphclust.catalog.graph import (
    Vocabulary,
    fresh_id,
    nodes,
    now,
    relationships,
    to_json,
    with_tuples,
)
from graphclust.errors import StoreError
from graphclust.stores.base import Blob, Content, Layer, Root, Store
from graphclust.table.encoded import Attribute, EncodedTable, Table
from graphclust.table.options import ReadOptions
from graphclust.table.packing import fingerprint, pack_column, unpack_column
from graphclust.threads import in_threads, spans

# Enough cells at a time to keep the cores busy, and few enough to keep memory flat.
_CELLS_AT_ONCE = 20_000_000


@dataclass
class Outline(Table):
    """A stored table without its rows: all there is when they stayed on a Dask cluster."""

    name: str
    columns: tuple[Attribute, ...]
    n_rows: int
    options: ReadOptions

    @property
    def schema(self) -> tuple[Attribute, ...]:
        return self.columns

    def total(self, *_: object, **__: object) -> NoReturn:
        raise without_rows(self.name)


def without_rows(name: str) -> StoreError:
    return StoreError(
        f"The rows of {name!r} stayed on a Dask cluster: only its values and runs are stored. "
        "Name its files again with --scheduler, or load them under another --name."
    )


def dataset_root(name: str, table: Table) -> Root:
    """Describe a table. Only an `EncodedTable` has its rows stored."""
    if isinstance(table, EncodedTable):
        content = fingerprint(table)
    else:
        content = hashlib.sha256(_packed_schema(table)).hexdigest()
    properties = {
        "name": name,
        "rows": int(table.n_rows),
        "columns": len(table.schema),
        "created": now(),
        "options": to_json(vars(table.options)),
        "fingerprint": content,
        "has_rows": isinstance(table, EncodedTable),
    }
    return Root("Dataset", fresh_id("data"), properties)


def dataset_layer(root: Root, table: Table) -> Layer:
    return Layer(root, _contents(root, table))


def stored_options(dataset: Root) -> ReadOptions:
    return ReadOptions(**with_tuples(json.loads(dataset.properties["options"])))


def stored_schema(store: Store, dataset: Root) -> tuple[Attribute, ...]:
    schema = json.loads(store.blob(dataset.id, "schema"))
    return tuple(Attribute(**with_tuples(fields)) for fields in schema)


def stored_outline(store: Store, dataset: Root) -> Outline:
    name, n_rows = dataset.properties["name"], dataset.properties["rows"]
    return Outline(name, stored_schema(store, dataset), n_rows, stored_options(dataset))


def stored_table(store: Store, dataset: Root) -> EncodedTable | Outline:
    outline = stored_outline(store, dataset)
    if not dataset.properties["has_rows"]:
        return outline
    columns = (
        unpack_column(attribute, store.blob(dataset.id, f"column{position}"))
        for position, attribute in enumerate(outline.schema)
    )
    return EncodedTable(tuple(columns), outline.n_rows, outline.options)


def _packed_schema(table: Table) -> bytes:
    return to_json([vars(attribute) for attribute in table.schema]).encode()


def _contents(root: Root, table: Table) -> Iterator[Content]:
    vocabulary, name = Vocabulary(root.id, table.schema), root.properties["name"]
    attributes = [
        (vocabulary.attribute_id(position), name, each.name, position, each.kind)
        for position, each in enumerate(table.schema)
    ]
    yield Blob("schema", _packed_schema(table))
    yield from nodes("Attribute", attributes, "dataset", "name", "position", "kind")
    yield from relationships("HAS_ATTRIBUTE", ((root.id, each[0]) for each in attributes))
    positions = range(len(table.schema))
    for span in spans(len(positions), math.ceil(_CELLS_AT_ONCE / table.n_rows)):
        yield from _values(name, vocabulary, table, positions[span])
        if isinstance(table, EncodedTable):
            packed = in_threads(pack_column, table.columns[span])
            yield from map(Blob, (f"column{position}" for position in positions[span]), packed)


def _values(name: str, vocabulary: Vocabulary, table: Table, positions: range) -> Iterator[Content]:
    values, owners = [], []
    for position, tids in zip(positions, _tids(table, positions), strict=True):
        attribute, ids = table.schema[position], vocabulary.value_ids(position)
        values += [
            (id_, name, attribute.name, value, int(support), rows)
            for id_, value, support, rows in zip(
                ids, attribute.values, attribute.supports, tids, strict=True
            )
        ]
        owners += list(zip(repeat(vocabulary.attribute_id(position)), ids))
    yield from nodes("Value", values, "dataset", "attribute", "value", "support", "tids")
    yield from relationships("HAS_VALUE", owners)


def _tids(table: Table, positions: range) -> Sequence[Sequence[bytes | None]]:
    if not isinstance(table, EncodedTable):
        return [[None] * len(table.schema[position].values) for position in positions]
    from graphclust.mining.rowsets import value_rows  # Numba, which reading never needs.

    by_column = value_rows([table.columns[position] for position in positions])
    return [[rows.serialize() for rows in column] for column in by_column]
