"""Patterns that the engine gets wrong: mostly, it passes over the properties written in them."""

import re
from dataclasses import dataclass, replace
from itertools import combinations

from graphclust.stores.cypher_text import outside_brackets
from graphclust.stores.dialect.syntax import (
    Clause,
    Names,
    clauses,
    refusal,
    replace_groups,
    split,
    variables,
)

_INSIDE = r"\s*(\w*)\s*((?::[\w\s:|]+)?)(\*[\d.\s]*)?(?:\{([^{}]*)\}\s*)?"
_ELEMENT = re.compile(rf"([(\[]){_INSIDE}[)\]]")
_NODE = rf"\({_INSIDE}\)"
_PATH = rf"{_NODE}(?:\s*<?-\s*(?:\[{_INSIDE}\])?\s*->?\s*{_NODE})+"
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


def mend_match(clause: Clause, bound: set[str], names: Names) -> Clause:
    pattern = Pattern(clause.body, clause.where, names)
    is_optional = clause.keyword == "OPTIONAL MATCH"
    for element in pattern.elements:
        is_plain = all(_PLAIN_VALUE.fullmatch(value) for _, value in element.properties)
        if is_optional or element.length or not is_plain:
            pattern.move_to_where(element)
    if is_optional:
        _mend_optional(pattern, bound)
    else:
        _keep_relationships_apart(pattern)
    return replace(clause, body=str(pattern), where=pattern.where)


def mend_subpatterns(text: str, names: Names) -> str:
    """Mend the patterns inside expressions. Only ``EXISTS { MATCH … }`` is right as it stands."""

    def comprehension(_: str, inside: str) -> str:
        parts = re.fullmatch(
            r"(\s*(?:\w+\s*=)?[\s()_\[\]{}<>-]+?)(?:WHERE\b(.*?))?\|(.*)",
            outside_brackets(inside),
            re.IGNORECASE | re.DOTALL,
        )
        if not (parts and re.search(_PATH, inside[: parts.end(1)])):
            return f"[{inside}]"
        path, where, each = (inside[slice(*parts.span(group))] for group in (1, 2, 3))
        pattern = Pattern(path, where, names)
        if any(link.length or len(link.types) > 1 for link in pattern.relationships):
            raise refusal(
                "a list or count of a pattern with | or *", "Use MATCH, then collect() or count()."
            )
        for element in pattern.elements:
            pattern.move_to_where(element)
        return f"[{pattern} {pattern.where and f'WHERE {pattern.where}'} | {each}]"

    def subquery(_: str, inside: str) -> str:
        return f"EXISTS {{ MATCH {_without_match(inside)} }}"

    def counted(_: str, inside: str) -> str:
        return f"size([{_without_match(inside)} | 1])"

    text = replace_groups(text, r"\bCOUNT\s*\{(?=\s*(MATCH\s*)?\()", counted)
    text = replace_groups(text, r"\bEXISTS\s*\{(?=\s*\()", subquery)
    text = replace_groups(text, rf"\bexists\s*\((?=\s*{_PATH})", subquery)
    predicate = rf"(\b(?:WHERE|AND|OR|XOR|NOT|WHEN)\b[\s(]*?)({_PATH})"
    text = re.sub(predicate, r"\1 EXISTS { MATCH \2 }", text, flags=re.IGNORECASE)
    text = replace_groups(text, r"\[", comprehension)
    outer = "".join(clause.body + " " for clause in clauses(text) if clause.keyword != "RETURN")
    bound = variables(outer)
    return replace_groups(text, r"\bEXISTS\s*\{", lambda _, x: _mend_subquery(x, bound, names))


def _mend_subquery(text: str, bound: set[str], names: Names) -> str:
    mended = ""
    for clause in clauses(text):
        if clause.keyword.endswith("MATCH"):
            pattern = Pattern(clause.body, clause.where, names)
            for element in pattern.elements:
                pattern.move_to_where(element)
            # The engine fails on a subquery with no node of its own.
            if pattern.nodes and all(node.name in bound for node in pattern.nodes):
                last, outer = pattern.nodes[-1], pattern.nodes[-1].name
                last.name = names.fresh()
                pattern.conditions.append(f"{last.name} = {outer}")
            clause = mend_match(
                Clause(clause.keyword, str(pattern), where=pattern.where), bound, names
            )
        mended += str(clause)
    return f"EXISTS {{ {mended} }}"


def _without_match(text: str) -> str:
    return re.sub(r"^\s*MATCH\b", "", text, flags=re.IGNORECASE)


def _element(found: re.Match[str]) -> Element:
    bracket, name, labels, length, properties = found.groups("")
    pairs = [pair.partition(":") for pair in split(properties) if pair]
    return Element(bracket, name, labels, length, [(k.strip(), v.strip()) for k, _, v in pairs])


def _mend_optional(pattern: Pattern, bound: set[str]) -> None:
    """Let through only the shapes that are known to come out right."""
    new = {node.name for node in pattern.nodes if node.name not in bound}
    if len(pattern.nodes) == 1:
        return
    is_anchored = any(node.name in bound for node in pattern.nodes)
    is_step = len(pattern.nodes) == 2 and [link.length for link in pattern.relationships] == [""]
    if not (is_step and is_anchored):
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
