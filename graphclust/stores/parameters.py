"""Gives a query's parameters the types that the graph holds.

To Cypher ``1`` and ``'1'`` differ, so a wrong guess would quietly match nothing. The types of our
own properties are known. For those of the user's, the database is asked.
"""

import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

from graphclust.errors import QueryError
from graphclust.result import Run
from graphclust.stores import cypher_patterns, cypher_text
from graphclust.stores.base import LABELS, SHARED_LABEL, Store, Typed
from graphclust.stores.codecs import to_json

# Our properties that hold text, and numbers. Then Cypher's functions that give each.
_TEXT = "algorithm|attribute|created|dataset|description|id|key|kind|name|params|run|values?"
_NUMBER = (
    "adjusted_rand|bits_saved|clusters|columns|coverage|lift|nmi|number|overall|position|purity|"
    "rows|seconds|share|support|tid"
)
_GIVE_TEXT = "toString|toLower|toUpper|[lrb]?trim|elementId|type"
_GIVE_NUMBERS = "toInteger|toFloat|size|length|count|sum|avg|abs|round|id"
_COMPARISON = r"(?:=|<>|<=|>=|<|>|\bIN\b)"
_NAME = cypher_patterns.NAME


def cypher_value(name: str, value: Any, cypher: str, store: Store) -> Any:
    """A parameter as text, a number, a date, a list or a dict."""
    if isinstance(value, Typed):
        return _by_use(name, str(value), cypher, store)
    if isinstance(value, Run):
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


def _by_use(name: str, text: str, cypher: str, store: Store) -> Any:
    kind = _kind_needed(name, cypher, store)

    def read(item: str) -> Any:
        try:
            return _READERS[kind](item) if kind in _READERS else as_json(item)
        except ValueError:
            raise QueryError(f"${name} must be a {kind.lower()}, not {item!r}.") from None

    if not re.search(rf"\b(?:IN|UNWIND)\s*\${name}\b", cypher_text.code(cypher), re.IGNORECASE):
        return read(text)
    if isinstance(items := as_json(text, str if kind in _READERS else None), list):
        return [
            read(item) if kind in _READERS and isinstance(item, str) else item for item in items
        ]
    return [read(text)]


def _kind_needed(name: str, cypher: str, store: Store) -> str:
    """The Cypher type that a parameter's use calls for. Empty if that does not show."""
    code, parameter = cypher_text.code(cypher), rf"\${name}\b"

    def follows(pattern: str) -> bool:
        return bool(re.search(rf"{pattern}\s*{parameter}", code, re.IGNORECASE))

    def meets(functions: str) -> bool:
        call = rf"\b(?:{functions})\s*\((?:[^()]|\([^()]*\))*\)"
        return follows(rf"{call}\s*{_COMPARISON}") or bool(
            re.search(rf"{parameter}\s*{_COMPARISON}\s*{call}", code, re.IGNORECASE)
        )

    if meets(_GIVE_TEXT) or follows(r"(?:CONTAINS|(?:STARTS|ENDS)\s+WITH|=~)"):
        return "STRING"
    if meets(_GIVE_NUMBERS) or follows(r"\b(?:LIMIT|SKIP)"):
        return "NUMBER"
    named = cypher_patterns.labels_and_types(cypher)
    is_about_ours = not {SHARED_LABEL, *LABELS}.isdisjoint(named)
    compared = list(_compared_properties(parameter, cypher))
    for labels, key in compared:
        if store.users_graph and SHARED_LABEL not in (words := labels or named * is_about_ours):
            kinds = {
                "NUMBER" if kind in ("INTEGER", "FLOAT") else kind
                for word in words or [""]
                for kind in store.users_graph.types_of(word, key)
            }
            if kinds:
                return kinds.pop() if len(kinds) == 1 else ""
    for kind, keys in ("STRING", _TEXT), ("NUMBER", _NUMBER):
        if any(re.fullmatch(keys, key) for _, key in compared):
            return kind
    # With nothing else to go by, a name like one of our properties stands for that property.
    names = _TEXT if is_about_ours or not named else "dataset|run"
    return "STRING" if re.fullmatch(rf"(?:\w+_)?(?:{names})", name) else ""


def _compared_properties(parameter: str, cypher: str) -> Iterator[tuple[list[str], str]]:
    """Each property that a parameter is compared with, after its owner's labels or types."""
    code, literals = cypher_text.with_literals_hidden(cypher)
    labels, names_in = cypher_patterns.LABELS, cypher_patterns.names_in
    owner = rf"(\w+)\.({_NAME})"
    conditions = rf"{owner}[\s)]*{_COMPARISON}\s*{parameter}|{parameter}\s*{_COMPARISON}\s*{owner}"
    for found in re.finditer(conditions, code, re.IGNORECASE):
        variable, key = filter(None, found.groups())
        declared = " ".join(re.findall(rf"[(\[]\s*{variable}\s*({labels})", code))
        yield names_in(declared, literals), names_in(key, literals)[0]
    in_pattern = rf"({labels})?\s*\{{(?:[^{{}}]*,)?\s*({_NAME})\s*:\s*{parameter}"
    for declared, key in re.findall(in_pattern, code):
        yield names_in(declared, literals), names_in(key, literals)[0]


def _number(text: str) -> float:
    with suppress(ValueError):
        return int(text)
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _zoned(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _boolean(text: str) -> bool:
    return bool(["false", "true"].index(text.lower()))


_READERS: dict[str, Callable[[str], Any]] = {
    "STRING": str,
    "NUMBER": _number,
    "BOOLEAN": _boolean,
    "DATE": date.fromisoformat,
    "LOCAL DATETIME": datetime.fromisoformat,
    "ZONED DATETIME": _zoned,
}
