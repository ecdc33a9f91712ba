import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from graphclust import read_table
from graphclust.result import metrics
from graphclust.table.options import ReadOptions


def sequential_bits(symbols, n_symbols):
    """The length of an adaptive code that starts each symbol at half a count."""
    return -sum(
        math.log2((symbols[:seen].count(symbol) + 0.5) / (seen + n_symbols / 2))
        for seen, symbol in enumerate(symbols)
    )


@given(st.integers(2, 60), st.integers(1, 8), st.integers(0))
def test_scores_equal_independent_computations(n_rows, n_clusters, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({name: random.choice(list("xyz"), n_rows) for name in ("a", "b", "class")})
    frame.loc[1::3, "a"] = None
    ticks = pd.DataFrame(random.random((n_rows, 3)) < [0.3, 0.6, 1], columns=list("pqr"))
    frame["set"] = [list(ticks.columns[row]) for row in ticks.to_numpy()]
    labels = np.append(0, random.integers(-1, n_clusters, n_rows - 1))
    table = read_table(frame, ReadOptions(label="class"))
    scores = metrics.scores(metrics.tally(table, labels, n_clusters))

    crossed = pd.crosstab(labels, frame["class"]).drop(index=-1, errors="ignore").to_numpy()
    saved = -sequential_bits(list(labels), len(set(labels)))
    for _, cells in frame[["a", "b"]].fillna("").join(ticks).items():
        saved += sequential_bits(list(cells), cells.nunique())
        saved -= sum(sequential_bits(list(g), cells.nunique()) for _, g in cells.groupby(labels))
    assert scores == pytest.approx(
        {
            "coverage": np.mean(labels >= 0),
            "bits_saved": saved / n_rows,
            "purity": crossed.max(axis=1).sum() / crossed.sum(),
            "purity_baseline": crossed.sum(axis=0).max() / crossed.sum(),
            "adjusted_rand": adjusted_rand_score(frame["class"], labels),
            "nmi": normalized_mutual_info_score(frame["class"], labels),
        },
        abs=1e-9,
    )
