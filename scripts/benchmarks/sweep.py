"""Every command, main method and format, on a small and a large table that nothing was tuned to.

Each job is timed once: as a fresh process, and in a running Python that has done it before.
"""

import shlex
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import chdir, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyreadstat

import graphclust as gc
from benchmarks import tables
from benchmarks.harness import best_seconds, in_process, print_table
from benchmarks.neo4j_store import server
from benchmarks.own_nodes import add_customers
from graphclust.datasets import make_boxes
from graphclust.output.tables import write_frame

SIZES = {"small": 2000, "large": 100_000}
# Workbooks and a user's own nodes are slow to make, so they have this share of the rows.
_SLOW_SHARE = 0.25
_NAME, _FILE, _NODES = "trips", "trips.csv", "customers"
# With the zones too, CLICK would pass its limit on cliques.
_FEW = ["service", "payment", "passengers", "miles", "fare", "stars"]

# A command's arguments, and the same job from Python. They run in this order, on one store.
Jobs = dict[str, Callable[[gc.Workspace], object]]


def _copy(store: gc.Workspace) -> None:
    with gc.open_store("python.db") as other:
        store.copy_to(other, [_NAME])


ON_ANY_STORE: Jobs = {
    "columns trips.csv": lambda store: store.columns(source=_FILE),
    "load trips.csv": lambda store: store.load(_FILE),
    "cluster trips --algorithm patterns": lambda store: store.cluster(_NAME, gc.Patterns()),
    f"cluster trips --algorithm click --use {' --use '.join(_FEW)}": lambda store: store.cluster(
        _NAME, gc.CLICK(), use=_FEW
    ),
    "cluster trips --outcome tipped": lambda store: store.cluster(_NAME, outcome="tipped"),
    "cluster trips --algorithm blocks": lambda store: store.cluster(_NAME, gc.Blocks()),
    "compare trips --algorithm segments,kmodes": lambda store: store.compare(
        _NAME, ["segments", "kmodes"]
    ),
    "cluster trips": lambda store: store.cluster(_NAME),
    "show": lambda store: store.run().summary(),
    "profile": lambda store: store.profile(),
    "name trips 0 Commuters": lambda store: store.name(_NAME, {0: "Commuters"}),
    "stability": lambda store: store.stability(),
    "shortlist": lambda store: store.shortlist(),
    "report --output a.html": lambda store: store.report(_NAME, "b.html"),
    "report --output a.pptx": lambda store: store.report(_NAME, "b.pptx"),
    "export --output a.csv": lambda store: store.export(_NAME, "b.csv"),
    "export --output a.sql": lambda store: store.export(_NAME, "b.sql"),
    "predict trips trips.csv": lambda store: store.predict(_NAME, _FILE),
    "moves trips trips": lambda store: store.moves(_NAME, _NAME),
    "list": lambda store: (store.datasets(), store.runs()),
    "query clusters": lambda store: store.query("clusters"),
    "copy command.db trips": _copy,
    "drop trips": lambda store: store.drop(_NAME),
}
ON_NEO4J: Jobs = {
    "cluster --nodes Customer --id code --name customers": lambda store: store.cluster(
        _NODES, nodes="Customer", id="code"
    ),
    "write-property customers segment --replace": lambda store: store.write_property(
        _NODES, "segment", replace=True
    ),
    "write-links": lambda store: store.write_links(),
    "restore customers": lambda store: store.restore(_NODES),
    "drop customers": lambda store: store.drop(_NODES),
}
FORMATS: dict[str, tuple[Callable[[pd.DataFrame, str], object], Callable[[str], object]]] = {
    "csv": (partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
    "csv.gz": (partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "jsonl": (
        partial(pd.DataFrame.to_json, orient="records", lines=True, date_format="iso"),
        partial(pd.read_json, lines=True, engine="pyarrow"),
    ),
    "json": (partial(pd.DataFrame.to_json, orient="records", date_format="iso"), pd.read_json),
    "xlsx": (
        partial(pd.DataFrame.to_excel, index=False),
        partial(pd.read_excel, engine="calamine"),
    ),
    "sav": (pyreadstat.write_sav, pd.read_spss),
    "dta": (pyreadstat.write_dta, pd.read_stata),
}


def run(*parts: str) -> None:
    """``parts`` narrow it down, as in ``sweep:embedded,large``."""
    known = {"embedded", "neo4j", "formats", *SIZES}
    if unknown := set(parts) - known:
        sys.exit(f"There is no part {min(unknown)!r}. Choose from {', '.join(sorted(known))}.")
    sizes = [each for each in SIZES if each in parts] or list(SIZES)
    wanted = set(parts) - set(SIZES) or known
    for kind in filter(wanted.__contains__, ("embedded", "neo4j")):
        print_table(f"Seconds on the store: {kind}", _on_store(kind, sizes))
    if "formats" in wanted:
        rows = [row for size in sizes for row in _formats(SIZES[size])]
        print_table("Seconds to read each format", rows)


def _on_store(kind: str, sizes: list[str]) -> list[dict[str, object]]:
    jobs = ON_ANY_STORE | (ON_NEO4J if kind == "neo4j" else {})
    rows = defaultdict[str, dict[str, object]](dict)
    with (
        TemporaryDirectory() as home,
        server(Path(home)) if kind == "neo4j" else nullcontext() as uri,
    ):
        location = uri or "store.db"
        for size in [None, *sizes]:  # The first turn compiles the kernels.
            n_rows = SIZES[size or "small"]
            with TemporaryDirectory() as folder, chdir(folder):
                tables.trips(n_rows).to_csv(_FILE, index=False)
                if uri:
                    add_customers(uri, int(_SLOW_SHARE * n_rows))
                with gc.open_store(location) as store:
                    for command, job in jobs.items():
                        seconds = best_seconds(partial(job, store), repeats=1)
                        rows[command] |= {f"Python, {size}": seconds} if size else {}
                for command in jobs if size else ():
                    seconds, peak = _command(f"{command} --store {location}")
                    rows[command] |= {f"Command, {size}": seconds, f"Peak GB, {size}": peak}
                if size and not uri:
                    for command, figures in _without_store(n_rows):
                        rows[command] |= {f"{name}, {size}": x for name, x in figures.items()}
    return [{"Job": f"`{command}`"} | row for command, row in rows.items()]


def _without_store(n_rows: int) -> Iterator[tuple[str, dict[str, float]]]:
    seconds = best_seconds(lambda: write_frame(make_boxes(n_rows)[0], Path("c.csv")), repeats=1)
    command, peak = _command(f"generate d.csv --rows {n_rows}")
    yield "generate", {"Python": seconds, "Command": command, "Peak GB": peak}
    yield "algorithms", dict(zip(("Command", "Peak GB"), _command("algorithms"), strict=True))


def _formats(n_rows: int) -> Iterator[dict[str, object]]:
    whole = tables.trips(n_rows)
    with TemporaryDirectory() as folder, chdir(folder):
        for suffix, (write, read) in FORMATS.items():
            frame = whole[: int(_SLOW_SHARE * n_rows)] if suffix == "xlsx" else whole
            write(frame, file := f"trips.{suffix}")
            theirs, ours = (best_seconds(partial(f, file), 2) for f in (read, gc.read_table))
            seconds, peak = _command(f"load {file} --store {suffix}.db")
            yield {
                "Format": suffix,
                "Rows": len(frame),
                "pandas": theirs,
                "`read_table`": ours,
                "Times as long": ours / theirs,
                "`load`, as a command": seconds,
                "Its peak GB": peak,
            }


def _command(line: str) -> tuple[float, float]:
    return in_process("-m", "graphclust", *shlex.split(line))
