"""Kills writers and fills their disk, and checks that the embedded store is never left torn.

A kill is a SIGKILL at a seeded one of the command's writes, syncs and deletions. A full disk is a
seeded limit on the size of a file. Afterwards the store must hold exactly what it held before the
command, or what it holds after an undisturbed one. Needs Linux or macOS.
"""

import argparse
import logging
import os
import random
import resource
import shutil
import signal
import sqlite3
import sys
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import apsw

import graphclust as gc
from graphclust.errors import StoreError
from graphclust.stores.embedded import file
from graphclust.table.fingerprint import fingerprint
from graphclust.workspace import Workspace

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples/customers.csv"
FORMAT_1 = ROOT / "tests/stores/format1-survey.db"

JOBS: dict[str, Callable[[Workspace], object]] = {
    "load": lambda store: store.load(EXAMPLE, "new", records=True),
    "cluster": lambda store: store.cluster("new", gc.CLICK(2), source=EXAMPLE, records=True),
    "replace": lambda store: store.cluster("survey", gc.CLICK(2), source=EXAMPLE, replace=True),
    "drop": lambda store: store.drop("survey"),
    "migration": lambda store: store.cluster("survey", gc.CLICK(2)),
}


class Tripwire(apsw.VFS):
    """SQLite's own file system, which kills the process at one of its changes to the disk."""

    def __init__(self, fatal: int) -> None:
        self.fatal, self.changes = fatal, 0
        super().__init__("tripwire", "", makedefault=True)

    def trip(self) -> None:
        if self.changes == self.fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        self.changes += 1

    def xOpen(self, name: Any, flags: list[int]) -> apsw.VFSFile:
        return _WiredFile(self, name, flags)

    def xDelete(self, name: str, sync: bool) -> None:
        self.trip()
        super().xDelete(name, sync)
        self.trip()


class _WiredFile(apsw.VFSFile):
    def __init__(self, wire: Tripwire, name: Any, flags: list[int]) -> None:
        super().__init__(apsw.vfs_names()[1], name, flags)
        self.wire = wire

    def xWrite(self, data: bytes, offset: int) -> None:
        self.wire.trip()
        super().xWrite(data, offset)

    def xSync(self, flags: int) -> None:
        self.wire.trip()
        super().xSync(flags)


def contents(path: Path) -> object:
    """All that a store holds, but for the ids and times that differ from run to run."""
    with gc.open_store(path, create=False) as store:
        listed = store.datasets()
        rows = [fingerprint(store.table(name)) for name in listed["name"] if name != "far"]
        runs = [store.run(each).clusters for each in store.runs()["id"]]
        graph = [
            store.query(f"MATCH {pattern} RETURN {kind} AS kind, count(*) ORDER BY kind")
            for pattern, kind in (("(n)", "labels(n)"), ("()-[r]->()", "type(r)"))
        ]
    with closing(sqlite3.connect(path)) as connection:
        checks = "PRAGMA integrity_check", "SELECT count(*) FROM sqlite_schema"
        health = [connection.execute(sql).fetchall() for sql in checks]
    frames = [listed.drop(columns="created"), *graph]
    return rows, runs, health, [frame.to_dict() for frame in frames]


def in_child(job: str, path: Path, fatal: int = -1, room: int | None = None) -> tuple[str, int]:
    """Do a job in a child process. Gives how it ended and, if well, its changes to the disk."""
    count = path.with_name("count")
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        ending = {0: "finished", 1: "refused", -signal.SIGKILL: "killed"}.get(status, "crashed")
        return ending, int(count.read_text()) if status == 0 else 0
    try:
        wire = Tripwire(fatal)
        file._CACHE_KIBIBYTES = 100  # so that a write reaches the file long before it commits
        if room is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        with gc.open_store(path) as store:
            JOBS[job](store)
        count.write_text(str(wire.changes))
    except StoreError:
        os._exit(1)
    except BaseException:
        traceback.print_exc()
        os._exit(2)
    os._exit(0)


def run_trials(n_trials: int, seed: int, folder: Path) -> Counter[tuple[str, ...]]:
    """How many trials had each job, fault, ending and state of the store."""
    draw, path, current = random.Random(seed), folder / "store.db", folder / "current.db"
    with gc.open_store(shutil.copy(FORMAT_1, current)) as store:
        JOBS["migration"](store)
        JOBS["cluster"](store), store.drop("new")  # loads the kernels that the children need
    plans = {}
    for job in JOBS:
        start = FORMAT_1 if job == "migration" else current
        before = contents(Path(shutil.copy(start, path)))
        ending, n_changes = in_child(job, path)
        assert ending == "finished", job
        plans[job] = start, before, contents(path), n_changes, path.stat().st_size

    outcomes: Counter[tuple[str, ...]] = Counter()
    for trial in range(n_trials):
        job = list(JOBS)[trial % len(JOBS)]
        start, before, after, n_changes, size = plans[job]
        path.with_name("store.db-journal").unlink(missing_ok=True)
        shutil.copy(start, path)
        if trial // len(JOBS) % 2:
            fault, room = "full disk", draw.randrange(4096, max(size, start.stat().st_size))
            ending, _ = in_child(job, path, room=room)
        else:
            # A third of the kills fall around the commit.
            first = max(n_changes - 5, 0) if draw.random() < 1 / 3 else 0
            fault, (ending, _) = "kill", in_child(job, path, draw.randrange(first, n_changes))
        found = contents(path)
        state = "as before" if found == before else "as after" if found == after else "TORN"
        outcomes[job, fault, ending, state] += 1
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.getLogger("graphclust").setLevel(logging.ERROR)
    with TemporaryDirectory() as folder:
        outcomes = run_trials(arguments.trials, arguments.seed, Path(folder))
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:4}  {', '.join(outcome)}")
    allowed = {
        "finished": ["as after"],
        "refused": ["as before"],
        "killed": ["as before", "as after"],
    }
    if faults := sum(n for key, n in outcomes.items() if key[3] not in allowed.get(key[2], ())):
        sys.exit(f"{faults} trials went wrong.")


if __name__ == "__main__":
    main()
