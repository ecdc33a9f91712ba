"""Writes a run for other tools: the cluster table, JSON or GraphML."""

import json
from collections.abc import Mapping
from pathlib import Path

from graphclust.errors import ParameterError
from graphclust.output.files import FilePath
from graphclust.output.formats import WRITERS, for_xml
from graphclust.output.tables import write_frame
from graphclust.result import Run
from graphclust.table.rows import EncodedTable
from graphclust.wording import option_name, suggest

# The kinds that score new rows.
SCORERS = {"sql": [".sql"], "scorer": [".xlsx"], "model": [".json"]}
SUFFIXES = {"rows": [*WRITERS], "clusters": [*WRITERS], "json": [".json"], "graph": [".graphml"]}
SUFFIXES |= SCORERS

_KIND_BY_SUFFIX = {".json": "json", ".graphml": "graph", ".sql": "sql"}
# The one kind that takes each option.
_OPTIONS = {
    "scores": ("rows", "adds columns to the labelled rows"),
    "members": ("graph", "adds rows to a .graphml graph"),
    "table": ("sql", "applies to a .sql file"),
    "dialect": ("sql", "applies to a .sql file"),
    "questions": ("scorer", "applies to a typing tool"),
}


def export_kind(path: FilePath, what: str | None) -> str:
    """One of `SUFFIXES`' kinds: by default what the suffix names, or else the labelled rows."""
    what = what or _KIND_BY_SUFFIX.get(Path(path).suffix.lower(), "rows")
    if what not in SUFFIXES:
        raise ParameterError(f"Cannot export {what!r}. {suggest(what, SUFFIXES)}")
    return what


def check_options(what: str, given: Mapping[str, object]) -> None:
    for option, (kind, purpose) in _OPTIONS.items():
        if given[option] and what != kind:
            raise ParameterError(f"{option_name(option)} {purpose}, and to nothing else.")


def export_run(run: Run, path: Path, what: str, members: EncodedTable | None = None) -> None:
    """Write the clusters, JSON or the graph. A graph takes its ``members``' rows."""
    match what:
        case "clusters":
            write_frame(run.summary(), path)
        case "json":
            _write_json(run, path)
        case "graph":
            _write_graph(run, path, members)


def _write_json(run: Run, path: Path) -> None:
    # JSON has no infinity, which a lift can reach on a very wide table.
    plain = json.loads(json.dumps(run.to_dict()), parse_constant=lambda _: None)
    path.write_text(json.dumps(plain, indent=2) + "\n")


def _write_graph(run: Run, path: Path, members: EncodedTable | None) -> None:
    graph = run.to_igraph()
    if members is not None:
        from graphclust.result.network import add_members  # igraph is slow to import.

        add_members(graph, run, members)
    for name in {"attribute", "value", "label", "cluster_names"} & {*graph.vs.attributes()}:
        graph.vs[name] = [for_xml(text or "") for text in graph.vs[name]]
    with path.open("wb") as file:
        graph.write_graphml(file)
