"""Unedited, a codebook gives the same table. Edited, it sets anything, column by column."""

import csv
import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import graphclust as gc
from graphclust.errors import InputError, ParameterError, StoreError
from graphclust.reading.codebook.listing import codebook_frame

ROOT = Path(__file__).parents[2]
CASES = [
    path
    for path in sorted([*ROOT.glob("tests/table/cases/*"), *ROOT.glob("examples/*.csv")])
    if "basket" not in path.name and path.suffix != ".json"
]
KEYS_OF_LINES = {
    "orders": "customer",
    "order-lines-with-guests": "customer",
    "order-lines-repeated-keys": "Name",
    "long-panel": "person",
}
GERMAN = """column,scale,role,value,read_as
Q1,ordinal,feature,,
Q1,,,nie,
Q1,,,selten,
Q1,,,oft,
Q1,,,immer,oft
Q1,,,weiß nicht,(off scale)
Q1,,,9,(missing)
"""


def survey(n_rows=240):
    random = np.random.default_rng(0)
    is_keen = np.arange(n_rows) % 2 == 0
    low, high = ["nie", "selten", "weiß nicht"], ["oft", "immer", "9"]
    answers = np.where(is_keen, *(random.choice(each, n_rows) for each in (high, low)))
    return pd.DataFrame(
        {
            "Q1": answers,
            "Q2": np.where(is_keen, *(random.choice(e, n_rows) for e in ([4, 5, 9], [1, 2, 3]))),
            "Q3": np.where(is_keen, random.choice([8, 9], n_rows), random.choice([0, 1], n_rows)),
            "kind": np.where(is_keen, "keen", "idle"),
        }
    )


def book(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def read(source, text, **options):
    lines = text if text.startswith("column") else f"column,scale,role,value,read_as\n{text}"
    return gc.read_table(source, gc.ReadOptions(codebook=book(lines), **options))


def cells_of(table, name):
    """What each row was read as."""
    column = table.columns[table.names.index(name)]
    return [column.attribute.values[code] if code >= 0 else None for code in column.codes]


def assert_same_table(ours, theirs):
    assert ours.schema == theirs.schema
    assert [a.missing for a in ours.schema] == [a.missing for a in theirs.schema]
    np.testing.assert_array_equal(ours.block(), theirs.block())


@pytest.fixture
def store(tmp_path):
    with gc.open_store(tmp_path / "store.db") as store:
        yield store


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.name)
def test_unedited_it_gives_the_same_table(store, tmp_path, path):
    key = KEYS_OF_LINES.get(path.stem)
    for name in ("codebook.csv", "codebook.xlsx"):
        found = store.columns(source=path, output=tmp_path / name, group_by=key)
        again = gc.read_table(path, gc.ReadOptions(codebook=tmp_path / name, group_by=key))
        assert_same_table(again, gc.read_table(path, gc.ReadOptions(group_by=key)))
    assert list(found) == ["column", "scale", "role", "why"]
    assert found["why"].str.endswith(".").all()
    assert_same_table(gc.read_table(path, gc.ReadOptions(codebook=found, group_by=key)), again)
    assert store.datasets().empty


def test_so_it_does_on_the_public_tables(data_folder):
    for path in sorted(data_folder.rglob("*.csv")):
        table = gc.read_table(path)
        again = gc.read_table(path, gc.ReadOptions(codebook=codebook_frame(table.schema)))
        assert_same_table(again, table)


@pytest.mark.parametrize(
    "options",
    [
        {"label": "kind", "ignore": "Q1", "id": "key", "weight": "amount"},
        {"categorical": ["Q2", "key"], "numeric": "Q3", "multi": "Q1"},
        {"missing": ["9", "nie"], "keep": ["NA", "9999"]},
        {"keep_case": "spelt", "ignore_case": "code"},
    ],
    ids=str,
)
def test_it_says_all_that_the_options_do(options):
    frame = survey().assign(
        key=range(240),
        amount=[*range(100, 339), 9999],
        spelt=["Yes", "yes", "NA"] * 80,
        code=["a", "A", "b"] * 80,
    )
    table = gc.read_table(frame, gc.ReadOptions(**options))
    again = gc.read_table(frame, gc.ReadOptions(codebook=codebook_frame(table.schema)))
    assert table.schema != gc.read_table(frame).schema
    assert_same_table(again, table)
    for role in ("label", "id", "weight"):
        assert getattr(again.options, role) == options.get(role)


def test_order_merge_off_scale_and_a_code_that_is_missing_in_one_column():
    frame = survey()
    table = read(frame, GERMAN)
    q1 = table.schema[0]
    assert (q1.scale, q1.values) == ("ordinal", ("nie", "selten", "oft", "weiß nicht"))
    assert q1.on_scale.tolist() == [True, True, True, False]
    expected = [{"immer": "oft", "9": None}.get(each, each) for each in frame["Q1"]]
    assert cells_of(table, "Q1") == expected
    assert q1.supports == tuple(map(expected.count, q1.values))
    assert cells_of(table, "Q2") == list(map(str, frame["Q2"]))
    assert_same_table(
        gc.read_table(frame, gc.ReadOptions(codebook=codebook_frame(table.schema))), table
    )


def test_a_number_off_the_scale_is_in_no_mean_and_at_neither_end(store):
    frame = survey()
    run = store.cluster(
        "t", gc.KModes(2), source=frame, codebook=book("column,value,read_as\nQ2,9,(off scale)")
    )
    found = store.profile(run, "Q2")
    means = frame["Q2"].mask(frame["Q2"] == 9).groupby(run.labels).mean()
    assert found.groupby("cluster")["mean"].first().tolist() == pytest.approx(means.tolist())
    assert found.loc[found["value"] == "9", "rows"].sum() == (frame["Q2"] == 9).sum()
    assert store.cluster("t", gc.KModes(2), where="Q2>=4").n_rows == frame["Q2"].isin([4, 5]).sum()


@pytest.mark.parametrize(
    ("rows", "values"),
    [
        ("Q2,,,5,best\nQ2,,,1,worst", "worst 2 3 4 best 9"),
        ("Q2,,,1,5\nQ2,,,5,1\nQ2,,,9,(missing)", "5 2 3 4 1"),
        ("Q2,,,9,\nQ2,,,5,\nQ2,,,4,\nQ2,,,3,\nQ2,,,2,\nQ2,,,1,", "9 5 4 3 2 1"),
        ("Q2,,,3,\nQ2,,,2,", "1 3 2 4 5 9"),
        ("Q2,,,1,low\nQ2,,,2,low\nQ2,,,9,none\nQ2,,,none,(off scale)", "low 3 4 5 none"),
        ("Q2,,,9,\nQ2,,,1,\nQ2,,,9,(missing)", "1 2 3 4 5"),
    ],
)
def test_rows_for_some_values_leave_the_others_in_their_order(rows, values):
    table = read(survey(), rows)
    assert (table.schema[1].scale, table.schema[1].values) == ("ordinal", tuple(values.split()))
    again = gc.read_table(survey(), gc.ReadOptions(codebook=codebook_frame(table.schema)))
    assert_same_table(again, table)


def test_values_without_a_known_place_are_off_the_scale(caplog):
    frame = pd.DataFrame({"Q1": ["blaze", "ember", "flame", "smoke", "9"]})
    q1 = read(frame, "Q1,ordinal,,,\nQ1,,,ember,\nQ1,,,flame,\nQ1,,,blaze,").schema[0]
    assert q1.values[:3] == ("ember", "flame", "blaze")
    assert set(q1.off_scale) == {"9", "smoke"}
    assert "off the scale in 'Q1' (2 values)" in caplog.text


VARIED = pd.DataFrame(
    {
        "count": np.arange(120) % 6,
        "price": [f"{at / 4}" for at in range(119)] + ["ten"],
        "Tag": 45322 + np.arange(120) % 5,
        "when": ["2024-01-31", "2024-02-29", "soon"] * 40,
        "both": ["a b;c", "c;d", "d", "a b"] * 30,
        "code": [f"K{at}" for at in range(120)],
        "box": ["x", None] * 60,
    }
)


@pytest.mark.parametrize(
    ("name", "scale", "role", "expected", "first"),
    [
        ("count", "nominal", "feature", ("nominal", "feature"), "0"),
        ("count", "numeric", "profile", ("numeric", "profile"), "under 2"),
        ("count", "text", "feature", ("text", "ignored"), None),
        ("count", "ordinal", "weight", ("text", "weight"), None),
        ("price", "ordinal", "feature", ("ordinal", "feature"), "0"),
        ("price", "numeric", "label", ("ordinal", "label"), "0"),
        ("Tag", "date", "feature", ("date", "feature"), "2024-01-31"),
        ("when", "date", "feature", ("date", "feature"), "2024-01-31"),
        ("both", "nominal", "feature", ("nominal", "feature"), "a b"),
        ("code", "text", "feature", ("nominal", "feature"), "K0"),
        ("code", "text", "id", ("text", "id"), None),
        ("code", "set", "feature", ("set", "feature"), "K0"),
        ("box", "nominal", "feature", ("nominal", "feature"), "x"),
    ],
)
def test_one_cell_of_a_printed_codebook_sets_a_scale_or_a_role(name, scale, role, expected, first):
    before = gc.read_table(VARIED)
    rows = codebook_frame(before.schema)
    rows.loc[(rows["column"] == name) & rows["value"].isna(), ["scale", "role"]] = scale, role
    table = gc.read_table(VARIED, gc.ReadOptions(codebook=rows))
    (attribute,) = (each for each in table.schema if each.name == name)
    assert (attribute.scale, attribute.role) == expected
    assert next(iter(attribute.values), None) == first
    assert "of the codebook" in attribute.why
    assert sum(a != b for a, b in zip(before.schema, table.schema, strict=True)) == 1


def test_a_numeric_column_has_its_own_codes_and_spellings():
    table = read(VARIED, "price,,,ten,10\nprice,,,0,(missing)")
    np.testing.assert_array_equal(table.columns[1].numbers, [np.nan, *np.arange(1, 119) / 4, 10])
    assert table.file_cells()[1].to_pylist() == VARIED["price"].tolist()
    assert sum(table.schema[1].supports) == 119


def test_a_missing_value_does_not_take_a_listed_look_alike_with_it():
    frame = pd.DataFrame({"v": ["1.1", "1.10", "1.2"] * 5, "w": ["Yes", "yes", "No"] * 5})
    rows = (
        "column,letter_case,value,read_as\nv,,1.1,\nv,,1.10,(missing)\nw,{},Yes,\nw,,yes,(missing)"
    )
    table = read(frame, rows.format("keep"))
    assert cells_of(table, "v")[:3] == ["1.1", None, "1.2"]
    assert cells_of(table, "w")[:3] == ["Yes", None, "No"]
    with pytest.raises(InputError, match="no value 'yes', which row 5"):
        read(frame, rows.format("ignore"))


def test_a_guess_of_missing_can_be_taken_back(tmp_path):
    frame = pd.DataFrame({"a": ["NA", "north", "south"] * 20, "b": [1, 2, 99] * 20})
    table = read(frame, "a,,,NA,\nb,,,99,")
    assert [each.values for each in table.schema] == [("NA", "north", "south"), ("1", "2", "99")]
    pyreadstat.write_sav(frame[["b"]] % 90, tmp_path / "t.sav", missing_ranges={"b": [9]})
    assert cells_of(gc.read_table(tmp_path / "t.sav"), "b")[:3] == ["1", "2", None]
    assert cells_of(read(tmp_path / "t.sav", "b,,,9,"), "b")[:3] == ["1", "2", "9"]


BOXES = pd.DataFrame(
    {
        "Pies? - Apple": ["Apple", None, "Apple", None] * 10,
        "Pies? - Pear": ["Pear", "Pear", None, None] * 10,
        "Pies? - Plum": [None, None, "Plum", "Plum"] * 10,
        "Pies? - Fig": ["Fig", None, None, None] * 10,
    }
)
LISTED = pd.DataFrame({"Pies?": ["Apple; Pear; Fig", "Pear", "Apple; Plum", "Plum"] * 10})


@pytest.mark.parametrize("frame", [BOXES, LISTED], ids=["boxes", "cells"])
def test_the_options_of_a_set_are_merged_and_dropped(frame):
    table = read(frame, "Pies?,set,,Apple,Pome\nPies?,,,Pear,Pome\nPies?,,,Fig,(missing)")
    assert table.schema[0].supports_by_value == {"Pome": 30, "Plum": 20}
    assert table.incidence().toarray()[:4].tolist() == [[1, 0], [1, 0], [1, 1], [0, 1]]


def test_tick_boxes_can_be_kept_apart_or_ignored():
    assert [a.scale for a in read(BOXES, "Pies?,nominal,,,").schema] == ["nominal"] * 4
    assert [a.role for a in read(BOXES, "Pies?,set,ignored,,").schema] == ["ignored"] * 4
    assert [a.role for a in read(BOXES, "pies?,set,profile,,").schema] == ["profile"]


def test_an_option_has_the_last_word():
    table = read(survey(), "Q1,,label,,\nQ2,ordinal,,,", label="kind", categorical="Q2")
    assert [(each.scale, each.role) for each in table.schema] == [
        ("ordinal", "feature"),
        ("nominal", "feature"),
        ("ordinal", "feature"),
        ("nominal", "label"),
    ]


def test_it_says_which_columns_identify_people(store, tmp_path):
    frame = survey().assign(surname=["Tree", "Bush"] * 120)
    rows = book("column,personal\nsurname,no\nkind,yes")
    store.cluster("t", source=frame, codebook=rows, report=tmp_path / "t.html")
    page = (tmp_path / "t.html").read_text()
    assert ("Bush" in page, "idle" in page) == (True, False)


def rewritten(text, change=lambda row: row, **dialect):
    saved = io.StringIO()
    csv.writer(saved, **dialect).writerows(map(change, csv.reader(io.StringIO(text))))
    return saved.getvalue()


SAVED = {
    "semicolons and a mark": rewritten(GERMAN, delimiter=";").encode("utf-8-sig"),
    "Windows": rewritten(GERMAN, delimiter=";").encode("cp1252"),
    "Unicode text": rewritten(GERMAN, delimiter="\t").encode("utf-16"),
    "quoted": rewritten(GERMAN, quoting=csv.QUOTE_ALL).encode(),
    "capitals": GERMAN.title().replace("Immer,Oft", "Immer,oft").replace("_As", " as").encode(),
    "columns moved": rewritten(GERMAN, lambda row: ["", *row[::-1], "a note"]).encode(),
    "a title and gaps": ("My codebook\n\n" + GERMAN.replace("\n", "\n,,,,\n")).encode(),
    "named once": GERMAN.replace("Q1,,,", ",,,").replace(",", " , ").encode(),
    "a decimal": GERMAN.replace(",9,", ",9.0,").encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_it_is_read_however_it_was_saved(save, name):
    table = gc.read_table(survey(), gc.ReadOptions(codebook=save(SAVED[name])))
    assert_same_table(table, read(survey(), GERMAN))


def test_values_are_found_after_a_spreadsheet_has_rewritten_them(save):
    saved = {
        "007": "7",
        "true": "TRUE",
        "1-2": "02-Jan",
        "3-5": "3/5/2027",
        "1.5": '"1,5"',
        "=a": "'=a",
        "6+": "6",
        "10%": "0.1",
    }
    frame = pd.DataFrame({"01": list(saved) * 9})
    lines = "".join(f"1,,{each}\n" for each in saved.values())
    options = gc.ReadOptions(codebook=save(f"column,scale,value\n1,ordinal,\n{lines}"))
    assert gc.read_table(frame, options).schema[0].values == tuple(saved)


def test_the_workbook_is_edited_as_a_user_would(graphclust):
    survey().assign(text="=1+1").to_csv("t.csv", index=False)
    assert "Q1: ordinal, feature" in graphclust("columns", "t.csv", "--output", "book.xlsx").out
    saved = openpyxl.load_workbook("book.xlsx")
    assert not any(cell.data_type == "f" for row in saved.active for cell in row)
    saved.active.append(["Q2", None, None, 9, "(missing)"])
    saved.save("book.xlsx")
    graphclust("cluster", "t.csv", "--codebook", "book.xlsx")
    assert "Read as (missing): 9" in graphclust("columns", "t").out
    assert [list(each) for each in graphclust("columns", "t", "--json")] == [
        ["column", "scale", "role", "why"]
    ] * 5
    assert "--overwrite" in graphclust("columns", "t", "--output", "book.xlsx", status=1).err


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Q1,,,,\n,,,,\nkinds,nominal,,,", "no column 'kinds', which row 4 of .* mean 'kind'"),
        ("Q1,,,nie,\nQ1,,,seltn,", "no value 'seltn', which row 3 of .* mean 'selten'"),
        ("Q2,,,77,(missing)", "no value '77', which row 2"),
        ("Q1,ordnal,,,", "no scale 'ordnal', which row 2 .* mean 'ordinal'"),
        ("Q1,,ignore,,", "no role 'ignore', which row 2 .* mean 'ignored'"),
        ("kind,ordinal,,,", "order of the values in column 'kind' is not known"),
        ("kind,numeric,,,", "no numbers. Change row 2"),
        ("kind,date,,,", "no dates. Change row 2"),
        ("Q2,numeric,,,\nQ2,,,9,(off scale)", "is numeric.* Change row 3"),
        ("Q1,,label,,\nQ2,,label,,", "one column is the label, as row 2 .* Change row 3"),
        ("Q1,nominal,,,\nQ1,ordinal,,,", "one scale in row 2 .* another in row 3"),
        ("Q1,,,nie,a\nQ1,,,nie,b", "one way in row 2 .* another in row 3"),
        ("Q1,text,feature,,", "both text and a feature.* Change row 2"),
        ("Q1,,,,oft", "No value is named in row 2"),
        (",nominal,,,", "No column is named in row 2"),
    ],
)
def test_a_mistake_names_its_row_and_changes_nothing(store, save, rows, message):
    with pytest.raises(InputError, match=message):
        store.load(survey(), "t", codebook=save(f"column,scale,role,value,read_as\n{rows}\n"))
    assert store.datasets().empty


def test_what_is_no_codebook_is_refused(store, save):
    with pytest.raises(InputError, match="is no codebook"):
        store.load(survey(), "t", codebook=save("a,b\n1,2\n"))
    with pytest.raises(InputError, match=r"absent\.csv"):
        store.load(survey(), "t", codebook="absent.csv")
    with pytest.raises(ParameterError, match="a path or a DataFrame"):
        store.load(survey(), "t", codebook={"Q1": "ordinal"})


def test_it_is_stored_and_predict_applies_it(store_location, tmp_path, caplog):
    frame = survey()
    with gc.open_store(store_location) as store:
        run = store.cluster("t", source=frame, codebook=book(GERMAN), output=tmp_path / "rows.csv")
    with gc.open_store(store_location) as store:
        assert_same_table(store.table("t"), read(frame, GERMAN))
        rows = store.columns("t", values=True)
        assert rows.loc[rows["value"] == "immer", "read_as"].tolist() == ["oft"]
        caplog.clear()
        np.testing.assert_array_equal(store.predict("t", frame), run.labels)
        assert "has not seen" not in caplog.text
        (immer, oft) = store.predict("t", pd.DataFrame({"Q1": ["IMMER", "oft"]}))
        assert immer == oft == run.labels[0]
    assert pd.read_csv(tmp_path / "rows.csv")["Q1"].tolist() == frame["Q1"].tolist()


def test_a_data_set_is_reused_unless_the_codebook_changes_it(store):
    store.load(survey(), "t", categorical="Q2")
    assert store.load(survey(), "t", codebook=store.columns("t", values=True)).reused
    with pytest.raises(StoreError, match="another codebook"):
        store.load(survey(), "t", codebook=book(GERMAN))
    assert not store.load(survey(), "t", codebook=book(GERMAN), replace=True).reused
    with pytest.raises(StoreError, match="another codebook"):
        store.load(survey(), "t")


def test_it_works_on_dask(store):
    import dask.dataframe as dd

    frame = pd.concat([survey(40), BOXES], axis=1)
    rows = book(f"{GERMAN}Pies?,,,Apple,Pome\nPies?,,,Pear,Pome\n")
    run = store.cluster("t", source=dd.from_pandas(frame, npartitions=3), codebook=rows)
    assert run.schema == gc.read_table(frame, gc.ReadOptions(codebook=rows)).schema
    assert store.columns("t")["scale"][0] == "ordinal"
    with pytest.raises(InputError, match="no value 'nee', which row 3"):
        store.cluster(
            "u", source=dd.from_pandas(frame, npartitions=3), codebook=rows.replace("nie", "nee")
        )
