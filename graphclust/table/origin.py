"""Where in a graph a table came from."""

from dataclasses import dataclass
from typing import NamedTuple


class Address(NamedTuple):
    """A server, and a database on it. The server's default database has no name."""

    location: str
    database: str


@dataclass(frozen=True)
class Origin:
    """The label or the query that gave the rows, at ``address`` or else in the data set's store.

    If it is known, their id is the property ``key`` of the nodes that have all of ``labels``.
    """

    nodes: str | None
    cypher: str | None
    labels: tuple[str, ...] = ()
    key: str = ""
    address: Address | None = None

    @property
    def words(self) -> str:
        return ":".join(self.labels)

    def keyed_by(self, column: str | None) -> "Origin":
        """For rows with another id. Without its answer, a query does not show whose that is."""
        labels, key = ((self.nodes,), column) if self.nodes and column else ((), "")
        return Origin(self.nodes, self.cypher, labels, key, self.address)
