"""What survey tools and statistics packages declare, and the rows and sheets around their data."""

import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import graphclust as gc

CASES = Path(__file__).with_name("cases")
FINNISH = dict(enumerate(["ei koskaan", "harvoin", "joskus", "usein"], 1))


def columns(source, **options):
    return {each.name: each for each in gc.read_table(source, gc.ReadOptions(**options)).schema}


def drawn(names, high=3, n=60):
    return pd.DataFrame(np.random.default_rng(0).integers(0, high, (n, len(names))), columns=names)


def test_labelled_codes_are_a_scale_if_their_words_are():
    found = columns(CASES / "labelled-codes.sav")
    assert [each.scale for each in found.values()] == ["ordinal"] * 3 + ["nominal"]
    assert found["v1"].values == ("nie", "selten", "manchmal", "oft", "immer")


def test_a_file_gives_the_order_that_words_do_not(tmp_path):
    labels = {
        "ordinal": FINNISH,
        "scale": FINNISH,
        "nominal": dict(enumerate(["leipuri", "opettaja", "maalari", "kokki"], 1)),
        "ends": {1: "ei koskaan", 4: "usein"},
        "unknown_step": {1: "never", 2: "rarely", 3: "now and then", 4: "always"},
        "numbers": {1: "18-29", 2: "30-44", 3: "45-64", 4: "retired"},
    }
    measures = dict.fromkeys(labels, "nominal") | {"ordinal": "ordinal", "scale": "scale"}
    path = tmp_path / "t.sav"
    frame = drawn(list(labels), 4) + 1
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, variable_measure=measures)
    for name, found in columns(path).items():
        assert found.scale == ("nominal" if name == "nominal" else "ordinal")
        assert found.values == tuple(labels[name].get(code, str(code)) for code in range(1, 5))
        assert not found.off_scale


def test_a_multiple_response_set_is_one_set(tmp_path):
    path, frame = tmp_path / "t.sav", drawn(["cat", "dog", "eel", "car"], 2) + 1
    pyreadstat.write_sav(frame, path)
    # pyreadstat writes no such sets. This is their record, before the one that ends the dictionary.
    text, end = b"$pets=D1 2 9 Your pets cat dog eel\n", struct.pack("<2i", 999, 0)
    record = struct.pack("<4i", 7, 7, 1, len(text)) + text
    path.write_bytes(path.read_bytes().replace(end, record + end, 1))
    table = gc.read_table(path)
    assert [each.name for each in table.schema] == ["Your pets", "car"]
    ticked = frame[["cat", "dog", "eel"]] == 2
    assert table.schema[0].supports_by_value == ticked.sum().to_dict()
    assert np.array_equal(table.columns[0].incidence().toarray(), ticked)


def test_labels_in_an_older_encoding_are_read():
    town = columns(CASES / "latin1-labels.dta")["town"]
    assert (town.values, sum(town.supports)) == (("Bonn", "Köln"), 60)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("start|end|today|deviceid|enumerator_num", "_id|_uuid|_status|__version__|_index"),
        ("record_id|redcap_event_name|intake_timestamp", "intake_complete"),
        ("Record ID|Event Name", "Complete?"),
        ("#", "Response Type|Start Date (UTC)|Submit Date (UTC)|Network ID|Tags|Ending"),
        ("ID risposta|Data invio|Ultima pagina|Lingua iniziale|Seme", "Tempo totale|Tempo per x"),
        ("序号|提交答卷时间|所用时间|来源|来源详情|来自IP", "Group time"),
        ("ID|Hora de inicio|Hora de finalización|Correo electrónico|Nombre", "Total time"),
    ],
)
def test_a_tools_own_columns_are_not_clustered(before, after):
    questions = ["pet", "status", "notes", "_1_Age"]
    frame = drawn([*before.split("|"), *questions, *after.split("|")])
    assert [name for name, each in columns(frame).items() if each.is_feature] == questions
    assert columns(frame, categorical=frame.columns[0])[frame.columns[0]].is_feature


def test_a_form_with_a_time_stamp_may_ask_about_browsers():
    found = columns(drawn(["Zeitstempel", "Browser", "Status"]))
    assert [each.role for each in found.values()] == ["profile", "feature", "feature"]


def test_options_that_are_also_tick_boxes_count_once():
    frame = drawn(["pets/cat", "pets/dog", "_uuid"], 2)
    frame.insert(0, "pets", frame["pets/cat"].map({0: "dog", 1: "cat dog"}))
    (feature,) = (each for each in columns(frame).values() if each.is_feature)
    assert feature.values == ("cat", "dog")


def test_zeros_and_ones_under_a_question_are_tick_boxes():
    path = CASES / "zero-one-tick-boxes.csv"
    _, *sets = gc.read_table(path).schema
    assert [each.name for each in sets] == ["travel", "Wie reisen Sie?", "symptom", "Q7"]
    ticked = (pd.read_csv(path, dtype=str).iloc[:, 1:] != "0").sum()
    assert [n for each in sets for n in each.supports] == ticked.tolist()


def test_an_option_beside_not_selected_is_a_tick():
    frame = drawn(["q4_0001", "q4_0002"], 2).replace(0, "Not selected")
    frame = frame.replace({"q4_0001": {1: "Father"}, "q4_0002": {1: "Mother"}})
    assert columns(frame)["q4"].values == ("Father", "Mother")


def test_only_the_first_option_may_have_the_whole_question():
    frame = drawn(["3、您养什么(猫)", "3、(狗)", "3、(鱼)"], 2)
    assert columns(frame)["3、您养什么"].values == ("猫", "狗", "鱼")


def test_an_option_numbered_zero_is_not_ticked_by_a_zero():
    frame = drawn(["gym___0", "gym___1"], 2)
    assert np.array_equal(gc.read_table(frame).columns[0].incidence().toarray(), frame)


def test_a_matrix_and_a_grid_with_its_own_blanks_are_no_tick_boxes():
    assert len(columns(drawn(["x_1", "x_2", "x_3"], 2))) == 3
    grid = drawn(["Q7_1", "Q7_2", "Q7_3"], 2).astype(float)
    grid.iloc[:5, 1] = np.nan
    assert len(columns(grid)) == 3


def test_a_box_of_zeros_was_never_ticked():
    found = columns(CASES / "constant-zero-as-tick.csv")
    assert [name for name, each in found.items() if each.is_feature] == ["mood"]
    assert found["record_id"].role == "key"


@pytest.mark.parametrize(
    ("name", "n_rows", "last"),
    [
        ("cover-sheet.xlsx", 200, "pick6"),
        ("row-of-notes-at-end.csv", 80, "Lengte"),
        ("units-row-of-dashes.csv", 60, "visits"),
        ("first-row-lost.csv", 60, "q3"),
    ],
)
def test_the_rows_are_the_data_and_no_more(name, n_rows, last):
    table = gc.read_table(CASES / name)
    assert (table.n_rows, table.schema[-1].name) == (n_rows, last)


def test_a_last_respondent_who_refused_is_data(tmp_path):
    frame = drawn(["a", "b", "c"]).astype(str)
    frame.iloc[-1] = "Prefer not to say"
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert gc.read_table(tmp_path / "t.csv").n_rows == 60


@pytest.mark.parametrize("is_list_of_questions", [True, False])
def test_a_larger_sheet_is_read_only_if_the_first_introduces_it(tmp_path, is_list_of_questions):
    later = drawn([f"q{n}" for n in range(25)])
    names = later.columns if is_list_of_questions else "other " + later.columns
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"name": names, "kind": "a"}).to_excel(book, sheet_name="a", index=False)
        later.to_excel(book, sheet_name="b", index=False)
    assert gc.read_table(tmp_path / "t.xlsx").n_rows == (60 if is_list_of_questions else 25)
