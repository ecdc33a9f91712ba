from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from graphclust.errors import InputError
from graphclust.output.tables import to_frame, write_labelled
from graphclust.reading import new_rows
from graphclust.sources import read_table, source_of
from graphclust.stores.codecs import decode_column, encode_column
from graphclust.table.fingerprint import fingerprint
from graphclust.table.options import NewRowOptions


def read_like(given, *arguments):
    return new_rows.read_like(source_of(given), *arguments)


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
    "durations": (pd.Series(pd.to_timedelta([1], "h").as_unit("s")), ["01:00"]),
    "decimals": (pd.Series([Decimal("1.50")]), ["1.5"]),
    "lists": (pd.Series([[1], [1], []]), ["1", "1", None]),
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
    unpacked = decode_column(table.schema[0], encode_column(table.columns[0]))
    stored = type(table)((unpacked,), table.n_rows)
    assert fingerprint(stored) == fingerprint(table)
    pd.testing.assert_frame_equal(to_frame(stored), to_frame(table))
    for suffix in ("csv", "parquet", "xlsx"):
        write_labelled(stored, {"cluster": np.zeros(len(series), int)}, tmp_path / f"out.{suffix}")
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
    "source", [[], [1, 2], np.zeros(3), np.zeros((0, 2)), pd.DataFrame(), None]
)
def test_what_is_no_table_gets_a_message(source):
    with pytest.raises(InputError):
        read_table(source)


@pytest.fixture
def fitted():
    frame = {"word": ["Yes", "No"] * 50, "gene": ["AA", "Aa"] * 50, "size": np.arange(100) + 0.5}
    return read_table(pd.DataFrame(frame))


def test_new_rows_match_by_name_and_keep_their_layout(fitted, save, caplog):
    path = save("Size;note;gene;word\n-7,5;n;aa;YES\n1.000,5;n;Aa;maybe\n?;n;AA;\n")
    caplog.clear()
    table = read_like(path, fitted, NewRowOptions())
    assert table.attributes == fitted.attributes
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
    fitted = read("day;size\n13/01/2024;1,234\n01/02/2024;2,5\n")
    table = read_like(save('day,size\n01/02/2024,"1,234"\n'), fitted, NewRowOptions())
    assert [words(each) for each in table.clustered] == [["2024-02-01"], ["1.234"]]


def test_arrays_match_by_position(fitted):
    assert read_like([["No", "Aa", 30]], fitted, NewRowOptions()).matrix().tolist() == [[0, 1, 1]]
    with pytest.raises(InputError, match=r"X has 2 features, .* expecting 3"):
        read_like([["No", "Aa"]], fitted, NewRowOptions())


def test_no_new_rows(fitted):
    frame = pd.DataFrame(columns=["word", "gene", "size"])
    assert read_like(frame, fitted, NewRowOptions()).matrix().shape == (0, 3)


def test_an_absent_column_is_named(fitted):
    frame = pd.DataFrame({"word": ["No"], "genes": ["AA"], "size": [1]})
    with pytest.raises(InputError, match=r"lack 'gene'.*Is 'genes' meant"):
        read_like(frame, fitted, NewRowOptions())


NAMELESS = "a,x,7\nb,y,8\na,x,7\n"


@pytest.mark.parametrize("header", ["", "p,q,r\n", "column_1,column_2,column_3\n"])
def test_new_rows_for_a_run_without_names_may_have_a_header_or_none(read, save, header):
    fitted = read("junk\nmore junk\n" + NAMELESS, header=False, skip_rows=2)
    table = read_like(save(header + NAMELESS, "new.csv"), fitted, NewRowOptions())
    assert table.matrix().tolist() == fitted.matrix().tolist()


def test_a_first_row_that_could_be_either_is_an_error(read, save):
    fitted, path = read(NAMELESS, header=False), save("a,q,r\n" + NAMELESS, "new.csv")
    with pytest.raises(InputError, match="header=True or header=False"):
        read_like(path, fitted, NewRowOptions())
    assert [read_like(path, fitted, NewRowOptions(header=x)).n_rows for x in (True, False)] == [
        3,
        4,
    ]


def test_rows_without_names_may_lack_the_label_or_all_but_the_features(read, save):
    fitted = read("k,1,a,x\nl,2,b,y\n", header=False, label="column_1", id="column_2")
    for text in ("l,9,b,y\n", "9,b,y\n", "b,y\n"):
        assert read_like(save(text, "new.csv"), fitted, NewRowOptions()).matrix().tolist() == [
            [1, 1]
        ]
    with pytest.raises(InputError, match="5 columns, and the run's table had 4"):
        read_like(save("0,l,9,b,y\n", "new.csv"), fitted, NewRowOptions())


@pytest.mark.parametrize("typed", ["\uff11\uff16.\uff15", "\uff11\uff16\uff0e\uff15"])
def test_a_number_in_full_width_digits_is_that_number(read, typed):
    cells = [typed, *(f"{n}.25" for n in range(40))]
    table = read("size,kind\n" + "".join(f"{each},a\n" for each in cells))
    assert table.columns[0].numbers[0] == 16.5
