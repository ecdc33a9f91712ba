"""A language is one data file."""

import re
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import graphclust as gc
from graphclust.reading import words

GERMAN = re.search(
    r"(?s)```toml\n(.*?)```", (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text()
)[1]


@pytest.fixture
def add_language(tmp_path, monkeypatch):
    def forget():
        words._all_languages.cache_clear()
        words.pattern.cache_clear()

    def add(text):
        shutil.copy(words.FOLDER / "en.toml", tmp_path)
        (tmp_path / "de.toml").write_text(text)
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
        degrees.before = { sehr = 6, eher = 2 }
        ranges = { below_before = ["unter"], between = ["bis"], fillers = ["bis"] }
        [rates]
        never = ["nie"]
        per = ["pro"]
        counts = { einmal = 1 }
        units = { woche = 10_080, monat = 43_200 }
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


@pytest.mark.parametrize("path", sorted(words.FOLDER.glob("*.toml")), ids=lambda path: path.name)
def test_each_list_of_a_language_is_one_that_the_code_asks_for(path):
    source = "".join(each.read_text() for each in words.FOLDER.parents[1].rglob("*.py"))
    for section, lists in tomllib.loads(path.read_text("utf-8")).items():
        for name in lists:
            assert f"{section}.{name}" in source or f'"{name}"' in source, name
