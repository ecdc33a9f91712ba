"""CLIQUE and PROCLUS beside ELKI at 100,000 × 50, and FINDIT on the same table."""

import os
import re
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import best_seconds, print_table
from graphclust import CLIQUE, FINDIT, PROCLUS, read_table
from graphclust.datasets import make_grid_clusters

ELKI_JAR = Path(os.environ.get("ELKI_JAR", "/usr/share/java/elki.jar"))
CASES = [
    (CLIQUE(xi=10, tau=0.2), "CLIQUE -clique.xsi 10 -clique.tau 0.2"),
    (PROCLUS(2, 6), "PROCLUS -projectedclustering.k 2 -projectedclustering.l 6 -proclus.seed 0"),
    (PROCLUS(2, 6, rows_per_cluster=None, n_init=1), None),
    (FINDIT(), None),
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
                theirs = min(elki_seconds(path, arguments) for _ in range(3))
                row |= {"ELKI seconds": theirs, "times as fast": theirs / seconds}
            rows.append(row)
    print_table("Numeric baselines: 100,000 × 50, clusters in 5 and 7 dimensions", rows)


def elki_seconds(path: Path, arguments: str) -> float:
    """The time that ELKI reports for the algorithm alone."""
    options = "-time -evaluator NoAutomaticEvaluation -resulthandler DiscardResultHandler"
    command = [
        *("java", "-cp", ELKI_JAR, "de.lmu.ifi.dbs.elki.application.KDDCLIApplication"),
        *("-dbc.in", path, *f"{options} -algorithm clustering.subspace.{arguments}".split()),
    ]
    printed = subprocess.check_output(command, text=True, stderr=subprocess.STDOUT)
    return int(re.search(r"\.runtime: (\d+) ms", printed)[1]) / 1000
