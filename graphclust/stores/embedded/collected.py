"""Makes ``x IN`` a collected list take linear time and memory.

kglite copies a list into each row that a later MATCH makes of the list's own row. If there is only
one such row, the list is worked out first and passed as a parameter, which kglite hashes once.
"""

import re
from collections.abc import Callable
from typing import Any

from graphclust.stores import cypher_text

_SPREADS_ROWS = re.compile(r"(?<![.:$])\b(?:(?:OPTIONAL\s+)?MATCH|UNWIND|CALL)\b", re.IGNORECASE)
_CONDITION = r"(\b(?:WHERE|AND|X?OR|NOT|WHEN|RETURN)\b[\s(]*)"

Answer = Callable[[str, dict[str, Any]], list[list[Any]]]


def with_lists_as_parameters(code: str, answer: Answer) -> tuple[str, dict[str, Any]]:
    """The query, and the parameters that it gained. ``answer`` runs the start of a query."""
    lists: dict[str, Any] = {}
    if re.search(r"\b(?:UNION|rand\w*)\b|\bRETURN\s+(?:DISTINCT\s+)?\*", code, re.IGNORECASE):
        return code, lists
    for name in cypher_text.collected_lists(code):
        named = re.search(rf"(?i:\bAS)\s+{name}\b", code)
        spread = named and _SPREADS_ROWS.search(cypher_text.outside_brackets(code), named.end())
        if not spread or not _is_only_searched(name, code[spread.start() :]):
            continue
        start, rest = code[: spread.start()], code[spread.start() :]
        match answer(f"{start} RETURN {name} LIMIT 2", lists):
            case [[list(items)]] if all(type(item) in (str, int, float, bool) for item in items):
                pass
            case [[list(items)]] if all(type(item) is dict and "labels" in item for item in items):
                items = [node["properties"]["id"] for node in items]
                rest, n = re.subn(rf"(?i){_CONDITION}(\w+)(?=\s+IN\s+{name}\b)", r"\1id(\2)", rest)
                if n != len(re.findall(rf"(?i:\bIN)\s+{name}\b", rest)):
                    continue
            case _:
                continue
        lists[f"_{name}"] = items
        code = f"{start} WITH *, 0 AS {name} " + re.sub(_search_in(name), rf"\1$_{name}", rest)
    return code, lists


def _search_in(name: str) -> str:
    return rf"((?i:\bIN\s+|\bsize\s*\(\s*)){name}\b(?!\s*\[)"


def _is_only_searched(name: str, code: str) -> bool:
    """Whether the list is searched, and otherwise only measured or handed on by WITH."""
    rest, n_searches = re.subn(_search_in(name), r"\1[]", code)
    clauses = list(cypher_text.item_lists(rest))[:-1]
    n_handed_on = sum(rest[a:b] == name for clause in clauses for a, b in clause.items)
    return n_searches > 0 and len(re.findall(rf"(?<![.:$\w]){name}\b", rest)) == n_handed_on
