"""Layers in a Neo4j database that its user may share with us."""

import zlib
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from typing import Any

from graphclust.progress import phase
from graphclust.stores.base import Answer, Change, ConflictError, Outcome, Root, Store, check_format
from graphclust.stores.neo4j import ledgers, querying
from graphclust.stores.neo4j.adding import amendment, draft, piece_id, restoration
from graphclust.stores.neo4j.connection import Connection
from graphclust.stores.neo4j.labels import Labels
from graphclust.stores.neo4j.removing import Removal, check_unattached, our_types
from graphclust.stores.neo4j.users_graph import UsersGraph
from graphclust.stores.neo4j.write_lock import Statement, WriteLock, write_locked
from graphclust.table.origin import Address

_FORMAT = "MATCH (ledger:GraphClustLayer) RETURN coalesce(max(ledger.format), 0)"
_UNFINISHED = "MATCH (ledger:GraphClustLayer {whole: false}) RETURN ledger.root"
_NODE_VALUES = """
MATCH (node:GraphClust) WHERE node.id STARTS WITH $layer + '.' AND $label IN labels(node)
    AND node[$name] IS NOT NULL
RETURN node.id, node[$name]
"""
_PIECE = "MATCH (piece:GraphClust {id: $id}) RETURN piece.data, piece.pieces, piece.crc32"


class Neo4jStore(Store):
    """A small change is one transaction. A large one is drafted in several, and shown last."""

    def __init__(self, address: Address, *, read_only: bool = False) -> None:
        self._connection = Connection(address, read_only=read_only)
        self.location, self.users_graph = address.location, UsersGraph(self._connection)
        try:
            self._connection.check_server()
            [[found]] = self._connection.read(_FORMAT)
            check_format(found, self.location)
        except BaseException:
            self.close()
            raise

    def change(self, plan: Callable[[list[Root]], Change]) -> None:
        Labels(self._connection).reserve()  # Taking the lock may already add an index.
        with write_locked(self._connection) as lock:
            self._clear_unfinished(lock)
            roots, labels = self.roots(), Labels(self._connection)
            change = plan(roots)
            removals = [Removal.of(self._connection, layer) for layer in change.remove]
            check_unattached(self._connection, removals)
            unsealed = ledgers.unsealed(self._connection)
            for root in roots:
                if root.id in unsealed and not root.is_damaged:
                    lock.write(ledgers.seal(root, labels))
            for layer in change.restore:
                for statement in restoration(layer, labels):
                    lock.write(statement)
            # The new layers get their labels, one commit switches old for new, the old lose theirs.
            showing: list[Statement] = []
            switch = [statement for each in removals for statement in each.retire()]
            for layer in change.add:
                contents, finish = draft(lock, layer, labels)
                showing += contents
                switch.append(finish)
            switch += [statement for each in change.amend for statement in amendment(each, labels)]
            hiding = [statement for each in removals for statement in each.hide()]
            # The switch's statements count as no bytes, so no commit can fall between them.
            lock.write_together(showing + switch + hiding)
            lock.commit()
            self._delete(lock, removals)

    def roots(self) -> list[Root]:
        return ledgers.roots(self._connection)

    def node_bytes(self, layer: str, name: str) -> dict[str, bytes]:
        rows = self._connection.read(_NODE_VALUES, layer=layer, label="GraphClust", name=name)
        found = {node: bytes(data) for node, data in rows}
        ledgers.check_bytes(self._connection, layer, found.values())
        return found

    def node_values(self, layer: str, label: str, name: str) -> dict[str, Any]:
        label = Labels(self._connection)[label]
        rows = self._connection.read(_NODE_VALUES, layer=layer, label=label, name=name)
        return dict(map(tuple, rows))

    def blob(self, layer: str, name: str) -> bytes:
        pieces: list[bytes] = []
        expected = 1
        while len(pieces) < expected:
            rows = self._connection.read(_PIECE, id=piece_id(layer, name, len(pieces)))
            data, count, crc32 = rows[0] if rows else (None, None, None)
            # Earlier formats have no checksum.
            if data is None or count is None or crc32 not in (None, zlib.crc32(data)):
                raise ConflictError
            pieces.append(data)
            expected = count
        return b"".join(pieces)

    def answer(
        self, cypher: str, parameters: Mapping[str, Any], layers: Collection[str] | None = None
    ) -> AbstractContextManager[Answer]:
        cypher = Labels(self._connection).applied_to(cypher)
        return querying.answer(self._connection, cypher, parameters)

    def retried(self, work: Callable[[], Outcome]) -> Outcome:
        return self._connection.retried(work)

    def close(self) -> None:
        self._connection.close()

    def _clear_unfinished(self, lock: WriteLock) -> None:
        layers = [layer for [layer] in self._connection.read(_UNFINISHED)]
        removals = [Removal.of(self._connection, layer) for layer in layers]
        lock.write_together([statement for each in removals for statement in each.hide()])
        self._delete(lock, removals)

    def _delete(self, lock: WriteLock, removals: list[Removal]) -> None:
        for removal in removals:
            with phase("Deleting from Neo4j"):
                removal.delete(lock, our_types(self._connection))
