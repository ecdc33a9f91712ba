"""Runs Cypher in kglite, and gives its answers the shape that every store promises."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime, time
from typing import Any

import kglite

from graphclust.errors import QueryError
from graphclust.stores import cypher_text
from graphclust.stores.base import WRITE_REFUSED, Answer, Moment, iso_moment
from graphclust.stores.embedded import defects
from graphclust.stores.embedded.collected import with_lists_as_parameters
from graphclust.stores.embedded.projection import Projection
from graphclust.wording import shorten

# It would warn of each label or property that the store happens not to have.
kglite.set_query_warning_policy("silent")


class Query:
    """A query that has been checked and rewritten for the engine."""

    def __init__(self, cypher: str, parameters: Mapping[str, Any]) -> None:
        if cypher_text.writes(cypher):
            raise QueryError(WRITE_REFUSED)
        self._cypher, self._parameters = cypher, dict(parameters)
        self._written, self._literals = cypher_text.with_literals_hidden(cypher)
        self._code = defects.rewritten(self._written)

    def run(self, projection: Projection) -> Answer:
        quote = projection.quote_with([*self._literals, *_texts_in(self._parameters)])

        def spell(text: str) -> str:
            return text.replace('"', quote)

        def ask(code: str, lists: Mapping[str, Any]) -> Any:
            return projection.graph(quote).cypher(
                cypher_text.with_literals(code, self._literals, spell),
                params={**_respelled(self._parameters, spell), **lists},
                timeout_ms=0,
                disabled_passes=defects.FAULTY_PASSES,
            )

        def first_rows(code: str, lists: Mapping[str, Any]) -> list[list[Any]]:
            try:
                return [list(row.values()) for row in ask(code, lists).to_list()]
            except kglite.KgError:
                return []  # any fault of the user's shows when the whole query runs

        try:
            result = ask(*with_lists_as_parameters(self._code, first_rows))
            rows = [[_plain(cell) for cell in row.values()] for row in result.to_list()]
        except kglite.ReadOnlyError as error:
            raise QueryError(WRITE_REFUSED) from error
        except (kglite.KgError, OverflowError, UnicodeError) as error:
            raise defects.refusal_in(str(error)) or self._failure(error) from error
        defects.check_groups(self._written, rows)
        if quote != '"':
            rows = _respelled(rows, lambda text: text.replace(quote, '"'))
        return Answer(self._names(result.columns), rows)

    def _names(self, engines: list[str]) -> list[str]:
        """The columns as the user wrote them, not as they were rewritten."""
        written = cypher_text.result_columns(self._cypher)
        if written[:1] == ["*"]:
            written[:1] = engines[: len(engines) - len(written) + 1]
        return written if len(engines) in (0, len(written)) else engines

    def _failure(self, error: Exception) -> QueryError:
        reason = str(error).partition("\n")[0]
        if self._code != self._written:  # the place would be one in the rewritten text
            reason = re.sub(r" at (line \d+, col|position) \d+", "", reason)
        return QueryError(f"The query failed: {shorten(reason, 300)}")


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
