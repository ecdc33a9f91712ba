import numpy as np
import pandas as pd

from graphclust.reading.guesses import cuts
from graphclust.sources import read_table
from graphclust.table.fingerprint import fingerprint

HEADER = "id,word,size\n"
ROWS = [f"C{n},{['yes', 'Yes', 'no', ''][n % 4]},{n / 4:.2f}\n" for n in range(40)]
TEXT = HEADER + "".join(ROWS)


def test_the_fingerprint_ignores_parts_and_layout(read, save, tmp_path):
    save(HEADER + "".join(ROWS[:7]), "parts/1.csv")
    save(HEADER + "".join(ROWS[7:]), "parts/2.csv")
    assert fingerprint(read_table(tmp_path / "parts")) == fingerprint(read(TEXT))
    one, other = (pd.DataFrame({"a": pd.Categorical([1, 2], order)}) for order in ([1, 2], [2, 1]))
    assert fingerprint(read_table(one)) == fingerprint(read_table(other))


def test_the_fingerprint_follows_headers_cells_and_order(read):
    tables = [
        read(TEXT),
        read(TEXT.replace("C7,", "C77,")),
        read(TEXT.replace("0.50", "0.5")),
        read(TEXT.replace("C1,Yes", "C1,YES")),
        read(HEADER + "".join(reversed(ROWS))),
        read(TEXT.replace("word", "answer")),
    ]
    assert len(set(map(fingerprint, tables))) == len(tables)


def test_the_fingerprint_ignores_what_reading_infers(read, monkeypatch):
    before = read(TEXT)
    monkeypatch.setattr(cuts, "RANGES", 2)
    after = read(TEXT, keep_case="word", categorical="id", missing="no")
    assert all(
        old.values != new.values for old, new in zip(before.schema, after.schema, strict=True)
    )
    assert fingerprint(before) == fingerprint(after)


def test_many_distinct_cells_are_hashed_too():
    ids = pd.DataFrame({"id": [f"C{n}" for n in range(9000)], "x": np.arange(9000) / 7})
    same, other = ids.astype({"id": "category"}), ids.replace("C8999", "D")
    assert fingerprint(read_table(ids)) == fingerprint(read_table(same))
    assert fingerprint(read_table(ids)) != fingerprint(read_table(other))


def test_the_fingerprint_stays_the_same_for_stores_already_written(read):
    assert fingerprint(read(TEXT)).startswith("cells-dcbaf7917b805dcc")


def test_leaving_ids_unmerged_changes_nothing(read, save, tmp_path, monkeypatch):
    monkeypatch.setattr("graphclust.reading.raw.MAX_VALUES", 5)
    save(TEXT, "parts/1.csv")
    save(HEADER + ROWS[0], "parts/2.csv")
    parts, whole = read_table(tmp_path / "parts"), read(TEXT + ROWS[0])
    assert parts.schema == whole.schema
    assert fingerprint(parts) == fingerprint(whole)
