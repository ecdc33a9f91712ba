"""The embedded store. A change is one SQLite transaction."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphclust.errors import StoreError
from graphclust.progress import phase
from graphclust.stores.base import FORMAT, Answer, Change, Root, Store
from graphclust.stores.embedded.file import explained, format_of, open_file, transaction
from graphclust.stores.embedded.tables import Tables

if TYPE_CHECKING:
    from graphclust.stores.embedded.projection import Projection


class EmbeddedStore(Store):
    """Threads share its one connection, a transaction at a time."""

    def __init__(self, location: str, *, create: bool) -> None:
        self.location, self.path = location, Path(location).expanduser().absolute()
        self._connection = open_file(self.path, location, create=create)
        self._lock = threading.RLock()
        self._projection: Projection | None = None

    def change(self, plan: Callable[[list[Root]], Change]) -> None:
        with self._tables(write=True) as tables:
            change = plan(tables.roots())
            for removed in [*change.remove, *(layer.root.id for layer in change.restore)]:
                tables.remove(removed)
            for layer in chain(change.restore, change.add):
                tables.add(layer)
            for amendment in change.amend:
                tables.amend(amendment)

    def roots(self) -> list[Root]:
        with self._tables() as tables:
            return tables.roots()

    def node_bytes(self, layer: str, name: str) -> dict[str, bytes]:
        with self._tables() as tables:
            return tables.node_bytes(layer, name)

    def node_values(self, layer: str, label: str, name: str) -> dict[str, Any]:
        with self._tables() as tables:
            return tables.node_values(layer, label, name)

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
            last = self._projection or Projection()
            projection = self._projection = last.for_query(cypher, tables, layers)
        yield query.run(projection)

    def close(self) -> None:
        with self._lock:
            self._connection.close()
            self._projection = None

    @contextmanager
    def _tables(self, *, write: bool = False) -> Iterator[Tables]:
        """The tables, in a transaction. A read inside a change joins that change's."""
        with self._lock, explained(self.location):
            if not (connection := self._connection):
                raise StoreError(f"The store {self.location} has been closed. Open it again.")
            is_inside = connection.in_transaction
            with nullcontext() if is_inside else transaction(connection, write=write):
                if format_of(connection, self.location) == FORMAT:
                    yield Tables(connection)
                    return
                from graphclust.stores.migrations.graphqlite import GraphQLiteTables

                if write:
                    with phase("Upgrading the store"):
                        tables = GraphQLiteTables(connection).migrate()
                    yield tables
                else:
                    yield GraphQLiteTables(connection)
