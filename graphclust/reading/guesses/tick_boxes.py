"""The tick-box columns of one question, as one set."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from graphclust.reading.codebook.edits import edited
from graphclust.reading.codebook.entries import Entries
from graphclust.reading.codebook.matching import matched
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.names import question_and_option
from graphclust.reading.raw import Hints, RawColumn
from graphclust.reading.words import folded, listed, pattern
from graphclust.table.cells import coded
from graphclust.table.codebook import SINGLE_ROLES, Entry
from graphclust.table.columns import MISSING, Column, combine
from graphclust.table.schema import Attribute, TickBox, value_key
from graphclust.wording import quoted

# A grid of yes/no questions looks the same, but there a blank is not a no. The last two forms are
# REDCap's and LimeSurvey's.
_MANY_ANSWERS = r"{names.many_answers}|___\w+$|\]$"
# Zeros and ones under x_1 and x_2 are a matrix, but under Q7_1 and Q7_2 they answer a question.
_PLAINLY_JOINED = re.compile(r"(?!\D{1,3}\d+\D?[_.])[\w.]+")
# Some tools give a question in full only above its first option, and then just its number.
_QUESTION_NUMBER = re.compile(r"\d+、")


class _Box(NamedTuple):
    """A column that may be a tick box. Its ``tick`` is empty if no row ticks it."""

    column: Attribute
    question: str = ""
    option: str = ""
    tick: str = ""
    is_sure: bool = False

    @property
    def group(self) -> str:
        number = _QUESTION_NUMBER.match(self.question)
        return number[0] if number else self.question


def with_boxes_joined(
    attributes: Sequence[Attribute],
    hints: Mapping[str, Hints],
    entries: Entries,
    spare: dict[str, Entry],
    decisions: Decisions,
) -> Iterator[Attribute]:
    """The attributes, with a set in place of each run of tick boxes that share a question.

    A question takes its own entry out of ``spare``, which has those that name no column.
    """
    boxes = [
        _Box(each) if entries[each.name].is_spoken_for else _box(each, hints.get(each.name))
        for each in attributes
    ]
    taken = {attribute.name for attribute in attributes}
    for question, group in groupby(boxes, lambda box: box.group):
        run = list(group)
        members, name = [box.column for box in run], run[0].question
        while name in taken:
            name += "_"
        if not (question and _are_one_question(run)):
            yield from members
            continue
        for each in members:
            decisions.forget(each.name)
        if not any(box.tick for box in run):
            yield from (_never_ticked(each, decisions) for each in members)
            continue
        taken.add(name)
        entry = next(map(spare.pop, matched([name], spare).values()), None) or Entry(name)
        if entry.scale in (None, "set") and entry.role in (None, "feature", "profile"):
            decisions.add(Decision.BOXES, name, f"{len(members)} columns")
            yield edited(_as_set(name, run), entry, decisions)
        else:
            yield from (_kept_apart(each, entry) for each in members)


def _never_ticked(box: Attribute, decisions: Decisions) -> Attribute:
    decisions.add(Decision.EMPTY, box.name)
    why = "It is a tick box, and no row ticks any of its question's."
    return Attribute(box.name, "text", "ignored", header=box.header, why=why)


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
    rows = [np.flatnonzero(is_ticked(*pair)) for pair in zip(raws, attribute.boxes, strict=True)]
    options = np.repeat(codes, list(map(len, rows)))
    n_rows, n_options = len(raws[0].codes), len(attribute.values)
    mapping, combinations = combine(np.concatenate(rows), options, n_rows, n_options)
    cells = pa.StructArray.from_arrays(
        [coded(raw.codes, raw.distinct.cells) for raw in raws], [raw.name for raw in raws]
    )
    return Column(attribute, mapping, None, pa.chunked_array([cells]), combinations)


def is_ticked(raw: RawColumn, box: TickBox) -> np.ndarray:
    """A later export may write the option's name where this one had 1, or 1.0."""
    # Where 2 ticks a box, 1 does not.
    usual = () if box.tick.isdecimal() and box.tick != "1" else (*listed("cells.ticked"), "1.0")
    ticks = {value_key(box.tick, True), value_key(box.option, True), *usual} - {""}
    # An option that is numbered 0 is not ticked by a 0.
    ticks -= {"0"} if box.tick != "0" else set()
    is_tick = [value_key(text, True) in ticks for text in raw.distinct.words]
    return np.array([*is_tick, False])[raw.codes]


def _box(column: Attribute, hints: Hints | None) -> _Box:
    """It has no question if it is no tick box."""
    is_empty = column.scale == "text" and column.supports == (0,)
    if not (is_empty or (column.is_feature and not column.separator and len(column.values) <= 2)):
        return _Box(column)
    if hints and hints.tick_box:
        question, tick = hints.tick_box
        option = column.name.removeprefix(question).strip(" :-[]") or column.name
        return _Box(column, question, option, tick if tick in column.values else "", True)
    is_asked = any(pattern(_MANY_ANSWERS).search(folded(n)) for n in (column.name, column.header))
    no_ticks = [*listed("cells.unticked"), *(listed("cells.no") if is_asked else ())]
    has_zeros = "0" in column.values and "0" not in no_ticks
    if has_zeros and _PLAINLY_JOINED.fullmatch(column.name) and set(column.values) <= {"0", "1"}:
        return _Box(column)
    ticks = [value for value in column.values if value.casefold() not in (*no_ticks, "0")]
    if len(ticks) > 1 or (ticks and not _is_tick(ticks[0], column, is_asked)):
        return _Box(column)
    tick = "".join(ticks)
    is_sure = len(ticks) < len(column.values) and not has_zeros
    return _Box(column, *_question_and_option(column.name, tick), tick, is_sure)


def _is_tick(value: str, column: Attribute, is_asked: bool) -> bool:
    if value.casefold() in listed("cells.ticked"):
        return is_asked or column.is_set or len(column.values) == 2
    if column.name.casefold().endswith(value.casefold()):
        return True
    unticked = {"0", *listed("cells.unticked")} if column.scale == "nominal" else set()
    is_alone = column.is_set or any(each.casefold() in unticked for each in column.values)
    return is_alone and value.casefold() not in listed("cells.no")


def _question_and_option(name: str, tick: str) -> tuple[str, str]:
    if not tick or tick.casefold() in listed("cells.ticked"):
        return question_and_option(name)
    # An option may have a dash or colon of its own.
    if named := re.fullmatch(rf"(.+?)(?: [-–] |: ){re.escape(tick)}", name, re.I | re.DOTALL):
        return named[1], tick
    question, option = question_and_option(name)
    return question, tick if option[-1].isdecimal() and not tick.isdecimal() else option


def _are_one_question(run: list[_Box]) -> bool:
    # A grid that got one answer in each column has that answer again and again.
    if len(run) < 2 or len({box.option for box in run}) < len(run):
        return False
    if any(box.is_sure for box in run):
        return True
    # Whoever is shown tick boxes gets a 0 or a tick in each. In a grid, each has its own blanks.
    answered = {sum(box.column.supports) for box in run if "0" in box.column.values}
    return len(answered) < 2 and sum(bool(box.tick) for box in run) > 1


def _as_set(name: str, run: list[_Box]) -> Attribute:
    boxes = [TickBox(box.column.name, box.column.header, box.option, box.tick) for box in run]
    supports = {box.option: box.column.supports_by_value[box.tick] for box in run if box.tick}
    joined = Attribute(name, "set", "feature", (*supports,), (*supports.values(),), boxes=(*boxes,))
    return joined.because(f"It joins {len(boxes)} tick-box columns that share this question.")
