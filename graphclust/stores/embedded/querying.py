"""Runs Cypher in GraphQLite, and gives its answers the shape that every store promises."""

import json
from collections.abc import Mapping
from typing import Any

import apsw
import pandas as pd

from graphclust.errors import QueryError
from graphclust.stores import cypher_text, dialect
from graphclust.stores.base import WRITE_REFUSED, result_frame
from graphclust.stores.embedded.escaping import escape, escape_cypher, unescape
from graphclust.wording import shorten


def run_query(
    connection: apsw.Connection, cypher: str, parameters: Mapping[str, Any]
) -> pd.DataFrame:
    if cypher_text.writes(cypher):
        raise QueryError(WRITE_REFUSED)
    arguments = (escape_cypher(dialect.check(cypher)), json.dumps(_escaped(dict(parameters))))
    # The check above is for its message. This is what keeps the file safe.
    connection.pragma("query_only", True)
    try:
        rows = json.loads(connection.execute("SELECT cypher(?, ?)", arguments).get)
    except (apsw.SQLError, json.JSONDecodeError, UnicodeError) as error:
        raise QueryError(f"The query failed: {_reason(connection, cypher, error)}") from error
    finally:
        connection.pragma("query_only", False)
    names = list(rows[0]) if rows else cypher_text.result_columns(cypher)
    return result_frame(names, [[_plain(row[name]) for name in names] for row in rows])


def _reason(connection: apsw.Connection, cypher: str, error: Exception) -> str:
    report = str(error)
    if "PARSE_ERROR" in report:
        # The place of a syntax error must be in the user's text, not in the rewritten one.
        report = connection.execute("SELECT cypher_validate(?)", (cypher,)).get
    try:
        return shorten(json.loads(report, strict=False)["error"], 300)
    except (KeyError, ValueError):
        return shorten(str(error), 300)


def _escaped(value: Any) -> Any:
    match value:
        case str():
            return escape(value)
        case list():
            return [_escaped(item) for item in value]
        case dict():
            return {key: _escaped(item) for key, item in value.items()}
    return value


def _plain(value: Any) -> Any:
    match value:
        case str():
            return unescape(value)
        case list():
            return [_plain(item) for item in value]
        case {"id": int(), "properties": properties} if "labels" in value or "startNode" in value:
            return _plain(json.loads(properties) if isinstance(properties, str) else properties)
        case {"_iso8601": duration}:
            return duration
        case dict():
            return {key: _plain(item) for key, item in value.items()}
    return value
