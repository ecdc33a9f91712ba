"""The Neo4j back end, through the official driver."""

from graphclust.stores.neo4j.store import Neo4jStore

__all__ = ["Neo4jStore"]
