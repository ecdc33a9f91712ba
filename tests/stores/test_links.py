"""A user's relationships as columns, and the links from clusters back to their nodes."""

from collections import Counter

import pandas as pd
import pytest

import graphclust as gc
from graphclust.errors import GraphClustError, InputError, ParameterError, QueryError, StoreError
from graphclust.output.tables import to_frame
from graphclust.stores import codecs
from graphclust.stores.neo4j import links, write_lock
from tests.servers import TEST_LABEL

N = 90
# Three kinds of client. Each kind has two devices and an address, and each client its own card.
# Clients have no unique property, and two of the addresses have one name.
GRAPH = f"""
UNWIND range(0, 2) AS kind
CREATE (a:Address:{TEST_LABEL} {{uid: 'u' + kind, street: ['Main St', 'MAIN ST', 'NA'][kind]}}),
       (one:Device:{TEST_LABEL} {{serial: 'd' + kind, os: 'x'}}),
       (two:Device:{TEST_LABEL} {{serial: 'e' + kind, os: 'x'}})
WITH * UNWIND range(kind, {N - 1}, 3) AS i
CREATE (c:Client:{TEST_LABEL} {{kind: 'k' + kind}}), (c)-[:USES]->(one), (c)-[:USES]->(two),
       (c)<-[:HOUSES]-(a), (c)-[:HAS]->(:Card:{TEST_LABEL})
"""
OURS = "(n)-[r:IN_CLUSTER|SHARES]-(c:GraphClust)"


@pytest.fixture
def server(neo4j_server, neo4j_location):
    neo4j_server.run(GRAPH)
    return neo4j_server


@pytest.fixture
def store(server):
    with gc.open_store(server.uri) as workspace:
        yield workspace


def cluster(store, estimator=None, **options):
    options = {"nodes": "Client", "via": "*", "write_links": True} | options
    return store.cluster(estimator=estimator or gc.KModes(3), **options)


def theirs(server):
    """All of the user's graph, and any relationship that it has gained."""
    nodes = server.run(
        "MATCH (n) WHERE NOT n:GraphClust RETURN elementId(n) AS id, labels(n) AS labels, "
        "properties(n) AS held, [(n)-[r]-(m) | [elementId(r), type(r), properties(r)]] AS links"
    )
    return {each["id"]: each | {"links": sorted(each["links"])} for each in nodes}


def without_ours(graph):
    return {
        id_: node | {"links": [each for each in node["links"] if each[1] not in links.LINK_TYPES]}
        for id_, node in graph.items()
    }


def members(server, run):
    """How many clients of each kind are linked to each cluster."""
    rows = server.run(
        "MATCH (n)-[:IN_CLUSTER]->(c:Cluster {run: $run}) RETURN c.number AS c, n.kind AS kind",
        run=run.id,
    )
    return Counter((row["c"], row["kind"]) for row in rows)


def planted(store, run):
    kinds = to_frame(store.table(run.dataset))["kind"]
    return Counter((each.number, kinds[tid]) for each in run.clusters for tid in each.tids)


def n_links(server):
    return server.run(f"MATCH {OURS} RETURN count(r) AS n")[0]["n"]


def test_each_type_is_a_set_of_neighbours_that_keep_their_identity(server, store, caplog):
    server.run("MATCH (c:Client)-[:USES]->(d {serial: 'd0'}) CREATE (c)-[:USES]->(d)")
    store.load(nodes="Client", via="*")
    table = store.table("Client")
    values = {each.name: each.supports_by_value for each in table.schema}
    assert list(values) == ["kind", "HAS", "HOUSES", "USES"]
    assert values["USES"] == {f"{letter}{kind}": 30 for letter in "de" for kind in range(3)}
    assert sorted(each.split(" (#")[0] for each in values["HOUSES"]) == ["MAIN ST", "Main St", "NA"]
    assert set(values["HOUSES"].values()) == {30}
    assert len(values["HAS"]) == N
    assert "'USES' (30 repeats)" in caplog.text
    rows = to_frame(table)
    assert {tuple(each) for each in rows[rows.kind == "k0"].USES} == {("d0", "d0", "e0")}
    assert store.query("MATCH (v:Value {attribute: 'HAS'}) RETURN v").empty


def test_types_labels_and_names_can_be_chosen(server, store):
    server.run("MATCH (c:Client {kind: 'k1'}) SET c:Flagged, c.HOUSES = 1")
    store.load(name="some", nodes="Client:Flagged", via=["HOUSES.uid"])
    rows = to_frame(store.table("some"))
    assert list(rows) == ["n.HOUSES", "kind", "HOUSES"]
    assert list(map(list, rows.HOUSES)) == [["u1"]] * 30
    store.load(nodes="Card", via="HAS")  # They have no property at all.
    assert len(store.table("Card").schema[0].values) == N
    for options, words in [
        ({"nodes": "Client", "via": "USE"}, "Did you mean 'USES'"),
        ({"nodes": "Card", "via": "USES"}, "No Card node has a relationship"),
        ({"nodes": "Client", "via": "USES.serail"}, "Did you mean 'serial'"),
        ({"nodes": "Client:Card"}, "all of the labels"),
        ({"cypher": "MATCH (c:Client) RETURN c", "via": "*"}, "Name them with"),
    ]:
        with pytest.raises(GraphClustError, match=words):
            store.load(name="bad", **options)


def test_one_command_links_the_nodes_and_drop_leaves_the_graph_as_it_was(server, graphclust):
    before, options = theirs(server), ["--store", server.uri]
    command = ["cluster", "--nodes", "Client", "--via", "*", "--write-links", *options]
    assert f"{N} IN_CLUSTER" in graphclust(*command).err
    assert without_ours(after := theirs(server)) == before
    kinds = server.run(
        "MATCH (n:Client)-[r:IN_CLUSTER]->(c)-[s:SHARES]->(thing) WHERE r.confidence > 0.9 "
        "RETURN count(DISTINCT n) AS nodes, count(DISTINCT c) AS clusters, "
        "min(EXISTS { (n)--(thing) }) AS is_theirs, min(s.rows) AS rows, min(s.share) AS share"
    )
    assert kinds == [{"nodes": N, "clusters": 3, "is_theirs": True, "rows": 30, "share": 1}]
    graphclust("write-links", "Client", *options)
    assert theirs(server) == after
    # Our links are not read as the user's, so the table is the same.
    assert "Reusing the stored" in graphclust(*command).err
    graphclust("drop", "Client", *options)
    assert theirs(server) == before
    assert not server.run("MATCH (n:GraphClust) RETURN n")


def test_every_membership_is_linked_and_each_run_has_its_own(server, store):
    server.run("MATCH (c:Client), (d:Device {serial: 'd0'}) MERGE (c)-[:USES]->(d)")
    first = cluster(store, where="kind!=k1", estimator=gc.KModes(2))
    second = cluster(store, gc.CLICK(alpha=1.01), via="*", use=["USES", "HOUSES"])
    assert members(server, first) == planted(store, first)
    assert members(server, second) == planted(store, second)
    store.drop(first.id)
    assert members(server, second) == planted(store, second)
    server.run("MATCH (c:Client {kind: 'k0'}) SET c.kind = 'k3'")
    third = cluster(store, replace=True)
    assert server.run(f"MATCH {OURS} RETURN DISTINCT r.run AS run") == [{"run": third.id}]


def test_a_relationship_of_the_users_with_our_type_is_theirs(server, store):
    cluster(store)
    server.run("MATCH (c:Cluster {number: 0}), (a {uid: 'u0'}) CREATE (a)-[:IN_CLUSTER]->(c)")
    before = theirs(server)
    with pytest.raises(StoreError, match="1 relationship of your own"):
        store.drop("Client")
    assert theirs(server) == before


def test_an_interrupted_write_is_refused_by_queries_and_finished_by_a_repeat(
    server, store, monkeypatch
):
    run = cluster(store, write_links=False)
    with pytest.raises(QueryError, match="has no links"):
        store.query("cluster-nodes")
    commit, turns = write_lock.WriteLock.commit, iter(range(2))

    def twice_only(lock):
        if next(turns, None) is None:
            raise KeyboardInterrupt
        return commit(lock)

    with monkeypatch.context() as patch:
        patch.setattr(links, "BATCH_ROWS", 25)
        patch.setattr(write_lock.WriteLock, "commit", twice_only)
        with pytest.raises(KeyboardInterrupt):
            store.write_links(run)
    assert n_links(server) == 50
    with pytest.raises(QueryError, match="only some of its links"):
        store.query("cluster-nodes")
    assert store.write_links(run).members == N
    assert members(server, run) == planted(store, run)


def test_a_node_that_only_has_anothers_element_id_is_not_linked(server, store):
    server.run("MATCH (c:Client {kind: 'k2'}) SET c.name = elementId(c)")
    run = cluster(store, write_links=False)
    # To graphclust, a node that is wholly rewritten is a new one with a reused id.
    one = "MATCH (c:Client {kind: $kind}) WITH c LIMIT 1 "
    server.run(one + "SET c = {kind: 'new'}", kind="k0")
    [stranger] = server.run(
        one + "MATCH (c)-[r]-() DELETE r RETURN DISTINCT elementId(c) AS id", kind="k1"
    )
    server.run(one + "SET c.kind = 'known by its name'", kind="k2")
    server.run("MATCH (d {serial: 'd2'}) SET d.serial = 'another device'")
    # A namesake makes both need their numbers, and is itself shared by nobody.
    server.run(one + f"CREATE (c)-[:USES]->(:Device:{TEST_LABEL} {{serial: 'e0'}})", kind="k0")
    linked = store.write_links(run)
    assert (linked.members, linked.gone, linked.unshared) == (N - 2, 2, 1)
    found = server.run(
        f"MATCH {OURS} RETURN n.kind AS kind, n.serial AS serial, elementId(n) AS id"
    )
    assert stranger["id"] not in {row["id"] for row in found}
    assert {row["kind"] for row in found} == {"k0", "k1", "k2", "known by its name", None}
    assert sorted(filter(None, (row["serial"] for row in found))) == ["d0", "d1", "e0", "e1", "e2"]


def test_a_key_finds_nodes_that_were_loaded_afresh(server, store):
    server.run(
        "MATCH (c:Client) WITH collect(c) AS cs UNWIND range(0, 89) AS i "
        "WITH i, cs[i] AS c SET c.code = i"
    )
    query = "MATCH (c:Client) RETURN c"
    with pytest.raises(ParameterError, match="does not show which"):
        cluster(store, nodes=None, via=None, cypher=query)
    run = cluster(store, nodes=None, via=None, cypher=query, id="code", write_links=False)
    server.run(
        f"MATCH (c:Client) CREATE (new:Client:{TEST_LABEL}) SET new = properties(c) DETACH DELETE c"
    )
    assert store.write_links(run).members == N
    assert members(server, run) == planted(store, run)
    server.run(f"CREATE (:Client:{TEST_LABEL} {{code: '7'}})")
    with pytest.raises(InputError, match="not unique"):
        store.write_links(run)


@pytest.mark.parametrize("loses_transaction", [False, True])
def test_a_node_that_is_deleted_during_the_fit_is_counted(server, store, caplog, loses_transaction):
    class Meanwhile(gc.KModes):
        def _cluster(self, table):
            server.run("MATCH (c:Client) WITH c LIMIT 1 DETACH DELETE c")
            server.run(f"UNWIND range(1, 200) AS i CREATE (:Client:{TEST_LABEL} {{kind: 'new'}})")
            if loses_transaction:
                assert server.run(
                    "SHOW TRANSACTIONS YIELD transactionId AS id, metaData "
                    "WHERE metaData.graphclust IS NOT NULL "
                    "TERMINATE TRANSACTIONS id YIELD message RETURN message"
                )
            return super()._cluster(table)

    run = cluster(store, Meanwhile(3))
    assert "since the rows were read: 1 node." in caplog.text
    assert (members(server, run) - planted(store, run), members(server, run).total()) == ({}, N - 1)


def test_the_same_table_needs_no_ids(server, store, monkeypatch):
    with monkeypatch.context() as patch:  # As format 2 stored it.
        patch.delitem(codecs._FORMS, "element_id")
        run = cluster(store, via="USES", write_links=False)
    server.run("MATCH (c:Client) WITH c LIMIT 1 SET c.extra = c.kind, c.kind = 'other'")
    with pytest.raises(InputError, match="none of the nodes"):
        store.write_links(run)
    server.run("MATCH (c:Client {kind: 'other'}) SET c.kind = c.extra")
    store.write_links(run)
    assert members(server, run) == planted(store, run)


def test_restore_puts_back_the_links_of_a_deleted_cluster(server, store):
    run = cluster(store)
    count = n_links(server)
    server.run("MATCH (c:Cluster {number: 1}) DETACH DELETE c")
    for refused in (lambda: store.query("cluster-nodes"), lambda: store.write_links(run)):
        with pytest.raises(StoreError, match="damaged"):
            refused()
    store.restore("Client")
    assert (n_links(server), members(server, run)) == (count, planted(store, run))
    server.run("MATCH (c:Client {kind: 'k0'}) DETACH DELETE c")  # which is no damage
    assert store.run(run.id).labels.tolist() == run.labels.tolist()


def test_a_store_elsewhere_says_what_to_do_and_that_works(server, store, tmp_path, caplog):
    other_spelling = server.uri + "/"
    with gc.open_store(tmp_path / "file.db") as file:
        with pytest.raises(ParameterError, match="Give that server as"):
            cluster(file, source=other_spelling)
        assert file.datasets().empty
        run = cluster(file, source=other_spelling, write_links=False)
        with pytest.raises(ParameterError, match="Copy it to"):
            file.write_links(run)
        with pytest.raises(QueryError, match="is a file"):
            file.query("cluster-nodes")
        file.copy_to(store)
        store.write_links(run.id)
        assert members(server, run) == planted(store, run)
        store.copy_to(file)
        assert f"The links of {run.id} to your nodes stay" in caplog.text
    with pytest.raises(ParameterError, match="not read from the graph"):
        store.cluster("f", source=pd.DataFrame({"a": [*"xyxy"]}), write_links=True)


def test_the_named_queries_cross_the_links(server, store):
    server.run(
        f"""MATCH (d {{serial: 'd0'}}), (c:Client {{kind: 'k1'}}) CREATE (c)-[:USES]->(d)
            WITH count(*) AS done CREATE (:Shop:{TEST_LABEL} {{name: 'everyone'}}),
                 (:Shop:{TEST_LABEL} {{name: 'mostly k0'}}), (:Shop:{TEST_LABEL} {{name: 'k0'}})
            WITH done
            UNWIND [['everyone', 'k0', 30], ['everyone', 'k1', 30], ['everyone', 'k2', 30],
                    ['mostly k0', 'k0', 24], ['mostly k0', 'k2', 6], ['k0', 'k0', 3]] AS row
            MATCH (c:Client {{kind: row[1]}}), (s:Shop {{name: row[0]}})
            WITH s, row, collect(c)[..row[2]] AS some UNWIND some AS c CREATE (c)-[:PAID]->(s)"""
    )
    run = cluster(store, via=["USES", "HOUSES"])
    number = {kind: number for number, kind in planted(store, run)}
    nodes = store.query("cluster-nodes", cluster=number["k0"])
    assert nodes.node.tolist() == [{"kind": "k0"}] * 30
    assert store.query("node-clusters", key=nodes.element_id[0]).number.tolist() == [number["k0"]]
    assert store.query("node-clusters", key="k2").number.tolist() == [number["k2"]] * 30
    assert store.query("node-clusters", key="k2", property="name").empty
    shared = store.query("cluster-shares", cluster=number["k2"])
    assert {each.get("serial") or each["uid"] for each in shared.node} == {"d2", "e2", "u2"}
    others = store.query("cluster-neighbours", cluster=number["k0"]).query("via == 'PAID'")
    assert others.drop(columns=["via", "element_id"]).values.tolist() == [
        [{"name": "mostly k0"}, 24, 0.8, 6, 0.1],
        [{"name": "k0"}, 3, 0.1, 0, 0.0],
    ]
    both = store.query("clusters-sharing")
    assert [each["serial"] for each in both.node] == ["d0"]
    assert both.clusters[0] == sorted([number["k0"], number["k1"]])
