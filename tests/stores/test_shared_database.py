"""A Neo4j database that others use too: their labels, their deletes, their locks and Ctrl-C."""

import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from make_format_sample import contents

import graphclust as gc
from graphclust.errors import QueryError, StoreError
from graphclust.output.tables import to_frame
from graphclust.stores import address_of
from graphclust.stores.neo4j import labels, write_lock
from graphclust.stores.neo4j.connection import Connection
from graphclust.stores.queries import named_queries
from tests.servers import TEST_LABEL
from tests.stores.samples import PET_OPTIONS, assert_same_run, graph_size, pets
from tests.stores.test_format import FORMAT_2, assert_format_1

RUNNING = "SHOW TRANSACTIONS YIELD currentQuery AS q WHERE q STARTS WITH $start RETURN q"


@pytest.fixture
def server(neo4j_server, neo4j_location, monkeypatch):
    monkeypatch.delenv(labels.SETTING, raising=False)
    return neo4j_server


@pytest.fixture
def store(server):
    with gc.open_store(server.uri) as workspace:
        yield workspace


def whole_graph(server):
    """Our nodes and relationships, without the ledgers' own records."""
    nodes = server.run(
        "MATCH (n:GraphClust) WHERE NOT n:GraphClustLayer "
        "RETURN labels(n) AS labels, properties(n) AS held ORDER BY n.id"
    )
    links = server.run(
        "MATCH (a:GraphClust)-[r]->(b) RETURN a.id, type(r), b.id, properties(r) AS r"
    )
    return [(set(each["labels"]), each["held"]) for each in nodes], sorted(
        json.dumps(each, sort_keys=True) for each in links
    )


def put_sample(server, number):
    """scripts/make_neo4j_sample.py dumped it from a real write. Plain Cypher puts it back."""
    sample = json.loads(Path(__file__).with_name(f"format{number}.neo4j.json").read_text("utf-8"))
    for node in sample["nodes"]:
        node["properties"] |= {name: bytes.fromhex(text) for name, text in node["bytes"].items()}
    server.run("UNWIND $nodes AS node CREATE (n:$(node.labels)) SET n = node.properties", **sample)
    server.run(
        """UNWIND $relationships AS each
           MATCH (a:GraphClust {id: each[0]}), (b:GraphClust {id: each[2]})
           CREATE (a)-[r:$(each[1])]->(b) SET r = each[3]""",
        **sample,
    )


def until(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


@contextmanager
def their_constraint(server):
    server.run("CREATE CONSTRAINT their_names FOR (a:Attribute) REQUIRE a.name IS UNIQUE")
    try:
        yield
    finally:
        server.run("DROP CONSTRAINT their_names")


def test_labels_in_use_stop_the_first_write_and_a_prefix_goes_on(store, server, monkeypatch):
    server.run(f"CREATE (:Record:{TEST_LABEL})")
    with their_constraint(server):
        words = r"Record \(1 node\), Attribute \(the constraint 'their_names'\).*PREFIX=Gc"
        with pytest.raises(StoreError, match=words):
            store.load(pets(), "pets")
        assert graph_size(store) == [0, 0]
        monkeypatch.setenv(labels.SETTING, "none")
        with pytest.raises(StoreError, match="their_names"):
            store.load(pets(), "pets")
        monkeypatch.setenv(labels.SETTING, "Gc")
        store.load(pets(), "twin", **PET_OPTIONS)
        monkeypatch.delenv(labels.SETTING)
        store.load(pets(), "pets", records=True, **PET_OPTIONS)
    store.cluster("pets", gc.CLICK(alpha=1.3))
    run = store.name(store.cluster("pets", gc.CLICK(alpha=1.2)), {0: "first"})
    assert store.run().clusters[0].name == "first"
    counts = "RETURN COUNT { (:Record) } AS theirs, COUNT { (:GcRecord) } AS ours"
    assert server.run(counts) == [{"theirs": 1, "ours": run.n_rows}]
    assert list(store.query("clusters").support) == [each.support for each in run.clusters]
    assert len(store.query("cluster-records")) == run.clusters[0].support
    assert len(store.query("compare-runs"))
    store.drop("pets")
    assert store.query("MATCH (r:Record) RETURN count(r) AS n").n[0] == 1


def test_every_named_query_follows_the_prefix():
    for name, query in named_queries().items():
        bare = query.text.replace(":GraphClust:", " ")
        assert not [each for each in labels.LABELS if f":{each}" in bare], name


def test_a_label_that_the_user_took_later_is_noticed_before_its_first_use(
    store, server, monkeypatch
):
    store.load(pets(), "pets", **PET_OPTIONS)
    server.run(f"CREATE (:Record:{TEST_LABEL})")
    store.cluster("pets", gc.CLICK(alpha=1.2))
    before = graph_size(store)
    with pytest.raises(StoreError, match=r"Record \(1 node\)"):
        store.add_records("pets")
    assert graph_size(store) == before
    monkeypatch.setenv(labels.SETTING, "none")
    store.add_records("pets")
    assert len(server.run("MATCH (r:Record) RETURN r.tid")) == len(pets()) + 1


@pytest.mark.parametrize(
    "accident",
    [
        "MATCH (n:Dataset {name: 'pets'}) DETACH DELETE n",
        "MATCH (n:Dataset {name: 'pets'}) SET n.name = 'other'",
        "MATCH (n:Dataset {name: 'pets'}) REMOVE n:Dataset, n.rows",
        "MATCH (n:Value {dataset: 'pets', value: 'cat'}) DETACH DELETE n",
        "MATCH (n:Run {dataset: 'pets'}) DETACH DELETE n",
        "MATCH (:Run {dataset: 'pets', algorithm: 'kmodes'})-->(n:Cluster) DETACH DELETE n",
        "MATCH (n:Record|RecordSet|Attribute {dataset: 'pets'}) DETACH DELETE n",
    ],
)
def test_a_damaged_data_set_spares_the_others_and_is_restored_or_dropped(store, server, accident):
    other = store.cluster("sound", gc.CLICK(alpha=1.2), source=pets(), **PET_OPTIONS)
    alone = graph_size(store)
    store.load(pets(), "pets", records=True, **PET_OPTIONS)
    store.name(store.cluster("pets", gc.CLICK(alpha=1.2)), {0: "first"})
    store.cluster("pets", gc.KModes(2))
    before = whole_graph(server)
    server.run(accident)
    assert "sound" in set(store.datasets().name)
    assert_same_run(store.run("sound"), other)
    assert len(store.query("clusters", run="sound")) == len(other.clusters)
    store.drop(store.cluster("sound").id)
    with pytest.raises(StoreError, match=r"'pets' is damaged.*restore.*drop"):
        store.query("cluster-records", run="pets")
    assert store.restore("pets") == "pets"
    assert whole_graph(server) == before
    assert store.query("clusters", run="pets").support.sum() == len(pets())
    server.run(accident)
    store.drop("pets")
    assert graph_size(store) == alone


def test_overlapping_clusters_that_are_gone_are_named(store, server, customers):
    run = store.cluster(source=customers, estimator=gc.Patterns())
    server.run("MATCH (c:Cluster) DETACH DELETE c")
    with pytest.raises(StoreError, match=f"too little is left of {run.id}"):
        store.restore("customers")
    store.drop(run.id)
    assert store.cluster("customers").clusters


def test_a_graph_of_format_1_reads_whole(store, server):
    put_sample(server, 1)
    assert_format_1(store)
    table = store.table("pets")
    assert store.cluster("pets", source=to_frame(table), **vars(table.options)).clusters
    assert len(store.runs()) == 3
    options = store.table("pets").options
    server.run("MATCH (d:Dataset) DETACH DELETE d")
    store.restore("pets")
    assert store.table("pets").options == options
    store.drop("pets")
    assert graph_size(store) == [0, 0]


def test_a_graph_of_format_2_reads_whole(store, server):
    put_sample(server, 2)
    assert contents(store, "pets") == FORMAT_2["pets"]
    store.drop("pets")
    assert graph_size(store) == [0, 0]


def test_a_data_set_of_format_1_is_restored_from_its_blobs_alone(store, server):
    put_sample(server, 1)
    runs, size = [store.run(each) for each in store.runs().id], graph_size(store)
    server.run("MATCH (d:Dataset) DETACH DELETE d")
    assert store.datasets().empty
    store.restore("pets")
    assert [store.run(each.id).clusters for each in runs] == [each.clusters for each in runs]
    assert graph_size(store) == size
    server.run("MATCH (n:Dataset|Run) DETACH DELETE n")
    store.drop("pets")
    assert graph_size(store) == [0, 0]


def test_restoring_a_sound_data_set_changes_no_answer(store_location):
    with gc.open_store(store_location) as store:
        run = store.cluster("pets", gc.CLICK(1.2), source=pets(), records=True, **PET_OPTIONS)
        before = graph_size(store)
        store.restore(run.id)
        assert graph_size(store) == before
        assert_same_run(store.run(), run)


@pytest.mark.parametrize(
    "location",
    [
        *("127.0.0.1:7687", "localhost", "db.example:7687", "[::1]:7687", "db:7687/neo4j"),
        *("bolt:/localhost", "neo4j:localhost", "bolt//localhost", "x1.databases.neo4j.io"),
        *("neo4j:secret@host", "me:se/cret@host:7687", "me/secret@localhost", ":secret@host"),
    ],
)
def test_an_address_without_its_scheme_makes_no_file(location, graphclust, customers):
    printed = graphclust("load", customers, "--store", location, status=1)
    assert "neo4j://HOST" in printed.err
    assert "cret" not in printed.err
    assert not list(Path().iterdir())


@pytest.mark.parametrize("location", ["./127.0.0.1:7687", "me@work.db", "neo4j.db", "10:30.db"])
def test_a_file_may_have_an_odd_name(location, graphclust, customers):
    graphclust("load", customers, "--store", location)
    assert Path(location).is_file()


def test_a_misplaced_address_is_not_repeated_with_its_password(graphclust):
    assert "cret" not in graphclust("list", "neo4j:secret@host", status=2).err


@pytest.mark.parametrize(
    "cypher",
    [
        "TERMINATE TRANSACTIONS 'neo4j-transaction-0'",
        "SHOW TRANSACTIONS YIELD transactionId AS t WHERE false "
        "TERMINATE TRANSACTIONS t YIELD message RETURN 1",
        "CALL dbms.killConnection('none')",
        "CALL db.clearQueryCaches()",
        "CALL db.stats.stop('QUERIES')",
        f"PROFILE CREATE (:{TEST_LABEL})",
        "/* SHOW */ CREATE INDEX never FOR (n:Never) ON n.x",
    ],
)
def test_commands_that_act_are_refused(store, cypher):
    with pytest.raises(QueryError, match="queries only read"):
        store.query(cypher)


def test_commands_that_only_tell_are_run(store, caplog):
    assert "system" in set(store.query("SHOW DATABASES").name)
    assert len(store.query("// who\nshow current user"))
    assert len(store.query("CALL dbms.components()"))
    assert store.query("CYPHER runtime=slotted profile RETURN 1 AS n").n[0] == 1
    assert "DB Hits" in caplog.text
    assert store.query("EXPLAIN RETURN 1").empty


def test_the_wait_for_another_writer_is_told_and_ends(store, server, monkeypatch, caplog):
    monkeypatch.setattr(write_lock, "NOTICE_SECONDS", 0.3)
    monkeypatch.setattr(write_lock, "BUSY_SECONDS", 1)
    other = Connection(address_of(server.uri))
    with write_lock.write_locked(other), pytest.raises(StoreError, match="busy with another"):
        store.load(pets(), "pets")
    other.close()
    assert "Waiting for another command" in caplog.text
    assert store.load(pets(), "pets").rows


@pytest.mark.parametrize("waits", [False, True])
def test_the_first_ctrl_c_stops_the_client_and_the_server(server, customers, waits):
    endless = "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN sum(a % b)"
    start = write_lock._LOCK if waits else endless
    arguments = ["load", customers] if waits else ["query", endless]
    other = Connection(address_of(server.uri))
    with write_lock.write_locked(other):
        n_before = len(server.run(RUNNING, start=start))
        process = subprocess.Popen(
            [sys.executable, "-m", "graphclust", *arguments, "--store", server.uri],
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        try:
            until(lambda: len(server.run(RUNNING, start=start)) > n_before)
            process.send_signal(signal.SIGINT)
            assert "Stopped" in process.communicate(timeout=30)[1]
        finally:
            process.kill()
        until(lambda: len(server.run(RUNNING, start=start)) == n_before)
    other.close()
