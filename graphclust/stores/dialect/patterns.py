"""Patterns that the engine gets wrong: mostly, it passes over the properties written in them."""

import re
from dataclasses import dataclass, replace
from itertools import combinations

from graphclust.stores.dialect.syntax import (
    Clause,
    Names,
    refusal,
    split,
    variables,
)

_INSIDE = r"\s*(\w*)\s*((?::[\w\s:|]+)?)(\*[\d.\s]*)?(?:\{([^{}]*)\}\s*)?"
_ELEMENT = re.compile(rf"([(\[]){_INSIDE}[)\]]")
_NODE = rf"\({_INSIDE}\)"
PATH = rf"{_NODE}(?:\s*<?-\s*(?:\[{_INSIDE}\])?\s*->?\s*{_NODE})+"
_PLAIN_VALUE = re.compile(r"'\d+'|\$\w+|\d+")


@dataclass
class Element:
    """A node or relationship in a pattern."""

    bracket: str
    name: str
    labels: str
    length: str
    properties: list[tuple[str, str]]

    def __str__(self) -> str:
        pairs = ", ".join(f"{key}: {value}" for key, value in self.properties)
        inside = f"{self.name}{self.labels}{self.length}{f' {{{pairs}}}' if pairs else ''}"
        return f"({inside})" if self.bracket == "(" else f"[{inside}]"

    @property
    def types(self) -> set[str]:
        return set(re.findall(r"\w+", self.labels))


class Pattern:
    """A pattern whose elements can be changed, and the conditions that go with it."""

    def __init__(self, text: str, where: str, names: Names) -> None:
        self._names = names
        self._text = re.sub(r"(?<=\))(\s*<?-)(?=->?\s*\()", r"\1[]", text)
        self.conditions = [f"({where})"] if where else []
        self.elements = [_element(found) for found in _ELEMENT.finditer(self._text)]
        self.nodes = [each for each in self.elements if each.bracket == "("]
        self.relationships = [each for each in self.elements if each.bracket == "["]

    def __str__(self) -> str:
        elements = iter(self.elements)
        return _ELEMENT.sub(lambda _: str(next(elements)), self._text)

    @property
    def where(self) -> str:
        return " AND ".join(self.conditions)

    @property
    def is_one_step(self) -> bool:
        """Whether it is two nodes and one relationship between them."""
        return len(self.nodes) == 2 and [link.length for link in self.relationships] == [""]

    def name(self, element: Element) -> str:
        element.name = element.name or self._names.fresh()
        return element.name

    def move_to_where(self, element: Element) -> None:
        if element.length and element.properties:
            raise refusal(
                "properties on a relationship of variable length",
                "Name the path p, and add WHERE all(r IN relationships(p) WHERE r.run = $run).",
            )
        self.conditions += [f"{self.name(element)}.{k} = ({v})" for k, v in element.properties]
        element.properties = []


def rewrite_match(clause: Clause, bound: set[str], names: Names) -> Clause:
    pattern = Pattern(clause.body, clause.where, names)
    is_optional = clause.keyword == "OPTIONAL MATCH"
    for element in pattern.elements:
        is_plain = all(_PLAIN_VALUE.fullmatch(value) for _, value in element.properties)
        if is_optional or element.length or not is_plain:
            pattern.move_to_where(element)
    if is_optional:
        _rewrite_optional(pattern, bound)
    else:
        _keep_relationships_apart(pattern)
    return replace(clause, body=str(pattern), where=pattern.where)


def _element(found: re.Match[str]) -> Element:
    bracket, name, labels, length, properties = found.groups("")
    pairs = [pair.partition(":") for pair in split(properties) if pair]
    return Element(bracket, name, labels, length, [(k.strip(), v.strip()) for k, _, v in pairs])


def _rewrite_optional(pattern: Pattern, bound: set[str]) -> None:
    """Let through only the shapes that are known to come out right."""
    new = {node.name for node in pattern.nodes if node.name not in bound}
    if len(pattern.nodes) == 1:
        return
    is_anchored = any(node.name in bound for node in pattern.nodes)
    if not (pattern.is_one_step and is_anchored):
        raise refusal(
            "an OPTIONAL MATCH of this shape",
            "Make each OPTIONAL MATCH one step from a node that is matched already.",
        )
    [link] = pattern.relationships
    # Only LINKED joins two nodes more than once. Left unnamed, or filtered, it counts once.
    may_repeat = "LINKED" in link.types or not link.types
    tested = variables(pattern.where)
    if pattern.where and (may_repeat or link.name in tested or not tested & new):
        raise refusal(
            "an OPTIONAL MATCH with this condition",
            "Use a plain MATCH, or COUNT { (a)-[r:LINKED]-(b) WHERE … }.",
        )
    if not re.search("<-|->", str(pattern)) and (may_repeat or link.name):
        raise refusal(
            "this OPTIONAL MATCH without a direction",
            "Give it an arrow, or use a plain MATCH, or COUNT { (a)-[:LINKED]-() }.",
        )
    if may_repeat:
        pattern.name(link)


def _keep_relationships_apart(pattern: Pattern) -> None:
    """One MATCH never uses a relationship twice, but the engine forgets that across commas."""
    paths = [
        number
        for number, path in enumerate(split(str(pattern)))
        for found in _ELEMENT.finditer(path)
        if found[1] == "["
    ]
    for (one, a), (other, b) in combinations(zip(paths, pattern.relationships, strict=True), 2):
        if one != other and (a.types & b.types or not (a.types and b.types)):
            if a.length or b.length:
                raise refusal("* in one of several patterns", "Give each pattern its own MATCH.")
            pattern.conditions.append(f"{pattern.name(a)} <> {pattern.name(b)}")
