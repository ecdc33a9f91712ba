"""The SQL tables that hold the layers.

A layer's contents are in a table of its own, ``layer ID``. Dropping that table overwrites every
page that ever held them, which deleting rows from a shared table would not.
"""

import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NoReturn

import apsw
import pyarrow as pa

from graphclust.stores.base import (
    PIECE_BYTES,
    Amendment,
    Blob,
    ConflictError,
    DamagedError,
    Layer,
    Nodes,
    Relationships,
    Root,
    layer_of,
)
from graphclust.stores.embedded.catalogue import ROOT_COPY, Catalogue, Item, checksum, table_of
from graphclust.stores.streams import from_stream, to_stream
from graphclust.threads import spans

_ADD_ITEM = "INSERT OR IGNORE INTO graphclust_contents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
_PIECES = "(content INTEGER, piece INTEGER, data BLOB NOT NULL, PRIMARY KEY (content, piece))"


@dataclass(frozen=True)
class Batch:
    """Nodes of one label or relationships of one type, which are read only if a query needs them.

    ``ends`` are the labels of a relationship's source and target, and are empty for nodes.
    ``layers`` are those that it is part of or leads into.
    """

    name: str
    ends: tuple[str, ...]
    layers: frozenset[str]
    read: Callable[[], Iterator[pa.Table]]


class Tables:
    """Reads and writes layers, inside the caller's transaction.

    It remembers the catalogue, so it serves only until another connection changes the file.
    """

    _catalogue_type = Catalogue

    def __init__(self, connection: apsw.Connection) -> None:
        self._sql: Callable[..., Any] = connection.execute
        self._connection = connection

    def roots(self) -> list[Root]:
        return list(self._catalogue.roots.values())

    def blob(self, layer: str, name: str) -> bytes:
        return next(map(self._data, self._items("blob", layer, name)), None) or self._absent(layer)

    def node_bytes(self, layer: str, name: str) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        for table in self._streams(self._items("bytes", layer, name)):
            found.update(zip(*table.to_pydict().values(), strict=True))
        return found

    def node_values(self, layer: str, label: str, name: str) -> dict[str, Any]:
        tables = (each for each in self._nodes_of(layer, label) if name in each.column_names)
        rows = (row for each in tables for row in each.select(["id", name]).to_pylist())
        return {row["id"]: row[name] for row in rows if row[name] is not None}

    def batches(self) -> list[Batch]:
        """All but those that are part of a damaged layer, or lead into one."""
        sound = {root.id for root in self.roots() if not root.is_damaged}
        alike: dict[tuple[str, tuple[str, ...], frozenset[str]], list[Item]] = defaultdict(list)
        for item in sorted(item for layer in sound for item in self._catalogue.items_of(layer)):
            ends = (item.source_label, item.target_label) if item.source_label else ()
            layers = frozenset(filter(None, [item.layer, item.source_layer, item.target_layer]))
            if item.kind in ("nodes", "relationships") and layers <= sound:
                alike[item.name, ends, layers].append(item)
        return [Batch(*key, partial(self._streams, items)) for key, items in alike.items()]

    def add(self, layer: Layer) -> None:
        root, items = layer.root, list[Item]()
        self._copy_root(root)
        for content in layer.contents:
            match content:
                case Nodes():
                    items += self._add_nodes(root.id, content)
                case Relationships(type_, labels, sources, targets, properties):
                    data = to_stream({"source": sources, "target": targets, **properties})
                    ends = (*labels, layer_of(sources[0]), layer_of(targets[0]))
                    items.append(self._add(root.id, "relationships", Blob(type_, data), *ends))
                case Blob():
                    items.append(self._add(root.id, "blob", content))
        self._add_root(root, items)
        self._forget()

    def amend(self, amendment: Amendment) -> None:
        """Rewrite the layer's nodes of that label, with the new properties."""
        root, nodes, roots = amendment.root, amendment.nodes, self._catalogue.roots
        items = self._items("nodes", root.id, nodes.label)
        batches = [each.to_pydict() for each in self._streams(items)]
        self._delete(items)
        for columns in batches:
            for name, cells in nodes.properties.items():
                new = dict(zip(nodes.ids, cells, strict=True))
                old = columns.get(name, [None] * len(columns["id"]))
                columns[name] = list(map(new.get, columns["id"], old))
            self._add(root.id, "nodes", Blob(nodes.label, to_stream(columns)))
        self._copy_root(root)
        self._write_roots((roots | {root.id: root}).values())

    def remove(self, layers: Sequence[str]) -> None:
        """Remove some layers, and other layers' relationships that lead into them."""
        gone = set(layers)
        kept = [root for root in self.roots() if root.id not in gone]  # The sound ones come first.
        items = [item for root in kept for item in self._catalogue.items_of(root.id)]
        # Written afresh, which also takes away any row that is too damaged to be found.
        self._sql("DELETE FROM graphclust_contents")
        self._connection.executemany(_ADD_ITEM, items)
        self._delete([each for each in items if gone & {each.source_layer, each.target_layer}])
        for layer in layers:
            self._sql(f"DROP TABLE IF EXISTS {table_of(layer)}")
        self._write_roots(kept)

    @cached_property
    def _catalogue(self) -> Catalogue:
        return self._catalogue_type(self._connection)

    def _forget(self) -> None:
        vars(self).pop("_catalogue", None)

    def _write_roots(self, roots: Iterable[Root]) -> None:
        """Rewrite the list of layers, with new checksums. A damaged layer gets no row.

        Emptying the table overwrites its pages, which may hold stale copies of removed rows.
        """
        self._sql("DELETE FROM graphclust_layers")
        items_of = self._catalogue_type(self._connection).items_of
        for root in roots:
            if not root.is_damaged:
                self._add_root(root, items_of(root.id))
        self._forget()

    def _add_root(self, root: Root, items: list[Item]) -> None:
        row = (root.id, root.label, json.dumps(root.properties))
        self._sql("INSERT INTO graphclust_layers VALUES (?, ?, ?, ?)", (*row, checksum(row, items)))

    def _copy_root(self, root: Root) -> None:
        """Make a layer's table if need be, with the copy of its root."""
        table, copy = table_of(root.id), json.dumps([root.label, root.properties]).encode()
        self._sql(f"CREATE TABLE IF NOT EXISTS {table} {_PIECES}")
        self._sql(f"REPLACE INTO {table} VALUES (?, 0, ?)", (ROOT_COPY, zlib.compress(copy)))

    def _add_nodes(self, layer: str, nodes: Nodes) -> Iterator[Item]:
        """Bytes are kept apart, as no query reads them."""
        columns = {"id": nodes.ids}
        for name, cells in nodes.properties.items():
            if isinstance(next(filter(None, cells), None), bytes):
                # A few at a time, as large copies would need fresh memory.
                size = sum(map(len, filter(None, cells)))
                for span in spans(len(cells), max(1, len(cells) * PIECE_BYTES // (2 * size))):
                    some = {"id": nodes.ids[span], name: pa.array(cells[span], pa.large_binary())}
                    yield self._add(layer, "bytes", Blob(name, to_stream(some, compress=False)))
            else:
                columns[name] = cells
        yield self._add(layer, "nodes", Blob(nodes.label, to_stream(columns)))

    def _add(self, layer: str, kind: str, blob: Blob, *ends: str) -> Item:
        item = Item(0, layer, kind, blob.name, zlib.crc32(blob.data), *ends)
        content = self._sql(f"{_ADD_ITEM} RETURNING id", (None, *item[1:])).get
        self._connection.executemany(
            f"INSERT INTO {table_of(layer)} VALUES (?, ?, ?)",
            ((content, *piece) for piece in enumerate(blob.pieces())),
        )
        return item._replace(id=content)

    def _delete(self, items: list[Item]) -> None:
        for item in items:
            self._sql("DELETE FROM graphclust_contents WHERE id = ?", (item.id,))
            self._sql(f"DELETE FROM {table_of(item.layer)} WHERE content = ?", (item.id,))

    def _items(self, kind: str, layer: str, name: str) -> list[Item]:
        return self._catalogue.items[layer].get((kind, name), [])

    def _nodes_of(self, layer: str, label: str) -> Iterator[pa.Table]:
        return self._streams(self._items("nodes", layer, label))

    def _streams(self, items: list[Item]) -> Iterator[pa.Table]:
        return (from_stream(self._data(item)) for item in items)

    def _data(self, item: Item) -> bytes:
        select = f"SELECT data FROM {table_of(item.layer)} WHERE content = ? ORDER BY piece"
        try:
            data = b"".join(piece for (piece,) in self._sql(select, (item.id,)))
        except (apsw.CorruptError, apsw.SQLError, TypeError, UnicodeError):
            self._absent(item.layer)
        return data if zlib.crc32(data) == item.crc32 else self._absent(item.layer)

    def _absent(self, layer: str) -> NoReturn:
        """Some of a layer cannot be read: it has been dropped meanwhile, or else it is damaged."""
        root = next((each for each in self.roots() if each.id == layer), None)
        raise ConflictError if root is None else DamagedError(root)
