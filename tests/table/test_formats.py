import gzip
import json
import subprocess
import sys
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from scipy import sparse

import graphclust as gc
from graphclust.errors import InputError
from graphclust.output.tables import to_frame
from graphclust.sources.formats import json_records, text
from tests.table.exports import TASTES, answers, as_csv, tastes

EXPECTED = tastes().to_dict("list")
RECORDS = tastes().to_dict("records")
LINES = "".join(f"{json.dumps(record)}\n" for record in RECORDS)
DECLARED = "".join(f"@attribute {name} {{{', '.join(each)}}}\n" for name, each in TASTES.items())
TEXTS = {
    "json lines": LINES,
    "compressed json lines": gzip.compress(LINES.encode()),
    "json array": json.dumps(RECORDS),
    "indented json": json.dumps(RECORDS, indent=2),
    "wrapped json": json.dumps({"count": 150, "data": RECORDS}),
    "aligned": tastes().to_string(index=False),
    "single spaces": tastes().to_csv(index=False, sep=" "),
    "comments": f"# made, by hand\n#\n{tastes().to_string(index=False)}\n# end, at last\n",
    "fields": "#version 1\n#fields\t" + tastes().to_csv(index=False, sep="\t") + "#close\tnow\n",
    "arff": f"% x\n@RELATION t\n{DECLARED}@DATA\n{tastes().to_csv(index=False, header=False)}",
}


@pytest.mark.parametrize("form", TEXTS)
def test_a_format_is_known_by_its_content(read, form):
    assert answers(read(TEXTS[form])) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["£5", "£10", "£20"]),
        ("cp1252", ["São Paulo", "Málaga", "Zürich"]),
        ("cp1250", ["Łódź", "Gdańsk", "Kraków"]),
        ("cp1251", ["Омск", "Тула", "Казань"]),
        ("koi8-r", ["Омск", "Тула", "Казань"]),
        ("cp1253", ["Αθήνα", "Πάτρα", "Λάρισα"]),
        ("shift_jis", ["とうきょう", "大阪", "サッポロ"]),
        ("gbk", ["北京", "上海", "广州"]),
        ("euc_kr", ["서울", "부산", "대구"]),
    ],
)
def test_encodings(read, caplog, encoding, words):
    frame = tastes().replace(TASTES["pet"], words)
    assert answers(read(frame.to_csv(index=False).encode(encoding))) == frame.to_dict("list")
    assert "Guessed the encoding" in caplog.text


def test_aligned_cells_may_be_blank_or_hold_a_space(read):
    frame = tastes().replace({"bus": "night bus", "fish": ""}).rename(columns={"pet": "my pet"})
    expected = {name: [cell or None for cell in cells] for name, cells in frame.items()}
    assert answers(read(frame.to_string(index=False))) == expected


def test_one_column_of_names_is_not_aligned(read):
    assert read("full name\n" + "Ann Lee\nBo Chen\nCy de Vos\n" * 9).names == ("full name",)


def test_json_keys_nest_come_late_and_change_type(read):
    records = [{"user": {"os": "a"}, "code": 1, "tags": ["x", "y"]}] * 20_001
    records += [{"user": None, "code": "E", "tags": "x", "late": "z"}]
    found = answers(read("\n".join(map(json.dumps, records))))
    assert {name: cells[-2:] for name, cells in found.items()} == {
        "user.os": [{"a"}, set()],
        "code": ["1", "E"],
        "tags": [{"x", "y"}, {"x"}],
        "late": [set(), {"z"}],
    }


@pytest.mark.parametrize("form", ["json array", "indented json", "wrapped json"])
def test_json_is_read_across_windows(read, monkeypatch, form):
    monkeypatch.setattr(text, "HEAD_CHARACTERS", 50)
    for module in (text, json_records):
        monkeypatch.setattr(module, "MAX_LINE_CHARACTERS", 200)
    assert answers(read(TEXTS[form])) == EXPECTED
    for broken in (TEXTS[form][:-1], TEXTS[form] + "]", TEXTS[form].replace("},", "}")):
        with pytest.raises(json.JSONDecodeError) as expected:
            json.loads(broken)
        with pytest.raises(InputError, match=f"Line {expected.value.lineno:,} of .* is not JSON"):
            read(broken)


def test_broken_json_is_named_by_its_line(read):
    with pytest.raises(InputError, match=r"Line 151 .* is not JSON"):
        read(LINES + '{"travel": ')
    with pytest.raises(InputError, match=r"Line 15,002 .* is not JSON"):
        read(100 * LINES + '\n{"travel": 1}, {"travel": 2}\n' + LINES)


@pytest.mark.parametrize("above", ["// exported today", "```json"])
def test_json_below_another_line_is_not_taken_for_csv(read, above):
    with pytest.raises(InputError, match=r"Line 1 .* is not JSON"):
        read(f"{above}\n{TEXTS['indented json']}")


def test_arff_quotes_gaps_order_and_sparse_rows(read):
    table = read(
        "@relation r\n@attribute 'my size' {small, 'big, very', round}\n@attribute n numeric\n"
        "@data\nround,1\n'big, very',?\n% a comment\n{1 2}\n{0 'big, very'}\n?,1\n"
    )
    assert table.schema[0].values == ("small", "big, very", "round")
    assert answers(table) == {
        "my size": ["round", "big, very", "small", "big, very", None],
        "n": ["1", None, "2", "0", "1"],
    }


def test_spss_labels_order_and_missing_codes(tmp_path):
    ages = [*range(20, 58), 97, 59]
    frame = pd.DataFrame({"q1": [3, 1, 2, 9] * 10, "age": ages, "q3": [1, 2, 3, 3] * 10})
    pyreadstat.write_sav(
        frame,
        path := tmp_path / "survey.bin",
        column_labels={"q1": "How hot?"},
        variable_value_labels={
            "q1": {1: "mild", 2: "fiery", 3: "deadly", 9: "refused"},
            "age": {97: "refused"},
            "q3": {1: "low end", 3: "high end"},
        },
        missing_ranges={"q1": [9], "age": [{"lo": 90, "hi": 99}]},
        variable_measure={"q1": "ordinal"},
    )
    table = gc.read_table(path)
    hot, age, ends = table.columns
    assert (hot.attribute.name, hot.attribute.scale) == ("How hot?", "ordinal")
    assert hot.attribute.values == ("mild", "fiery", "deadly")
    assert (np.nanmax(age.numbers), np.isnan(age.numbers).sum()) == (59, 1)
    assert (ends.attribute.scale, ends.attribute.values) == (
        "ordinal",
        ("low end", "2", "high end"),
    )
    assert to_frame(table)["q1"][3] == "refused"


@pytest.mark.parametrize("package", ["sav", "dta", "xport", "por"])
def test_statistics_packages(tmp_path, package):
    write, path = getattr(pyreadstat, f"write_{package}"), tmp_path / f"survey.{package}"
    write(tastes().astype(object), path)
    assert {name.lower(): each for name, each in answers(gc.read_table(path)).items()} == EXPECTED
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="Cannot read"):
        gc.read_table(path)


def test_a_portable_file_ignores_the_encoding(tmp_path):
    pyreadstat.write_por(tastes().astype(object), path := tmp_path / "survey.por")
    assert answers(gc.read_table(path, gc.ReadOptions(encoding="cp1252")))["PET"] == EXPECTED["pet"]


def test_periods_and_intervals_in_parquet_are_read_as_in_their_frame(tmp_path):
    months, spans = pd.period_range("2020-01", periods=3, freq="M"), pd.interval_range(0, 3)
    pd.DataFrame({"month": months, "span": spans}).to_parquet(path := tmp_path / "t.parquet")
    # In a new process, where pandas has not yet told Arrow of these types.
    script = (
        "import sys, graphclust as gc; print([c.values for c in gc.read_table(sys.argv[1]).schema])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert printed == "[('2020-01', '2020-02', '2020-03'), ('(0, 1]', '(1, 2]', '(2, 3]')]\n"


def test_stata_labels_as_pandas_writes_them(tmp_path):
    frame = tastes().apply(lambda column: pd.Categorical(column, TASTES[column.name]))
    frame.to_stata(tmp_path / "t.dta", write_index=False)
    table = gc.read_table(tmp_path / "t.dta")
    assert answers(table) == EXPECTED
    assert table.schema[1].values == ("tea", "coffee", "juice")


def test_parquet_uuid_and_json_are_text(tmp_path):
    keys = [uuid.UUID(int=n % 2) for n in range(4)]
    columns = {
        "key": pa.array([key.bytes for key in keys], pa.uuid()),
        "doc": pa.array(['{"a": 1}', "[]"] * 2, pa.json_()),
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    with gc.open_store(tmp_path / "store.db") as store:
        store.load(tmp_path / "t.parquet")
        assert answers(store.table("t")) == {
            "key": [*map(str, keys)],
            "doc": ['{"a": 1}', "[]"] * 2,
        }


def test_a_sparse_matrix_is_its_dense_table():
    dense = pd.get_dummies(tastes()).to_numpy(int)
    assert answers(gc.read_table(sparse.csr_array(dense))) == answers(gc.read_table(dense))


def test_ragged_rows_keep_their_places(read):
    rows = [["a", "two\nlines"], ["b", "x", "y"], ["c", "x", "y", "", " "], ["d"], ["e", "x", "y"]]
    found = to_frame(read(as_csv(["p", "q", "r"], *rows), header=True)).fillna("")
    assert found.values.tolist() == [[*row, "", ""][:3] for row in rows]
