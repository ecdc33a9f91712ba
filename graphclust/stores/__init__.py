"""The back ends, and which one a location means."""

import os
import re

from graphclust.errors import StoreError
from graphclust.stores.base import Store
from graphclust.table.origin import Address

DEFAULT_STORE = "graphclust.db"

_HOST = r"(localhost|\d+(\.\d+){3}|\[[\da-f:]+\]|[\w.-]+\.neo4j\.io|[\w.-]+(?=:\d))(:\d+(/\w+)?)?/?"
# An address that lacks its scheme or mistypes it, perhaps after a user and a password.
_MEANT_AS_ADDRESS = re.compile(
    rf"(neo4j|bolt)(\+ssc?|\+s)?(:|//).*|(?![a-z]:[\\/])[^/\\:]*:.*@.*|(?![./~\\])(.*@)?{_HOST}",
    re.IGNORECASE | re.DOTALL,
)


def address_of(location: str) -> Address:
    """A server, with the database that the environment names."""
    return Address(location, os.environ.get("NEO4J_DATABASE", ""))


def connect(given: str | os.PathLike[str] | None, *, create: bool, lazily: bool = False) -> Store:
    """Open the Neo4j server at an address, or the embedded store in a file.

    ``lazily`` puts off creating the file until something is stored in it.
    """
    location = os.fspath(given or os.environ.get("GRAPHCLUST_STORE") or DEFAULT_STORE)
    if "://" in location:
        from graphclust.stores.neo4j import Neo4jStore

        return Neo4jStore(address_of(location))
    # A file of that name would report success, and may have a password in its name.
    if _MEANT_AS_ADDRESS.fullmatch(location.strip()):
        raise StoreError(
            "The store looks like a server's address, which must be neo4j://HOST[:PORT], with the "
            "password in NEO4J_PASSWORD. If it is a file, put ./ before its name."
        )
    from graphclust.stores.embedded import EmbeddedStore

    return EmbeddedStore(location, create=create, lazily=lazily)
