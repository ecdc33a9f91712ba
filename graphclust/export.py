"""Writes a run for other tools: labelled rows, the cluster table, JSON or GraphML."""

import json
import re
from pathlib import Path

from graphclust.errors import InputError, ParameterError
from graphclust.result import Run
from graphclust.table.encoded import EncodedTable
from graphclust.table.writing import (
    FilePath,
    check_not_input,
    checked_path,
    replacing,
    write_frame,
    write_labelled,
)
from graphclust.wording import suggest

KINDS = ("rows", "clusters", "json", "graph")

_KIND_BY_SUFFIX = {".json": "json", ".graphml": "graph"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_CONTROL_PICTURES = 0x2400


def export_run(
    run: Run, table: EncodedTable | None, path: FilePath, what: str | None = None
) -> None:
    """Write one of `KINDS`: by default what the suffix names, or else the labelled rows."""
    what = what or _KIND_BY_SUFFIX.get(Path(path).suffix.lower(), "rows")
    match what:
        case "rows":
            _write_rows(run, table, path)
        case "clusters":
            check_not_input(path, None, [each.name for each in table.schema] if table else ())
            write_frame(run.summary(), path)
        case "json":
            _write_json(run, path)
        case "graph":
            _write_graph(run, path)
        case _:
            raise ParameterError(f"Cannot export {what!r}. {suggest(what, KINDS)}")


def _write_rows(run: Run, table: EncodedTable | None, path: FilePath) -> None:
    if table is None:
        raise InputError(
            f"The rows of {run.dataset!r} stayed on a Dask cluster, so they cannot be exported. "
            "Label its files with `graphclust predict`."
        )
    write_labelled(table, run.labels, path)


def _write_json(run: Run, path: FilePath) -> None:
    checked_path(path, [".json"])
    # JSON has no infinity, which a lift can reach on a very wide table.
    plain = json.loads(json.dumps(run.to_dict()), parse_constant=lambda _: None)
    with replacing(path) as draft:
        draft.write_text(json.dumps(plain, indent=2) + "\n")


def _write_graph(run: Run, path: FilePath) -> None:
    checked_path(path, [".graphml"])
    graph = run.to_igraph()
    for name in ("attribute", "value", "label"):
        graph.vs[name] = [_NOT_IN_XML.sub(_visible, text) for text in graph.vs[name]]
    with replacing(path) as draft, draft.open("wb") as file:
        graph.write_graphml(file)


def _visible(character: re.Match[str]) -> str:
    """XML cannot hold control characters even as entities, so they become their pictures: ␛."""
    code = ord(character[0])
    return chr(_CONTROL_PICTURES + code) if code < ord(" ") else "\N{REPLACEMENT CHARACTER}"
