"""The page and the slides of a wide survey."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import graphclust as gc
from benchmarks import planted
from benchmarks.harness import best_seconds, in_process, print_table

N_ROWS, N_RATINGS, N_OTHERS, N_SEGMENTS = 2000, 150, 50, 6
AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def run() -> None:
    random = np.random.default_rng(0)
    ratings, classes = planted.ratings(random, N_ROWS, N_SEGMENTS, N_RATINGS)
    survey = ratings.map(lambda step: AGREE[int(step) - 1])
    survey.columns = [
        f"How far do you agree about topic {at // 10}? - A statement of the usual length, no. {at}"
        for at in range(N_RATINGS)
    ]
    for at in range(N_OTHERS):
        survey[f"Question {at}"] = planted.LETTERS[(classes + random.integers(3, size=N_ROWS)) % 5]
    rows = []
    with TemporaryDirectory() as folder, gc.open_store(Path(folder, "store.db")) as store:
        found = store.cluster("survey", gc.Segments(N_SEGMENTS), source=survey)
        for name in ("page.html", "deck.pptx"):
            path = Path(folder, name)
            seconds = best_seconds(partial(store.report, found, path))
            command = "-m", "graphclust", "report", "--store", store.location, "--output", path
            rows.append({"file": name, "seconds": seconds, "MB": path.stat().st_size / 1e6})
            rows[-1]["as a command"] = min(in_process(*command)[0] for _ in range(3))
    print_table(f"Seconds to write {N_ROWS:,} rows × {survey.shape[1]} columns (target: 2)", rows)
