"""A container freezes, dies or lacks memory in the middle of a command."""

import os
import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from docker.types import Ulimit
from interrupt_writes import contents

import graphclust as gc
from graphclust.datasets import make_boxes
from tests.containers.stack import CLUSTER, NEO4J, SCHEDULER
from tests.stores.samples import assert_same_run, graph_size
from tests.stores.test_neo4j_kills import counted, listed

# The label is left out, so that what it writes is not what the first run stored.
WRITE = CLUSTER.replace("--label", "--ignore") + " --replace --store"
KILLED = 128 + 9
N_LARGE = 5_000_000


@contextmanager
def frozen(stack, container):
    """Podman cannot pause without cgroups. There the server is one process, which SIGSTOP stops."""
    is_podman = stack.is_podman()
    container.kill("SIGSTOP") if is_podman else container.pause()
    try:
        yield
    finally:
        container.kill("SIGCONT") if is_podman else container.unpause()


def assert_the_write_is_whole(stack, location):
    with gc.open_store(location) as store, gc.open_store(stack.folder / "graphclust.db") as first:
        assert store.run().labels.tolist() == first.run().labels.tolist()
        assert store.query("MATCH (r:Record) RETURN count(r) AS n").n[0] == 1200
        store.drop("customers")
        assert graph_size(store) == [0, 0]


def test_neo4j_is_paused_for_ten_seconds_during_a_write(stack, toolkit, stack_location):
    command = toolkit(f"{WRITE} {NEO4J}", hold="commit 3")
    with frozen(stack, *stack.containers("neo4j")):
        command.release()
        time.sleep(10)
        assert not command.has_ended()
    command.finish()
    assert_the_write_is_whole(stack, stack_location)


def test_neo4j_is_killed_during_a_write_and_restarted(stack, toolkit, stack_location):
    with gc.open_store(stack_location) as store, gc.open_store(stack.folder / "graphclust.db") as a:
        a.copy_to(store)
        run, before, size = store.run(), (listed(store), counted(store)), graph_size(store)
    command = toolkit(f"{WRITE} {NEO4J}", hold="commit 3")
    [neo4j] = stack.containers("neo4j")
    neo4j.kill()
    stack.start()
    with gc.open_store(stack_location) as store:
        assert graph_size(store) > size
        assert (listed(store), counted(store)) == before
        assert_same_run(store.run(), run)
    command.release()
    command.finish()
    assert_the_write_is_whole(stack, stack_location)


def test_a_worker_is_killed_between_the_passes(stack, toolkit):
    boxes = [[(0, 2)] * 4, [(3, 5)] * 4, [(6, 7), (6, 7), (0, 2), (8, 9)]]
    frame = make_boxes(4000, 4, 12, boxes=boxes, share=1)[0].astype(str).radd("value ")
    (stack.folder / "parts").mkdir()
    for part in range(6):
        frame[part::6].to_parquet(stack.folder / f"parts/{part}.parquet", index=False)
    options = "--algorithm click --store parts.db"
    command = toolkit(
        f"cluster parts {options} --scheduler {SCHEDULER} --output labelled",
        hold="Checking support",
    )
    stack.containers("worker")[0].kill()
    command.release()
    command.finish()

    with gc.open_store(stack.folder / "parts.db") as store:
        spread = store.run()
        alone = store.cluster("alone", gc.CLICK(), source=stack.folder / "parts")
        assert spread.to_dict()["clusters"] == alone.to_dict()["clusters"] != []
        labelled = pd.read_parquet(stack.folder / "labelled")
        assert labelled["cluster"].tolist() == alone.labels.tolist()
    stack.start()


@pytest.fixture
def stored(stack, first_run):
    """A copy of the first run's store, and a check that it still holds just that."""
    path = Path(shutil.copy(stack.folder / "graphclust.db", stack.folder / "short.db"))
    os.chown(path, *stack.owner)
    before = contents(path)
    yield path, lambda: contents(path) == before
    path.unlink()


def test_the_toolkit_is_refused_memory(stack, toolkit, stored):
    """A limit on allocations, which an engine can set without cgroups."""
    path, is_as_before = stored
    # Podman would set the last two higher than it may.
    limits = {"data": 600 * 2**20, "nofile": 1024, "nproc": 4096}
    ulimits = [Ulimit(name=name, soft=limit, hard=limit) for name, limit in limits.items()]
    cells = pd.DataFrame({"a": range(N_LARGE), "b": range(N_LARGE)})
    cells.to_parquet(stack.folder / "large.parquet")
    command = f"load large.parquet --name customers --replace --records --store {path.name}"
    [message] = toolkit(command, ulimits=ulimits).finish(status=1).err.splitlines()
    assert message.startswith("Error:") and "memory" in message
    assert is_as_before()


def test_the_toolkit_is_killed_as_for_lack_of_memory(toolkit, stored):
    """At a cgroup's limit the kernel sends SIGKILL. The test sends it, at the worst moment."""
    path, is_as_before = stored
    before = path.read_bytes()
    command = toolkit(f"load customers.csv --replace --store {path.name}", hold="commit")
    command.container.kill()
    command.finish(status=KILLED)
    assert path.read_bytes() != before
    assert is_as_before()
