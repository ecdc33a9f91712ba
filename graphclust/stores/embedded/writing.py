"""Adds and removes layers in GraphQLite's own tables: many times faster than its Cypher.

A layer is written in one go and row ids are never reused, so its rows are a range of ids.
"""

import json
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import apsw

from graphclust.stores.base import SHARED_LABEL, Blob, Layer, Nodes, Relationships
from graphclust.stores.embedded.escaping import escape

_ROWS_A_STATEMENT = 200
_TABLE_OF_TYPE = {str: "text", int: "int", float: "real", bool: "bool"}


def add_layer(connection: apsw.Connection, layer: Layer) -> None:
    root = layer.root
    first_node, first_edge = _last_id(connection, "nodes") + 1, _last_id(connection, "edges") + 1
    connection.execute(
        "INSERT INTO graphclust_layers VALUES (?, ?, ?, ?, 0, ?, 0)",
        (root.id, root.label, json.dumps(root.properties), first_node, first_edge),
    )
    properties = {name: [value] for name, value in root.properties.items()}
    _add_nodes(connection, Nodes(root.label, [root.id], properties))
    for content in layer.contents:
        match content:
            case Nodes():
                _add_nodes(connection, content)
            case Relationships():
                _add_relationships(connection, content)
            case Blob():
                connection.executemany(
                    "INSERT INTO graphclust_blobs VALUES (?, ?, ?, ?)",
                    ((root.id, content.name, *piece) for piece in enumerate(content.pieces())),
                )
    connection.execute(
        "UPDATE graphclust_layers SET last_node = ?, last_edge = ? WHERE id = ?",
        (_last_id(connection, "nodes"), _last_id(connection, "edges"), root.id),
    )


def remove_layer(connection: apsw.Connection, layer: str) -> None:
    """Remove a layer a table at a time, which is far quicker than cascading a row at a time."""
    nodes, edges = (
        "BETWEEN {} AND {}".format(*connection.execute(ids, (layer,)).get)
        for ids in (
            "SELECT first_node, last_node FROM graphclust_layers WHERE id = ?",
            "SELECT first_edge, last_edge FROM graphclust_layers WHERE id = ?",
        )
    )
    # Other layers' relationships that reach these nodes, MEMBER_OF, have no properties.
    rows = [
        *((f"edge_props_{type_}", f"edge_id {edges}") for type_ in _TABLE_OF_TYPE.values()),
        *((f"node_props_{type_}", f"node_id {nodes}") for type_ in _TABLE_OF_TYPE.values()),
        ("edges", f"id {edges}"),
        ("edges", f"target_id {nodes}"),
        ("edges", f"source_id {nodes}"),
        ("node_labels", f"node_id {nodes}"),
        ("graphclust_bytes", f"node_id {nodes}"),
        ("nodes", f"id {nodes}"),
    ]
    for table, condition in rows:
        connection.execute(f"DELETE FROM {table} WHERE {condition}")
    connection.execute("DELETE FROM graphclust_blobs WHERE layer = ?", (layer,))
    connection.execute("DELETE FROM graphclust_layers WHERE id = ?", (layer,))


def graph_size(connection: apsw.Connection) -> int:
    """About how many nodes and relationships there are."""
    sizes = "SELECT total(last_node - first_node + last_edge - first_edge) FROM graphclust_layers"
    return int(connection.execute(sizes).get)


def _add_nodes(connection: apsw.Connection, nodes: Nodes) -> None:
    ids = _new_ids(connection, "nodes", len(nodes.ids))
    _insert(connection, "nodes", ids)
    for label in (SHARED_LABEL, nodes.label):
        _insert(connection, "node_labels", ids, [label] * len(ids))
    _add_properties(connection, "node", ids, {"id": nodes.ids, **nodes.properties})


def _add_relationships(connection: apsw.Connection, batch: Relationships) -> None:
    ends = list({*batch.sources, *batch.targets})
    row_of = dict(
        connection.execute(
            """SELECT ends.value, node_id FROM json_each(?) AS ends
               CROSS JOIN node_props_text AS ids ON ids.value = ends.value AND key_id = ?""",
            (json.dumps(ends), _key_id(connection, "id")),
        )
    )
    ids = _new_ids(connection, "edges", len(batch.sources))
    sources, targets = ([row_of[end] for end in side] for side in (batch.sources, batch.targets))
    _insert(connection, "edges", ids, sources, targets, [batch.type] * len(ids))
    _add_properties(connection, "edge", ids, batch.properties)


def _add_properties(
    connection: apsw.Connection, kind: str, ids: range, properties: Mapping[str, Sequence[Any]]
) -> None:
    for name, column in properties.items():
        present = [value is not None for value in column]
        owners, values = list(compress(ids, present)), list(compress(column, present))
        if not values:
            continue
        if isinstance(values[0], bytes):
            _insert(connection, "graphclust_bytes", owners, [name] * len(owners), values)
            continue
        if isinstance(values[0], str):
            escaped = {text: escape(text) for text in set(values)}
            values = list(map(escaped.__getitem__, values))
        table = f"{kind}_props_{_TABLE_OF_TYPE[type(values[0])]}"
        _insert(connection, table, owners, [_key_id(connection, name)] * len(owners), values)


def _insert(connection: apsw.Connection, table: str, *columns: Sequence[Any]) -> None:
    """Insert many rows a statement. ``OR FAIL`` spares SQLite a journal for each statement."""
    width = len(columns)
    cells: list[Any] = [None] * (width * len(columns[0]))
    for position, column in enumerate(columns):
        cells[position::width] = column
    row = f"({', '.join('?' * width)})"
    for start in range(0, len(cells), width * _ROWS_A_STATEMENT):
        some = cells[start : start + width * _ROWS_A_STATEMENT]
        rows = ", ".join([row] * (len(some) // width))
        connection.execute(f"INSERT OR FAIL INTO {table} VALUES {rows}", some)


def _key_id(connection: apsw.Connection, name: str) -> int:
    known = connection.execute("SELECT id FROM property_keys WHERE key = ?", (name,)).get
    adding = "INSERT INTO property_keys (key) VALUES (?) RETURNING id"
    return known or connection.execute(adding, (name,)).get


def _new_ids(connection: apsw.Connection, table: str, count: int) -> range:
    first = _last_id(connection, table) + 1
    return range(first, first + count)


def _last_id(connection: apsw.Connection, table: str) -> int:
    return connection.execute("SELECT seq FROM sqlite_sequence WHERE name = ?", (table,)).get or 0
