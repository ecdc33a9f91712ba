"""Reading and encoding a table, beside pandas reading the same file into categories."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.harness import best_seconds, in_process, print_table
from graphclust.table.reading import read_table
from graphclust.table.writing import write_frame

# Rows, columns and values a column.
SHAPES = [(1_000_000, 10, 100), (1_000_000, 50, 100), (10_000, 1_000, 2)]
READ = "import sys; from graphclust.table.reading import read_table; read_table(sys.argv[1])"


def run() -> None:
    with TemporaryDirectory() as folder:
        print_table("Reading", [_measure(Path(folder, "table.csv"), *shape) for shape in SHAPES])


def _measure(path: Path, n_rows: int, n_columns: int, n_values: int) -> dict[str, object]:
    cells = np.random.default_rng(0).integers(n_values, size=(n_rows, n_columns), dtype=np.int8)
    write_frame(pd.DataFrame(cells).add_prefix("a").astype("category"), path)
    read_categories = partial(pd.read_csv, path, dtype="category")
    ours, theirs = best_seconds(partial(read_table, path)), best_seconds(read_categories)
    return {
        "table": f"{n_rows:,} × {n_columns:,} × {n_values}",
        "CSV, s": ours,
        "pandas, s": theirs,
        "ratio": ours / theirs,
        "peak GB": in_process("-c", READ, path)[1],
        "category DataFrame, s": best_seconds(partial(read_table, read_categories())),
    }
