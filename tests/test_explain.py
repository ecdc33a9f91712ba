from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean

from graphclust import explain, read_table
from graphclust.table.ranges import Range
from graphclust.table.schema import Attribute
from tests.mixture.tables import planted


def describe(frame, labels):
    return explain.clusters_from_labels(read_table(frame), np.array(labels))[0]


def test_rows_shares_and_lift_match_a_direct_count(monkeypatch):
    monkeypatch.setattr(explain, "_CHUNK_ROWS", 64)
    frame, classes = planted([50, 200, 100, 30])
    frame, labels = frame.astype(str), np.array([5, 0, 2, -1])[classes]
    clusters, order = explain.clusters_from_labels(read_table(frame), labels)
    assert order.tolist() == [0, 2, 5]
    for cluster, label in zip(clusters, order, strict=True):
        assert np.array_equal(cluster.tids, np.flatnonzero(labels == label))
        assert len(cluster.traits) == explain.MAX_TRAITS
        for trait in cluster.traits:
            holds = frame[trait.attribute].isin(trait.values)
            assert trait.share == pytest.approx(holds[labels == label].mean())
            assert trait.overall == pytest.approx(holds.mean())
        assert cluster.lift == pytest.approx(gmean([t.share / t.overall for t in cluster.traits]))


def test_the_most_telling_trait_is_first_and_idle_columns_are_left_out():
    frame = pd.DataFrame(
        {"idle": list("ab" * 50), "weak": list("x" * 50 + "y" * 50), "strong": list("pq" * 50)}
    )
    frame.loc[:29, "strong"] = "r"
    assert describe(frame, [1] * 30 + [0] * 70)[1].description == "strong: r; weak: x"


def test_values_are_listed_and_numbers_read_as_ranges():
    score = np.arange(1000) % 10
    frame = pd.DataFrame(
        {"score": score, "letter": np.array(list("aabbccddee"))[score], "cost": score * 10.0}
    )
    frame["cost"] += np.arange(1000) / 100
    high, low = describe(frame, score < 4)
    assert {t.attribute: t.words for t in low.traits} == {
        "score": "0–3",
        "letter": "a, b",
        "cost": "under 50",
    }
    assert "score: 4–9" in high.description


@pytest.mark.parametrize(
    ("codes", "phrase"),
    [
        ([0, 1], "under 0"),
        ([1, 2], "-5 to 0"),
        ([2, 3], "0–29"),
        ([4, 3], "1 or more"),
        ([1, 3], ""),
        ([3], ""),
    ],
)
def test_only_adjacent_ranges_are_joined(codes, phrase):
    bounds = pairwise([-np.inf, -5, 0, 1, 30, np.inf])
    ranges = tuple(Range(low, high, 0 if low == 0 else None, True) for low, high in bounds)
    assert [each.words for each in ranges] == ["under -5", "-5 to -1", "0", "1–29", "30 or more"]
    assert Attribute("change", "numeric", ranges=ranges).span_words(codes) == phrase


def test_ordered_answers_are_described_by_a_stretch_in_their_order():
    order = ["never", "seldom", "often", "always"]
    frame = pd.DataFrame({"runs": pd.Categorical(order * 25, order, ordered=True)})
    described = describe(frame, [0, 0, 1, 1] * 25)
    assert {each.description for each in described} == {
        "runs: never, seldom",
        "runs: often, always",
    }


def test_dates_are_described_by_a_stretch():
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=10).repeat(10)})
    early = describe(frame, [0] * 60 + [1] * 40)[0]
    assert early.description == "day: 2024-01-01 to 2024-01-06"


def test_blanks_describe_those_who_left_but_not_those_who_stayed():
    frame = pd.DataFrame({f"q{n}": list("ab" * 30) + [None] * 40 for n in range(6)})
    frame["flies"] = ["yes"] * 60 + ["never"] * 40
    stayed, left = describe(frame, [0] * 60 + [1] * 40)
    assert stayed.description == "flies: yes"
    assert left.description == "flies: never; q0: (blank); q1: (blank)"


def test_equal_sizes_are_ordered_by_content():
    frame = pd.DataFrame({"drink": ["tea"] * 5 + ["coffee"] * 5})
    for labels in [0] * 5 + [1] * 5, [1] * 5 + [0] * 5:
        assert [each.description for each in describe(frame, labels)] == [
            "drink: coffee",
            "drink: tea",
        ]


def test_one_cluster_shows_its_commonest_values_and_none_shows_nothing():
    frame = pd.DataFrame({"drink": ["tea"] * 7 + ["coffee"] * 3})
    (cluster,) = describe(frame, [0] * 10)
    assert (cluster.values["drink"][0], cluster.lift) == ("tea", 1)
    assert describe(frame, [-1] * 10) == ()
