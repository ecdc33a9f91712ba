"""Tables and comparisons that the tests of the categorical baselines share."""

import numpy as np
import pandas as pd


def noisy_groups(seed, n_rows=120, n_columns=6, n_groups=3, n_values=4, noise=0.3, blank=0.0):
    """Copies of a few random rows, with cells redrawn or blanked; and each row's group."""
    random = np.random.default_rng(seed)
    groups = random.integers(n_groups, size=n_rows)
    codes = random.integers(n_values, size=(n_groups, n_columns))[groups]
    redrawn = random.integers(n_values, size=codes.shape)
    frame = pd.DataFrame(np.where(random.random(codes.shape) < noise, redrawn, codes))
    frame = frame.map("v{}".format).rename(columns="c{}".format)
    blanks = random.random(codes.shape) < blank
    blanks[blanks.all(axis=1)] = False
    return frame.mask(blanks), groups


def item_sets(frame):
    """Each row as its set of (column, value), without its missing cells."""
    return [frozenset(i for i in row.items() if pd.notna(i[1])) for row in frame.to_dict("records")]


def partition(labels):
    """The sets of rows that have the same label, leaving out -1."""
    labels = np.asarray(labels)
    return {frozenset(np.flatnonzero(labels == each).tolist()) for each in set(labels) - {-1}}


def by_class(model, classes):
    """Each cluster's count of each class, largest cluster first, classes in sorted order."""
    crossed = pd.crosstab(model.labels_, classes).drop(index=-1, errors="ignore")
    return [tuple(row) for row in crossed.to_numpy().tolist()]
