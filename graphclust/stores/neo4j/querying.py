"""A user's query, read-only, with a result of plain values."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

import pandas as pd
from neo4j.exceptions import ClientError
from neo4j.graph import Entity, Path
from neo4j.spatial import Point
from neo4j.time import Date, DateTime, Duration, Time

from graphclust.errors import QueryError
from graphclust.stores.base import WRITE_REFUSED, iso_moment, result_frame
from graphclust.stores.neo4j.connection import Connection, first_line


def run_query(connection: Connection, cypher: str, parameters: Mapping[str, Any]) -> pd.DataFrame:
    with connection.session(default_access_mode="READ") as session:
        try:
            # The server refuses a write only when it gets to one; its plan tells beforehand.
            if session.run(f"EXPLAIN {cypher}", dict(parameters)).consume().query_type != "r":
                raise QueryError(WRITE_REFUSED)
            result = session.run(cypher, dict(parameters))
            return result_frame(result.keys(), [[_plain(cell) for cell in row] for row in result])
        except ClientError as error:
            raise QueryError(f"The query failed: {first_line(error)}") from error


def _plain(value: Any) -> Any:
    """What the embedded engine would give: dicts for nodes, and ISO 8601 text for times."""
    match value:
        case Entity() | dict():
            return {key: _plain(item) for key, item in value.items() if not isinstance(item, bytes)}
        case Path():
            return _plain({"nodes": list(value.nodes), "rels": list(value.relationships)})
        case Date() | Duration():
            return value.iso_format()
        case DateTime() | Time():
            return iso_moment(value.iso_format())
        case Point():
            return {"srid": value.srid, **dict(zip_longest("xyz", value))}
        case list():
            return [_plain(item) for item in value]
    return value
