"""The embedded store: one SQLite file, with Cypher from the GraphQLite extension."""

from graphclust.stores.embedded.store import EmbeddedStore as EmbeddedStore
