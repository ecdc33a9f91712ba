"""Segments beside its peers on planted classes, and its cost as the table grows."""

import tracemalloc
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import graphclust as gc
from benchmarks import peers, planted, tables
from benchmarks.harness import best_seconds, print_table

N_CLASSES = 5


def run() -> None:
    against_peers()
    as_rows_grow()
    as_columns_grow()
    profile_beside_fit()
    habits_beside_none()


def planted_classes(
    n_rows: int, n_columns: int, n_values: int, sizes: Sequence[float], signal: float, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Codes and classes. A cell is its class's own value with chance ``signal``, else any value."""
    random = np.random.default_rng(seed)
    classes = random.choice(len(sizes), size=n_rows, p=np.divide(sizes, sum(sizes)))
    codes = random.integers(n_values, size=(n_columns, n_rows), dtype=np.int8)
    for column in codes:
        typical = random.random(n_rows) < signal
        column[typical] = random.integers(n_values, size=len(sizes))[classes[typical]]
    return codes.T, classes


def against_peers() -> None:
    """All go from the same DataFrame of categories to labels."""
    methods = {
        "Segments": lambda frame, count, _: gc.Segments(count).fit_predict(frame),
        "k-means, 10 starts": peers.by_kmeans,
        "k-means, 1 start": partial(peers.by_kmeans, starts=1),
        "StepMix, 1 start": partial(peers.by_stepmix, starts=1),
        "kmodes, 1 start": partial(peers.by_kmodes, starts=1),
    }
    rows = []
    for signal in (0.6, 0.3):
        codes, classes = planted_classes(100_000, 10, 20, [1] * N_CLASSES, signal)
        frame = pd.DataFrame(codes).astype("category")
        measured = {name: _measure(method, frame, classes) for name, method in methods.items()}
        ours = measured["Segments"]["seconds"]
        rows += [
            {"signal": signal, "method": name, **each, "× ours": each["seconds"] / ours}
            for name, each in measured.items()
        ]
    print_table("100,000 × 10 × 20 values, k = 5 (target: ahead of every peer)", rows)


def as_columns_grow() -> None:
    rows = []
    for n_columns in (500, 5000):
        table = gc.read_table(planted_classes(1000, n_columns, 4, [1] * N_CLASSES, 0.15)[0])
        seconds = best_seconds(partial(gc.Segments().fit, table), repeats=2)
        growth = seconds / rows[-1]["seconds"] if rows else ""
        rows.append({"columns": n_columns, "seconds": seconds, "growth": growth})
    print_table("1,000 rows, the count chosen (target: growth of at most 15)", rows)


def profile_beside_fit() -> None:
    codes, classes = planted_classes(100_000, 200, 5, [1] * N_CLASSES, 0.2)
    numbers = np.random.default_rng(0).normal(classes[:, None], 5, (len(codes), 50)).round(2)
    tables = {"200 ratings": codes, "150 ratings, 50 numbers": np.hstack([codes[:, :150], numbers])}
    rows = []
    with TemporaryDirectory() as folder, gc.open_store(Path(folder, "store.db")) as store:
        for name, cells in tables.items():
            store.load(pd.DataFrame(cells), name)
            fit = best_seconds(partial(gc.Segments(N_CLASSES).fit, store.table(name)), repeats=2)
            run = store.cluster(name, gc.Segments(N_CLASSES))
            profile = best_seconds(partial(store.profile, run))
            rows.append({"columns": name, "fit": fit, "profile": profile, "ratio": profile / fit})
    print_table("100,000 rows, k given: a profile from the store (target: under 1)", rows)


def habits_beside_none() -> None:
    random = np.random.default_rng(0)
    frames = {
        "600 × 12, no habit": planted.ratings(random, 600, 3)[0],
        "600 × 12, a habit": planted.ratings(random, 600, 3, level=1)[0],
        "600 × 10, only a habit": planted.one_trait(random, 600)[0],
        "200,000 × 30, a habit": planted.ratings(random, 200_000, 4, items=30, level=0.7)[0],
        "The survey": tables.survey(),
    }

    def ratio(table: object, count: int | None) -> float:
        auto, none = (gc.Segments(count, habits=each).fit for each in ("auto", "none"))
        return best_seconds(partial(auto, table)) / best_seconds(partial(none, table))

    rows = [
        {"ratings": name, "count chosen": ratio(table, None), "k = 4": ratio(table, 4)}
        for name, table in zip(frames, map(gc.read_table, frames.values()), strict=True)
    ]
    print_table('Times as long as with habits="none" (target: at most 1.5)', rows)


def as_rows_grow() -> None:
    rows = []
    for n_rows in (200_000, 2_000_000, 20_000_000):
        codes, _ = planted_classes(n_rows, 10, 20, [1] * N_CLASSES, 0.5)
        table = gc.read_table(pd.DataFrame(codes))
        fit = partial(gc.Segments(N_CLASSES).fit, table)
        seconds = best_seconds(fit, repeats=2)
        tracemalloc.start()
        fit()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        growth = seconds / rows[-1]["seconds"] if rows else ""
        rows.append(
            {"rows": n_rows, "seconds": seconds, "growth": growth, "MB of arrays": peak / 1e6}
        )
    print_table("Segments on an encoded table (target: growth of at most 12)", rows)


def _measure(method: Callable, frame: pd.DataFrame, classes: np.ndarray) -> dict:
    labels = []
    seconds = best_seconds(lambda: labels.append(method(frame, N_CLASSES, 0)), repeats=2)
    return {"adjusted Rand": f"{adjusted_rand_score(classes, labels[0]):.4f}", "seconds": seconds}
