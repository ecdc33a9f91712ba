import operator
import pickle
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphclust.errors import InputError, ParameterError
from graphclust.reading.codes import encode_all, places_of
from graphclust.reading.decisions import Decisions
from graphclust.reading.guesses.column import decide
from graphclust.sources import read_table
from graphclust.sources.frames import Frame
from graphclust.table.codebook import Entry
from graphclust.table.options import ReadOptions

X = ("x",)


def counts(column):
    return dict(zip(column.attribute.values, column.attribute.supports, strict=True))


def test_cells_are_text_as_typed(column):
    found = column(["007", "NA", "None", "?", " yes ", "", "  ", "1.50"])
    assert set(counts(found)) == {"007", "None", "?", "yes", "1.50"}
    assert (found.codes == -1).sum() == 3


def test_missing_names_words_in_any_case_and_numbers_in_any_spelling(column):
    cells = ["N/A", "n/a", "NA", "Na", "-99.0", "007", "7"]
    assert counts(column(cells, missing=("n/a", "NA", "-99", "7"), keep="Na")) == {
        "007": 1,
        "Na": 1,
    }


def test_numbers_come_in_numeric_order(column):
    assert column(["10", "9", "-1", "2.5", "?"]).attribute.values == ("-1", "2.5", "9", "10", "?")


def test_one_word_is_one_value_in_its_commonest_spelling(column, caplog):
    cells = ["Café", "café", "Cafe\u0301", "Café", "O'Neil", "O'Neil", "o’neil"]
    assert counts(column(cells)) == {"Café": 4, "O'Neil": 3}
    assert "keep_case=" in caplog.text
    assert counts(column(cells[:4], keep_case=X)) == {"Café": 3, "café": 1}


def test_short_codes_keep_their_case(column, caplog):
    assert counts(column(["AA", "Aa", "aa", "aa"])) == {"AA": 1, "Aa": 1, "aa": 2}
    assert "ignore_case=" in caplog.text
    assert counts(column(["Y", "y", "y"], ignore_case=X)) == {"y": 3}


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([f"C{n}" for n in range(100)], "aside"),
        (range(100), "aside"),
        ([f"C{n}" for n in range(6)], "categorical"),
        ([n / 7 for n in range(100)], "numeric"),
        ([f"${n}" for n in range(100)], "numeric"),
        ([n / 7 for n in range(20)] * 2, "categorical"),
        ([*range(21)] * 49, "numeric"),
        ([*range(21)] * 50, "categorical"),
        ([f"{n:05}" for n in range(50)] * 2, "categorical"),
        ([""] * 5, "aside"),
        (pd.date_range("2024-01-01", periods=100).date, "categorical"),
        (pd.date_range("2024-01-01", periods=100, freq="min"), "aside"),
    ],
)
def test_role(column, cells, kind):
    assert column(cells).attribute.kind == kind


@pytest.mark.parametrize(
    ("cells", "options", "scale", "role"),
    [
        (["a", "b"], {}, "nominal", "feature"),
        (["a", "a"], {}, "nominal", "feature"),
        (["a", ""], {}, "set", "feature"),
        ([1, 2, 10], {}, "ordinal", "feature"),
        (["007", "008"], {}, "nominal", "feature"),
        ([1, 2], {"categorical": X}, "nominal", "feature"),
        ([1.5, 2], {"ordinal": X}, "ordinal", "feature"),
        ([1, 2], {"label": "x"}, "ordinal", "label"),
        (["a", ""], {"label": "x"}, "nominal", "label"),
        ([n / 7 for n in range(100)], {}, "numeric", "feature"),
        (["31/01/2024", "1 Mar 2023"], {}, "date", "feature"),
        (["a;b", "b"], {"multi": X}, "set", "feature"),
        (["a", "b"], {"id": "x"}, "text", "id"),
        ([f"C{n}" for n in range(100)], {}, "text", "ignored"),
    ],
)
def test_scale_and_role_are_apart(column, cells, options, scale, role):
    found = column(cells, **options).attribute
    assert (found.scale, found.role) == (scale, role)


@pytest.mark.parametrize("suffix", [None, "parquet"])
def test_an_ordered_categorical_keeps_its_order(tmp_path, suffix):
    order = ["low", "unused", "medium", "high"]
    source = pd.DataFrame({"x": pd.Categorical(["high", "low", None, "medium"], order, True)})
    if suffix:
        source.to_parquet(source := tmp_path / "t.parquet", row_group_size=1)
    found = read_table(source).columns[0]
    assert (found.attribute.scale, found.attribute.values) == ("ordinal", ("low", "medium", "high"))
    assert found.codes.tolist() == [2, 0, -1, 1]


def test_one_name_is_no_list_of_letters():
    frame = pd.DataFrame({"age": ["a", "b"], "wage": ["c", "d"], 7: ["e", "f"]})
    assert [each.name for each in read_table(frame, ReadOptions(ignore="wage")).attributes] == [
        "age",
        "7",
    ]
    assert read_table(frame, ReadOptions(label=7)).label.attribute.name == "7"
    assert ReadOptions(missing="NA", ignore=["b", "a"]) == ReadOptions(
        missing=("NA",), ignore={"a", "b"}
    )
    with pytest.raises(ParameterError, match="takes one column"):
        ReadOptions(label=["age", "wage"])


def test_a_long_tail_of_names_is_clustered():
    names = np.concatenate([np.arange(19_000), np.random.default_rng(0).zipf(1.5, 16_000) % 19_000])
    table = read_table(pd.DataFrame({"author": [f"Author {n}" for n in names]}))
    assert table.sizes.tolist() == [19_000]


def test_options_override_roles(column):
    assert column(range(100), numeric=X).attribute.kind == "numeric"
    assert len(column([n / 8 for n in range(100)], categorical=X).attribute.values) == 100
    assert len(column(range(100), label="x").attribute.values) == 100
    assert column(["a", "a"], id="x").attribute.kind == "id"
    assert column(["a", "a"], ignore=X).attribute.kind == "aside"
    with pytest.raises(InputError, match="has no numbers"):
        column(["a", "b"], numeric=X)
    with pytest.raises(InputError, match=r"order .* is not known.* codebook="):
        column(["dog", "cat"], ordinal=X)


@pytest.mark.parametrize(
    "written",
    [
        "{:.2f}".format,
        "{:,.2f}".format,
        "{:e}".format,
        lambda n: f"{n:,.2f}".translate(str.maketrans(",.", ".,")),
        lambda n: f"{n:,.2f} €".translate(str.maketrans(",.-", "\xa0,−")),
        lambda n: f"(${-n:,})" if n < 0 else f"${n:,}",
        lambda n: f"{-n}-" if n < 0 else f"{n}",
    ],
)
def test_numbers_as_people_write_them(column, caplog, written):
    numbers = np.arange(-15, 15) * 250.25
    found = column([*map(written, numbers.tolist()), "n/a", "?"])
    np.testing.assert_array_equal(found.numbers, [*numbers, np.nan, np.nan])
    assert found.attribute == read_table(pd.DataFrame({"x": numbers})).schema[0]
    assert "(1 cell)" in caplog.text


@pytest.mark.parametrize(
    ("separator", "decimal", "value"),
    [(",", None, "1234"), (";", None, "1.234"), (",", ",", "1.234"), (";", ".", "1234")],
)
def test_an_ambiguous_mark_is_named(column, caplog, separator, decimal, value):
    assert column(["1,234"], separator, decimal=decimal).attribute.values == (value,)
    assert ("decimal=" in caplog.text) == (decimal is None)


def test_one_number_is_one_value_but_versions_differ(column, caplog):
    assert counts(column(["3", "3.0", "2.50"])) == {"2.5": 1, "3": 2}
    assert counts(column(["1.1", "1.10"])) == {"1.1": 1, "1.10": 1}
    assert "differ in trailing zeros" in caplog.text


def test_long_whole_numbers_stay_apart(column):
    cells = ["12345678901234567890", "12345678901234567891"]
    assert list(counts(column(cells))) == cells


@pytest.mark.parametrize("cells", [[1, 2, 2], range(100), [n / 4 for n in range(100)]])
def test_any_column_of_numbers_gives_them(column, cells):
    assert column(cells).as_numbers().tolist() == list(cells)


def test_other_columns_give_no_numbers(column):
    assert column(["1", "a"]).as_numbers() is None
    assert column([f"C{n}" for n in range(100)]).as_numbers() is None


def test_ranges_are_round(column):
    assert counts(column([*range(100)] * 2)) == {
        "under 25": 50,
        "25–49": 50,
        "50–74": 50,
        "75 or more": 50,
    }


def test_mostly_zeros(column):
    found = counts(column([0] * 9000 + [*range(100, 9100, 100)] * 2))
    assert found == {"0": 9000, "100–2999": 58, "3000–5999": 60, "6000 or more": 62}


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.integers(0, 3), min_size=1))
def test_ranges_hold_their_rows_and_none_is_empty(numbers):
    frame = pd.DataFrame({"x": np.array(numbers, float)})
    found = read_table(frame, ReadOptions(numeric=X)).columns[0]
    ranges = list(enumerate(found.attribute.ranges))
    expected = [at for x in numbers for at, each in ranges if each.low <= x < each.high]
    assert found.codes.tolist() == expected
    assert list(counts(found).values()) == np.bincount(expected).tolist()
    assert min(found.attribute.supports) > 0


def test_one_date_in_several_spellings_is_one_value(column):
    cells = ["2024-02-01", "1/2/2024", "01.02.2024", "1st Feb 2024", "February 1, 2024", "13/2/24"]
    assert counts(column([*cells, "soon"])) == {"2024-02-01": 5, "2024-02-13": 1, "soon": 1}
    assert counts(column(["1/13/2024 1:05 PM", "2024-01-13T13:05:00"])) == {
        "2024-01-13 13:05:00": 2
    }


def test_ambiguous_dates_are_named(column, caplog):
    cells = ["2024-02-01", "01/02/2024"]
    assert set(counts(column(cells))) == set(cells)
    assert "date_order=" in caplog.text
    assert counts(column(cells, date_order="dmy")) == {"2024-02-01": 2}
    assert counts(column(cells, date_order="mdy")) == {"2024-01-02": 1, "2024-02-01": 1}


def test_versions_are_no_dates(column):
    assert set(counts(column(["1.2.10", "1.10.12"]))) == {"1.2.10", "1.10.12"}


def test_many_dates_are_grouped(column):
    days = [*pd.date_range("2024-01-01", "2024-03-31").strftime("%d/%m/%Y")] * 2
    assert counts(column(days)) == {"2024-01": 62, "2024-02": 58, "2024-03": 62}
    assert len(counts(column(days, categorical=X))) == 91


def test_a_wide_table_gets_one_line_for_each_kind_of_decision(caplog):
    read_table(np.random.default_rng(0).random((50, 65)))
    assert len(caplog.messages) == 1
    assert "62 more" in caplog.text


@pytest.fixture
def varied():
    random = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=60)
    return pd.DataFrame(
        {
            "id": np.arange(300),
            "amount": random.normal(size=300).round(2),
            "kids": random.choice([0, 1, 2, np.nan], 300),
            "word": random.choice(["Yes", "yes", "No", None], 300),
            "mixed": random.choice(np.array([1, 2, "5+"], object), 300),
            "flag": random.random(300) < 0.5,
            "day": random.choice(days, 300),
            "typed day": random.choice(days.strftime("%d/%m/%Y"), 300),
            "moment": random.choice(
                pd.date_range("2024-01-01", periods=3, freq="h", tz="UTC"), 300
            ),
            "price": random.choice(["1,234", "2,5", "7"], 300),
        }
    )


def test_a_dataframe_and_its_csv_agree(varied, read, save):
    text = varied.to_csv(index=False)
    assert read(text).schema == read_table(varied).schema
    assert read(text).schema == read_table(pd.read_csv(save(text))).schema


def test_row_order_changes_no_attribute(varied):
    assert read_table(varied.sample(frac=1, random_state=0)).schema == read_table(varied).schema


def test_parts_decide_and_encode_like_the_whole(varied):
    options, decisions = ReadOptions(), Decisions()
    frames = [varied[:1], varied[1:1], varied[1:100], varied[100:]]
    parts = pickle.loads(
        pickle.dumps([Frame(frame).columns(options, decisions) for frame in frames])
    )
    tallies = [[raw.tally() for raw in pieces] for pieces in zip(*parts, strict=True)]
    totals = [reduce(operator.add, each) for each in tallies]
    schema = tuple(decide(each, Entry(each.name), options, decisions) for each in totals)
    whole = read_table(varied)
    assert schema == whole.schema
    blocks = [encode_all(part, places_of(schema, part), options).block() for part in parts]
    np.testing.assert_array_equal(np.hstack(blocks), whole.block())
    assert whole.supports.tolist() == [
        n for row in whole.block() for n in np.bincount(row[row >= 0])
    ]


def test_adult(data_folder):
    schema = {each.name: each for each in read_table(data_folder / "adult.csv").schema}
    assert [name for name, each in schema.items() if not each.is_feature] == ["fnlwgt"]
    assert schema["age"].scale == schema["hours-per-week"].scale == "numeric"
    assert (schema["capital-gain"].values[0], schema["capital-gain"].supports[0]) == ("0", 44_807)
