"""Reaching a Neo4j server, and saying in one line why it failed."""

import asyncio
import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from neo4j import GraphDatabase, Record, Session
from neo4j.exceptions import AuthError, DriverError, Forbidden, Neo4jError

from graphclust.errors import StoreError
from graphclust.stores.base import Outcome
from graphclust.table.origin import Address
from graphclust.wording import shorten

CONNECT_SECONDS = 6
RETRY_SECONDS = 30
OLDEST_SERVER = (5, 26)

_ADDRESS = re.compile(r"(neo4j|bolt)(\+s|\+ssc)?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?/?", re.I)

# With no handler at all, Python would print the driver's account of each retry.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Connection:
    """One database on one server, with the credentials that the environment holds."""

    def __init__(self, address: Address, *, read_only: bool = False) -> None:
        """With ``read_only``, the server itself refuses every write."""
        _check_address(location := address.location)
        self.address, self.location, self._is_read_only = address, location, read_only
        self._username = os.environ.get("NEO4J_USERNAME") or "neo4j"
        self._database = address.database or None
        self._is_closed = False
        password = os.environ.get("NEO4J_PASSWORD")
        self._driver = GraphDatabase.driver(
            location,
            auth=(self._username, password) if password else None,
            connection_timeout=CONNECT_SECONDS,
            connection_acquisition_timeout=CONNECT_SECONDS,
            max_transaction_retry_time=RETRY_SECONDS,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )

    def check_server(self) -> None:
        """Connect once, with no retries, so that a wrong address or password is told at once."""
        with self.session(default_access_mode="READ") as session:
            agent = session.run("RETURN 1").consume().server.agent
        if tuple(map(int, re.findall(r"\d+", agent)[1:3])) < OLDEST_SERVER:
            oldest = ".".join(map(str, OLDEST_SERVER))
            raise StoreError(f"{self.location} runs {agent}. Use Neo4j {oldest} or later.")

    @contextmanager
    def session(self, **options: Any) -> Iterator[Session]:
        """A session that sees all that this connection wrote, on a cluster too."""
        with self._explaining_failures():
            if self._is_read_only:
                options["default_access_mode"] = "READ"
            options["bookmark_manager"] = self._driver.execute_query_bookmark_manager
            with self._driver.session(database=self._database, **options) as session:
                try:
                    yield session
                except BaseException:
                    # Closing would wait for the statement under way, even after Ctrl-C. The driver
                    # drops the connection of a cancelled session, and the server then stops it.
                    session.__exit__(asyncio.CancelledError, None, None)
                    raise

    def read(self, cypher: str, /, **parameters: Any) -> list[Record]:
        """Read from the server that takes the writes, since a replica may lag behind it."""
        with self.session() as session:
            execute = session.execute_read if self._is_read_only else session.execute_write
            return execute(lambda each: list(each.run(cypher, parameters)))

    def retried(self, work: Callable[[], Outcome]) -> Outcome:
        """Do again what an outage broke off, once the server is back.

        This is for results that are streamed, which the driver cannot retry itself.
        """
        try:
            return work()
        except (StoreError, DriverError) as error:
            cause = error.__cause__ if isinstance(error, StoreError) else error
            if not (isinstance(cause, DriverError) and cause.is_retryable()):
                raise
        self.read("RETURN 1")
        return work()

    def close(self) -> None:
        self._is_closed = True
        self._driver.close()

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        if self._is_closed:
            raise StoreError(f"The store {self.location} is closed. Open it again.")
        try:
            yield
        except AuthError:
            raise StoreError(
                f"{self.location} refused the user {self._username!r} with that password. "
                "Set NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None
        except Forbidden as error:
            raise StoreError(
                f"{self.location} refused the user {self._username!r}: {first_line(error)} "
                "graphclust's first write needs the role architect, or CREATE CONSTRAINT and "
                "CREATE INDEX. Every write needs the role publisher, or WRITE and NAME MANAGEMENT."
            ) from error
        except Neo4jError as error:
            if error.code == "Neo.ClientError.Database.DatabaseNotFound":
                raise StoreError(
                    f"{self.location} has no database {self._database!r}. "
                    "Correct NEO4J_DATABASE, or unset it."
                ) from None
            raise StoreError(f"Neo4j at {self.location} says: {first_line(error)}") from error
        except DriverError as error:
            raise StoreError(
                f"Cannot reach Neo4j at {self.location}. "
                "Check that the server runs, and its address and scheme."
            ) from error


def first_line(error: Neo4jError) -> str:
    """The server's message, without its excerpt of the query."""
    return shorten(str(error.message).partition("\n")[0], 300)


def escaped(name: str) -> str:
    """A label or a type as Cypher text. Unicode escapes are read even between backticks."""
    return "`{}`".format(name.replace("\\", "\\u005C").replace("`", "``"))


def _check_address(location: str) -> None:
    """These messages never repeat the location, which may hold a password."""
    if "@" in location:
        raise StoreError(
            "Leave the user and password out of the address. "
            "Set NEO4J_USERNAME and NEO4J_PASSWORD instead."
        )
    address = _ADDRESS.fullmatch(location)
    if not address or int((address[4] or ":0")[1:]) >= 2**16:
        raise StoreError(
            "A server's address must be neo4j://HOST[:PORT], or the same with bolt://, "
            "neo4j+s:// or bolt+s://. To choose a database, set NEO4J_DATABASE."
        )
