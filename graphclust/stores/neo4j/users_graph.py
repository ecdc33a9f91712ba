"""What can be asked about the nodes and relationships that a user keeps beside ours."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from graphclust.errors import InputError
from graphclust.stores.base import VECTOR_LENGTH
from graphclust.stores.neo4j import links
from graphclust.stores.neo4j.connection import Connection, escaped
from graphclust.stores.neo4j.querying import plain
from graphclust.stores.neo4j.scanning import scan, theirs
from graphclust.table.limits import check_shape
from graphclust.wording import suggest

# So many values of a property are looked at, to tell its type.
_SAMPLE = 1000
_CELLS_AT_ONCE = 50_000
_WRITTEN = """
MATCH (note:GraphClustNote) WHERE note.property IS NOT NULL
RETURN DISTINCT note.property, note.labels
"""
_KEYS = " UNWIND keys(n) AS key RETURN DISTINCT key"
# Of a vector, only enough is sent to know it by. A date that Python may not hold is sent as text.
_VALUES = f"""
[value IN [key IN $keys | n[key]] |
 CASE WHEN value IS :: LIST<FLOAT> THEN value[..{VECTOR_LENGTH}]
      WHEN value IS :: DATE | LOCAL DATETIME | ZONED DATETIME
          THEN CASE WHEN 1 < value.year < 9999 THEN value ELSE toString(value) END
      ELSE value END]
"""


class UsersGraph:
    """The user's part of a database. Only `write_back` and `links` ever change it."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def labels_in(self, text: str) -> tuple[str, ...]:
        """A label, or several as in ``A:B``. Some node must have them all."""
        known = [each for [each] in self.connection.read("CALL db.labels()")]
        labels = (text,) if text in known else tuple(text.removeprefix(":").split(":"))
        for label in labels:
            if not (label in known and self._any(theirs([label]))):
                others = [each for each in known if self._any(theirs([each]))]
                raise InputError(
                    f"No node of yours has the label {label!r}. {suggest(label, others)}"
                )
        if not self._any(theirs(labels)):
            raise InputError(f"No node of yours has all of the labels {text!r}. Give fewer.")
        return labels

    @contextmanager
    def nodes(self, labels: Sequence[str]) -> Iterator[Iterator[tuple[str, dict[str, Any]]]]:
        """Each node with some labels: its element id, and its properties as a query gives them."""
        keys = [key for [key] in self.connection.read(theirs(labels) + _KEYS)]
        check_shape(0, len(keys))
        batch, cells = _CELLS_AT_ONCE // (len(keys) + 1), f"[elementId(n)] + {_VALUES}"
        with scan(self.connection, labels, cells, batch, {"keys": keys}) as rows:
            yield ((id_, plain(dict(zip(keys, row, strict=True)))) for id_, *row in rows)

    def database_id(self) -> str:
        return str(self.connection.read("CALL db.info() YIELD id")[0][0])

    def linked_runs(self) -> dict[str, bool]:
        """The runs that have links to these nodes, each with whether all were written."""
        return links.linked_runs(self.connection)

    def uses(self, word: str) -> bool:
        """Whether it is a label, or a type of relationship, of the user's."""
        return any(map(self._any, _matches(word)))

    def types_of(self, word: str, name: str) -> set[str]:
        """The Cypher types of a property, on what has a label or a type; without one, any node."""
        sample = f"AND n[$name] IS NOT NULL WITH n LIMIT {_SAMPLE} RETURN valueType(n[$name])"
        rows = (self.connection.read(f"{each} {sample}", name=name) for each in _matches(word))
        return {kind.removesuffix(" NOT NULL") for found in rows for [kind] in found}

    def written_properties(self, labels: Collection[str] | None = None) -> set[str]:
        """The properties that graphclust has set on nodes with any of some labels, or on any."""
        return {
            name
            for name, written in self.connection.read(_WRITTEN)
            if labels is None or any(self._any(theirs([label, *written])) for label in labels)
        }

    def check_writable(self) -> None:
        """Refuse a database that takes no writes from this user. The trial is rolled back."""
        with self.connection.session() as session, session.begin_transaction() as trial:
            trial.run("CREATE ()").consume()
            trial.rollback()

    def _any(self, match: str) -> bool:
        return bool(self.connection.read(f"{match} RETURN 1 LIMIT 1"))


def _matches(word: str) -> list[str]:
    if not word:
        return [theirs([])]
    link = f"MATCH (a)-[n:{escaped(word)}]->(b) WHERE NOT (a:GraphClust AND b:GraphClust)"
    return [theirs([word]), link]
