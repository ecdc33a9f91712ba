import bz2
import gzip
import json
import subprocess
import sys
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import graphclust as gc
from graphclust.errors import InputError, LimitError
from graphclust.output.tables import to_frame
from graphclust.reading import raw
from graphclust.reading.guesses import verdict
from graphclust.sources import read_table
from graphclust.sources.formats import delimited
from graphclust.table.limits import MAX_CELL_BYTES, MAX_COLUMNS, MAX_ROWS, MAX_VALUES
from graphclust.table.options import ReadOptions

# Prints each file's refusal, with 1 GB to spare beyond what the libraries have reserved.
UNDER_A_CAP = """
import re, resource, sys
from graphclust.errors import InputError, LimitError
from graphclust.sources import read_table
read_table(sys.argv[1])
used = int(re.search(r"VmData:\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
resource.setrlimit(resource.RLIMIT_DATA, (used + 2**30,) * 2)
for path in sys.argv[2:]:
    try:
        read_table(path)
    except (InputError, LimitError) as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory limit")
def test_files_past_a_limit_are_refused_under_a_memory_cap(save, tmp_path):
    four_gigabytes = gzip.compress(b"x" * 2**22) * 1000
    for far in ("ZZ150000", "CM1048576", "T1000000"):
        book = openpyxl.Workbook()
        book.active["A1"] = book.active[far] = "x"
        book.save(tmp_path / f"{far}.xlsx")
    keyed = [json.dumps({f"k{n}": 1}) + "\n" for n in range(60_000)]
    long_cell = b"x" * (2 * MAX_CELL_BYTES)
    declared = "@relation r\n" + "".join(f"@attribute a{n} numeric\n" for n in range(9000))
    pd.DataFrame({"a": np.arange(2 * MAX_VALUES + 2) // 2 + 10**17}).to_parquet(tmp_path / "a.pq")
    refusals = {
        save("a," * 2_000_000 + "\n1\n", "wide.csv"): "columns",
        save("a,b\n1," + "x" * (MAX_CELL_BYTES + 1), "cell.csv"): "A cell in column 'b'",
        save(gzip.compress("é,b\n1,".encode()) + four_gigabytes, "line.csv.gz"): "has a line of",
        **dict.fromkeys(tmp_path.glob("*.xlsx"), "spans more than"),
        save("".join(keyed), "keys.jsonl"): "nearly all blank",
        save(json.dumps(dict.fromkeys(range(60_000), 1)), "record.json"): "60,000 columns",
        save("".join(keyed[:15_000] * 4), "blanks.jsonl"): "nearly all blank",
        save(",".join(f"c{n}" for n in range(9000)) + "\n1" * 99_999, "short.csv"): "all blank",
        save(declared + "@data\n" + "{0 1}\n" * 99_999, "sparse.arff"): "nearly all blank",
        save(gzip.compress(b'[{"a": "') + four_gigabytes, "array.gz"): "A record in line 1",
        save(gzip.compress(b'{"a": "') + four_gigabytes, "object.gz"): "A record in line 1",
        save(
            bz2.compress(b'{"a": [') + bz2.compress(b"1, " * 2**18) * 5000, "list.bz2"
        ): "A record",
        save(gzip.compress(b'{"a": "%b"}\n' % long_cell) * 2000, "lines.gz"): "A cell in column",
        save('[{"a": ' + "[" * 99_999 + "]" * 99_999 + "}]", "deep.json"): "recursion",
        tmp_path / "a.pq": "1,000,001 distinct values",
    }
    command = [sys.executable, "-c", UNDER_A_CAP, save("a,b\n1,2\n"), *refusals]
    messages = subprocess.check_output(command, text=True).splitlines()
    for message, (path, expected) in zip(messages, refusals.items(), strict=True):
        assert expected in message
        assert path.name in message or path.name == "a.pq"


@pytest.mark.parametrize("shape", [(MAX_ROWS + 1, 1), (1, MAX_COLUMNS + 1)])
def test_an_array_past_a_limit_is_refused_unread(shape):
    with pytest.raises(LimitError):
        read_table(np.broadcast_to(np.int8(0), shape))


def endless_cells():
    itself, twice, mapping, array, deep, doubled = [], [], {}, np.empty(1, object), [], []
    itself.append(itself)
    twice += [twice, (twice,)]
    mapping["a"], array[0] = mapping, itself
    for depth in range(5000):
        deep, doubled = [deep], [doubled, doubled] if depth < 25 else doubled
    return [itself, twice, mapping, array, deep, doubled]


@pytest.mark.parametrize("kind", range(6))
def test_a_cell_that_holds_itself_is_refused(kind):
    cell = endless_cells()[kind]
    frame = pd.DataFrame({"a": pd.Series([["x"], cell], dtype=object)})
    for source in (frame, [["x", "y"], ["y", cell]], [["x"], ["y", cell]]):
        with pytest.raises(LimitError, match="row 2 holds itself"):
            gc.KModes(1).fit(source)


@pytest.mark.parametrize("odd", ["Infinity", "-Infinity", "NaN", "1e999", "1e-999"])
def test_a_decimal_that_arrow_cannot_hold_is_kept(odd):
    cells = [Decimal(odd), Decimal("1.5"), Decimal(2)] * 3
    frame = pd.DataFrame({"a": cells, "b": [[cell] for cell in cells], "c": [*"xyz"] * 3})
    assert len(gc.KModes(2).fit(frame).labels_) == 9
    first = to_frame(read_table(frame))["a"][0]
    assert pd.isna(first) if odd == "NaN" else Decimal(first) == cells[0]


def test_a_cell_that_cannot_be_compared_is_refused():
    with pytest.raises(InputError, match="Cannot read column 'a'"):
        read_table(pd.DataFrame({"a": [Decimal("sNaN"), Decimal(1)]}))


def test_a_cell_at_the_limit_is_read_whole(read):
    assert len(read("a,b\n1," + "x" * MAX_CELL_BYTES).schema[1].values[0]) == MAX_CELL_BYTES


@pytest.mark.parametrize(("copies", "options"), [(1, {"categorical": "a"}), (2, {})])
def test_too_many_values_are_refused_before_the_end_of_the_file(save, monkeypatch, copies, options):
    for module in (raw, verdict):
        monkeypatch.setattr(module, "MAX_VALUES", 1000)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1000)
    rows = "".join(f"user {n // copies},x\n" for n in range(300_000))
    path = save(f"a,b\n{rows}too,many,cells\n")
    with pytest.raises(LimitError, match="distinct values or more"):
        read_table(path, ReadOptions(**options))
    with pytest.raises(InputError, match="has 3 cells"):
        read_table(path, ReadOptions(ignore="a"))


def test_texts_are_counted_as_a_set_counts_them():
    texts = [f"{n % 700}é" * (n % 3) for n in range(5000)]
    assert raw.count_distinct(pa.array(texts)[7:]) == len(set(texts[7:]))
