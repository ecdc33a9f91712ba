from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy
from sklearn.metrics import adjusted_rand_score

from graphclust import Genetic
from graphclust.errors import ParameterError


def cost(rows, labels, weights):
    """The two conditional entropies between a partition and each column's, in bits."""

    def bits(cells):
        return entropy(np.unique(cells, return_counts=True)[1], base=2)

    return sum(
        weight * (2 * bits(10 * labels + column) - bits(labels) - bits(column))
        for column, weight in zip(rows.T, weights, strict=True)
    )


@pytest.mark.parametrize(("seed", "count"), [*product(range(6), [2]), (6, 3)])
def test_the_exhaustive_optimum_on_ten_rows(seed, count):
    random = np.random.default_rng(seed)
    rows, weights = random.integers(3, size=(10, 4)), [1, 1, 1 + seed % 3, 1]
    distinct, kinds = np.unique(rows[: 10 if count == 2 else 8], axis=0, return_inverse=True)
    rows = distinct[kinds]
    partitions = (np.array([0, *rest]) for rest in product(range(count), repeat=len(distinct) - 1))
    best = min(cost(rows, each[kinds], weights) for each in partitions if len(set(each)) == count)
    model = Genetic(count, column_weights={"2": weights[2]}).fit(rows)
    assert cost(rows, model.labels_, weights) == pytest.approx(best)
    assert model.result_.statistics["cost"] == pytest.approx(best)


@pytest.mark.parametrize("seed", range(4))
def test_planted_groups_beyond_the_sample(seed):
    random = np.random.default_rng(seed)
    planted = random.integers(3, size=5000)
    noise = random.integers(4, size=(5000, 10))
    frame = pd.DataFrame(np.where(random.random(noise.shape) < 0.8, planted[:, None], noise))
    model = Genetic(3, sample_size=500, random_state=seed).fit(frame)
    assert adjusted_rand_score(planted, model.labels_) > 0.98
    assert np.array_equal(model.predict(frame), model.labels_)
    assert "sample of 500 rows" in model.result_.remark


@pytest.mark.parametrize("seed", range(3))
def test_the_two_parties_on_votes(labelled, seed):
    frame, parties = labelled("votes")
    crossed = pd.crosstab(Genetic(random_state=seed).fit_predict(frame), parties)
    assert crossed.idxmax(axis=1).nunique() == 2
    assert crossed.max(axis=1).sum() / len(frame) > 0.85


def test_without_a_least_size_a_few_rows_against_the_rest_are_cheapest(labelled):
    model = Genetic(min_cluster_size=1).fit(labelled("votes")[0])
    assert model.clusters_[1].support < 10


def test_a_weight_decides_between_two_columns(graphclust):
    pd.DataFrame({"Size": ["big", "small"] * 20, "Hue": ["red"] * 20 + ["blue"] * 20}).to_csv(
        "t.csv", index=False
    )
    for name in ("Size", "Hue"):
        weight = f'column_weights={{"{name}": 3}}'
        run = graphclust("cluster", "t.csv", "--algorithm", "genetic", "--param", weight, "--json")
        assert [list(each["values"]) for each in run["clusters"]] == [[name]] * 2
    with pytest.raises(ParameterError, match="Did you mean 'Hue'"):
        Genetic(column_weights={"hue": 2}).fit(pd.read_csv("t.csv"))
