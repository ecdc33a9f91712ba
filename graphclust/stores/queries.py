"""The named queries, and the parameters that a query gets."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphclust.errors import QueryError
from graphclust.progress import notice
from graphclust.stores import cypher_text
from graphclust.stores.base import DamagedError, Store
from graphclust.stores.index import Index
from graphclust.stores.parameters import as_json, cypher_value
from graphclust.wording import suggest

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the folder inside the package; a checkout has it alongside.
_FOLDER = _PACKAGE / "cypher" if (_PACKAGE / "cypher").is_dir() else _PACKAGE.parent / "cypher"


@dataclass(frozen=True)
class Query:
    """Cypher text. Comments give its purpose (the first) and ``// default $limit = 20``."""

    text: str
    is_named: bool = False

    @property
    def purpose(self) -> str:
        return next(iter(re.findall(r"^// *(.*)", self.text, re.MULTILINE)), "")

    @property
    def defaults(self) -> dict[str, Any]:
        lines = re.findall(r"^// default \$(\w+) = (.*)", self.text, re.MULTILINE)
        return {name: as_json(value) for name, value in lines}

    @property
    def parameters(self) -> list[str]:
        return cypher_text.parameter_names(self.text)

    @property
    def usage(self) -> str:
        """Its parameters, each with its default where it has one."""
        implied = {"run": "latest", "dataset": "latest", "other_run": "previous"}
        defaults = implied | {name: json.dumps(value) for name, value in self.defaults.items()}
        return ", ".join(f"{n}={defaults[n]}" if n in defaults else n for n in self.parameters)

    def layers(self, arguments: Mapping[str, Any], index: Index) -> list[str] | None:
        """The layers that a named query reads, if it is about some runs or one data set."""
        if not self.is_named:
            return None
        runs = [index.runs[id_] for name, id_ in arguments.items() if name.endswith("run") and id_]
        if not runs:
            name = arguments.get("dataset")
            return index.dataset(name).layer_ids if name else None
        roots = [
            each for run in runs for each in (run, index.of(run).dataset, index.of(run).records)
        ]
        return [root.id for root in roots if root]


def named_queries() -> dict[str, Query]:
    return {
        path.stem: Query(path.read_text("utf-8"), True) for path in sorted(_FOLDER.glob("*.cypher"))
    }


def find_query(name_or_cypher: str) -> Query:
    if not re.fullmatch(r"[\w.-]*", name := name_or_cypher.strip()):
        return Query(name_or_cypher)
    known = named_queries()
    if name not in known:
        raise QueryError(f"There is no named query {name!r}. {suggest(name, known)}")
    return known[name]


def arguments(query: Query, given: Mapping[str, Any], index: Index, store: Store) -> dict[str, Any]:
    """A plain value for each of a query's parameters."""
    used = query.parameters
    # A run implies its data set, and a data set its latest run. So either may be given.
    choosers = ["run", "dataset"] if {"run", "dataset"} & set(used) else []
    for name in given:
        if name not in used + choosers:
            advice = suggest(name, used) if used else "It takes none."
            raise QueryError(f"The query has no parameter {name!r}. {advice}")
    values = query.defaults | {
        name: cypher_value(name, value, query.text, store) for name, value in given.items()
    }
    _choose_runs(values, used, index)
    if missing := [name for name in used if name not in values]:
        options = " ".join(f"--param {name}=…" for name in missing)
        raise QueryError(f"The query needs a value for ${', $'.join(missing)}. Add {options}")
    _check_sound(values, index)
    _check_records(query, values, index, store)
    _check_measured(query, values, index)
    _check_links(query, values, store)
    return {name: values[name] for name in used}


def _choose_runs(values: dict[str, Any], used: list[str], index: Index) -> None:
    """Check the runs and the data set that were named, and fill in those that were not."""
    for name, value in values.items():
        if re.fullmatch(r"dataset|(\w+_)?run", name) and not isinstance(value, str | None):
            raise QueryError(f"${name} must be one name or id, as text, not {value!r}.")
    if values.get("dataset") is not None:
        index.dataset(values["dataset"])
    if values.get("run") is not None or ("run" in used and "run" not in values):
        values["run"] = index.run(values.get("run"), values.get("dataset")).id
    for name, value in values.items():
        if name.endswith("_run") and value is not None:
            values[name] = index.run(value).id
    run = index.runs.get(values.get("run") or next(reversed(index.runs), ""))
    if "dataset" in used and "dataset" not in values:
        if not index.datasets:
            raise QueryError("The store has no data sets yet. Add one with `graphclust load`.")
        values["dataset"] = index.of(run).name if run else next(reversed(index.datasets))
    if "other_run" in used and "other_run" not in values and run:
        siblings = index.of(run).runs
        if place := siblings.index(run):
            values["other_run"] = siblings[place - 1].id


def _check_sound(values: Mapping[str, Any], index: Index) -> None:
    """A query of a damaged data set would answer from what is left of it."""
    run = index.runs.get(values.get("run") or "")
    entry = index.of(run) if run else index.datasets.get(values.get("dataset") or "")
    for root in index.damaged:
        if entry and root in (run, entry.dataset, entry.records):
            raise DamagedError(root)
        notice(str(DamagedError(root)))


def _check_records(query: Query, values: Mapping[str, Any], index: Index, store: Store) -> None:
    code, literals = cypher_text.with_literals_hidden(query.text)
    words = set(re.findall(r"[:|]\s*(Record|HAS|MEMBER_OF)\b", code))
    if not words:
        return
    named = {
        index.of(index.runs[text]).name if text in index.runs else text
        for text in _compared_texts(code, literals, values)
        if text in index.names
    }
    asked = [index.datasets[name] for name in sorted(named)] or index.datasets.values()
    theirs = None if query.is_named else store.users_graph
    if not (any(entry.records for entry in asked) or (theirs and all(map(theirs.uses, words)))):
        name = min(named, default=None)
        raise QueryError(
            f"{repr(name) if name else 'The store'} has no Record nodes, which this query needs. "
            f"Add them with `graphclust load {name or 'NAME'} --records`."
        )


def _check_measured(query: Query, values: Mapping[str, Any], index: Index) -> None:
    run = index.runs.get(values.get("run") or "")
    asks = re.search(r"[:|]\s*MEASURES\b", cypher_text.code(query.text))
    if asks and run and not run.properties.get("measured"):
        raise QueryError(
            f"{run.id} has no MEASURES: it has over 1,000 clusters, its rows stayed on Dask, or an "
            "earlier version stored it. `graphclust profile` gives the means of stored rows."
        )


def _check_links(query: Query, values: Mapping[str, Any], store: Store) -> None:
    """Without all of a run's links, a query that crosses them would answer in part."""
    if not re.search(r"[:|]\s*(IN_CLUSTER|SHARES)\b", cypher_text.code(query.text)):
        return
    if store.users_graph is None:
        raise QueryError(
            f"This query follows links to your own nodes, and {store.location} is a file, which "
            "has none. Cluster them with --write-links and --store neo4j://HOST."
        )
    run = values.get("run") or ""
    is_whole = store.users_graph.linked_runs().get(run)
    # A query of the user's own may mean relationships of their own.
    if is_whole is False or (is_whole is None and query.is_named):
        state = "has no links" if is_whole is None else "has only some of its links"
        raise QueryError(
            f"{run} {state} to your nodes. Write them with `graphclust write-links {run}`."
        )


def _compared_texts(code: str, literals: list[str], values: Mapping[str, Any]) -> Iterator[str]:
    """The texts that a query wants a data set or a run to be, written out or as parameters."""
    key = rf"\b(?:dataset|run|id{'|name' * ('Dataset' in code)})"
    value = r"'\d+'|\$\w+"
    pattern = rf"{key}\s*(?:[:=]|IN\b)\s*({value}|\[[^\]]*\])|({value})\s*=\s*\w+\.{key}\b"
    for found in re.findall(value, " ".join(map("".join, re.findall(pattern, code, re.I)))):
        given = values.get(found[1:]) if found[0] == "$" else literals[int(found[1:-1])]
        yield from (
            x for x in (given if isinstance(given, list) else [given]) if isinstance(x, str)
        )
