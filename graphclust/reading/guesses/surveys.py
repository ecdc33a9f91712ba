"""What only a table's columns together show: a survey tool's own columns, and its tick boxes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from graphclust.reading.codebook.entries import Entries, no_such_column
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.guesses.tick_boxes import with_boxes_joined
from graphclust.reading.names import words_of
from graphclust.reading.words import is_one_of, listed
from graphclust.table.schema import Attribute

_WHY = "The survey tool added it."


def schema_of(
    attributes: Sequence[Attribute], entries: Entries, decisions: Decisions
) -> tuple[Attribute, ...]:
    """A table's schema, from the attributes that its columns have on their own."""
    own = (each for each in _of_the_tool(attributes) if not entries[each.name].role)
    aside = {each.name: _set_aside(each, decisions) for each in own}
    # What is left of these once the questions have taken theirs names nothing.
    spare = {name: entries[name] for name in entries.keys() - {each.name for each in attributes}}
    columns = [aside.get(each.name, each) for each in attributes]
    schema = list(with_boxes_joined(columns, entries, spare, decisions))
    for entry in entries.values():
        if entry.column in spare and entry.origin:
            raise no_such_column(entry, [each.name for each in schema])
    return tuple(replace(each, supports=()) if each.scale == "text" else each for each in schema)


def _of_the_tool(attributes: Sequence[Attribute]) -> Iterator[Attribute]:
    names = "\n".join(name for each in attributes for name in _plain_names(each))
    signatures = listed("survey_tools.signatures")
    if not any(all(re.search(f"(?m)^({p})$", names) for p in each) for each in signatures):
        return
    lists = {"anywhere", "leading", "personal"}
    for each in attributes:
        if _is_among(each, "first_timing"):
            lists.add("timing")
        if any(_is_among(each, name) for name in lists):
            yield each
        elif each.is_feature:
            lists -= {"leading", "personal"}


def _plain_names(attribute: Attribute) -> list[str]:
    return [words_of(name).replace(" ", "") for name in (attribute.name, attribute.header)]


def _is_among(attribute: Attribute, words: str) -> bool:
    return any(is_one_of(f"survey_tools.{words}", name) for name in _plain_names(attribute))


def _set_aside(attribute: Attribute, decisions: Decisions) -> Attribute:
    decisions.forget(attribute.name)
    decisions.add(Decision.TOOL, attribute.name)
    if attribute.is_feature and not _is_among(attribute, "personal"):
        return replace(attribute, role="profile", why=f"{_WHY} {attribute.why}")
    return Attribute(attribute.name, "text", "ignored", header=attribute.header, why=_WHY)
