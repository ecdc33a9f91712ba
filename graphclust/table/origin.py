"""Where in a graph a table came from."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple


class Address(NamedTuple):
    """A server, and a database on it. The server's default database has no name."""

    location: str
    database: str


@dataclass(frozen=True)
class Origin:
    """The label or the query that gave the rows, at ``address`` or else in the data set's store.

    If it is known, their id is the property ``key`` of the nodes that have all of ``labels``.
    ``via`` has the types of relationship that became columns, as they were given. ``database_id``
    is what the database at ``address`` calls itself.
    """

    nodes: str | None
    cypher: str | None
    labels: tuple[str, ...] = ()
    key: str = ""
    address: Address | None = None
    via: tuple[str, ...] = ()
    database_id: str = field(default="", compare=False)

    @property
    def words(self) -> str:
        return ":".join(self.labels)

    def keyed_by(self, column: str | None) -> "Origin":
        """For rows with another id. Without its answer, a query does not show whose that is."""
        if not (self.nodes and column):
            return replace(self, labels=(), key="")
        return replace(self, labels=self.labels or tuple(self.nodes.split(":")), key=column)
