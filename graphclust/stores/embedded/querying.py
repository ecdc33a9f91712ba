"""Runs Cypher in kglite, and gives its answers the shape that every store promises."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime, time
from typing import Any

from graphclust.errors import QueryError
from graphclust.stores import cypher_text, memory
from graphclust.stores.base import WRITE_REFUSED, Answer, Moment, iso_moment
from graphclust.stores.embedded.engine import EngineError
from graphclust.stores.embedded.projection import Projection
from graphclust.stores.embedded.rewriting import defects
from graphclust.stores.embedded.rewriting.clauses import Rewriter
from graphclust.stores.embedded.rewriting.collected import UNHELD
from graphclust.stores.embedded.rewriting.functions import WITH_TIDS
from graphclust.wording import shorten


class Query:
    """A query that only reads, and that the engine can be given."""

    def __init__(self, cypher: str, parameters: Mapping[str, Any]) -> None:
        if cypher_text.writes(cypher):
            raise QueryError(WRITE_REFUSED)
        self._cypher, self._parameters = cypher, dict(parameters)
        with _depth_checked():
            Rewriter(cypher, parameters, {}).query()  # A refusal need not wait for the graph.
            self.texts = [
                *cypher_text.with_literals_hidden(cypher)[1],
                *_texts_in(self._parameters),
            ]

    def run(self, projection: Projection) -> Answer:
        with _depth_checked():
            try:
                columns, rows = self._ask(projection, holds_lists=True)
            except EngineError as error:
                raise _failure(*error.args) from None
            for row in rows:
                row[:] = map(_plain, row)
            if projection.quote != '"':
                rows = _respelled(rows, lambda text: text.replace(projection.quote, '"'))
        return Answer(self._names(columns), rows)

    def _ask(self, projection: Projection, *, holds_lists: bool) -> tuple[list[str], list[Any]]:
        def spell(text: str) -> str:
            return text.replace('"', projection.quote)

        def ask(code: str) -> tuple[list[str], list[Any]]:
            own = {WITH_TIDS: projection.with_tids, **rewriter.lists}
            given = _respelled(self._parameters, spell) | {n: own[n] for n in own if n in code}
            options = {"params": given, "timeout_ms": 0, "disabled_passes": defects.FAULTY_PASSES}
            cypher = cypher_text.with_literals(code, rewriter.literals, spell)
            columns, rows, warnings = projection.engine.call("ask", cypher, options)
            defects.check_warnings(warnings)
            return columns, rows

        rows_of = (lambda code: ask(code)[1]) if holds_lists else None
        rewriter = Rewriter(self._cypher, self._parameters, projection.types, rows_of)
        try:
            return ask(rewriter.query())
        except EngineError as error:
            if holds_lists and UNHELD in str(error):
                return self._ask(projection, holds_lists=False)
            raise

    def _names(self, engines: list[str]) -> list[str]:
        """The columns as the user wrote them, not as they were rewritten."""
        written = cypher_text.result_columns(self._cypher)
        if written[:1] == ["*"]:
            written[:1] = engines[: len(engines) - len(written) + 1]
        return written if len(engines) in (0, len(written)) else engines


@contextmanager
def _depth_checked() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise _failure("RecursionError", "") from None


def _failure(kind: str, message: str) -> QueryError:
    if kind == "RecursionError":
        return QueryError("The query, or a value in it, is nested too deeply.")
    if found := re.search(r"safety ceiling of ([\d,]+)", message):
        return QueryError(f"The query holds over {found[1]} rows at once. {memory.ADVICE}")
    # The place would be one in the rewritten text.
    reason = re.sub(r" at (line \d+, col|position) \d+", "", message.partition("\n")[0])
    return defects.refusal_in(message) or QueryError(f"The query failed: {shorten(reason, 300)}")


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def _respelled(value: Any, spell: Callable[[str], str]) -> Any:
    match value:
        case str():
            return spell(value)
        case list():
            return [_respelled(item, spell) for item in value]
        case dict():
            return {key: _respelled(item, spell) for key, item in value.items()}
    return value


def _plain(value: Any) -> Any:
    """Dicts of properties for nodes and relationships, and ISO 8601 text for times."""
    match value:
        case str() | int() | float() | None:
            return value
        case list():
            return [_plain(item) for item in value]
        case {"id": int(), "properties": dict(properties)} if {"labels", "start"} & value.keys():
            return _plain(defects.without_phantoms(properties))
        case {"nodes": list(nodes), "relationships": list(links)} if len(nodes) == len(links) + 1:
            return _plain({"nodes": nodes, "rels": links})
        case {"months": int(), "days": int(), "seconds": int()}:
            from neo4j.time import Duration

            return Duration(**value).iso_format()
        case dict():
            return {key: _plain(item) for key, item in defects.without_phantoms(value).items()}
        case time():
            return iso_moment(value.isoformat(timespec="microseconds"))
        case datetime():
            return Moment(iso_moment(value.isoformat(timespec="microseconds")))
        case date():
            return Moment(value.isoformat())
    return value
