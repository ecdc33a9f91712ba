"""The embedded store on real files, with real processes and signals."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import apsw
import pytest

import graphclust as gc
from graphclust.errors import QueryError, StoreError
from graphclust.stores import cypher_text
from graphclust.stores.embedded import file
from tests.stores.samples import PET_OPTIONS, assert_same_run, graph_size, pets

# With a small cache, a write reaches the file long before it commits.
REPLACE = """
from graphclust.stores.embedded import file
from tests.stores.samples import pets
file._CACHE_KIBIBYTES = 100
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
    kept = [name for (name,) in tables if not name.startswith(("sqlite_", "property_keys"))]
    return {name: sql(path, f"SELECT count(*) FROM {name}") for name in kept}


def assert_whole(path, run, counts):
    with gc.open_store(path, create=False) as store:
        assert_same_run(store.run(), run)
        assert store.table("pets").n_rows == 18
        assert row_counts(path) == counts
        assert sql(path, "PRAGMA integrity_check") == [("ok",)]
        assert not store.load(pets(2), "pets", replace=True).reused


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_writer_stopped_in_mid_write_leaves_the_store_as_it_was(path, run, stop):
    counts, size = row_counts(path), path.stat().st_size
    with child(path, REPLACE) as process:
        while path.stat().st_size < size + 2_000_000:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.005)
        process.send_signal(stop)
        assert process.wait(30) == -stop
    assert Path(f"{path}-journal").exists() == (stop == signal.SIGKILL)
    assert_whole(path, run, counts)


def test_a_full_disk_leaves_the_store_as_it_was(path, run):
    counts = row_counts(path)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))"
    with child(path, limit + REPLACE) as process:
        last_line = process.communicate()[1].splitlines()[-1]
    assert "StoreError" in last_line
    assert "is the disk full?" in last_line
    assert_whole(path, run, counts)


def test_ctrl_c_stops_a_long_query_and_reading_imports_no_compiler(path, run):
    code = """
store = gc.open_store(path)
store.datasets(), store.runs(), store.run(), store.query("clusters")
print({"numba", "sklearn"} & set(sys.modules), flush=True)
try:
    store.query("MATCH (a), (b), (c), (d), (e), (f), (g), (h), (i) RETURN count(*)")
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
        assert sql(path, "PRAGMA foreign_key_check") == []
        assert path.stat().st_size > 4 * size
        store.drop("many")
    assert row_counts(path) == counts
    assert path.stat().st_size < 1.2 * size
