"""Whole commands, beside a Python process that only reads the same file with pandas."""

import compileall
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import graphclust
from benchmarks.harness import in_process, print_table
from graphclust.datasets import make_boxes
from graphclust.output.tables import write_frame

EXAMPLE = Path(__file__).parents[2] / "examples" / "customers.csv"
TURNS = 5
_READ = "import sys, pandas; pandas.read_csv(sys.argv[1], dtype='category')"


def run() -> None:
    compileall.compile_dir(Path(graphclust.__file__).parent, quiet=1)  # as installing does
    with TemporaryDirectory() as name:
        folder = Path(name)
        with patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "kernels")):
            rows = [
                _beside_pandas("the example, first run", folder, EXAMPLE, is_first=True),
                _beside_pandas("the example", folder, EXAMPLE),
                _beside_pandas("list", folder, EXAMPLE, command="list"),
            ]
            for n_attributes in (10, 50):
                write_frame(make_boxes(1_000_000, n_attributes)[0], path := folder / "table.csv")
                rows += [
                    _beside_pandas(
                        f"{each}, 1M × {n_attributes}", folder, path, "--algorithm", each
                    )
                    for each in ("click", "segments")
                ]
    print_table("Whole processes, to stored clusters", rows)


def _beside_pandas(
    title: str,
    folder: Path,
    file: Path,
    *options: str,
    command: str = "cluster",
    is_first: bool = False,
) -> dict[str, object]:
    """The two take turns, so that both meet the same load on the machine. Each has its best."""
    store, theirs, ours = folder / "store.db", [], []
    arguments = [command, *([file] if command == "cluster" else []), *options, "--store", store]
    for _ in range(TURNS):
        if is_first:
            shutil.rmtree(folder / "kernels", ignore_errors=True)
        if command == "cluster":
            store.unlink(missing_ok=True)
        theirs.append(in_process("-c", _READ, file)[0])
        ours.append(in_process("-m", "graphclust", *arguments))
    seconds, peak = min(ours)
    times = {"pandas (s)": min(theirs), "ours (s)": seconds, "ratio": seconds / min(theirs)}
    return {"command": title} | times | {"peak (GB)": peak}
