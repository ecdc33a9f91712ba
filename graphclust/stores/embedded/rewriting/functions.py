"""Cypher's functions, in the Cypher that gets the same answer from kglite."""

import re
from collections.abc import Callable

from graphclust.stores.embedded.rewriting import operators
from graphclust.stores.embedded.rewriting.defects import ADDED_KEYS, refusal, refuse
from graphclust.stores.embedded.rewriting.terms import (
    BOOLEAN,
    DURATION,
    FLOAT,
    INTEGER,
    LIST,
    MAP,
    NODE,
    NUMBER,
    RELATIONSHIP,
    STRING,
    Term,
    Types,
    both,
    case,
    checked,
    has,
    listed,
    once,
)

AGGREGATES = "count|sum|avg|min|max|collect|stdevp?|percentile(cont|disc)"
# Only these make a time: the store holds none, and a parameter is JSON.
MAKE_TIMES = "date|(local)?(date)?time|duration"
# A parameter: the ids of the nodes that have tids, which the engine never loads.
WITH_TIDS = "_with_tids"

_OF_NUMBERS = "avg|stdevp?|ceil|floor|round|sqrt|exp|log(10)?|a?(sin|cos|tan)"
_OF_TEXT = "toupper|tolower|[lr]?trim|left|right|substring|replace"
# kglite gives null for a first argument of another type, or takes text in brackets for a list.
_TAKES = {
    f"{_OF_NUMBERS}|sum|abs|sign|isnan|percentile(cont|disc)": (NUMBER | DURATION, "number"),
    f"{_OF_TEXT}|split": (STRING, "text"),
    "head|last|tail": (LIST, "list"),
}
_GIVES = {
    f"{_OF_NUMBERS}|tofloat|rand|pi|e": FLOAT,
    f"{_OF_TEXT}|tostring|type|elementid": STRING,
    "count|size|length|tointeger|id|sign": INTEGER,
    "collect|range|split|keys|labels|nodes|relationships|tail": LIST,
    "exists|isempty|isnan|toboolean": BOOLEAN,
    "percentile(cont|disc)": NUMBER,
    "startnode|endnode": NODE,
    "properties": MAP,
}
_KEEP_TYPES = "min|max|abs|coalesce|reverse|nullif"

_LOG = "CASE WHEN {0} = 0 THEN toFloat('-inf') WHEN {0} < 0 THEN toFloat('nan') ELSE %s({0}) END"
_FLOAT = "[+-]?(NaN|Infinity|[0-9.]+([eE][+-]?[0-9]+)?)"


def _to_float(x: Term) -> str:
    text = f"trim({x})"
    return case(
        (has(x, x.types - STRING), f"toFloat({x})"),
        (f"{text} =~ '{_FLOAT}'", f"toFloat({text})"),
        (f"{text} =~ '{_FLOAT}[fFdD]'", f"toFloat(left({text}, size({text}) - 1))"),
    )


def _keys(x: Term) -> str:
    own = f"[_k IN keys({x}) WHERE NOT _k IN {ADDED_KEYS}]"
    tids = f"[_k IN ['tids'] WHERE ${WITH_TIDS}[toString({x}.id)]]"
    branches = (f"{x} IS NULL", "null"), (operators.is_stored(x), f"{own} + {tids}")
    return case(*branches, otherwise=f"keys({x})")


# By name and number of arguments.
_REWRITTEN: dict[tuple[str, int], Callable[..., str]] = {
    ("round", 1): "floor({0} + 0.5)".format,
    # Half up on the decimal digits: 1.005 is just under its tie in binary.
    ("round", 2): "CASE WHEN {1} = 0 THEN floor({0} + 0.5) ELSE [_k IN [floor(abs({0}) * 10^({1}))]"
    " | sign({0}) * (_k + toInteger(abs({0}) >= (_k + 0.5) / 10^({1}))) / 10^({1})][0] + 0.0 "
    "END".format,
    ("round", 3): refuse("mode").format,
    ("sqrt", 1): "CASE WHEN {0} < 0 THEN toFloat('nan') ELSE sqrt({0}) END".format,
    ("log", 1): (_LOG % "log").format,
    ("log10", 1): (_LOG % "log10").format,
    ("tofloat", 1): _to_float,
    ("tostring", 1): operators.text_of,
    # Text in square brackets would be taken for a list.
    ("reverse", 1): lambda x: case(
        (has(x, STRING), f"substring(reverse({x} + '.'), 1)"), otherwise=f"reverse({x})"
    ),
    ("split", 2): lambda x, at: f"split({x}, {checked(at, STRING, refuse('separators'))})",
    ("keys", 1): _keys,
    # Neo4j lists labels as it first met them, and it meets the shared one first.
    ("labels", 1): "reverse(labels({0}))".format,
    ("id", 1): operators.identity,
    ("properties", 1): lambda x: case(
        (f"{x} IS NULL", "null"),
        (has(x, RELATIONSHIP), refuse("properties")),
        otherwise=f"properties({x})",
    ),
    ("e", 0): "exp(1)".format,
    ("isnan", 1): "(toLower(toString({0})) = 'nan')".format,
    ("isempty", 1): lambda x: f"(size({case((has(x, MAP), f'keys({x})'), otherwise=x)}) = 0)",
    ("char_length", 1): "size({0})".format,
}
_REWRITTEN_AGGREGATES = {
    "stdev": "coalesce(stDev({0}), 0.0 * min({0}))",
    "percentilecont": "percentile_cont({0})",
    "percentiledisc": "percentile_disc({0})",
}


def call(name: str, arguments: list[Term], *, is_distinct: bool, anything: Types) -> Term:
    """``anything`` is all the types that there can be in this query."""
    key = name.lower()
    if key == "duration.between":
        raise refusal("between")
    if re.fullmatch(r"\w*degree|(?!char(acter)?_length)\w+_\w+", key):
        raise refusal("procedure")
    for names, (types, complaint) in _TAKES.items():
        if arguments and re.fullmatch(names, key):
            arguments = [checked(arguments[0], types, refuse(complaint)), *arguments[1:]]
    if write := _REWRITTEN.get((key, len(arguments))):
        text = once(write, *arguments)
    else:
        given = "DISTINCT " * is_distinct + listed(arguments)
        text = _REWRITTEN_AGGREGATES.get(key, name + "({0})").format(given)
    if key.startswith("percentile") and len(arguments) == 2:
        text = _percentile(text, *arguments, is_between=key.endswith("cont"))
    if is_distinct and arguments and operators.may_mix(first := arguments[0]):
        counts = f"count(DISTINCT {first}), count(DISTINCT {once(operators.group_key, first)})"
        agreed = case(("_x[1] = _x[2]", "_x[0]"), otherwise=refuse("mixed"))
        text = f"[_x IN [[{text}, {counts}]] | {agreed}][0]"
    return Term(text, _types(key, arguments, anything))


def _percentile(text: str, x: Term, share: Term, *, is_between: bool) -> str:
    """One of the numbers themselves stays whole."""
    is_one = not is_between or f"({share} * (_x[2] - 1)) % 1 = 0"
    whole = case((both(is_one, "_x[1] IS :: INTEGER"), "toInteger(_x[0])"), otherwise="_x[0]")
    return f"[_x IN [[{text}, sum({x}), count({x})]] | {whole}][0]"


def _types(key: str, arguments: list[Term], anything: Types) -> Types:
    given = frozenset().union(*(each.types for each in arguments))
    if key in ("sum", "avg"):  # A sum of no fractions is a whole 0.
        return given | INTEGER if key == "sum" else FLOAT | given & DURATION
    if re.fullmatch(_KEEP_TYPES, key):
        return given
    return next((types for names, types in _GIVES.items() if re.fullmatch(names, key)), anything)
