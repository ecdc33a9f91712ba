"""From CSV to stored clusters beside `pandas.read_csv`, with peak memory, and start-up."""

import io
import os
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.harness import best_seconds, in_process, print_table
from graphclust.cli import main
from graphclust.datasets import make_boxes
from graphclust.output.tables import write_frame

EXAMPLE = Path(__file__).parents[2] / "examples" / "customers.csv"


def run() -> None:
    with TemporaryDirectory() as folder:
        shapes = [(1_000_000, 10), (1_000_000, 50), (20_000_000, 10)]
        rows = [row for shape in shapes for row in _from_csv(Path(folder), *shape)]
        print_table("From CSV to stored clusters", rows)
        print_table("Loading baskets", [_baskets(Path(folder))])
        print_table("Start-up", _start_up(Path(folder)))


def _from_csv(folder: Path, n_rows: int, n_attributes: int) -> list[dict[str, object]]:
    path, store = folder / "table.csv", folder / "store.db"
    write_frame(make_boxes(n_rows, n_attributes)[0], path)
    is_huge = n_rows > 1_000_000
    reading = best_seconds(lambda: pd.read_csv(path, dtype="category"), 1 if is_huge else 3)
    rows = []
    for algorithm in ("click", "segments"):
        command = ["cluster", str(path), "--algorithm", algorithm, "--store", str(store)]

        def job(command: list[str] = command) -> None:
            with redirect_stdout(io.StringIO()):
                assert main(command) == 0

        def in_a_new_store(job: Callable[[], None] = job) -> float:
            store.unlink()
            return best_seconds(job, 1)

        store.unlink(missing_ok=True)
        whole, peak = in_process("-m", "graphclust", *command)
        seconds = min(in_a_new_store() for _ in range(1 if is_huge else 3))
        rows.append(
            {
                "table": f"{n_rows // 1_000_000}M × {n_attributes}",
                "algorithm": algorithm,
                "read_csv (s)": reading,
                "ours (s)": seconds,
                "ours / read_csv": seconds / reading,
                "with start-up (s)": whole,
                "peak (GB)": peak,
            }
        )
    return rows


def _baskets(folder: Path) -> dict[str, object]:
    """100,000 baskets of 1 to 19 items, out of 5,000 with a long tail."""
    random, path = np.random.default_rng(0), folder / "baskets.csv"
    odds = np.arange(1, 5001) ** -0.8
    drawn = random.choice(len(odds), size=(100_000, 19), p=odds / odds.sum())
    baskets = (items[: random.integers(1, 20)] for items in drawn)
    path.write_text("".join(",".join(f"item {n}" for n in each) + "\n" for each in baskets))
    store = folder / "baskets.db"
    seconds, peak = in_process("-m", "graphclust", "load", path, "--baskets", "--store", store)
    return {"table": "100,000 × 5,000", "with start-up (s)": seconds, "peak (GB)": peak}


def _start_up(folder: Path) -> list[dict[str, object]]:
    store = ("--store", folder / "example.db")
    commands = {
        "cluster, Segments": ("cluster", EXAMPLE, *store),
        "cluster, CLICK": ("cluster", EXAMPLE, "--alpha", 2, *store),
        "query clusters": ("query", "clusters", *store),
        "list": ("list", *store),
        "--help": ("--help",),
    }
    rows = []
    for number, (name, command) in enumerate(commands.items()):
        with patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / f"cache{number}")):
            first, later = (in_process("-m", "graphclust", *command)[0] for _ in range(2))
        rows.append({"command": name, "first run (s)": first, "later (s)": later})
    return rows
