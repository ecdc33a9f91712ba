"""Decides each column's scale, role and values, from its tally and what the user has said of it."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from graphclust.errors import LimitError
from graphclust.reading import sets
from graphclust.reading.codebook.edits import edited
from graphclust.reading.codebook.matching import matched
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.guesses.multiple import Listing
from graphclust.reading.guesses.verdict import Verdict
from graphclust.reading.numbers import matches
from graphclust.reading.raw import Tally
from graphclust.table.cells import is_list
from graphclust.table.codebook import AS_OFF_SCALE, UNREAD_ROLES, Entry
from graphclust.table.limits import check_options
from graphclust.table.options import ReadOptions
from graphclust.table.schema import Attribute
from graphclust.wording import quoted

# The options of one question have no more combinations than this, if they are written as 1,3.
_MOST_CODE_LISTS = 1000


def decide(tally: Tally, entry: Entry, options: ReadOptions, decisions: Decisions) -> Attribute:
    """A column's attribute."""
    if entry.role == "label" and entry.scale in ("numeric", "set", "text"):
        entry = replace(entry, scale=None)  # A label is always categories.
    if entry.role in UNREAD_ROLES:
        attribute = _unread(tally, entry, options)
    elif entry.is_option or not entry.origin:
        attribute = _as_told(tally, entry, options, decisions)
    else:
        attribute = _as_guessed_if_agreed(tally, entry, options, decisions)

    attribute = replace(attribute, header=tally.hints.header)
    attribute = edited(attribute, entry, decisions, _spent_values(tally, entry, attribute))
    if attribute.separator:
        # A cell that has an option twice counts once.
        supports = sets.supports(tally, attribute, options)
        return replace(attribute, supports=tuple(supports.tolist()))
    return attribute


def _spent_values(tally: Tally, entry: Entry, attribute: Attribute) -> set[str]:
    """Of the listed values that the attribute lacks, those that name cells and so are no mistake.

    They are a numeric column's cells, or are left from the scale that it had before an edit.
    """
    known = {*attribute.missing, *(() if attribute.ranges else attribute.values)}
    rows = [row for row in entry.values if attribute.ranges or row.read_as in ("", AS_OFF_SCALE)]
    if not (others := [row.value for row in rows if row.value not in known]):
        return set()
    marks = sets.separators_in(tally.distinct)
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
    if entry.role == "feature":
        notes.forget(tally.name, Decision.WEIGHTS)
    decisions.update(notes)
    return guess


def _as_told(tally: Tally, entry: Entry, options: ReadOptions, decisions: Decisions) -> Attribute:
    """Guess what the entry leaves open."""
    may_be_set = entry.scale in (None, "set") and entry.role != "label"
    verdict = Verdict(tally, entry, options, decisions)
    if may_be_set and is_list(tally.distinct.cells.type):
        return _as_set(verdict, sets.SEPARATORS[0], set()).because("Its cells are lists.")
    verdict = verdict.without_no_answers()
    if entry.scale == "set" or (
        may_be_set and not (tally.distinct.is_plain or _are_decimals(verdict))
    ):
        marks = sets.separators_in(tally.distinct)
        listings = {mark: Listing.of(verdict.texts, verdict.counts, mark) for mark in marks}
        evident = [mark for mark in marks if listings[mark].is_of_options()]
        if evident or entry.scale:
            mark = [*evident, *marks, *sets.SEPARATORS][0]
            attribute = _as_set(verdict, mark, listings[mark].compounds if evident else set())
            if entry.scale:
                return attribute.because(f"Set by {entry.origin}.")
            decisions.add(Decision.SETS, tally.name, f"{len(attribute.values):,} options")
            return attribute.because(f"Its cells list options, with {mark!r} between them.")
    return verdict.without_codes().attribute()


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


def _as_set(whole: Verdict, separator: str, compounds: set[str]) -> Attribute:
    """The options are spelled as the values of a nominal column are."""
    tally = whole.tally
    places, items = sets.split(tally.distinct, separator, compounds)
    counts = np.bincount(items.codes, tally.counts[places], len(items.distinct.cells))
    of_items = replace(tally, distinct=items.distinct, counts=counts.astype(np.int64))
    verdict = Verdict(of_items, whole.entry, whole.options, whole.decisions).without_no_answers()
    if not verdict.filled.any():
        return verdict.empty()
    check_options(tally.name, verdict.texts)
    return verdict.finished(verdict.with_values(Attribute(tally.name, "set", separator=separator)))
