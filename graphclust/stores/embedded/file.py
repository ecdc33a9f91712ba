"""Opening the SQLite file, and saying in plain words what went wrong with it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import apsw

from graphclust.errors import StoreError
from graphclust.progress import notice
from graphclust.stores.base import BUSY, BUSY_SECONDS, FORMAT, NOTICE_SECONDS, WAITING, check_format
from graphclust.stores.embedded.catalogue import CONTENTS_TABLE, LAYERS_TABLE

_TRIES_A_SECOND = 50
_CACHE_KIBIBYTES = 64 * 1024
# Nearly all of a store is long blobs, which larger pages take with fewer writes.
_PAGE_BYTES = 16 * 1024

_FORMAT_TABLE = f"""
CREATE TABLE graphclust_format (version INTEGER NOT NULL);
INSERT INTO graphclust_format VALUES ({FORMAT});
"""

_NO_STORE = "There is no store at {}. Load a table first, or name a store with --store."
_NOT_A_STORE = "{} is not a graphclust store. Name another file with --store."
_NO_ROOM = "{} could not be read or written; is the disk full? Nothing was changed."
_DAMAGED = "The store {} is damaged. Restore a backup, or load into a new --store."
_FAILURES: dict[type[apsw.Error], str] = {
    apsw.BusyError: BUSY,
    apsw.CantOpenError: "Cannot open {}. Check that it is a file, in a folder that you can use.",
    apsw.CorruptError: _DAMAGED,
    apsw.FullError: _NO_ROOM,
    apsw.IOError: _NO_ROOM,
    apsw.NotADBError: _NOT_A_STORE,
    apsw.ReadOnlyError: "The store {} is read-only. Make it writable, or choose another --store.",
    apsw.SQLError: _DAMAGED,  # One of our tables or columns is not there.
}


def open_file(path: Path, location: str, *, create: bool) -> apsw.Connection:
    """Connect to a store. A file that holds anything else is left as it is."""
    if not (create or path.exists()):
        raise StoreError(_NO_STORE.format(location))
    # SQLite takes a file of one byte for an empty one, and would write over it.
    if path.is_file() and path.stat().st_size == 1:
        raise StoreError(_NOT_A_STORE.format(location))
    # It will hold whole tables, so it is for its owner alone. SQLite says why if this fails.
    with suppress(OSError):
        if create and not path.exists():
            path.touch(0o600)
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
        if write:  # After a read that met a damaged row, SQLite would refuse to commit.
            connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


def format_of(connection: apsw.Connection, location: str) -> int:
    """Asked in each transaction, as another process may have migrated the file meanwhile."""
    version: int = connection.execute("SELECT version FROM graphclust_format").get
    check_format(version, location)
    return version


def _prepare(connection: apsw.Connection, location: str, create: bool) -> None:
    connection.set_busy_handler(_wait)
    connection.pragma("cache_size", -_CACHE_KIBIBYTES)
    # What is dropped is overwritten with zeros, and never passes through a temporary file.
    connection.pragma("secure_delete", True)
    connection.pragma("temp_store", "MEMORY")
    if not _table_names(connection):
        if not create:
            raise StoreError(_NO_STORE.format(location))
        connection.pragma("page_size", _PAGE_BYTES)
        # With this, a drop gives its space back to the disk.
        connection.pragma("auto_vacuum", "FULL")
        with transaction(connection, write=True):
            if not _table_names(connection):
                connection.execute(_FORMAT_TABLE + LAYERS_TABLE + CONTENTS_TABLE)
    if "graphclust_format" not in _table_names(connection):
        raise StoreError(_NOT_A_STORE.format(location))
    format_of(connection, location)


def _table_names(connection: apsw.Connection) -> list[str]:
    return [name for (name,) in connection.execute("SELECT name FROM sqlite_schema")]


def _wait(tries: int) -> bool:
    if tries == NOTICE_SECONDS * _TRIES_A_SECOND:
        notice(WAITING)
    time.sleep(1 / _TRIES_A_SECOND)
    return tries < BUSY_SECONDS * _TRIES_A_SECOND
