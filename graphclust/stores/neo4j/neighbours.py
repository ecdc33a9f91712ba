"""Reads what a user's nodes are linked to, in either direction, with a name for each neighbour."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from graphclust.errors import InputError, ParameterError
from graphclust.stores.neo4j.connection import Connection, escaped
from graphclust.stores.neo4j.scanning import labelled
from graphclust.wording import quoted, suggest

EVERY_TYPE = "*"

_NEIGHBOURS_AT_ONCE = 5000
# So many neighbours with the same labels are looked at, to choose the property that names them.
_SAMPLE = 1000
_LONGEST_NAME = 80
# First a name or a title. Then a property that tells them apart: text before numbers, words before
# ids, and short before long.
_RANK_PROPERTIES = f"""
WITH found[..{_SAMPLE}] AS sample UNWIND sample AS m UNWIND keys(m) AS key
WITH size(sample) AS n_sampled, key, toLower(key) AS word, m[key] AS value
WHERE value IS :: STRING | INTEGER | DATE AND NOT key IN $skipped
WITH key, word, n_sampled, count(DISTINCT value) AS n_distinct, max(value IS :: STRING) AS is_text,
     avg(size(toString(value))) AS length
ORDER BY word IN ['name', 'title'] DESC, 2 * n_distinct > n_sampled DESC, length > {_LONGEST_NAME},
         is_text DESC, word ENDS WITH 'name' DESC, word ENDS WITH 'id', n_distinct DESC, length, key
RETURN CASE WHEN $chosen IS NULL THEN collect(key) ELSE [$chosen] END AS keys
"""
_NAME = f"""
left(head([name IN [key IN keys | toStringOrNull(m[key])] WHERE trim(name) <> '']), {_LONGEST_NAME})
"""


class Batch(NamedTuple):
    """Some neighbours with the same labels. Most are named by the first of ``keys``.

    ``holders`` has, for each of them, the node at the other end of each of its relationships.
    """

    labels: list[str]
    keys: list[str]
    ids: list[str]
    names: list[str | None]
    holders: list[list[str]]


def types_of(
    connection: Connection, labels: Sequence[str], via: Sequence[str]
) -> dict[str, str | None]:
    """The types that ``via`` stands for, each with the property chosen by ``TYPE.PROPERTY``."""
    known = [each for [each] in connection.read("CALL db.relationshipTypes()")]
    used = sorted(t for t in known if connection.read(f"{_links(labels, t)} RETURN 1 LIMIT 1"))
    nodes = ":".join(labels)
    if not used:
        raise InputError(f"The {nodes} nodes have no relationships. Leave out --via.")
    types: dict[str, str | None] = dict.fromkeys(used if EVERY_TYPE in via else ())
    for given in (each for each in via if each != EVERY_TYPE):
        type_, _, key = (given, "", "") if given in used else given.partition(".")
        if type_ not in used:
            raise InputError(
                f"No {nodes} node has a relationship of the type {type_!r}. {suggest(type_, used)}"
            )
        if key:
            _check_property(connection, labels, type_, key)
            if types.get(type_):
                raise ParameterError(f"--via gives {quoted(type_)} two properties. Choose one.")
        types[type_] = key or types.get(type_)
    return dict(sorted(types.items()))


def neighbours(
    connection: Connection,
    labels: Sequence[str],
    type_: str,
    chosen: str | None,
    skipped: Collection[str],
) -> Iterator[Batch]:
    """Each neighbour once. It is named by the ``chosen`` property, or by any not ``skipped``.

    A record holds a batch of them, as the driver spends more time on a record than on its values.
    """
    holders = f"(m)-[:{escaped(type_)}]-(n{labelled(labels)}) WHERE NOT n:GraphClust | elementId(n)"
    cypher = f"""
        {_links(labels, type_)} WITH DISTINCT m WITH labels(m) AS labels, collect(m) AS found
        CALL (found) {{ {_RANK_PROPERTIES} }}
        UNWIND range(0, size(found) - 1, $batch) AS start
        WITH labels, keys, found[start..start + $batch] AS some
        RETURN labels, keys, [m IN some | elementId(m)], [m IN some | {_NAME}],
               [m IN some | [{holders}]]
    """
    with connection.session(fetch_size=2) as session:
        records = session.run(cypher, chosen=chosen, skipped=[*skipped], batch=_NEIGHBOURS_AT_ONCE)
        yield from map(Batch._make, records)


def _links(labels: Sequence[str], type_: str) -> str:
    """What leads to a node of ours, such as IN_CLUSTER, is never the user's data."""
    pattern = f"(n{labelled(labels)})-[:{escaped(type_)}]-(m)"
    return f"MATCH {pattern} WHERE NOT n:GraphClust AND NOT m:GraphClust"


def _check_property(connection: Connection, labels: Sequence[str], type_: str, key: str) -> None:
    links = _links(labels, type_)
    if not connection.read(f"{links} AND m[$key] IS NOT NULL RETURN 1 LIMIT 1", key=key):
        keys = f"{links} WITH DISTINCT m LIMIT {_SAMPLE} UNWIND keys(m) AS key RETURN DISTINCT key"
        known = [each for [each] in connection.read(keys)]
        advice = suggest(key, known) if known else "They have no properties."
        raise InputError(f"No neighbour by {quoted(type_)} has the property {key!r}. {advice}")
