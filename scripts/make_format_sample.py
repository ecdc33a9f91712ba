"""Writes a small store in today's format, and what it holds, for later versions' tests to read.

Run it once for each new format. It never overwrites the sample of an earlier one.
"""

import gzip
import hashlib
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import graphclust as gc
from graphclust.algorithms import ALGORITHMS, algorithm_named
from graphclust.output.tables import to_frame
from graphclust.stores.base import FORMAT
from graphclust.workspace import Workspace

FOLDER = Path(__file__).parents[1] / "tests" / "stores"
SURVEY = FOLDER / "format1-survey.csv"
SETTINGS = {"cactus": {"alpha": 1.1, "min_projection_size": 1}, "click": {"alpha": 2}}


def pets() -> pd.DataFrame:
    """A made-up table with a column of every kind, and blank cells."""
    rows = [
        *[("cat", "flat", "fish", "yes")] * 18,
        *[("cat", "flat", "mice", "yes")] * 12,
        *[("dog", "farm", "pâté", "no")] * 21,
        *[("bird", None, None, "no")] * 3,
    ]
    frame = pd.DataFrame(rows, columns=["animal", "home", "food", "indoor"])
    return frame.assign(
        kilos=[0.5 + row / 4 for row in frame.index],
        tag=[f"{row:03}" for row in frame.index],
        note=[f"note {row}" for row in frame.index],
    )


def main() -> None:
    path = FOLDER / f"format{FORMAT}.db.gz"
    if path.exists():
        sys.exit(f"{path.name} exists, and must stay as it is.")
    with TemporaryDirectory() as folder:
        with gc.open_store(file := Path(folder, "store.db")) as store:
            store.load(pets(), "pets", label="indoor", id="tag", ignore="note", records=True)
            store.cluster("pets", gc.CLICK(alpha=1.5, min_support=0.1))
            store.stability(store.name(store.cluster("pets", gc.Segments(2)), {0: "Cats"}), 2)
            store.load(SURVEY, "survey", id="tag", label="kind")
            for name in ALGORITHMS:
                estimator = algorithm_named(name)(**SETTINGS.get(name, {}))
                store.cluster("survey", estimator, outcome="age" if name == "subgroups" else None)
            store.cluster("survey", use=["age", "k*"], where="age>=30")
            held = {name: contents(store, name) for name in ("pets", "survey")}
        path.write_bytes(gzip.compress(file.read_bytes()))
    (FOLDER / f"format{FORMAT}.json").write_text(json.dumps(held, indent=0, sort_keys=True) + "\n")


def contents(store: Workspace, name: str) -> dict[str, object]:
    """What a store says of a data set. Each long answer is given by its hash."""

    def digest(answer: object) -> str:
        return hashlib.sha256(str(answer).encode()).hexdigest()[:16]

    rows = to_frame(store.table(name))
    runs = {
        run.id: {
            "algorithm": run.algorithm,
            "clusters": digest([(c.name, c.stability, c.description) for c in run.clusters]),
            "rows": digest([each.tids.tolist() for each in run.clusters]),
            "predicted": digest(store.predict(run, rows).tolist()),
            "in the graph": digest(
                store.query("cluster-values", run=run).to_numpy().tolist() if run.clusters else []
            ),
            "values' rows": digest([list(each) for each in store.graph(run).vs["tids"]]),
        }
        for run in map(store.run, store.runs(name)["id"])
    }
    return {"cells": digest(rows.to_csv(lineterminator="\n")), "runs": runs}


if __name__ == "__main__":
    main()
