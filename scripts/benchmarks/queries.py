"""Every named query, and three of an analyst's, on both stores and at two sizes."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import graphclust as gc
from benchmarks.harness import best_seconds, print_table
from benchmarks.neo4j_store import server
from graphclust.datasets import make_boxes
from graphclust.stores.queries import find_query, named_queries

FEW, MANY = 20_000, 200_000
BOXES = [[(0, 1)] * 6, [(2, 3)] * 6]
# Run as written, each takes the engine the square of the records.
WRITTEN = {
    "IN a list for each cluster": "MATCH (c:Cluster {run: $run})<-[:MEMBER_OF]-(r:Record) "
    "WITH c, collect(r.key) AS keys MATCH (s:Record) WHERE s.key IN keys RETURN c.number, count(s)",
    "each item of a list": "MATCH (r:Record) WITH collect(r.key) AS ks "
    "UNWIND range(0, size(ks) - 1) AS i RETURN i, ks[i] ORDER BY i DESC LIMIT 3",
    "a join by key": "MATCH (a:Record), (b:Record) WHERE a.key = b.key RETURN count(*)",
}
# Only CLICK's runs have what these ask for. The others get k-modes, which places every record.
OF_CLICK = {"cluster-parts", "value-links"}


def run() -> None:
    with TemporaryDirectory() as name, server(Path(name, "neo4j")) as uri:
        for kind, location in ("embedded", str(Path(name, "store.db"))), ("Neo4j", uri):
            few, many = (seconds_by_query(location, n_records) for n_records in (FEW, MANY))
            rows = [
                {"query": q, f"{FEW:,} (s)": few[q], f"{MANY:,} (s)": s, "ratio": s / few[q]}
                for q, s in many.items()
            ]
            print_table(f"Queries by records, {kind}: linear is a ratio of {MANY // FEW}", rows)


def seconds_by_query(location: str, n_records: int) -> dict[str, float]:
    """Each query opens the store anew, so the embedded store's time includes loading the graph."""
    frame = make_boxes(n_records, 6, 20, boxes=BOXES)[0].head(n_records)
    with gc.open_store(location) as store:
        store.load(frame.assign(key="k" + frame.index.astype(str)), "boxes", id="key", records=True)
        click = store.cluster("boxes", gc.CLICK(alpha=2))
        modes = store.cluster("boxes", gc.KModes(n_clusters=5))
    given = {"attribute": "A1", "value": "1", "key": "k7", "tid": 7, "other_run": click.id}

    def ask(name: str) -> None:
        query = WRITTEN.get(name, name)
        known = given | {"run": click.id if name in OF_CLICK else modes.id}
        with gc.open_store(location) as store:
            store.query(query, **{n: known[n] for n in find_query(query).parameters if n in known})

    seconds = {name: best_seconds(partial(ask, name), 2) for name in [*named_queries(), *WRITTEN]}
    with gc.open_store(location) as store:
        store.drop("boxes")
    return seconds
