"""The exported SQL in DuckDB, beside `predict` on the same rows."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pandas as pd

import graphclust as gc
from benchmarks.harness import best_seconds, data_folder, print_table

N_ROWS = 1_000_000


def run() -> None:
    adult = pd.read_csv(data_folder() / "adult.csv")
    many = adult.sample(N_ROWS, replace=True, random_state=0, ignore_index=True)
    database, rows = duckdb.connect(), []
    database.from_df(many).create("adult")

    def labels(select: str) -> object:
        return database.execute(f"SELECT cluster FROM ({select})").fetchnumpy()["cluster"]

    jobs = {
        "Segments": {"estimator": gc.Segments()},
        "k-modes": {"estimator": gc.KModes(5)},
        "Subgroups": {"outcome": "class=>50K"},
    }
    with TemporaryDirectory() as folder, gc.open_store(Path(folder, "store.db")) as store:
        store.load(adult, "adult", label="class")
        for name, options in jobs.items():
            found, path = store.cluster("adult", **options), Path(folder, "score.sql")
            ours = best_seconds(partial(store.predict, found, many))
            for dialect in (None, "duckdb"):
                store.export(found, path, dialect=dialect)
                select = path.read_text("utf-8")
                theirs = best_seconds(partial(labels, select))
                agreement = (store.predict(found, many) == labels(select)).mean()
                rows.append({"run": name, "dialect": dialect or "default", "predict": ours})
                rows[-1] |= {"DuckDB": theirs, "ratio": theirs / ours, "same": f"{agreement:.3%}"}
    print_table(f"Seconds to score {N_ROWS:,} rows of adult (target: a ratio of 1)", rows)
