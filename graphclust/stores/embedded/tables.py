"""The SQL tables that hold the layers.

A layer's contents are in a table of its own, ``layer ID``. Dropping that table overwrites every
page that ever held them, which deleting rows from a shared table would not.
"""

import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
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
from graphclust.stores.streams import from_stream, to_stream
from graphclust.threads import spans

_BATCH_KEY = "kind, layer, name, source_label, target_label, source_layer, target_layer"
_NO_ENDS = (None,) * 4
# A content is a blob, or a batch of nodes, of relationships or of nodes' bytes as an Arrow stream.
# `name` is its name, label, type or property. The last four columns are for relationships.
TABLES = f"""
CREATE TABLE graphclust_layers (id TEXT PRIMARY KEY, label TEXT NOT NULL, properties TEXT NOT NULL);
CREATE TABLE graphclust_contents (
    id INTEGER PRIMARY KEY, layer TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,
    crc32 INTEGER NOT NULL,
    source_label TEXT, target_label TEXT, source_layer TEXT, target_layer TEXT
);
CREATE INDEX graphclust_contents_by_name ON graphclust_contents ({_BATCH_KEY});
"""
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
    """Reads and writes layers, inside the caller's transaction."""

    def __init__(self, connection: apsw.Connection) -> None:
        self._sql: Callable[..., Any] = connection.execute
        self._connection = connection

    def roots(self) -> list[Root]:
        rows = self._sql("SELECT label, id, properties FROM graphclust_layers")
        return [Root(label, id_, json.loads(properties)) for label, id_, properties in rows]

    def blob(self, layer: str, name: str) -> bytes:
        return next(self._named("blob", layer, name), None) or self._absent(layer)

    def node_bytes(self, layer: str, name: str) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        for table in self._streams("bytes", layer, name):
            found.update(zip(*table.to_pydict().values(), strict=True))
        return found

    def node_values(self, layer: str, label: str, name: str) -> dict[str, Any]:
        tables = (
            each for each in self._streams("nodes", layer, label) if name in each.column_names
        )
        rows = (row for each in tables for row in each.select(["id", name]).to_pylist())
        return {row["id"]: row[name] for row in rows if row[name] is not None}

    def batches(self) -> list[Batch]:
        rows = self._sql(
            f"""SELECT {_BATCH_KEY} FROM graphclust_contents
                WHERE kind IN ('nodes', 'relationships')
                GROUP BY {_BATCH_KEY} ORDER BY min(id)"""
        )
        return [
            Batch(
                name,
                (source, target) if source else (),
                frozenset(filter(None, [layer, *reached])),
                partial(self._streams, kind, layer, name, source, target, *reached),
            )
            for kind, layer, name, source, target, *reached in rows
        ]

    def add(self, layer: Layer) -> None:
        root = layer.root
        self._add_root(root)
        self._sql(f"CREATE TABLE {_table_of(root.id)} {_PIECES}")
        for content in layer.contents:
            match content:
                case Nodes():
                    self._add_nodes(root.id, content)
                case Relationships(type_, labels, sources, targets, properties):
                    data = to_stream({"source": sources, "target": targets, **properties})
                    ends = (*labels, layer_of(sources[0]), layer_of(targets[0]))
                    self._add(root.id, "relationships", Blob(type_, data), ends)
                case Blob():
                    self._add(root.id, "blob", content)

    def amend(self, amendment: Amendment) -> None:
        """Write the batches of that label afresh."""
        root, nodes = amendment.root, amendment.nodes
        batches = [each.to_pydict() for each in self._streams("nodes", root.id, nodes.label)]
        removed = self._sql(
            """DELETE FROM graphclust_contents WHERE (kind, layer, name) = ('nodes', ?, ?)
               RETURNING id""",
            (root.id, nodes.label),
        )
        delete = f"DELETE FROM {_table_of(root.id)} WHERE content = ?"
        self._connection.executemany(delete, removed.fetchall())
        for columns in batches:
            for name, cells in nodes.properties.items():
                new = dict(zip(nodes.ids, cells, strict=True))
                old = columns.get(name, [None] * len(columns["id"]))
                columns[name] = list(map(new.get, columns["id"], old))
            self._add(root.id, "nodes", Blob(nodes.label, to_stream(columns)))
        self._sql("DELETE FROM graphclust_layers WHERE id = ?", (root.id,))
        self._add_root(root)

    def remove(self, layer: str) -> None:
        """Remove a layer, and other layers' relationships that lead into it."""
        self._sql(f"DROP TABLE IF EXISTS {_table_of(layer)}")
        removed = self._sql(
            """DELETE FROM graphclust_contents WHERE ? IN (layer, source_layer, target_layer)
               RETURNING id, layer""",
            (layer,),
        )
        for content, owner in removed.fetchall():
            if owner != layer:
                self._sql(f"DELETE FROM {_table_of(owner)} WHERE content = ?", (content,))
        # The roots are written afresh, as their pages may hold stale copies of the one that goes.
        kept = [root for root in self.roots() if root.id != layer]
        self._sql("DELETE FROM graphclust_layers")
        for root in kept:
            self._add_root(root)

    def _add_root(self, root: Root) -> None:
        row = (root.id, root.label, json.dumps(root.properties))
        self._sql("INSERT INTO graphclust_layers VALUES (?, ?, ?)", row)

    def _add_nodes(self, layer: str, nodes: Nodes) -> None:
        """Bytes are kept apart, as no query reads them."""
        columns = {"id": nodes.ids}
        for name, cells in nodes.properties.items():
            if isinstance(next(filter(None, cells), None), bytes):
                # A few at a time, as large copies would need fresh memory.
                size = sum(map(len, filter(None, cells)))
                for span in spans(len(cells), max(1, len(cells) * PIECE_BYTES // (2 * size))):
                    some = {"id": nodes.ids[span], name: pa.array(cells[span], pa.large_binary())}
                    self._add(layer, "bytes", Blob(name, to_stream(some, compress=False)))
            else:
                columns[name] = cells
        self._add(layer, "nodes", Blob(nodes.label, to_stream(columns)))

    def _add(
        self, layer: str, kind: str, blob: Blob, ends: Sequence[str | None] = _NO_ENDS
    ) -> None:
        content = self._sql(
            "INSERT INTO graphclust_contents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            (layer, kind, blob.name, zlib.crc32(blob.data), *ends),
        ).get
        self._connection.executemany(
            f"INSERT INTO {_table_of(layer)} VALUES (?, ?, ?)",
            ((content, *piece) for piece in enumerate(blob.pieces())),
        )

    def _named(self, kind: str, layer: str, name: str, *ends: str | None) -> Iterator[bytes]:
        contents = self._sql(
            f"""SELECT id, crc32 FROM graphclust_contents
                WHERE ({_BATCH_KEY}) IS (?, ?, ?, ?, ?, ?, ?) ORDER BY id""",
            (kind, layer, name, *(ends or _NO_ENDS)),
        )
        return (self._data(content, layer, crc32) for content, crc32 in contents.fetchall())

    def _streams(self, kind: str, layer: str, name: str, *ends: str | None) -> Iterator[pa.Table]:
        return map(from_stream, self._named(kind, layer, name, *ends))

    def _data(self, content: int, layer: str, crc32: int) -> bytes:
        select = f"SELECT data FROM {_table_of(layer)} WHERE content = ? ORDER BY piece"
        try:
            data = b"".join(piece for (piece,) in self._sql(select, (content,)))
        except apsw.CorruptError:
            self._absent(layer)
        return data if zlib.crc32(data) == crc32 else self._absent(layer)

    def _absent(self, layer: str) -> NoReturn:
        """Some of a layer cannot be read: it has been dropped meanwhile, or else it is damaged."""
        root = next((each for each in self.roots() if each.id == layer), None)
        raise ConflictError if root is None else DamagedError(root)


def _table_of(layer: str) -> str:
    return '"layer {}"'.format(layer.replace('"', '""'))
