"""Sets, weights and parts of a table, against the same done in pandas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import graphclust as gc
from graphclust.errors import InputError, LimitError, ParameterError
from graphclust.output.tables import to_frame
from graphclust.table import limits

OPTIONS = ["bridge", "chess", "golf", "rowing"]
LISTS = st.lists(
    st.none() | st.lists(st.sampled_from(OPTIONS), max_size=5), min_size=1, max_size=20
)


def hobbies(n_rows=300):
    """Three groups that each favour their own options: as lists, and each row's group."""
    random, groups = np.random.default_rng(0), np.arange(n_rows) % 3
    chances = np.where(np.arange(12) // 4 == groups[:, None], 0.85, 0.05)
    return [
        [f"h{at}" for at in np.flatnonzero(row)] for row in random.random(chances.shape) < chances
    ], groups


def ticked(table):
    options = [variable.values[0] for variable in table.variables]
    return [
        {option for option, code in zip(options, row, strict=True) if code == 0}
        for row in table.matrix()
    ]


@given(LISTS, st.sampled_from([None, ";", "|", ", "]), st.data())
def test_a_set_has_one_variable_for_each_option(lists, separator, data):
    lists = [["chess"], *lists]
    cells = (
        lists if separator is None else [(each and separator.join(each)) or None for each in lists]
    )
    table = gc.read_table(
        pd.DataFrame({"x": cells}), gc.ReadOptions(multi="x" if separator else ())
    )
    rows = np.array([0, *data.draw(st.lists(st.integers(0, len(lists) - 1)))])
    for found, expected in (table, lists), (table.take(rows), [lists[at] for at in rows]):
        sets = [set(each or ()) for each in expected]
        counts = pd.Series([option for each in sets for option in each]).value_counts().sort_index()
        assert ticked(found) == sets
        assert (found.schema[0].values, found.schema[0].supports) == (
            tuple(counts.index),
            tuple(counts),
        )
        assert np.array_equal([each.codes for each in found.clustered], found.block())


def test_options_are_spelled_as_values_are_and_cells_stay_as_typed(column):
    found = column(["Chess; golf;", "chess;CHESS", "?", "Chess, blitz"], multi="x", missing="?")
    assert dict(zip(found.attribute.values, found.attribute.supports, strict=True)) == {
        "CHESS": 2,
        "Chess, blitz": 1,
        "golf": 1,
    }
    assert found.own_cells().to_pylist()[0] == "Chess; golf;"


@pytest.mark.parametrize(
    "estimator", [gc.Segments(3), gc.CLICK(1.5, expectation="marginal", vertical=True)], ids=repr
)
def test_a_set_clusters_as_its_tick_boxes_do(estimator):
    lists, _ = hobbies()
    names = sorted({option for each in lists for option in each})
    boxes = pd.DataFrame(
        {name: [name if name in each else None for each in lists] for name in names}
    )
    as_set = estimator.fit(pd.DataFrame({"hobbies": lists})).result_
    as_boxes = estimator.fit(boxes).result_
    assert (
        {tuple(c.tids) for c in as_set.clusters}
        == {tuple(c.tids) for c in as_boxes.clusters}
        != set()
    )


def test_a_set_is_stored_described_and_predicted(store_location, tmp_path, caplog):
    lists, groups = hobbies()
    frame = pd.DataFrame({"hobbies": [";".join(each) for each in lists]})
    with gc.open_store(store_location) as store:
        run = store.cluster(
            "t", source=frame, multi="hobbies", records=True, report=tmp_path / "r.html"
        )
        held = store.query("MATCH (r:Record)-[:HAS]->(v:Value) RETURN r.tid, v.value")
        assert ticked(store.table("t")) == list(map(set, lists))
        assert store.query("MATCH (a:Attribute) RETURN a.kind").to_numpy().tolist() == [
            ["categorical"]
        ]
        for new in (pd.DataFrame({"hobbies": lists}), frame.replace(";", " | ", regex=True)):
            assert store.predict(run.id, new).tolist() == run.labels.tolist()
        store.predict(run.id, pd.DataFrame({"hobbies": ["h1;darts"]}))
    assert "not seen as missing: 'hobbies' (1 cell)" in caplog.text
    assert sorted(map(tuple, held.to_numpy())) == sorted(
        (at, x) for at, each in enumerate(lists) for x in each
    )
    assert adjusted_rand_score(groups, run.labels) > 0.9
    for cluster in run.clusters:
        assert len(cluster.values["hobbies"]) == 4
        assert cluster.traits[4].words.startswith("not ticked: h")


def test_too_many_options_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_OPTIONS", 2)
    with pytest.raises(LimitError, match="3 options"):
        gc.read_table(pd.DataFrame({"x": [["a", "b", "c"]]}))


def test_some_rows_are_as_if_read_alone_but_keep_their_ranges(customers):
    frame = pd.read_csv(customers, dtype=str)
    rows = np.flatnonzero(frame["channel"] == frame["channel"][0])[::-1]
    whole = gc.read_table(frame, gc.ReadOptions(id="customer"))
    taken = whole.weighted(np.arange(1200)).take(rows)
    alone = gc.read_table(frame.iloc[rows], whole.options)
    for ours, theirs in zip(taken.columns, alone.columns, strict=True):
        if ours.attribute.ranges:
            assert set(ours.attribute.ranges) <= set(
                whole.schema[whole.names.index("basket")].ranges
            )
        else:
            assert (ours.attribute, ours.codes.tolist()) == (
                theirs.attribute,
                theirs.codes.tolist(),
            )
    pd.testing.assert_frame_equal(to_frame(taken), to_frame(alone))
    assert taken.weights.tolist() == rows.tolist()


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, np.nan]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError, match="weight of 0 or more"):
        gc.read_table([["a"], ["b"]]).weighted(weights)


def test_weights_are_never_ignored():
    with pytest.raises(ParameterError, match="cannot use row weights"):
        gc.CLICK().fit(gc.read_table([["a"], ["b"]]).weighted([1, 2]))
