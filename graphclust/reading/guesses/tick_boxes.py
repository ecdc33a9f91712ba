"""The tick-box columns of one question, as one set."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import pyarrow as pa

from graphclust.reading.codebook.edits import edited
from graphclust.reading.codebook.entries import Entries
from graphclust.reading.codebook.matching import matched
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.names import question_and_option
from graphclust.reading.raw import RawColumn
from graphclust.reading.words import listed, pattern
from graphclust.table.cells import coded
from graphclust.table.codebook import SINGLE_ROLES, Entry
from graphclust.table.columns import MISSING, Column, combine
from graphclust.table.schema import Attribute, TickBox, value_key
from graphclust.wording import quoted

_TICKS = listed("cells.ticked")
# A grid of yes/no questions looks the same, but there a blank is not a no. The last two forms are
# REDCap's and LimeSurvey's.
_MANY_ANSWERS = r"{names.many_answers}|___\w+$|\]$"


def with_boxes_joined(
    attributes: Sequence[Attribute], entries: Entries, spare: dict[str, Entry], decisions: Decisions
) -> Iterator[Attribute]:
    """The attributes, with a set in place of each run of tick boxes that share a question.

    A question takes its own entry out of ``spare``, which has those that name no column.
    """

    def question_of(attribute: Attribute) -> str:
        is_box = not entries[attribute.name].is_spoken_for and _tick_of(attribute) is not None
        return _question_and_option(attribute)[0] if is_box else ""

    taken = {attribute.name for attribute in attributes}
    for question, run in groupby(attributes, question_of):
        members = list(run)
        name = question
        while name in taken:
            name += "_"
        if not (joined := question and _as_set(name, members)):
            yield from members
            continue
        taken.add(name)
        entry = next(map(spare.pop, matched([name], spare).values()), None) or Entry(name)
        for each in members:
            decisions.forget(each.name)
        if entry.scale in (None, "set") and entry.role in (None, "feature", "profile"):
            decisions.add(Decision.BOXES, name, f"{len(members)} columns")
            yield edited(joined, entry, decisions)
        else:
            yield from (_kept_apart(each, entry) for each in members)


def _kept_apart(box: Attribute, entry: Entry) -> Attribute:
    why = f"Set by {entry.origin}."
    if entry.role == "ignored" or "text" in (entry.scale, box.scale):
        return Attribute(box.name, "text", "ignored", header=box.header, why=why)
    if entry.scale != "nominal" or entry.role in SINGLE_ROLES:
        raise entry.refusal(
            f"{quoted(entry.column)} is several columns of tick boxes, which can be one set, "
            "nominal or ignored."
        )
    return replace(box, scale="nominal", role=entry.role or box.role, why=why)


def encode_boxes(raws: Sequence[RawColumn], attribute: Attribute) -> Column:
    codes = attribute.codes_of_cells([box.option for box in attribute.boxes], MISSING)
    rows = [np.flatnonzero(_is_ticked(*pair)) for pair in zip(raws, attribute.boxes, strict=True)]
    options = np.repeat(codes, list(map(len, rows)))
    n_rows, n_options = len(raws[0].codes), len(attribute.values)
    mapping, combinations = combine(np.concatenate(rows), options, n_rows, n_options)
    cells = pa.StructArray.from_arrays(
        [coded(raw.codes, raw.distinct.cells) for raw in raws], [raw.name for raw in raws]
    )
    return Column(attribute, mapping, None, pa.chunked_array([cells]), combinations)


def _is_ticked(raw: RawColumn, box: TickBox) -> np.ndarray:
    """A later export may write the option's name where this one had 1, or 1.0."""
    ticks = {value_key(box.tick, True), value_key(box.option, True), *_TICKS, "1.0"} - {""}
    is_tick = [value_key(text, True) in ticks for text in raw.distinct.words]
    return np.array([*is_tick, False])[raw.codes]


def _tick_of(attribute: Attribute) -> str | None:
    """The value that ticks a column: empty if no row does, and None if it is no tick box."""
    if attribute.scale == "text":
        return "" if attribute.supports == (0,) else None
    if attribute.separator or not attribute.is_feature or len(attribute.values) > 2:
        return None
    is_asked = any(map(pattern(_MANY_ANSWERS).search, (attribute.name, attribute.header)))
    no_ticks = [*listed("cells.unticked"), *(listed("cells.no") if is_asked else ())]
    match [value for value in attribute.values if value.casefold() not in no_ticks]:
        case []:
            return ""
        case [tick] if tick.casefold() in _TICKS:
            return tick if is_asked or attribute.is_set or len(attribute.values) == 2 else None
        case [tick] if attribute.name.casefold().endswith(tick.casefold()):
            return tick
        case [tick] if attribute.is_set and tick.casefold() not in listed("cells.no"):
            return tick
    return None


def _question_and_option(attribute: Attribute) -> tuple[str, str]:
    name, tick = attribute.name, _tick_of(attribute) or ""
    if not tick or tick.casefold() in _TICKS:
        return question_and_option(name)
    # An option may have a dash or colon of its own.
    if named := re.fullmatch(rf"(.+?)(?: [-–] |: ){re.escape(tick)}", name, re.I | re.DOTALL):
        return named[1], tick
    question, option = question_and_option(name)
    return question, tick if option[-1].isdecimal() and not tick.isdecimal() else option


def _as_set(name: str, members: list[Attribute]) -> Attribute | None:
    boxes = [
        TickBox(each.name, each.header, _question_and_option(each)[1], _tick_of(each) or "")
        for each in members
    ]
    supports = {
        box.option: each.supports[each.values.index(box.tick)]
        for box, each in zip(boxes, members, strict=True)
        if box.tick
    }
    # A grid that got one answer in each column has that answer again and again.
    if len(supports) < 2 or len({box.option for box in boxes}) < len(boxes):
        return None
    joined = Attribute(name, "set", "feature", (*supports,), (*supports.values(),), boxes=(*boxes,))
    return joined.because(f"It joins {len(boxes)} tick-box columns that share this question.")
