"""The columns that a survey tool adds to its export, such as ids, times and devices."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

from graphclust.reading.codebook.entries import Entries
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.names import words_of
from graphclust.reading.words import folded, listed
from graphclust.table.schema import Attribute

WHY_WEIGHTS = "Its name and its numbers are those of survey weights."
_WHY = "The survey tool added it."


def without_the_tools_own(
    attributes: Sequence[Attribute], entries: Entries, decisions: Decisions
) -> list[Attribute]:
    """The attributes, in which those that a tool added are no features."""
    own = {each.name: each for each in (*_by_words(attributes), *_by_exact_names(attributes))}
    aside = {name: each for name, each in own.items() if not entries[name].role}
    for name in aside:
        decisions.forget(name)
        decisions.add(Decision.TOOL, name)
    return [aside.get(each.name, each) for each in attributes]


def is_the_tools_own(attribute: Attribute) -> bool:
    """Whether it says how the survey was run or weighted, and nothing of who answered."""
    return attribute.why.startswith(_WHY) or WHY_WEIGHTS in attribute.why


def _by_words(attributes: Sequence[Attribute]) -> Iterator[Attribute]:
    """For tools whose headers are words, which people may have spaced in any way."""
    if _is_among(attributes[0], "stamps"):
        yield _set_aside(attributes[0], False)
    yield from (_set_aside(each, False) for each in attributes if _is_among(each, "interviewers"))
    names = {name for each in attributes for name in _plain_names(each)}
    if not any(_has_all(signature, names) for signature in listed("survey_tools.signatures")):
        return
    lists = {"anywhere", "leading", "personal"}
    for each in attributes:
        if _is_among(each, "first_timing"):
            lists |= {"first_timing", "timing"}
        if any(_is_among(each, name) for name in lists):
            yield _set_aside(each, _is_among(each, "personal"))
        elif each.is_feature:
            lists -= {"leading", "personal"}


def _by_exact_names(attributes: Sequence[Attribute]) -> Iterator[Attribute]:
    """For tools whose ``_status`` is their own, where a ``status`` is a question."""
    names = {each.name: (each.header or each.name).lower().replace(" ", "") for each in attributes}
    for tool in listed("survey_tools.exact"):
        if not any(_has_all(signature, {*names.values()}) for signature in tool["signatures"]):
            continue
        own, personal = (re.compile("|".join(tool[key])) for key in ("own", "personal"))
        for each in attributes:
            is_personal = bool(personal.fullmatch(names[each.name]))
            if is_personal or own.fullmatch(names[each.name]):
                yield _set_aside(each, is_personal)
        if tool.get("starts_with_key") and (first := attributes[0]).is_feature:
            is_named = first.scale in ("nominal", "ordinal")
            key = replace(first, scale="nominal", role="key", off_scale=(), why=_WHY)
            yield key if is_named else _set_aside(first, True)
        # An export may have a question's options both in one column and as tick boxes.
        for each, following in pairwise(attributes):
            if following.name.startswith(f"{each.name}/") and set(following.values) <= {"0", "1"}:
                yield _set_aside(each, True)


def _has_all(signature: Sequence[str], names: set[str]) -> bool:
    """In a signature, * stands for any text. They are many, so no expressions are compiled."""

    def has(entry: str) -> bool:
        start, star, end = entry.partition("*")
        if not star:
            return entry in names
        return any(name.startswith(start) and name.endswith(end) for name in names)

    return all(any(map(has, folded(each).replace(" ", "").split("|"))) for each in signature)


def _plain_names(attribute: Attribute) -> list[str]:
    return [words_of(name).replace(" ", "") for name in (attribute.name, attribute.header)]


def _is_among(attribute: Attribute, words: str) -> bool:
    entries = _unspaced(words)
    return any(name and entries.fullmatch(name) for name in _plain_names(attribute))


@cache
def _unspaced(words: str) -> re.Pattern[str]:
    return re.compile(folded("|".join(listed(f"survey_tools.{words}"))).replace(" ", ""))


def _set_aside(attribute: Attribute, is_personal: bool) -> Attribute:
    if attribute.role in ("feature", "key") and not is_personal:
        role = "profile" if attribute.is_feature else attribute.role
        return replace(attribute, role=role, why=f"{_WHY} {attribute.why}")
    return Attribute(attribute.name, "text", "ignored", header=attribute.header, why=_WHY)
