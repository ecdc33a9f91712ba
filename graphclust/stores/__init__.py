"""The back ends, and which one a location means."""

from graphclust.stores.base import Store


def connect(location: str, *, create: bool) -> Store:
    """Open the Neo4j server at an address, or the embedded store in a file."""
    if "://" in location:
        from graphclust.stores.neo4j import Neo4jStore

        return Neo4jStore(location)
    from graphclust.stores.embedded import EmbeddedStore

    return EmbeddedStore(location, create=create)
