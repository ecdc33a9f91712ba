"""Writes a generated graph to a server, as nodes and relationships of the user's own."""

from typing import Any

import pandas as pd

from graphclust.errors import StoreError
from graphclust.progress import phase
from graphclust.stores.neo4j.connection import Connection, escaped
from graphclust.stores.neo4j.users_graph import UsersGraph
from graphclust.threads import spans

# A second label on every node, by which they can all be deleted.
MARK = "Synthetic"
REMOVAL = f"MATCH (n:{MARK}) CALL (n) {{ DETACH DELETE n }} IN TRANSACTIONS"

_BATCH = 10_000
_NODES = "UNWIND $rows AS row CREATE (n:{label}:{mark}) SET n = row RETURN elementId(n)"
_LINKS = """
UNWIND $rows AS row
MATCH (a) WHERE elementId(a) = row[0]
MATCH (b) WHERE elementId(b) = row[1]
CREATE (a)-[:{type}]->(b)
"""


def write_links(connection: Connection, links: pd.DataFrame) -> None:
    """Write lines of ``client``, ``kind`` and ``thing``. Other columns are the client's properties.

    A line of the kind "card" is ``(:Client {name})-[:USES_CARD]->(:Card {name})``.
    """
    kinds, graph = links["kind"].unique().tolist(), UsersGraph(connection)
    for label in (MARK, "Client", *map(str.title, kinds)):
        if graph.uses(label):
            removal = f" To remove a generated graph, run: {REMOVAL}" if label == MARK else ""
            raise StoreError(
                f"{connection.location} has {label} nodes, which a generated graph would mix "
                f"with. Choose another database.{removal}"
            )
    with phase("Writing the graph"):
        clients = links.drop(columns=["kind", "thing"]).drop_duplicates("client")
        client_ids = _create(connection, "Client", clients.rename(columns={"client": "name"}))
        for kind in kinds:
            own = links.loc[links["kind"] == kind, ["client", "thing"]].astype(str)
            things = pd.DataFrame({"name": own["thing"].unique()})
            thing_ids = _create(connection, kind.title(), things)
            ends = [[client_ids[a], thing_ids[b]] for a, b in own.itertuples(index=False)]
            _in_batches(connection, _LINKS.format(type=escaped(f"USES_{kind.upper()}")), ends)


def _create(connection: Connection, label: str, nodes: pd.DataFrame) -> dict[str, str]:
    """Returns each node's element id, by its name."""
    cypher = _NODES.format(label=escaped(label), mark=MARK)
    ids = _in_batches(connection, cypher, nodes.to_dict("records"))
    return dict(zip(nodes["name"], ids, strict=True))


def _in_batches(connection: Connection, cypher: str, rows: list[Any]) -> list[str]:
    with connection.session() as session:
        return [
            value
            for span in spans(len(rows), _BATCH)
            for value in session.run(cypher, rows=rows[span]).value()
        ]
