from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from graphclust.algorithms.baselines.rock import MAX_SAMPLE, ROCK
from graphclust.errors import LimitError
from tests.algorithms.categorical import by_class, item_sets, noisy_groups, partition


def are_neighbours(row, other, theta):
    return Fraction(len(row & other), len(row | other)) >= Fraction(str(theta))


def slow_merging(rows, n_clusters, theta, weed):
    """Works out every pair's goodness afresh before each merge."""
    near = np.array([[are_neighbours(a, b, theta) for b in rows] for a in rows], dtype=int)
    links, e = near @ near, 1 + 2 * (1 - theta) / (1 + theta)
    equal = {}
    for i in np.flatnonzero(near.sum(axis=1) > 1).tolist():
        equal.setdefault(rows[i], []).append(i)
    clusters = list(equal.values())

    def goodness(pair):
        a, b = pair
        return links[a][:, b].sum() / ((len(a) + len(b)) ** e - (len(a) ** e + len(b) ** e))

    while len(clusters) > n_clusters:
        a, b = max(combinations(clusters, 2), key=goodness)
        if not goodness((a, b)):
            break
        clusters.remove(b)
        a += b
        if weed and len(clusters) <= len(equal) / 3:
            clusters, weed = [each for each in clusters if len(each) > 2], False
    return clusters


def slow_scores(row, clusters, theta):
    f = (1 - theta) / (1 + theta)
    return [sum(are_neighbours(row, r, theta) for r in c) / (len(c) + 1) ** f for c in clusters]


@pytest.mark.parametrize("weed", [False, True])
@pytest.mark.parametrize(("seed", "theta"), list(enumerate([0.2, 0.3, 0.4, 0.5, 0.5, 0.6, 0.7])))
def test_merging_equals_the_definition(seed, theta, weed):
    frame, _ = noisy_groups(seed, 45, noise=0.4, blank=0.1 * (seed % 2))
    expected = slow_merging(item_sets(frame), 4, theta, weed)
    labels = ROCK(4, theta=theta, sample_size=None, weed=weed).fit(frame).labels_.copy()
    if weed:  # a weeded row is labelled afterwards, like one outside the sample
        labels[np.setdiff1d(frame.index, np.concatenate(expected))] = -1
    assert partition(labels) == set(map(frozenset, expected))


@pytest.mark.parametrize("seed", range(3))
def test_other_rows_join_the_cluster_with_most_neighbours_for_its_size(seed):
    frame, _ = noisy_groups(seed, 260, noise=0.6, blank=0.1)
    model = ROCK(4, theta=0.4).fit(frame[:100])
    rows = item_sets(frame)
    clusters = [[rows[i] for i in cluster.tids] for cluster in model.clusters_]
    labels = model.predict(frame[100:])
    for row, label in zip(rows[100:], labels, strict=True):
        scores = slow_scores(row, clusters, 0.4)
        if row in rows[:100]:
            assert label == model.labels_[rows.index(row)]
        else:
            assert (label == -1) == (max(scores) == 0)
            assert scores[label] == max(scores)


def test_votes(labelled):
    frame, party = labelled("votes")
    model = ROCK(2, theta=0.73, sample_size=None).fit(frame.mask(frame == "?"))
    assert by_class(model, party)[:2] == [(201, 5), (22, 144)]
    assert np.count_nonzero(model.labels_ == -1) == 50
    assert model.clusters_[2].support == 3


def test_mushroom(labelled):
    frame, classes = labelled("mushroom")
    model = ROCK(20, theta=0.8, sample_size=None).fit(frame.mask(frame == "?"))
    edible = [(n, 0) for n in (1728, 768, 704, 288, 192, 192, 96, 96, 48, 48, 16)]
    poisonous = [(0, n) for n in (1728, 1296, 288, 256, 192, 36, 32, 8, 8)]
    assert sorted(by_class(model, classes)) == sorted([*edible, *poisonous, (32, 72)])
    assert "No links remain" in model.result_.remark


def test_a_similarity_of_exactly_theta_makes_neighbours():
    rows = [list("aaaaaaaab"), list("aaaaaaaac")]  # 8 shared values of 10
    assert ROCK(1, theta=0.8).fit(rows).labels_.tolist() == [0, 0]
    model = ROCK(1, theta=0.81).fit(rows)
    assert model.predict(rows).tolist() == model.labels_.tolist() == [-1, -1]
    assert "similarity 0.8. Set theta" in model.result_.remark


@pytest.mark.parametrize("sample_size", [None, MAX_SAMPLE + 1])
def test_too_large_a_sample_is_refused(sample_size):
    with pytest.raises(LimitError, match="sample_size"):
        ROCK(sample_size=sample_size).fit(np.zeros((MAX_SAMPLE + 1, 2), dtype=int))
