"""Sets one property on a user's nodes: the only change that is ever made to them.

A note in the database says that the property is ours. Like the property, it outlives the data set.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from graphclust.errors import StoreError
from graphclust.progress import phase
from graphclust.stores.neo4j.adding import BATCH_ROWS
from graphclust.stores.neo4j.connection import Connection
from graphclust.stores.neo4j.querying import plain
from graphclust.stores.neo4j.scanning import scan
from graphclust.stores.neo4j.write_lock import Statement, WriteLock, write_locked
from graphclust.stores.schema.origin import Origin, Written, key_text
from graphclust.threads import spans
from graphclust.wording import counted, listing, quoted

_NOTES = "MATCH (note:GraphClustNote) WHERE note.property IS NOT NULL RETURN properties(note)"
_NOTE = "MERGE (note:GraphClust {id: $id}) SET note:GraphClustNote, note += $note"
# All that we ever write is a whole number. Any other value is the user's, and comes back as true.
_FIND = """
[elementId(n), n[$key], CASE
    WHEN n[$name] IS NULL THEN null
    WHEN n[$name] IS :: INTEGER
        AND any(labels IN $ours WHERE all(label IN labels WHERE label IN labels(n))) THEN n[$name]
    ELSE true END]
"""
# The server gives a deleted node's id to a new one, so the key is checked again.
_SET = """
WITH split($ids, ',') AS ids UNWIND range(0, size(ids) - 1) AS i
MATCH (n) WHERE elementId(n) = ids[i] AND all(label IN $labels WHERE label IN labels(n))
    AND ($keys[i] IS NULL OR n[$key] = $keys[i])
SET n[$name] = $values[i] RETURN count(n)
"""


@dataclass(frozen=True, slots=True)
class _Found:
    """A node with the source's labels, and what it holds under the property's name."""

    id: str
    key: Any
    value: int | None


def notes(connection: Connection) -> list[dict[str, Any]]:
    return [note for [note] in connection.read(_NOTES)]


class WriteBack:
    """The node for each of some keys. Making one refuses all that would go wrong in `write`."""

    def __init__(
        self,
        connection: Connection,
        origin: Origin,
        keys: Sequence[str],
        name: str,
        *,
        replace: bool,
    ) -> None:
        self._connection, self._origin, self._name = connection, origin, name
        self._notes = [each for each in notes(connection) if each["property"] == name]
        self._nodes: dict[str, _Found | None] = dict.fromkeys(keys)
        self._others: list[_Found] = []
        with phase("Finding the nodes"):
            self._find()
        n_theirs = sum(
            each.value is True for each in (*self._nodes.values(), *self._others) if each
        )
        if n_theirs and not replace:
            raise StoreError(
                f"Nothing was changed: {quoted(name)} is a property that graphclust did not write, "
                f"on {counted(n_theirs, f'{origin.words} node')}. Choose another name, or "
                "overwrite it with --replace."
            )

    def write(self, values: Sequence[int], dataset: str, run: str) -> Written:
        """Set each key's value where it differs, so that a repeat finishes an interrupted write."""
        nodes = list(self._nodes.values())
        changes = [
            (node, value)
            for node, value in zip(nodes, values, strict=True)
            if node and (node.value is True or node.value != value)
        ]
        # An earlier run's number would pass for this one's. It goes if it was this data set's.
        holders = [each for each in self._others if each.value is not None]
        note: dict[str, Any] = {
            "property": self._name,
            "labels": list(self._origin.labels),
            "dataset": dataset,
        }
        clears = any(each == each | note and each["alone"] for each in self._notes)
        stale = [(each, None) for each in holders if clears and each.value is not True]
        note |= {"run": run, "alone": len(stale) == len(holders)}
        digest = hashlib.sha256(json.dumps([self._name, self._origin.labels]).encode()).hexdigest()
        with phase("Writing to the nodes"), write_locked(self._connection) as lock:
            lock.write(Statement(_NOTE, {"id": f"property-{digest[:16]}", "note": note}))
            n_missed = len(changes) - self._set(lock, changes)
            n_cleared = self._set(lock, stale)
            lock.commit()
        gone = [key for key, node in self._nodes.items() if node is None]
        return Written(
            self._name,
            nodes=len(nodes) - len(gone) - n_missed,
            gone=len(gone) + n_missed,
            others=len(self._others),
            cleared=n_cleared,
            kept=len(holders) - len(stale),
            gone_keys=tuple(gone),
        )

    def _find(self) -> None:
        origin, repeated = self._origin, []
        ours = [each["labels"] for each in self._notes]
        arguments = {"key": origin.key, "name": self._name, "ours": ours}
        with scan(self._connection, origin.labels, _FIND, BATCH_ROWS, arguments) as found:
            for id_, key, value in found:
                text = key_text(plain(key))
                if text not in self._nodes:
                    self._others.append(_Found(id_, key, value))
                elif self._nodes[text]:
                    repeated.append(text)
                else:
                    self._nodes[text] = _Found(id_, key, value)
        if keys := listing(list(map(quoted, dict.fromkeys(repeated))), 3):
            raise StoreError(
                f"Nothing was changed: {quoted(origin.key)} is not unique, as several "
                f"{origin.words} nodes have {keys}. Give --id a property that is."
            )

    def _set(self, lock: WriteLock, changes: Sequence[tuple[_Found, int | None]]) -> int:
        """Returns how many of the nodes were still there."""
        count, origin = 0, self._origin
        for span in spans(len(changes), BATCH_ROWS):
            nodes, values = zip(*changes[span], strict=True)
            batch = {"ids": ",".join(n.id for n in nodes), "keys": [n.key for n in nodes]}
            names = {"labels": list(origin.labels), "key": origin.key, "name": self._name}
            lock.write(Statement(_SET, {**batch, **names, "values": list(values)}))
            rows = lock.commit()
            count += rows[0][0] if rows else len(nodes)
        return count
