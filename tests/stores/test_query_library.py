"""Every named query, on both stores, against the same question put to pandas."""

from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import graphclust as gc
from graphclust.datasets import make_boxes

ROOT = Path(__file__).parents[2]
# test_links.py has those that lead to the user's own nodes.
LIBRARY = [p for p in sorted(ROOT.glob("cypher/*.cypher")) if "--write-links" not in p.read_text()]
# A user's own copies of our nodes, with our labels and properties, joined to ours as ours are.
DECOYS = """
MATCH (ours:GraphClust) WHERE NOT (ours:Record AND ours.tid > 9)
CREATE (theirs:GraphClustTest) SET theirs = properties(ours)
SET theirs:$([label IN labels(ours) WHERE label IN $labels])
WITH ours, theirs
CALL (ours, theirs) {
  MATCH (ours)-[r]->(other:GraphClust) CREATE (theirs)-[copy:$(type(r))]->(other)
  SET copy = properties(r)
}
CALL (ours, theirs) {
  MATCH (ours)<-[r]-(other:GraphClust) WHERE NOT (other:Record AND other.tid > 9)
  CREATE (theirs)<-[copy:$(type(r))]-(other) SET copy = properties(r)
}
"""
LABELS = ["Dataset", "Attribute", "Value", "Run", "Cluster", "Part", "Record", "RecordSet"]


def example(request):
    frame = pd.read_csv(ROOT / "examples/customers.csv", dtype=str)
    return frame.drop(columns=["customer", "basket"]).assign(
        visits=(frame.index % 3).astype(str)
    ), gc.CLICK(alpha=1.5, min_support=0.05)


def boxes(request):
    """Overlapping boxes among uniform rows, and no merging."""
    planted = [[(0, 1)] * 5, [(1, 3)] * 5, [(4, 5), (0, 1), (4, 5), (6, 7), (2, 3)]]
    frame, _ = make_boxes(400, 5, 8, boxes=planted, share=0.5)
    return frame.astype(str).radd("v").assign(visits=(frame.index % 3).astype(str)), gc.CLICK(
        alpha=1.5
    )


@pytest.fixture(scope="module", params=[example, boxes])
def table(request):
    return request.param(request)


@pytest.fixture(scope="module", params=["embedded", "neo4j"])
def stored(request, table, tmp_path_factory):
    frame, estimator = table
    server = request.getfixturevalue("neo4j_server") if request.param == "neo4j" else None
    place = server.borrowed() if server else nullcontext(tmp_path_factory.mktemp("q") / "store.db")
    with place as location, gc.open_store(location) as store:
        store.load(frame.head(40), "head", records=True)
        first = store.cluster("head", gc.CLICK(alpha=1.5), outcome="visits=1")
        store.load(frame.assign(key=keys(frame.index)), "table", id="key", records=True)
        other = store.cluster("table", gc.KModes(n_clusters=3))
        run = store.cluster("table", estimator)
        if server:
            server.run(DECOYS, labels=LABELS)
        yield SimpleNamespace(store=store, frame=frame, run=run, other=other, first=first)


def keys(tids):
    return [f"K{tid}" for tid in tids]


def clusters(run):
    return run.summary().drop(columns="share")


def members(run):
    pairs = [(cluster.number, tid) for cluster in run.clusters for tid in cluster.tids]
    return pd.DataFrame(pairs, columns=["number", "tid"])


def included(run):
    rows = [(c.number, a, v) for c in run.clusters for a, vs in c.values.items() for v in vs]
    return pd.DataFrame(rows, columns=["number", "attribute", "value"])


def supports(frame):
    return frame.melt(var_name="attribute").value_counts().reset_index(name="support")


def ordered(frame, *names):
    """Sort as Cypher would. A name with a minus sign sorts downwards."""
    ascending = [not name.startswith("-") for name in names]
    return frame.sort_values([name.lstrip("-") for name in names], ascending=ascending)


def a_value(s):
    return included(s.run).iloc[0][["attribute", "value"]].to_dict()


def a_shared_row(s):
    return int(members(s.run).tid.value_counts().idxmax())


class Expected:
    """For each named query, its parameters and the rows that it must give."""

    def datasets(s):
        n_rows, n_columns = s.frame.shape
        rows = [("head", 40, n_columns, 1), ("table", n_rows, n_columns + 1, 2)]
        return {}, pd.DataFrame(rows, columns=["dataset", "rows", "columns", "runs"])

    def runs(s):
        rows = s.store.runs()[::-1].assign(run=[s.run.id, s.other.id, s.first.id], purity=None)
        names = ["run", "dataset", "algorithm", "clusters", "coverage", "purity", "created"]
        return {}, rows[[*names, "params"]]

    def values(s):
        rows = supports(s.frame).assign(kind="categorical")
        rows["position"] = rows.attribute.map(s.frame.columns.get_loc)
        rows = ordered(rows, "position", "-support", "value")
        return {}, rows[["attribute", "kind", "value", "support"]]

    def clusters(s):
        return {}, clusters(s.run).assign(name=None)

    def cluster_values(s):
        rows = included(s.run).query("number == 1").merge(supports(s.frame))
        return {"cluster": 1}, ordered(rows, "attribute", "value").drop(columns="number")

    def cluster_traits(s):
        cluster, rows = s.run.clusters[0], []
        for trait in cluster.traits:
            cells = s.frame[trait.attribute]
            holds = cells.isin(trait.values).astype(float).where(cells.notna())
            own = holds[cluster.tids]
            rows.append((trait.attribute, trait.words, own.mean(), holds.mean(), own.count()))
        return {}, pd.DataFrame(rows, columns=["attribute", "values", "share", "overall", "base"])

    def cluster_parts(s):
        whole = max(s.run.clusters, key=lambda cluster: len(cluster.parts))
        rows = [(p.number, p.support, p.lift, p.description) for p in whole.parts]
        frame = pd.DataFrame(rows, columns=["part", "support", "lift", "description"])
        return {"cluster": whole.number}, ordered(frame, "part")

    def value_clusters(s):
        holders = included(s.run).merge(pd.DataFrame([a_value(s)]))[["number"]]
        return a_value(s), clusters(s.run).merge(holders)

    def value_links(s):
        attribute, value = a_value(s).values()
        rows = supports(s.frame[s.frame[attribute] == value].drop(columns=attribute))
        sizes = s.frame.nunique()
        rows["lift"] = rows.support * sizes[attribute] * rows.attribute.map(sizes) / len(s.frame)
        rows = ordered(rows[rows.lift > s.run.params["alpha"]], "-lift", "attribute", "value")
        return a_value(s) | {"limit": 5}, rows.head(5)

    def defining_attributes(s):
        counts = included(s.run).groupby("attribute").number.nunique()
        return {}, ordered(counts.reset_index(name="clusters"), "-clusters", "attribute")

    def similar_clusters(s):
        held = included(s.run)
        sizes = held.groupby("number").size()
        one = held.number[held.duplicated(["attribute", "value"])].iloc[0]
        shared = held[held.number != one].merge(held[held.number == one].drop(columns="number"))
        rows = shared.groupby("number").size().reset_index(name="shared")
        rows["similarity"] = rows.shared / (sizes[one] + rows.number.map(sizes) - rows.shared)
        rows = rows.merge(clusters(s.run)[["number", "description"]])
        return {"cluster": one}, ordered(rows, "-similarity", "number").head(20)

    def crosstab(s):
        rows = members(s.run).join(s.frame.iloc[:, 0].rename("value"), on="tid").assign(name="")
        rows = rows.groupby(["number", "name", "value"]).size().reset_index(name="rows")
        return {"attribute": s.frame.columns[0]}, rows.assign(name=None)

    def cluster_totals(s):
        visits = members(s.run).join(s.frame["visits"].astype(int), on="tid").groupby("number")
        rows = visits["visits"].agg(rows="size", mean="mean", total="sum").reset_index()
        names = ["attribute", "number", "name", "rows", "mean", "total"]
        return {}, rows.assign(attribute="visits", name=None)[names]

    def cluster_outcomes(s):
        is_case = s.frame["visits"].head(40) == "1"
        rows = [
            (
                c.number,
                c.support,
                is_case[c.tids].mean(),
                *c.outcome_interval,
                is_case.mean(),
                c.description,
            )
            for c in s.first.clusters
        ]
        names = ["number", "support", "outcome", "low", "high", "overall", "description"]
        return {"run": s.first.id}, ordered(pd.DataFrame(rows, columns=names), "-outcome", "number")

    def cluster_records(s):
        tids = s.run.clusters[1].tids
        return {"cluster": 1}, pd.DataFrame({"tid": tids, "key": keys(tids)})

    def record_clusters(s):
        rows = members(s.run).query(f"tid == {a_shared_row(s)}").merge(clusters(s.run))
        return {"key": f"K{a_shared_row(s)}"}, rows[["tid", "number", "description"]]

    def row_clusters(s):
        return {"tid": a_shared_row(s)}, Expected.record_clusters(s)[1].drop(columns="tid")

    def unclustered_records(s):
        tids = s.frame.index.difference(members(s.run).tid)
        return {}, pd.DataFrame({"tid": tids, "key": keys(tids)})

    def overlap(s):
        pairs = members(s.run).merge(members(s.run), on="tid").query("number_x < number_y")
        counts = pairs.groupby(["number_x", "number_y"]).size()
        one, other = counts.idxmax() if len(counts) else (0, 1)
        sizes = members(s.run).number.value_counts()
        row = {"support": sizes[one], "other_support": sizes[other], "shared": max([0, *counts])}
        return {"cluster": one, "other_cluster": other}, pd.DataFrame([row])

    def compare_runs(s):
        pairs = members(s.run).set_axis(["cluster", "tid"], axis=1)
        pairs = pairs.merge(members(s.other).set_axis(["other_cluster", "tid"], axis=1))
        rows = pairs.groupby(["cluster", "other_cluster"]).size().reset_index(name="shared")
        return {}, ordered(rows, "cluster", "-shared", "other_cluster")


@pytest.mark.parametrize("name", [path.stem for path in LIBRARY])
def test_a_named_query_agrees_with_pandas(stored, name):
    parameters, expected = getattr(Expected, name.replace("-", "_"))(stored)
    found = stored.store.query(name, **parameters)
    assert list(found) == list(expected)
    assert found.to_dict("records") == [pytest.approx(row) for row in expected.to_dict("records")]
    assert len(found) or (name, stored.run.params["min_support"]) == ("cluster-parts", None)
