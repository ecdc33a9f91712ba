"""Made-up answers of three groups of people, and ways to save them."""

import csv
import io

import numpy as np
import pandas as pd

TASTES = {
    "travel": ["bike", "bus", "car"],
    "drink": ["tea", "coffee", "juice"],
    "pet": ["cat", "dog", "fish"],
    "season": ["spring", "summer", "winter"],
    "sport": ["swim", "run", "climb"],
}
HOBBIES = ["chess", "coding", "quizzes", "baking", "sewing", "pottery", "rowing", "skiing", "golf"]
GROUPS = np.arange(150) % 3


def tastes():
    random = np.random.default_rng(0)
    shape = len(GROUPS), len(TASTES)
    picks = np.where(random.random(shape) < 0.85, GROUPS[:, None], random.integers(3, size=shape))
    return pd.DataFrame({n: np.array(v)[picks[:, at]] for at, (n, v) in enumerate(TASTES.items())})


def hobbies(options=HOBBIES):
    """A list for each person, of one option at least, mostly from their group's three."""
    random = np.random.default_rng(1)
    chance = np.where(np.arange(9) // 3 == GROUPS[:, None], 0.85, 0.06)
    ticks = random.random(chance.shape) < chance
    ticks[~ticks.any(axis=1), 0] = True
    return [[each for each, tick in zip(options, row, strict=True) if tick] for row in ticks]


def as_csv(*rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def answers(table):
    """Each feature's value in each row; for a set, its options."""
    found = {}
    for column in table.features:
        held = [set() for _ in range(table.n_rows)]
        for row, code in zip(*column.held_values(), strict=True):
            held[row].add(column.attribute.values[code])
        is_set = column.attribute.is_set
        found[column.attribute.name] = held if is_set else [min(x, default=None) for x in held]
    return found
