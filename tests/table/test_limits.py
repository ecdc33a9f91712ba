import gzip
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from graphclust.errors import InputError, LimitError
from graphclust.table.limits import MAX_CELL_BYTES, MAX_COLUMNS, MAX_ROWS, MAX_VALUES
from graphclust.table.options import ReadOptions
from graphclust.table.reading import raw, read_table
from graphclust.table.reading.formats import delimited
from graphclust.table.reading.scales import verdict

# Prints each file's refusal, with 1 GB to spare beyond what the libraries have reserved.
UNDER_A_CAP = """
import re, resource, sys
from graphclust.errors import LimitError
from graphclust.table.reading import read_table
read_table(sys.argv[1])
used = int(re.search(r"VmData:\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
resource.setrlimit(resource.RLIMIT_DATA, (used + 2**30,) * 2)
for path in sys.argv[2:]:
    try:
        read_table(path)
    except LimitError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory limit")
def test_files_past_a_limit_are_refused_under_a_memory_cap(save, tmp_path):
    four_gigabytes = gzip.compress(b"x" * 2**22) * 1000
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ150000"] = "x"
    book.save(tmp_path / "book.xlsx")
    pd.DataFrame({"a": np.arange(2 * MAX_VALUES + 2) // 2 + 10**17}).to_parquet(tmp_path / "a.pq")
    refusals = {
        save("a," * 2_000_000 + "\n1\n", "wide.csv"): "columns",
        save("a,b\n1," + "x" * (MAX_CELL_BYTES + 1), "cell.csv"): "A cell in column 'b'",
        save(gzip.compress("é,b\n1,".encode()) + four_gigabytes, "line.csv.gz"): "has a line of",
        tmp_path / "book.xlsx": "spans more than",
        tmp_path / "a.pq": "1,000,001 distinct values",
    }
    command = [sys.executable, "-c", UNDER_A_CAP, save("a,b\n1,2\n"), *refusals]
    messages = subprocess.check_output(command, text=True).splitlines()
    for message, expected in zip(messages, refusals.values(), strict=True):
        assert expected in message


@pytest.mark.parametrize("shape", [(MAX_ROWS + 1, 1), (1, MAX_COLUMNS + 1)])
def test_an_array_past_a_limit_is_refused_unread(shape):
    with pytest.raises(LimitError):
        read_table(np.broadcast_to(np.int8(0), shape))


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
