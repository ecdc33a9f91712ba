import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphclust.errors import LimitError
from graphclust.mining import genmax
from graphclust.mining.genmax import Transactions
from tests.oracles import maximal_frequent_sets


def test_the_worked_example():
    rows = ["ACTW", "CDW", "ACTW", "ACDW", "ACDTW", "CDT"]
    holds = np.array([[item in row for item in "ACDTW"] for row in rows])
    found = Transactions(holds, np.ones(6)).maximal_frequent_sets(3)
    assert {"".join("ACDTW"[item] for item in each) for each in found} == {"ACTW", "CDW"}


@given(st.integers(1, 90), st.integers(1, 8), st.floats(0.1, 1), st.floats(0, 1), st.integers(0))
def test_equals_brute_force(n_rows, n_items, density, share, seed):
    random = np.random.default_rng(seed)
    holds, weights = random.random((n_rows, n_items)) < density, random.integers(1, 4, n_rows)
    least = int(share**2 * weights.sum()) + 1
    rows = [set(np.flatnonzero(row).tolist()) for row in np.repeat(holds, weights, axis=0)]
    found = Transactions(holds, weights).maximal_frequent_sets(least)
    assert sorted(found) == sorted(map(sorted, maximal_frequent_sets(rows, least)))


def test_a_long_search_names_the_parameter(monkeypatch):
    monkeypatch.setattr(genmax, "MAX_STEPS", 1000)
    with pytest.raises(LimitError, match="min_support"):
        Transactions(~np.eye(40, dtype=bool), np.ones(40)).maximal_frequent_sets(20)
