import bz2
import csv
import gzip
import io
import lzma
import zipfile
from datetime import date

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphclust.errors import InputError, ParameterError
from graphclust.output.tables import to_frame
from graphclust.sources import read_table
from graphclust.sources.formats import delimited
from graphclust.sources.formats import text as text_files
from graphclust.table.options import ReadOptions

CLEAN = "name,size,city\nZoë,1.5,Köln\nBo,2,Oslo\nZoë,2,\nAl,1.5,Oslo\n"
EXPECTED = {
    "name": ["Zoë", "Bo", "Zoë", "Al"],
    "size": ["1.5", "2", "2", "1.5"],
    "city": ["Köln", "Oslo", None, "Oslo"],
}


def decoded(table):
    return {
        each.attribute.name: [[*each.attribute.values, None][code] for code in each.codes]
        for each in table.columns
    }


def zipped(text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("table.csv", text)
    return buffer.getvalue()


SAVED_AS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "title": "Survey\n" + CLEAN,
    "title with a comma": "Survey, March\n\n" + CLEAN,
    "padded title": "Survey;;\n;;\n" + CLEAN.replace(",", ";"),
    "many empty lines first": "\n" * 500 + CLEAN,
    "empty rows": CLEAN.replace("Bo", "\n,,\n  \nBo") + "\n,,\n",
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "header again": CLEAN.replace("Bo", "name,size,city\nBo"),
    "short row": CLEAN.replace("2,\n", "2\n"),
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": CLEAN.replace(",Oslo", ', "Oslo"'),
    "total": CLEAN + "Total,7,\n",
    "notes": CLEAN + "\nSource: a survey\nAll rights reserved\n",
    "gzip": gzip.compress(CLEAN.encode("cp1252")),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstandard": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(CLEAN),
}


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(text_files, "HEAD_CHARACTERS", 100)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 100)


def test_a_clean_file_gets_no_notice(read, caplog):
    assert decoded(read(CLEAN + "\n")) == EXPECTED
    assert caplog.messages == ["1 of 12 cells is blank or missing."]


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, form):
    assert decoded(read(SAVED_AS[form])) == EXPECTED


def test_skipped_rows_are_reported_and_can_be_kept(read, caplog):
    read("Survey,,\n" + CLEAN + "Total,7,\n")
    assert ["skip_rows=0" in message for message in caplog.messages] == [True, True, False]
    assert read("Survey,,\n" + CLEAN + "Total,7,\n", skip_rows=0).n_rows == 6
    assert decoded(read("a,b,c\nd,e,f\n" + CLEAN, skip_rows=2)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (",a\n0,x\n1,y\n", ["column_1", "a"]),
        ("a,,,\nx,y,z,w\nx,p,q,r\n", ["a", "column_2", "column_3", "column_4"]),
        ("a,b\nx,y,\np,q,\n", ["a", "b"]),
        ("a,a,a_2\n1,2,3\n", ["a", "a_2_", "a_2"]),
        ("only\nx\ny;z\nx\n", ["only"]),
        ('"two\nlines",b\n1,2\n', ["two\nlines", "b"]),
    ],
)
def test_odd_headers_are_headers(read, text, names):
    assert list(decoded(read(text))) == names


def test_no_header(read):
    assert decoded(read("a,b\nc,d\n", header=False)) == {
        "column_1": ["a", "c"],
        "column_2": ["b", "d"],
    }


def test_a_value_that_looks_like_a_total_stays(read):
    assert read("kind,n\nTotal,1\nPart,2\nPart,2\nTotal,3\n").n_rows == 4


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("padding", [0, 1])
def test_the_first_accent_may_come_late(read, encoding, padding):
    text = "x" * padding + "a,b\n" + "k,l\n" * 30_000 + "été,€\n" * 12_000
    assert read(text.encode(encoding)).schema[0].values == ("k", "été")


def test_another_encoding_by_name(read):
    word = "Жук"
    assert read(f"x\n{word}".encode("cp1251"), encoding="cp1251").schema[0].values == (word,)


@settings(max_examples=15)
@given(st.lists(st.tuples(*[st.text('ab,;"\né', min_size=1)] * 3), min_size=1, max_size=30))
def test_cells_equal_what_the_csv_module_wrote(tmp_path_factory, rows):
    rows = [("k", *row) for row in rows] * 200
    path = tmp_path_factory.mktemp("rows") / "table.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("w", "x", "y", "z"), *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_files, "HEAD_CHARACTERS", 1000)
        patch.setattr(delimited, "BLOCK_CHARACTERS", 100)
        assert list(to_frame(read_table(path)).itertuples(index=False)) == rows


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("before", [0, 5000])
def test_a_long_row_is_named_by_its_line(read, before):
    text = 'Title\n\na,b\n"two\nlines",1\n' + "x,2\n" * before + "x,2,3\ny,4\ny,4\n"
    with pytest.raises(InputError, match=f"Line {before + 6:,} .* has 3 cells"):
        read(text)


def test_a_header_that_is_too_short_is_no_title(read):
    with pytest.raises(InputError, match="Line 2 "):
        read("a,b\n1,2,3\n4,5,6\n")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('a,b\n1,"x\n2,y\n', 2),
        ('a,b\n1,x\n2,"y', 3),
        ('a,b\n1,"x\n2,"y"\n3,z\n', 2),
        ('a,"b\n1,x\n', 1),
    ],
)
def test_an_open_quote_swallows_no_rows(read, text, line):
    with pytest.raises(InputError, match=f"Line {line} .* opens a quote"):
        read(text)


def test_inches_are_no_quotes(read):
    assert decoded(read("a,b\n6'3\",x\n5'9\",y\n"))["a"] == ["6'3\"", "5'9\""]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n,,\n", "is empty"),
        ("a,b\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n\x00\x81\x8d", "nor text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "Cannot read"),
        (b"PAR1 and no more", "Cannot read"),
        (b"PK\x03\x04 and no more", "Cannot read"),
        (b"\xd0\xcf\x11\xe0 and no more", "Cannot read"),
    ],
)
def test_a_file_with_no_table_gets_a_message(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_file_gets_a_message(tmp_path):
    for source in (tmp_path / "absent.csv", tmp_path / "*.csv", ""):
        with pytest.raises(InputError, match="There is no file"):
            read_table(source)
    with pytest.raises(InputError, match="holds no table"):
        read_table(tmp_path)


def test_an_unknown_column_suggests_the_nearest(read):
    with pytest.raises(InputError, match=r"no column 'City' for label=\. Did you mean 'city'"):
        read(CLEAN, label="City")


@pytest.mark.parametrize(
    "options",
    [
        {"decimal": ";"},
        {"separator": "ab"},
        {"skip_rows": -1},
        {"date_order": "us"},
        {"encoding": "none"},
        {"label": "city", "ignore": ("city",)},
    ],
)
def test_a_bad_option_is_refused(read, options):
    with pytest.raises(ParameterError):
        read(CLEAN, **options)


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("utf-16"))))
    assert decoded(read_table("-")) == EXPECTED


def test_parts_are_read_in_order_and_matched_by_name(save, tmp_path):
    save("name,size,city\nZoë,1.5,Köln\n", "parts/part-2.csv")
    save("city,name,size\nOslo,Bo,2\n,Zoë,2\n", "parts/part-10.csv")
    save("name,size,city\n", "parts/part-11.csv")
    save("", "parts/part-12.csv")
    save("", "parts/_SUCCESS")
    last = pd.DataFrame({"name": ["Al"], "size": [1.5], "city": ["Oslo"]})
    last.to_parquet(tmp_path / "parts/part-13.parquet")
    assert decoded(read_table(tmp_path / "parts")) == EXPECTED
    assert decoded(read_table(tmp_path / "parts/part-*")) == EXPECTED
    save("name,size\nAl,1\n", "parts/part-14.csv")
    with pytest.raises(InputError, match=r"part-14\.csv has the column 'city'"):
        read_table(tmp_path / "parts")


def test_a_partitioned_folder_keeps_its_key(tmp_path):
    frame = pd.DataFrame({"a": ["x", "y", "z"], "town": ["New York", "New York", "Oslo"]})
    frame.to_parquet(tmp_path / "parts", partition_cols=["town"])
    assert decoded(read_table(tmp_path / "parts")) == frame.to_dict("list")


def test_a_partitioned_folder_keeps_the_order_of_its_keys(save, tmp_path):
    save("a\nx\ny\n", "parts/year=2024/month=01/table.csv")
    found = decoded(read_table(tmp_path / "parts"))
    assert list(found.items()) == [("a", ["x", "y"]), ("year", ["2024"] * 2), ("month", ["01"] * 2)]


def test_parquet_keeps_categories_and_drops_the_index(tmp_path):
    frame = pd.DataFrame({"a": pd.Categorical(range(30))}, index=[5, 1, 9] * 10)
    frame.to_parquet(tmp_path / "table.parquet", row_group_size=7)
    assert read_table(tmp_path / "table.parquet").schema == read_table(frame).schema


def test_excel(tmp_path, caplog):
    path = tmp_path / "book.xlsx"
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    rows = [["Survey"], [], ["kids", 2024], [1, date(2024, 1, 31)], [], ["5+", "31 Jan 2024"]]
    for row in rows:
        sheet.append([None, *row])
    book.create_sheet("More").append(["a"])
    book["More"].append([True])
    book.save(path)
    assert decoded(read_table(path)) == {"kids": ["1", "5+"], "2024": ["2024-01-31"] * 2}
    assert "'Data'" in caplog.messages[0]
    assert decoded(read_table(path, ReadOptions(sheet="More"))) == {"a": ["True"]}
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read_table(path, ReadOptions(sheet="dta"))


def test_a_cell_merged_downwards_counts_in_each_row(tmp_path):
    book = openpyxl.Workbook()
    for row in [], [None, "team", "name"], [None, "red", "Al"], [None, None, "Bo"]:
        book.active.append(row)
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "book.xlsx")
    assert decoded(read_table(tmp_path / "book.xlsx"))["team"] == ["red", "red"]
