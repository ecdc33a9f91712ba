"""Opening the SQLite file, and saying in plain words what went wrong with it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import apsw
import graphqlite

from graphclust.errors import StoreError
from graphclust.progress import notice
from graphclust.stores.base import FORMAT, check_format
from graphclust.stores.embedded.functions import replace_functions

BUSY_SECONDS = 60
_TRIES_A_SECOND = 50
_CACHE_KIBIBYTES = 64 * 1024
_STEPS_BETWEEN_SIGNAL_CHECKS = 100_000

# GraphQLite adds its own tables, and keeps its own version in `user_version`.
_TABLES = """
CREATE TABLE graphclust_format (version INTEGER NOT NULL);
CREATE TABLE graphclust_layers (
    id TEXT PRIMARY KEY, label TEXT NOT NULL, properties TEXT NOT NULL,
    first_node INTEGER NOT NULL, last_node INTEGER NOT NULL,
    first_edge INTEGER NOT NULL, last_edge INTEGER NOT NULL
);
CREATE TABLE graphclust_blobs (
    layer TEXT NOT NULL, name TEXT NOT NULL, piece INTEGER NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (layer, name, piece)
);
CREATE TABLE graphclust_bytes (
    node_id INTEGER NOT NULL, name TEXT NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (node_id, name)
);
"""

# Its queries reach a relationship from a node, never from a type or a property, and these indexes
# would nearly double a relationship's cost. It insists on their names, so they stay, empty.
_UNUSED_INDEXES = {
    "idx_edges_type": "edges (type)",
    "idx_edge_props_int_key_value": "edge_props_int (key_id)",
    "idx_edge_props_real_key_value": "edge_props_real (key_id)",
    "idx_edge_props_text_key_value": "edge_props_text (key_id)",
}

_NO_STORE = "There is no store at {}. Load a table first, or name a store with --store."
_NOT_A_STORE = "{} is not a graphclust store. Name another file with --store."
_NO_ROOM = "{} could not be read or written; is the disk full? Nothing was changed."
_FAILURES: dict[type[apsw.Error], str] = {
    apsw.BusyError: "The store {} is busy with another command. Try again when that has ended.",
    apsw.CantOpenError: "Cannot open {}. Check that it is a file, in a folder that you can use.",
    apsw.CorruptError: "The store {} is damaged. Restore a backup, or load into a new --store.",
    apsw.FullError: _NO_ROOM,
    apsw.IOError: _NO_ROOM,
    apsw.NotADBError: _NOT_A_STORE,
    apsw.ReadOnlyError: "The store {} is read-only. Make it writable, or choose another --store.",
}


def open_file(location: str, *, create: bool) -> apsw.Connection:
    """Connect to a store. A file that holds anything else is left as it is."""
    path = Path(location).expanduser().absolute()
    if not (create or path.exists()):
        raise StoreError(_NO_STORE.format(location))
    # SQLite takes a file of one byte for an empty one, and would write over it.
    if path.is_file() and path.stat().st_size == 1:
        raise StoreError(_NOT_A_STORE.format(location))
    with explained(location):
        connection = apsw.Connection(str(path))
        try:
            _prepare(connection, location, create)
        except BaseException:
            connection.close()
            raise
    return connection


@contextmanager
def explained(location: str) -> Iterator[None]:
    """Turn the failures that a user can mend into `StoreError`s."""
    try:
        yield
    except tuple(_FAILURES) as error:
        raise StoreError(_FAILURES[type(error)].format(location)) from error


@contextmanager
def transaction(connection: apsw.Connection, *, write: bool) -> Iterator[None]:
    """A transaction. A writer takes its lock at the start, so that two never deadlock."""
    try:
        connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


def _prepare(connection: apsw.Connection, location: str, create: bool) -> None:
    connection.set_busy_handler(_wait)
    connection.pragma("cache_size", -_CACHE_KIBIBYTES)
    # Python sees Ctrl-C only while it runs, so let it run now and then.
    connection.set_progress_handler(lambda: False, _STEPS_BETWEEN_SIGNAL_CHECKS)
    if not _table_names(connection):
        if not create:
            raise StoreError(_NO_STORE.format(location))
        # With this, a drop gives its space back to the disk.
        connection.pragma("auto_vacuum", "FULL")
        with transaction(connection, write=True):
            if not _table_names(connection):
                _make_tables(connection)
                return
    if "graphclust_format" not in _table_names(connection):
        raise StoreError(_NOT_A_STORE.format(location))
    check_format(connection.execute("SELECT version FROM graphclust_format").get, location)
    _load_cypher(connection)


def _make_tables(connection: apsw.Connection) -> None:
    connection.execute(f"{_TABLES} INSERT INTO graphclust_format VALUES ({FORMAT})")
    _load_cypher(connection)
    for name, columns in _UNUSED_INDEXES.items():
        connection.execute(f"DROP INDEX {name}; CREATE INDEX {name} ON {columns} WHERE FALSE")


def _table_names(connection: apsw.Connection) -> list[str]:
    return [name for (name,) in connection.execute("SELECT name FROM sqlite_schema")]


def _load_cypher(connection: apsw.Connection) -> None:
    connection.enable_load_extension(True)
    connection.load_extension(graphqlite.loadable_path())
    connection.enable_load_extension(False)
    replace_functions(connection)


def _wait(tries: int) -> bool:
    if tries == 2 * _TRIES_A_SECOND:
        notice("Waiting for another command to finish with the store.")
    time.sleep(1 / _TRIES_A_SECOND)
    return tries < BUSY_SECONDS * _TRIES_A_SECOND
