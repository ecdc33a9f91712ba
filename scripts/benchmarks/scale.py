"""The paper's three series by phase, and tables with large domains or many columns.

Each case runs in a process of its own, so that it has its own peak memory.
"""

import json
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import graphclust as gc
from benchmarks.harness import in_process, print_table, seconds_by_phase
from graphclust.compiled import timed
from graphclust.datasets import make_bibliography, make_boxes

MILLION = 1_000_000
SERIES = [
    *((rows, 10, 100) for rows in (MILLION // 2, MILLION, 3 * MILLION, 5 * MILLION)),
    *((MILLION, attributes, 100) for attributes in (30, 50)),
    *((MILLION, 4, values) for values in (50, 100, 300, 500)),
]
PHASES = {
    "Reading the table": "encode",
    "Counting pairs": "count",
    "Building the graph": "graph",
    "Searching for cliques": "search",
    "Checking support": "support",
    "Describing clusters": "rows",
}


def run() -> None:
    rows = []
    for shape in SERIES:
        horizontal = _apart("boxes", shape, "CLICK", subspace=False)
        vertical = _apart("boxes", shape, "CLICK", subspace=False, vertical=True)
        name = f"{shape[0] / MILLION:g}M × {shape[1]} × {shape[2]}"
        beside = {"vertical (s)": vertical["seconds"], "vertical (GB)": vertical["peak (GB)"]}
        rows.append({"table": name, **horizontal, **beside})
    print_table("CLICK on the paper's series, full space", rows)

    cases = [
        ("bibliography", "CLICK", {"alpha": 65, "subspace": False}),
        ("bibliography", "Segments", {}),
        ("wide", "CLICK", {"alpha": 1.5, "expectation": "marginal"}),
        ("wide", "Segments", {}),
    ]
    rows = []
    for table, algorithm, params in cases:
        measured = _apart(table, (), algorithm, **params)
        settings = ", ".join(f"{name}={value!r}" for name, value in params.items())
        kept = {name: measured[name] for name in ("clusters", "seconds", "peak (GB)")}
        rows.append({"table": table, "algorithm": f"{algorithm}({settings})", **kept})
    print_table("Large domains and wide tables", rows)


def _make_wide() -> tuple[pd.DataFrame, np.ndarray]:
    """10,000 × 1,000 coin flips, but each of five groups says yes to 20 columns 98% of the time."""
    random = np.random.default_rng(0)
    groups = random.integers(5, size=10_000)
    columns = {}
    for position in range(1000):
        chance = np.where(groups == position // 20, 0.98, 0.1) if position < 100 else 0.5
        answers = (random.random(len(groups)) < chance).astype(np.int8)
        columns[f"q{position}"] = pd.Categorical.from_codes(answers, ["no", "yes"])
    return pd.DataFrame(columns), groups


def _apart(table: str, shape: tuple[int, ...], algorithm: str, **params: object) -> dict:
    with TemporaryDirectory() as folder:
        path = Path(folder, "figures.json")
        _, peak = in_process("-m", __name__, json.dumps([table, shape, algorithm, params]), path)
        return json.loads(path.read_text()) | {"peak (GB)": peak}


def _measure(table: str, shape: list[int], algorithm: str, params: dict) -> dict:
    make = {"boxes": make_boxes, "bibliography": make_bibliography, "wide": _make_wide}[table]
    frame, _ = make(*shape)
    tries = []
    for _ in range(4 if shape else 2):
        model = getattr(gc, algorithm)(**params)
        with seconds_by_phase() as spent:
            _, seconds = timed(partial(model.fit_predict, frame))
        phases = {short: spent[name] for name, short in PHASES.items()}
        tries.append({"clusters": len(model.clusters_), **phases, "seconds": seconds})
    # The first try loads the kernels.
    return min(tries[1:], key=lambda figures: figures["seconds"])


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(_measure(*json.loads(sys.argv[1]))))
