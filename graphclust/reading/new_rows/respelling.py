"""How a new file writes a run's column, where that is certain or a codebook says so."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from graphclust.arrays import Floats
from graphclust.errors import InputError
from graphclust.reading import dates, sets
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.guesses.answers import is_off_scale
from graphclust.reading.guesses.evidence import FEW_VALUES
from graphclust.reading.guesses.missing import (
    may_have_codes,
    missing_codes,
    no_answers,
    past_the_scale,
)
from graphclust.reading.numbers import MARKS
from graphclust.reading.raw import RawColumn, numbers_in
from graphclust.reading.words import yes_or_no
from graphclust.table.codebook import AS_MISSING, Entry
from graphclust.table.columns import MISSING
from graphclust.table.options import ReadOptions
from graphclust.table.schema import Attribute, value_key
from graphclust.wording import quoted, suggest


def as_written(
    raw: RawColumn,
    attribute: Attribute,
    tails: Floats | None,
    options: ReadOptions,
    decisions: Decisions,
) -> Attribute:
    """The attribute for a new file. ``tails`` are quantiles of the run's numbers, ascending."""
    if attribute.boxes:
        return attribute
    if attribute.separator:
        return replace(attribute, separator=_separator(raw, attribute))
    if attribute.notation in MARKS:
        attribute = replace(attribute, notation=_mark(raw, attribute, tails, options, decisions))
        attribute = _with_new_codes(raw, attribute, tails, options, decisions)
    elif attribute.notation and attribute.notation != dates.CLOCK:
        words = raw.distinct.words
        order = options.date_order or dates.evident_order(words) or attribute.notation
        are_written_out = any(dates.read_date(each, "dmy") for each in words)
        attribute = replace(attribute, notation=order if are_written_out else dates.NUMBERED)
    return _with_yes_and_no(raw, attribute, options, decisions)


def as_mapped(attribute: Attribute, entries: Sequence[Entry | None]) -> Attribute:
    """With what a codebook says of each of its file's columns."""
    if attribute.boxes:
        ticks = (next(iter(each.recodes), [None])[0] if each else None for each in entries)
        pairs = zip(attribute.boxes, ticks, strict=True)
        return replace(attribute, boxes=tuple(replace(b, tick=t or b.tick) for b, t in pairs))
    recodes, missing = dict(attribute.recodes), list(attribute.missing)
    for row in entries[0].values if entries[0] else ():
        if row.read_as == AS_MISSING:
            missing.append(row.value)
            recodes |= {} if attribute.ranges else {row.value: ""}
        # The run's own codebook may be given again.
        elif row.is_recoded and (row.value, row.read_as) not in attribute.recodes:
            recodes[row.value] = _target(attribute, row.read_as, row.origin)
    return replace(attribute, recodes=tuple(recodes.items()), missing=tuple(missing))


def _target(attribute: Attribute, text: str, origin: str) -> str:
    if attribute.ranges and not np.isnan(numbers_in([text], ".")[0]):
        return text
    if not attribute.ranges and (code := attribute.codes_of_cells([text], MISSING)[0]) != MISSING:
        return attribute.values[code]
    advice = "Give a number." if attribute.ranges else suggest(text, attribute.values)
    raise InputError(
        f"The run's column {quoted(attribute.name)} has no value {quoted(text)}, which {origin} "
        f"names. {advice}"
    )


def _separator(raw: RawColumn, attribute: Attribute) -> str:
    own = attribute.separator
    if own not in sets.SEPARATORS and pc.any(pc.match_substring(raw.distinct.texts, own)).as_py():
        return own
    # A mark that an option holds is a separator only if it was one for the run too.
    marks = [m for m in sets.SEPARATORS if not any(m in each for each in attribute.values)]
    return next((m for m in sets.separators_in(raw.distinct) if m in (*marks, own)), own)


def _mark(
    raw: RawColumn,
    attribute: Attribute,
    tails: Floats | None,
    options: ReadOptions,
    decisions: Decisions,
) -> str:
    """Where no cell shows the mark, the run's numbers do: 6.500 is no income of six and a half."""
    numbers, present = raw.distinct.numbers, raw.present(options.missing)
    if mark := options.decimal or numbers.evident_mark(present):
        return mark
    own, other = MARKS if attribute.notation == MARKS[0] else MARKS[::-1]
    if tails is None or not (unsure := numbers.is_ambiguous & present).any():
        return own

    def fits(mark: str) -> bool:
        sizes = np.abs(numbers.read(mark)[unsure])
        least = 0 if tails[0] <= 0 <= tails[-1] else np.abs(tails).min()
        usual = np.abs(tails).max()
        # The two readings are a thousand times apart.
        return bool(max(least / 10, usual / 1000) <= np.median(sizes) <= 10 * usual)

    if fits(own) or not fits(other):
        return own
    decisions.add(Decision.OTHER_MARK, raw.name)
    return other


def _with_new_codes(
    raw: RawColumn,
    attribute: Attribute,
    tails: Floats | None,
    options: ReadOptions,
    decisions: Decisions,
) -> Attribute:
    """A code such as -99, which the run did not meet, is no number to place."""
    known = numbers_in(attribute.values, ".") if attribute.scale == "ordinal" else tails
    numbers = raw.distinct.numbers.read(attribute.notation)
    is_filled = raw.present((*options.missing, *attribute.missing)) & ~np.isnan(numbers)
    if known is None or np.isnan(known).all() or not is_filled.any():
        return attribute
    numbers, known, codes = numbers[is_filled], known[~np.isnan(known)], []
    is_beyond = (numbers < known.min()) | (numbers > known.max())
    if is_beyond.any() and may_have_codes(numbers):
        both, places = np.unique(np.append(numbers, known), return_inverse=True)
        rows = np.append(raw.tally().counts[is_filled], np.ones(len(known)))
        found = missing_codes(both, np.bincount(places, rows).astype(np.int64))
        codes = [f"{each:.0f}" for each in np.intersect1d(found, numbers[is_beyond])]
    if attribute.scale == "ordinal" and len(attribute.values) > 2:
        past = tuple(f"{each:g}" for each in np.intersect1d(numbers[is_beyond], [8, 9]))
        values, supports = (*attribute.values, *past), (*attribute.supports, *[1] * len(past))
        codes += past_the_scale(values, supports) if past else ()
    codes = sorted(set(codes).difference(options.keep, dict(attribute.recodes)))
    if codes:
        decisions.add(Decision.NEW_CODES, raw.name, ", ".join(codes))
    return replace(attribute, missing=(*attribute.missing, *codes))


def _with_yes_and_no(
    raw: RawColumn, attribute: Attribute, options: ReadOptions, decisions: Decisions
) -> Attribute:
    """Ja and Nein, or 1 and 0, are the run's Yes and No, or its tick and its blank."""
    if attribute.ranges or max(len(attribute.values), len(raw.distinct.cells)) > FEW_VALUES:
        return attribute
    answers = [each for each in attribute.values if not is_off_scale(each)]
    own = {True if attribute.is_set else _is_yes(each): each for each in answers}
    if None in own or len(own) < len(answers):
        return attribute
    own |= {False: ""} if attribute.is_set else {}
    is_answer = raw.present((*options.missing, *attribute.missing))
    cells = raw.distinct.words[is_answer & ~no_answers(raw.distinct, options.keep)].tolist()
    codes = attribute.codes_of_cells(cells, MISSING)
    pairs = zip(cells, codes, strict=True)
    others = {cell: _is_yes(cell.removesuffix(".0")) for cell, code in pairs if code == MISSING}
    others = {cell: is_yes for cell, is_yes in others.items() if not is_off_scale(cell)}
    if not others or not own.keys() >= set(others.values()):
        return attribute
    decisions.add(Decision.YES_AND_NO, raw.name)
    recodes = {cell: own[is_yes] for cell, is_yes in others.items()}
    unticked = (cell for cell, value in recodes.items() if not value)
    return replace(
        attribute,
        recodes=(*attribute.recodes, *recodes.items()),
        missing=(*attribute.missing, *unticked),
    )


def is_no(text: str) -> bool:
    return _is_yes(text) is False


def _is_yes(text: str) -> bool | None:
    return yes_or_no(value_key(text, True))
