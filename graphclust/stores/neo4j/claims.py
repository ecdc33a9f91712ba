"""Which data set wrote the number that a user's node holds.

A note in the database lists, for a data set and a property, a hash of the key of each node that it
has set. So nothing is added to the nodes, and like the property the note outlives the data set.
"""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from graphclust.stores.neo4j.connection import Connection
from graphclust.stores.neo4j.write_lock import Statement

_HASH_BYTES = 8
_NOTES = "MATCH (note:GraphClustNote {property: $name}) RETURN properties(note) ORDER BY note.id"
_SAVE = "MERGE (note:GraphClust {id: $note.id}) SET note:GraphClustNote, note += $note"
_DELETE = "MATCH (note:GraphClustNote {id: $id}) DELETE note"


@dataclass(frozen=True)
class Claim:
    """A data set's nodes, among those with some labels, as hashes of their property ``key``.

    ``source`` is a hash of the label or the query that it was read from.
    """

    property: str
    dataset: str
    source: str
    labels: tuple[str, ...]
    key: str
    nodes: frozenset[bytes] = frozenset()

    def saved(self) -> Statement:
        note: dict[str, Any] = {
            "property": self.property,
            "dataset": self.dataset,
            "source": self.source,
            "labels": list(self.labels),
            "key": self.key,
        }
        nodes = b"".join(self.nodes)
        note |= {"id": f"claim-{hashed(json.dumps(note)).hex()}", "nodes": nodes}
        return Statement(_SAVE, {"note": note}, 4 * len(nodes))


@dataclass(frozen=True)
class EarlierClaim:
    """Format 2 noted only the last data set to write to some labels, and if it was ``alone``."""

    id: str
    dataset: str
    labels: tuple[str, ...]
    alone: bool

    def deleted(self) -> Statement:
        return Statement(_DELETE, {"id": self.id})


def claims_on(connection: Connection, name: str) -> tuple[list[Claim], list[EarlierClaim]]:
    claims, earlier = [], []
    for [note] in connection.read(_NOTES, name=name):
        dataset, labels = note["dataset"], tuple(note["labels"])
        if "nodes" in note:
            nodes = _split(note["nodes"])
            claims.append(Claim(name, dataset, note["source"], labels, note["key"], nodes))
        else:
            earlier.append(EarlierClaim(note["id"], dataset, labels, note["alone"]))
    return claims, earlier


def hashed(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=_HASH_BYTES).digest()


def _split(data: bytes) -> frozenset[bytes]:
    return frozenset(data[at : at + _HASH_BYTES] for at in range(0, len(data), _HASH_BYTES))
