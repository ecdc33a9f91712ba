"""Scores Segments beside kmodes, StepMix and one-hot k-means, against known classes.

Exits with an error if Segments misses a target on the public data sets.
"""

import argparse
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd
from benchmarks.harness import data_folder, print_table
from benchmarks.segments import by_kmodes, by_segments, by_stepmix, planted_classes
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import OneHotEncoder

PUBLIC = [
    "mushroom",
    "votes",
    "soybean-small",
    "zoo",
    "breast-cancer-wisconsin",
    "splice",
    "promoters",
]
# Rows, columns, values, relative class sizes and signal.
PLANTED = {
    "ten equal classes": (3000, 15, 8, [1] * 10, 0.5),
    "classes of 60% to 2%": (3000, 12, 5, [60, 25, 10, 3, 2], 0.6),
    "two classes of 1%": (5000, 15, 6, [70, 20, 8, 1, 1], 0.6),
    "yes/no columns": (2000, 20, 2, [4, 3, 2, 1], 0.6),
    "weak signal": (5000, 10, 20, [1] * 5, 0.25),
    "150 rows": (150, 12, 4, [3, 2, 1], 0.6),
}
GIVEN, CHOSEN = "Segments", "Segments, k chosen"
LEAST_WHEN_CHOSEN = 0.55

Case = tuple[str, np.ndarray, np.ndarray]


def by_kmeans(codes: np.ndarray, n_clusters: int, seed: int) -> np.ndarray:
    one_hot = OneHotEncoder(sparse_output=False).fit_transform(codes)
    return KMeans(n_clusters, n_init=10, random_state=seed).fit_predict(one_hot)


PEERS: dict[str, Callable] = {"kmodes": by_kmodes, "StepMix": by_stepmix, "k-means": by_kmeans}
METHODS = {
    GIVEN: by_segments,
    CHOSEN: lambda codes, _, seed: by_segments(codes, None, seed),
} | PEERS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="how many seeds to average")
    seeds = range(parser.parse_args().seeds)
    warnings.simplefilter("ignore", ConvergenceWarning)
    means = compare("Public data sets", public(), seeds)
    planted = ((name, *planted_classes(*shape)) for name, shape in PLANTED.items())
    compare("Planted classes", planted, seeds)
    if means[GIVEN] <= means[list(PEERS)].max() or means[CHOSEN] < LEAST_WHEN_CHOSEN:
        sys.exit(f"Segments must beat every peer, and reach {LEAST_WHEN_CHOSEN} with k chosen.")


def public() -> Iterator[Case]:
    """Every method gets the same codes, in which `?` is a value."""
    for name in PUBLIC:
        frame = pd.read_csv(data_folder() / f"{name}.csv", dtype=str, keep_default_na=False)
        codes = frame.apply(lambda column: pd.factorize(column, sort=True)[0])
        yield name, codes.drop(columns="class").to_numpy(), codes["class"].to_numpy()


def compare(title: str, cases: Iterable[Case], seeds: range) -> pd.Series:
    """Print each method's adjusted Rand index, and return its mean."""
    scores = pd.DataFrame(columns=list(METHODS), dtype=float)
    for name, codes, classes in cases:
        k = len(np.unique(classes))
        scores.loc[name] = [
            np.mean([adjusted_rand_score(classes, method(codes, k, seed)) for seed in seeds])
            for method in METHODS.values()
        ]
    scores.loc["mean"] = scores.mean()
    written = scores.map("{:.2f}".format).reset_index(names="data")
    print_table(
        f"{title}: adjusted Rand index, mean of {len(seeds)} seeds", written.to_dict("records")
    )
    return scores.loc["mean"]


if __name__ == "__main__":
    main()
