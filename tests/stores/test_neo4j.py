"""What is particular to Neo4j: reaching it, sharing it, and writes of many transactions."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import graphclust as gc
from graphclust.errors import QueryError, StoreError
from graphclust.stores.neo4j import connection, removing, write_lock
from tests.servers import REPOSITORY, TEST_LABEL
from tests.stores.samples import PET_OPTIONS, assert_same_run, graph_size, pets

THEIR_NODES = f"MATCH (n:{TEST_LABEL}) RETURN labels(n), properties(n) ORDER BY n.id, labels(n)"


@pytest.fixture
def store(neo4j_location):
    with gc.open_store(neo4j_location) as workspace:
        yield workspace


@pytest.fixture
def run(store):
    store.load(pets(), "pets", records=True, **PET_OPTIONS)
    return store.cluster("pets", gc.CLICK(alpha=1.2))


@pytest.fixture
def small_transactions(monkeypatch):
    monkeypatch.setattr(write_lock, "TRANSACTION_BYTES", 2000)
    monkeypatch.setattr(removing, "DELETED_AT_ONCE", 30)


def refusal(location):
    with pytest.raises(StoreError) as raised:
        gc.open_store(location)
    assert "\n" not in str(raised.value)
    return str(raised.value)


def test_a_wrong_password_or_database_is_one_line(neo4j_location, monkeypatch, capfd):
    monkeypatch.setenv("NEO4J_DATABASE", "absent")
    assert "no database 'absent'" in refusal(neo4j_location)
    monkeypatch.setenv("NEO4J_PASSWORD", "not-the-secret")
    message = refusal(neo4j_location)
    assert "NEO4J_PASSWORD" in message
    assert "secret" not in message
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("scheme", ["bolt", "neo4j", "neo4j+s"])
@pytest.mark.parametrize("listens", [False, True])
def test_a_server_that_refuses_or_never_answers_is_one_line(scheme, listens, monkeypatch, capfd):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.3)
    with socket.socket() as mute:
        mute.bind(("127.0.0.1", 0))
        if listens:
            mute.listen()
        assert "Cannot reach Neo4j" in refusal(f"{scheme}://127.0.0.1:{mute.getsockname()[1]}")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "form",
    ["bolt://neo4j:secret@{}", "neo4j://a:se/cret@{}", "bolt://{}?password=secret", "http://{}"],
)
def test_a_bad_address_is_refused_and_never_repeated(form, neo4j_location):
    message = refusal(form.format(neo4j_location.partition("://")[2]))
    assert "address" in message
    assert "cret" not in message


def test_routing_works_and_the_password_is_not_stored(store, run, neo4j_server):
    with gc.open_store(re.sub("^bolt", "neo4j", neo4j_server.uri)) as routed:
        assert_same_run(routed.run(), run)
        routed.drop(run.id)
    assert store.runs().empty
    assert neo4j_server.auth[1] not in str(neo4j_server.run("MATCH (n:GraphClust) RETURN n"))


def test_a_newer_format_is_refused(store, run, neo4j_server):
    neo4j_server.run(
        "MATCH (ledger:GraphClustLayer {root: $id}) SET ledger.format = ledger.format + 1",
        id=run.id,
    )
    assert "newer graphclust" in refusal(store.location)


def test_the_servers_warnings_stay_quiet(store, capfd, recwarn):
    assert store.query("MATCH (a:Unheard), (b:Of) RETURN id(a), b.nothing").empty
    assert (capfd.readouterr(), list(recwarn)) == (("", ""), [])


@pytest.mark.parametrize(
    "cypher",
    [
        f"MATCH (n:{TEST_LABEL}) SET n.matches = 'nothing'",
        f"CALL () {{ CREATE (:{TEST_LABEL}) }} IN TRANSACTIONS",
        f"CALL db.createLabel('{TEST_LABEL}')",
        "DROP INDEX graphclust_run IF EXISTS",
        "DROP USER graphclust_nobody IF EXISTS",
    ],
)
def test_every_kind_of_write_is_refused(store, cypher):
    with pytest.raises(QueryError, match="queries only read"):
        store.query(cypher)


def test_a_users_own_nodes_are_never_read_constrained_or_deleted(store, run, neo4j_server):
    for label in ("Dataset", "Run", "Cluster", "Value", "Record"):
        neo4j_server.run(
            f"UNWIND [$id, $id, $id + '.0'] AS id CREATE (n:{label}:{TEST_LABEL} {{id: id}}) "
            "SET n.name = 'pets', n.run = $id CREATE (n)-[:LINKED {run: $id}]->(n)",
            id=run.id,
        )
    theirs = neo4j_server.run(THEIR_NODES)
    assert_same_run(store.run(), run)
    store.load(pets(2), "pets", replace=True)
    store.drop("pets")
    assert graph_size(store) == [0, 0]
    assert neo4j_server.run(THEIR_NODES) == theirs
    assert len(neo4j_server.run(f"MATCH (:{TEST_LABEL})-[r]->() RETURN r.run")) == 15


@pytest.mark.parametrize(
    "theirs",
    [
        f"(ours)<-[:OWNS]-(:{TEST_LABEL})",
        f"(ours)<-[:MEMBER_OF]-(:Record:{TEST_LABEL})",
        "(ours)-[:LIKES]->(ours)",
    ],
)
def test_a_users_relationships_stop_a_drop_and_a_replace(store, run, neo4j_server, theirs):
    neo4j_server.run(f"MATCH (ours:GraphClust:Cluster {{number: 0}}) CREATE {theirs}")
    before = graph_size(store)
    for remove in (
        lambda: store.drop(run.id),
        lambda: store.drop("pets"),
        lambda: store.load(pets(2), "pets", replace=True),
    ):
        with pytest.raises(StoreError, match=r"Nothing was changed.*1 relationship of your own"):
            remove()
    assert graph_size(store) == before
    store.drop(store.cluster("pets", gc.CLICK(alpha=1.2)).id)


def test_a_relationship_attached_during_a_drop_survives(store, run, neo4j_server, monkeypatch):
    delete = removing.Removal.delete

    def attach_first(self, *arguments):
        neo4j_server.run(
            f"MATCH (c:GraphClust {{id: $id}}) SET c:{TEST_LABEL} "
            f"CREATE (c)<-[:OWNS]-(:{TEST_LABEL})",
            id=f"{run.id}.0",
        )
        delete(self, *arguments)

    monkeypatch.setattr(removing.Removal, "delete", attach_first)
    store.drop(run.id)
    owned = f"MATCH (:{TEST_LABEL})-[:OWNS]->(c) RETURN labels(c) AS labels"
    assert neo4j_server.run(owned) == [{"labels": [TEST_LABEL]}]


def test_a_transaction_that_is_retried_after_its_commit_is_not_repeated(
    store, run, small_transactions, monkeypatch
):
    before, commit = graph_size(store), write_lock.WriteLock.commit

    def commit_twice(turn):
        turn._session.execute_write(turn._apply)
        return commit(turn)

    monkeypatch.setattr(write_lock.WriteLock, "commit", commit_twice)
    store.load(pets(), "twin", records=True, **PET_OPTIONS)
    store.cluster("twin", gc.CLICK(alpha=1.2))
    assert graph_size(store) == [2 * count for count in before]


def test_writers_of_many_transactions_never_harm_each_other(store, run, small_transactions):
    def work(name):
        with gc.open_store(store.location) as own:
            own.load(pets(), name, records=True, **PET_OPTIONS)
            own.cluster(name, gc.CLICK(alpha=1.2))

    before = graph_size(store)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, ["one", "other"]))
    assert graph_size(store) == [3 * count for count in before]
    store.drop("one")
    assert graph_size(store) == [2 * count for count in before]


def test_a_writer_that_lost_its_lock_gives_way(store, run, small_transactions, monkeypatch):
    before, commit = graph_size(store), write_lock.WriteLock.commit

    def overtaken(turn):
        monkeypatch.setattr(write_lock.WriteLock, "commit", commit)
        commit(turn)
        with gc.open_store(store.location) as other:
            other.add_records("pets")

    monkeypatch.setattr(write_lock, "_LOCK", "RETURN 'no lock'")
    monkeypatch.setattr(write_lock.WriteLock, "commit", overtaken)
    with pytest.raises(StoreError, match="busy"):
        store.load(pets(2), "late")
    assert graph_size(store) == before


@pytest.mark.parametrize("are_numbers", [False, True])
def test_the_manuals_example_joins_clusters_to_a_users_nodes(store, neo4j_server, are_numbers):
    page = (REPOSITORY / "docs/neo4j.md").read_text()
    create, attach, ask = re.findall(r"^```cypher neo4j\n(.*?)^```", page, re.M | re.S)
    frame = pd.read_csv(REPOSITORY / "examples/customers.csv")
    if are_numbers:
        frame["customer"], create = frame.index + 1, re.sub(r"'C0*(\d)'", r"\1", create)
    store.load(frame, "customers", id="customer", label="persona", records=True)
    run = store.cluster("customers")
    for cypher in (create, attach):
        neo4j_server.run(cypher.replace(":Customer", f":Customer:{TEST_LABEL}"))
    revenue = store.query(ask)
    expected = dict.fromkeys(run.labels[:3], 0)
    for number, spent in zip(run.labels, [120, 80, 45], strict=False):
        expected[number] += spent
    assert dict(zip(revenue.number, revenue.spent, strict=True)) == expected
    with pytest.raises(StoreError, match=r"3 relationships of your own \(SURVEYED_AS\)"):
        store.drop("customers")


@pytest.mark.parametrize(("name", "alpha"), [("mushroom", 0.4), ("votes", 0.1)])
def test_public_data_gives_the_embedded_stores_clusters(store, data_folder, tmp_path, name, alpha):
    with gc.open_store(tmp_path / "store.db") as embedded:
        for each in (store, embedded):
            each.load(data_folder / f"{name}.csv", label="class")
            each.cluster(name, gc.CLICK(alpha=alpha))
        found, expected = store.run(), embedded.run()
    assert expected.clusters
    assert (found.clusters, found.scores) == (expected.clusters, expected.scores)
