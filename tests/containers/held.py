"""Runs a command, but waits at one step, so that a test can strike exactly there.

    python held.py STEP ARGUMENT ...

STEP is the name of a phase, "commit N" for the Nth commit to Neo4j, or "commit" for the first to
the embedded store. The command makes the file `held` there, and goes on once that is deleted.
"""

import sys
import time
from contextlib import contextmanager
from pathlib import Path

import apsw

from graphclust.__main__ import run
from graphclust.progress import watching
from graphclust.stores.embedded import file
from graphclust.stores.neo4j import write_lock

awaited = {sys.argv.pop(1)}
apply = write_lock.WriteLock._apply


def reach(step):
    if step in awaited:
        awaited.clear()
        (held := Path("held")).touch()
        while held.exists():
            time.sleep(0.05)
    return False


@contextmanager
def watch(phase):
    reach(phase)
    yield


def apply_and_wait(lock, transaction):
    rows = apply(lock, transaction)
    reach(f"commit {lock._committed + 1}")
    return rows


# With these, a small write reaches the store in several pieces, as a large one does.
write_lock.TRANSACTION_BYTES, file._CACHE_KIBIBYTES = 100_000, 20
write_lock.WriteLock._apply = apply_and_wait
apsw.connection_hooks.append(lambda connection: connection.set_commit_hook(lambda: reach("commit")))
with watching(watch):
    run()
