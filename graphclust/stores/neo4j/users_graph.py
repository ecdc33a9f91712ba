"""What can be asked about the nodes and relationships that a user keeps beside ours."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from graphclust.errors import InputError
from graphclust.stores.base import VECTOR_LENGTH, Answer
from graphclust.stores.neo4j.connection import Connection, escaped
from graphclust.stores.neo4j.querying import plain
from graphclust.stores.neo4j.scanning import scan, theirs
from graphclust.stores.neo4j.write_back import Given, WriteBack
from graphclust.table.limits import check_shape
from graphclust.table.origin import Origin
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
    """The user's part of a database. Only `write_back` leads to a change in it."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self.address = connection, connection.address

    @contextmanager
    def nodes(self, label: str) -> Iterator[Answer]:
        """The nodes with a label, of which there must be some, as a query would return them."""
        known = [each for [each] in self._connection.read("CALL db.labels()")]
        if not (label in known and self._any(theirs([label]))):
            others = [each for each in known if self._any(theirs([each]))]
            raise InputError(f"No node of yours has the label {label!r}. {suggest(label, others)}")
        keys = [key for [key] in self._connection.read(theirs([label]) + _KEYS)]
        check_shape(0, len(keys))
        batch = _CELLS_AT_ONCE // max(len(keys), 1)
        with scan(self._connection, [label], _VALUES, batch, {"keys": keys}) as rows:
            yield Answer(["n"], ([plain(dict(zip(keys, row, strict=True)))] for row in rows))

    def uses(self, word: str) -> bool:
        """Whether it is a label, or a type of relationship, of the user's."""
        return any(map(self._any, _matches(word)))

    def types_of(self, word: str, name: str) -> set[str]:
        """The Cypher types of a property, on what has a label or a type; without one, any node."""
        sample = f"AND n[$name] IS NOT NULL WITH n LIMIT {_SAMPLE} RETURN valueType(n[$name])"
        rows = (self._connection.read(f"{each} {sample}", name=name) for each in _matches(word))
        return {kind.removesuffix(" NOT NULL") for found in rows for [kind] in found}

    def written_properties(self, labels: Collection[str]) -> set[str]:
        """The properties that graphclust has set on nodes with any of some labels."""
        return {
            name
            for name, written in self._connection.read(_WRITTEN)
            if any(self._any(theirs([label, *written])) for label in labels)
        }

    def write_back(
        self,
        dataset: str,
        origin: Origin,
        keys: Sequence[str],
        name: str,
        given: Given,
        *,
        replace: bool,
    ) -> WriteBack:
        """Find the nodes with some keys, and check that a property may be set on them."""
        return WriteBack(self._connection, dataset, origin, keys, name, given, replace=replace)

    def _any(self, match: str) -> bool:
        return bool(self._connection.read(f"{match} RETURN 1 LIMIT 1"))


def _matches(word: str) -> list[str]:
    if not word:
        return [theirs([])]
    link = f"MATCH (a)-[n:{escaped(word)}]->(b) WHERE NOT (a:GraphClust AND b:GraphClust)"
    return [theirs([word]), link]
