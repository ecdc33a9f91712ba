"""What a workspace promises, on either store."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import graphclust as gc
from graphclust.errors import InputError, LimitError, ParameterError, QueryError, StoreError
from graphclust.result import Findings
from graphclust.stores import base
from graphclust.stores.schema import elements, records
from graphclust.table.options import ReadOptions
from tests.stores.samples import (
    PET_OPTIONS,
    Elsewhere,
    assert_same_run,
    assert_same_table,
    graph_size,
    pets,
)

MEMBERS = """MATCH (r:Record)-[:MEMBER_OF]->(c:Cluster {run: $run})
             RETURN c.number AS number, r.tid AS tid ORDER BY number, tid"""


@pytest.fixture
def store(store_location):
    with gc.open_store(store_location) as workspace:
        yield workspace


@pytest.fixture
def run(store):
    store.load(pets(), "pets", **PET_OPTIONS)
    return store.cluster("pets", gc.CLICK(alpha=1.2))


def rows(store, cypher, **params):
    return list(store.query(cypher, **params).itertuples(index=False, name=None))


def members(run):
    return [(cluster.number, tid) for cluster in run.clusters for tid in cluster.tids]


CELLS = st.sampled_from(
    [
        st.text(max_size=4),
        st.sampled_from(["a", "A", " a", "007", "NA", ""]),
        st.integers(-(2**62), 2**62),
        st.floats(allow_infinity=False),
        st.booleans(),
        st.dates(),
    ]
)


@st.composite
def frames(draw):
    size = draw(st.sampled_from([1, 5, 30]))
    names = draw(st.lists(st.text(min_size=1, max_size=3), max_size=3, unique=True))
    columns = {
        name: draw(st.lists(st.none() | draw(CELLS), min_size=size, max_size=size))
        for name in names
    }
    return pd.DataFrame({"always": ["x"] * size, **columns})


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(frame=frames())
def test_a_stored_table_reads_back_equal(store, frame):
    store.load(frame, "random")
    try:
        assert_same_table(store.table("random"), gc.read_table(frame))
    finally:
        store.drop("random")


def test_blobs_and_batches_are_split_and_joined(store, monkeypatch):
    monkeypatch.setattr(base, "PIECE_BYTES", 50)
    monkeypatch.setattr(elements, "BATCH", 4)
    monkeypatch.setattr(records, "BATCH", 5)
    store.load(pets(), "pets", records=True, **PET_OPTIONS)
    run = store.cluster("pets", gc.CLICK(alpha=1.2))
    assert_same_table(store.table("pets"), gc.read_table(pets(), ReadOptions(**PET_OPTIONS)))
    assert_same_run(store.run(), run)
    assert rows(store, MEMBERS) == members(run)


def test_the_graph_holds_the_values_and_the_clusters(store, run):
    frame = pets().drop(columns="tag")
    expected = [(name, *pair) for name in frame for pair in frame[name].value_counts().items()]
    values = """MATCH (:Dataset {name: 'pets'})-[:HAS_ATTRIBUTE]->(a)-[:HAS_VALUE]->(v:Value)
                RETURN a.name, v.value, v.support"""
    assert sorted(rows(store, values)) == sorted(expected)

    included = """MATCH (:Dataset)-[:HAS_RUN]->(:Run)-[:FOUND]->(c)-[:INCLUDES]->(v:Value)
                  RETURN c.support, v.attribute, v.value"""
    cats = [(10, "animal", "cat"), (10, "home", "flat"), (10, "food", "1"), (10, "food", "fish")]
    dogs = [(7, "animal", "dog"), (7, "home", "farm"), (7, "food", "007")]
    assert sorted(rows(store, included)) == sorted(cats + dogs)

    spans = """MATCH (:Cluster {support: 7})-[s:SPANS]->(:Attribute {name: 'home'})
               RETURN s.values, s.share, s.overall"""
    assert rows(store, spans) == [("farm", 1.0, 7 / frame["home"].count())]

    linked = """MATCH (a:Value)-[l:LINKED {run: $run}]->(b:Value)
                RETURN a.attribute, a.value, b.attribute, b.value, l.support"""
    edges = rows(store, linked)
    assert len(edges) == len(run.links) == 8
    for first, one, second, other, support in edges:
        assert support == ((frame[first] == one) & (frame[second] == other)).sum()


def test_every_kind_of_run_reads_back_equal_and_predicts(store):
    random = np.random.default_rng(0)
    points = pd.DataFrame(np.repeat([[0, 0, 0], [9, 9, 9]], 60, axis=0) + random.random((120, 3)))
    store.load(points, "points")
    store.load(pets(3), "pets", **PET_OPTIONS)
    for name, frame, estimator in [
        ("pets", pets(3), None),
        ("pets", pets(3), gc.CLICK(alpha=1.5)),
        ("pets", pets(3), gc.CLICK(alpha=100)),
        ("pets", pets(3), gc.KModes(n_clusters=2)),
        ("points", points, gc.Segments(n_clusters=2)),
        ("points", points, gc.PROCLUS(n_clusters=2, n_dimensions=2)),
    ]:
        run = store.cluster(name, estimator)
        assert_same_run(store.run(run.id), run)
        assert store.predict(run.id, frame).tolist() == run.labels.tolist()
    assert rows(
        store, "MATCH (:Cluster {run: $run})-[r]->() RETURN DISTINCT type(r) AS t ORDER BY t"
    ) == [("MEASURES",), ("SPANS",)]


def test_merged_parts_are_nodes_of_their_own(store):
    store.load(pets(), "pets", **PET_OPTIONS)
    run = store.cluster("pets", gc.CLICK(alpha=1.5, min_support=0.1))
    expected = [(c.number, part.description) for c in run.clusters for part in c.parts]
    parts = "MATCH (c:Cluster)-[:MERGED_FROM]->(p:Part) RETURN c.number, p.description"
    assert expected
    assert sorted(rows(store, parts)) == sorted(expected)
    assert rows(store, "MATCH (c:Cluster) RETURN count(c)") == [(len(run.clusters),)]
    assert_same_run(store.run(), run)


def test_an_infinite_lift_reads_back_and_is_null_in_the_graph(store, run):
    class Endless(gc.CLICK):
        def _cluster(self, table):
            return Findings(clusters=(replace(run.clusters[0], lift=math.inf),))

    saved = store.cluster("pets", Endless())
    assert_same_run(store.run(), saved)
    assert rows(store, "MATCH (c:Cluster {run: $run}) RETURN c.lift") == [(None,)]


AWKWARD = [
    'it\'s "quoted"',
    "`); MATCH (n) DELETE n //",
    "$run \\ \\u0000 %s",
    "two\nlines",
    "a\0b",
    "a\0c",
    "a\ufdd00b",
    "日本語 עברית 🙂",
    '{"id": 1}',
    "[1,2]",
    '["true"]',
    "true",
    "é" * 10_000,
]


def test_any_text_comes_back_exactly(store):
    name = "+".join(AWKWARD)
    frame = pd.DataFrame({name: AWKWARD * 3, "twin": AWKWARD * 3})
    store.load(frame, name, categorical=list(frame))
    run = store.cluster(name, gc.CLICK())
    assert store.datasets().name.tolist() == [name]
    assert_same_run(store.run(name), run)
    assert sorted(store.table(name).schema[0].values) == sorted(AWKWARD)
    one = "MATCH (v:Value {dataset: $dataset, attribute: $name, value: $value}) RETURN v.value, v"
    for text in AWKWARD:
        [(value, node)] = rows(store, one, name=name, value=text)
        assert (value, node["value"], node["attribute"]) == (text, text, name)
    literal = r"MATCH (v:Value {attribute: 'twin', value: 'a\u0000c'}) RETURN v.value"
    assert rows(store, literal) == [("a\0c",)]


def test_the_same_content_is_reused(store, run):
    assert store.load(pets(), "pets", **PET_OPTIONS).reused
    assert store.load(pets(), "pets", replace=True, **PET_OPTIONS).reused
    assert store.runs().id.tolist() == [run.id]
    assert not store.load(pets(), "twin", ignore=["tag", "home"]).reused
    assert store.load(pets(), "twin", ignore=("home", "tag")).reused


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (pets().replace("bird", "fox"), PET_OPTIONS, "other content"),
        (pets()[::-1], PET_OPTIONS, "other content"),
        (pets(), {"id": "tag"}, r"other options \(label=\)"),
    ],
)
def test_other_content_or_options_need_replace(store, run, frame, options, words):
    with pytest.raises(StoreError, match=f"{words}.*replace=True.*1 run.*name="):
        store.load(frame, "pets", **options)
    assert_same_run(store.run(), run)
    assert not store.load(frame, "pets", replace=True, **options).reused
    assert_same_table(store.table("pets"), gc.read_table(frame, ReadOptions(**options)))
    assert store.runs().empty


def test_a_failed_replace_loses_nothing(store, run, monkeypatch):
    def fail(*_):
        raise KeyboardInterrupt

    before = graph_size(store)
    with pytest.raises(InputError):
        store.load(pets(2), "pets", replace=True, label="absent")
    monkeypatch.setattr(records, "trimmed_text", fail)
    with pytest.raises(KeyboardInterrupt):
        store.load(pets(2), "pets", replace=True, records=True, **PET_OPTIONS)
    monkeypatch.setattr(records, "MAX_RECORD_CELLS", 100)
    with pytest.raises(LimitError, match="140 cells"):
        store.load(pets(2), "pets", replace=True, records=True, **PET_OPTIONS)
    assert_same_run(store.run(), run)
    assert store.table("pets").n_rows == 18
    assert graph_size(store) == before


def test_records_join_earlier_and_later_runs(store, run):
    with pytest.raises(QueryError, match=r"no Record nodes.*store.add_records\('pets'\)"):
        store.query(MEMBERS)
    assert store.load(pets(), "pets", records=True, **PET_OPTIONS).reused
    store.add_records("pets")
    later = store.cluster("pets", gc.KModes(n_clusters=3))
    for each in (run, later):
        assert rows(store, MEMBERS, run=each.id) == members(each)
    held = rows(store, "MATCH (r:Record)-[:HAS]->(v:Value) RETURN r.key, v.attribute, v.value")
    assert sorted(held) == sorted(pets().melt("tag").dropna().itertuples(index=False, name=None))


def test_a_record_has_its_id_cell_as_text_for_a_key(store):
    store.load(pd.DataFrame({"id": [" 007 ", "", 3.0], "a": "x"}), "keys", id="id", records=True)
    keys = rows(store, "MATCH (r:Record) RETURN r.tid AS tid, r.key ORDER BY tid")
    assert keys == [(0, "007"), (1, None), (2, "3")]


def test_a_drop_removes_its_own_and_leaves_the_rest(store, run):
    store.add_records("pets")
    before = graph_size(store)
    store.load(pets(2), "more", **PET_OPTIONS)
    earlier = store.cluster("more", gc.CLICK(alpha=1.2))
    store.add_records("more")
    assert store.drop(earlier.id) == f"{earlier.id} of 'more'"
    store.cluster("more", gc.CLICK(alpha=1.2))
    store.drop(store.cluster("pets", gc.CLICK(alpha=1.2)).id)
    assert store.drop("more") == "the data set 'more' with 1 run and the records"
    assert graph_size(store) == before
    assert_same_run(store.run(), run)
    assert rows(store, MEMBERS) == members(run)
    store.drop("pets")
    assert graph_size(store) == [0, 0]
    assert store.datasets().empty


def test_runs_are_found_by_id_by_data_set_and_as_the_latest(store, run):
    store.load(pets(2), "more", **PET_OPTIONS)
    with pytest.raises(StoreError, match="'more' has no runs"):
        store.run("more")
    last = store.cluster("more", gc.CLICK(alpha=1.2))
    assert store.run().id == store.run("latest").id == store.run("more").id == last.id
    assert store.run("pets").id == store.run(dataset="pets").id == store.run(run.id).id == run.id
    assert store.runs().id.tolist() == [run.id, last.id]
    assert store.runs("pets").coverage.tolist() == [17 / 18]
    assert store.datasets()[["name", "rows", "runs"]].to_numpy().tolist() == [
        ["pets", 18, 1],
        ["more", 36, 1],
    ]
    with pytest.raises(StoreError, match=f"Did you mean '{run.id}'"):
        store.run(run.id[:-1])
    with pytest.raises(StoreError, match="a run of 'pets', not of 'more'"):
        store.run(run.id, dataset="more")
    with pytest.raises(StoreError, match="Did you mean 'pets'"):
        store.drop("pet")
    with pytest.raises(ParameterError, match="alpha"):
        store.cluster("absent", gc.CLICK(alpha=-1))


def test_rows_that_stayed_elsewhere(store, tmp_path):
    table = Elsewhere(gc.read_table(pets(), ReadOptions(**PET_OPTIONS)))
    first, second = (store.cluster("far", gc.CLICK(alpha=1.2), source=table) for _ in range(2))
    assert store.runs().id.tolist() == [first.id, second.id]
    assert_same_run(store.run(), second)
    assert [cluster.rows for cluster in second.clusters] == [None, None]
    assert store.predict(second, pets()[9:11]).tolist() == [0, 1]
    for needs_rows in (store.table, store.add_records, store.cluster):
        with pytest.raises(StoreError, match="stayed on a Dask cluster"):
            needs_rows("far")
    with pytest.raises(StoreError, match="replace=True"):
        store.cluster("far", source=Elsewhere(gc.read_table(pets(2), table.options)))
    with gc.open_store(tmp_path / "copy.db") as copy:
        store.copy_to(copy)
        assert_same_run(copy.run(), second)


def test_a_copy_there_and_back_is_whole_and_repeatable(store, run, tmp_path):
    store.add_records("pets")
    size = graph_size(store)
    with gc.open_store(tmp_path / "other.db") as other:
        [copied] = store.copy_to(other)
        assert str(copied) == "the data set 'pets' with 1 run and the records"
        store.drop("pets")
        other.copy_to(store, ["pets"])
        assert str(*other.copy_to(store)) == "nothing new of 'pets'"
        assert graph_size(store) == size
        later = other.cluster("pets", gc.KModes(n_clusters=2))
        assert str(*other.copy_to(store)) == "1 run of 'pets'"
        assert_same_table(store.table("pets"), other.table("pets"))
    for each in (run, later):
        assert_same_run(store.run(each.id), each)
        assert rows(store, MEMBERS, run=each.id) == members(each)


def test_a_copy_overwrites_only_when_told(store, run, tmp_path):
    with gc.open_store(tmp_path / "other.db") as other:
        other.load(pets(), "harmless")
        other.load(pets(2), "pets")
        with pytest.raises(StoreError, match=r"already has 'pets'.*replace=True"):
            other.copy_to(store)
        assert store.datasets().name.tolist() == ["pets"]
        other.copy_to(store, replace=True)
    assert store.datasets().rows.tolist() == [18, 36]
    assert store.runs().empty


def test_writers_at_once_all_succeed(store, store_location):
    def work(records):
        with gc.open_store(store_location) as own:
            loaded = own.load(pets(5), "pets", records=records, **PET_OPTIONS)
            return loaded.reused, own.cluster("pets", gc.CLICK(alpha=1.2))

    with ThreadPoolExecutor(3) as pool:
        reused, runs = zip(*pool.map(work, [False, True, False]), strict=True)
    assert sorted(reused) == [False, True, True]
    for run in runs:
        assert rows(store, MEMBERS, run=run.id) == members(run)


def test_a_run_is_never_attached_to_rows_that_were_replaced_meanwhile(store, run):
    class Overtaken(gc.CLICK):
        def _cluster(self, table):
            store.load(pets(2), "pets", replace=True, **PET_OPTIONS)
            return super()._cluster(table)

    with pytest.raises(StoreError, match="dropped or replaced 'pets'"):
        store.cluster("pets", Overtaken())
    assert store.runs().empty


def test_queries_only_read(store, run):
    before = graph_size(store)
    for cypher in [
        "CREATE (:GraphClust)",
        "MATCH (c:GraphClust:Cluster) SET c.support = 0",
        "match (n:GraphClust) detach delete n",
        "MATCH (n:GraphClust:Run) REMOVE n.params RETURN n",
        "MERGE (n:GraphClust {id: 'new'})",
    ]:
        with pytest.raises(QueryError, match="queries only read"):
            store.query(cypher)
    assert graph_size(store) == before


def test_query_results_keep_their_shape(store, run):
    empty = store.query("MATCH (c:Cluster {number: 99}) RETURN c.support, [1, 2] AS `a, b`")
    assert (len(empty), list(empty)) == (0, ["c.support", "a, b"])
    assert rows(store, "UNWIND [9007199254740993, null] AS n RETURN n") == [(2**53 + 1,), (None,)]
    with pytest.raises(QueryError, match="MATC"):
        store.query("MATC (n) RETURN n")


def test_a_closed_store_says_so(store):
    store.close()
    with pytest.raises(StoreError, match="closed"):
        store.datasets()
