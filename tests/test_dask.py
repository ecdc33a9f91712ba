"""A real cluster of processes on loopback gives what one process gives."""

import os
import signal
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn.metrics import adjusted_rand_score

import graphclust as gc
from graphclust.datasets import make_boxes
from graphclust.errors import InputError, ParameterError, RowsOnDaskError, StoreError
from graphclust.progress import watching
from graphclust.reading import on_dask
from graphclust.reading.guesses import cuts
from graphclust.sources import source_of
from tests.scoring.tables import with_habits
from tests.table.exports import HOBBIES, as_csv, hobbies, tastes
from tests.test_figures import PIES, survey, with_pies


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as running:
        yield running


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        yield connected


@pytest.fixture(scope="module")
def frame():
    """Sorted, so that parts hold different values; with an id, numbers, blanks and two cases."""
    boxes = [[(0, 2)] * 4, [(3, 5)] * 4, [(6, 7), (6, 7), (0, 2), (8, 9)]]
    codes, planted = make_boxes(8000, 4, 12, boxes=boxes, share=1)
    random = np.random.default_rng(0)
    table = codes.astype(str).radd("value ").mask(random.random(codes.shape) < 0.02)
    table.loc[::9, "A2"] = table["A2"][::9].str.upper()
    table["amount"] = random.normal(10 * planted, 3).round(2)
    table["id"] = [f"row {n}" for n in range(len(table))]
    return table.sort_values("A1", ignore_index=True)


def uneven_parts(frame):
    ends = [0, 0, 7, 9000, 9000, 12_000, len(frame)]
    return [frame[start:stop] for start, stop in pairwise(ends)]


def dask_frame(frame):
    return dd.from_delayed(list(map(dask.delayed, uneven_parts(frame))), meta=frame[:0])


def described(model):
    return [(c.traits, c.support, c.lift, len(c.parts)) for c in model.clusters_]


def test_habits_and_a_ranking_in_one_cell(client):
    frame, random = with_habits()[0], np.random.default_rng(0)
    frame["order"] = [";".join(random.permutation(list("abcd"))) for _ in frame.index]
    parts = dd.from_pandas(frame, npartitions=3)
    here, there = gc.Segments().fit(frame), gc.Segments().fit(parts)
    assert there.result_.statistics["habits"] == 20
    assert "are one ranking" in there.result_.remark
    assert np.array_equal(there.labels_.compute(), here.labels_)


@pytest.mark.parametrize("zero", [None, "0"])
def test_tick_boxes_have_the_same_base(client, zero):
    frame, classes = survey()
    frame = with_pies(frame.filter(regex="^c|fan").copy(), classes, frame["fan"].notna(), zero)
    alone, spread = (gc.Segments(3).fit(each) for each in (frame, dask_frame(frame)))
    assert described(spread) == described(alone)
    assert any(t.attribute == PIES and t.base < 200 for c in spread.clusters_ for t in c.traits)


@pytest.mark.parametrize(
    "params",
    [{}, {"subspace": False, "alpha": 1}, {"min_support": 0.02, "recover": True, "alpha": 2}],
)
def test_click_is_exact(client, frame, params):
    alone, spread = gc.CLICK(**params).fit(frame), gc.CLICK(**params).fit(dask_frame(frame))
    assert described(spread) == described(alone) != []
    assert spread.graph_.get_edgelist() == alone.graph_.get_edgelist()
    pd.testing.assert_series_equal(
        spread.labels_.compute(), pd.Series(alone.labels_, name="cluster"), check_index_type=False
    )
    assert np.array_equal(alone.predict(dask_frame(frame)).compute(), alone.labels_)


def test_cactus_is_exact(client, frame):
    boxes = frame[["A1", "A2"]]
    alone, spread = gc.CACTUS(2).fit(boxes), gc.CACTUS(2).fit(dask_frame(boxes))
    assert described(spread) == described(alone) != []


def test_segments_agrees(client, frame):
    alone, spread = gc.Segments().fit(frame), gc.Segments().fit(dask_frame(frame))
    assert len(alone.clusters_) > 1
    assert adjusted_rand_score(alone.labels_, spread.labels_.compute()) >= 0.99


def test_weights_on_dask(client, frame, tmp_path):
    weighted = frame.assign(w=np.arange(len(frame)) % 7 / 3)
    alone = gc.Segments(3).fit(weighted, sample_weight="w")
    spread = gc.Segments(3).fit(dask_frame(weighted), sample_weight="w")
    assert np.array_equal(spread.labels_.compute(), alone.labels_)
    with gc.open_store(tmp_path / "s.db") as store:
        store.cluster("d", gc.Segments(3), source=dask_frame(weighted))
        run = store.cluster(
            "d", gc.Segments(3), source=dask_frame(weighted), weight="w", output=tmp_path / "out"
        )
    assert run.summary()["share"].tolist() == pytest.approx(alone.summary()["share"].tolist())


def test_ids_are_set_aside_from_a_sample(frame, monkeypatch):
    monkeypatch.setattr(on_dask, "_MANY_CELLS", 10)
    monkeypatch.setattr(on_dask, "MAX_DISTINCT_CELLS", len(frame) // 2)
    assert (
        on_dask.read_partitioned(source_of(dask_frame(frame))).schema == gc.read_table(frame).schema
    )


def test_what_needs_all_rows_is_refused(frame):
    for estimator in (gc.KModes(), gc.CLICK(vertical=True)):
        with pytest.raises(ParameterError, match="in one process"):
            estimator.fit(dask_frame(frame))


def test_the_command_line(graphclust, cluster, frame):
    Path("parts").mkdir()
    for number, part in enumerate(uneven_parts(frame)):
        part.to_parquet(f"parts/{number}.parquet", index=False)
    options = ("--alpha", 2, "--label", "A4", "--json")
    remote = ("--scheduler", cluster.scheduler_address, "--output", "labelled")
    spread = graphclust("cluster", "parts/*.parquet", *options, *remote)
    alone = graphclust("cluster", "parts", "--name", "alone", *options, "--output", "alone.parquet")

    assert spread["clusters"] == alone["clusters"] != []
    assert spread["scores"] == pytest.approx(alone["scores"])
    pd.testing.assert_frame_equal(pd.read_parquet("labelled"), pd.read_parquet("alone.parquet"))
    links = "MATCH ()-[l:LINKED {run: $run}]->() RETURN count(l) AS n"
    assert graphclust("query", links, "--param", "run=parts", "--json") == [
        {"n": alone["statistics"]["edges"]}
    ]
    graphclust("report", "parts", "--output", "parts.html")
    graphclust("predict", "parts", "parts/2.parquet")
    assert "new folder" in graphclust("cluster", "parts", *remote, status=1).err


def test_python_stores_a_dask_frame_as_the_command_line_does(client, frame, tmp_path):
    with gc.open_store(tmp_path / "store.db") as store:
        run = store.cluster("far", gc.CLICK(2), source=dask_frame(frame), output=tmp_path / "out")
        alone = store.cluster("alone", gc.CLICK(2), source=frame)
        assert run.to_dict()["clusters"] == alone.to_dict()["clusters"] != []
        assert pd.read_parquet(tmp_path / "out")["cluster"].tolist() == alone.labels.tolist()
        with pytest.raises(RowsOnDaskError):
            store.table("far")


def test_files_on_dask_keep_their_stored_reading(frame, tmp_path, monkeypatch):
    with gc.open_store(tmp_path / "store.db") as store, dask.config.set(scheduler="sync"):
        first = store.cluster("far", gc.CLICK(2), source=dask_frame(frame))
        monkeypatch.setattr(cuts, "RANGES", 3)
        second = store.cluster("far", gc.CLICK(2), source=dask_frame(frame))
        assert (second.schema, second.clusters) == (first.schema, first.clusters)
        with pytest.raises(StoreError, match="other content"):
            store.cluster("far", source=dask_frame(frame.assign(amount=frame["amount"] + 1)))


def test_a_worker_killed_between_the_passes(client, frame):
    killed = []

    @contextmanager
    def kill_a_worker(phase):
        if phase == "Checking support":
            holder = max(client.has_what().items(), key=lambda pair: len(pair[1]))[0]
            killed.append(client.run(os.getpid)[holder])
            os.kill(killed[0], signal.SIGKILL)
        yield

    with watching(kill_a_worker):
        spread = gc.CLICK().fit(dask_frame(frame))
    alone = gc.CLICK().fit(frame)
    assert described(spread) == described(alone)
    assert np.array_equal(spread.labels_.compute(), alone.labels_)
    assert killed[0] not in client.run(os.getpid).values()


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_the_parts_of_an_export_are_read_as_the_whole_is(client, tmp_path, form):
    ticks = {f"Hobby: {o}": [o if o in each else None for each in hobbies()] for o in HOBBIES}
    export = tastes().assign(**ticks, bought=hobbies(), age=[*range(20, 69), 999] * 3)
    export = export.replace({"pet": {"fish": "NA"}}).sort_values("travel")
    for start in (0, 5, 100):
        part, path = export[start : {0: 5, 5: 100}.get(start)], tmp_path / f"part-{start}.{form}"
        if form == "csv":
            part.to_csv(path, index=False)
        else:
            part.to_json(path, orient="records", lines=True)
    whole = gc.read_table(tmp_path)
    assert on_dask.read_partitioned(source_of(tmp_path)).schema == whole.schema
    assert [each.name for each in whole.schema if each.is_set] == ["Hobby", "bought"]
    assert (whole.schema[2].values, whole.schema[-1].missing) == (("cat", "dog"), ("999",))


def test_baskets_and_groups_in_parts(client, tmp_path):
    rows = [[number, item] for number, items in enumerate(hobbies()) for item in items]
    grouping = gc.ReadOptions(group_by="order")
    for name, part in (("a", rows[:3]), ("b", rows[3:])):
        (tmp_path / f"{name}.csv").write_text(as_csv(["order", "item"], ["x", "golf"], *part))
    with pytest.raises(InputError, match="lie in several parts"):
        on_dask.read_partitioned(source_of(tmp_path), grouping)
    (tmp_path / "a.csv").write_text(as_csv(["order", "item"], ["y", "golf"]))
    for options in (grouping, gc.ReadOptions(baskets=True)):
        spread = on_dask.read_partitioned(source_of(tmp_path), options)
        assert spread.schema == gc.read_table(tmp_path, options).schema


def test_a_users_own_class_reaches_the_workers(client, frame, tmp_path):
    class Last(gc.CLICK):
        def _label(self, table):
            return np.where(super()._label(table) < 0, -1, len(self.clusters_) - 1)

    with gc.open_store(tmp_path / "s.db") as store:
        run = store.cluster(
            "far", Last(), source=dask_frame(frame), output=tmp_path / "out", scores=True
        )
    assert set(pd.read_parquet(tmp_path / "out")["cluster"]) == {-1, len(run.clusters) - 1}


def test_a_workers_error_is_spelled_for_its_reader(cluster, client, graphclust):
    Path("t.csv").write_text("a,b\n" + "x,y\n" * 50 + "x,y,z,z\n" + "w,y\n" * 50)
    path, address = Path("t.csv").resolve(), cluster.scheduler_address
    assert "--separator" in graphclust("cluster", path, "--scheduler", address, status=1).err
    with gc.open_store() as store, pytest.raises(InputError, match="check separator= and"):
        store.cluster(source=path, scheduler=address)
