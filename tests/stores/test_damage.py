"""A flipped bit is noticed and named, spares the other data sets, and can be dropped."""

import gzip
import random
import re
import shutil
from pathlib import Path

import pytest
from make_format_sample import contents

import graphclust as gc
from graphclust.errors import StoreError
from tests.stores.samples import PET_OPTIONS, assert_same_run, graph_size, pets
from tests.stores.test_embedded import sql
from tests.stores.test_format import FORMAT_2, SAMPLE

DAMAGED = "'bad' is damaged"


def filled(store):
    """A run of the data set that stays sound, and one of that which will be damaged."""
    return [
        store.cluster(name, gc.CLICK(1.2), source=pets(), records=True, **PET_OPTIONS)
        for name in ("good", "bad")
    ]


def flipped(data, at, bit=0):
    return data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]


def assert_spared(store, good, size):
    assert "good" in set(store.datasets()["name"])
    assert_same_run(store.run("good"), good)
    store.drop("bad")
    assert store.runs()["id"].tolist() == [good.id]
    assert graph_size(store) == [count // 2 for count in size]


@pytest.mark.parametrize("table", ["layers", "contents"])
def test_any_bit_of_a_layers_rows(tmp_path, table, caplog):
    path = tmp_path / "store.db"
    with gc.open_store(path) as store:
        (good, _), size = filled(store), graph_size(store)
    layers = [id_ for (id_,) in sql(path, "SELECT id FROM graphclust_layers")][3:]
    cells = "id, id || label || properties" if table == "layers" else "layer, layer || kind || name"
    texts = [x for id_, x in sql(path, f"SELECT {cells} FROM graphclust_{table}") if id_ in layers]
    sound, draw = path.read_bytes(), random.Random(0)
    # The checksum follows the text.
    places = [at + sound.index(text.encode()) for text in texts for at in range(len(text) + 3)]
    for at in draw.sample(places, 8):
        path.write_bytes(flipped(sound, at, draw.randrange(8)))
        caplog.clear()
        with gc.open_store(path) as store:
            store.datasets()
            assert DAMAGED in caplog.text
            with pytest.raises(StoreError, match=DAMAGED):
                store.query("cluster-records", run="bad")
            assert len(store.query("cluster-records", run="good")) == 10
            assert_spared(store, good, size)
        assert sql(path, "PRAGMA integrity_check") == [("ok",)]


def test_a_bit_in_the_header_of_a_row(tmp_path):
    path = tmp_path / "store.db"
    with gc.open_store(path) as store:
        (good, bad), size = filled(store), graph_size(store)
    data = path.read_bytes()
    # The last byte but one of the header is part of the length of the properties.
    path.write_bytes(flipped(data, data.index(f"{bad.id}Run{{".encode()) - 2, 1))
    with gc.open_store(path) as store:
        with pytest.raises(StoreError, match=DAMAGED):
            store.run(bad.id)
        assert_spared(store, good, size)


def test_damaged_properties_stay_noticed_until_they_are_restored(tmp_path):
    path = tmp_path / "store.db"
    with gc.open_store(path) as store:
        good, bad = filled(store)
    path.write_bytes(path.read_bytes().replace(b'"bad", "rows": 18', b'"bad", "rows": 19'))
    with gc.open_store(path) as store:
        store.drop(store.name(good, {0: "cats"}).id)
        with pytest.raises(StoreError, match=DAMAGED):
            store.run(bad.id)
        values = "MATCH (v:Value) RETURN DISTINCT v.dataset"
        assert len(store.query(values)) == 1
        store.restore("bad")
        assert len(store.query(values)) == 2
        assert_same_run(store.run(bad.id), bad)
        assert store.datasets()["rows"].tolist() == [18, 18]


def test_cypher_leaves_out_damaged_nodes_unless_it_asks_for_them(tmp_path, caplog):
    path, cypher = tmp_path / "store.db", "MATCH (c:Cluster {run: $run}) RETURN c.support AS n"
    with gc.open_store(path) as store:
        _, bad = filled(store)
        sql(path, f"UPDATE 'layer {bad.id}' SET data = x'00'")
        assert sorted(store.query(cypher, run="good").n) == [7, 10]
        assert f"Left out of this answer: The run {bad.id}" in caplog.text
        with pytest.raises(StoreError, match=DAMAGED):
            store.query(cypher, run="bad")


@pytest.mark.parametrize("sample", ["format1-survey.db", "format2.db.gz"])
@pytest.mark.parametrize("broken", [b'"rows"; ', b'"rowr": ', b'"r\xefws": '])
def test_broken_properties_of_an_earlier_format_spare_the_others(tmp_path, sample, broken):
    path, data = tmp_path / "store.db", SAMPLE.with_name(sample).read_bytes()
    data = gzip.decompress(data) if sample.endswith(".gz") else data
    path.write_bytes(re.sub(rb'(?<="name": "survey", )"rows": ', broken, data))
    with gc.open_store(path) as store:
        others = store.datasets()["name"].tolist()
        for _ in range(2):  # The second time, it has been migrated.
            with pytest.raises(StoreError, match="'survey' is damaged"):
                store.run("survey")
            assert store.run(others[0]).clusters
            store.load(pets(), "new")
        store.drop("survey")
        assert store.datasets()["name"].tolist() == [*others, "new"]


def test_format_2_is_read_as_it_is_and_gets_checksums_with_its_first_change(tmp_path):
    path, data = Path(tmp_path, "store.db"), SAMPLE.with_name("format2.db.gz").read_bytes()
    path.write_bytes(gzip.decompress(data))
    with gc.open_store(path) as store:
        assert contents(store, "pets") == FORMAT_2["pets"]
        assert path.read_bytes() == gzip.decompress(data)
        store.load(pets(), "new")
    assert sql(path, "SELECT * FROM graphclust_format") == [(3,)]
    sql(other := shutil.copy(path, tmp_path / "b.db"), "DELETE FROM graphclust_contents WHERE id=1")
    with gc.open_store(other) as store:
        assert len(store.datasets()) == len(FORMAT_2)


@pytest.mark.parametrize(
    ("suffix", "name", "marker"),
    [
        (".layer", "copy", '"dataset"'),
        (".layer", "copy", "bad"),
        (".0", "tids", None),
        (".blob.model.0", "data", None),
    ],
)
def test_a_bit_on_neo4j(neo4j_location, neo4j_server, suffix, name, marker):
    with gc.open_store(neo4j_location) as store:
        (good, bad), size = filled(store), graph_size(store)
        node = {"id": bad.id + suffix, "name": name}
        [held] = neo4j_server.run("MATCH (n:GraphClust {id: $id}) RETURN n[$name] AS x", **node)
        if marker:
            new = flipped(held["x"].encode(), held["x"].index(marker)).decode()
        else:
            new = flipped(held["x"], len(held["x"]) - 1)
        neo4j_server.run("MATCH (n:GraphClust {id: $id}) SET n[$name] = $new", new=new, **node)
        with pytest.raises(StoreError, match=DAMAGED):
            store.run(bad.id)
        assert_spared(store, good, size)
