"""Beside its root, each layer has a ledger node, which no query for a common label can hit.

It holds the layer's format, whether it is whole, and the types of relationship that it made, by
which ours are told from the user's. A copy of the root, a count of the nodes, and checksums of that
copy and of the nodes' bytes show damage.
"""

import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from neo4j import Record

from graphclust.stores.base import FORMAT, ConflictError, Root
from graphclust.stores.neo4j.connection import Connection
from graphclust.stores.neo4j.labels import Labels
from graphclust.stores.neo4j.write_lock import Statement

_START = """
CREATE (:GraphClust:GraphClustLayer
        {id: $id + '.layer', root: $id, label: $label, format: $format, whole: false, types: []})
"""
_NOTE_TYPE = """
MATCH (ledger:GraphClust {id: $id + '.layer'}) WHERE NOT $type IN ledger.types
SET ledger.types = ledger.types + $type
"""
_NOTE_CHECKSUMS = "MATCH (ledger:GraphClust {id: $id + '.layer'}) SET ledger.checksums = $checksums"
_CHECKSUMS = "MATCH (ledger:GraphClust {id: $id + '.layer', whole: true}) RETURN ledger.checksums"
_COUNT = "COUNT { MATCH (node:GraphClust) WHERE node.id STARTS WITH $id + '.' }"
_SEAL = f"""
MATCH (root:GraphClust {{id: $id}}), (ledger:GraphClust {{id: $id + '.layer'}})
SET root += $properties, root:$($label),
    ledger.whole = true, ledger.copy = $copy, ledger.crc32 = $crc32, ledger.format = {FORMAT},
    ledger.nodes = {_COUNT}
"""
_WHOLE = """
MATCH (ledger:GraphClustLayer {whole: true}) OPTIONAL MATCH (root:GraphClust {id: ledger.root})
RETURN ledger.root AS id, ledger.label AS label, ledger.copy AS copy, ledger.nodes AS nodes,
       ledger.crc32 AS crc32, labels(root) AS labels, properties(root) AS properties,
       COUNT { (:GraphClust) } - COUNT { (:GraphClustNote) }
       - COUNT { (:GraphClust {id: 'writer'}) } AS all_nodes
"""
_UNSEALED = (
    "MATCH (ledger:GraphClustLayer {whole: true}) WHERE ledger.crc32 IS NULL RETURN ledger.root"
)
_DATASET = """
MATCH (node:GraphClust) WHERE node.id STARTS WITH $id + '.'
OPTIONAL MATCH (node)-[:SPANS]->(attribute:GraphClust)
WITH coalesce(node.dataset, attribute.dataset) AS name WHERE name IS NOT NULL RETURN name LIMIT 1
"""


def start(root: Root) -> Statement:
    return Statement(_START, {"id": root.id, "label": root.label, "format": FORMAT})


def note_type(root: Root, type_: str) -> Statement:
    return Statement(_NOTE_TYPE, {"id": root.id, "type": type_})


def note_checksums(root: Root, checksums: bytes) -> Statement:
    return Statement(_NOTE_CHECKSUMS, {"id": root.id, "checksums": checksums}, 4 * len(checksums))


def checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def check_bytes(connection: Connection, layer: str, found: Iterable[bytes]) -> None:
    """Raise `ConflictError` if a layer has gone, or these bytes are not what it wrote."""
    if not (rows := connection.read(_CHECKSUMS, id=layer)):
        raise ConflictError
    if (noted := rows[0][0]) is not None:  # Earlier formats have none.
        written = {noted[start : start + 4] for start in range(0, len(noted), 4)}
        if not written.issuperset(map(checksum, found)):
            raise ConflictError


def seal(root: Root, labels: Labels) -> Statement:
    """Give a root its label and properties, and its ledger the record of the layer as it is now."""
    properties, copy = dict(root.properties), json.dumps(root.properties)
    recorded = {"properties": properties, "copy": copy, "crc32": zlib.crc32(copy.encode())}
    return Statement(_SEAL, {"id": root.id, "label": labels[root.label]} | recorded)


def unsealed(connection: Connection) -> set[str]:
    """The layers of earlier formats, whose ledgers have no record yet, or no checksum of it."""
    return {layer for [layer] in connection.read(_UNSEALED)}


def roots(connection: Connection) -> list[Root]:
    found = list(_roots(connection))
    # A reader can see half of a commit, which looks like damage for a moment.
    return list(_roots(connection)) if any(each.is_damaged for each in found) else found


def _roots(connection: Connection) -> Iterator[Root]:
    rows, labels = connection.read(_WHOLE), Labels(connection)
    # The server knows the total of our nodes at once. Only if that is off is each layer counted.
    adds_up = all(row["nodes"] for row in rows) and all(
        row["all_nodes"] == sum(each["nodes"] + 1 for each in rows) for row in rows[:1]
    )
    for row in rows:
        held = {name: value for name, value in (row["properties"] or {}).items() if name != "id"}
        copy = _copy(row)
        if not (stored := copy or held):
            yield Root.lost(row["label"], row["id"], _dataset_name(connection, row["id"]))
            continue
        is_sound = (
            copy is not None
            and labels[row["label"]] in (row["labels"] or ())
            and all(held.get(name) == value for name, value in stored.items())
            and (adds_up or _has_its_nodes(connection, row))
        )
        yield Root(row["label"], row["id"], stored, not is_sound)


def _copy(row: Record) -> dict[str, Any] | None:
    """A ledger's copy of its root, or None if that is damaged. Format 1 had none."""
    with suppress(ValueError):
        if row["crc32"] in (None, zlib.crc32(str(row["copy"]).encode())):
            return json.loads(row["copy"] or "{}")
    return None


def _has_its_nodes(connection: Connection, row: Record) -> bool:
    return (
        not row["nodes"] or connection.read(f"RETURN {_COUNT}", id=row["id"])[0][0] >= row["nodes"]
    )


def _dataset_name(connection: Connection, layer: str) -> str:
    """For a layer that has lost its root and has no copy: as its other nodes tell it."""
    rows = connection.read(_DATASET, id=layer)
    return rows[0]["name"] if rows else layer
