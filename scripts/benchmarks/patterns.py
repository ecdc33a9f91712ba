"""Patterns beside mlxtend's FP-growth, and as the baskets grow."""

from functools import partial
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from mlxtend.frequent_patterns import fpgrowth

import graphclust as gc
from benchmarks.harness import best_seconds, data_folder, in_process, print_table
from graphclust.compiled import timed
from graphclust.datasets import make_baskets
from graphclust.table.rows import EncodedTable


def run() -> None:
    mushroom = pd.read_csv(data_folder() / "mushroom.csv").drop(columns="class")
    cases = [
        ("100,000 baskets", make_baskets()[0], 0.001),
        ("100,000 baskets", make_baskets()[0], 0.003),
        ("mushroom", mushroom, 0.1),
        ("mushroom", mushroom, 0.2),
        ("mushroom", mushroom, 0.3),
    ]
    print_table("Beside FP-growth (target: 10 times as fast)", [_beside(*each) for each in cases])
    print_table("Baskets over 5,000 items", [_baskets(n_rows) for n_rows in (100_000, 1_000_000)])


def _beside(name: str, frame: pd.DataFrame, share: float) -> dict[str, object]:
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
    with TemporaryDirectory() as folder:
        file = Path(folder, "baskets.csv")
        file.write_text("\n".join(frame["items"].str.replace("; ", ",")))
        command = "cluster", file, "--algorithm", "patterns", "--store", Path(folder, "store.db")
        seconds, peak = in_process("-m", "graphclust", *command, "--baskets")
    return {"rows": n_rows, "fit": fit, "whole command": seconds, "peak (GB)": peak}
