"""The numeric methods at 100,000 rows, beside ELKI's or each other."""

import os
import re
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import best_seconds, print_table
from graphclust import CLIQUE, FINDIT, MAFIA, ORCLUS, PROCLUS, RIS, read_table
from graphclust.datasets import make_grid_clusters

ELKI_JAR = Path(os.environ.get("ELKI_JAR", "/usr/share/java/elki.jar"))
CASES = [
    (CLIQUE(xi=10, tau=0.2), "CLIQUE -clique.xsi 10 -clique.tau 0.2"),
    (PROCLUS(2, 6), "PROCLUS -projectedclustering.k 2 -projectedclustering.l 6 -proclus.seed 0"),
    (PROCLUS(2, 6, rows_per_cluster=None, n_init=1), None),
    (FINDIT(), None),
    (RIS(n_subspaces=2), None),
]


def run() -> None:
    """Neither side's time includes reading: ours starts from the encoded table.

    Our PROCLUS searches a sample by default, and ELKI's searches all rows, so both ways are timed.
    """
    if not ELKI_JAR.exists():
        print("\nELKI is left out: install Debian's elki, or set ELKI_JAR to version 0.7.1.")
    frame, _ = make_grid_clusters(100_000, 50, n_dimensions=(5, 7), widths=(1, 2))
    table, planted = read_table(frame), [set(names) for names in frame.attrs["dimensions"]]
    rows = [{"step": "reading the DataFrame", "seconds": best_seconds(partial(read_table, frame))}]
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.txt")
        frame.to_csv(path, sep=" ", header=False, index=False)
        for model, arguments in CASES:
            seconds = best_seconds(partial(model.fit, table))
            found = [set(cluster.values) for cluster in model.clusters_]
            row = {
                "step": repr(model),
                "seconds": seconds,
                "planted subspaces found": sum(names in found for names in planted),
            }
            if arguments and ELKI_JAR.exists():
                theirs = min(elki_seconds(path, f"subspace.{arguments}") for _ in range(3))
                row |= {"ELKI seconds": theirs, "times as fast": theirs / seconds}
            rows.append(row)
        print_table("Numeric baselines: 100,000 × 50, clusters in 5 and 7 dimensions", rows)
        print_table(
            "ORCLUS: 100,000 × 20, five rotated clusters", [_orclus_beside_elki(Path(folder))]
        )
    grids = [_mafia_beside_clique(10, (8, 8)), _mafia_beside_clique(50, (5, 7))]
    print_table("MAFIA beside CLIQUE: 100,000 rows", grids)


def _mafia_beside_clique(n_columns: int, n_dimensions: tuple[int, int]) -> dict[str, object]:
    frame, planted = make_grid_clusters(100_000, n_columns, n_dimensions=n_dimensions)
    table, row = read_table(frame), {"columns, dimensions": f"{n_columns}, {n_dimensions}"}
    for name, model in {"CLIQUE": CLIQUE(), "MAFIA": MAFIA()}.items():
        row[f"{name} (s)"] = best_seconds(partial(model.fit, table), 9)
        row[f"{name}'s adjusted Rand"] = adjusted_rand_score(planted, model.labels_)
    return row | {"MAFIA / CLIQUE": row["MAFIA (s)"] / row["CLIQUE (s)"]}


def _orclus_beside_elki(folder: Path) -> dict[str, object]:
    """Both start from 30 seeds a cluster, and use every row."""
    frame, planted = rotated_clusters(100_000, 20, 6, 5, 0)
    model = ORCLUS(5, 6)
    seconds = best_seconds(partial(model.fit, read_table(frame)))
    row = {"seconds": seconds, "adjusted Rand": adjusted_rand_score(planted, model.labels_)}
    if ELKI_JAR.exists():
        row["ELKI's adjusted Rand"] = adjusted_rand_score(planted, elki_labels(frame, 5, 6, folder))
        theirs = min(elki_seconds(folder / "rotated.txt", _orclus(5, 6)) for _ in range(2))
        row |= {"ELKI seconds": theirs, "times as fast": theirs / seconds}
    return row


def rotated_clusters(
    n_rows: int, n_columns: int, n_thin: int, n_clusters: int, seed: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """Clusters that overlap in every column, each thin in some directions at a random angle."""
    random = np.random.default_rng(seed)
    planted = random.integers(n_clusters, size=n_rows)
    numbers = random.uniform(-40, 40, (n_rows, n_columns))
    numbers[:, :n_thin] = random.normal(size=(n_rows, n_thin))
    for cluster in range(n_clusters):
        turn = np.linalg.qr(random.normal(size=(n_columns, n_columns)))[0]
        rows = planted == cluster
        numbers[rows] = numbers[rows] @ turn + random.uniform(-15, 15, n_columns)
    return pd.DataFrame(numbers).add_prefix("x"), planted


def elki_labels(frame: pd.DataFrame, n_clusters: int, n_dimensions: int, folder: Path) -> list[int]:
    """Each row's cluster by ELKI's ORCLUS."""
    path, labels = folder / "rotated.txt", folder / "labels.txt"
    frame.to_csv(path, sep=" ", header=False, index=False)
    dumping = f"ClusteringVectorDumper -clustering.output {labels}"
    _elki(path, _orclus(n_clusters, n_dimensions), dumping)
    return list(map(int, labels.read_text().split()[: len(frame)]))


def elki_seconds(path: Path, arguments: str) -> float:
    """The time that ELKI reports for the algorithm alone."""
    printed = _elki(path, arguments, "DiscardResultHandler")
    return int(re.search(r"\.runtime: (\d+) ms", printed)[1]) / 1000


def _orclus(n_clusters: int, n_dimensions: int) -> str:
    sizes = f"-projectedclustering.k {n_clusters} -projectedclustering.l {n_dimensions}"
    return f"correlation.ORCLUS {sizes} -orclus.seed 0"


def _elki(path: Path, arguments: str, handler: str) -> str:
    options = f"-time -evaluator NoAutomaticEvaluation -resulthandler {handler}"
    command = [
        *("java", "-cp", ELKI_JAR, "de.lmu.ifi.dbs.elki.application.KDDCLIApplication"),
        *("-dbc.in", path, *f"{options} -algorithm clustering.{arguments}".split()),
    ]
    return subprocess.check_output(command, text=True, stderr=subprocess.STDOUT)
