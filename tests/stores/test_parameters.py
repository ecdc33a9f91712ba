"""How names and parameters are understood, before any store sees them."""

import numpy as np
import pytest

import graphclust as gc
from graphclust.errors import ParameterError, QueryError, StoreError
from graphclust.sources import source_of
from graphclust.stores import cypher_text
from graphclust.stores.base import Typed
from tests.stores.samples import PET_OPTIONS, pets


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with gc.open_store(tmp_path_factory.mktemp("parameters") / "store.db") as workspace:
        for name in ("2024", "pets"):
            workspace.load(pets(), name, records=name == "2024", **PET_OPTIONS)
            workspace.cluster(name, gc.CLICK(alpha=1.2))
            workspace.cluster(name, gc.CLICK(alpha=1.3))
        yield workspace


@pytest.mark.parametrize(
    ("condition", "name", "typed", "expected"),
    [
        ("v.value = $value", "value", "1", ["1"]),
        ("v.value = $x", "x", "1", ["1"]),
        ("$x = v.value", "x", "1", ["1"]),
        ("toLower(v.value) = $x", "x", "1", ["1"]),
        ("v.value = $x", "x", "007", ["007"]),
        ("v.value STARTS WITH $x", "x", "0", ["007"]),
        ("v.value IN $x", "x", '[1, "cat"]', ["1", "cat"]),
        ("v.value IN $x", "x", "1", ["1"]),
        ("v.support = $x", "x", "4", ["1"]),
        ("v.support = $value", "value", "4", ["1"]),
        ("v.support < $x", "x", "1.5", ["bird"]),
        ("v.support < $x", "x", ".5e1", ["1", "bird"]),
        ("v.support = $x", "x", "04", ["1"]),
        ("v.support IN $x", "x", "[1, 4]", ["1", "bird"]),
    ],
)
def test_a_typed_parameter_takes_the_type_that_its_use_needs(
    store, condition, name, typed, expected
):
    cypher = f"MATCH (v:Value {{dataset: $dataset}}) WHERE {condition} RETURN v.value AS found"
    given = {name: Typed(typed), "dataset": Typed("2024")}
    assert sorted(store.query(cypher, **given).found) == expected


def test_python_values_keep_their_types(store):
    found = store.query("RETURN $a AS a, $b AS b, $c AS c", a="1", b=np.int64(1), c=np.arange(2))
    assert found.to_numpy().tolist() == [["1", 1, [0, 1]]]


def test_runs_and_data_sets_default_to_the_latest(store):
    def chosen(**given):
        return store.query("RETURN $dataset, $run, $other_run", **given).iloc[0].tolist()

    first, second, third, fourth = store.runs().id
    assert chosen() == chosen(run="latest") == ["pets", fourth, third]
    assert chosen(dataset="2024") == chosen(run="2024") == ["2024", second, first]
    assert chosen(run=store.run(first), other_run="pets") == ["2024", first, fourth]


@pytest.mark.parametrize(
    ("query", "given", "words"),
    [
        ("clustrs", {}, "no named query 'clustrs'. Did you mean 'clusters'"),
        ("RETURN $a, $b, '$c'", {}, r"needs a value for \$a, \$b. Add a=… b=…$"),
        ("RETURN $limit", {"limt": 1}, "no parameter 'limt'. Did you mean 'limit'"),
        ("RETURN $a", {"a": object()}, "must be text, a number"),
        ("RETURN $a", {"a": float("nan")}, "must be text, a number"),
        ("cluster-values", {"cluster": Typed("first")}, "cluster must be a number, not 'first'"),
        ("clusters", {"run": "run-000"}, "no run or data set 'run-000'"),
        ("clusters", {"run": [1]}, "run must be one name or id"),
        ("clusters", {"dataset": "pet"}, "no data set 'pet'. Did you mean 'pets'"),
        ("cluster-records", {}, "'pets' has no Record nodes"),
        ("MATCH (n) RETURN n.x +", {}, "syntax error"),
        ("MATCH (n) RETURN m", {}, "Undefined variable 'm'"),
    ],
)
def test_mistakes_are_named(store, query, given, words):
    with pytest.raises(StoreError, match=words):
        store.query(query, **given)


def test_an_empty_store_says_what_to_do(tmp_path):
    with gc.open_store(tmp_path / "empty.db") as empty:
        with pytest.raises(StoreError, match="no runs yet"):
            empty.query("clusters")
        with pytest.raises(QueryError, match="no data sets yet"):
            empty.query("values")
        assert empty.query("datasets").empty


def test_every_named_query_says_what_it_is_for(store):
    listed = store.queries().set_index("name")
    assert listed.purpose.str.endswith(".").all()
    assert listed.parameters["cluster-values"] == "run=latest, cluster=0"


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("data/votes.csv", "votes"),
        ("votes.2024.CSV.GZ", "votes.2024"),
        ("-", "stdin"),
        ("sales/*/part-?.parquet", "sales"),
    ],
)
def test_default_names(source, name):
    assert source_of(source).name == name


def test_a_frame_needs_a_name_and_options_must_exist(store):
    with pytest.raises(ParameterError, match="needs a name"):
        store.load(pets())
    with pytest.raises(ParameterError, match="Did you mean 'label'"):
        store.load(pets(), "new", lable="indoor")


@pytest.mark.parametrize(
    "cypher",
    [
        "MATCH (n) WHERE n.value = 'CREATE (x)' RETURN n // DELETE n",
        "MATCH (n:Set) RETURN n.set AS `merge (x)`, $delete AS offset",
        "MATCH (n) RETURN n.set IS NULL, {set: 1} AS drop ORDER BY drop DESC",
    ],
)
def test_words_that_only_look_like_writing(cypher):
    assert not cypher_text.writes(cypher)


@pytest.mark.parametrize(
    ("cypher", "names"),
    [
        ("MATCH (n) RETURN DISTINCT n.a, count(*) AS `x``y` ORDER BY n.a, x", ["n.a", "x`y"]),
        (
            "RETURN [x IN [1, 2] | x], 'a, AS b' // c, d\nLIMIT 0;",
            ["[x IN [1, 2] | x]", "'a, AS b'"],
        ),
        ("MATCH (n) RETURN n.limit AS skip, n.as, {a: 1, b: 2} as m", ["skip", "n.as", "m"]),
        ("RETURN 1 AS limit ORDER BY limit", ["limit"]),
        ("MATCH (n) RETURN *, n {.a}, COUNT { (n)--() }", ["*", "n", "COUNT { (n)--() }"]),
    ],
)
def test_result_columns(cypher, names):
    assert cypher_text.result_columns(cypher) == names
