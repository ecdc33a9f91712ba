"""Who moved between two runs, against pandas, and whether a name still means the same."""

import numpy as np
import pandas as pd
import pytest

import graphclust as gc
from tests.test_new_rows import people


@pytest.fixture
def store(store_location):
    with gc.open_store(store_location) as workspace:
        yield workspace


def counted(frame, rows="rows"):
    pairs = frame[["from", "to"]].astype(float).fillna(99).astype(int).itertuples(index=False)
    return pd.Series(frame.get(rows, 1), frame.index).groupby(list(map(str, pairs))).sum().to_dict()


def test_by_row_within_a_data_set(store):
    frame = people()
    one = store.cluster("people", gc.Segments(2), source=frame, where="region!=north")
    other = store.cluster("people", gc.Patterns(min_share=0.3), where="region!=south")
    labels = {
        "from": pd.Series(one.labels).where(frame.region != "north"),
        "to": pd.Series(other.labels).where(frame.region != "south"),
    }
    found = store.moves(one, other)
    assert list(found) == ["from", "to", "rows"]
    assert counted(found) == counted(pd.DataFrame(labels))
    assert -1 in set(found["to"].dropna())


@pytest.mark.parametrize("options", [{"id": "id"}, {}])
def test_by_id_across_two(store, tmp_path, options):
    old, new = people(0).head(500), people(1).tail(400).sample(frac=1, random_state=0)
    one = store.cluster("old", gc.Segments(2), source=old, **options)
    other = store.cluster("new", gc.Segments(3), source=new, **options)
    both = pd.DataFrame(
        {"from": pd.Series(one.labels, old.id), "to": pd.Series(other.labels, new.id)}
    )
    assert counted(store.moves("old", "new", output=tmp_path / "who.csv")) == counted(both)
    assert pd.read_csv(tmp_path / "who.csv", index_col="id").sort_index().equals(both.sort_index())
    predicted = store.label_rows(one, new)
    both["to"] = predicted.set_index("id").cluster
    assert counted(pd.DataFrame(predicted.attrs["moves"])) == counted(both)


@pytest.mark.parametrize(
    ("cell", "words"),
    [("P0000", "repeats an earlier id in 1 row, first in row 8"), (None, "blank")],
)
def test_ids_that_repeat_or_are_missing(store, caplog, cell, words):
    frame = people()
    run = store.cluster("old", gc.KModes(2), source=frame, id="id")
    frame.loc[7, "id"] = cell
    store.cluster("new", gc.KModes(2), source=frame, ignore="id")
    with pytest.raises(gc.InputError, match=words):
        store.moves("old", "new")
    assert "moves" not in store.label_rows(run, frame).attrs
    assert words in caplog.text
    store.cluster("bare", gc.KModes(2), source=frame.drop(columns="id"))
    with pytest.raises(gc.InputError, match="share no column of ids"):
        store.moves("old", "bare")


def test_a_cluster_whose_definition_has_moved_says_so(store):
    def month(seed, centres):
        random = np.random.default_rng(seed)
        level = random.normal(np.repeat(centres, 400), 1)
        return pd.DataFrame({name: level + random.normal(0, 0.3, len(level)) for name in "abc"})

    first = store.name(store.cluster("a", gc.Segments(2), source=month(0, [0, 0, 8])), {1: "Top"})
    same = store.cluster("b", gc.Segments(2), source=month(1, [0, 0, 8]), like=first)
    assert "definition" not in same.remark
    later = month(2, [-6, 1, 7]).round(3)
    later[400:800] += 2.5
    moved = store.cluster("c", gc.Segments(2), source=later, like=first)
    now, earlier = (np.mean(each == 1) for each in (moved.labels, store.predict(first, later)))
    assert now - earlier > 0.1
    assert (
        f"1 ('Top') holds {now:.0%} of the rows, where the earlier model gives {earlier:.0%}"
    ) in moved.remark
