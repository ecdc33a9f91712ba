"""The embedded store of format 1, whose graph is in the tables of the GraphQLite extension.

They are plain tables, so they are read without it. Reading leaves them as they are. The first
change moves them to today's tables, inside that change's own transaction.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import apsw
import pyarrow as pa

from graphclust.stores.base import Blob, Content, Layer, Nodes, Relationships, Root
from graphclust.stores.embedded.catalogue import CONTENTS_TABLE, LAYERS_TABLE
from graphclust.stores.embedded.tables import Batch, Tables
from graphclust.stores.migrations.unchecked import unchecked_roots
from graphclust.threads import spans

_ROWS_AT_ONCE = 100_000
# What each kind of layer may hold beside its root: labels, and types with their ends' labels.
_CONTENTS = {
    "Dataset": (
        ["Attribute", "Value"],
        [("HAS_ATTRIBUTE", "Dataset", "Attribute"), ("HAS_VALUE", "Attribute", "Value")],
    ),
    "Run": (
        ["Cluster", "Part"],
        [
            ("HAS_RUN", "Dataset", "Run"),
            ("LINKED", "Value", "Value"),
            ("FOUND", "Run", "Cluster"),
            ("MERGED_FROM", "Cluster", "Part"),
            *(("SPANS", owner, "Attribute") for owner in ("Cluster", "Part")),
            *(("INCLUDES", owner, "Value") for owner in ("Cluster", "Part")),
        ],
    ),
    "RecordSet": (
        ["Record"],
        [("HAS_RECORDS", "Dataset", "RecordSet"), ("HAS", "Record", "Value")],
    ),
}
_ID = "(SELECT id FROM property_keys WHERE key = 'id')"


class GraphQLiteTables(Tables):
    """Reads a file of format 1. A layer's nodes, and its edges, are a range of row ids."""

    def __init__(self, connection: apsw.Connection) -> None:
        super().__init__(connection)
        rows = self._sql(
            "SELECT id, first_node, last_node, first_edge, last_edge FROM graphclust_layers"
        )
        self._ranges = {
            layer: (range(first, last + 1), range(first_edge, last_edge + 1))
            for layer, first, last, first_edge, last_edge in rows
        }

    def roots(self) -> list[Root]:
        return list(unchecked_roots(self._connection))

    def blob(self, layer: str, name: str) -> bytes:
        return self._blob(layer, name) or self._absent(layer)

    def node_bytes(self, layer: str, name: str) -> dict[str, bytes]:
        nodes = self._ranges[layer][0] if layer in self._ranges else range(0)
        return dict(
            self._sql(
                f"""SELECT ids.value, data FROM graphclust_bytes AS bytes
                    CROSS JOIN node_props_text AS ids ON ids.node_id = bytes.node_id
                        AND key_id = {_ID}
                    WHERE bytes.node_id >= ? AND bytes.node_id < ? AND name = ?""",
                (nodes.start, nodes.stop, name),
            )
        )

    def batches(self) -> list[Batch]:
        roots = self.roots()
        return [batch for root in roots for batch in self._batches_of(root, roots)]

    def migrate(self) -> Tables:
        """Move every layer to today's tables, and drop the old ones."""
        roots = self.roots()
        self._sql("DROP TABLE graphclust_layers")
        select = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN (?, ?)"
        old = self._sql(select, ("graphclust_format", "sqlite_sequence")).fetchall()
        self._sql(LAYERS_TABLE + CONTENTS_TABLE)
        tables = Tables(self._connection)
        for root in roots:
            tables.add(Layer(root, self._contents(root, roots)))
        tables._write_roots(roots)  # A damaged one stays so.
        for (name,) in old:
            self._sql(f'DROP TABLE "{name}"')
        return tables

    def _contents(self, root: Root, roots: list[Root]) -> Iterator[Content]:
        select = "SELECT DISTINCT name FROM graphclust_blobs WHERE layer = ?"
        for (name,) in self._sql(select, (root.id,)).fetchall():
            yield Blob(name, self._blob(root.id, name))
        tids = self.node_bytes(root.id, "tids")
        for batch in self._batches_of(root, roots):
            for columns in map(pa.Table.to_pydict, batch.read()):
                if batch.ends:
                    source, target = batch.ends
                    ends = columns.pop("source"), columns.pop("target")
                    yield Relationships(batch.name, (source, target), *ends, columns)
                else:
                    ids = columns.pop("id")
                    yield Nodes(batch.name, ids, columns | {"tids": list(map(tids.get, ids))})

    def _batches_of(self, root: Root, roots: list[Root]) -> Iterator[Batch]:
        (nodes, edges), own = self._ranges[root.id], frozenset([root.id])
        labels, types = _CONTENTS[root.label]
        for label in labels:
            yield Batch(label, (), own, partial(self._nodes, nodes, label))
        for type_, *ends in types:
            read = partial(self._edges, edges, type_, ends[0], range(2**62))
            yield Batch(type_, tuple(ends), own, read)
        # Memberships are in the layer of the run or of the records, whichever came later.
        dataset = root.properties.get("dataset")
        runs = [r for r in roots if r.label == "Run" and r.properties["dataset"] == dataset]
        for run in [root] if root.label == "Run" else runs:
            read = partial(self._edges, edges, "MEMBER_OF", "Record", self._ranges[run.id][0])
            yield Batch("MEMBER_OF", ("Record", "Cluster"), own | {run.id}, read)

    def _blob(self, layer: str, name: str) -> bytes:
        select = "SELECT data FROM graphclust_blobs WHERE layer = ? AND name = ? ORDER BY piece"
        return b"".join(piece for (piece,) in self._sql(select, (layer, name)))

    def _nodes_of(self, layer: str, label: str) -> Iterator[pa.Table]:
        return self._nodes(self._ranges[layer][0], label)

    def _nodes(self, ids: range, label: str) -> Iterator[pa.Table]:
        select = "SELECT node_id FROM node_labels WHERE node_id >= ? AND node_id < ? AND label = ?"
        for span in spans(len(ids), _ROWS_AT_ONCE):
            some = ids[span]
            if rows := [row for (row,) in self._sql(select, (some.start, some.stop, label))]:
                yield pa.table(self._properties("node", rows))

    def _edges(self, ids: range, type_: str, label: str, targets: range) -> Iterator[pa.Table]:
        select = f"""
            SELECT edges.id, sources.value, targets.value FROM edges NOT INDEXED
            CROSS JOIN node_labels ON node_labels.node_id = source_id AND label = ?
            CROSS JOIN node_props_text AS sources
                ON sources.node_id = source_id AND sources.key_id = {_ID}
            CROSS JOIN node_props_text AS targets
                ON targets.node_id = target_id AND targets.key_id = {_ID}
            WHERE edges.id >= ? AND edges.id < ? AND type = ?
                AND target_id >= ? AND target_id < ?"""
        for span in spans(len(ids), _ROWS_AT_ONCE):
            some = ids[span]
            bounds = (label, some.start, some.stop, type_, targets.start, targets.stop)
            if found := self._sql(select, bounds).fetchall():
                rows, sources, ends = zip(*found, strict=True)
                yield pa.table({"source": sources, "target": ends} | self._properties("edge", rows))

    def _properties(self, kind: str, rows: Sequence[int]) -> dict[str, list[Any]]:
        places = {row: at for at, row in enumerate(rows)}
        columns: dict[str, list[Any]] = defaultdict(lambda: [None] * len(rows))
        for suffix, convert in ("text", _unescaped), ("int", int), ("real", float), ("bool", bool):
            found = self._sql(
                f"""SELECT {kind}_id, key, value FROM {kind}_props_{suffix}
                    CROSS JOIN property_keys ON property_keys.id = key_id
                    WHERE {kind}_id BETWEEN ? AND ?""",
                (min(rows), max(rows)),
            )
            for row, key, value in found:
                if row in places:
                    columns[key][places[row]] = convert(value)
        return dict(columns)


def _unescaped(text: str) -> str:
    """GraphQLite could not hold NUL or a leading bracket, so noncharacters stood for them."""
    marked = text.replace("\ufdd1", "[").replace("\ufdd00", "\0")
    return marked.replace("\ufdd02", "\ufdd1").replace("\ufdd01", "\ufdd0")
