"""Where kglite 0.21 departs from Cypher without a word. Each case is rewritten, or refused.

tests/stores/test_both_engines.py has a query for each, which fails once the engine gets it right.
The rules see a query whose string literals are hidden, so that no text can pass for Cypher.
"""

import re
from collections.abc import Collection, Iterable
from functools import partial
from typing import Any

from graphclust.errors import QueryError
from graphclust.stores import cypher_text
from graphclust.stores.cypher_text import operand_end, replace_calls

# These move a WHERE above the WITH that gives one of its variables a new meaning.
FAULTY_PASSES = ["hoist_with_where"]
# The column of nulls that nodes take their title from. Else `name` and `title` give the id.
TITLE = "no title"

# What kglite adds to a node's properties.
_PHANTOM_KEYS = ("title", "type")

_AGGREGATE = "count|sum|avg|min|max|collect|stDev|percentileCont|percentileDisc"
_AGGREGATES = set(_AGGREGATE.lower().split("|"))
_PHANTOM = "type|label|node_type|connection_type|start|start_id|end|end_id"
_MOMENT = r"\b(?:date|(?:local)?(?:date)?time)\s*\([^()]*\)(?!\s*\.)"
_TEXT = r"(?:'\d+'|\w+\.(?:value|values|key|name|attribute|description|created)\b)"
_SIMPLE = r"-?[\w$.']+"

# What a pattern stands for, and what to write instead.
_REFUSED = {
    r"\.tids\b": ("tids", "Use --records, or cluster.tids in Python."),
    r";\s*\S": ("several statements", "Run them one at a time."),
    r"\bCALL\s+[\w`]|\bLOAD\s+CSV\b|\bFORMAT\s+CSV\b"
    r"|\b(?!char_length)\w*(?:degree|[a-z]_[a-z]\w*)\s*\(": (
        "procedures, files or functions of kglite's own",
        "Use MATCH, COUNT { … } and Cypher's functions.",
    ),
    r"\bRETURN\b[^{}]*\bLIMIT\s+[\w$]+\s+(?:ORDER\s+BY|SKIP)\b": (
        "a sort after a limit",
        "Write ORDER BY, then SKIP, then LIMIT.",
    ),
    r"\bduration\.between\b": ("duration.between", "Use duration.inDays or duration.inMonths."),
    rf"{_MOMENT}\s*[<>=]+\s*{_TEXT}|{_TEXT}\s*[<>=]+\s*{_MOMENT}": (
        "a time compared with text",
        "Convert the text too, as in datetime(r.created).",
    ),
    rf"{_TEXT}\s*[-*/%]|(?:[-*/%]|\b(?:sum|avg|stDev)\s*\((?:DISTINCT)?)\s*{_TEXT}": (
        "arithmetic on text",
        "Use toFloat() first.",
    ),
    r"shortestPaths?\s*\((?:(?!\b(?:WITH|RETURN|MATCH)\b).)*\bWHERE\b"
    r"(?:(?!\b(?:WITH|RETURN|MATCH)\b).)*\b(?:length|nodes|relationships|all|any|none|size)\s*\(": (
        "a condition on a shortest path",
        "Use MATCH p = (a)-[*..3]-(b) WHERE … RETURN min(length(p)).",
    ),
}
# What only the data can show. The query calls a function of this name, which kglite lacks.
_REFUSED_WHEN_MET = {
    "refuse_zero": ("a division by zero", "Write CASE WHEN b <> 0 THEN a / b END."),
    "refuse_text": ("a sum or a mean of text", "Use toFloat() first."),
    "refuse_list": ("split() at a list", "Use replace() to make the separators one."),
    "refuse_properties": ("properties() of a relationship", "Return it whole, or use {a: r.a}."),
    "refuse_mixed": ("groups of 1 beside 1.0", "Give the expression one type, with toFloat()."),
    "refuse_mode": ("round() with a mode", "Use floor() or ceil()."),
}
_NUMBER = "CASE WHEN _x IS :: STRING NOT NULL THEN refuse_text() ELSE _x END"
_WHOLE = (
    "CASE WHEN _x IS :: FLOAT THEN CASE WHEN _x % 1 = 0 THEN toInteger(_x) ELSE _x END ELSE _x END"
)
_LOG = "CASE WHEN _x = 0 THEN toFloat('-inf') WHEN _x < 0 THEN toFloat('nan') ELSE %s(_x) END"
_FLOAT = "[+-]?(NaN|Infinity|[0-9.]+([eE][+-]?[0-9]+)?)"
# By name and number of arguments. In a template, _x is the first argument, worked out once.
_FUNCTIONS = {
    ("round", 1): "floor({0} + 0.5)",
    # Half up on the decimal digits: 1.005 is just under its tie in binary.
    (
        "round",
        2,
    ): "CASE WHEN {1} = 0 THEN floor(_x + 0.5) ELSE [_k IN [floor(abs(_x) * 10^({1}))] | "
    "sign(_x) * (_k + toInteger(abs(_x) >= (_k + 0.5) / 10^({1}))) / 10^({1})][0] + 0.0 END",
    ("round", 3): "refuse_mode()",
    ("sqrt", 1): "CASE WHEN _x < 0 THEN toFloat('nan') ELSE sqrt(_x) END",
    ("log", 1): _LOG % "log",
    ("log10", 1): _LOG % "log10",
    ("tofloat", 1): f"CASE WHEN NOT _x IS :: STRING THEN toFloat(_x) WHEN trim(_x) =~ '{_FLOAT}' "
    f"THEN toFloat(trim(_x)) WHEN trim(_x) =~ '{_FLOAT}[fFdD]' "
    "THEN toFloat(left(trim(_x), size(trim(_x)) - 1)) END",
    # Text in square brackets would be taken for a list.
    ("reverse", 1): "CASE WHEN _x IS :: STRING THEN substring(reverse(_x + '.'), 1) "
    "ELSE reverse(_x) END",
    ("split", 2): "split({0}, CASE WHEN ({1}) IS :: STRING THEN {1} ELSE refuse_list() END)",
    ("keys", 1): f"[_k IN keys(_x) WHERE _x IS :: MAP OR NOT _k IN {list(_PHANTOM_KEYS)}]",
    ("properties", 1): "CASE WHEN _x IS :: RELATIONSHIP NOT NULL THEN refuse_properties() "
    "ELSE properties(_x) END",
    ("e", 1): "exp(1)",
    ("isnan", 1): "(toLower(toString({0})) = 'nan')",
    ("isempty", 1): "(size(CASE WHEN _x IS :: MAP THEN keys(_x) ELSE _x END) = 0)",
    ("nullif", 2): "CASE WHEN _x = ({1}) THEN null ELSE _x END",
    ("char_length", 1): "size({0})",
    ("stdev", 1): "coalesce(stDev({0}), 0.0 * min({0}))",
    ("percentilecont", 2): "percentile_cont({0}, {1})",
    ("percentiledisc", 2): "percentile_disc({0}, {1})",
}


def rewritten(code: str) -> str:
    """A query that kglite answers as Cypher would answer ``code``."""
    for pattern, (what, remedy) in _REFUSED.items():
        if re.search(pattern, code, re.IGNORECASE | re.DOTALL):
            raise refusal(what, remedy)
    _refuse_phantom_properties(code)
    for rewrite in (
        _named_columns,
        _map_projections,
        _own_list_variables,
        _chains,
        _node_order,
        _ordered_groups,
        _unwound_text,
        _aggregates_in_case,
    ):
        code = rewrite(code)
    call = partial(_call, set.union(*cypher_text.variables(code)))
    return replace_calls(_divisors(code), {name for name, _ in _FUNCTIONS} | _AGGREGATES, call)


def refusal(what: str, remedy: str) -> QueryError:
    return QueryError(f"The embedded store cannot answer {what}. {remedy}")


def refusal_in(message: str) -> QueryError | None:
    """The refusal that an error of kglite's stands for, if it is one."""
    found = (reason for name, reason in _REFUSED_WHEN_MET.items() if f"function: {name}" in message)
    return next((refusal(*reason) for reason in found), None)


def without_phantoms(mapping: dict[str, Any]) -> dict[str, Any]:
    """A node's properties without the keys that kglite adds. Other maps stay as they are."""
    is_node = "id" in mapping and "type" in mapping and mapping.get("title", "") is None
    return {key: each for key, each in mapping.items() if not (is_node and key in _PHANTOM_KEYS)}


def check_groups(code: str, rows: list[list[Any]]) -> None:
    """DISTINCT and grouping keep 1 and 1.0 apart. Refuse an answer in which that shows."""
    if re.search(rf"\b(?:DISTINCT|UNION)\b|\b(?:{_AGGREGATE})\s*\(", code, re.IGNORECASE):
        for column in zip(*rows, strict=True):
            if {x for x in column if type(x) is int} & {x for x in column if type(x) is float}:
                raise refusal(*_REFUSED_WHEN_MET["refuse_mixed"])


def quote_for(characters: Iterable[str]) -> str:
    """What to spell a double quote with, given those of ``!#`` that some text holds.

    kglite takes the text ``["a"]`` to equal ``a``. With a neighbour of the quote in its place, no
    text looks like that, and all keep their length and their order.
    """
    for stand_in in sorted({"!", "#"}.difference(characters)):
        return stand_in
    raise refusal(
        'on text such as ["a"] beside text with both ! and #', "Query it in Neo4j, or use pandas."
    )


def _refuse_phantom_properties(code: str) -> None:
    """kglite makes these up. Only a map that the query builds can really have one."""
    nodes, relationships = cypher_text.variables(code)
    own_keys = re.findall(r"[{,]\s*(\w+)\s*:", code)
    for owner, key in re.findall(rf"(\w*)\s*\.({_PHANTOM}|id)\b(?!\s*\()", code):
        is_made_up = owner in nodes or key not in own_keys
        if owner in relationships or (key != "id" and is_made_up):
            raise refusal(f"the property {key}, which nothing has", "Use labels() or type().")
    if re.search(rf"\(\s*\w*\s*:[\w:\s]+\{{[^{{}}]*\b(?:{_PHANTOM})\s*:", code):
        raise refusal("a property that nothing has", "Match on a label.")


def _named_columns(code: str) -> str:
    """kglite may give two different expressions one name, and sorts only by a column's name."""
    for start, end in reversed(cypher_text.in_braces(code)):
        code = code[:start] + _named_columns(code[start:end]) + code[end:]
    for clause in reversed(list(cypher_text.item_lists(code))):
        edits, names = [], {}
        for number, (start, end) in enumerate(clause.items):
            expression, *alias = re.split(r"\s*\bAS\s+(?=[\w`]+$)", code[start:end], flags=re.I)
            if not re.fullmatch(r"[\w*`]+", expression):
                names[expression] = alias[0] if alias else f"_column{number}"
                edits += [] if alias else [(end, end, f" AS _column{number}")]
        for start, end in clause.sort_keys:
            edits.append((start, end, cypher_text.with_names(code[start:end], names)))
        for start, end, text in reversed(edits):
            code = code[:start] + text + code[end:]
    return code


def _own_list_variables(code: str) -> str:
    """In ``[v IN collect(v) | v.value]``, ``v`` would stay the node that a pattern bound."""
    opening = r"(?:\[|\b(?:all|any|none|single)\s*\(|\breduce\s*\([^,]*,)\s*(\w+)\s+IN\b"
    for found in reversed(list(re.finditer(opening, code, re.IGNORECASE))):
        inside = cypher_text.up_to_closing(code[found.end() :])
        if body := re.search(r"\||\bWHERE\b", cypher_text.outside_brackets(inside), re.IGNORECASE):
            start, end = found.end() + body.end(), found.end() + len(inside)
            name = f"_{found[1]}{found.start()}"
            key_or_use = rf"([{{,]\s*{found[1]}\s*:)|(?<![.$\w]){found[1]}\b(?!\s*\()"
            pieces = re.split(key_or_use, code[start:end])
            scope = "".join(name if piece is None else piece for piece in pieces)
            code = code[: found.start(1)] + name + code[found.end(1) : start] + scope + code[end:]
    return code


def _map_projections(code: str) -> str:
    """``x {.a}`` would be null, unless ``x`` is a node that only a pattern binds."""
    named = re.findall(r"\bAS\s+(\w+)|(\w+)(?=\s+IN\b)", code, re.IGNORECASE)
    values = cypher_text.variables(code)[1].union(*named)
    for found in reversed(list(re.finditer(r"(?<![.:$\w])(\w+)\s*\{", code))):
        owner, inside = found[1], cypher_text.up_to_closing(code[found.end() :])
        is_pattern = re.search(r"[(\[]\s*$", code[: found.start()]) and not re.search(
            r"(?:^|,)\s*\.[^\d]", cypher_text.outside_brackets(inside)
        )
        if owner not in values or is_pattern:
            continue
        entries = [
            re.sub(r"^\.([\w`]+)$", rf"\1: {owner}.\1", re.sub(r"^(\w+)$", r"\1: \1", entry))
            for entry in cypher_text.comma_separated(inside)
        ]
        if entries == [".*"]:
            literal = f"properties({owner})"
        elif ".*" in entries:
            raise refusal(f"{owner} {{.*, …}}", "Name each property.")
        else:
            literal = f"CASE WHEN {owner} IS NOT NULL THEN {{{', '.join(entries)}}} END"
        code = code[: found.start()] + literal + code[found.end() + len(inside) + 1 :]
    return code


def _chains(code: str) -> str:
    """``1 < x < 9``, which kglite cannot parse."""
    chain = rf"({_SIMPLE})\s*([<>]=?)\s*({_SIMPLE})\s*([<>]=?)\s*({_SIMPLE})"
    alone = (
        rf"([(,|]\s*|\b(?:WHERE|AND|X?OR|NOT|WHEN|RETURN)\s+){chain}(?=\s*(?:[),\]}}|;]|$)|\s+\w)"
    )
    return re.sub(alone, r"\1(\2 \3 \4 AND \4 \5 \6)", code, flags=re.IGNORECASE)


def _node_order(code: str) -> str:
    """``a < b`` on two nodes, the usual way to get each pair once, would be null."""
    node = "|".join(cypher_text.variables(code)[0]) or "(?!)"
    return re.sub(rf"(?<![.\w])({node})\s*([<>]=?)\s*({node})\b(?![.(])", r"id(\1) \2 id(\3)", code)


def _ordered_groups(code: str) -> str:
    """Grouped by a bare property, ``collect`` would lose the order that its rows came in."""
    if not re.search(r"\bORDER\s+BY\b.*\bcollect\s*\(", code, re.IGNORECASE | re.DOTALL):
        return code
    item = (
        r"(\b(?:WITH|RETURN|DISTINCT)\s+|,\s*)([\w`]+\.[\w`]+|\(\w+\.\w+\))"
        r"(?=\s*(?:[,;}]|$|\b(?:AS|ORDER|SKIP|LIMIT|UNION)\b))"
    )
    return re.sub(item, r"\1coalesce(\2)", code, flags=re.IGNORECASE)


def _unwound_text(code: str) -> str:
    """Text in square brackets would be unwound as a list."""
    as_list = r"\1CASE WHEN \2 IS :: STRING NOT NULL THEN [\2] ELSE \2 END"
    # A list that CASE reads would be copied into each row.
    no_list = "".join(rf"(?!{name}\s)" for name in cypher_text.collected_lists(code))
    return re.sub(rf"(?i)(\bUNWIND\s+){no_list}({_SIMPLE})(?=\s+AS\b)", as_list, code)


def _aggregates_in_case(code: str) -> str:
    """kglite refuses an aggregate inside CASE or reduce, but not in a list that they read."""
    for found in reversed(
        list(re.finditer(r"(?<![.:$])\b(?:CASE\b|reduce\s*\()", code, re.IGNORECASE))
    ):
        start, end = found.start(), operand_end(code, found.start())
        aggregates: list[str] = []

        def hoisted(name: str, arguments: list[str], into: list[str] = aggregates) -> str:
            into.append(f"{name}({', '.join(arguments)})")
            return f"_all[{len(into) - 1}]"

        case = replace_calls(code[start:end], _AGGREGATES, hoisted)
        if aggregates:
            code = f"{code[:start]}[_all IN [[{', '.join(aggregates)}]] | {case}][0]{code[end:]}"
    return code


def _divisors(code: str) -> str:
    """A fraction divided by zero would be null."""
    for sign in reversed(list(re.finditer(r"[/%](?!\s*[1-9][\d.]*(?![\w^]))", code))):
        end = operand_end(code, sign.end())
        guarded = _with_x(code[sign.end() : end], "CASE WHEN _x = 0 THEN refuse_zero() ELSE _x END")
        code = f"{code[: sign.end()]} {guarded}{code[end:]}"
    return code


def _call(stored: Collection[str], name: str, arguments: list[str]) -> str:
    first, is_distinct = re.subn(r"^DISTINCT\b\s*", "", arguments[0], flags=re.IGNORECASE)
    # A node or a stored property has one type, which the text of the query shows.
    is_typed = first in stored or re.fullmatch(r"\w+\.\w+|\*", first)
    if name.lower() in ("sum", "avg", "stdev") and not is_typed:
        first = _with_x(first, _NUMBER)
    template = _FUNCTIONS.get((name.lower(), len(arguments)), "")
    given = [f"DISTINCT {first}" if is_distinct else first, *arguments[1:]]
    call = template.format(*given) if template else f"{name}({', '.join(given)})"
    if is_distinct and not is_typed:
        counts = f"count(DISTINCT {first}), count(DISTINCT {_with_x(first, _WHOLE)})"
        return _with_x(
            f"[{call}, {counts}]", "CASE WHEN _x[1] = _x[2] THEN _x[0] ELSE refuse_mixed() END"
        )
    return _with_x(first, call) if "_x" in template else call


def _with_x(value: str, expression: str) -> str:
    if re.fullmatch(r"\s*[\w.$]+\s*", value):
        return re.sub(r"\b_x\b", value, f"({expression})")
    return f"[_x IN [{value}] | {expression}][0]"
