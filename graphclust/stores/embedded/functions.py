"""SQL functions that the engine calls, replaced by ones that follow Cypher."""

import math
import re
from collections.abc import Callable
from typing import Any

import apsw

from graphclust.errors import QueryError
from graphclust.stores.embedded.escaping import unescape


def replace_functions(connection: apsw.Connection) -> None:
    """Call this once GraphQLite is loaded."""
    replacements: list[tuple[str, int, Callable[..., Any]]] = [
        ("regexp", 2, _matches),
        # SQLite's own know only ASCII.
        ("upper", 1, lambda text: text and str(text).upper()),
        ("lower", 1, lambda text: text and str(text).lower()),
        ("round", 1, lambda number: number and float(math.floor(number + 0.5))),
        # The engine's would sort the text `true` as a boolean, and `[1, 5)` by its escape.
        ("_gql_order_rank", 1, lambda value: 2 if value is None else not isinstance(value, str)),
        ("_gql_order_key", 1, lambda value: unescape(value) if isinstance(value, str) else value),
    ]
    for name, arguments, function in replacements:
        connection.create_scalar_function(name, function, arguments, deterministic=True)


def _matches(pattern: object, text: object) -> bool | None:
    """The engine's would match part of the text, and knows no ``\\d``."""
    if not (isinstance(pattern, str) and isinstance(text, str)):
        return None
    try:
        return re.fullmatch(unescape(pattern), unescape(text)) is not None
    except re.error as error:
        raise QueryError(f"The query failed: bad regular expression ({error}).") from None
