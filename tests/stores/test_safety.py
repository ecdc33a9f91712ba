"""On either store: no input is overwritten, no failure loses data, and damage stays local."""

import json
import shlex
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import graphclust as gc
from graphclust.errors import InputError, QueryError, StoreError
from graphclust.stores.schema import records
from tests.stores.samples import PET_OPTIONS, assert_same_run, graph_size, pets


@pytest.fixture
def command(graphclust, store_location):
    return lambda line, **status: graphclust(
        *shlex.split(line), "--store", store_location, **status
    )


@pytest.fixture
def store(store_location):
    with gc.open_store(store_location) as workspace:
        yield workspace


def test_no_writer_replaces_a_file_that_a_data_set_was_read_from(command):
    pets().to_csv("t.csv", index=False)
    pets(2).to_csv("new.csv", index=False)
    pets(3).to_csv("nh.csv", index=False, header=False)
    pets(4).to_csv("page.html", index=False)
    pets(5).to_csv("rows.json", index=False)
    with pd.ExcelWriter("book.xlsx") as book:
        pets(6)[["home", "food"]].to_excel(book, sheet_name="cover")
        pets(6).to_excel(book, sheet_name="data")
    Path("parts").mkdir()
    pets(7).to_parquet("parts/1.parquet")
    for source in (
        "nh.csv --no-header",
        "book.xlsx --sheet data",
        "page.html",
        "rows.json",
        "parts",
    ):
        command(f"load {source}")
    command("cluster t.csv --alpha 1.2")
    shutil.move("parts/1.parquet", "moved.parquet")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}

    for line in (
        "query clusters --output t.csv",
        "predict t new.csv --output t.csv",
        "predict t new.csv --output new.csv",
        "export t --output book.xlsx",
        "export t --what clusters --output nh.csv",
        "export t --output rows.json",
        "export t --output moved.parquet",
        "report t --output page.html",
        "cluster t --output nh.csv",
        "cluster t --report page.html",
        "compare t --report page.html",
    ):
        assert "never overwritten" in command(line, status=1).err, line
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before
    for _ in range(2):
        command("export t --output labelled.csv")
    stored = command("query 'MATCH (d:Dataset) RETURN d' --json")
    assert str(Path.cwd()) not in str(stored)
    assert "t.csv" not in str(stored)


def test_no_writer_replaces_the_store(graphclust):
    pets().to_csv("t.csv", index=False)
    assert (
        "is the store"
        in graphclust("cluster", "t.csv", "--store", "s.csv", "--output", "s.csv", status=1).err
    )
    graphclust("cluster", "t.csv", "--store", "s.csv")
    Path("link.json").symlink_to("s.csv")
    for line in ("query clusters --output s.csv", "export --output link.json"):
        assert "is the store" in graphclust(*line.split(), "--store", "s.csv", status=1).err


def test_a_file_that_came_through_a_pipe_is_not_replaced(tmp_path):
    text = pets().to_csv(tmp_path / "t.csv") or (tmp_path / "t.csv").read_text()
    command = [sys.executable, "-m", "graphclust", "cluster", "-", "--output", "t.csv"]
    ended = subprocess.run(
        [*command, "--store", "s.db"], input=text, text=True, cwd=tmp_path, capture_output=True
    )
    assert "never overwritten" in ended.stderr
    assert (tmp_path / "t.csv").read_text() == text


def test_the_file_of_a_data_set_of_format_1_is_not_replaced(tmp_path):
    sample = Path(__file__).with_name("format1-survey")
    table = shutil.copy(sample.with_suffix(".csv"), tmp_path)
    with (
        gc.open_store(shutil.copy(sample.with_suffix(".db"), tmp_path)) as store,
        pytest.raises(InputError, match="never overwritten"),
    ):
        store.write(store.query("clusters"), table)


def test_a_failed_command_changes_nothing_and_replace_says_what_went(command, monkeypatch):
    pets().to_csv("t.csv", index=False)
    command("cluster t.csv --alpha 1.2 --records")
    before = command("list --json")
    Path("t.csv").write_text("a,b\nx,y\n" + "u" * 40_000 + ",v\n")
    for line in (
        "cluster t.csv --replace --clusters 5 --report r.html",
        "cluster t.csv --replace --alpha 1 --output o.xlsx",
        "cluster t.csv --name other --clusters 5",
        "compare t.csv --replace --algorithm segments --clusters 5",
    ):
        command(line, status=1)
        assert command("list --json") == before, line
    monkeypatch.setattr(records, "MAX_RECORD_CELLS", 1)
    command("cluster t.csv --replace --alpha 1 --records --output o.csv", status=1)
    assert (command("list --json"), list(Path().glob("[or].*"))) == (before, [])
    printed = command("load t.csv --replace")
    assert "Removed the data set 't' with 1 run and the records, to replace it." in printed.err


def test_a_failed_copy_changes_nothing(store, tmp_path, monkeypatch):
    run = store.cluster("first", gc.CLICK(1.2), source=pets())
    with gc.open_store(tmp_path / "other.db") as other:
        other.load(pets(2), "first")
        other.load(pets(3), "second", records=True)
        monkeypatch.setattr(records, "MAX_RECORD_CELLS", 1)
        with pytest.raises(gc.GraphClustError, match="limit"):
            other.copy_to(store, replace=True)
    assert_same_run(store.run(), run)
    assert store.datasets()["rows"].tolist() == [18]


def test_a_query_from_another_thread_leaves_a_write_whole(store, monkeypatch):
    first = store.cluster("first", gc.CLICK(1.2), source=pets(), records=True, **PET_OPTIONS)
    size, keys, is_writing = graph_size(store), records._keys, threading.Event()

    def slow_keys(cells):
        is_writing.set()
        threading.Event().wait(0.3)
        return keys(cells)

    monkeypatch.setattr(records, "_keys", slow_keys)
    with ThreadPoolExecutor(4) as pool:
        options = {"source": pets(), "records": True, **PET_OPTIONS}
        writes = [pool.submit(store.cluster, name, gc.CLICK(1.2), **options) for name in "ab"]
        assert is_writing.wait(30)
        reads = [pool.submit(store.query, "cluster-records", run=first.id) for _ in range(20)]
        assert [len(each.result()) for each in reads] == [10] * 20
        for each in writes:
            assert_same_run(store.run(each.result().id), each.result())
    assert graph_size(store) == [3 * count for count in size]


def damage(request, location, layer):
    if "://" in location:
        cypher = "MATCH (b:GraphClustBlob) WHERE b.id STARTS WITH $layer + '.' SET b.data = $data"
        request.getfixturevalue("neo4j_server").run(cypher, layer=layer, data=b"damaged")
    else:
        with closing(sqlite3.connect(location)) as connection, connection:
            connection.execute(f'UPDATE "layer {layer}" SET data = ?', (b"damaged",))


def test_a_damaged_run_or_data_set_is_named_and_spares_the_others(store, store_location, request):
    good, bad = (store.cluster("pets", gc.CLICK(1.2), source=pets()) for _ in range(2))
    other = store.cluster("other", gc.CLICK(1.2), source=pets(2))
    damage(request, store_location, bad.id)
    damage(
        request,
        store_location,
        store.query("MATCH (d:Dataset {name: 'other'}) RETURN d.id").iloc[0, 0],
    )

    with pytest.raises(StoreError, match=f"The run {bad.id} of 'pets' is damaged"):
        store.run(bad.id)
    for read in (lambda: store.table("other"), lambda: store.run(other.id)):
        with pytest.raises(StoreError, match="The data set 'other' is damaged"):
            read()
    assert_same_run(store.run(good.id), good)
    assert len(store.query("cluster-values", run=good.id)) > 0
    assert store.cluster("pets", gc.CLICK(1.2)).clusters == good.clusters
    store.drop(bad.id)
    store.drop("other")
    assert (
        len(store.runs())
        == len(store.query("MATCH (r:Run)-->(:Cluster {number: 0}) RETURN r"))
        == 2
    )


@pytest.mark.parametrize(
    ("cypher", "given"),
    [
        ("MATCH (r:Record {dataset: 'NAME'}) RETURN r.tid", {}),
        ("MATCH (r:Record) WHERE r.dataset = $which RETURN r.tid", {"which": "NAME"}),
        ("MATCH (r:Record) WHERE 'NAME' = r.dataset RETURN r.tid", {}),
        ("MATCH (r:Record) WHERE r.dataset IN $which RETURN r.tid", {"which": ["NAME"]}),
        ("MATCH (:Dataset {name: 'NAME'})-->()-->(:Value)<-[:HAS]-(r) RETURN r.tid", {}),
        ("MATCH (r)-[:MEMBER_OF]->(:Cluster {run: 'RUN'}) RETURN r.tid", {}),
    ],
)
def test_a_query_for_records_that_one_data_set_lacks_says_so(tmp_path, cypher, given):
    with gc.open_store(tmp_path / "store.db") as store:

        def ask(name):
            run = store.cluster(name, gc.CLICK(1.2), source=pets(), records=name == "with")
            own = {key: json.loads(json.dumps(x).replace("NAME", name)) for key, x in given.items()}
            return store.query(cypher.replace("NAME", name).replace("RUN", run.id), **own)

        assert len(ask("with")) > 0
        with pytest.raises(QueryError, match="'without' has no Record nodes"):
            ask("without")
