"""k-modes beside the kmodes package, ROCK on all of mushroom, and all of them on a million rows."""

from functools import partial

import pandas as pd
from kmodes import kmodes

from benchmarks.harness import best_seconds, data_folder, in_process, print_table
from graphclust.algorithms.baselines.cactus import CACTUS
from graphclust.algorithms.baselines.coolcat import COOLCAT
from graphclust.algorithms.baselines.genetic import Genetic
from graphclust.algorithms.baselines.kmodes import KModes
from graphclust.algorithms.baselines.rock import ROCK
from graphclust.algorithms.baselines.stirr import STIRR
from graphclust.datasets import make_boxes

ROCK_ON_MUSHROOM = """
import sys
import pandas as pd
from graphclust.algorithms.baselines.rock import ROCK
frame = pd.read_csv(sys.argv[1], na_values="?").drop(columns="class")
assert len(ROCK(20, theta=0.8, sample_size=None).fit(frame).clusters_) == 21
"""


def run() -> None:
    against_kmodes()
    rock_on_mushroom()
    on_a_million_rows()


def against_kmodes() -> None:
    """Both start from Cao's seeds and are timed from the same DataFrame of text."""
    tables = [(name, public(name), k) for name, k in [("mushroom", 8), ("splice", 3), ("car", 4)]]
    tables.append(("generated", make_boxes(50_000, 10, 20, share=0.5)[0].astype(str), 8))
    rows = []
    for name, frame, n_clusters in tables:
        ours, theirs = KModes(n_clusters), kmodes.KModes(n_clusters, init="Cao", n_init=1)
        seconds = best_seconds(partial(ours.fit, frame))
        their_seconds = best_seconds(partial(theirs.fit, frame))
        cost = ours.result_.statistics["cost"]
        rows.append(
            {
                "table": f"{name}, {len(frame):,} × {frame.shape[1]}, k = {n_clusters}",
                "seconds": seconds,
                "kmodes seconds": their_seconds,
                "times as fast": their_seconds / seconds,
                "cost": cost,
                "kmodes cost": int(theirs.cost_),
                "cost above kmodes": f"{cost / theirs.cost_ - 1:+.2%}",
            }
        )
    print_table("k-modes (target: 10 times as fast, cost within 1%)", rows)


def rock_on_mushroom() -> None:
    ROCK().fit(public("votes"))  # fills the kernels' cache
    seconds, peak = in_process("-c", ROCK_ON_MUSHROOM, data_folder() / "mushroom.csv")
    print_table(
        "ROCK on all of mushroom, whole process (target: under 10 s and 1 GB)",
        [{"seconds": seconds, "peak GB": peak}],
    )


def on_a_million_rows() -> None:
    frame, _ = make_boxes(1_000_000)
    rows = []
    # Rows of one planted box share one value in ten, far below ROCK's default theta.
    for model in (
        CACTUS(),
        STIRR(),
        ROCK(theta=0.15),
        STIRR(method="zhang"),
        KModes(),
        COOLCAT(),
        Genetic(),
    ):
        seconds = best_seconds(partial(model.fit, frame), repeats=2)
        rows.append({"algorithm": model, "seconds": seconds, "clusters": len(model.clusters_)})
    print_table(f"The categorical baselines on {len(frame):,} × {frame.shape[1]}", rows)


def public(name: str) -> pd.DataFrame:
    frame = pd.read_csv(data_folder() / f"{name}.csv", dtype=str, keep_default_na=False)
    return frame.drop(columns="class")
