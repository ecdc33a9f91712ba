import numpy as np
import openpyxl
import pandas as pd
import pytest

import graphclust as gc
from graphclust.errors import InputError, ParameterError
from graphclust.output.tables import to_frame
from tests.table.exports import TASTES, answers, as_csv, tastes

ROWS = tastes().values.tolist()
NAMES = list(TASTES)
CODES = [f"Q{n}" for n in range(1, 6)]
QUESTIONS = [f"Which {name} do you prefer?" for name in NAMES]
IMPORT_IDS = [f'{{"ImportId":"QID{n}"}}' for n in range(1, 6)]
RESPONSE = ["Response"] * 5


def assert_whole(table, names):
    assert answers(table) == dict(zip(names, tastes().T.values.tolist(), strict=True))


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ([CODES, QUESTIONS, IMPORT_IDS], QUESTIONS),
        ([CODES, QUESTIONS], QUESTIONS),
        ([NAMES, QUESTIONS], QUESTIONS),
        ([CODES, [], QUESTIONS, [], IMPORT_IDS], QUESTIONS),
        (
            [["Survey"], ["Pet", *CODES[1:]], ["Pet", *QUESTIONS[1:]], IMPORT_IDS],
            ["Pet", *QUESTIONS[1:]],
        ),
        ([QUESTIONS, RESPONSE], QUESTIONS),
        ([NAMES, list("ddddd"), ["", "", "", "", "class"]], NAMES),
        ([NAMES, ["discrete"] * 5, [""] * 5], NAMES),
        ([["Likes", "", "", "", ""], ["Response", *NAMES[1:]]], None),
        ([["Survey"], [], CODES, QUESTIONS], QUESTIONS),
        ([["Survey", "", "", "", ""], ["a", "note", "that", "fills", "its row"], NAMES], NAMES),
        ([], [f"column_{n}" for n in range(1, 6)]),
    ],
)
@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_no_respondent_is_gained_or_lost(read, tmp_path, header, names, form):
    if form == "csv":
        table = read(as_csv(*header, *ROWS))
    else:
        book = openpyxl.Workbook()
        for row in (*header, *ROWS):
            book.active.append(row)
        book.save(tmp_path / "book.xlsx")
        table = gc.read_table(tmp_path / "book.xlsx")
    assert_whole(table, names or ["Likes", *(f"Likes: {name}" for name in NAMES[1:])])


def test_exports_that_were_joined_repeat_no_header_row(read):
    header = CODES, QUESTIONS, IMPORT_IDS
    assert_whole(read(as_csv(*header, *ROWS[:100], *header, *ROWS[100:])), QUESTIONS)


def test_a_question_or_its_code_selects_a_column(read):
    text = as_csv(CODES, QUESTIONS, *ROWS)
    for name in ("Q2", QUESTIONS[1]):
        table = read(text, label=name)
        assert table.label.attribute.name == QUESTIONS[1]
    assert list(to_frame(table)) == CODES


def test_new_rows_match_by_question_and_else_by_code(save):
    model = gc.KModes(3).fit(save(as_csv(CODES, QUESTIONS, *ROWS)))
    renumbered = as_csv(CODES, QUESTIONS[::-1], *(row[::-1] for row in ROWS))
    for text in (renumbered, as_csv(CODES, *ROWS), as_csv(QUESTIONS, *ROWS)):
        np.testing.assert_array_equal(model.predict(save(text, "new.csv")), model.labels_)


def test_a_row_of_units(read):
    rows = [[f"p{n}", 150 + n / 4, 50 + n / 2] for n in range(40)]
    table = read(as_csv(["who", "height", "mass"], ["", "cm", "(kg)"], *rows), ignore="mass")
    assert (table.names, table.n_rows) == (("who", "height (cm)", "mass (kg)"), 40)


@pytest.mark.parametrize(
    "first", [["tram", "milk", "bird", "autumn", "golf"], ["NA"] * 5, ["tram", "", "", "", ""]]
)
def test_a_first_respondent_with_rare_answers_stays(read, first):
    assert read(as_csv(NAMES, first, *ROWS)).n_rows == 151


def test_a_last_respondent_who_left_most_blank_stays(read):
    assert read(as_csv(NAMES, *ROWS, ["bike", "", "", "", ""])).n_rows == 151
    assert_whole(read(as_csv(NAMES, *ROWS, ["See notes"], ["", "figures are", "rough"])), NAMES)


def test_a_header_may_repeat_a_value(read):
    assert_whole(read(as_csv(["bike", *NAMES[1:]], *ROWS)), ["bike", *NAMES[1:]])
    ticks = [["golf", "", "judo"], ["", "polo", "judo"], ["golf", "polo", ""]] * 9
    header = ["golf", "polo", "judo"]
    assert read(as_csv(header, *ticks, header)).n_rows == 28


@pytest.mark.parametrize(
    "header", [[0, 1, 2], [2019, 2020, 2024], ["A", "B", "C"], ["v1", "v2", "v3"]]
)
def test_a_header_that_counts_the_columns(read, header):
    rows = np.random.default_rng(0).choice(header, size=(60, 3)).tolist()
    table = read(as_csv(header, *rows))
    assert (table.names, table.n_rows) == (tuple(map(str, header)), 60)


def test_measurements_without_a_header(read):
    rows = [[f"C{n:03}", n / 7, n * 1.5, "ab"[n % 2]] for n in range(1, 60)]
    assert read(as_csv(*rows)).n_rows == 59


def test_a_first_row_that_may_be_either_needs_the_option(read):
    text = as_csv(["bike", "tea", "cat", "autumn", "golf"], *ROWS)
    with pytest.raises(InputError, match=r"may be a header or data.*header=False"):
        read(text)
    assert (read(text, header=True).n_rows, read(text, header=False).n_rows) == (150, 151)


def test_header_rows_overrides_the_guess(read):
    text = as_csv(CODES, QUESTIONS, *ROWS)
    assert [read(text, header_rows=n).n_rows for n in range(4)] == [152, 151, 150, 149]
    with pytest.raises(ParameterError):
        read(text, header_rows=2, header=False)


@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_r_numbers_its_rows_under_no_header(read, separator):
    rows = [NAMES, *([str(n), *row] for n, row in enumerate(ROWS, 1))]
    assert_whole(read("\n".join(separator.join(f'"{c}"' for c in row) for row in rows)), NAMES)


def test_a_dataframe_keeps_every_row():
    assert gc.read_table(pd.DataFrame([QUESTIONS, *ROWS], columns=CODES)).n_rows == 151
