"""What the embedded store refuses, and the defects of kglite's that no rewriting reaches."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from graphclust.errors import QueryError

# These move a WHERE above the WITH that gives one of its variables a new meaning.
FAULTY_PASSES = ["hoist_with_where"]
# Without a most, kglite stops at 10 hops. No path in memory is as long as this.
ALL_HOPS = 2**31 - 1
# allShortestPaths gives no more for a pair of nodes, and does not say so.
MOST_SHORTEST_PATHS = 256
# What kglite adds to a node's properties, and what it makes up when asked for by name.
ADDED_KEYS = ["title", "type"]
MADE_UP_KEYS = ["type", "label", "node_type", "connection_type"]
MADE_UP_KEYS += ["start", "start_id", "end", "end_id"]

# What is refused, and what to write instead.
_REFUSED = {
    "tids": ("tids", "Use --records, or cluster.tids in Python."),
    "statements": ("several statements", "Run them one at a time."),
    "procedure": (
        "procedures, files or functions of kglite's own",
        "Use MATCH, COUNT { … } and Cypher's functions.",
    ),
    "sort": ("a sort after a limit", "Write ORDER BY, then SKIP, then LIMIT."),
    "between": ("duration.between", "Use duration.inDays or duration.inMonths."),
    "shortest": (
        "a condition on a shortest path",
        "Use MATCH p = (a)-[*..3]-(b) WHERE … RETURN min(length(p)).",
    ),
    "paths": (
        f"allShortestPaths for a pair with {MOST_SHORTEST_PATHS} or more",
        "Take the length from shortestPath, then match that many hops, as in (a)-[*3]-(b).",
    ),
    "inline": ("a property in a pattern that reads the same pattern", "Put it in WHERE."),
    "grouping": ("an aggregate beside what is not grouped by", "Give each part its own column."),
    "large": ("a written float beside a whole number past 2^53", "Convert one of them."),
    "zero": ("a division by zero", "Write CASE WHEN b <> 0 THEN a / b END."),
    "number": ("arithmetic on text, or on anything but numbers", "Use toFloat() first."),
    "text": ("a function of text on anything but text", "Use toString() first."),
    "list": ("a function of lists on anything but a list", "Use split() to make one of text."),
    "condition": ("a condition that is neither true nor false", "Compare it with something."),
    "string": ("toString() of a list, a map or a node", "Convert each of its parts."),
    "parts": ("this comparison of lists, maps or paths", "Compare their parts."),
    "regex": (
        "this regular expression as Java would",
        "Write it out, without look-around, back-references, nested sets or flags but (?isu).",
    ),
    "separators": ("split() at a list", "Use replace() to make the separators one."),
    "properties": ("properties() of a relationship", "Return it whole, or use {a: r.a}."),
    "star": ("x {.*, …} unless a pattern binds the node x", "Name each property."),
    "mixed": ("DISTINCT of 1 and 1.0 in an aggregate", "Use WITH DISTINCT first, or one type."),
    "mode": ("round() with a mode", "Use floor() or ceil()."),
}
# These say that the graph lacks something, as it may in Neo4j too. The answer is still whole.
_HARMLESS = re.compile(
    r"which no .* has|unknown (node label|relationship type)|matches no edges", re.DOTALL
)


def refusal(name: str) -> QueryError:
    return QueryError("The embedded store cannot answer {}. {}".format(*_REFUSED[name]))


def refuse(name: str) -> str:
    """Cypher that stops a query when it is reached: a call of a function that kglite lacks."""
    assert name in _REFUSED
    return f"refuse_{name}()"


def refusal_in(message: str) -> QueryError | None:
    """The refusal that an error of kglite's stands for, if it is one."""
    found = re.search(r"function: refuse_(\w+)", message)
    return refusal(found[1]) if found else None


def check_warnings(warnings: Iterable[str]) -> None:
    """Any warning but those known to be harmless may mean that the answer was cut."""
    for warning in warnings:
        if not _HARMLESS.search(warning):
            raise QueryError(f"The embedded store cannot vouch for this answer: {warning}")


def without_phantoms(mapping: dict[str, Any]) -> dict[str, Any]:
    """A node's properties without the keys that kglite adds. Other maps stay as they are."""
    is_node = "id" in mapping and "type" in mapping and mapping.get("title", "") is None
    return {key: each for key, each in mapping.items() if not (is_node and key in ADDED_KEYS)}


def quote_for(marks: Collection[str]) -> str:
    """What to spell a double quote with, given those of ``["``, ``!`` and ``#`` that texts hold.

    kglite takes the text ``["a"]`` to equal ``a``. With a neighbour of the quote in its place, no
    text looks like that, and all keep their length and their order.
    """
    if '["' not in marks:
        return '"'
    for stand_in in sorted({"!", "#"}.difference(marks)):
        return stand_in
    raise QueryError(
        'The embedded store cannot answer on text such as ["a"] beside text with both ! and #. '
        "Query it in Neo4j, or use pandas."
    )
