"""The embedded store on real files, with real processes and signals."""

import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import apsw
import pyarrow as pa
import pytest

import graphclust as gc
from graphclust.errors import QueryError, StoreError
from graphclust.stores import cypher_text
from graphclust.stores.embedded import file
from tests.stores.samples import PET_OPTIONS, assert_same_run, graph_size, pets

# A replacement that says when it has begun to write, and then takes its time.
SLOW_REPLACE = """
import time
from graphclust.stores.embedded import file
from graphclust.stores.schema import records
from tests.stores.samples import pets
file._CACHE_KIBIBYTES = 100
records.trimmed_text = lambda cells: print(flush=True) or time.sleep(60)
gc.open_store(path).load(pets(3000), "pets", records=True, replace=True, id="tag")
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.db"


@pytest.fixture
def run(path):
    with gc.open_store(path) as store:
        store.load(pets(), "pets", **PET_OPTIONS)
        return store.cluster("pets", gc.CLICK(alpha=1.2))


@contextmanager
def child(path, code):
    start = """import signal, sys, graphclust as gc
signal.signal(signal.SIGINT, signal.default_int_handler)
path = sys.argv[1]
"""
    command = [sys.executable, "-c", start + code, path]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def row_counts(path):
    tables = sql(path, "SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name: sql(path, f'SELECT count(*) FROM "{name}"') for (name,) in tables}


def assert_whole(path, run, counts):
    with gc.open_store(path, create=False) as store:
        assert_same_run(store.run(), run)
        assert store.table("pets").n_rows == 18
        assert row_counts(path) == counts
        assert sql(path, "PRAGMA integrity_check") == [("ok",)]
        assert not store.load(pets(2), "pets", replace=True).reused


def test_ctrl_c_in_mid_write_leaves_the_store_as_it_was(path, run):
    counts = row_counts(path)
    with child(path, SLOW_REPLACE) as process:
        process.stdout.readline()
        assert Path(f"{path}-journal").exists()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == -signal.SIGINT
    assert not Path(f"{path}-journal").exists()
    assert_whole(path, run, counts)


def test_kills_and_full_disks_tear_nothing(pytestconfig):
    script = pytestconfig.rootpath / "scripts/interrupt_writes.py"
    printed = subprocess.check_output([sys.executable, script, "--trials", "20"], text=True)
    for job in ("load", "cluster", "replace", "drop", "migration"):
        assert f"{job}, kill, killed, as " in printed
        assert f"{job}, full disk, refused, as before" in printed


def test_ctrl_c_stops_a_long_query_and_reading_imports_no_compiler(path, run):
    code = """
store = gc.open_store(path)
store.datasets(), store.runs(), store.run(), store.query("clusters")
print({"numba", "sklearn"} & set(sys.modules), flush=True)
try:
    store.query('''
        UNWIND range(1, 100000) AS a
        WITH a WHERE any(b IN range(a, a + 100000) WHERE b < 0) RETURN a
    ''')
except KeyboardInterrupt:
    print(len(store.query("clusters")))
"""
    with child(path, code) as process:
        assert process.stdout.readline() == "set()\n"
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=20) == ("2\n", "")


def test_two_commands_can_make_and_fill_one_store_at_once(path):
    code = """
from tests.stores.samples import pets
with gc.open_store(path) as store:
    for number in range(5):
        store.load(pets(20), f"{} {{number}}", records=True)
        store.query("datasets")
"""
    with child(path, code.format("a")) as first, child(path, code.format("b")) as second:
        errors = first.communicate()[1] + second.communicate()[1]
    assert (first.returncode, second.returncode) == (0, 0), errors
    with gc.open_store(path) as store:
        assert store.query("MATCH (r:Record) RETURN count(r) AS n").n[0] == 10 * 360


def test_a_store_that_stays_locked_is_said_to_be_busy(path, run, monkeypatch):
    monkeypatch.setattr(file, "BUSY_SECONDS", 0.05)
    locker = """
import sqlite3, time
connection = sqlite3.connect(path)
connection.execute("BEGIN EXCLUSIVE")
print(flush=True)
time.sleep(60)
"""
    with gc.open_store(path) as store:
        with child(path, locker) as process:
            process.stdout.readline()
            for attempt in (
                lambda: store.drop("pets"),
                lambda: store.query("clusters"),
                lambda: gc.open_store(path),
            ):
                with pytest.raises(StoreError, match="is busy"):
                    attempt()
        assert_same_run(store.run(), run)


def test_an_open_store_sees_what_another_writes(path):
    cypher = "MATCH (v:Value {value: 'cat'}) RETURN v.support AS n"
    with gc.open_store(path) as reader, gc.open_store(path) as writer:
        assert reader.query(cypher).empty
        writer.load(pets(), "pets")
        assert reader.query(cypher).n.tolist() == [10]


@pytest.mark.parametrize("create", [True, False])
def test_other_files_are_refused_and_left_untouched(tmp_path, create):
    text, tiny, database = (tmp_path / name for name in ("a.csv", "b.txt", "theirs.db"))
    pets(9).to_csv(text)
    tiny.write_text("x")
    sql(database, "CREATE TABLE nodes (name)")
    for other in (text, tiny, database):
        before = other.read_bytes()
        with pytest.raises(StoreError, match="is not a graphclust store"):
            gc.open_store(other, create=create)
        assert other.read_bytes() == before
    assert len(list(tmp_path.iterdir())) == 3


def test_a_store_that_is_not_there(path, tmp_path):
    with pytest.raises(StoreError, match="There is no store at"):
        gc.open_store(path, create=False)
    assert not path.exists()
    for impossible in (tmp_path, tmp_path / "absent" / "store.db"):
        with pytest.raises(StoreError, match="Cannot open"):
            gc.open_store(impossible)


def test_the_default_location(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GRAPHCLUST_STORE", raising=False)
    gc.open_store().close()
    monkeypatch.setenv("GRAPHCLUST_STORE", "named.db")
    gc.open_store().close()
    assert sorted(each.name for each in tmp_path.iterdir()) == ["graphclust.db", "named.db"]


def test_a_newer_format_is_refused(path, run):
    sql(path, "UPDATE graphclust_format SET version = version + 1")
    with pytest.raises(StoreError, match="newer graphclust"):
        gc.open_store(path)


def test_a_truncated_file_is_said_to_be_damaged(path, run):
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(StoreError, match="is damaged"), gc.open_store(path) as store:
        store.run()


def test_a_read_only_store_can_be_read(path, run, monkeypatch):
    # What SQLite falls back to for a protected file. Permissions would not stop root.
    read_only = partial(apsw.Connection, flags=apsw.SQLITE_OPEN_READONLY)
    monkeypatch.setattr(apsw, "Connection", read_only)
    with gc.open_store(path) as store:
        assert store.query("clusters").support.tolist() == [10, 7]
        assert_same_run(store.run(), run)
        with pytest.raises(StoreError, match="is read-only"):
            store.drop("pets")


def test_a_write_that_the_text_check_misses_still_changes_nothing(path, run, monkeypatch):
    monkeypatch.setattr(cypher_text, "writes", lambda cypher: False)
    with gc.open_store(path) as store:
        before = graph_size(store)
        with pytest.raises(QueryError):
            store.query("CREATE (n:GraphClust)")
        assert graph_size(store) == before


def test_a_drop_gives_back_every_row_and_the_space(path, run):
    counts, size = row_counts(path), path.stat().st_size
    with gc.open_store(path) as store:
        store.load(pets(100), "many", **PET_OPTIONS)
        first = store.cluster("many", gc.CLICK(alpha=1.2))
        store.add_records("many")
        store.cluster("many", gc.CLICK(alpha=1.2))
        store.drop(first.id)
        assert path.stat().st_size > 1.5 * size
        store.drop("many")
    assert row_counts(path) == counts
    assert path.stat().st_size < 1.2 * size


def test_a_new_store_is_private_and_says_once_that_it_keeps_the_table(path, caplog):
    with gc.open_store(path) as store:
        store.load(pets(), "pets")
        store.load(pets(), "more")
    assert path.stat().st_mode & 0o777 == 0o600
    assert caplog.text.count(f"{path} keeps a copy of each table") == 1


def test_nothing_of_a_dropped_data_set_is_left_in_the_file(path, monkeypatch):
    # Compression alone would hide the text from this test.
    new_stream = pa.ipc.new_stream
    monkeypatch.setattr(pa.ipc, "new_stream", lambda *given, options: new_stream(*given))
    with gc.open_store(path) as store:
        for number in range(30):
            word = "secret" if number % 3 else "public"
            frame = pets(1 + number % 7).radd(word).add_prefix(word)
            options = {"id": f"{word}tag", "records": True}
            store.cluster(f"{word}{number}", gc.CLICK(1.2), source=frame, **options)
        assert path.read_bytes().count(b"secret") > 1000
        for name in filter(lambda name: "secret" in name, store.datasets()["name"]):
            store.drop(name)
        assert len(store.query("cluster-records", dataset="public3")) == 40
    assert b"secret" not in path.read_bytes()
    assert list(path.parent.iterdir()) == [path]


def test_nothing_of_a_dropped_data_set_of_format_1_is_left_either(path):
    shutil.copy(Path(__file__).with_name("format1-survey.db"), path)
    with gc.open_store(path) as store:
        store.drop("survey")
        store.drop("far")
    assert not re.search(rb"coffee|T77|pies", path.read_bytes())


@pytest.mark.parametrize("sample", [None, "format1-survey.db"])
def test_reading_writes_nothing_and_waits_for_no_reader(path, run, graphclust, monkeypatch, sample):
    if sample:
        shutil.copy(Path(__file__).with_name(sample), path)
    before = path.read_bytes()
    monkeypatch.setattr(file, "BUSY_SECONDS", 0)
    with closing(sqlite3.connect(path)) as reader:
        reader.executescript("BEGIN; SELECT * FROM graphclust_format")
        for command in ("list", "show", "query clusters", "export --output r.json", "copy o.db"):
            graphclust(*command.split(), "--store", path)
    assert path.read_bytes() == before


def test_a_query_loads_only_what_it_can_reach(path, run):
    with gc.open_store(path) as store:
        store.add_records("pets")
    for cypher, reaches_records in {
        "clusters": False,
        "MATCH (c:Cluster)-[:INCLUDES]->(v) RETURN count(v)": False,
        "MATCH (:Run)-->(c) RETURN count(c)": False,
        "MATCH (c:Cluster)-->(v) RETURN count(v), 'Record'": False,
        "MATCH (c:Cluster)<--(r) RETURN count(r)": True,
        "MATCH (n) RETURN count(n)": True,
    }.items():
        with gc.open_store(path) as store:
            store.query(cypher)
            assert (("Record",) in store._store._idle[0].kinds) == reaches_records, cypher


def test_damage_that_still_decodes_is_noticed(path, run):
    path.write_bytes(path.read_bytes().replace(b'["bird", "cat"', b'["bard", "cat"'))
    with gc.open_store(path) as store, pytest.raises(StoreError, match="'pets' is damaged"):
        store.table("pets")
