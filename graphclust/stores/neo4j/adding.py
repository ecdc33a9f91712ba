"""The statements that add a layer: first a draft, whose nodes lack their labels, then the rest.

Beside its root, each layer has a ledger node: its format, whether it is whole, and the types of
relationship that it made, by which ours are told from the user's.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from graphclust.stores.base import (
    FORMAT,
    PIECE_BYTES,
    Amendment,
    Blob,
    Layer,
    Nodes,
    Relationships,
    layer_of,
)
from graphclust.stores.neo4j.write_lock import Statement, WriteLock
from graphclust.threads import spans

BATCH_ROWS = 20_000
# What a node, a relationship, a label or a property takes in an open transaction.
ELEMENT_BYTES = 400

_START = """
CREATE (root:GraphClust {id: $id}) SET root += $properties
CREATE (:GraphClust:GraphClustLayer
        {id: $id + '.layer', root: $id, label: $label, format: $format, whole: false, types: []})
"""
_NOTE_TYPE = """
MATCH (ledger:GraphClust {id: $id + '.layer'}) WHERE NOT $type IN ledger.types
SET ledger.types = ledger.types + $type
"""
_PIECE = "CREATE (:GraphClust:GraphClustBlob {id: $id, pieces: $pieces, data: $data})"


class _Bytes(bytes):
    """The driver takes the repr of every parameter for its debug log, even with logging off."""

    def __repr__(self) -> str:
        return f"<{len(self)} bytes>"


def draft(lock: WriteLock, layer: Layer) -> tuple[list[Statement], Statement]:
    """Write what no query for our labels can see yet.

    Return the statements that show the layer's contents, and the one that makes it whole.
    """
    root = layer.root
    start = {"id": root.id, "label": root.label, "properties": dict(root.properties)}
    lock.write(Statement(_START, start | {"format": FORMAT}))
    showing: list[Statement] = []
    for part in layer.contents:
        if isinstance(part, Nodes):
            hidden = _create_nodes(part)
            showing += _label(part)
        elif isinstance(part, Blob):
            hidden = _create_pieces(root.id, part)
        else:
            lock.write(Statement(_NOTE_TYPE, {"id": root.id, "type": part.type}))
            hidden = _create_relationships(part)
            if not _touches(part, root.id):
                showing += hidden
                continue
        for statement in hidden:
            lock.write(statement)
    finish = (
        "MATCH (root:GraphClust {id: $id}), (ledger:GraphClust {id: $id + '.layer'}) "
        f"SET root:`{root.label}`, ledger.whole = true"
    )
    return showing, Statement(finish, {"id": root.id})


def amendment(change: Amendment) -> Statement:
    columns = {name: list(cells) for name, cells in change.nodes.properties.items()}
    cypher = f"""
        MATCH (root:GraphClust {{id: $id}}) SET root += $properties
        WITH root UNWIND range(0, size($ids) - 1) AS i
        MATCH (node:GraphClust {{id: $ids[i]}}) SET node += {_row_of(columns)}
    """
    root = {"id": change.root.id, "properties": dict(change.root.properties)}
    return Statement(cypher, root | {"ids": list(change.nodes.ids), "columns": columns})


def piece_id(layer: str, name: str, number: int) -> str:
    return f"{layer}.blob.{name}.{number}"


def _touches(relationships: Relationships, layer: str) -> bool:
    ends = [*relationships.sources[:1], *relationships.targets[:1]]
    return any(layer_of(end) == layer for end in ends)


def _create_nodes(nodes: Nodes) -> Iterator[Statement]:
    columns = {
        name: [_Bytes(cell) if isinstance(cell, bytes) else cell for cell in cells]
        for name, cells in {"id": nodes.ids, **nodes.properties}.items()
    }
    cypher = f"UNWIND range(0, size($columns.id) - 1) AS i CREATE (:GraphClust {_row_of(columns)})"
    for batch, weight in _batches(columns):
        yield Statement(cypher, {"columns": batch}, weight)


def _label(nodes: Nodes) -> Iterator[Statement]:
    cypher = f"UNWIND $id AS id MATCH (node:GraphClust {{id: id}}) SET node:`{nodes.label}`"
    for batch, weight in _batches({"id": nodes.ids}):
        yield Statement(cypher, batch, weight)


def _create_relationships(relationships: Relationships) -> Iterator[Statement]:
    """Each node is looked up once a batch, and its relationships name it by position.

    The driver packs one long text many times faster than a list of its parts.
    """
    cypher = f"""
        WITH split($sources, ',') AS sources, split($targets, ',') AS targets,
             [id IN split($ids, ',') | COLLECT {{ MATCH (n:GraphClust {{id: id}}) RETURN n }}[0]]
             AS nodes
        UNWIND range(0, size(sources) - 1) AS i
        WITH i, nodes[toInteger(sources[i])] AS source, nodes[toInteger(targets[i])] AS target
        CREATE (source)-[:`{relationships.type}` {_row_of(relationships.properties)}]->(target)
    """
    for rows in spans(len(relationships.sources), BATCH_ROWS):
        sources, targets = relationships.sources[rows], relationships.targets[rows]
        places = {end: str(place) for place, end in enumerate(dict.fromkeys([*sources, *targets]))}
        columns = {name: list(cells[rows]) for name, cells in relationships.properties.items()}
        batch = {
            "ids": ",".join(places),
            "sources": ",".join(map(places.__getitem__, sources)),
            "targets": ",".join(map(places.__getitem__, targets)),
            "columns": columns,
        }
        yield Statement(cypher, batch, len(sources) * ELEMENT_BYTES * (2 + len(columns)))


def _create_pieces(layer: str, blob: Blob) -> Iterator[Statement]:
    pieces = blob.pieces()
    for number, data in enumerate(pieces):
        piece = {"id": piece_id(layer, blob.name, number), "pieces": len(pieces)}
        yield Statement(_PIECE, piece | {"data": _Bytes(data)}, _weight(data))


def _row_of(columns: Mapping[str, Sequence[Any]]) -> str:
    """The map of row ``i``. A list for each column is far quicker to send than a map a row."""
    return "{" + ", ".join(f"`{name}`: $columns.`{name}`[i]" for name in columns) + "}"


def _batches(columns: Mapping[str, Sequence[Any]]) -> Iterator[tuple[dict[str, list[Any]], int]]:
    """Cut columns into batches of a bounded weight, since one cell may hold megabytes."""
    start = weight = 0
    n_rows = len(columns["id"])
    for end, row in enumerate(zip(*columns.values(), strict=True), start=1):
        weight += sum(map(_weight, row))
        if weight >= 4 * PIECE_BYTES or end == n_rows:
            yield {name: list(cells[start:end]) for name, cells in columns.items()}, weight
            start, weight = end, 0


def _weight(cell: object) -> int:
    """The server holds long text and bytes several times over: as sent, as records, as log."""
    return ELEMENT_BYTES + (4 * len(cell) if isinstance(cell, str | bytes | memoryview) else 0)
