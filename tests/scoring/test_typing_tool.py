"""The typing tool's formulas, as LibreOffice works them out."""

import pandas as pd
import pytest

import graphclust as gc
from tests.scoring.tables import QUESTION, everything, untidy, with_habits


def paste(book, frame):
    sheet = book["Many rows"]
    for at, name in enumerate((each.value for each in sheet[1]), 1):
        for row, cell in enumerate(frame.get(name, ()), 2):
            typed = sheet.cell(row, at, None if pd.isna(cell) else cell)
            typed.data_type = "s" if isinstance(cell, str) else typed.data_type


def pasted(book, n_rows):
    header, *rows = book["Many rows"].iter_rows(max_row=n_rows + 2, values_only=True)
    return pd.DataFrame(rows, columns=header)


@pytest.mark.parametrize(
    ("estimator", "n_questions"),
    [(gc.Segments(), 20), (gc.Segments(), 4), (gc.Subgroups(), 10), (gc.KModes(3), 5)],
    ids=str,
)
def test_it_places_rows_as_predict_does(store, recalculated, tmp_path, estimator, n_questions):
    fitted, new = everything(), untidy(everything(300, seed=1))
    run = store.cluster("t", estimator, source=fitted, outcome="left")
    run = store.name(run, {0: '=1+1 "x"', 1: "Two"})
    agreement = store.export(run, path := tmp_path / "tool.xlsx", "scorer", questions=n_questions)
    person = {"opinion": "Agree", "income": 5200, QUESTION: "?", "grade": "aa", "stars": "5"}
    person |= {"hobbies: golf": "Yes", "hobbies: Käse": "Yes", "Pies?: Plum": "Yes"}
    asked = set()

    def fill(book):
        paste(book, new)
        for label, answer in book["One person"].iter_rows(min_row=8, max_col=2):
            asked.add(label.value.split(": ")[0])
            answer.value = person.get(label.value)
            assert any(
                answer.coordinate in each
                for each in book["One person"].data_validations.dataValidation
            )

    book = recalculated(path, fill)
    unasked = [each.name for each in run.attributes if each.name not in asked]
    if not isinstance(estimator, gc.Subgroups):
        assert asked == set(store.shortlist(run, n_questions)["column"])
    found, expected = pasted(book, len(new)), store.label_rows(run, new, ignore=unasked)
    is_filled = found.drop(columns=["cluster", "cluster_name", "confidence"], errors="ignore")
    is_filled = is_filled.notna().any(axis=1)
    assert is_filled.sum() > 250
    assert found.cluster[is_filled].tolist() == expected.cluster[is_filled[:-1]].tolist()
    assert not found.cluster[~is_filled].any()
    assert set(found.cluster_name[found.cluster == 0]) == {'=1+1 "x"'}
    if "confidence" in expected:
        assert found.confidence[is_filled].tolist() == pytest.approx(
            expected.confidence[is_filled[:-1]].tolist(), abs=0.005
        )

    row = dict.fromkeys(new) | {name: cell for name, cell in person.items() if name in new}
    row |= {"hobbies": "golf; Käse", "Pies? - Plum": "Plum"}
    form = book["One person"]
    assert form["B3"].value == store.predict(run, pd.DataFrame([row]), ignore=unasked)[0]
    shares = store.predict(run, fitted, ignore=unasked) == store.predict(run, fitted)
    assert agreement.share == pytest.approx(shares.mean(), abs=0.002)
    assert (agreement.share < 1) == (n_questions < 10)
    assert str(agreement) in form["A2"].value


@pytest.mark.parametrize(("n_questions", "least"), [(30, 1), (10, 0.8)])
def test_habits_are_allowed_for(store, recalculated, tmp_path, n_questions, least):
    run, new = store.cluster("t", source=with_habits()[0]), with_habits(60, seed=1)[0]
    agreement = store.export(run, path := tmp_path / "tool.xlsx", "scorer", questions=n_questions)
    found = pasted(recalculated(path, lambda book: paste(book, new)), 60)[:60]
    asked = new[[name for name in new if name in found]]
    assert found["cluster"].tolist() == store.predict(run, asked).tolist()
    assert agreement.share >= least
