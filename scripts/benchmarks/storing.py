"""The embedded store with many values, edges or clusters."""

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
from benchmarks.harness import print_table
from graphclust.mining.links import Links
from graphclust.result import Cluster, Run, Trait
from graphclust.stores import changes, connect
from graphclust.stores.schema.elements import now
from graphclust.table.basis import Basis
from graphclust.table.rows import EncodedTable


def run() -> None:
    with TemporaryDirectory() as folder:
        print_table("Storing a large graph", _graphs(Path(folder, "graphs.db")))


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
        put = partial(changes.put, store, changes.subject_for(store, "names", table, replace=False))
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
