from collections import Counter
from itertools import combinations
from math import log, log2

import numpy as np
import pytest

from graphclust import read_table
from graphclust.algorithms.baselines._order import rows_by_content
from graphclust.algorithms.baselines.coolcat import COOLCAT
from tests.algorithms.categorical import by_class, item_sets, noisy_groups, partition


def bits(rows):
    """Rows × entropy, from the definition."""
    counts = Counter(item for row in rows for item in row)
    known = Counter(column for row in rows for column, _ in row)
    return -sum(n * log2(n / known[column]) for (column, _), n in counts.items())


def entropy(frame, labels):
    return sum(bits(item_sets(rows)) for _, rows in frame.groupby(labels)) / len(frame)


def slow_coolcat(rows, n_clusters, sample_size, batch_size, n_refits):
    """Works out every entropy afresh. Takes the rows in the order given."""
    sample = rows[:sample_size]
    first, _ = max(combinations(sample, 2), key=lambda p: min(len(p[0] - p[1]), len(p[1] - p[0])))
    seeds = [first]
    while len(seeds) < n_clusters:
        seeds.append(max(sample, key=lambda row: min(len(row - seed) for seed in seeds)))
    clusters, rest = [[seed] for seed in seeds], list(rows)
    for seed in seeds:
        rest.remove(seed)

    def best(row):
        return int(np.argmin([round(bits([*each, row]) - bits(each), 9) for each in clusters]))

    def place(row):
        cluster = clusters[best(row)]
        cluster.append(row)
        return row, cluster

    def fit(row, cluster):
        known = Counter(column for each in cluster for column, _ in each)
        return sum(log(sum(item in each for each in cluster) / known[item[0]]) for item in row)

    for start in range(0, len(rest), batch_size):
        placed = [place(row) for row in rest[start : start + batch_size]]
        worst = sorted(placed, key=lambda pair: round(fit(*pair), 9))[:n_refits]
        for row, cluster in worst:
            cluster.remove(row)
        for row, _ in worst:
            place(row)
    return [best(row) for row in rows]


@pytest.mark.parametrize("n_refits", [0, 4])
@pytest.mark.parametrize("seed", range(4))
def test_equals_the_definition(seed, n_refits):
    frame, _ = noisy_groups(seed, 63, 10, noise=0.7, blank=0.1 * (seed % 2))
    model = COOLCAT(3, sample_size=12, batch_size=10, refit_share=n_refits / 10, random_state=seed)
    order = np.random.default_rng(seed).permutation(rows_by_content(read_table(frame)))
    expected = slow_coolcat(item_sets(frame.iloc[order]), 3, 12, 10, n_refits)
    assert partition(model.fit(frame).labels_[order]) == partition(expected)
    assert model.result_.statistics["entropy"] == pytest.approx(entropy(frame, model.labels_))


def test_votes(labelled):
    frame, party = labelled("votes")
    assert entropy(frame, party) == pytest.approx(15.11, abs=0.005)
    for seed in range(5):
        model = COOLCAT(2, random_state=seed).fit(frame)
        assert 13.8 < model.result_.statistics["entropy"] <= 14.7
        assert 0.81 <= round(sum(map(max, by_class(model, party))) / len(frame), 2) <= 0.88


def test_seeds_that_the_sample_lacks_come_from_the_other_rows():
    model = COOLCAT(3, sample_size=2).fit([["a", "x"]] * 500 + [["b", "y"], ["c", "z"]])
    assert [cluster.support for cluster in model.clusters_] == [500, 1, 1]
