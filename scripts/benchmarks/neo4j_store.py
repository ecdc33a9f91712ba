"""Records on Neo4j beside the embedded store, on a server of its own with a 1 GB heap."""

import os
import secrets
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import graphclust as gc
from benchmarks.harness import best_seconds, print_table
from graphclust.datasets import make_boxes

RECORD_ROWS = 200_000


def run() -> None:
    with TemporaryDirectory() as name, server(Path(name, "neo4j")) as uri:
        locations = str(Path(name, "store.db")), uri
        print_table("Storing records", list(map(_records, ("embedded", "Neo4j"), locations)))


@contextmanager
def server(home: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    os.environ.update(NEO4J_USERNAME="neo4j", NEO4J_PASSWORD=secrets.token_hex(), NEO4J_DATABASE="")
    script, options = Path(__file__).parents[1] / "neo4j", ["--port", str(port), "--home", home]
    try:
        yield subprocess.check_output([script, "start", *options], text=True).strip()
    finally:
        subprocess.run([script, "stop", *options], check=True)


def _records(kind: str, location: str) -> dict[str, object]:
    with gc.open_store(location) as store:
        store.load(make_boxes(RECORD_ROWS, 10)[0], "records")
        clusters = store.cluster("records", gc.CLICK(alpha=3)).clusters
        seconds = best_seconds(lambda: store.add_records("records"), repeats=1)
        dropping = best_seconds(lambda: store.drop("records"), repeats=1)
    written = RECORD_ROWS * 10 + sum(cluster.support for cluster in clusters)
    return {
        "store": kind,
        "relationships": written,
        "seconds": seconds,
        "relationships a second": written / seconds,
        "drop (s)": dropping,
    }
