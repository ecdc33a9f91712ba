"""Going through all of a user's nodes that have some labels."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from graphclust.stores.neo4j.connection import Connection, escaped


def labelled(labels: Iterable[str]) -> str:
    return "".join(f":{escaped(each)}" for each in labels)


def theirs(labels: Iterable[str]) -> str:
    """The clause that matches the user's nodes with all of some labels."""
    return f"MATCH (n{labelled(labels)}) WHERE NOT n:GraphClust"


@contextmanager
def scan(
    connection: Connection,
    labels: Iterable[str],
    expression: str,
    batch: int,
    parameters: Mapping[str, Any],
) -> Iterator[Iterator[Any]]:
    """An expression's value for each node ``n``.

    A record holds a batch of them, as the driver spends more time on a record than on its values.
    """
    cypher = f"""
        {theirs(labels)} WITH collect(n) AS nodes
        UNWIND range(0, size(nodes) - 1, $batch) AS start
        RETURN [n IN nodes[start..start + $batch] | {expression}]
    """
    with connection.session(fetch_size=2) as session:
        result = session.run(cypher, {**parameters, "batch": batch})
        yield (value for [values] in result for value in values)
