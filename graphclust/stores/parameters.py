"""Gives a query's parameters the types that the graph holds.

To Cypher ``1`` and ``'1'`` differ, so a wrong guess would quietly match nothing.
"""

import json
import re
from contextlib import suppress
from typing import Any

from graphclust.errors import QueryError
from graphclust.result import Run
from graphclust.stores import cypher_text
from graphclust.stores.base import Typed
from graphclust.stores.codecs import to_json

_TEXT = "algorithm|attribute|created|dataset|description|id|key|kind|name|params|run|values?"
_NUMBER = (
    "adjusted_rand|bits_saved|clusters|columns|coverage|lift|nmi|number|overall|position|purity|"
    "rows|seconds|share|support|tid"
)
_COMPARISON = r"(?:=|<>|<=|>=|<|>|IN)"


def plain(name: str, value: Any, cypher: str) -> Any:
    """A parameter as text, a number, a list or a dict."""
    if isinstance(value, Typed):
        value = _by_use(name, str(value), cypher_text.code(cypher))
    elif isinstance(value, Run):
        value = value.id
    try:
        return json.loads(to_json(value), parse_constant=int)  # NaN is no int, and so fails.
    except (AttributeError, ValueError):
        raise QueryError(f"${name} must be text, a number, a list or a dict of those.") from None


def as_json(text: str, number: type | None = None) -> Any:
    """What JSON text means, or else the text itself."""
    try:
        return json.loads(text, parse_constant=str, parse_int=number, parse_float=number)
    except ValueError:
        return text


def _by_use(name: str, text: str, code: str) -> Any:
    def follows(pattern: str) -> bool:
        return bool(re.search(rf"{pattern}\s*\${name}\b", code, re.IGNORECASE))

    def meets(properties: str) -> bool:
        return (
            follows(rf"\.(?:{properties})[\s)]*{_COMPARISON}")
            or follows(rf"\b(?:{properties})\s*:")
            or bool(re.search(rf"\${name}\s*{_COMPARISON}\s*\w+\.(?:{properties})\b", code))
        )

    is_text = meets(_TEXT) or follows(r"(?:CONTAINS|(?:STARTS|ENDS)\s+WITH|=~)")
    is_number = not is_text and (meets(_NUMBER) or follows(r"\b(?:LIMIT|SKIP)"))
    if not is_number and re.fullmatch(rf"(?:\w+_)?(?:{_TEXT})", name):
        is_text = True
    is_list = follows(r"\b(?:IN|UNWIND)")
    if is_list and isinstance(items := as_json(text, str if is_text else None), list):
        return items
    value = text if is_text else _number(name, text) if is_number else as_json(text)
    return [value] if is_list else value


def _number(name: str, text: str) -> float:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    raise QueryError(f"${name} must be a number, not {text!r}.")
