"""Sets with more options than a table may have columns."""

import random
import unicodedata
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import adjusted_rand_score

import graphclust as gc
from graphclust.errors import LimitError
from graphclust.output.tables import to_frame
from graphclust.reading.spellings import Spellings
from graphclust.table.cells import TEXT, as_text
from graphclust.table.schema import value_key

N_ROWS = 300
OPTIONS = {"multi": "things"}


def things(own):
    """Three groups with five things each, a thing for each pair, and some of a row's own."""
    return pd.DataFrame(
        {
            "things": [
                [f"group {row % 3}.{n}" for n in range(5)]
                + [f"pair {row // 2}"]
                + [f"own {row}.{n}" for n in range(own)]
                for row in range(N_ROWS)
            ]
        }
    )


def texts(seed, count):
    draw = random.Random(seed)
    return [
        "".join(draw.choices("aAb1.e- \t'\"\\ßÉé\u0301’", k=draw.randrange(4)))
        for _ in range(count)
    ]


def test_an_option_of_one_row_costs_no_node_and_still_reads_back(store_location):
    frame = things(own=70)
    with gc.open_store(store_location) as store:
        store.load(frame, "links", records=True, **OPTIONS)
        table = store.table("links")
        assert list(map(list, to_frame(table).things)) == frame.things.tolist()
        assert table.schema[0].supports_by_value == Counter(frame.things.explode())
        counts = "RETURN COUNT { (:GraphClust:Value) } AS n, COUNT { (:Record)-[:HAS]->() } AS has"
        assert store.query(counts).values.tolist() == [[15 + N_ROWS // 2, 6 * N_ROWS]]
        assert store.load(frame, "links", **OPTIONS).reused


@pytest.mark.parametrize(("own", "n_used"), [(1, 465), (4, 165), (70, 165)])
def test_an_algorithm_with_variables_says_which_options_it_uses(tmp_path, own, n_used):
    frame = things(own)
    with gc.open_store(tmp_path / "store.db") as store:
        run = store.cluster("links", gc.KModes(3), source=frame, **OPTIONS)
        assert (f"uses only the {n_used} that 2 rows or more hold" in run.remark) == (own > 1)
        assert adjusted_rand_score(np.arange(N_ROWS) % 3, run.labels) == 1
        stored = store.run(run.id)
        assert (stored.schema, stored.remark) == (run.schema, run.remark)
        assert len(stored.attributes[0].values) == n_used
        for rows in (frame, store.table("links")):
            assert store.predict(stored, rows).tolist() == run.labels.tolist()


def test_only_the_commonest_of_very_many_shared_options_are_used(monkeypatch):
    monkeypatch.setattr(gc.Patterns, "_most_options", 20)
    frame = things(own=70)
    frame.things += pd.Series([[f"ten {row // 10}"] for row in range(N_ROWS)])
    table = gc.read_table(frame, gc.ReadOptions(**OPTIONS))
    result = gc.Patterns().fit(table).result_
    assert len(result.attributes[0].values) == 15
    assert "all the patterns of 11 rows or more" in result.remark
    assert "uses only the 15 that 11 rows or more hold" in result.remark
    with pytest.raises(LimitError, match="each of the 21,195 options"):
        table.block()


def test_a_run_can_name_an_option_that_has_no_node(tmp_path):
    frame = things(own=1).head(30).assign(side=["left", "right"] * 15)
    with gc.open_store(tmp_path / "store.db") as store:
        store.load(frame, "links", **OPTIONS)
        run = store.cluster("links", gc.CLICK(alpha=1.5, vertical=True))
        assert "own 7.0" in {value for each in run.clusters for value in each.values["things"]}
        assert store.run(run.id).clusters == run.clusters
        assert list(store.graph(run).vs.find(value="own 7.0")["tids"]) == [7]


@pytest.mark.parametrize("ignores_case", [True, False])
def test_spellings_are_grouped_as_plain_python_groups_them(ignores_case):
    spellings = texts(0, 3000)
    counts = np.random.default_rng(0).integers(1, 4, len(spellings))
    groups = defaultdict(Counter)
    for text, count in zip(spellings, counts.tolist(), strict=True):
        groups[value_key(text, ignores_case)][text] += count
    expected = {
        unicodedata.normalize("NFC", max(sorted(each), key=each.get)): each.total()
        for each in groups.values()
    }
    found = Spellings(pa.array(spellings, TEXT), counts, ignores_case)
    assert list(zip(*found.values_and_supports(True), strict=True)) == list(expected.items())
    assert found.n_mixed == sum(len(each) > 1 for each in groups.values())
    values, _ = found.values_and_supports(False)
    words = values[values.index("") :]
    assert list(words) == sorted(words, key=lambda each: (each.casefold(), each))
    numbers = list(map(float, values[: -len(words)]))
    assert numbers == sorted(numbers)


@pytest.mark.parametrize("items", [texts(1, 400), list(range(-200, 200))])
def test_a_list_reads_as_python_prints_it(items):
    """Stored fingerprints rest on this text."""
    lists = [None, [], [None], *(items[at : at + at % 4] for at in range(len(items)))]
    assert as_text(pa.array(lists)[1:]).to_pylist() == list(map(str, lists[1:]))
    assert as_text(pa.array(lists))[0].as_py() is None
