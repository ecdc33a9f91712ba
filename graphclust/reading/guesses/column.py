"""Decides each column's scale, role and values, from its tally and what the user has said of it."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa

from graphclust.errors import LimitError
from graphclust.reading import sets
from graphclust.reading.codebook.edits import edited
from graphclust.reading.codebook.matching import matched
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.guesses import keys
from graphclust.reading.guesses.evidence import FEW_VALUES
from graphclust.reading.guesses.multiple import Listing, marks_in
from graphclust.reading.guesses.verdict import Verdict
from graphclust.reading.layout.vectors import MOST_DIMENSIONS, dimensions
from graphclust.reading.numbers import matches
from graphclust.reading.raw import Tally, raw_column
from graphclust.reading.units import unit_of, without_unit
from graphclust.table.cells import is_list
from graphclust.table.codebook import AS_OFF_SCALE, UNREAD_ROLES, Entry
from graphclust.table.limits import check_options
from graphclust.table.options import ReadOptions
from graphclust.table.roll_up import Summary
from graphclust.table.schema import Attribute
from graphclust.wording import counted, quoted

# The options of one question have no more combinations than this, if they are written as 1,3.
_MOST_CODE_LISTS = 1000


def decide(tally: Tally, entry: Entry, options: ReadOptions, decisions: Decisions) -> Attribute:
    """A column's attribute."""
    if entry.role == "label" and entry.scale in ("numeric", "set", "text"):
        entry = replace(entry, scale=None)  # A label is always categories.
    tally, summary = _merged(tally), options.summary_of(tally.name)
    if entry.role in UNREAD_ROLES:
        attribute = _unread(tally, entry, options)
    elif summary and _is_computed(summary, tally, entry):
        attribute = Verdict(tally, entry, options, decisions).numeric()
    elif entry.is_option or not entry.origin:
        attribute = _as_told(tally, entry, options, decisions)
    else:
        attribute = _as_guessed_if_agreed(tally, entry, options, decisions)

    if summary and summary.why and attribute.values:
        why = (
            summary.why
            if summary.is_number or attribute.is_set
            else f"{summary.why} {attribute.why}"
        )
        attribute = replace(attribute, role=summary.role or attribute.role, why=why)
    attribute = replace(attribute, header=tally.hints.header)
    attribute = edited(attribute, entry, decisions, _spent_values(tally, entry, attribute))
    if attribute.separator:
        supports = sets.supports(tally, attribute, options)
        if (n_repeats := sum(attribute.supports) - int(supports.sum())) > 0:
            decisions.add(Decision.REPEATS, tally.name, counted(n_repeats, "repeat"))
        return replace(attribute, supports=tuple(supports.tolist()))
    return attribute


def _merged(tally: Tally) -> Tally:
    """Cells of mixed types come one for each row, and would all seem to be one-offs."""
    if not pa.types.is_nested(tally.distinct.cells.type) or is_list(tally.distinct.cells.type):
        return tally
    texts = raw_column(tally.name, tally.distinct.texts)
    counts = np.bincount(texts.codes, tally.counts, len(texts.distinct.cells))
    return replace(tally, distinct=texts.distinct, counts=counts.astype(np.int64))


def _is_computed(summary: Summary, tally: Tally, entry: Entry) -> bool:
    """A roll-up's totals and counts are numbers, and never ids or codes for no answer."""
    is_open = entry.scale in (None, "numeric") and entry.role != "label"
    return summary.is_number and is_open and bool(tally.counts.any())


def _spent_values(tally: Tally, entry: Entry, attribute: Attribute) -> set[str]:
    """Of the listed values that the attribute lacks, those that name cells and so are no mistake.

    They are a numeric column's cells, or are left from the scale that it had before an edit.
    """
    known = {*attribute.missing, *(() if attribute.ranges else attribute.values)}
    rows = [row for row in entry.values if attribute.ranges or row.read_as in ("", AS_OFF_SCALE)]
    if not (others := [row.value for row in rows if row.value not in known]):
        return set()
    marks = marks_in(tally.distinct)
    items = (sets.split(tally.distinct, mark, others)[1].distinct.words for mark in marks)
    unedited = (row.value for row in rows if not row.read_as)
    as_items = matched(unedited, {*chain.from_iterable(items)})
    return {*matched(others, {*tally.distinct.words}), *as_items}


def _unread(tally: Tally, entry: Entry, options: ReadOptions) -> Attribute:
    role = entry.role if entry.role in UNREAD_ROLES else "ignored"
    mark = Verdict(tally, entry, options).mark if role == "weight" else ""
    return Attribute(tally.name, "text", role, notation=mark).because(f"Set by {entry.origin}.")


def _as_guessed_if_agreed(
    tally: Tally, entry: Entry, options: ReadOptions, decisions: Decisions
) -> Attribute:
    """A codebook lists the guesses too. Where it repeats one, all that went with it stays."""
    unsaid = replace(entry, scale=None, role="label" if entry.role == "label" else None)
    guess, notes = None, Decisions()
    with suppress(LimitError):  # The entry may be the very way round it.
        guess = _as_told(tally, unsaid, options, notes)
    if guess and guess.scale == "text":
        if entry.role or entry.scale not in (None, "text"):
            scale = None if entry.scale == "text" else entry.scale
            return _as_told(tally, replace(entry, scale=scale), options, decisions)
    elif entry.scale == "text":
        # Rows for its values show that it was the scale that was edited, and not the role.
        if entry.role and not entry.values:
            raise entry.refusal(
                f"Column {quoted(tally.name)} cannot be both text and a {entry.role}. Clear its "
                "scale to have that guessed, or make its role ignored."
            )
        return _unread(tally, entry, options)
    elif not guess or entry.scale not in (None, guess.scale):
        return _as_told(tally, entry, options, decisions)
    elif guess.ranges and entry.recodes:
        return _as_told(tally, replace(entry, scale="numeric"), options, decisions)
    elif _needs_every_value(entry, guess):
        return _as_told(tally, replace(entry, scale="nominal"), options, decisions)
    if entry.role == "feature":
        notes.forget(tally.name, Decision.WEIGHTS, Decision.KEYS, Decision.TIME_STAMPS)
    decisions.update(notes)
    return guess


def _needs_every_value(entry: Entry, guess: Attribute) -> bool:
    """Whether a role takes a value for each cell, which the guess does not have."""
    if entry.role == "key":
        return guess.scale not in ("nominal", "set")
    return entry.role == "feature" and keys.is_of_ids(guess)


def _as_told(tally: Tally, entry: Entry, options: ReadOptions, decisions: Decisions) -> Attribute:
    """Guess what the entry leaves open."""
    may_be_set = entry.scale in (None, "set") and entry.role != "label"
    verdict = Verdict(tally, entry, options, decisions)
    if not entry.is_spoken_for and tally.hints.is_spread:
        return Attribute(tally.name, "text", "ignored", why="Each item's place is a column.")
    if not entry.is_spoken_for and (n_numbers := dimensions(tally.distinct)) > MOST_DIMENSIONS:
        decisions.add(Decision.LONG_VECTORS, tally.name, f"{n_numbers:,} numbers")
        return Attribute(tally.name, "text", "ignored", why="Its cells are long vectors.")
    if may_be_set and is_list(tally.distinct.cells.type):
        return _as_set(verdict, sets.SEPARATORS[0], set(), "Its cells are lists.")
    verdict = verdict.without_no_answers()
    if unit := _unit_of(verdict):
        return _in_units(verdict, unit)
    if entry.scale == "set" or (
        may_be_set and not (tally.distinct.is_plain or _are_decimals(verdict))
    ):
        listing = _listing_of(verdict)
        if entry.scale:
            marks = [*sets.separators_in(tally.distinct), *sets.SEPARATORS]
            listing = listing or Listing([], set(), marks[0])
            return _as_set(verdict, listing.separator, listing.compounds, f"Set by {entry.origin}.")
        if listing:
            why = f"Its cells list options, with {listing.separator!r} between them."
            attribute = _as_set(verdict, listing.separator, listing.compounds, why)
            decisions.add(Decision.SETS, tally.name, f"{len(attribute.values):,} options")
            return attribute if listing.is_of_options() else replace(attribute, is_personal=True)
    return verdict.without_codes().attribute()


def _unit_of(verdict: Verdict) -> str:
    """A few amounts with a unit stay the categories that they are, unless the user says not."""
    is_open = not (verdict.is_category or verdict.entry.scale) and len(verdict.counts) > FEW_VALUES
    if verdict.distinct.is_plain or not (is_open or verdict.entry.scale == "numeric"):
        return ""
    return "" if verdict.are_numbers else unit_of(verdict.texts)


def _in_units(whole: Verdict, unit: str) -> Attribute:
    tally = replace(whole.tally, distinct=without_unit(whole.distinct, unit))
    entry = replace(whole.entry, scale="numeric")
    verdict = Verdict(tally, entry, whole.options, whole.decisions, ~whole.filled)
    verdict.note(Decision.UNITS, remark=f"Its cells are amounts in {unit}.")
    return verdict.finished(replace(verdict.numeric(), unit=unit))


def _listing_of(verdict: Verdict) -> Listing | None:
    """The cells split at the likeliest mark that makes options of them, or else names."""
    is_declared = verdict.tally.hints.scale and not verdict.entry.scale
    marks = (sets.separators_in if is_declared else marks_in)(verdict.distinct)
    listings = [Listing.of(verdict.texts, verdict.counts, mark) for mark in marks]
    if found := next(filter(Listing.is_of_options, listings), None):
        return found
    if not listings or not keys.are_one_offs(verdict.counts):
        return None
    found = next(filter(Listing.is_of_names, listings), None)
    return found and replace(found, compounds=set())


def _are_decimals(verdict: Verdict) -> bool:
    """Whether a comma is part of a number, and not between the codes of options."""
    if not (verdict.filled.any() and verdict.are_numbers):
        return False
    if (
        len(verdict.counts) > _MOST_CODE_LISTS
        or not matches(verdict.texts, r"^\d\d?(,\d\d?)*$").all()
    ):
        return True
    cells = [list(map(int, text.split(","))) for text in verdict.texts.to_pylist()]
    pairs = [cell for cell in cells if len(cell) > 1]
    # Codes come in their order, and also alone. Halves all end in 5.
    are_codes = all(a < b and [b] in cells for a, b, *_ in pairs) and len({c[1] for c in pairs}) > 1
    return not (are_codes or any(len(cell) > 2 for cell in cells))


def _as_set(whole: Verdict, separator: str, compounds: set[str], why: str) -> Attribute:
    """The options are spelled as the values of a nominal column are."""
    tally = whole.tally
    places, items = sets.split(tally.distinct, separator, compounds)
    counts = np.bincount(items.codes, tally.counts[places], len(items.distinct.cells))
    of_items = replace(tally, distinct=items.distinct, counts=counts.astype(np.int64))
    verdict = Verdict(of_items, whole.entry, whole.options, whole.decisions).without_no_answers()
    if not verdict.filled.any():
        return verdict.empty()
    check_options(tally.name, verdict.texts)
    attribute = verdict.with_values(Attribute(tally.name, "set", separator=separator))
    if not (whole.is_category or whole.entry.is_spoken_for):
        attribute = verdict.as_key_if_one(attribute)
    if attribute.is_feature:
        attribute = verdict.without_final_stops(attribute)
    return verdict.finished(attribute).because(why)
