"""What only a table's columns together show: a survey tool's own columns, and its tick boxes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from graphclust.reading.codebook.entries import Entries, no_such_column
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.guesses.tick_boxes import with_boxes_joined
from graphclust.reading.raw import CODE_LENGTH, Hints
from graphclust.reading.survey_tools import without_the_tools_own
from graphclust.table.schema import Attribute

# This many columns that share four to seven answers in words are likely to be a scale's.
_BATTERY = 3
_STEPS = range(4, 8)


def schema_of(
    attributes: Sequence[Attribute],
    entries: Entries,
    decisions: Decisions,
    hints: Mapping[str, Hints],
) -> tuple[Attribute, ...]:
    """A table's schema, from the attributes that its columns have on their own."""
    # What is left of these once the questions have taken theirs names nothing.
    spare = {name: entries[name] for name in entries.keys() - {each.name for each in attributes}}
    columns = without_the_tools_own(attributes, entries, decisions)
    schema = list(with_boxes_joined(columns, hints, entries, spare, decisions))
    for entry in entries.values():
        if entry.column in spare and entry.origin:
            raise no_such_column(entry, [each.name for each in schema])
    _note_unknown_scales([each for each in schema if each.is_feature], entries, decisions)
    return tuple(replace(each, supports=()) if each.scale == "text" else each for each in schema)


def _note_unknown_scales(features: list[Attribute], entries: Entries, decisions: Decisions) -> None:
    worded = [
        each
        for each in features
        if each.scale == "nominal" and len(each.values) in _STEPS and not each.notation
        if max(map(len, each.values)) > CODE_LENGTH and not entries[each.name].scale
    ]
    uses = Counter(each.values for each in worded)
    for each in worded:
        if uses[each.values] >= _BATTERY:
            decisions.add(Decision.UNORDERED, each.name)
