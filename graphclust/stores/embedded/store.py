"""The embedded store. A change is one SQLite transaction."""

import os
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphclust.errors import StoreError
from graphclust.progress import notice, phase
from graphclust.stores.base import FORMAT, Answer, Change, DamagedError, Root, Store
from graphclust.stores.embedded.file import explained, format_of, open_file, transaction
from graphclust.stores.embedded.tables import Tables
from graphclust.stores.index import Index

if TYPE_CHECKING:
    import pandas as pd

    from graphclust.stores.embedded.projection import Projection


class EmbeddedStore(Store):
    """Threads share its one connection, a transaction at a time."""

    path: Path

    def __init__(self, location: str, *, create: bool, lazily: bool = False) -> None:
        self.location, self.path = location, Path(location).expanduser().absolute()
        can_wait = lazily and not self.path.exists() and os.access(self.path.parent, os.W_OK)
        self._connection = None if can_wait else open_file(self.path, location, create=create)
        self._lock = threading.RLock()
        self._is_closed = False
        # The tables as last read, and SQLite's count of others' changes to the file at that time.
        self._last: tuple[int, Tables] | None = None
        self._idle: list[Projection] = []  # Threads that query at once take one each.

    def change(self, plan: Callable[[list[Root]], Change]) -> None:
        self.roots()  # Beforehand, as a transaction that meets a damaged row can no longer write.
        with self._tables(write=True) as tables:
            change = plan(tables.roots())
            if removed := [*change.remove, *(layer.root.id for layer in change.restore)]:
                tables.remove(removed)
            for layer in chain(change.restore, change.add):
                tables.add(layer)
            for amendment in change.amend:
                tables.amend(amendment)

    def roots(self) -> list[Root]:
        if not (self._connection or self.path.exists()):
            return []
        with self._tables() as tables:
            return tables.roots()

    def node_bytes(self, layer: str, name: str) -> dict[str, bytes]:
        with self._tables() as tables:
            return tables.node_bytes(layer, name)

    def node_values(self, layer: str, label: str, name: str) -> dict[str, Any]:
        with self._tables() as tables:
            return tables.node_values(layer, label, name)

    def query(
        self, cypher: str, parameters: Mapping[str, Any], layers: Collection[str] | None = None
    ) -> "pd.DataFrame":
        """A damaged layer that the query does not name is left out, and a notice says so.

        Damaged contents show only as they are read, so the query then starts again without them.
        """
        index = Index(roots := self.roots())
        sound = {r.id for r in roots if not r.is_damaged and (layers is None or r.id in layers)}
        while True:
            try:
                return super().query(cypher, parameters, sound)
            except DamagedError as error:
                root, asked = error.root, f"{cypher} {parameters}".replace('"', "'")
                entry = index.of(root)
                names = [entry.name, *([root.id] if root.label == "Run" else entry.layer_ids)]
                if layers is not None or any(f"'{name}'" in asked for name in names):
                    raise
                notice(f"Left out of this answer: {error}")
                sound.remove(root.id)

    def blob(self, layer: str, name: str) -> bytes:
        with self._tables() as tables:
            return tables.blob(layer, name)

    @contextmanager
    def answer(
        self, cypher: str, parameters: Mapping[str, Any], layers: Collection[str] | None = None
    ) -> Iterator[Answer]:
        # Only a query needs the engine.
        from graphclust.stores.embedded.projection import Projection
        from graphclust.stores.embedded.querying import Query

        query = Query(cypher, parameters)
        with self._tables() as tables:
            projection = self._idle.pop() if self._idle else Projection()
            projection.load(cypher, query.texts, tables, layers)
        try:
            yield query.run(projection)
        finally:
            self._idle.append(projection)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._connection:
                self._connection.close()
            while self._idle:
                self._idle.pop().engine.close()

    @contextmanager
    def _tables(self, *, write: bool = False) -> Iterator[Tables]:
        """The tables, in a transaction. A read inside a change joins that change's."""
        with self._lock, explained(self.location):
            if self._is_closed:
                raise StoreError(f"The store {self.location} has been closed. Open it again.")
            if not self._connection:
                create = write or self.path.exists()
                self._connection = open_file(self.path, self.location, create=create)
            is_inside = self._connection.in_transaction
            with nullcontext() if is_inside else transaction(self._connection, write=write):
                found = format_of(self._connection, self.location)
                version = self._connection.execute("PRAGMA data_version").get
                if (write and found < FORMAT) or not self._last or self._last[0] != version:
                    self._last = version, self._tables_of(found, write)
                try:
                    yield self._last[1]
                finally:
                    if write:  # It may be rolled back.
                        self._last = None

    def _tables_of(self, found: int, write: bool) -> Tables:
        assert self._connection
        if found == FORMAT:
            return Tables(self._connection)
        from graphclust.stores.migrations.graphqlite import GraphQLiteTables
        from graphclust.stores.migrations.unchecked import UncheckedTables

        earlier = (GraphQLiteTables if found == 1 else UncheckedTables)(self._connection)
        if not write:
            return earlier
        with phase("Upgrading the store"):
            self._connection.execute(f"UPDATE graphclust_format SET version = {FORMAT}")
            return earlier.migrate()
