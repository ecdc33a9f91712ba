"""A user's own graph as the source, and their nodes as the place that clusters are written to."""

import datetime
import random

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import graphclust as gc
from graphclust.errors import GraphClustError, QueryError, StoreError
from graphclust.sources import records
from graphclust.stores.neo4j import write_back, write_lock
from tests.servers import TEST_LABEL
from tests.stores.samples import PET_OPTIONS, graph_size, pets

N = 240
CUSTOMERS = "MATCH (c:Customer) "
WITH_PURCHASES = (
    CUSTOMERS + "OPTIONAL MATCH (c)-[:HAS]->(p:Product) RETURN c, collect(p.category) AS bought"
)


def customer(number):
    """One of three planted kinds, told by the remainder of its number."""
    kind, draw = number % 3, random.Random(number)
    return {
        "code": number,
        "plan": ["basic", "family", "pro"][kind],
        "channel": ["shop", "web", "app"][kind],
        "region": draw.choice(["north", "south"]),
        "spent": round(100 * kind + draw.gauss(50, 9), 2),
        "joined": datetime.date(2016 + 3 * kind, 1, 1) + datetime.timedelta(draw.randrange(600)),
        "active": kind == 1,
    }


def add_customers(server, numbers):
    server.run(
        f"""UNWIND $rows AS row CREATE (c:Customer:{TEST_LABEL}) SET c = row
            WITH c MATCH (p:Product) WHERE p.kind = c.code % 3 CREATE (c)-[:HAS]->(p)""",
        rows=list(map(customer, numbers)),
    )


@pytest.fixture
def server(neo4j_server, neo4j_location):
    neo4j_server.run(
        f"UNWIND range(0, 5) AS i CREATE (:Product:{TEST_LABEL} {{kind: i % 3, category: 'c' + i}})"
    )
    add_customers(neo4j_server, range(N))
    return neo4j_server


@pytest.fixture
def store(server):
    with gc.open_store(server.uri) as workspace:
        yield workspace


def theirs(server, without=""):
    """All of the user's graph, but for one property."""
    nodes = server.run(
        "MATCH (n) WHERE NOT n:GraphClust RETURN elementId(n) AS id, labels(n) AS labels, "
        "properties(n) AS held, [(n)-[r]-(m) | [elementId(r), type(r), elementId(m)]] AS links"
    )
    return {each["id"]: each | {"held": each["held"] | {without: None}} for each in nodes}


def segments(server, name="segment"):
    rows = server.run(CUSTOMERS + "RETURN c.code AS code, c[$name] AS value", name=name)
    return {row["code"]: row["value"] for row in rows}


def assert_planted(found):
    assert adjusted_rand_score([code % 3 for code in found], list(found.values())) == 1


def test_one_command_segments_the_nodes_and_changes_nothing_else(server, graphclust):
    before = theirs(server, "segment")
    command = "cluster --nodes Customer --id code --write-property segment --store"
    printed = graphclust(*command.split(), server.uri)
    assert f"Set 'segment' on {N} nodes." in printed.err
    assert_planted(first := segments(server))
    assert theirs(server, "segment") == before
    # What it wrote is no feature, so the table is the same.
    assert "Reusing the stored" in graphclust(*command.split(), server.uri).err
    assert segments(server) == first
    graphclust("drop", "Customer", "--store", server.uri)
    graphclust(*command.split(), server.uri)
    assert segments(server) == first


def test_nodes_read_as_the_same_frame_does(store, monkeypatch):
    monkeypatch.setattr(records, "_RECORDS_AT_ONCE", 7)
    frame = pd.DataFrame(list(map(customer, range(N)))).sort_index(axis=1)
    assert store.load(nodes="Customer", id="code").rows == N
    assert store.table("Customer").schema == gc.read_table(frame, gc.ReadOptions(id="code")).schema


def test_types_keep_their_scales(store, server):
    server.run(
        CUSTOMERS
        + """SET c.seen = datetime('2020-01-01T10:00+02:00') + duration({hours: c.code * 77}),
                 c.local = localdatetime('2020-01-01T10:00') + duration({hours: c.code * 77}),
                 c.tags = ['a', 'b', 'c'][..c.code % 4], c.photo = $photo,
                 c.home = point({x: c.code / 7.0, y: 1.5}),
                 c.embedding = [i IN range(1, 32) | rand()],
                 c.late = CASE WHEN c.code > 200 THEN c.plan END""",
        photo=b"\0",
    )
    store.load(nodes="Customer", id="code")
    scales = {each.name: each.scale for each in store.table("Customer").schema}
    assert (
        scales.items()
        >= {
            **dict.fromkeys(["seen", "local", "joined"], "date"),
            **dict.fromkeys(["spent", "home.x"], "numeric"),
            **dict.fromkeys(["active", "late"], "nominal"),
            "tags": "set",
        }.items()
    )
    assert not {"embedding", "photo"} & set(store.table("Customer").names)


@pytest.mark.parametrize(
    ("cypher", "key"),
    [
        (WITH_PURCHASES, "code"),
        (CUSTOMERS + "RETURN c.code AS id, c.plan AS plan, c.channel, c.active", "id"),
        (CUSTOMERS + "RETURN c.code, c.plan, c.channel, c.active", "c.code"),
        (CUSTOMERS + "RETURN c {.code, .plan, .channel, .active}", "code"),
        ("MATCH (c) WHERE c.plan IS NOT NULL RETURN c", "code"),
    ],
)
def test_a_query_is_a_source_and_is_written_back(store, server, cypher, key):
    for _ in range(2):
        run = store.cluster(cypher=cypher, id=key, write_property="segment")
        assert "segment" not in [each.name for each in run.schema]
        assert_planted(segments(server))


def test_a_list_is_a_set_and_names_that_clash_keep_their_prefix(store):
    store.load(cypher=WITH_PURCHASES + ", 'x' + c.region AS plan", id="code")
    columns = {each.name: each for each in store.table("query").schema}
    assert (columns["bought"].scale, columns["bought"].supports) == ("set", (N // 3,) * 6)
    assert set(columns["plan"].values) == {"xnorth", "xsouth"}
    assert set(columns["c.plan"].values) == {"basic", "family", "pro"}


@pytest.mark.parametrize(
    "key",
    [
        "c.code + 9007199254740993",
        "right('00' + c.code, 3)",
        "['NA', ' a', 'a', 'A', '1', '1.0'][c.code % 6] + left($spaces, c.code / 6)",
        "c.code / 3.0",
        "date('2020-01-01') + duration({days: c.code})",
        "datetime('2020-01-01T00:00[Europe/Berlin]') + duration({nanoseconds: c.code})",
        "CASE c.code % 2 WHEN 0 THEN c.code ELSE 'c' + c.code END",
        "[c.code, 0]",
        "point({x: c.code, y: 0})",
    ],
)
def test_a_key_of_any_type_finds_its_node(store, server, key, monkeypatch):
    monkeypatch.setattr(records, "_RECORDS_AT_ONCE", 25)
    server.run(CUSTOMERS + f"SET c.key = {key}", spaces=" " * N)
    run = store.cluster(nodes="Customer", id="key", ignore="code")
    assert store.write_property(run, "segment").nodes == N
    assert_planted(segments(server))


def test_odd_labels_and_names_stay_text(store, server):
    label, name = "a` b\\u0060) DETACH DELETE n //", "x`} \\u0060 y"
    server.run(CUSTOMERS + "SET c:$($label)", label=label)
    before = theirs(server, name)
    store.cluster(nodes=label, id="code", write_property=name)
    assert_planted(segments(server, name))
    assert theirs(server, name) == before


@pytest.mark.parametrize(
    ("change", "arguments", "words"),
    [
        ("SET c.code = c.code % 200", {}, "'code' is not unique"),
        ("WHERE c.code = 5 REMOVE c.code", {}, "missing on 1 node"),
        ("WHERE c.code = 5 SET c.segment = 1", {}, "did not write, on 1 Customer node"),
        ("", {"write_property": "code", "replace": True}, "the nodes' key"),
        ("", {"write_property": ""}, "needs a name"),
        ("", {"id": None}, "needs id="),
        ("", {"nodes": "customer"}, "Did you mean 'Customer'"),
        ("", {"cypher": "RETURN 1"}, "only one of"),
        ("", {"sheet": "a"}, "sheet= is for files"),
        ("", {"nodes": None, "source": pets(), "name": "p", "id": "tag"}, "not read from the"),
        ("", {"nodes": None, "cypher": CUSTOMERS + "SET c.a = 1 RETURN c"}, "only read"),
        ("", {"nodes": None, "cypher": CUSTOMERS + "WHERE c.code < 0 RETURN c"}, "no rows"),
        ("", {"nodes": None, "cypher": "MATCH (c:Customer)-->(p) RETURN c, p"}, "not unique"),
        ("", {"nodes": None, "cypher": "MATCH (c)-->(p) RETURN c, collect(p)"}, "one property"),
        ("", {"nodes": None, "cypher": CUSTOMERS + "RETURN c.code + 1 AS code, c.plan"}, "show"),
        (
            "WHERE c.code = 1 SET c.code = 0",
            {"nodes": None, "cypher": CUSTOMERS + "WHERE NOT c.active RETURN c"},
            "several Customer.* nodes have '0'",
        ),
    ],
)
def test_a_refusal_changes_nothing(store, server, change, arguments, words):
    if change:
        server.run(CUSTOMERS + change)
    before, given = theirs(server), {"nodes": "Customer", "id": "code", "write_property": "segment"}
    with pytest.raises(GraphClustError, match=words):
        store.cluster(**given | arguments)
    assert (theirs(server), graph_size(store)) == (before, [0, 0])


def test_a_property_of_the_users_is_replaced_only_when_told(store, server):
    run = store.cluster(nodes="Customer", id="code", write_property="segment")
    server.run(CUSTOMERS + "WHERE c.code < 9 SET c.segment = 'gold'")
    with pytest.raises(StoreError, match="did not write, on 9"):
        store.write_property(run, "segment")
    store.cluster("Customer", write_property="segment", replace=True)
    assert_planted(segments(server))


def test_advice_to_replace_a_data_set_names_the_property_that_would_go_too(store, server):
    store.cluster(nodes="Customer", id="code")
    add_customers(server, [N])
    before = theirs(server)
    with pytest.raises(StoreError, match=r"'plan' is a property .*\n.* delete its 1 run"):
        store.cluster(nodes="Customer", id="code", write_property="plan")
    with pytest.raises(StoreError, match=r"^\S+ already has 'Customer'"):
        store.cluster(nodes="Customer", id="code", write_property="segment")
    assert theirs(server) == before


def test_an_interrupted_write_is_finished_by_repeating_it(store, server, monkeypatch):
    run, commit = store.cluster(nodes="Customer", id="code"), write_lock.WriteLock.commit

    def stop_after(lock):
        commit(lock)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(write_back, "BATCH_ROWS", 100)
        patch.setattr(write_lock.WriteLock, "commit", stop_after)
        store.write_property(run, "segment")
    assert list(segments(server).values()).count(None) == N - 100
    store.cluster(nodes="Customer", id="code", write_property="segment")
    assert_planted(segments(server))


def test_nodes_that_have_gone_are_reported_and_a_refresh_places_new_ones(store, server, graphclust):
    run = store.cluster(nodes="Customer", id="code")
    server.run(CUSTOMERS + "WHERE c.code < 2 DETACH DELETE c")
    add_customers(server, range(N, N + 30))
    written = store.write_property(run, "segment")
    assert (written.nodes, written.gone_keys, written.others) == (N - 2, ("0", "1"), 30)
    assert "Gone since the rows were read: 2 nodes ('0', '1')." in str(written)
    before = segments(server)
    with pytest.raises(StoreError, match=r"other content.*replace=True.*refresh=True"):
        store.cluster(nodes="Customer", id="code", write_property="segment")
    graphclust("write-property", "Customer", "segment", "--refresh", "--store", server.uri)
    assert_planted(after := segments(server))
    assert all(after[code] == before[code] for code in range(2, N))
    refit = {"write_property": "segment", "replace": True, "like": run}
    assert store.cluster(nodes="Customer", id="code", **refit).n_rows == N + 28
    assert segments(server) == after


def test_a_node_that_leaves_the_source_loses_its_old_number(store, server):
    cypher = CUSTOMERS + "WHERE c.closed IS NULL RETURN c"
    run = store.cluster(cypher=cypher, id="code", write_property="segment", where="region=north")
    server.run(CUSTOMERS + "WHERE c.code < 5 SET c.closed = true")
    assert store.write_property(run, "segment", refresh=True).cleared == 5
    found = segments(server)
    assert [code for code in found if found[code] is None] == list(range(5))
    assert all((found[n] < 0) == (customer(n)["region"] == "south") for n in range(5, N))


def test_another_data_sets_numbers_are_kept(store, server):
    for region in ("north", "south", "south"):
        cypher = f"MATCH (c:Customer {{region: '{region}'}}) RETURN c"
        store.cluster(region, cypher=cypher, id="code", write_property="segment")
    assert None not in segments(server).values()


NORTH, SOUTH = (f"MATCH (c:Customer {{region: '{x}'}}) RETURN c" for x in ("north", "south"))
WRITE = {"id": "code", "write_property": "segment"}


@pytest.mark.parametrize(
    "source",
    [
        {"nodes": "Customer"},
        {"nodes": "Vip"},
        {"nodes": "Vip", "id": "card"},
        {"cypher": CUSTOMERS + "RETURN c.code AS code, c.region AS region, c.code % 7 AS day"},
    ],
)
def test_another_data_sets_numbers_are_overwritten_only_when_told(store, server, source):
    server.run(CUSTOMERS + "WHERE c.code < 90 SET c:Vip, c.card = 'card ' + c.code")
    store.cluster("first", nodes="Customer", ignore="card", **WRITE)
    before, words = segments(server), r"holds the clusters of the data set 'first', on (90|240) "
    with pytest.raises(StoreError, match=words):
        store.cluster("second", **WRITE | source)
    assert len(store.datasets()) == 1
    run = store.cluster("second", gc.KModes(2), **{"id": "code"} | source)
    for refresh in (False, True):
        with pytest.raises(StoreError, match=words):
            store.write_property(run, "segment", refresh=refresh)
    assert segments(server) == before
    for replace in (True, False):
        store.write_property(run, "segment", replace=replace)
    with pytest.raises(StoreError, match="the data set 'second'"):
        store.write_property("first", "segment")
    store.write_property("first", "segment", replace=True)
    assert segments(server) == before


def test_a_name_that_comes_back_for_other_rows_is_another_data_set(store, server):
    store.cluster(nodes="Customer", name="query", **WRITE)
    with pytest.raises(StoreError, match=r"'query', as read from another source.*\n.*its 1 run"):
        store.cluster(cypher=NORTH, **WRITE)
    store.drop("query")
    with pytest.raises(StoreError, match="another source"):
        store.cluster(cypher=NORTH, **WRITE)
    store.cluster(cypher=NORTH, replace=True, **WRITE)
    assert all(
        (x is None) == (customer(n)["region"] == "south") for n, x in segments(server).items()
    )


def test_only_a_data_sets_own_numbers_are_cleared(store, server):
    store.cluster("north", cypher=NORTH, **WRITE)
    server.run(CUSTOMERS + "WHERE c.region = 'south' SET c.segment = 7")
    server.run(CUSTOMERS + "WHERE c.region = 'north' WITH c LIMIT 3 SET c.region = 'west'")
    written = store.write_property("north", "segment", refresh=True)
    assert (written.cleared, written.kept) == (3, list(segments(server).values()).count(7))
    assert written.kept > 0


def test_a_node_that_gets_its_label_back_is_still_the_data_sets(store, server):
    server.run(CUSTOMERS + "SET c:Active")
    run = store.cluster(nodes="Active", **WRITE)
    for change, count in (("REMOVE", N - 5), ("SET", N)):
        server.run(CUSTOMERS + f"WHERE c.code < 5 {change} c:Active")
        assert store.write_property(run, "segment", refresh=True).nodes == count


def test_numbers_written_while_a_run_is_fitted_are_noticed(store, server):
    class Slow(gc.KModes):
        def _cluster(self, table):
            store.cluster("quick", nodes="Customer", **WRITE)
            return super()._cluster(table)

    with pytest.raises(StoreError, match="the data set 'quick'"):
        store.cluster("slow", Slow(2), nodes="Customer", **WRITE)
    assert_planted(segments(server))


def as_format_2_noted_it(server, dataset, labels, alone):
    server.run("MATCH (note:GraphClustNote {property: 'segment'}) DELETE note")
    server.run(
        "CREATE (:GraphClust:GraphClustNote {id: 'property-0123456789abcdef', property: 'segment', "
        "labels: $labels, dataset: $dataset, run: 'run-012345', alone: $alone})",
        dataset=dataset,
        labels=labels,
        alone=alone,
    )


def test_a_note_of_format_2_guards_its_numbers(store, server):
    cypher = CUSTOMERS + "WHERE c.closed IS NULL RETURN c"
    store.cluster("open", cypher=cypher, **WRITE)
    as_format_2_noted_it(server, "open", ["Customer", TEST_LABEL], alone=True)
    with pytest.raises(StoreError, match="the data set 'open'"):
        store.cluster("north", cypher=NORTH, **WRITE)
    server.run(CUSTOMERS + "WHERE c.code < 5 SET c.closed = true")
    assert store.write_property("open", "segment", refresh=True).cleared == 5


def test_data_sets_that_shared_a_property_in_format_2_still_do(store, server):
    for name, cypher in (("north", NORTH), ("south", SOUTH)):
        store.cluster(name, cypher=cypher, **WRITE)
    as_format_2_noted_it(server, "south", ["Customer", TEST_LABEL], alone=False)
    before = segments(server)
    with pytest.raises(StoreError, match="another data set"):
        store.cluster(nodes="Customer", **WRITE)
    for name, cypher in (("north", NORTH), ("south", SOUTH)) * 2:
        store.cluster(name, cypher=cypher, **WRITE)
    assert segments(server) == before


@pytest.mark.parametrize(
    ("condition", "name", "typed", "count"),
    [
        ("(c:Customer {code: $id})", "id", "7", 1),
        ("(c:Customer {id: $id})", "id", "7", 1),
        ("(c:Customer) WHERE c.name = $name", "name", "7", 1),
        ("(c:Customer) WHERE c.number = $number", "number", "007", 1),
        ("(c:Customer) WHERE $x = c.`post code`", "x", "1007", 1),
        ("(c:Customer) WHERE c.code IN $id", "id", "[7, 8]", 2),
        ("(c:Customer) WHERE toString(c.code) = $x", "x", "7", 1),
        ("(c:Customer) WHERE size(c.plan) = $name", "name", "3", N // 3),
        ("(c:Customer) WHERE c.joined >= $x", "x", "2022-01-01", N // 3),
        ("(c:Customer {active: $x})", "x", "True", N // 3),
        ("(c:Customer)-[:HAS]->({kind: $kind})", "kind", "1", 2 * N // 3),
    ],
)
def test_a_typed_parameter_gets_the_type_of_the_users_property(
    store, server, graphclust, condition, name, typed, count
):
    server.run(
        CUSTOMERS + "SET c.id = c.code, c.name = c.code, c.number = right('00' + c.code, 3), "
        "c.`post code` = toString(1000 + c.code)"
    )
    query = ["query", f"MATCH {condition} RETURN count(*) AS n", "--store", server.uri, "--json"]
    assert graphclust(*query, "--param", f"{name}={typed}") == [{"n": count}]


def test_a_query_reads_an_embedded_store(tmp_path):
    with gc.open_store(tmp_path / "store.db") as store:
        store.load(pets(), "pets", records=True, **PET_OPTIONS)
        cypher = (
            "MATCH (r:Record)-[:HAS]->(v:Value) RETURN r, collect(v.attribute + v.value) AS held"
        )
        store.load(cypher=cypher, id="tid", name="again")
        table, source = store.table("again"), store.table("pets")
        assert table.n_rows == source.n_rows
        expected = sorted(n for each in source.schema if each.values for n in each.supports)
        assert sorted(table.schema[table.names.index("held")].supports) == expected
        for refused in ({"nodes": "Record"}, {"cypher": cypher, "write_property": "x"}):
            with pytest.raises(GraphClustError, match="no nodes of yours"):
                store.cluster(id="tid", **refused)
        with pytest.raises(QueryError, match="takes no parameters"):
            store.load(cypher="RETURN $x")


@pytest.mark.parametrize("basis", [{}, {"where": "region=north", "use": ["plan", "channel"]}])
def test_the_stored_graph_has_each_values_rows(store_location, basis):
    frame = pd.DataFrame(list(map(customer, range(N))))[["plan", "channel", "region"]]
    with gc.open_store(store_location) as store:
        store.load(frame, "customers")
        run = store.cluster("customers", gc.CLICK(alpha=2), **basis)
        graph = store.graph(run)
        assert (
            store.cluster("customers", gc.CLICK(2, vertical=True), **basis).clusters == run.clusters
        )
    used = frame.region == "north" if basis else True
    assert (graph.vcount(), graph.ecount()) == (6 if basis else 8, 3)
    for vertex in graph.vs:
        rows = np.flatnonzero((frame[vertex["attribute"]] == vertex["value"]) & used)
        assert (list(vertex["tids"]), vertex["support"]) == (rows.tolist(), len(rows))


def test_the_vertical_variant_counts_from_the_value_nodes(store, server):
    store.load(cypher=CUSTOMERS + "RETURN c.plan AS plan, c.channel AS channel")
    assert len(store.cluster("query", gc.CLICK(2, vertical=True)).clusters) == 3
    server.run(
        "MATCH (a:Value {value: 'web'}), (b:Value {value: 'app'}) "
        "WITH a, b, a.tids AS tids SET a.tids = b.tids, b.tids = tids"
    )
    assert len(store.cluster("query", gc.CLICK(2, vertical=True)).clusters) == 1
    store.restore("query")
    assert len(store.cluster("query", gc.CLICK(2, vertical=True)).clusters) == 3
