"""Clustering a user's own nodes, beside the plain driver reading them and setting a property."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from neo4j import Driver, GraphDatabase

N_NODES = 100_000
BATCH = 20_000
_CREATE = """
UNWIND range($first, $first + $count - 1) AS i WITH i, i % 4 AS kind
WITH i, kind,
     [_ IN range(0, 5) | CASE WHEN rand() < 0.8 THEN kind ELSE toInteger(4 * rand()) END] AS x
CREATE (:Customer {
    code: i, plan: ['basic', 'family', 'pro', 'trial'][x[0]], channel: 'channel ' + x[1],
    region: 'region ' + x[2], device: 'device ' + x[3], visits: x[4], active: x[5] < 2,
    age: 20 + 10 * kind + toInteger(25 * rand()), spent: round(50 * kind + 90 * rand(), 2),
    joined: date('2018-01-01') + duration({days: 300 * kind + toInteger(900 * rand())})
})
"""
_UNSET = "MATCH (n:Customer) CALL (n) { REMOVE n.segment, n.plain } IN TRANSACTIONS"


def run() -> None:
    from benchmarks.harness import in_process, print_table
    from benchmarks.neo4j_store import server

    with TemporaryDirectory() as name, server(Path(name)) as uri, _driver(uri) as driver:
        add_customers(uri, N_NODES)
        command = "-m graphclust cluster --nodes Customer --id code --write-property segment"
        rows = []
        for turn in range(3):
            plain, _ = in_process(__file__, uri)
            with driver.session() as session:
                session.run(_UNSET).consume()
            ours, peak = in_process(*command.split(), "--store", uri, "--name", f"turn {turn}")
            with driver.session() as session:
                session.run(_UNSET).consume()
            times = {"driver (s)": plain, "command (s)": ours, "ratio": ours / plain}
            rows.append({"turn": turn + 1} | times | {"command's peak (GB)": peak})
    print_table(f"{N_NODES:,} nodes with ten properties, read and given a property", rows)


def add_customers(uri: str, n_nodes: int) -> None:
    with _driver(uri) as driver:
        driver.execute_query("CREATE INDEX IF NOT EXISTS FOR (n:Customer) ON n.code")
        held = driver.execute_query("MATCH (n:Customer) RETURN count(n)").records[0][0]
        for first in range(held, n_nodes, BATCH):
            driver.execute_query(_CREATE, first=first, count=min(BATCH, n_nodes - first))


def _driver(uri: str) -> Driver:
    return GraphDatabase.driver(uri, auth=("neo4j", os.environ["NEO4J_PASSWORD"]))


def _with_the_plain_driver(uri: str) -> None:
    """The least that a script would do: no table, no clusters and no checks, and with an index."""
    with _driver(uri) as driver, driver.session(fetch_size=BATCH) as session:
        nodes = session.run("MATCH (n:Customer) RETURN properties(n)").value()
        for start in range(0, len(nodes), BATCH):
            session.run(
                "UNWIND $rows AS row MATCH (n:Customer {code: row[0]}) SET n.plain = row[1]",
                rows=[[each["code"], each["visits"]] for each in nodes[start : start + BATCH]],
            ).consume()


if __name__ == "__main__":
    _with_the_plain_driver(sys.argv[1])
