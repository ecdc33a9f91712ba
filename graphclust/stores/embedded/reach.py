"""Which nodes and relationships a query can reach, told from its text. In doubt, all of them."""

import re
from collections.abc import Collection, Iterator

from graphclust.stores import cypher_text
from graphclust.stores.base import SHARED_LABEL

# A label, or a type with the labels of its source and target.
Kind = tuple[str, ...]

_INSIDE_NODE = r"\s*(?:\w+|`\s*`)?\s*(?P<labels>(?:[:&|]\s*\w+\s*)*)(?:\{[^{}]*\})?\s*"
_UNTYPED = re.compile(r"\)\s*(?P<left><?)\s*-\s*(?:\[\s*(?:\w+|`\s*`)?\s*(?P<rest>[^:\s\w`])|-)")
_NODE_BEFORE = re.compile(rf"\({_INSIDE_NODE}\)$")
_NODE_AFTER = re.compile(rf"[^-]*-\s*(?P<right>>?)\s*(?:\({_INSIDE_NODE}\))?")
# A node that starts a pattern. A bracketed variable in an expression passes for one too.
_FIRST_NODE = re.compile(
    rf"(?:\bMATCH\b(?:[\w\s](?!RETURN|WITH))*?|[,={{(])\s*\((?={_INSIDE_NODE}(?:\)(?!\s*<?\s*-)|WHERE\b))",
    re.IGNORECASE,
)
# Labels or types that are negated, wild or passed in, and paths that may have no relationship.
_OPEN_ENDED = re.compile(
    r"[(\[]\s*(?:\w+|`\s*`)?\s*(?:IS\s|:[\s\w:&|]*[!%$(`])|\*\s*0|\{\s*0?\s*,|\{\s*0\s*\}|[->]\s*\*"
    r"|[->]\s*\([^()]*\)[^()]*\)\s*\*",
    re.IGNORECASE,
)


def reachable(cypher: str, kinds: Collection[Kind]) -> set[Kind]:
    """The kinds that the answer may depend on."""
    code = cypher_text.code(cypher)
    if _OPEN_ENDED.search(code):
        return set(kinds)
    named = set(re.findall(r"\w+", code))
    types = {kind for kind in kinds if len(kind) > 1 and kind[0] in named}
    for ends in _untyped_ends(code):
        types |= {kind for kind in kinds if len(kind) > 1 and _may_join(kind, *ends)}
    if any(not _labels(node["labels"]) for node in _FIRST_NODE.finditer(code)):
        return types | {kind for kind in kinds if len(kind) == 1}
    labels = named.union(*(kind[1:] for kind in types))
    return types | {kind for kind in kinds if len(kind) == 1 and kind[0] in labels}


def _untyped_ends(code: str) -> Iterator[tuple[set[str], set[str]]]:
    """The labels that a relationship without a type may start and end at. Empty means any."""
    for found in _UNTYPED.finditer(code):
        before = _NODE_BEFORE.search(code, 0, found.start() + 1)
        after = _NODE_AFTER.match(code, found.end() - 1)
        if found["rest"] not in (None, "]") or not after:  # several hops, or more than a name
            yield set(), set()
            continue
        left, right = (_labels(node["labels"] if node else "") for node in (before, after))
        if after["labels"] is None:  # a quantifier follows
            left = set()
        if not found["left"] or after["right"]:
            yield left, right
        if found["left"] or not after["right"]:
            yield right, left


def _labels(expression: str | None) -> set[str]:
    """The labels of which a node must have one. The shared label narrows nothing."""
    names = set(re.findall(r"\w+", expression or ""))
    return set() if SHARED_LABEL in names and "|" in (expression or "") else names - {SHARED_LABEL}


def _may_join(kind: Kind, sources: set[str], targets: set[str]) -> bool:
    _, source, target = kind
    return (not sources or source in sources) and (not targets or target in targets)
