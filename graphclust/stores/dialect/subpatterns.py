"""Patterns inside expressions. The engine passes over their properties, and over | and *."""

import re
from functools import partial

from graphclust.stores.cypher_text import outside_brackets
from graphclust.stores.dialect.patterns import PATH, Pattern, rewrite_match
from graphclust.stores.dialect.syntax import Names, clauses, refusal, replace_groups

_PREDICATE = re.compile(rf"(\b(?:WHERE|AND|OR|XOR|NOT|WHEN)\b[\s(]*?)({PATH})", re.IGNORECASE)
_LIST = re.compile(rf"\[\s*{PATH}")
_COMPREHENSION = re.compile(
    r"(\s*(?:\w+\s*=)?[\s()_\[\]{}<>-]+?)(?:WHERE\b(.*?))?\|(.*)", re.IGNORECASE | re.DOTALL
)


def rewrite_subpatterns(text: str, names: Names) -> str:
    text = replace_groups(
        text, r"\bCOUNT\s*\{(?=\s*(MATCH\s*)?\()", lambda _, x: f"size([{_without_match(x)} | 1])"
    )
    text = replace_groups(text, rf"\bexists\s*\((?=\s*{PATH})", lambda _, x: f"EXISTS {{ {x} }}")
    text = _PREDICATE.sub(partial(_rewrite_predicate, names), text)
    text = replace_groups(text, r"\bEXISTS\s*\{", lambda _, x: _rewrite_exists(x, names))
    return replace_groups(text, r"\[", lambda _, x: _rewrite_comprehension(x, names))


def _rewrite_predicate(names: Names, found: re.Match[str]) -> str:
    before, path = found[1], found[2]
    is_right = "{" not in path and _suits_a_list(Pattern(path, "", names))
    return found[0] if is_right else f"{before} EXISTS {{ {path} }}"


def _rewrite_exists(inside: str, names: Names) -> str:
    """``EXISTS { MATCH … }`` is right, but far slower than a list."""
    _, *body = clauses(f"MATCH {inside}" if inside.lstrip().startswith("(") else inside)
    if [clause.keyword for clause in body] == ["MATCH"]:
        pattern = Pattern(body[0].body, body[0].where, names)
        if _suits_a_list(pattern) and not _LIST.search(inside):
            return f"(1 IN [{_without_match(inside)} | 1])"
    mended = (rewrite_match(c, set(), names) if c.keyword.endswith("MATCH") else c for c in body)
    return f"EXISTS {{ {''.join(map(str, mended))} }}"


def _rewrite_comprehension(inside: str, names: Names) -> str:
    parts = _COMPREHENSION.fullmatch(outside_brackets(inside))
    if not (parts and re.search(PATH, inside[: parts.end(1)])):
        return f"[{inside}]"
    path, where, each = (inside[slice(*parts.span(group))] for group in (1, 2, 3))
    pattern = Pattern(path, where, names)
    if not _suits_a_list(pattern):
        raise refusal(
            "a list or COUNT of a pattern with several steps or types",
            "Use MATCH, then collect() or count().",
        )
    if _LIST.search(inside):
        raise refusal("a list or COUNT of a pattern inside another", "Use MATCH for the outer one.")
    for element in pattern.elements:
        pattern.move_to_where(element)
    return f"[{pattern} {pattern.where and f'WHERE {pattern.where}'} | {each}]"


def _suits_a_list(pattern: Pattern) -> bool:
    return pattern.is_one_step and len(pattern.relationships[0].types) <= 1


def _without_match(text: str) -> str:
    return re.sub(r"^\s*MATCH\b", "", text, flags=re.IGNORECASE)
