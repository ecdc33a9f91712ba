import numpy as np
import pandas as pd
import pyarrow as pa

from graphclust.table.encoded import EncodedTable
from graphclust.table.packing import fingerprint, pack_column, unpack_column
from graphclust.table.reading import read_table
from graphclust.table.writing import to_frame

HEADER = "id,word,size\n"
ROWS = [f"C{n},{['yes', 'Yes', 'no', ''][n % 4]},{n / 4:.2f}\n" for n in range(40)]
TEXT = HEADER + "".join(ROWS)


def test_a_packed_table_reads_back_equal(read):
    table = read(TEXT)
    columns = tuple(unpack_column(each.attribute, pack_column(each)) for each in table.columns)
    stored = EncodedTable(columns, table.n_rows)
    assert to_frame(stored).to_csv(index=False, lineterminator="\n") == TEXT
    np.testing.assert_array_equal(stored.block(), table.block())
    np.testing.assert_array_equal(columns[2].numbers, np.arange(40) / 4)


def test_a_packed_column_is_plain_arrow(read):
    packed = pa.ipc.open_stream(pack_column(read("a\ny\nx\n").columns[0])).read_all()
    assert packed.to_pydict() == {"codes": [1, 0]}


def test_the_fingerprint_ignores_parts_and_layout(read, save, tmp_path):
    save(HEADER + "".join(ROWS[:7]), "parts/1.csv")
    save(HEADER + "".join(ROWS[7:]), "parts/2.csv")
    assert fingerprint(read_table(tmp_path / "parts")) == fingerprint(read(TEXT))
    one, other = (pd.DataFrame({"a": pd.Categorical([1, 2], order)}) for order in ([1, 2], [2, 1]))
    assert fingerprint(read_table(one)) == fingerprint(read_table(other))


def test_the_fingerprint_follows_cells_order_and_roles(read):
    tables = [
        read(TEXT),
        read(TEXT.replace("C7,", "C77,")),
        read(TEXT.replace("0.50", "0.5")),
        read(TEXT.replace("C1,Yes", "C1,YES")),
        read(HEADER + "".join(reversed(ROWS))),
        read(TEXT, label="word"),
    ]
    assert len(set(map(fingerprint, tables))) == len(tables)


def test_the_fingerprint_stays_the_same_for_stores_already_written(read):
    assert fingerprint(read(TEXT)).startswith("31cc4cf6efc7a11c")


def test_leaving_ids_unmerged_changes_nothing(read, save, tmp_path, monkeypatch):
    monkeypatch.setattr("graphclust.table.raw.MAX_VALUES", 5)
    save(TEXT, "parts/1.csv")
    save(HEADER + ROWS[0], "parts/2.csv")
    parts, whole = read_table(tmp_path / "parts"), read(TEXT + ROWS[0])
    assert parts.schema == whole.schema
    assert fingerprint(parts) == fingerprint(whole)
