"""The embedded store. A change is one SQLite transaction."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import apsw
import pandas as pd

from graphclust.errors import StoreError
from graphclust.stores.base import FORMAT, Change, ConflictError, Root, Store
from graphclust.stores.embedded.file import explained, open_file, transaction
from graphclust.stores.embedded.querying import run_query
from graphclust.stores.embedded.writing import add_layer, graph_size, remove_layer

# The planner's statistics cost a pass over the whole graph, so small additions go without.
_GROWTH_THAT_NEEDS_STATISTICS = 1.1


class EmbeddedStore(Store):
    def __init__(self, location: str, *, create: bool) -> None:
        self.location = location
        self._connection = open_file(location, create=create)

    def change(self, plan: Callable[[list[Root]], Change]) -> None:
        with self._using() as connection, transaction(connection, write=True):
            change = plan(self.roots())
            if change.add:
                connection.execute("UPDATE graphclust_format SET version = ?", (FORMAT,))
            for removed in change.remove:
                remove_layer(connection, removed)
            size = graph_size(connection)
            for layer in change.add:
                add_layer(connection, layer)
            if graph_size(connection) > size * _GROWTH_THAT_NEEDS_STATISTICS:
                connection.execute("ANALYZE")

    def roots(self) -> list[Root]:
        rows = self._select("SELECT label, id, properties FROM graphclust_layers")
        return [Root(label, id_, json.loads(properties)) for label, id_, properties in rows]

    def node_bytes(self, layer: str, name: str) -> dict[str, bytes]:
        return dict(
            self._select(
                """SELECT ids.value, data FROM graphclust_layers AS layers
                   CROSS JOIN graphclust_bytes AS bytes
                       ON bytes.node_id BETWEEN first_node AND last_node AND name = ?
                   CROSS JOIN node_props_text AS ids ON ids.node_id = bytes.node_id
                       AND key_id = (SELECT id FROM property_keys WHERE key = 'id')
                   WHERE layers.id = ?""",
                name,
                layer,
            )
        )

    def blob(self, layer: str, name: str) -> bytes:
        pieces = self._select(
            "SELECT data FROM graphclust_blobs WHERE layer = ? AND name = ? ORDER BY piece",
            layer,
            name,
        )
        if not pieces:
            raise ConflictError
        return b"".join(data for (data,) in pieces)

    def query(self, cypher: str, parameters: Mapping[str, Any]) -> pd.DataFrame:
        with self._using() as connection, transaction(connection, write=False):
            # Take the read lock here: the extension would report a busy store as a bad query.
            connection.execute("SELECT version FROM graphclust_format").fetchall()
            return run_query(connection, cypher, parameters)

    def close(self) -> None:
        self._connection.close()

    def _select(self, sql: str, *values: str) -> list[Any]:
        with self._using() as connection:
            return connection.execute(sql, values).fetchall()

    @contextmanager
    def _using(self) -> Iterator[apsw.Connection]:
        if not self._connection:
            raise StoreError(f"The store {self.location} has been closed. Open it again.")
        with explained(self.location):
            yield self._connection
