"""One writer at a time, which commits its statements in transactions of a bounded size.

The server holds the write lock for an open transaction, so it is released when its client dies.
Whoever has the lock therefore knows that any unfinished layer is a dead writer's.
"""

import secrets
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from neo4j import ManagedTransaction, Record, Session, Transaction
from neo4j.exceptions import Neo4jError

from graphclust.errors import StoreError
from graphclust.progress import notice
from graphclust.stores.base import BUSY, BUSY_SECONDS, NOTICE_SECONDS, WAITING, ConflictError
from graphclust.stores.neo4j.connection import Connection

# Roughly what one transaction may take of the server's heap.
TRANSACTION_BYTES = 96 * 2**20

_INDEXES = {
    "graphclust_id": "CONSTRAINT graphclust_id IF NOT EXISTS FOR (n:GraphClust) "
    "REQUIRE n.id IS UNIQUE",
    "graphclust_run": "INDEX graphclust_run IF NOT EXISTS FOR (n:GraphClust) ON (n.run)",
}
# Never committed: the uniqueness constraint makes the next writer wait for this one's id.
_LOCK = "CREATE (:GraphClust {id: 'turn'})"
_GIVE_UP = """
SHOW TRANSACTIONS YIELD transactionId AS id, metaData WHERE metaData.token = $token
TERMINATE TRANSACTIONS id YIELD message RETURN message
"""
_BEGIN = "MERGE (writer:GraphClust {id: 'writer'}) SET writer.token = $token, writer.done = 0"
_END = "MATCH (writer:GraphClust {id: 'writer', token: $token}) DELETE writer"
# The first SET takes the node's lock, so that what is read next is current.
_PROGRESS = """
MATCH (writer:GraphClust {id: 'writer'}) SET writer.busy = true
WITH writer, writer.done AS done WHERE writer.token = $token
SET writer.done = $number
RETURN done
"""


@dataclass(frozen=True)
class Statement:
    """Cypher that writes, and an estimate of the bytes that it takes until it is committed."""

    cypher: str
    parameters: Mapping[str, Any]
    n_bytes: int = 0


class WriteLock:
    """The right to write. Statements that are still pending when it is released are dropped."""

    def __init__(self, session: Session, token: str) -> None:
        self._session = session
        self._token = token
        self._committed = 0
        self._pending: list[Statement] = []
        self._n_bytes = 0

    def write(self, statement: Statement) -> None:
        self._make_room(statement.n_bytes)
        self._pending.append(statement)
        self._n_bytes += statement.n_bytes

    def write_together(self, statements: Sequence[Statement]) -> None:
        """Put statements in one transaction if they fit in one."""
        self._make_room(sum(statement.n_bytes for statement in statements))
        for statement in statements:
            self.write(statement)

    def commit(self) -> list[Record] | None:
        """Commit what is pending, and give the last statement's rows if they are known."""
        rows = self._session.execute_write(self._apply)
        self._committed += 1
        self._pending, self._n_bytes = [], 0
        return rows

    def _make_room(self, n_bytes: int) -> None:
        if self._pending and self._n_bytes + n_bytes > TRANSACTION_BYTES:
            self.commit()

    def _apply(self, transaction: ManagedTransaction) -> list[Record] | None:
        number = self._committed + 1
        progress = transaction.run(_PROGRESS, token=self._token, number=number).single()
        if progress is None:  # We lost the lock, and another writer has cleared our work away.
            raise ConflictError
        if progress["done"] == number:  # The driver is retrying a commit whose answer got lost.
            return None
        rows = None
        for statement in self._pending:
            rows = list(transaction.run(statement.cypher, dict(statement.parameters)))
        return rows


@contextmanager
def write_locked(connection: Connection) -> Iterator[WriteLock]:
    """Wait until no other graphclust writes to this database."""
    token = secrets.token_hex(8)
    with connection.session() as holder, connection.session() as session:
        _create_indexes(session)
        metadata = {"graphclust": "turn to write", "token": token}
        connection.retried(
            lambda: _take_turn(connection, holder.begin_transaction(metadata, timeout=0), token)
        )
        _run(session, _BEGIN, token=token)
        try:
            yield WriteLock(session, token)
        finally:
            # Only tidying: if the server has gone, the next writer takes the node over.
            with suppress(StoreError), connection.session() as tidying:
                tidying.run(_END, token=token).consume()


def _take_turn(connection: Connection, transaction: Transaction, token: str) -> None:
    """A transaction's own timeout would bound the whole write, so another thread ends the wait."""
    is_over, has_given_up = threading.Event(), threading.Event()

    def watch() -> None:
        if not is_over.wait(NOTICE_SECONDS):
            notice(WAITING)
            if not is_over.wait(BUSY_SECONDS - NOTICE_SECONDS):
                has_given_up.set()
                with suppress(StoreError), connection.session() as session:
                    session.run(_GIVE_UP, token=token).consume()

    threading.Thread(target=watch, daemon=True).start()
    try:
        transaction.run(_LOCK).consume()
    except Neo4jError:
        if not has_given_up.is_set():
            raise
    finally:
        is_over.set()
    if has_given_up.is_set():
        raise StoreError(BUSY.format(connection.location))


def _create_indexes(session: Session) -> None:
    present = session.execute_write(lambda each: each.run("SHOW INDEXES YIELD name").value())
    for name, definition in _INDEXES.items():
        if name not in present:
            _run(session, f"CREATE {definition}")
            _run(session, "CALL db.awaitIndex($name)", name=name)


def _run(session: Session, cypher: str, **parameters: Any) -> None:
    session.execute_write(lambda transaction: transaction.run(cypher, parameters).consume())
