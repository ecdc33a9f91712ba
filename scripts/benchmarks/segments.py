"""Segments beside kmodes and StepMix on planted classes, and its cost as the rows grow."""

import tracemalloc
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from kmodes.kmodes import KModes
from sklearn.metrics import adjusted_rand_score
from stepmix import StepMix

import graphclust as gc
from benchmarks.harness import best_seconds, print_table

N_CLASSES = 5


def run() -> None:
    against_peers()
    as_rows_grow()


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


def by_stepmix(codes: np.ndarray, n_clusters: int, seed: int = 0) -> np.ndarray:
    model = StepMix(
        n_clusters, measurement="categorical", random_state=seed, verbose=0, progress_bar=0
    )
    return model.fit(codes).predict(codes)


def by_kmodes(codes: np.ndarray, n_clusters: int, seed: int = 0) -> np.ndarray:
    return KModes(n_clusters, init="Cao", n_init=1, random_state=seed).fit_predict(codes)


def by_segments(codes: np.ndarray, n_clusters: int | None, seed: int = 0) -> np.ndarray:
    return gc.Segments(n_clusters, random_state=seed).fit_predict(codes)


def against_peers() -> None:
    """All three go from the same array of codes to labels."""
    rows = []
    for signal in (0.6, 0.3):
        codes, classes = planted_classes(100_000, 10, 20, [1] * N_CLASSES, signal)
        ours = _measure(by_segments, codes.astype(int), classes, repeats=4)
        measured = {"Segments": ours}
        for name, peer in ("kmodes", by_kmodes), ("StepMix", by_stepmix):
            measured[name] = _measure(peer, codes.astype(int), classes, repeats=1)
        rows += [
            {"signal": signal, "method": name, **each, "× ours": each["seconds"] / ours["seconds"]}
            for name, each in measured.items()
        ]
    print_table("100,000 × 10 × 20 values, k = 5, one start (target: 10 times as fast)", rows)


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


def _measure(method: Callable, codes: np.ndarray, classes: np.ndarray, repeats: int) -> dict:
    labels = []
    seconds = best_seconds(lambda: labels.append(method(codes, N_CLASSES)), repeats)
    return {"adjusted Rand": f"{adjusted_rand_score(classes, labels[0]):.4f}", "seconds": seconds}
