"""Millions of links through the whole command: from a file at two sizes, and from Neo4j."""

import os
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from neo4j import GraphDatabase

SIZES = (100_000, 1_000_000)
_BLOCKS = ("-m", "graphclust", "cluster", "--algorithm", "blocks")
_PLAIN_QUERIES = {
    "a record a link": "MATCH (c:Client)-[r]-(t) RETURN c.name, type(r), elementId(t), t.name",
    "a record a node": "MATCH (c:Client) "
    "RETURN c.name, [(c)-[r]-(t) | [type(r), elementId(t), t.name]]",
}


def run() -> None:
    with TemporaryDirectory() as name:
        _from_a_file(Path(name))
        _from_neo4j(Path(name))


def _from_a_file(folder: Path) -> None:
    from benchmarks.harness import in_process, print_table
    from graphclust.datasets import make_rings

    rows, file = [], folder / "links.csv"
    for n_rows in (1000, *SIZES):  # The first compiles the kernels.
        links, _ = make_rings(n_rows)
        links[["client", "thing"]].to_csv(file, index=False)
        store = folder / f"{n_rows}.db"
        seconds, peak = in_process(*_BLOCKS, file, "--group-by", "client", "--store", store)
        rows.append({"rows": n_rows, "links": len(links), "seconds": seconds, "peak (GB)": peak})
    rows = [row | {"times the smaller": row["seconds"] / rows[1]["seconds"]} for row in rows[1:]]
    print_table("From a CSV file of links to stored blocks", rows)


def _from_neo4j(folder: Path) -> None:
    from benchmarks.harness import in_process, print_table
    from benchmarks.neo4j_store import server
    from graphclust.datasets import make_rings
    from graphclust.stores.neo4j import synthetic
    from graphclust.stores.neo4j.connection import Connection
    from graphclust.table.origin import Address

    links, _ = make_rings(SIZES[0])
    with server(folder / "neo4j") as uri:
        with closing(Connection(Address(uri, ""))) as connection:
            synthetic.write_links(connection, links)
        plain = {how: in_process(__file__, uri, query)[0] for how, query in _PLAIN_QUERIES.items()}
        nodes = (uri, "--nodes", "Client", "--via", "*", "--store")
        commands = {
            "only reading": ("-m", "graphclust", "columns", *nodes, folder / "graph.db"),
            "blocks, stored in a file": (*_BLOCKS, *nodes, folder / "graph.db"),
            "blocks, stored in Neo4j and linked": (*_BLOCKS, *nodes, uri, "--write-links"),
        }
        seconds = {f"plain driver, {how}": each for how, each in plain.items()}
        seconds |= {job: in_process(*command)[0] for job, command in commands.items()}
    fastest = min(plain.values())
    rows = [{"job": job, "seconds": each, "ratio": each / fastest} for job, each in seconds.items()]
    print_table(f"{SIZES[0]:,} nodes with {len(links):,} links in Neo4j", rows)


def _with_the_plain_driver(uri: str, query: str) -> None:
    """The least that a script would do: it keeps the records, and makes nothing of them."""
    auth = ("neo4j", os.environ["NEO4J_PASSWORD"])
    with GraphDatabase.driver(uri, auth=auth) as driver, driver.session(fetch_size=20_000) as one:
        one.run(query).values()


if __name__ == "__main__":
    _with_the_plain_driver(*sys.argv[1:])
