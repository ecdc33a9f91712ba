"""Every part of a folder is read, and output gives each cell back as it was."""

import codecs
import csv
import gzip
import json
from datetime import datetime, time, timedelta

import dask
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import graphclust as gc
from graphclust.errors import InputError
from graphclust.output.tables import to_frame, write_labelled
from graphclust.reading.on_dask import read_partitioned
from graphclust.sources import read_table, source_of
from graphclust.table.fingerprint import fingerprint
from tests.table.exports import tastes


def on_dask(source):
    with dask.config.set(scheduler="synchronous"):
        return read_partitioned(source_of(source))


@pytest.mark.parametrize("read", [read_table, on_dask])
def test_every_part_of_a_folder_is_read(save, tmp_path, caplog, read):
    part, folder = tastes()[:30], tmp_path / "parts"
    text = part.to_csv(index=False)
    for name in ("1.csv", "2.txt", "3", "4.dat", "deep/5.CSV", "../elsewhere/6.csv"):
        save(text, f"parts/{name}")
    save(part.to_json(orient="records"), "parts/7.json")
    save(gzip.compress(text.encode()), "parts/8.gz")
    part.to_stata(folder / "9.dta", write_index=False)
    for name, target in ("linked", "../elsewhere"), ("again", "deep"), ("loop", "."):
        (folder / name).symlink_to(target)
    assert read(folder).n_rows == read(f"{folder}/*").n_rows == 9 * 30
    assert "Left out" not in caplog.text
    save("About these parts", "parts/README.md")
    save(text, "parts/_old.csv")
    assert read(folder).n_rows == 9 * 30
    assert "'README.md'" in caplog.text
    assert "'_old.csv'" in caplog.text
    save("other,columns\n1,2\n", "parts/notes.txt")
    with pytest.raises(InputError, match=r"notes\.txt"):
        read(folder)
    (folder / "gone.csv").symlink_to("nowhere")
    with pytest.raises(InputError, match=r"gone\.csv"):
        read(folder)


@pytest.fixture(params=["output", "export"])
def written(request, tmp_path):
    """Writes a source's rows beside their clusters: at once, or later from the store."""

    def written(source, *suffixes):
        paths = [tmp_path / f"out.{suffix}" for suffix in suffixes]
        with gc.open_store(tmp_path / "store.db") as store:
            if request.param == "export":
                store.cluster("t", gc.KModes(2), source=source)
            for path in paths:
                if request.param == "export":
                    store.export("t", path)
                else:
                    store.cluster("t", gc.KModes(2), source=source, output=path)
        return paths

    return written


# Each cell, its number format, and its text in a CSV file.
CELLS = {
    "text": [("12", "General", "12"), ("34", "General", "34")],
    "zip": [(123, "00000", "00123"), (1234567, r"00000\-0000", "00123-4567")],
    "price": [(1.5, '0.00 "€"', "1.5"), (1.5, '"$"0.00', "1.5")],
    "share": [(0.15, "0%", "0.15"), ("#DIV/0!", "General", "#DIV/0!")],
    "mixed": [("7", "General", "7"), (7, "General", "7")],
    "day": [(datetime(2024, 1, day), "dd/mm/yyyy", f"2024-01-0{day}") for day in (1, 2)],
    "clock": [(time(9, 5), "h:mm", "09:05:00"), (timedelta(hours=2), "[h]:mm:ss", "2:00:00")],
}
ROWS = list(zip(*CELLS.values(), strict=True)) * 10


def save_sheet(path, rows):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Data")
    sheet.append([None, "A title"])
    sheet.append([])
    sheet.append([None, *CELLS])
    for number, row in enumerate(rows):
        for at, (cell, code, _) in enumerate(row):
            sheet.cell(4 + number + (number > 4), 2 + at, cell).number_format = code
    path.parent.mkdir(exist_ok=True)
    book.save(path)


@pytest.mark.parametrize("is_split", [False, True])
def test_a_workbook_gets_its_cells_back(tmp_path, written, is_split):
    parts = [ROWS[:2] * 5, ROWS[:1] * 10] if is_split else [ROWS]
    for number, rows in enumerate(parts):
        save_sheet(tmp_path / f"in/{number}.xlsx", rows)
    given = [row for rows in parts for row in rows]
    book, text = written(tmp_path / "in", "xlsx", "csv")
    found = list(openpyxl.load_workbook(book).active.rows)[1:]
    assert [[(each.value, each.number_format) for each in row[:-1]] for row in found] == [
        [each[:2] for each in row] for row in given
    ]
    found = list(csv.reader(text.read_text().splitlines()))[1:]
    assert [row[:-1] for row in found] == [[each[2] for each in row] for row in given]


def test_forms_follow_their_rows(tmp_path):
    save_sheet(tmp_path / "in.xlsx", ROWS)
    table = read_table(tmp_path / "in.xlsx").take(pd.Index([1, 0, 1]).to_numpy())
    grouped = read_table(tmp_path / "in.xlsx", gc.ReadOptions(group_by="text"))
    for each, expected in (table, [1, 0, 1]), (grouped, [0, 1]):
        write_labelled(each, {}, tmp_path / "out.jsonl")
        found = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
        assert [row["zip"] for row in found] == [CELLS["zip"][at][2] for at in expected]


@pytest.mark.parametrize(
    ("kind", "first"), [("csv", 12), ("parquet", "12"), ("json", "12"), ("frame", "12")]
)
def test_digits_become_numbers_only_if_their_file_had_no_types(save, written, kind, first):
    frame = tastes().assign(code=["12", "34"] * 75)
    contents = {
        "csv": frame.to_csv(index=False),
        "parquet": frame.to_parquet(),
        "json": frame.to_json(orient="records"),
    }
    [book] = written(save(contents[kind], "in") if kind in contents else frame, "xlsx")
    assert openpyxl.load_workbook(book).active["F2"].value == first


@pytest.mark.parametrize("package", ["sav", "dta"])
def test_codes_that_share_a_label_stay_apart(tmp_path, written, package):
    frame, path = tastes().astype(object).assign(job=[1, 7, 8] * 50), tmp_path / f"in.{package}"
    labels = {"job": {1: "Nurse", 7: "Other", 8: "Other"}}
    getattr(pyreadstat, f"write_{package}")(frame, path, variable_value_labels=labels)
    text, book = written(path, "csv", "xlsx")
    for found in (pd.read_csv(text), pd.read_excel(book, engine="openpyxl")):
        assert found["job"].tolist() == ["Nurse", "Other (7)", "Other (8)"] * 50
    # The same cells as ever, so a store that has this file knows it.
    merged = frame.assign(job=["Nurse", "Other", "Other"] * 50)
    assert fingerprint(read_table(path)) == fingerprint(read_table(merged))
    assert to_frame(read_table(path))["job"].tolist() == merged["job"].tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_csv_output_has_a_byte_order_mark_if_the_input_had_one(save, written, encoding):
    text = tastes().replace("tea", "thé").to_csv(index=False)
    [path] = written(save(text.encode(encoding), "in.csv"), "csv")
    mark = b"" if encoding == "utf-8" else codecs.BOM_UTF8
    assert path.read_bytes().startswith(mark + b"travel,")
    assert "thé".encode() in path.read_bytes()


def test_a_formula_that_was_never_worked_out_comes_back_as_text(graphclust):
    book = openpyxl.Workbook()
    for row in [["a", "b", "sum"], *([at % 2, at % 3, '=IF(A2<1,"x",B2)'] for at in range(30))]:
        book.active.append(row)
    book.save("in.xlsx")
    graphclust("cluster", "in.xlsx", "-k", 2, "--output", "out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active["C"][1:]
    assert {(each.value, each.data_type) for each in cells} == {('=IF(A2<1,"x",B2)', "s")}
