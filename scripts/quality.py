"""Scores Segments beside StepMix, kmodes and k-means, against known classes.

Exits with an error if Segments misses a target.
"""

import argparse
import logging
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks import peers, planted
from benchmarks.harness import data_folder, print_table
from sklearn.metrics import adjusted_rand_score

import graphclust as gc

CATEGORICAL = "mushroom votes soybean-small zoo breast-cancer-wisconsin splice promoters"
GIVEN = "Segments"
# The least mean adjusted Rand index, with the count given.
TARGETS = {"categorical": 0.73, "mixed": 0.56, "ratings": 0.42}
PLANTED_SEEDS = range(10)
# The peers are too slow on more.
MOST_ROWS = 10_000

# From a seed to a table and its classes.
Make = Callable[[int], tuple[pd.DataFrame, np.ndarray]]


def by_segments(frame: pd.DataFrame, count: int | None, seed: int, **params: str) -> np.ndarray:
    return gc.Segments(count, random_state=seed, **params).fit_predict(frame)


def choosing(method: Callable) -> Callable:
    return lambda frame, _, seed: method(frame, None, seed)


METHODS = {
    GIVEN: by_segments,
    "StepMix": peers.by_stepmix,
    "kmodes": peers.by_kmodes,
    "k-means": peers.by_kmeans,
    "Segments, chosen": choosing(by_segments),
    "StepMix, chosen": choosing(peers.by_stepmix),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = "categorical mixed others ratings habits traps"
    parser.add_argument("parts", nargs="*", help=f"some of: {parts}; or a folder of CSV files")
    parser.add_argument("--seeds", type=int, default=3, help="how many to average, on files")
    parser.add_argument("--alone", action="store_true", help="leave out the peers, which are slow")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.getLogger("graphclust").setLevel(logging.ERROR)
    methods = {n: m for n, m in METHODS.items() if n.startswith(GIVEN) or not arguments.alone}
    missed = []
    for part in arguments.parts or parts.split():
        if part == "traps":
            missed += traps()
        elif part == "habits":
            missed += habits(methods)
        else:
            scores = compare(part, methods, range(arguments.seeds))
            missed += [part] if scores.loc["mean", GIVEN] < TARGETS.get(part, 0) else []
    if missed:
        sys.exit(f"Segments missed its target on: {'; '.join(missed)}.")


def files_of(part: str) -> list[Path]:
    """Tables whose classes are in the column `class`."""
    if part == "mixed":
        return sorted(data_folder().glob("mixed/*.csv"))
    if names := {"categorical": CATEGORICAL, "others": "adult car"}.get(part):
        return [data_folder() / f"{name}.csv" for name in names.split()]
    return sorted(Path(part).glob("*.csv")) or sys.exit(f"There are no CSV files in {part}.")


def read(path: Path, _seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Every method gets the same cells, in which `?` is a value. Survey weights are left out."""
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    if len(frame) > MOST_ROWS:
        frame = frame.sample(MOST_ROWS, random_state=0)
    return frame.drop(columns=["class", "fnlwgt"], errors="ignore"), frame["class"].to_numpy()


def drawn(case: planted.Case, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    return case.make(np.random.default_rng(seed))


def compare(part: str, methods: Mapping[str, Callable], seeds: range) -> pd.DataFrame:
    """Print each method's adjusted Rand index on each table."""
    tables: dict[str, Make]
    if cases := {"ratings": planted.BATTERIES, "habits": planted.HABITS}.get(part):
        tables = {name: partial(drawn, case) for name, case in cases.items()}
        on_ratings = {peers.by_kmeans: peers.by_kmeans_on_ratings}
        methods, seeds = {n: on_ratings.get(m, m) for n, m in methods.items()}, PLANTED_SEEDS
    else:
        tables = {path.stem: partial(read, path) for path in files_of(part)}

    def score(method: Callable, make: Make, seed: int) -> float:
        frame, classes = make(seed)
        return adjusted_rand_score(classes, method(frame, len(set(classes)), seed))

    scores = pd.DataFrame(columns=list(methods), dtype=float)
    for name, make in tables.items():
        scores.loc[name] = [np.mean([score(m, make, s) for s in seeds]) for m in methods.values()]
    scores.loc["mean"] = scores.mean()
    written = scores.map("{:.2f}".format).reset_index(names="data").to_dict("records")
    print_table(f"{part}: adjusted Rand index, mean of {len(seeds)} seeds", written)
    return scores


def habits(methods: Mapping[str, Callable]) -> list[str]:
    """The cases that miss their target with the count chosen."""
    more = {"Segments, chosen, no habits": choosing(partial(by_segments, habits="none"))}
    if "k-means" in methods:
        more["k-means, rows standardised"] = peers.by_kmeans_within_rows
    chosen = compare("habits", {**methods, **more}, PLANTED_SEEDS)["Segments, chosen"]
    return [name for name, case in planted.HABITS.items() if chosen[name] < case.least_score]


def traps() -> Iterator[str]:
    """Print how often the default answer is right. Gives the cases that miss their target."""
    rows = []
    for name, case in planted.TRAPS.items():
        right, scores = 0, []
        for frame, classes in map(partial(drawn, case), PLANTED_SEEDS):
            model = gc.Segments().fit(frame)
            right += case.holds(model.result_)
            scores.append(adjusted_rand_score(classes, model.labels_))
        has_classes = case.count not in (0, "continuum")
        score = f"{np.mean(scores):.2f}" if has_classes else ""
        rows.append(
            {"table": name, "right answer": case.count, "times": right, "adjusted Rand": score}
        )
        if right < len(PLANTED_SEEDS) and np.mean(scores) < case.least_score:
            yield name
    print_table(f"traps: the count chosen, on {len(PLANTED_SEEDS)} seeds", rows)


if __name__ == "__main__":
    main()
