"""Patterns beside pyfim's closed itemsets and mlxtend's FP-growth, and as the baskets grow."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import fim
import numpy as np
import pandas as pd
from mlxtend.frequent_patterns import fpgrowth

import graphclust as gc
from benchmarks.harness import best_seconds, data_folder, in_process, print_table
from graphclust.compiled import timed
from graphclust.datasets import make_baskets
from graphclust.table.rows import EncodedTable

# pyfim's methods that are the fastest on some table. Eclat's "o" is LCM's occurrence deliver.
_PYFIM = (fim.fpgrowth, partial(fim.eclat, algo="o"), fim.sam, fim.relim)
_TURNS = 7

Baskets = list[list[str]]


def run() -> None:
    mushroom = pd.read_csv(data_folder() / "mushroom.csv").drop(columns="class")
    rows = [*_beside_pyfim(*_groceries(), None, 5), *_beside_pyfim("mushroom", mushroom, 0.1, 1.5)]
    print_table("Beside pyfim's closed itemsets, at the same floor", rows)
    baskets = make_baskets()[0]
    cases = [
        *(("100,000 baskets", baskets, share) for share in (0.001, 0.003)),
        *(("mushroom", mushroom, share) for share in (0.1, 0.2, 0.3)),
    ]
    rows = [_beside_mlxtend(*each) for each in cases]
    print_table("Beside mlxtend's FP-growth (target: 10 times as fast)", rows)
    print_table("Baskets over 5,000 items", [_baskets(n_rows) for n_rows in (100_000, 1_000_000)])


def _groceries() -> tuple[str, Baskets]:
    """The groceries of R's arules if they are there, or else baskets of their shape."""
    if (file := data_folder() / "groceries.csv").exists():
        return "groceries", [line.split(",") for line in file.read_text().splitlines()]
    random, weights = np.random.default_rng(0), 1 / (np.arange(169) + 5) ** 1.15
    sizes = random.geometric(1 / 4.4, 9835).clip(max=32)
    items = [f"item {at}" for at in range(169)]
    draw = partial(random.choice, items, replace=False, p=weights / weights.sum())
    return "generated like groceries", [draw(size).tolist() for size in sizes]


def _beside_pyfim(
    name: str, given: Baskets | pd.DataFrame, share: float | None, target: float
) -> list[dict[str, object]]:
    """A row in which each side starts from its own encoding, and one from the user's objects."""
    table, fit = gc.read_table(given), lambda rows: gc.Patterns(min_share=share).fit(rows)
    result, held = fit(table).result_, table.incidence()
    coded = [each.tolist() for each in np.split(held.indices, held.indptr[1:-1])]
    closed = {"target": "c", "supp": -result.statistics["min_rows"], "zmin": 2}
    methods = [partial(each, **closed) for each in _PYFIM]
    peer = min(methods, key=lambda method: best_seconds(partial(method, coded)))

    def row(start: str, ours: object, theirs: Callable[[], object]) -> dict[str, object]:
        jobs = theirs, lambda: fit(ours), lambda: fit(ours).summary()
        turns = [[best_seconds(job, repeats=1) for job in jobs] for _ in range(_TURNS)]
        other, alone, with_summary = 1000 * np.min(turns, axis=0)
        return {
            "Table": name,
            "From": start,
            "Closed itemsets": len(peer(coded)),
            "Patterns": len(result.clusters),
            "pyfim (ms)": other,
            "Fit (ms)": alone,
            "Times as long": alone / other,
            "With `summary()` (ms)": with_summary,
        }

    command = _command(given, *(["--param", f"min_share={share}"] if share else []))
    return [
        row("Its own encoding", table, partial(peer, coded)) | {"Target": target},
        row("Text", given, lambda: peer(_transactions(given))) | command,
    ]


def _transactions(given: Baskets | pd.DataFrame) -> Baskets | list[list[int]]:
    """pyfim takes baskets as they are. A frame's cells need numbers that tell its columns apart."""
    if isinstance(given, list):
        return given
    codes = np.column_stack([given[name].factorize()[0] for name in given])
    return (codes * given.shape[1] + np.arange(given.shape[1])).tolist()


def _beside_mlxtend(name: str, frame: pd.DataFrame, share: float) -> dict[str, object]:
    """Each side starts from its own encoding. FP-growth is given the links for nothing."""
    table, model = gc.read_table(frame), gc.Patterns(min_share=share)
    ours = best_seconds(partial(model.fit, table))
    itemsets, mining = timed(partial(fpgrowth, _ticks(table), share))
    theirs, filtering = timed(partial(_closed_cliques, itemsets, model.graph_.get_edgelist()))
    starts, members = model.result_.model["starts"], model.result_.model["members"]
    if theirs != {frozenset(each.tolist()) for each in np.split(members, starts[1:-1])}:
        raise SystemExit(f"The answers differ on {name}.")
    return {
        "table": name,
        "min_share": share,
        "itemsets": len(itemsets),
        "patterns": len(theirs),
        "fpgrowth": mining,
        "filter": filtering,
        "ours": ours,
        "times as fast": (mining + filtering) / ours,
    }


def _ticks(table: EncodedTable) -> pd.DataFrame:
    return pd.DataFrame(table.incidence().astype(bool).toarray())


def _closed_cliques(itemsets: pd.DataFrame, edges: list[tuple[int, int]]) -> set[frozenset[int]]:
    links = {*edges, *(edge[::-1] for edge in edges)}
    cliques = {
        items: support
        for support, items in itemsets.itertuples(index=False)
        if len(items) > 1 and links.issuperset(combinations(items, 2))
    }
    subsets = ((items - {item}, n) for items, n in cliques.items() for item in items)
    return cliques.keys() - {items for items, n in subsets if cliques.get(items) == n}


def _baskets(n_rows: int) -> dict[str, object]:
    frame, _ = make_baskets(n_rows)
    fit = best_seconds(partial(gc.Patterns().fit, gc.read_table(frame)))
    return {"rows": n_rows, "fit": fit} | _command(frame["items"].str.split("; ").tolist(), turns=1)


def _command(given: Baskets | pd.DataFrame, *options: str, turns: int = 3) -> dict[str, object]:
    """From a file to patterns that are stored and printed."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "table.csv")
        if isinstance(given, list):
            file.write_text("\n".join(map(",".join, given)))
            options = *options, "--baskets"
        else:
            given.to_csv(file, index=False)
        command = "-m", "graphclust", "cluster", file, "--algorithm", "patterns", *options
        stores = (Path(folder, f"{turn}.db") for turn in range(turns))
        seconds, peak = min(in_process(*command, "--store", store) for store in stores)
    return {"Whole command (s)": seconds, "Peak GB": peak}
