from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from graphclust.errors import InputError
from graphclust.table.options import ReadOptions
from graphclust.table.packing import fingerprint, pack_column, unpack_column
from graphclust.table.reading import read_like, read_table
from graphclust.table.writing import to_frame, write_labelled

DTYPES = {
    "mixed": (pd.Series([1, "5+", None, 1.0]), ["1", "5+", None, "1"]),
    "true is not one": (pd.Series([True, 1], dtype=object), ["True", "1"]),
    "floats": (pd.Series([3.0, 0.5, np.nan, 1e15]), ["3", "0.5", None, "1000000000000000"]),
    "small floats": (pd.Series([0.1], dtype="float32"), ["0.1"]),
    "nullable": (pd.Series([1, None], dtype="Int64"), ["1", None]),
    "booleans": (pd.Series([True, None], dtype="boolean"), ["True", None]),
    "huge": (pd.Series([2**70, 1]), [str(2**70), "1"]),
    "moments": (pd.Series([datetime(2024, 1, 2), None]), ["2024-01-02", None]),
    "dates and moments": (
        pd.Series([date(2024, 1, 2), datetime(2024, 1, 2, 3)]),
        ["2024-01-02", "2024-01-02 03:00:00"],
    ),
    "unused category": (pd.Series(pd.Categorical(["b", None], ["z", "b"])), ["b", None]),
    "mixed categories": (pd.Series([1, "a"], dtype="category"), ["1", "a"]),
    "intervals": (pd.Series(pd.cut([1, 7], [0, 5, 10])), ["(0, 5]", "(5, 10]"]),
    "periods": (pd.Series(pd.period_range("2024-01", periods=1, freq="M")), ["2024-01"]),
    "durations": (pd.Series(pd.to_timedelta([1], "h")), ["1:00:00"]),
    "decimals": (pd.Series([Decimal("1.50")]), ["1.5"]),
    "lists": (pd.Series([[1], [1], []]), ["[1]", "[1]", "[]"]),
    "sparse": (pd.Series([0, 1], dtype="Sparse[int]"), ["0", "1"]),
    "complex": (pd.Series([1j]), ["1j"]),
    "bytes": (pd.Series([b"ab"]), ["ab"]),
    "nothing": (pd.Series([None, None]), [None, None]),
    "no category": (pd.Series([None], dtype="category"), [None]),
}


def words(column):
    return [[*column.attribute.values, None][code] for code in column.codes]


@pytest.mark.parametrize("name", DTYPES)
def test_any_dtype_is_read_packed_and_written(name, tmp_path):
    series, expected = DTYPES[name]
    table = read_table(series.set_axis(["same"] * len(series)).to_frame("x"))
    assert words(table.columns[0]) == expected
    unpacked = unpack_column(table.schema[0], pack_column(table.columns[0]))
    stored = type(table)((unpacked,), table.n_rows)
    assert fingerprint(stored) == fingerprint(table)
    pd.testing.assert_frame_equal(to_frame(stored), to_frame(table))
    for suffix in ("csv", "parquet", "xlsx"):
        write_labelled(stored, np.zeros(len(series), int), tmp_path / f"out.{suffix}")
        assert read_table(tmp_path / f"out.{suffix}").n_rows == len(series)


@pytest.mark.parametrize("n_values", [3, 126, 127, 128, 500, 40_000])
def test_categories_of_any_size_are_categorical(n_values):
    cells = np.random.default_rng(0).permutation(np.arange(2 * n_values) // 2).astype(str)
    found = read_table(pd.DataFrame({"x": pd.Categorical([*cells, None])})).columns[0]
    assert found.codes.tolist() == [*map(int, cells), -1]
    assert found.attribute.supports == (2,) * n_values


def test_a_table_shares_nothing_with_its_dataframe():
    frame = pd.DataFrame({"a": pd.Categorical([1, 2]), "b": [1.5, 2.5]})
    table = read_table(frame)
    frame.iloc[0] = frame.iloc[1]
    assert to_frame(table).to_dict("list") == {"a": [1, 2], "b": [1.5, 2.5]}


def test_arrays_and_rows():
    rows = [["a", 1], ["b", 1]]
    assert read_table(rows).schema == read_table(np.array(rows)).schema
    assert [each.values for each in read_table(rows).schema] == [("a", "b"), ("1",)]


@pytest.mark.parametrize(
    "source", [[], [1, 2], [[1], [1, 2]], np.zeros(3), np.zeros((0, 2)), pd.DataFrame(), None]
)
def test_what_is_no_table_gets_a_message(source):
    with pytest.raises(InputError):
        read_table(source)


@pytest.fixture
def fitted():
    frame = {"word": ["Yes", "No"] * 50, "gene": ["AA", "Aa"] * 50, "size": np.arange(100) + 0.5}
    return read_table(pd.DataFrame(frame)).attributes


def test_new_rows_match_by_name_and_keep_their_layout(fitted, save, caplog):
    path = save("Size;note;gene;word\n-7,5;n;aa;YES\n1.000,5;n;Aa;maybe\n?;n;AA;\n")
    caplog.clear()
    table = read_like(path, fitted, ReadOptions())
    assert table.attributes == fitted
    assert [words(each) for each in table.clustered] == [
        ["Yes", None, None],
        [None, "Aa", "AA"],
        ["under 25", "75 or more", None],
    ]
    assert list(to_frame(table)) == ["Size", "note", "gene", "word"]
    assert to_frame(table)["word"].tolist()[:2] == ["YES", "maybe"]
    (message,) = caplog.messages
    assert message.count("(1 cell)") == 3


def test_new_rows_settle_ambiguous_cells_as_the_run_did(read, save):
    fitted = read("day;size\n13/01/2024;1,234\n01/02/2024;2,5\n").attributes
    table = read_like(save('day,size\n01/02/2024,"1,234"\n'), fitted, ReadOptions())
    assert [words(each) for each in table.clustered] == [["2024-02-01"], ["1.234"]]


def test_arrays_match_by_position(fitted):
    assert read_like([["No", "Aa", 30]], fitted, ReadOptions()).matrix().tolist() == [[0, 1, 1]]
    with pytest.raises(InputError, match="2 columns, and the run used 3"):
        read_like([["No", "Aa"]], fitted, ReadOptions())


def test_no_new_rows(fitted):
    frame = pd.DataFrame(columns=["word", "gene", "size"])
    assert read_like(frame, fitted, ReadOptions()).matrix().shape == (0, 3)


def test_an_absent_column_is_named(fitted):
    frame = pd.DataFrame({"word": ["No"], "genes": ["AA"], "size": [1]})
    with pytest.raises(InputError, match=r"lack 'gene'.*Did you mean 'genes'"):
        read_like(frame, fitted, ReadOptions())
