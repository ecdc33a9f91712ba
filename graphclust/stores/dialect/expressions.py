"""Expressions that the engine gets wrong wherever they stand."""

import re

from graphclust.stores.dialect.syntax import refusal, replace_groups

_FRACTION = r"(?:\d\.\d+|\.(?:lift|share|overall|seconds))"
_REFUSED = {
    r"\bCALL\s*(\([\w\s,*]*\)\s*)?\{": (
        "CALL { … }",
        "Use WITH, with collect() to keep a group's rows together.",
    ),
    r"\b(all)?shortestPaths?\s*\(": (
        "shortestPath()",
        "Match p = (a)-[*..3]-(b), and return min(length(p)).",
    ),
    r"\.tids\b": (
        "a query for tids",
        "Load with --records and match MEMBER_OF or HAS, or use cluster.tids in Python.",
    ),
    r"\[\s*(\w+)\s+IN\b.*(\b\1\s*\.\.|\.\.\s*\1\b)": (
        "a slice by a loop's variable",
        "UNWIND the list instead.",
    ),
    rf"{_FRACTION}\s*%|%\s*[\w.]*{_FRACTION}": (
        "% on fractions",
        "Write x - y * floor(x / y) for x % y.",
    ),
}


def rewrite_expressions(text: str) -> str:
    for pattern, (what, remedy) in _REFUSED.items():
        if re.search(pattern, text, re.IGNORECASE | re.DOTALL):
            raise refusal(what, remedy)
    if _asks_id_of_listed_node(text):
        raise refusal("the id of a node in a list", "Collect the ids themselves: collect(n.id).")
    # A minus sign would bind to the node, not to its property.
    text = re.sub(r"-\s*([^\W\d]\w*(?:\.\w+)+)(?![\w.(\[])", r"-(\1)", text)
    # These would give whole numbers, which then divide as whole numbers.
    text = replace_groups(text, r"\b(ceil|floor)\s*\(", lambda start, x: f"toFloat({start}{x}))")
    # These would turn the text 'true' into a boolean.
    text = replace_groups(text, r"\bhead\s*\(", lambda _, items: f"({items})[0]")
    return replace_groups(text, r"\blast\s*\(", lambda _, items: f"({items})[-1]")


def _asks_id_of_listed_node(text: str) -> bool:
    """A node taken out of a list gives the engine's own number for its ``id``."""
    if not re.search(r"\bcollect\s*\(\s*(DISTINCT\s+)?\w+\s*\)|\bnodes\s*\(", text, re.IGNORECASE):
        return False
    declared = re.findall(r"(?:\w\(|[\[,])\s*(\w+)\s+IN\b|[)\]]\s*AS\s+(\w+)", text, re.IGNORECASE)
    taken = "|".join([r"\]", *(rf"\b{''.join(name)}" for name in declared)])
    return re.search(rf"(?:{taken})(?:\.id\b|\[')", text) is not None
