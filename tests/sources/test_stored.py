"""A stored data set is read again by a codebook, as its file would be."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import graphclust as gc
from graphclust.errors import ParameterError, StoreError
from graphclust.output.tables import to_frame

ROOT = Path(__file__).parents[2]
SURVEY = ROOT / "examples" / "survey.csv"
STEPS = ["nie", "selten", "oft", "immer"]


@pytest.fixture
def store(tmp_path):
    with gc.open_store(tmp_path / "store.db") as workspace:
        yield workspace


def varied(n=120):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "key": [f"k{at}" for at in range(n)],
            "row": range(n),
            "size": pd.Categorical(random.choice(["xl", "b", "q"], n), ["q", "xl", "b"], True),
            "shop": pd.Categorical(random.choice([30, 10, 20], n)),
            "code": pd.Categorical(random.permutation(n) % 60),
            "often": random.choice([*STEPS, "9"], n),
            "price": [f"{x},{y:03}" for x, y in random.integers(1, 900, (n, 2))],
            "day": [f"{d:02}/{m:02}/2024" for d, m in random.integers(1, 13, (n, 2))],
            "seen": pd.date_range("2020-01-01", periods=n, freq="7D"),
            "tags": [list(random.choice([*"abc"], 2, replace=False)) for _ in range(n)],
            "mark": random.choice(["?", "NA", "a", "A"], n),
            "share": random.random(n) + 0.5,
        }
    )


def spss_file(folder):
    frame = pd.DataFrame({"Q1": [3, 1, 2, 9] * 10, "age": [*range(20, 59), 999]}, dtype=float)
    pyreadstat.write_sav(
        frame,
        path := folder / "answers.sav",
        column_labels={"Q1": "How far?"},
        variable_value_labels={"Q1": {1: "zz", 2: "aa", 3: "mm", 9: "refused"}},
        missing_ranges={"Q1": [9], "age": [999]},
        variable_measure={"Q1": "ordinal"},
    )
    return path


def names_of(store, name):
    return {each.name: each for each in store.table(name).schema}


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (SURVEY, {}),
        (SURVEY, {"weight": "weight", "where": "Region=North"}),
        (spss_file, {}),
        (varied(), {}),
        (varied(), {"id": "key", "label": "shop", "ignore": "often", "numeric": "row"}),
        (varied(), {"decimal": ",", "date_order": "mdy", "missing": "a", "keep": "NA"}),
        (varied(), {"weight": "share", "weight_kind": "sampling", "ignore_case": "mark"}),
        (varied()[["shop", "often", "size"]], {"group_by": "shop"}),
        ([["a", "b"], ["b"], ["c", "a", "b"]], {"baskets": True}),
    ],
)
def test_an_unedited_codebook_changes_nothing(store, tmp_path, source, options):
    store.load(source(tmp_path) if callable(source) else source, "first", **options)
    codebook = store.columns("first", values=True)
    for part in (codebook, codebook[codebook["column"] == codebook["column"][0]]):
        assert store.load("first", codebook=part).reused
    store.load("first", "second", codebook=codebook)
    first, second = store.table("first"), store.table("second")
    assert first.schema == second.schema
    assert not first.options.differences(second.options)
    assert (first.matrix() == second.matrix()).all()
    assert to_frame(first).astype(str).equals(to_frame(second).astype(str))


@pytest.mark.parametrize("sample", ["format1.db", "format1-survey.db", "format2.db.gz"])
def test_that_holds_for_earlier_formats(tmp_path, sample):
    data = (ROOT / "tests" / "stores" / sample).read_bytes()
    (tmp_path / "old.db").write_bytes(gzip.decompress(data) if sample.endswith("gz") else data)
    with gc.open_store(tmp_path / "old.db") as store:
        for name in set(store.datasets()["name"]) - {"far"}:  # whose rows stayed on Dask
            assert store.load(name, codebook=store.columns(name, values=True)).reused, name


def test_an_edit_gives_what_the_file_would(store):
    options = {"id": "key", "ignore": "often", "decimal": ","}
    store.load(varied(), "shop", **options)
    codebook = store.columns("shop", values=True)
    codebook = codebook[~codebook["column"].isin(["often", "key", "row"])]
    codebook.loc[codebook["value"] == "xl", "read_as"] = "b"
    codebook.loc[codebook["scale"].notna() & (codebook["column"] == "shop"), "role"] = "label"
    more = [
        {"column": "row", "role": "id"},
        {"column": "often", "scale": "ordinal", "role": "feature"},
        *({"column": "often", "value": each} for each in STEPS),
        {"column": "often", "value": "9", "read_as": "(missing)"},
    ]
    codebook = pd.concat([codebook, pd.DataFrame(more)])
    with pytest.raises(StoreError, match=r"another codebook.*--replace|replace=True"):
        store.cluster("shop", gc.KModes(2), codebook=codebook)
    run = store.cluster("shop", gc.KModes(2), codebook=codebook, replace=True)
    assert (
        run.schema == gc.read_table(varied(), gc.ReadOptions(codebook=codebook, decimal=",")).schema
    )
    found = names_of(store, "shop")
    assert (found["often"].values, found["size"].values) == (tuple(STEPS), ("q", "b"))
    assert (run.options.id, run.options.label, found["key"].role) == ("row", "shop", "ignored")
    assert (store.predict(run, varied()) == run.labels).all()


def test_a_few_rows_amend_the_stored_decisions(store):
    first = pd.DataFrame({"column": "often", "scale": "ordinal", "value": [*STEPS, "9"]})
    store.load(varied(), "shop", codebook=first, label="shop", categorical="row")
    before = names_of(store, "shop")
    edits = [
        {"column": "often", "value": "9", "read_as": "(missing)"},
        {"column": "often", "value": "nie", "read_as": "never"},
        {"column": "shop", "value": "30", "read_as": "20"},
        {"column": "size", "role": "profile"},
    ]
    store.load("shop", codebook=pd.DataFrame(edits), replace=True)
    after = names_of(store, "shop")
    assert (after["often"].scale, after["often"].values) == ("ordinal", ("never", *STEPS[1:]))
    assert (after["shop"].role, after["shop"].values) == ("label", ("10", "20"))
    assert (after["size"].role, after["size"].values) == ("profile", ("q", "xl", "b"))
    assert [name for name in before if before[name] != after[name]] == ["size", "shop", "often"]


def test_a_cell_that_was_missing_everywhere_can_be_a_value_in_one_column(store):
    store.load(pd.DataFrame({"a": [*"x?yx"] * 9, "b": [*"pq?p"] * 9}), "marks", missing="?")
    codebook = store.columns("marks", values=True).query("column == 'a'").assign(read_as=None)
    store.load("marks", codebook=codebook, replace=True)
    assert [set(each.values) for each in store.table("marks").schema] == [{*"xy?"}, {*"pq"}]


def test_editing_its_role_brings_an_ignored_column_back(store):
    store.load(varied(), "shop", ignore="often")
    codebook = store.columns("shop", values=True)
    codebook.loc[codebook["column"] == "often", "role"] = "feature"
    store.load("shop", codebook=codebook, replace=True)
    often = names_of(store, "shop")["often"]
    assert (often.role, set(often.values)) == ("feature", {*STEPS, "9"})


def test_only_its_file_can_be_laid_out_anew(store):
    store.load(varied(), "shop")
    codebook = store.columns("shop", values=True)
    for options in ({"label": "shop"}, {"codebook": codebook, "group_by": "shop"}):
        with pytest.raises(ParameterError, match="Read its source again"):
            store.load("shop", **options)


def test_the_commands_need_no_file(graphclust):
    shutil.copy(SURVEY, "survey.csv")
    graphclust("load", "survey.csv")
    Path("survey.csv").rename("moved.csv")
    graphclust("columns", "survey", "--output", "cb.xlsx")
    cluster = ("cluster", "survey", "--algorithm", "kmodes", "-k", 2, "--codebook", "cb.xlsx")
    assert "Reusing" in graphclust(*cluster).err

    book = openpyxl.load_workbook("cb.xlsx")
    next(row for row in book.active if row[3].value == "East")[4].value = "North"
    book.save("cb.xlsx")
    assert "Read as North: East" in graphclust("columns", "survey", "--codebook", "cb.xlsx").out
    assert "delete its 1 run" in graphclust(*cluster, status=1).err
    graphclust(*cluster, "--name", "other", "--output", "other.csv")
    assert "Removed" in graphclust(*cluster, "--replace").err
    with gc.open_store() as store:
        assert "East" not in names_of(store, "survey")["Region"].values
        assert store.table("survey").schema == store.table("other").schema
    assert "East" in set(pd.read_csv("other.csv")["Q6"])
    refusal = graphclust("export", "other", "--output", "moved.csv", status=1).err
    assert "is the input of the data set" in refusal
