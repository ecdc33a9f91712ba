"""No answer of the embedded engine is cut short, and no query ends its caller."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest

import graphclust as gc
from graphclust.errors import QueryError
from graphclust.stores.embedded.rewriting import clauses

ENDLESS = "UNWIND range(1, 9999) AS i RETURN sum(reduce(n = 0, j IN range(i, 999999) | n + j))"
DOUBLING = "RETURN size(reduce(text = 'a', i IN range(1, 40) | text + text))"
RECORDS = 3000


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("engine") / "store.db"
    rows = [(f"k{n}", f"a{n % 3}", f"b{n % 2}") for n in range(RECORDS)]
    with gc.open_store(path) as store:
        store.load(pd.DataFrame(rows, columns=["key", "a", "b"]), "rows", id="key", records=True)
    return path


@pytest.fixture
def store(path):
    with gc.open_store(path) as store:
        yield store


def cell(store, cypher):
    return store.query(cypher).iloc[0, 0]


def script(path, body, **options):
    """Python as a notebook or a plain script runs it: with no main guard."""
    start = f"import graphclust as gc\nstore = gc.open_store({str(path)!r})\n"
    command = [sys.executable, "-u", "-c", start + body]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def wait_until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def busy_engine(caller):
    wait_until(psutil.Process(caller.pid).children)
    (engine,) = psutil.Process(caller.pid).children()
    wait_until(lambda: engine.cpu_times().user > 0.3)
    return engine


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_paths_have_any_length(store_location):
    chain = [(f"a{(n + 1) // 2}", f"b{n // 2}") for n in range(20)]
    start, end = "(v:Value {value: 'a0'})", "(:Value {value: 'a10'})"
    with gc.open_store(store_location) as store:
        store.load(pd.DataFrame(chain, columns=["a", "b"]), "chain", records=True)
        for cypher, expected in {
            f"MATCH {start}-[:HAS*]-(w:Value) RETURN count(DISTINCT w)": 20,
            f"MATCH {start}-[:HAS*0..]-(w:Value) RETURN count(*)": 21,
            f"MATCH {start}-[:HAS * 12 ..]-(w:Value) RETURN count(*)": 15,
            f"MATCH {start}-[:HAS*..30]-(w:Value) RETURN count(*)": 15,
            f"MATCH {start}-[links:HAS*..]-{end} RETURN size(links)": 40,
            f"MATCH p = shortestPath({start}-[:HAS*]-{end}) RETURN length(p)": 40,
            f"MATCH p = allShortestPaths({start}-[:HAS*]-{end}) RETURN length(p)": 40,
            f"MATCH {start} WHERE (v)-[:HAS*]-{end} RETURN count(*)": 1,
            f"MATCH {start} RETURN COUNT {{ (v)-[:HAS*]-() }}": 40,
            f"MATCH {start} RETURN size([(v)-[:HAS*]-(w) | w])": 40,
        }.items():
            assert cell(store, cypher) == expected, cypher


def test_more_shortest_paths_than_the_engine_gives_are_refused(store):
    ends = "(:Value {value: 'a0'})-[:HAS*]-(:Value {value: 'b0'})"
    with pytest.raises(QueryError, match="256 or more"):  # There are 500.
        store.query(f"MATCH p = allShortestPaths({ends}) RETURN count(p)")


def test_a_warning_that_the_answer_was_cut_is_an_error(store, monkeypatch):
    monkeypatch.setattr(clauses.Rewriter, "query", lambda _: "MATCH (:Dataset)-[*]->(n) RETURN n")
    with pytest.raises(QueryError, match="10 hops"):
        store.query("MATCH (:Dataset)-[*]->(n) RETURN n")


@pytest.mark.parametrize(
    ("cypher", "expected"),
    [
        (
            "MATCH (v:Value {attribute: 'a'})<-[:HAS]-(r:Record) WITH v, collect(r.key) AS keys "
            "MATCH (s:Record) WHERE s.key IN keys RETURN count(s)",
            RECORDS,
        ),
        (
            "MATCH (r:Record) WITH r ORDER BY r.tid WITH collect(r.key) AS ks "
            "UNWIND range(0, size(ks) - 1) AS i RETURN ks[i] ORDER BY i DESC LIMIT 3",
            f"k{RECORDS - 1}",
        ),
        ("MATCH (a:Record), (b:Record) WHERE a.key = b.key RETURN count(*)", RECORDS),
    ],
)
def test_joins_of_records_take_little_memory(store, monkeypatch, cypher, expected):
    monkeypatch.setenv("GRAPHCLUST_QUERY_GB", "0.15")
    assert cell(store, cypher) == expected


def test_a_query_past_the_memory_limit_is_refused_and_the_next_is_answered(store, monkeypatch):
    monkeypatch.setenv("GRAPHCLUST_QUERY_GB", "0.2")
    with pytest.raises(QueryError, match=r"more than 0\.2 GB.*GRAPHCLUST_QUERY_GB"):
        store.query(DOUBLING)
    assert cell(store, "MATCH (r:Record) RETURN count(r)") == RECORDS


def test_an_endless_answer_is_refused(store_location, monkeypatch):
    monkeypatch.setenv("GRAPHCLUST_QUERY_GB", "0.1")
    text = "reduce(text = 'a', n IN range(1, 16) | text + text)"
    with gc.open_store(store_location) as store, pytest.raises(QueryError, match=r"0\.1 GB"):
        store.query(f"WITH {text} AS text UNWIND range(1, 50000) AS n RETURN text + n")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits another process")
def test_a_failed_allocation_is_a_refusal(store):
    store.query("RETURN 1")
    engine = psutil.Process(store._store._idle[0].engine._process.pid)
    engine.rlimit(psutil.RLIMIT_AS, (engine.memory_info().vms + 10**8,) * 2)
    with pytest.raises(QueryError, match="more memory than the system gives"):
        store.query(DOUBLING)


def test_a_crash_of_the_engine_is_a_refusal(store):
    store.query("RETURN 1")
    engine = psutil.Process(store._store._idle[0].engine._process.pid)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(store.query, ENDLESS)
        wait_until(lambda: engine.cpu_times().user > 0.3)
        engine.kill()
        with pytest.raises(QueryError, match="the system ended it"):
            running.result()
    assert cell(store, "RETURN 1") == 1


@pytest.mark.parametrize(
    "cypher",
    [f"RETURN {'(' * 5000}1{')' * 5000}", "RETURN reduce(a = [], i IN range(1, 1100) | [a])"],
)
def test_deep_nesting_is_refused(store, cypher):
    with pytest.raises(QueryError, match="deeply"):
        store.query(cypher)


def test_ctrl_c_stops_a_query_and_the_next_is_answered(path):
    body = (
        f"try: store.query({ENDLESS!r})\nexcept KeyboardInterrupt: print(store.query('RETURN 7'))"
    )
    default = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with script(path, body, start_new_session=True, preexec_fn=default) as caller:
        engine = busy_engine(caller)
        os.killpg(caller.pid, signal.SIGINT)
        assert caller.communicate()[0].split()[-1] == "7"
    assert has_ended(engine)


def test_the_engine_ends_with_a_caller_that_is_killed(path):
    with script(path, f"store.query({ENDLESS!r})") as caller:
        engine = busy_engine(caller)
        caller.kill()
    wait_until(lambda: has_ended(engine))


def test_the_engine_ends_when_the_store_is_closed(store):
    store.query("RETURN 1")
    engine = psutil.Process(store._store._idle[0].engine._process.pid)
    store.close()
    assert has_ended(engine)


def test_a_fork_has_an_engine_of_its_own(path):
    body = (
        "import os\nstore.query('RETURN 1')\nchild = os.fork()\n"
        "child and os.waitpid(child, 0)\nprint(store.query('RETURN 7').iloc[0, 0])"
    )
    with script(path, body) as caller:
        assert caller.communicate()[0].split() == ["7", "7"]
