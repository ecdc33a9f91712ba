import csv
import resource
from datetime import date, datetime
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import graphclust as gc
from graphclust.errors import InputError, LimitError
from graphclust.output import formats as writers
from graphclust.output.files import replacing
from graphclust.output.tables import write_frame, write_labelled
from graphclust.sources import read_table

TEXT = 'code,price,word,note,n\n007,1.50,Yes,"a, ""b""\nc",1\n7,-2,yes,?,20\n7,3.0, no ,,3\n'
LABELS = np.array([0, -1, 1])


def sheet_rows(path):
    return list(openpyxl.load_workbook(path).active.values)


@pytest.mark.parametrize(("suffix", "separator"), [("csv", ","), ("TSV", "\t")])
def test_text_is_written_cell_for_cell(read, tmp_path, monkeypatch, suffix, separator):
    monkeypatch.setattr(writers, "_CELLS_AT_ONCE", 1)
    header, _, body = TEXT.partition("\n")
    table = read(f"{header}\n{body * 400}", missing=("?",), ignore=("n",))
    write_labelled(table, {"cluster": np.tile(LABELS, 400)}, tmp_path / f"out.{suffix}")
    given = list(csv.reader(TEXT.splitlines(keepends=True)))
    rows = [[*row, str(label)] for row, label in zip(given[1:], LABELS, strict=True)]
    with (tmp_path / f"out.{suffix}").open(newline="") as file:
        assert list(csv.reader(file, delimiter=separator)) == [[*given[0], "cluster"], *rows * 400]


def test_excel_gets_numbers_only_where_they_look_the_same(read, tmp_path):
    write_labelled(read(TEXT), {"cluster": LABELS}, tmp_path / "out.xlsx")
    assert sheet_rows(tmp_path / "out.xlsx")[1] == ("007", "1.50", "Yes", 'a, "b"\nc', 1, 0)


def test_parquet_keeps_its_types(tmp_path):
    given = pa.table(
        {
            "small": pa.array([1, None, 3], pa.int16()),
            "ratio": pa.array([0.1, 2, None], pa.float32()),
            "day": [date(2024, 1, 2)] * 3,
            "tags": [["a"], None, []],
            "flag": [True, None, False],
        }
    )
    pq.write_table(given, tmp_path / "in.parquet")
    write_labelled(
        read_table(tmp_path / "in.parquet"), {"cluster": LABELS}, tmp_path / "out.parquet"
    )
    assert pq.read_table(tmp_path / "out.parquet") == given.append_column("cluster", [LABELS])


def test_excel_keeps_its_types(tmp_path):
    rows = [("a", "b"), (1, datetime(2024, 1, 2, 3, 4)), ("5+", True), (2.5, None)]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    write_labelled(read_table(tmp_path / "in.xlsx"), {"cluster": LABELS}, tmp_path / "out.xlsx")
    assert [row[:2] for row in sheet_rows(tmp_path / "out.xlsx")] == rows


FORMULAS = ["=1+1", "+A1", "-1+cmd", "@SUM(A1)", " =1", "{=1+1}", "<r>&</r>"]
HARMLESS = ["-5", "-1,5", "+3.5e-2", "-", "++", "-12%"]


def test_formulas_stay_text_in_excel(tmp_path):
    write_frame(pd.DataFrame({"=head": FORMULAS}), tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [(each.value, each.data_type) for each in cells] == [
        (t, "s") for t in ["=head", *FORMULAS]
    ]


def test_formulas_stay_text_in_csv(tmp_path, caplog):
    write_frame(pd.DataFrame({"=head": FORMULAS[:5] + HARMLESS}), tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")["'=head"].tolist()
    assert written == [f"'{text}" for text in FORMULAS[:5]] + HARMLESS
    assert len(caplog.messages) == 1


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_frame_without_rows_keeps_its_header(tmp_path, suffix):
    write_frame(pd.DataFrame(columns=["a", "b"]), tmp_path / f"out.{suffix}")
    read_excel = partial(pd.read_excel, engine="openpyxl")
    read = {"csv": pd.read_csv, "parquet": pd.read_parquet, "xlsx": read_excel}[suffix]
    assert list(read(tmp_path / f"out.{suffix}")) == ["a", "b"]


def test_the_input_is_never_overwritten(save, tmp_path):
    path = save(TEXT, "parts/in.csv")
    (tmp_path / "link.csv").symlink_to(path)
    with gc.open_store(tmp_path / "store.db") as store:
        for source in (path, path.parent, str(path.parent / "*.csv")):
            for target in (path, tmp_path / "link.csv"):
                with pytest.raises(InputError, match="is the input"):
                    store.cluster(source=source, output=target)
    assert path.read_text() == TEXT


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("out.csv", "already has a column 'cluster'"),
        ("out.doc", "End it with"),
        ("absent/out.csv", "no folder"),
    ],
)
def test_bad_output_is_refused_before_any_work(tmp_path, name, message):
    frame, unfit = pd.DataFrame({"cluster": ["a"]}), gc.Segments(5)
    with gc.open_store(tmp_path / "store.db") as store, pytest.raises(InputError, match=message):
        store.cluster("t", unfit, source=frame, output=tmp_path / name)


@pytest.mark.parametrize("cells", [np.zeros(1_048_576), ["x" * 32_768]])
def test_too_much_for_excel_is_refused(tmp_path, cells):
    with pytest.raises(LimitError, match=r"Write \.csv or \.parquet"):
        write_frame(pd.DataFrame({"a": cells}), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_failed_write_leaves_the_old_file(save, tmp_path, suffix):
    path = save("old", f"out.{suffix}")
    frame = pd.DataFrame({"a": np.random.default_rng(0).random(20_000)})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(InputError, match="Nothing was changed"), replacing(path) as draft:
            write_frame(frame, draft)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("cells", [["x", None, "y"], [1, None, 2]])
def test_a_blank_cell_is_a_row_in_a_file_of_one_column(tmp_path, cells):
    write_frame(pd.DataFrame({"a": cells}, dtype=object), tmp_path / "out.csv")
    read_back = pd.read_csv(tmp_path / "out.csv")["a"]
    assert [None if pd.isna(each) else each for each in read_back] == cells


def test_json_lines_hold_no_bare_nan_or_infinity_at_any_depth(tmp_path):
    frame = pd.DataFrame({"a": [[1.0, np.inf]], "b": [{"c": [-np.inf]}]})
    write_frame(frame, tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text() == '{"a": [1.0, "inf"], "b": {"c": ["-inf"]}}\n'
