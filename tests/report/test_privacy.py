"""The page and the workbook keep back the same things, and a notice quotes no cell."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import graphclust as gc
from tests.report.test_page import own_text

NAMES = [f"{a}{b} Zz{b}{a}" for a in "ABCDEFGHIJ" for b in "abcdefghijklmnopqrst"]
KEYS = {
    "email": lambda n: f"zz{n}@example.com",
    "Kontakt": lambda n: f"zz{n}@example.com",
    "patient_id": lambda n: f"ZZ{n}",
    "CustomerName": NAMES.__getitem__,
    "Kunde": NAMES.__getitem__,
    "Kennung": lambda n: f"ZZ{100_000 + 37 * n}",
    "reach": lambda n: f"+49 30 5550{n:03}",
    "client_ip": lambda n: f"10.77.0.{n}",
}


def visits(n_people=200, n_visits=3):
    people = np.arange(n_people).repeat(n_visits)
    kinds = np.array(["low", "mid", "top"])[people % 3]
    return people, pd.DataFrame({f"q{at}": kinds for at in range(4)})


@pytest.fixture
def passed_on(store, reported, tmp_path):
    """Clusters a table, and gives the text of its page and that of its workbook."""

    def texts(frame, estimator=None, **options):
        run, page = reported(frame, estimator or gc.KModes(3), **options)
        store.profile(run, output=tmp_path / "book.xlsx")
        book = openpyxl.load_workbook(tmp_path / "book.xlsx")
        cells = (cell for sheet in book for row in sheet.values for cell in row)
        return own_text(page), "\n".join(cell for cell in cells if isinstance(cell, str))

    return texts


@pytest.mark.parametrize(("n_people", "n_visits"), [(200, 3), (30, 40)])
@pytest.mark.parametrize("name", KEYS)
def test_no_column_that_identifies_people_is_listed(passed_on, caplog, name, n_people, n_visits):
    people, frame = visits(n_people, n_visits)
    frame[name] = list(map(KEYS[name], people))
    for text in (*passed_on(frame), caplog.text):
        assert not [each for each in set(frame[name]) if each in text]
    assert f"Withheld the values of {name!r}" in caplog.text


@pytest.mark.parametrize(
    "estimator", [gc.Segments(), gc.CLICK(alpha=2), gc.Patterns(), gc.KModes(6)], ids=repr
)
def test_nor_is_it_in_a_trait_a_label_a_remark_or_a_condition(passed_on, estimator):
    people, frame = visits(6, 60)
    frame["email"] = frame["also"] = frame["who"] = list(map(KEYS["email"], people))
    for text in passed_on(frame, estimator, label="who", where="email!=ZZ5@example.com"):
        assert "top" in text
        assert "@example" not in text


@pytest.mark.parametrize("name", ["email", "contact"])
def test_nor_in_a_rule_that_leaves_one_person_out(passed_on, name):
    random = np.random.default_rng(0)
    who = random.choice(["zz0@example.com", "zz1@example.com", "desk", "phone", "shop"], 3000)
    frame = pd.DataFrame({name: who, "plan": random.choice(list("abcd"), len(who))})
    is_cause = (frame.plan == "a") & (who != "zz0@example.com")
    frame["left"] = np.where(random.random(len(who)) < np.where(is_cause, 0.8, 0.05), "yes", "no")
    for text in passed_on(frame, gc.Subgroups(), outcome="left"):
        assert "anything but (withheld)" in text
        assert "zz0" not in text


def test_one_word_for_a_person_is_known_by_its_few_rows(passed_on):
    people, frame = visits()
    for text in passed_on(frame.assign(Wer=[NAMES[at].split()[1] for at in people])):
        assert "Zz" not in text


def test_things_and_answers_are_still_listed(passed_on):
    people, frame = visits()
    frame["product"] = [f"P{1000 + at}" for at in people]
    frame["Ort"] = [f"town {at % 25}" for at in people]
    frame["customer"] = np.where(people % 2, "brand-new", "returning")
    frame["Contact by email"] = np.where(people % 5, "gladly", "by no means")
    for text in passed_on(frame):
        assert all(each in text for each in ("P1007", "town 24", "brand-new", "gladly"))


@pytest.mark.parametrize("options", [{}, {"id": "email"}, {"ignore": "email"}], ids=str)
def test_a_value_of_one_row_or_one_person_is_withheld_in_both(passed_on, options):
    people, frame = visits()
    frame["email"] = list(map(KEYS["email"], people))
    frame["diagnosis"] = np.where(np.arange(600) % 2, "cold", "flu")
    frame.loc[0, "diagnosis"] = "of one row"
    frame.loc[3:5, "diagnosis"] = "of one patient"
    frame.loc[8:9, "diagnosis"] = "of two patients"
    frame.loc[20:40, "diagnosis"] = "ask zz@example.com"
    for text in passed_on(frame, **options):
        assert "of two patients" in text
        assert not [each for each in ("of one row", "of one patient", "zz@") if each in text]


def test_the_workbook_has_no_share_or_mean_of_a_few_rows(store, tmp_path):
    frame = pd.DataFrame({"kind": ["a"] * 60 + ["b"] * 4, "also": ["x"] * 60 + ["y"] * 4})
    frame["income"] = [*range(1000, 7000, 100), *[987_000] * 4]
    run = store.cluster("t", gc.KModes(2), source=frame, use=["kind", "also"])
    store.profile(run, output=tmp_path / "book.xlsx")
    rows = {
        row[0]: row[1:] for row in openpyxl.load_workbook(tmp_path / "book.xlsx")["Profile"].values
    }
    assert rows["Mean"] == rows["Median"] == (None, 3950, None)
    assert rows["a"] == (60 / 64, 1, None)


def test_a_notice_quotes_no_cell(store, tmp_path, caplog):
    frame = visits()[1]
    frame["amount"] = ["zz@example.com", *(str(at / 8) for at in range(599))]
    frame["who"] = ["Zz Top", "zz top", "=zz"] * 200
    frame["born"] = ["25/03/1977", "26/03/1977"] * 300
    frame["joined"] = ["01/02/1977", "02/03/1977"] * 300
    store.cluster("t", source=frame, output=tmp_path / "rows.csv")
    assert all(repr(name) in caplog.text for name in ("amount", "who", "born", "joined"))
    assert "formulas" in caplog.text
    assert "zz" not in caplog.text.lower()
    assert "1977" not in caplog.text.replace(str(tmp_path), "")
