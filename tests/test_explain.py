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
    names = tuple(each.words for each in ranges)
    assert Attribute("change", "numeric", values=names, ranges=ranges).span_words(codes) == phrase


INCOME = ("Under $10,000", "$10,000 to $24,999", "$25,000 to $99,999", "$100,000 and up", "Refused")


@pytest.mark.parametrize(
    ("values", "codes", "phrase"),
    [
        (INCOME, [2, 3], "$25,000 or more"),
        (INCOME, [0, 1], "$24,999 or less"),
        (INCOME, [2, 1], "$10,000 to $99,999"),
        (INCOME, [1, 3], ""),
        (INCOME, [3, 4], ""),
        (("18-29", "30-44", "45-60", "> 60"), [0, 1], "18-44"),
        (("0-10k", "10-25k", "25k+"), [1, 2], "10k or more"),
        (("1 a 2 años", "3 a 5 años", "6 o más"), [0, 1], "1 a 5 años"),
        (("<500", "500-2k", "2k+"), [1, 2], ""),
        (("<6m", "6m-12y", "12y+"), [1, 2], ""),
        (("Never", "Seldom", "Often", "Always"), [1, 2, 3], "Seldom to Always"),
    ],
)
def test_adjacent_bands_read_as_one(values, codes, phrase):
    attribute = Attribute("q", "ordinal", values=values, off_scale=("Refused",))
    assert attribute.span_words(codes) == phrase


@pytest.mark.parametrize("seed", range(10))
def test_no_trait_is_one_that_chance_explains(seed):
    random = np.random.default_rng(seed)
    labels = random.integers(4, size=300)
    frame = pd.DataFrame(
        {
            "aisle": np.array(list("abcd"))[labels],
            "day": pd.Timestamp("2023-01-01")
            + pd.to_timedelta(random.integers(700, size=300), "D"),
            "town": random.choice([f"town {at}" for at in range(20)], 300),
        }
    )
    assert [list(each.values) for each in describe(frame, labels)] == [["aisle"]] * 4


def test_a_scatter_that_is_real_stays():
    months = np.arange(600) % 12
    frame = pd.DataFrame({"month": [f"m{chr(97 + at)}" for at in months]})
    assert set(describe(frame, months % 4 == 0)[1].values["month"]) == {"ma", "me", "mi"}


def test_a_segment_is_told_by_its_likes_as_well_as_its_dislikes():
    random = np.random.default_rng(0)
    labels = np.arange(900) % 3 == 0
    means = np.where(labels[:, None], [1.3] * 6 + [4] * 3, [3.7] * 6 + [3.2] * 3)
    ratings = random.normal(means, 0.8).round().clip(1, 5).astype(int)
    frame = pd.DataFrame(ratings, columns=[*"abcdef", "cars", "games", "golf"])
    ends = [("1" in t.values, "5" in t.values) for t in describe(frame, labels)[1].traits]
    assert ends == [(True, False)] * 3 + [(False, True)] * 2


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
