"""The same Cypher on Neo4j and on the embedded engine: the same rows, or a refusal."""

from pathlib import Path

import pandas as pd
import pytest

import graphclust as gc
from graphclust.errors import QueryError
from graphclust.stores import changes
from graphclust.stores.cypher_text import parameter_names

LINES = Path(__file__).with_name("analyst_queries.cypher").read_text("utf-8").splitlines()
QUERIES = [line for line in LINES if line and not line.startswith("//")]
REFUSED = {
    "MATCH (r:Run) CALL { WITH r MATCH (r)-->(c) RETURN count(c) AS n } RETURN n": "Use WITH",
    "MATCH p = shortestPath((:Run)-[*..2]-(:Value)) RETURN length(p)": r"min\(length",
    "MATCH (c:Cluster) RETURN c.tids": "--records",
    "MATCH (c:Cluster) RETURN c.lift % 1": "floor",
    "MATCH (c:Cluster) RETURN c.id LIMIT 1 + 1": "a number or a parameter",
    "MATCH (c:Cluster) WITH collect(c) AS cs RETURN [x IN cs | x.id]": r"collect\(n.id\)",
    "RETURN [i IN [0, 1] | [5, 6][..i]]": "UNWIND",
    "MATCH (:Value {value: 'cat'})-[:LINKED*2 {support: 30}]-(v) RETURN v": "relationships",
    "MATCH (r:Run)-[*2]->(v), (r)-[:FOUND]->(c) RETURN count(*)": "its own MATCH",
    "MATCH (r:Run) OPTIONAL MATCH (r)-[:FOUND]->()-[:MERGED_FROM]->(p) RETURN p": "one step",
    "MATCH (v:Value) OPTIONAL MATCH (v)-[l:LINKED]->() WHERE l.lift > 3 RETURN l": "plain MATCH",
    "MATCH (v:Value) OPTIONAL MATCH (v)-[l:LINKED]-() RETURN count(l)": "an arrow",
    "MATCH (c:Cluster) RETURN COUNT { (c)-[:INCLUDES|SPANS]->() }": "Use MATCH",
    "MATCH (r:Run) RETURN [(r)-->(c) | COUNT { (c)-->() }]": "the outer one",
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
    rows = [rounded(list(row.values())) for row in frame.to_dict("records")]
    is_sorted = "ORDER BY" in cypher.rpartition("RETURN")[2]
    return list(frame), rows if is_sorted else sorted(rows, key=repr)


@pytest.mark.parametrize("cypher", QUERIES)
def test_both_give_the_same_rows(embedded, neo4j, cypher):
    columns, rows = answer(neo4j, cypher)
    assert rows
    assert answer(embedded, cypher) == (columns, rows)


@pytest.mark.parametrize(("cypher", "advice"), REFUSED.items())
def test_what_only_neo4j_gets_right_is_refused_with_advice(embedded, neo4j, cypher, advice):
    assert len(neo4j.query(cypher))
    with pytest.raises(QueryError, match=f"cannot answer.*{advice}"):
        embedded.query(cypher)


@pytest.mark.parametrize(
    "cypher",
    [
        "MATCH (c:Cluster) RETURN",
        "MATCH (c:Cluster RETURN count(c",
        "MATCH (c:Cluster) WHERE RETURN c",
        "MATCH (c:Cluster) RETURN c LIMIT 1 ORDER BY c.id",
        "MATCH (c:Cluster) WHERE c.number = 1 WHERE c.number = 2 RETURN c",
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
