"""Scales, ranges and names in each language, and the look-alikes that they must leave alone."""

import random
import re
from pathlib import Path

import pandas as pd
import pytest

import graphclust as gc
from graphclust.reading.guesses.answers import find_order
from graphclust.reading.guesses.personal import identifies_people
from graphclust.table.schema import Attribute

FOLDER = Path(__file__).with_name("answers")
CASES = FOLDER.with_name("cases")
# From least to most. Those after || are off the scale.
SCALES = (FOLDER / "scales.txt").read_text("utf-8")
NO_SCALES = (FOLDER / "no-scales.txt").read_text("utf-8")


@pytest.mark.parametrize("scale", SCALES.strip().splitlines())
def test_answers_have_their_order(scale):
    steps, _, others = (tuple(filter(None, each.split("|"))) for each in scale.partition("||"))
    order = find_order(sorted(steps + others, key=lambda each: each[::-1]))
    assert order
    assert (order.steps, order.off_scale) == (steps, others)


@pytest.mark.parametrize("answers", NO_SCALES.strip().splitlines())
def test_other_answers_have_none(answers):
    assert find_order(answers.split("|")) is None


def test_each_scale_of_a_file_has_its_order():
    schema = gc.read_table(CASES / "scales-other-languages.csv").schema
    assert [each.scale for each in schema] == ["ordinal"] * 11
    assert [each.values[0] for each in schema[::3]] == [
        *("Muy en desacuerdo", "很差", "Tidak pernah", "unter 20 Jahre")
    ]


def test_one_of_several_languages_in_an_answer_gives_the_order():
    steps = ("Disagree | Не согласен", "Neutral | Нейтрален", "Agree | Согласен")  # noqa: RUF001
    assert find_order(sorted(steps)).steps == steps


def test_an_odd_answer_that_is_common_leaves_three_steps_in_doubt():
    answers = ["low", "medium", "high", "top"]
    assert find_order(answers, [25, 25, 25, 25]) is None
    assert find_order(answers, [33, 33, 33, 1]).odd == ("top",)


def test_shared_answers_in_no_known_order_point_to_the_codebook(caplog):
    finnish = ["ei koskaan", "harvoin", "joskus", "usein"] * 5
    gc.read_table(pd.DataFrame(dict.fromkeys("abc", finnish)))
    assert "Found no order" in caplog.text
    assert "codebook" in caplog.text


@pytest.mark.parametrize(
    ("name", "are_codes"),
    [
        *((each, True) for each in ("Código", "Filialnummer", "Kode toko", "门店编号", "店舗ID")),
        *((each, False) for each in ("Número de hijos", "Edad", "Anzahl", "年龄", "Alter", "x")),
    ],
)
def test_a_name_says_that_numbers_are_codes(name, are_codes):
    (found, _) = gc.read_table(pd.DataFrame({name: [3, 1, 2] * 10, "b": "c"})).schema
    assert found.scale == ("nominal" if are_codes else "ordinal")


@pytest.mark.parametrize("name", ["Ponderador", "Pondération", "Gewicht", "权重", "ウェイト"])
def test_survey_weights_are_not_clustered(name):
    frame = pd.DataFrame({name: [0.5, 1.25, 1.3, 0.95] * 10, "b": "c"})
    assert gc.read_table(frame).schema[0].role == "profile"


@pytest.mark.parametrize(
    ("name", "is_personal"),
    [
        *((each, True) for each in ("Apellidos", "Nome do cliente", "Prénom", "2、您的姓名")),
        *((each, False) for each in ("Nombre de pièces", "Ciudad", "商品名", "Key account")),
    ],
)
def test_a_name_says_that_a_column_is_personal(name, is_personal):
    column = Attribute(name, "nominal", values=("a", "b", "c"), supports=(20, 20, 20))
    assert identifies_people(column) == is_personal


@pytest.mark.parametrize("words", ["Sí No", "Oui Non", "Ja Nein", "Да Нет", "是 否", "はい いいえ"])
def test_yes_ticks_a_box(words):
    yes, no = words.split()
    frame = pd.DataFrame({"Q [a]": [yes, no, no] * 5, "Q [b]": [yes, yes, no] * 5})
    assert gc.read_table(frame).schema[0].supports_by_value == {"a": 5, "b": 10}


def test_any_answers_are_kept_whatever_order_they_are_given():
    pieces = [*re.split(r"[| \n]", SCALES), "9" * 5000, "-", "0", "/", "("]
    rng = random.Random(0)
    for _ in range(300):
        values = sorted({" ".join(rng.choices(pieces, k=rng.randint(1, 3))) for _ in range(4)})
        order = find_order(values)
        assert order is None or sorted(order.values) == values
    assert find_order(["1 poor", "2", "9" * 5000]) is None
