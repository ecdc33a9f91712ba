"""The embedded store: writing many values, edges or clusters, and querying beside many records."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from pyroaring import BitMap

import graphclust as gc
from benchmarks.harness import best_seconds, print_table
from graphclust.datasets import make_boxes
from graphclust.mining.links import Links
from graphclust.result import Cluster, Run, Trait
from graphclust.result.declarations import ClassReference, Presentation
from graphclust.stores import changes, connect
from graphclust.stores.schema.elements import now
from graphclust.stores.subject import subject_for
from graphclust.table.basis import Basis
from graphclust.table.rows import EncodedTable

_WITHOUT_RECORDS = [
    "MATCH (c:Cluster) RETURN c.number, c.support",
    "MATCH (c:Cluster)-[:INCLUDES]->(v) RETURN c.number, collect(v.value)",
    "MATCH (a:Value)-[l:LINKED]-(b) RETURN a.value, max(l.lift)",
]
_IN_COLLECTED = """MATCH (r:Record) WHERE r.tid % 2 = 0 WITH collect(r.tid) AS even
MATCH (s:Record) WHERE s.tid IN even RETURN count(s)"""


def run() -> None:
    with TemporaryDirectory() as folder:
        print_table("Storing a large graph", _graphs(Path(folder, "graphs.db")))
        print_table("Queries that reach no Record", _beside_records(Path(folder)))
        print_table("x IN a collected list", _in_collected(Path(folder, "lists.db")))


def _beside_records(folder: Path) -> list[dict[str, object]]:
    """Each query on a newly opened store, so that its time includes loading the graph."""
    frame = make_boxes(1_000_000, 10)[0]
    for records in (False, True):
        with gc.open_store(folder / f"{records}.db") as store:
            store.cluster("boxes", gc.CLICK(alpha=3), source=frame, records=records)

    def seconds(cypher: str, *, records: bool) -> float:
        def ask() -> None:
            with gc.open_store(folder / f"{records}.db") as store:
                store.query(cypher)

        return best_seconds(ask, repeats=7)

    rows: list[dict[str, object]] = []
    for cypher in _WITHOUT_RECORDS:
        without, beside = (seconds(cypher, records=records) for records in (False, True))
        times = {"no records (s)": without, "a million (s)": beside, "ratio": beside / without}
        rows.append({"query": cypher} | times)
    return rows


def _in_collected(path: Path) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for n_rows in (10_000, 40_000, 160_000):
        with gc.open_store(path) as store:
            store.load(make_boxes(n_rows, 2)[0], "boxes", records=True, replace=True)
            seconds = best_seconds(partial(store.query, _IN_COLLECTED))
        rows.append({"records": n_rows, "seconds": seconds, "µs a record": 1e6 * seconds / n_rows})
    return rows


def _graphs(path: Path) -> list[dict[str, object]]:
    random = np.random.default_rng(0)
    names = pd.DataFrame(random.permuted(np.tile(np.arange(10_000), (4, 8)), axis=1).T)
    table = gc.read_table(names.astype("category"))
    pairs = np.sort(random.choice(20_000**2, 200_000, replace=False))
    supports, lifts = random.integers(1, 9, len(pairs)), random.random(len(pairs))
    links = Links(pairs // 20_000, pairs % 20_000 + 20_000, supports, lifts)
    linked = _run(table, "run-linked", (), links)
    clustered = _run(table, "run-clustered", _clusters(table, random), None)

    def measured(name: str, write: Callable[[], object]) -> dict[str, object]:
        size, started = path.stat().st_size, time.perf_counter()
        write()
        seconds = time.perf_counter() - started
        return {"written": name, "seconds": seconds, "MB": (path.stat().st_size - size) / 1e6}

    with closing(connect(str(path), create=True)) as store:
        put = partial(changes.put, store, subject_for(store, "names", table, None, replace=False))
        return [
            measured("40,000 values", put),
            measured("200,000 links", lambda: put([linked])),
            measured("100,000 clusters of 4 values", lambda: put([clustered])),
        ]


def _clusters(table: EncodedTable, random: np.random.Generator) -> tuple[Cluster, ...]:
    traits = [[Trait(a.name, (value,), 1.0, 1e-4) for value in a.values] for a in table.attributes]
    return tuple(
        Cluster(number, tuple(map(list.__getitem__, traits, codes)), 1, 2.0, BitMap([number % 999]))
        for number, codes in enumerate(random.integers(10_000, size=(100_000, 4)).tolist())
    )


def _run(
    table: EncodedTable, run_id: str, clusters: tuple[Cluster, ...], links: Links | None
) -> Run:
    return Run(
        made_by=ClassReference("click"),
        presentation=Presentation(cards="boxes"),
        clusters=clusters,
        links=links,
        algorithm="click",
        params={},
        n_rows=table.n_rows,
        seconds=0.0,
        schema=table.schema,
        options=table.options,
        id=run_id,
        dataset="names",
        created=now(),
        scores={},
        basis=Basis(),
        dataset_rows=table.n_rows,
    )
