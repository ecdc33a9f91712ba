"""A language is one data file."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import graphclust as gc
from graphclust.reading import words
from graphclust.reading.guesses import answers

ENGLISH = words.FOLDER / "en.toml"
GERMAN = re.search(
    r"(?s)```toml\n(.*?)```", (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text()
)[1]


@pytest.fixture
def add_language(tmp_path, monkeypatch):
    def forget():
        for module in (words, answers):
            for each in vars(module).values():
                getattr(each, "cache_clear", bool)()

    def add(text):
        shutil.copy(ENGLISH, tmp_path)
        (tmp_path / "de.toml").write_text(text, "utf-8")
        monkeypatch.setattr(words, "FOLDER", tmp_path)
        forget()

    yield add
    forget()


def test_the_guides_example_needs_no_code(add_language):
    frame = pd.DataFrame(
        {
            "Frage": ["Oft", "Nie", "Weiß nicht", "Immer", "Selten"] * 6,
            "Filiale Nummer": [3, 1, 2] * 10,
            "question": ["Often", "Never", "Always"] * 10,
        }
    )
    add_language("")
    assert [a.scale for a in gc.read_table(frame).schema] == ["nominal", "ordinal", "ordinal"]
    add_language(GERMAN)
    schema = gc.read_table(frame).schema
    assert [each.scale for each in schema] == ["ordinal", "nominal", "ordinal"]
    assert schema[0].values == ("Nie", "Selten", "Oft", "Immer", "Weiß nicht")
    assert schema[0].off_scale == ("Weiß nicht",)


def test_degrees_rates_ranges_and_months_are_data_too(add_language):
    add_language(
        """
        cells.months = { mai = 5, okt = 10 }
        answers.prefixes = "un"
        degrees.strengths = { 2 = "eher", 6 = "sehr" }
        [amounts]
        zero = "nie"
        below = "unter"
        between = "bis"
        per = "pro"
        counts = { 1 = "einmal" }
        units = { 10_080 = "woche", 43_200 = "monat" }
        """
    )
    scales = {
        "a": ["sehr unwichtig", "eher wichtig", "sehr wichtig"],
        "b": ["nie", "einmal pro Monat", "einmal pro Woche"],
        "c": ["unter 18", "18 bis 29", "30+"],
    }
    frame = pd.DataFrame(scales | {"d": ["1. Mai 2024", "3. Oktober 2024", "2 May 2024"]})
    *ordered, dates = gc.read_table(frame[::-1]).schema
    assert {each.name: list(each.values) for each in ordered} == scales
    assert dates.values == ("2024-05-01", "2024-05-02", "2024-10-03")


@pytest.mark.parametrize("language", words.languages())
def test_each_list_of_a_language_is_one_that_english_explains(language):
    for section, lists in words.languages()[language].items():
        assert lists.keys() <= words.languages()["en"][section].keys()
