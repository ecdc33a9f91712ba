"""The embedded store: one SQLite file. kglite answers Cypher, from a graph built in memory."""

from graphclust.stores.embedded.store import EmbeddedStore as EmbeddedStore
