"""The whole command on the shapes that real tables have, at one size and at ten times it."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.harness import in_process, print_table
from graphclust.datasets import make_boxes

# The rows are written so many at a time. A tenth of them are planted.
_STEP = 1_100_000
Extra = Callable[[np.random.Generator, int], pa.Array]


def _ids(_: np.random.Generator, first: int) -> pa.Array:
    numbers = pa.array(np.arange(first, first + _STEP) + 10**8).cast(pa.string())
    return pc.binary_join_element_wise("C", numbers, "")


def _floats(random: np.random.Generator, _: int) -> pa.Array:
    return pa.array(random.normal(size=_STEP))


def _long_values(random: np.random.Generator, _: int) -> pa.Array:
    answers = pa.array([f"Answer {n} " + "of some length " * 13 for n in range(100)])
    return answers.take(random.integers(100, size=_STEP))


def _sets(random: np.random.Generator, _: int) -> pa.Array:
    rows, options = np.nonzero(random.random((_STEP, 30)) < 0.1)
    names = pa.array([f"option {n}" for n in range(30)]).take(options)
    ends = np.searchsorted(rows, np.arange(_STEP + 1)).astype(np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(ends, names), ";")


EXTRAS: dict[str, Extra | None] = {
    "none": None,
    "ids": _ids,
    "all-distinct floats": _floats,
    "values of 200 characters": _long_values,
    "sets of 30 options": _sets,
}


def run() -> None:
    with TemporaryDirectory() as name:
        path, rows = Path(name, "table.csv"), []
        for title, extra in EXTRAS.items():
            row: dict[str, Any] = {"eleventh column": title}
            for millions in (1, 10):
                write_table(path, millions, extra)
                row[f"{millions}M (s)"], row[f"{millions}M (GB)"] = _cluster(path)
            rows.append(row)
            row["1M / none"] = row["1M (s)"] / rows[0]["1M (s)"]
        print_table("Segments on ten columns and one more", rows)
        write_table(path, 20, _ids)
        measured = {each: _cluster(path, "--algorithm", each) for each in ("click", "segments")}
        rows = [{"algorithm": n, "seconds": s, "peak (GB)": gb} for n, (s, gb) in measured.items()]
        print_table("20M × 10, and ids", rows)


def write_table(path: Path, millions: int, extra: Extra | None) -> None:
    with path.open("wb") as file:
        for step in range(millions):
            frame, _ = make_boxes(1_000_000, 10, random_state=step)
            table = pa.table({name: frame[name].cat.codes for name in frame})
            if extra:
                table = table.append_column(
                    "extra", extra(np.random.default_rng(step), step * _STEP)
                )
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=step == 0))


def _cluster(path: Path, *options: str) -> tuple[float, float]:
    (store := path.with_suffix(".db")).unlink(missing_ok=True)
    return in_process("-m", "graphclust", "cluster", path, *options, "--store", store)
