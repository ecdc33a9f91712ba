"""The statements that add a layer: first a draft, whose nodes lack their labels, then the rest."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any
from zlib import crc32

from graphclust.stores.base import (
    PIECE_BYTES,
    Amendment,
    Blob,
    Layer,
    Nodes,
    Relationships,
    layer_of,
)
from graphclust.stores.neo4j import ledgers
from graphclust.stores.neo4j.labels import Labels
from graphclust.stores.neo4j.write_lock import Statement, WriteLock
from graphclust.threads import spans

BATCH_ROWS = 20_000
# What a node, a relationship, a label or a property takes in an open transaction.
ELEMENT_BYTES = 400

# The properties that tell relationships of one type apart, where two nodes can have several.
_KEYS = ("run", "position")
_ROOT = "MERGE (:GraphClust {id: $id})"
_PIECE = (
    "CREATE (:GraphClust:GraphClustBlob {id: $id, pieces: $pieces, data: $data, crc32: $crc32})"
)


class _Bytes(bytes):
    """The driver takes the repr of every parameter for its debug log, even with logging off."""

    def __repr__(self) -> str:
        return f"<{len(self)} bytes>"


def draft(lock: WriteLock, layer: Layer, labels: Labels) -> tuple[list[Statement], Statement]:
    """Write what no query for our labels can see yet.

    Return the statements that show the layer's contents, and the one that makes it whole.
    """
    root = layer.root
    lock.write_together(labels.reserve([root.label]))
    lock.write_together([Statement(_ROOT, {"id": root.id}), ledgers.start(root)])
    showing: list[Statement] = []
    checksums: list[bytes] = []
    for part in layer.contents:
        if isinstance(part, Nodes):
            lock.write_together(labels.reserve([part.label]))
            hidden = _nodes(part, "CREATE (:GraphClust {row})")
            checksums += _checksums(part)
            showing += _label(part, labels[part.label])
        elif isinstance(part, Blob):
            hidden = _create_pieces(root.id, part)
        else:
            lock.write(ledgers.note_type(root, part.type))
            hidden = _relationships(part, "CREATE", list(part.properties))
            if not _touches(part, root.id):
                showing += hidden
                continue
        for statement in hidden:
            lock.write(statement)
    lock.write(ledgers.note_checksums(root, b"".join(checksums)))
    return showing, ledgers.seal(root, labels)


def restoration(layer: Layer, labels: Labels) -> Iterator[Statement]:
    """Put back what a layer lacks. What is there stays, with all that a user has attached to it."""
    yield Statement(_ROOT, {"id": layer.root.id})
    checksums: list[bytes] = []
    for part in layer.contents:
        if isinstance(part, Nodes):
            checksums += _checksums(part)
            merge = "MERGE (node:GraphClust {{id: $columns.id[i]}}) SET node += {row}"
            yield from _nodes(part, f"{merge}, node:`{labels[part.label]}`")
        elif isinstance(part, Relationships):
            yield ledgers.note_type(layer.root, part.type)
            yield from _relationships(part, "MERGE", [n for n in _KEYS if n in part.properties])
    yield ledgers.note_checksums(layer.root, b"".join(checksums))
    yield ledgers.seal(layer.root, labels)


def amendment(change: Amendment, labels: Labels) -> list[Statement]:
    columns = {name: list(cells) for name, cells in change.nodes.properties.items()}
    cypher = f"""
        UNWIND range(0, size($ids) - 1) AS i
        MATCH (node:GraphClust {{id: $ids[i]}}) SET node += {_row_of(columns)}
    """
    nodes = Statement(cypher, {"ids": list(change.nodes.ids), "columns": columns})
    return [nodes, ledgers.seal(change.root, labels)]


def piece_id(layer: str, name: str, number: int) -> str:
    return f"{layer}.blob.{name}.{number}"


def _checksums(nodes: Nodes) -> list[bytes]:
    cells = (cell for column in nodes.properties.values() for cell in column)
    return [ledgers.checksum(cell) for cell in cells if isinstance(cell, bytes)]


def _touches(relationships: Relationships, layer: str) -> bool:
    ends = [*relationships.sources[:1], *relationships.targets[:1]]
    return any(layer_of(end) == layer for end in ends)


def _nodes(nodes: Nodes, clause: str) -> Iterator[Statement]:
    """``clause`` is run for each node, with the map of its properties in place of ``{row}``."""
    columns = {
        name: [_Bytes(cell) if isinstance(cell, bytes) else cell for cell in cells]
        for name, cells in {"id": nodes.ids, **nodes.properties}.items()
    }
    cypher = f"UNWIND range(0, size($columns.id) - 1) AS i {clause.format(row=_row_of(columns))}"
    for batch, n_bytes in _batches(columns):
        yield Statement(cypher, {"columns": batch}, n_bytes)


def _label(nodes: Nodes, label: str) -> Iterator[Statement]:
    cypher = f"UNWIND $id AS id MATCH (node:GraphClust {{id: id}}) SET node:`{label}`"
    for batch, n_bytes in _batches({"id": nodes.ids}):
        yield Statement(cypher, batch, n_bytes)


def _relationships(
    relationships: Relationships, verb: str, in_pattern: list[str]
) -> Iterator[Statement]:
    """Each node is looked up once a batch, and its relationships name it by position.

    The driver packs one long text many times faster than a list of its parts.
    """
    others = [name for name in relationships.properties if name not in in_pattern]
    cypher = f"""
        WITH split($sources, ',') AS sources, split($targets, ',') AS targets,
             [id IN split($ids, ',') | COLLECT {{ MATCH (n:GraphClust {{id: id}}) RETURN n }}[0]]
             AS nodes
        UNWIND range(0, size(sources) - 1) AS i
        WITH i, nodes[toInteger(sources[i])] AS source, nodes[toInteger(targets[i])] AS target
        {verb} (source)-[link:`{relationships.type}` {_row_of(in_pattern)}]->(target)
        {f"SET link += {_row_of(others)}" if others else ""}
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
        piece |= {"data": _Bytes(data), "crc32": crc32(data)}
        yield Statement(_PIECE, piece, _heap_bytes(data))


def _row_of(columns: Iterable[str]) -> str:
    """The map of row ``i``. A list for each column is far quicker to send than a map a row."""
    return "{" + ", ".join(f"`{name}`: $columns.`{name}`[i]" for name in columns) + "}"


def _batches(columns: Mapping[str, Sequence[Any]]) -> Iterator[tuple[dict[str, list[Any]], int]]:
    """Cut columns into batches of a bounded size, since one cell may hold megabytes."""
    start = n_bytes = 0
    n_rows = len(columns["id"])
    for end, row in enumerate(zip(*columns.values(), strict=True), start=1):
        n_bytes += sum(map(_heap_bytes, row))
        if n_bytes >= 4 * PIECE_BYTES or end == n_rows:
            yield {name: list(cells[start:end]) for name, cells in columns.items()}, n_bytes
            start, n_bytes = end, 0


def _heap_bytes(cell: object) -> int:
    """The server holds long text and bytes several times over: as sent, as records, as log."""
    return ELEMENT_BYTES + (4 * len(cell) if isinstance(cell, str | bytes | memoryview) else 0)
