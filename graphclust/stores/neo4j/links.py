"""The relationships between a run's clusters and the user's nodes.

They belong to the run: each has its id as ``run``, by which `removing` tells them from the user's.
The run's ledger says whether they are all written, and which nodes they were written among.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from neo4j.exceptions import DriverError, Neo4jError

from graphclust.stores.neo4j.adding import BATCH_ROWS
from graphclust.stores.neo4j.connection import Connection
from graphclust.stores.neo4j.write_lock import Statement, WriteLock
from graphclust.threads import spans

_PATTERNS = {
    "IN_CLUSTER": "(n)-[link:IN_CLUSTER {run: $run}]->(cluster)",
    "SHARES": "(cluster)-[link:SHARES {run: $run}]->(n)",
}
LINK_TYPES = tuple(_PATTERNS)

_LEDGER = "MATCH (ledger:GraphClust {id: $run + '.layer'})"
_START = f"""
{_LEDGER} SET ledger.linked = coalesce(ledger.linked, false),
              ledger.linked_labels = $labels, ledger.linked_among = $n_nodes
"""
_FINISH = f"{_LEDGER} SET ledger.linked = true"
_STATES = """
MATCH (ledger:GraphClustLayer {whole: true}) WHERE ledger.linked IS NOT NULL
RETURN ledger.root, ledger.linked
"""


class Links(NamedTuple):
    """Relationships of one type: each one's cluster, its node's element id, and its properties."""

    type: str
    clusters: Sequence[int]
    nodes: Sequence[str]
    properties: Mapping[str, Sequence[Any]]


class Result(NamedTuple):
    """How many of a type a run has, and the nodes that were deleted before they got theirs."""

    n_links: int
    gone: set[str]


@contextmanager
def keeping_ids(connection: Connection) -> Iterator[Callable[[], bool]]:
    """The server reuses no element id while a transaction from before its deletion is open.

    So this keeps one open. It gives a test of whether that has lasted.
    """
    with connection.session() as session:
        transaction = session.begin_transaction({"graphclust": "keeping ids"}, timeout=0)
        transaction.run("RETURN 1").consume()

        def has_lasted() -> bool:
            with suppress(DriverError, Neo4jError):
                return bool(transaction.run("RETURN 1").single())
            return False

        yield has_lasted
        with suppress(DriverError, Neo4jError):
            transaction.close()


def linked_runs(connection: Connection) -> dict[str, bool]:
    """The runs that have links, each with whether their writing came to its end."""
    return dict(map(tuple, connection.read(_STATES)))


def write_links(
    connection: Connection,
    lock: WriteLock,
    run: str,
    wanted: Sequence[Links],
    labels: Sequence[str],
    n_nodes: int,
) -> list[Result]:
    """Add those that are missing, so that a repeat finishes an interrupted write.

    ``n_nodes`` have the members' ``labels``.
    """
    lock.write(Statement(_START, {"run": run, "labels": list(labels), "n_nodes": n_nodes}))
    outcomes = [_add_missing(connection, lock, run, links) for links in wanted]
    lock.write(Statement(_FINISH, {"run": run}))
    lock.commit()
    return outcomes


def _add_missing(connection: Connection, lock: WriteLock, run: str, links: Links) -> Result:
    pattern = _PATTERNS[links.type]

    def stored() -> set[tuple[int, str]]:
        cypher = f"MATCH (cluster:GraphClust {{run: $run}}) MATCH {pattern} RETURN cluster.number"
        found = connection.read(f"{cypher}, collect(elementId(n))", run=run)
        return {(number, node) for number, nodes in found for node in nodes}

    present = stored()
    pairs = list(zip(links.clusters, links.nodes, strict=True))
    missing = [at for at, pair in enumerate(pairs) if pair not in present]
    row = ", ".join(f"{name}: $columns.{name}[i]" for name in links.properties)
    cypher = f"""
        WITH split($nodes, ',') AS nodes UNWIND range(0, size(nodes) - 1) AS i
        MATCH (n) WHERE elementId(n) = nodes[i]
        MATCH (cluster:GraphClust {{id: $run + '.' + toString($clusters[i])}})
        CREATE {pattern} SET link += {{{row}}}
    """
    for some in (missing[span] for span in spans(len(missing), BATCH_ROWS)):
        batch = {
            "run": run,
            "nodes": ",".join(links.nodes[at] for at in some),
            "clusters": [links.clusters[at] for at in some],
            "columns": {n: [cells[at] for at in some] for n, cells in links.properties.items()},
        }
        lock.write(Statement(cypher, batch))
        lock.commit()
    present = stored() if missing else present
    return Result(len(present), {node for _, node in set(pairs) - present})
