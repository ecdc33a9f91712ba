"""A graph is read from one address, and its clusters are kept in another store."""

import os
import re
from pathlib import Path

import pandas as pd
import pytest
from neo4j import GraphDatabase

import graphclust as gc
from graphclust.errors import GraphClustError, StoreError
from graphclust.stores import address_of
from graphclust.stores.neo4j.connection import Connection
from graphclust.workspace import write_back
from tests.stores import test_own_nodes
from tests.stores.test_own_nodes import (
    CUSTOMERS,
    WITH_PURCHASES,
    N,
    add_customers,
    assert_planted,
    segments,
    theirs,
)

server = test_own_nodes.server


def last_transaction(server):
    """A bookmark, which holds the id of the last transaction that wrote."""
    with (
        GraphDatabase.driver(server.uri, auth=server.auth) as driver,
        driver.session(database=server.database) as session,
    ):
        session.run("RETURN 1").consume()
        return session.last_bookmarks().raw_values


def state_of(server):
    """All that a write could change."""
    return [
        server.run(each)
        for each in (
            "MATCH (n) RETURN elementId(n) AS id, labels(n), properties(n) ORDER BY id",
            "MATCH ()-[r]->() RETURN elementId(r) AS id, properties(r) ORDER BY id",
            "SHOW CONSTRAINTS YIELD name",
            "SHOW INDEXES YIELD name",
            "CALL db.labels()",
            "CALL db.propertyKeys()",
        )
    ]


def test_reading_changes_nothing_on_the_server(server, graphclust):
    before, transaction = state_of(server), last_transaction(server)
    graphclust("columns", server.uri, "--nodes", "Customer")
    assert not Path("graphclust.db").exists()
    graphclust("load", server.uri, "--cypher", WITH_PURCHASES, "--records")
    graphclust("compare", server.uri, "--nodes", "Customer", "--id", "code", "--algorithm", "click")
    graphclust("cluster", server.uri, "--nodes", "Customer", "--id", "code", "--output", "rows.csv")
    assert (state_of(server), last_transaction(server)) == (before, transaction)
    add_customers(server, [N])
    assert last_transaction(server) != transaction
    rows = pd.read_csv("rows.csv")
    assert_planted(dict(zip(rows["code"], rows["cluster"], strict=True)))
    assert [each["name"] for each in graphclust("list", "--json")["datasets"]] == [
        "query",
        "Customer",
    ]
    assert os.environ["NEO4J_PASSWORD"].encode() not in Path("graphclust.db").read_bytes()


def test_the_server_itself_refuses_a_readers_writes(server):
    connection = Connection(address_of(server.uri), read_only=True)
    with pytest.raises(StoreError, match="read access mode"):
        connection.read(CUSTOMERS + "SET c.touched = true")
    connection.close()


def test_a_property_goes_to_the_graph_that_was_read(server, graphclust, monkeypatch):
    before = theirs(server, "segment")
    graphclust(*f"cluster {server.uri} --nodes Customer --id code --write-property segment".split())
    assert_planted(segments(server))
    assert theirs(server, "segment") == before
    assert not server.run("MATCH (n:GraphClust:Dataset) RETURN n")
    add_customers(server, range(N, N + 9))
    monkeypatch.setenv("NEO4J_DATABASE", "another")
    assert graphclust("write-property", "Customer", "kind", "--json")["nodes"] == N
    assert server.uri in graphclust("write-property", "Customer", "segment", "--refresh").err
    assert_planted(segments(server))


def test_a_stores_word_alone_sends_no_password_to_another_machine(server, graphclust, monkeypatch):
    assert not write_back._ON_THIS_MACHINE.fullmatch("neo4j://localhost.example.com")
    monkeypatch.setattr(write_back, "_ON_THIS_MACHINE", re.compile("no address"))
    graphclust(*f"cluster {server.uri} --nodes Customer --id code --write-property segment".split())
    before = last_transaction(server)
    for line in ("write-property Customer kind", "cluster Customer --write-property kind"):
        assert "--source" in graphclust(*line.split(), status=1).err
    assert last_transaction(server) == before
    assert (
        graphclust("write-property", "Customer", "kind", "--source", server.uri, "--json")["nodes"]
        == N
    )


@pytest.mark.parametrize("part", [{"nodes": "Customer"}, {"cypher": WITH_PURCHASES}])
def test_a_codebook_names_the_key(server, tmp_path, part):
    server.run(CUSTOMERS + "SET c.key = c.code / 2.0")
    codebook = pd.DataFrame({"column": ["key", "code"], "role": ["id", "ignored"]})
    with gc.open_store(tmp_path / "store.db") as store:
        store.cluster(source=server.uri, codebook=codebook, write_property="segment", **part)
    assert_planted(segments(server))


def test_a_stored_data_set_can_get_another_key(server, tmp_path):
    server.run(CUSTOMERS + "SET c.backwards = $n - 2 - c.code", n=N)
    codebook = pd.DataFrame({"column": ["code", "backwards"], "role": ["id", "ignored"]})
    write = {"codebook": codebook, "replace": True, "write_property": "segment"}
    with gc.open_store(tmp_path / "store.db") as store:
        store.load(server.uri, nodes="Customer", id="backwards")
        store.load(server.uri, cypher=WITH_PURCHASES, id="backwards")
        with pytest.raises(GraphClustError, match="Read the graph with that"):
            store.cluster("query", **write)
        run = store.cluster("Customer", **write)
        codes = store.table("Customer").columns[run.outline.names.index("code")].own_cells()
    assert segments(server) == dict(zip(codes.to_pylist(), run.labels.tolist(), strict=True))


def test_the_stores_own_address_is_its_own_graph(server):
    with gc.open_store(server.uri) as store:
        store.load(nodes="Customer")
        assert store.load(server.uri, nodes="Customer").reused


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("neo4j://me:hunter2@localhost --nodes A", "NEO4J_PASSWORD"),
        ("neo4j://localhost?password=hunter2 --nodes A", "must be neo4j://HOST"),
        ("neo4j://me:hunter2@localhost", "--nodes and --cypher"),
        ("me:hunter2@localhost --nodes A", "neo4j://HOST"),
        ("--nodes A", "Give your server as the source"),
    ],
)
def test_a_wrong_address_is_refused_before_any_connection(graphclust, line, words):
    refusal = graphclust("cluster", *line.split(), status=1).err
    assert words in refusal
    assert "hunter2" not in refusal
    assert not list(Path().iterdir())
