"""The jobs that have a target, each as a multiple of another job that is timed in turn with it.

A command is a fresh process that ends with a new embedded store. It is beside a process that
only imports pandas and reads the same file: with no options, or as categories for the paper's
table. A fit is timed in a running Python, from a DataFrame, with its kernels loaded.
"""

import compileall
import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pandas as pd

import graphclust as gc
from benchmarks import peers, tables
from benchmarks.harness import best_seconds, data_folder, in_process, print_table
from graphclust.datasets import make_boxes
from graphclust.output.tables import write_frame

TURNS = 3
# Does a job, and returns its seconds and its peak memory in GB, if that is known.
Job = Callable[[], tuple[float, float | str]]
Row = dict[str, object]


def run(*names: str) -> None:
    if unknown := set(names) - set(ROWS):
        sys.exit(f"There is no row {min(unknown)!r}. Choose from {', '.join(ROWS)}.")
    compileall.compile_dir(Path(gc.__file__).parent, quiet=1)  # as installing does
    rows = []
    with TemporaryDirectory() as folder:
        for title, beside, target, measure in (ROWS[name] for name in names or ROWS):
            rows.append({"Job": title, "Beside": beside, "Target": target} | measure(Path(folder)))
    print_table("Targets", rows)


def _in_turns(ours: Job, theirs: Job, turns: int = TURNS) -> Row:
    """Both meet the same load on the machine, and each has its best."""
    our_turns, their_turns = zip(*((ours(), theirs()) for _ in range(turns)), strict=True)
    (seconds, peak), (other, _) = min(our_turns), min(their_turns)
    return {"Times as long": seconds / other, "Seconds": seconds, "Theirs": other, "Peak GB": peak}


def _command(folder: Path, *arguments: object) -> tuple[float, float]:
    (store := folder / "store.db").unlink(missing_ok=True)
    return in_process("-m", "graphclust", *arguments, "--store", store)


def _reading(file: Path, call: str = "read_csv(file)") -> Job:
    return partial(in_process, "-c", f"import sys, pandas; file = sys.argv[1]; pandas.{call}", file)


def _customers_file(folder: Path) -> Path:
    if not (path := folder / "customers.csv").exists():
        tables.customers().to_csv(path, index=False)
    return path


def _customers(folder: Path) -> Row:
    file = _customers_file(folder)
    return _in_turns(partial(_command, folder, "cluster", file), _reading(file))


def _adult(folder: Path) -> Row:
    file = data_folder() / "adult.csv"
    return _in_turns(partial(_command, folder, "cluster", file), _reading(file))


def _first_run(folder: Path) -> Row:
    def with_no_kernels() -> tuple[float, float]:
        shutil.rmtree(folder / "kernels", ignore_errors=True)
        with patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "kernels")):
            return _command(folder, "cluster", file)

    file = data_folder() / "adult.csv"
    return _in_turns(with_no_kernels, _reading(file))


def _json(folder: Path) -> Row:
    tables.write_events(file := folder / "orders.jsonl")
    theirs = _reading(file, "read_json(file, lines=True, engine='pyarrow')")
    return _in_turns(partial(_command, folder, "load", file), theirs)


def _stability(folder: Path) -> Row:
    cluster = partial(_command, folder, "cluster", _customers_file(folder))
    cluster()
    refits = partial(in_process, "-m", "graphclust", "stability", "--store", folder / "store.db")
    return _in_turns(refits, cluster, turns=1)


def _fit(make: Callable[[], pd.DataFrame], _folder: Path) -> Row:
    def timed(work: Callable[[pd.DataFrame], object]) -> Job:
        return lambda: (best_seconds(partial(work, frame), repeats=1), "")

    frame = make()
    return _in_turns(timed(gc.Segments().fit), timed(peers.by_kmeans_sweep))


def _paper(algorithm: str, folder: Path) -> Row:
    if not (file := folder / "boxes.csv").exists():
        write_frame(make_boxes(1_000_000, 50)[0], file)
    ours = partial(_command, folder, "cluster", file, "--algorithm", algorithm)
    return _in_turns(ours, _reading(file, "read_csv(file, dtype='category')"))


_READING, _SWEEP = "Only reading it with pandas", "The k-means sweep"
ROWS: dict[str, tuple[str, str, float, Callable[[Path], Row]]] = {
    "customers": ("`cluster` on the customer table", _READING, 4, _customers),
    "adult": ("`cluster` on adult", _READING, 4, _adult),
    "first_run": ("The same, as the first run after installing", _READING, 12, _first_run),
    "json": ("`load` of 200,000 JSON lines", "pandas with Arrow", 2.5, _json),
    "stability": ("`stability` on the customer table", "Its `cluster`", 2, _stability),
    "fit_adult": ("`Segments().fit` on adult", _SWEEP, 0.2, partial(_fit, tables.adult)),
    "fit_survey": ("`Segments().fit` on the survey", _SWEEP, 0.5, partial(_fit, tables.survey)),
    "paper_segments": ("Segments on the paper's 1M × 50", _READING, 3, partial(_paper, "segments")),
    "paper_click": ("CLICK on the paper's 1M × 50", _READING, 1.7, partial(_paper, "click")),
}
