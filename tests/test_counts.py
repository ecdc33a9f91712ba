"""Several counts side by side, the list of runs, and ranges of columns."""

import itertools

import numpy as np
import pandas as pd
import pytest
from benchmarks import planted

import graphclust as gc
from graphclust.algorithms import segments
from graphclust.errors import InputError, ParameterError


@pytest.fixture
def store(tmp_path):
    with gc.open_store(tmp_path / "store.db") as workspace:
        yield workspace


@pytest.fixture(scope="module")
def frame():
    return planted.nominal(np.random.default_rng(0), 500, 4, columns=10, noise=0.3)[0]


def test_each_count_is_a_run_whose_numbers_follow_the_splits(store_location, frame):
    with gc.open_store(store_location) as store:
        comparison = store.compare("t", source=frame, n_clusters=range(2, 6))
        runs = [store.run(each.id) for each in comparison.runs]
        assert [len(each.clusters) for each in runs] == [2, 3, 4, 5]
        for run in runs:
            assert np.array_equal(store.predict(run, frame), run.labels)
        least = [min(each.stability for each in run.clusters) for run in runs]
        assert store.runs()["stability"].sort_values().tolist() == sorted(least)
    assert least[2] > 0.9 > 0.6 > least[3]
    summary, splits = comparison.summary(), comparison.splits()
    assert summary["least_stability"].tolist() == least
    assert summary.loc[summary["bits_gained"].idxmax(), "clusters"] == 4
    for coarse, fine in itertools.pairwise(runs):
        crossed = pd.crosstab(coarse.labels, fine.labels)
        own = splits[splits["clusters"] == len(crossed)].set_index(["from", "to"])["rows"]
        assert own.to_dict() == crossed.stack().loc[lambda rows: rows > 0].to_dict()
        assert crossed.idxmax().tolist()[:-1] == list(range(len(crossed)))


def test_all_counts_come_from_one_search(store, frame, monkeypatch):
    searched, solve = [], segments.solve
    monkeypatch.setattr(segments, "solve", lambda *a, **k: searched.append(a[1]) or solve(*a, **k))
    store.compare("t", source=frame, n_clusters=[4, 2])
    assert searched[0] == [2, 4]
    assert all(each == [2, 4] for each in searched)


def test_rows_that_answered_little_are_one_of_each_count(store):
    table = planted.screened_out(np.random.default_rng(0), 600, 3)[0]
    runs = store.compare("t", source=table, n_clusters=range(3, 5)).runs
    assert [len(run.clusters) for run in runs] == [3, 4]
    short = [next(each for each in run.clusters if each.answered_little) for run in runs]
    assert (short[0].number, short[0].rows) == (short[1].number, short[1].rows)
    assert min(each.stability for each in runs[1].clusters) > 0.8


def test_another_algorithm_takes_counts_too(store, frame):
    summary = store.compare("t", ["kmodes"], source=frame, n_clusters=range(3, 5)).summary()
    assert summary[["algorithm", "clusters"]].to_numpy().tolist() == [["kmodes", 3], ["kmodes", 4]]


@pytest.mark.parametrize(
    ("counts", "algorithms", "cause"),
    [
        (range(7, 3), None, "the lowest first"),
        (range(2, 10**9), None, "from 1 to 12 counts"),
        (range(1, 4), None, "Start the counts at 2"),
        ([2, 3.5], None, "n_clusters"),
        (range(2, 4), ["click"], "takes no count"),
        (range(2, 4), ["segments", "kmodes"], "not both"),
    ],
)
def test_bad_counts_store_nothing(store, frame, counts, algorithms, cause):
    with pytest.raises(ParameterError, match=cause):
        store.compare("t", algorithms, source=frame, n_clusters=counts)
    assert store.datasets().empty


def test_the_command_and_the_list(graphclust, frame, tmp_path):
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    basis = "--use", "c1:c8", "--where", "c0!=a"
    shown = graphclust("compare", path, "-k", "3-4", *basis).out
    assert "4 clusters (run-" in shown
    assert "% from " in shown
    assert "use c1:c8; where c0!=a" in graphclust("list").out
    first, last = graphclust("compare", "t", "-k", "3-4", "--json")
    assert (sum(each["rows"] for each in first["splits"]), last["splits"]) == (500, [])
    assert len(first["sizes"]) == len(first["stability"]) == 3


@pytest.mark.parametrize(
    ("pattern", "used"),
    [
        ("History:Pets", ["History", "Q: art", "Pets"]),
        ("pets : HISTORY", ["History", "Q: art", "Pets"]),
        ("Q: art:last", ["Q: art", "Pets", "last"]),
        ("q: art", ["Q: art"]),
    ],
)
def test_use_takes_a_range_of_columns(store, frame, pattern, used):
    table = frame.iloc[:, :5].set_axis(["first", "History", "Q: art", "Pets", "last"], axis=1)
    run = store.cluster("t", gc.Segments(2), source=table, use=pattern)
    assert [each.name for each in run.attributes] == used
    with pytest.raises(InputError, match="no feature 'History:Cats'"):
        store.cluster("t", use="History:Cats")
