"""A client or a server that dies in mid-write leaves nothing half-written in sight."""

import signal
import subprocess
import sys

import pytest

import graphclust as gc
from graphclust.errors import StoreError
from graphclust.stores.neo4j import connection, write_lock
from tests.stores.samples import PET_OPTIONS, assert_same_run, graph_size, pets

# Copies a store in tiny transactions, and is killed in the one that has the given text.
DYING_COPY = """
import os, sys
import graphclust as gc
from graphclust.stores.neo4j import write_lock

source, target, fatal = sys.argv[1:]
apply = write_lock.WriteLock._apply

def dying(turn, transaction):
    rows = apply(turn, transaction)
    if any(fatal in statement.cypher for statement in turn._pending):
        os.kill(os.getpid(), 9)
    return rows

write_lock.TRANSACTION_BYTES, write_lock.WriteLock._apply = 2000, dying
gc.open_store(source).copy_to(gc.open_store(target), replace=True)
"""
COUNTS = [f"(:GraphClust:{label})" for label in ("Value", "Cluster", "Record")] + [
    "(:GraphClust)-[:LINKED]->()"
]


def filled(store, copies):
    store.load(pets(copies), "pets", records=True, **PET_OPTIONS)
    return store.cluster("pets", gc.CLICK(alpha=1.2))


def listed(store):
    """What `list` and the named queries show."""
    names = ["datasets", "runs", "values", "clusters", "cluster-records", "unclustered-records"]
    return [frame.to_dict() for frame in (store.runs(), *map(store.query, names))]


def counted(store):
    """What a user's own queries see."""
    return [store.query(f"MATCH {pattern} RETURN count(*) AS n").n[0] for pattern in COUNTS]


@pytest.fixture
def source(tmp_path):
    with gc.open_store(tmp_path / "source.db") as store:
        filled(store, copies=2)
        yield store


def assert_a_copy_succeeds(source, store):
    source.copy_to(store, replace=True)
    assert_same_run(store.run(), source.run())
    assert (listed(store), counted(store)) == (listed(source), counted(source))
    store.drop("pets")
    assert graph_size(store) == [0, 0]


def kill_a_copy(source, store, fatal):
    command = [sys.executable, "-c", DYING_COPY, source.location, store.location, fatal]
    assert subprocess.run(command).returncode == -signal.SIGKILL


def test_a_client_killed_while_drafting_shows_nothing(neo4j_location, source):
    with gc.open_store(neo4j_location) as store:
        run = filled(store, copies=1)
        before, size = (listed(store), counted(store)), graph_size(store)
        kill_a_copy(source, store, "`MEMBER_OF`")
        assert graph_size(store) > size
        assert (listed(store), counted(store)) == before
        assert_same_run(store.run(), run)
        assert_a_copy_succeeds(source, store)


def test_a_client_killed_in_its_last_transaction_lists_nothing(neo4j_location, source):
    with gc.open_store(neo4j_location) as store:
        run = filled(store, copies=1)
        before = listed(store)
        kill_a_copy(source, store, "whole = true")
        assert listed(store) == before
        assert_same_run(store.run(), run)
        assert_a_copy_succeeds(source, store)


def test_a_client_killed_while_deleting_shows_only_the_new(neo4j_location, source):
    with gc.open_store(neo4j_location) as store:
        filled(store, copies=1)
        kill_a_copy(source, store, "DELETE node")
        assert (listed(store), counted(store)) == (listed(source), counted(source))
        assert_a_copy_succeeds(source, store)


def test_a_killed_server_keeps_what_was_whole(killable_server, source, monkeypatch):
    monkeypatch.setattr(connection, "RETRY_SECONDS", 1)
    apply = write_lock.WriteLock._apply

    def dying(turn, transaction):
        rows = apply(turn, transaction)
        if any("`MEMBER_OF`" in statement.cypher for statement in turn._pending):
            killable_server.kill()
        return rows

    with killable_server.borrowed() as location:
        with gc.open_store(location) as store, monkeypatch.context() as patch:
            run = filled(store, copies=1)
            before, size = (listed(store), counted(store)), graph_size(store)
            patch.setattr(write_lock, "TRANSACTION_BYTES", 2000)
            patch.setattr(write_lock.WriteLock, "_apply", dying)
            with pytest.raises(StoreError, match="Cannot reach Neo4j"):
                source.copy_to(store, replace=True)
        killable_server.stop()
        killable_server.start()
        with gc.open_store(location) as store:
            assert graph_size(store) > size
            assert (listed(store), counted(store)) == before
            assert_same_run(store.run(), run)
            assert_a_copy_succeeds(source, store)
