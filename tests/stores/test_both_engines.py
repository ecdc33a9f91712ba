"""The same Cypher on Neo4j and on the embedded engine: the same rows, or a refusal."""

import os
import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import graphclust as gc
from graphclust.errors import QueryError
from graphclust.stores import changes, cypher_text
from graphclust.stores.cypher_text import parameter_names
from graphclust.stores.embedded.rewriting import clauses, collected, defects
from tests.stores.generated_queries import generated_query


def queries_in(name):
    lines = Path(__file__).with_name(f"{name}_queries.cypher").read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("//")]


N_GENERATED = int(os.environ.get("GRAPHCLUST_TEST_QUERIES", 330))
# A query for each rule of `rewriting`, with the advice if it is refused.
DEFECTS = {
    "MATCH (c:Cluster) WITH c.number AS c WHERE c > 12 RETURN c": None,
    "MATCH (c:Cluster) WHERE NOT 10 < c.support <= 21 RETURN c.id": None,
    "MATCH (a:Run), (b:Run) WHERE a < b RETURN count(*)": None,
    "MATCH (c:Cluster)-[:INCLUDES]->(v) WITH c, v ORDER BY v.value "
    "RETURN c.run, collect(v.value)": None,
    "MATCH (c:Cluster) WITH c ORDER BY c.id RETURN [c IN collect(c) | c.number]": None,
    "MATCH (c:Cluster) WITH collect(c) AS found UNWIND found AS x RETURN x {.id, n: 1}": None,
    "UNWIND [{a: 1}] AS x RETURN x {.*, b: 2}": "each property",
    "UNWIND [{a: 1}, {a: 2}] AS x RETURN x.a, count(*) ORDER BY -x.a": None,
    "CALL () { UNWIND [{a: 1}, {a: 2}] AS x RETURN x.a AS a, count(*) AS n ORDER BY x.a DESC "
    "LIMIT 1 } RETURN a": None,
    "MATCH (c:Cluster) RETURN c.run, CASE WHEN count(*) > 5 THEN c.run END AS many": None,
    "MATCH (c:Cluster) RETURN c.run, count(*) AS n ORDER BY count(*) DESC": None,
    "MATCH (a:Attribute) RETURN a, properties(a)": None,
    "MATCH (a:Attribute) RETURN size(keys(a))": None,
    "MATCH (c:Cluster) RETURN 1.0 * percentileCont(c.support, 0.5)": None,
    "MATCH (c:Cluster) RETURN 1.0 * percentileDisc(c.support, 0.5)": None,
    "MATCH (d:Dataset) RETURN stDev(d.rows)": None,
    "RETURN e()": None,
    "RETURN isNaN(1.0), isNaN(sqrt(-1)), isNaN(null)": None,
    "RETURN isEmpty(''), isEmpty([1]), isEmpty({}), isEmpty(null)": None,
    "RETURN nullIf(1, 1), nullIf(1, 2), nullIf(1, null)": None,
    "RETURN char_length('né')": None,
    "MATCH (c:Cluster) RETURN reduce(n = 0, x IN collect(c) | n + x.support)": None,
    "RETURN round(-2.5)": None,
    "RETURN round(1.005, 2), round(-1.25, 1), round(-2.5, 0), round(0.284999, 2)": None,
    "RETURN sqrt(-1), sqrt(4)": None,
    "RETURN log(0), log(-1)": None,
    "RETURN log10(0), log10(100)": None,
    "RETURN toFloat('nan'), toFloat(' 1.5'), toFloat('2f'), toFloat(3), toFloat('x')": None,
    "RETURN reverse('[1,2]'), reverse([1, 2])": None,
    "UNWIND '[1,2]' AS x RETURN x": None,
    """RETURN 'a' = '["a"]', '["a"]' < '["a b"]', 'say "!"' AS quoted""": None,
    r"RETURN '12' =~ '\d+', '\b' AS backspace": None,
    "MATCH (c:Cluster) RETURN c.tids IS NULL": "records=True",
    "MATCH (c:Cluster) RETURN c.id LIMIT 1 ORDER BY c.id": "then LIMIT",
    "RETURN 1; RETURN 2": "one at a time",
    "MATCH (c:Cluster) RETURN degree(c)": "COUNT {",
    "RETURN toString(duration.between(date('2020-01-01'), date('2020-03-15')))": "inDays",
    "RETURN date('2020-01-31') = '2020-01-31'": None,
    "MATCH (v:Value) RETURN sum(v.value)": "toFloat",
    "MATCH (v:Value) WITH v.value AS x RETURN avg(x)": "toFloat",
    "MATCH (a:Value {value: 'cat'}), (b:Value {value: 'hen'}) "
    "MATCH p = shortestPath((a)-[:LINKED*..3]-(b)) "
    "WHERE length(p) > 2 RETURN length(p)": "min(length",
    "MATCH (c:Cluster) RETURN c.lift / c.number": "CASE WHEN b <> 0",
    "RETURN split('a;b,c', [';', ','])": "replace()",
    "RETURN round(2.59, 1, 'FLOOR')": "floor()",
    "UNWIND [1, 1.0] AS x RETURN x, count(*)": None,
    "UNWIND [1, 1.0] AS x RETURN count(DISTINCT x)": "one type",
    "MATCH (c:Cluster) RETURN c.type, c.label": None,
    "MATCH (c:Cluster {type: 'Cluster'}) RETURN count(*)": None,
    "MATCH (:Cluster)-[s:SPANS]->() RETURN s.id": None,
    "MATCH (:Cluster)-[s:SPANS]->() RETURN s {.values}": None,
    "MATCH (:Cluster)-[s:SPANS]->() RETURN properties(s)": "Return it whole",
    "MATCH (d:Dataset) RETURN labels(d)": None,
    "MATCH (d:Dataset) RETURN id(d) IS :: INTEGER": None,
    "MATCH (a:Run), (b:Run {id: a.id}) RETURN count(*)": None,
    "MATCH (a:Cluster)-->()<--(:Cluster {run: a.run}) RETURN count(*)": "in WHERE",
    "MATCH (r:Run)-->(c) RETURN r.clusters + count(c)": "its own column",
    "MATCH (v:Value) WITH v.value AS x RETURN x * 2": "toFloat",
    "MATCH (v:Value) WITH collect(v) AS vs UNWIND vs AS v RETURN -v.value": "toFloat",
    "MATCH (c:Cluster) RETURN toUpper(c.number)": "toString",
    "MATCH (c:Cluster) WHERE c.number RETURN count(*)": "Compare it",
    "RETURN head('[1,2]')": "split()",
    "RETURN toString([1])": "each of its parts",
    "RETURN toString(0.0001)": None,
    "RETURN toString(time('10:00Z'))": None,
    "RETURN [1] + null": None,
    "RETURN 1 AS x UNION RETURN 1.0 AS x": None,
    "RETURN 9007199254740993 = 9007199254740992.0": "Convert one",
    "RETURN [date('2020-01-01')] < ['2020-01-02']": "their parts",
    "RETURN 'É' =~ '(?i)é'": None,
    "RETURN 'aa' =~ 'a*+a'": "Write it out",
    r"UNWIND ['\\w'] AS re RETURN 'é' =~ re": "Write it out",
}


def animals():
    """Values that look like numbers, booleans and lists, and overlapping groups."""
    rows = [
        *[("cat", "flat", "4", "true", "[1, 5)")] * 18,
        *[("cat", "École", "4", "true", "[5, 10)")] * 12,
        *[("dog", "farm", "4", "false", "[10, 40)")] * 21,
        *[("hen", "farm", "2", "false", "[1, 5)")] * 9,
        ("crab", None, "10", "false", None),
    ]
    frame = pd.DataFrame(rows, columns=["animal", "home", "legs", "indoor", "kilos"])
    return frame.assign(tag=[f"{row:03}" for row in frame.index])


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    with (
        pytest.MonkeyPatch.context() as patch,
        gc.open_store(tmp_path_factory.mktemp("engines") / "store.db") as store,
    ):
        patch.setattr(changes, "fresh_id", lambda kind: f"{kind}-1")  # A copy gets the same ids.
        store.load(animals(), "animals", id="tag", records=True)
        for estimator in (gc.KModes(n_clusters=3), gc.CLICK(alpha=1.2), gc.CLICK(alpha=2)):
            store.cluster("animals", estimator)
        yield store


@pytest.fixture(scope="module")
def neo4j(embedded, neo4j_server):
    with neo4j_server.borrowed() as location, gc.open_store(location) as store:
        embedded.copy_to(store)
        yield store


def rounded(value):
    if isinstance(value, dict):
        return sorted((key, rounded(item)) for key, item in value.items())
    if isinstance(value, list):
        return [rounded(item) for item in value]
    return round(value, 9) if isinstance(value, float) else value


def answer(store, cypher):
    known = {"number": 2, "numbers": [0, 2]}
    frame = store.query(cypher, **{n: known[n] for n in parameter_names(cypher) if n in known})
    rows = rounded(frame.to_dict("tight")["data"])
    is_sorted = "ORDER BY" in cypher.rpartition("RETURN")[2]
    return list(frame), rows if is_sorted else sorted(rows, key=repr)


@pytest.mark.parametrize("cypher", queries_in("analyst"))
def test_both_give_the_same_rows(embedded, neo4j, cypher):
    columns, rows = answer(neo4j, cypher)
    assert rows
    assert answer(embedded, cypher) == (columns, rows)


@pytest.mark.parametrize("cypher", queries_in("awkward"))
def test_both_give_the_same_types_however_long_a_list_is(embedded, neo4j, cypher, monkeypatch):
    expected = repr(answer(neo4j, cypher))
    for length in (0, 1000):
        monkeypatch.setattr(collected, "LONG_LIST", length)
        assert repr(answer(embedded, cypher)) == expected


def test_generated_queries_are_answered_and_never_differ(embedded, neo4j):
    outcomes = Counter()
    for cypher in map(generated_query, range(N_GENERATED)):
        try:
            expected = answer(neo4j, cypher)
        except QueryError:
            continue
        try:
            assert answer(embedded, cypher) == expected, cypher
            outcomes["rows" if expected[1] else "no rows"] += 1
        except QueryError:
            outcomes["refused"] += 1
    print(outcomes)
    assert outcomes.total() > 0.9 * N_GENERATED
    assert outcomes["refused"] <= 0.03 * outcomes.total() < outcomes["rows"] / 20


@pytest.mark.parametrize(("cypher", "advice"), DEFECTS.items())
def test_a_defect_of_the_engine_is_cured_or_refused_with_advice(embedded, neo4j, cypher, advice):
    try:
        expected = answer(neo4j, cypher)
    except QueryError:
        assert advice
    if advice:
        with pytest.raises(QueryError, match=f"cannot answer.*{re.escape(advice)}"):
            embedded.query(cypher)
    else:
        assert repr(answer(embedded, cypher)) == repr(expected)


@pytest.mark.parametrize("cypher", DEFECTS)
def test_the_engine_still_has_the_defect(embedded, neo4j, cypher, monkeypatch):
    """When one of these fails, its rule in `rewriting` can go."""
    monkeypatch.setattr(clauses.Rewriter, "query", lambda _: cypher)
    monkeypatch.setattr(defects, "without_phantoms", lambda mapping: mapping)
    monkeypatch.setattr(defects, "quote_for", lambda _: '"')
    monkeypatch.setattr(defects, "FAULTY_PASSES", [])
    monkeypatch.setattr(cypher_text, "with_literals", lambda code, *_: code)

    def outcome(store):
        try:
            return repr(answer(store, cypher))
        except QueryError:
            return "refused"

    with gc.open_store(embedded.location) as bare:
        assert outcome(bare) != outcome(neo4j)


@pytest.mark.parametrize(
    "cypher",
    [
        "MATCH (c:Cluster) RETURN",
        "MATCH (c:Cluster RETURN count(c",
        "MATCH (c:Cluster) WHERE RETURN c",
        "MATCH (c:Cluster) RETURN x.id",
        "MATCH (v:Value) WHERE v.value =~ '(' RETURN v",
        "MATCH (v:Value) RETURN 'never closed",
        "RETURN 1; RETURN 2",
    ],
)
def test_bad_cypher_fails_on_both(embedded, neo4j, cypher):
    for store in (neo4j, embedded):
        with pytest.raises(QueryError):
            store.query(cypher)
