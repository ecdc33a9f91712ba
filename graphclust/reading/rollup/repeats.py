"""Recognises a file of lines by a key that repeats, so that its lines are not taken for rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from graphclust.errors import InputError
from graphclust.reading.codebook.entries import Entries
from graphclust.reading.guesses.evidence import FEW_VALUES
from graphclust.reading.numbers import matches
from graphclust.reading.raw import RawColumn
from graphclust.reading.rollup.fields import Field
from graphclust.reading.rollup.kinds import (
    ITEM_NAME,
    is_named_as_amount,
    is_named_as_order,
    is_repeated_within,
)
from graphclust.reading.rollup.lines import determines
from graphclust.table.columns import MISSING, Codes
from graphclust.table.options import ReadOptions
from graphclust.wording import quoted

# The first rows show it as well as all do.
_ROWS_SEEN = 10_000
# A key has between these many lines on average. More are the rows of a class, in a sorted table.
_LINES_A_KEY = (1.2, 100)
# A key's lines are adjacent if they lie in no more runs than this, on average.
_RUNS_A_KEY = 1.05

_PERSON_NAME = r"^{people.person}( ?{people.key})?$"
_CLASS_NAME = r"\b({people.thing}|{names.calendar})\b"
# A number, a word with a digit in it, or an e-mail address. No date, time or network address.
_KEY_CELL = r"^([^\s.:/]*\d[^\s.:/]*(\.0)?|\S+@\S+)$"


def check_not_lines(raws: Sequence[RawColumn], entries: Entries, options: ReadOptions) -> None:
    """Refuse a table that has several rows for each key, unless told what its rows are."""
    if options.group_by or options.id or len(raws) < 2:
        return
    heads = {raw.name: raw.codes[:_ROWS_SEEN] for raw in raws}
    repeating = (raw for raw in raws if _repeats(heads[raw.name]))
    fields = [Field(raw, options) for raw in repeating if _may_lead(raw, raws)]
    keys = [each for each in fields if _is_key(each, heads[each.name], raws, options)]
    if not keys or any(entries[each.name].is_spoken_for for each in keys):
        return
    key = keys[0]
    if pd.DataFrame(heads).duplicated().mean() > 0.2 and len(raws) > 3:
        return  # Its rows are copies of each other, and not parts of something.
    others = (Field(raw, options) for raw in raws if determines(key.raw.codes, raw.codes))
    owner = next((each for each in others if _is_owner(each, key)), None)
    raise InputError(
        f"The table seems to have several rows for each {quoted(key.name)}, as order lines do. "
        f"Give --group-by {quoted(key.name)}"
        + (f" or --group-by {quoted(owner.name)}" if owner else "")
        + f" to roll them up, or --ignore {quoted(key.name)} to cluster them as they are."
    )


def _repeats(codes: Codes) -> bool:
    filled = codes[codes != MISSING]
    n_keys = np.count_nonzero(np.bincount(filled))
    is_full = 2 * len(filled) > len(codes)
    return is_full and n_keys > FEW_VALUES and _LINES_A_KEY[0] < len(filled) / n_keys


def _is_adjacent(codes: Codes) -> bool:
    filled = codes[codes != MISSING]
    n_keys, n_runs = np.count_nonzero(np.bincount(filled)), 1 + np.count_nonzero(np.diff(filled))
    return bool(n_runs <= _RUNS_A_KEY * n_keys and len(filled) < _LINES_A_KEY[1] * n_keys)


def _may_lead(raw: RawColumn, raws: Sequence[RawColumn]) -> bool:
    """Its equal cells are adjacent, or it is the first of a few columns, as in a list of pairs."""
    return _is_adjacent(raw.codes[:_ROWS_SEEN]) or (raw is raws[0] and len(raws) <= 3)


def _is_key(field: Field, head: Codes, raws: Sequence[RawColumn], options: ReadOptions) -> bool:
    """A table may also be sorted by a date, a measurement or a place."""
    named, others = field.evidence.is_named, [Field(r, options) for r in raws if r is not field.raw]
    if field.holds_dates and not is_named_as_order(field):
        return False
    has_items = any(each.evidence.is_named(ITEM_NAME) for each in others)
    if not _is_adjacent(head):
        is_amounts = all(each.holds_numbers and each.evidence.has_fractions for each in others)
        return (is_named_as_order(field) or has_items) and not is_amounts
    if is_named_as_order(field):
        return True
    # A few ids that recur are no sign by themselves. Other cells must recur with them.
    has_few = np.count_nonzero(head != MISSING) < 2 * len(np.unique(head))
    facts = (is_repeated_within(head, each.raw.codes[:_ROWS_SEEN]) for each in others)
    if has_few and not (has_items or any(facts)):
        return False
    if named(_PERSON_NAME):
        return True
    if (
        named(_CLASS_NAME)
        or is_named_as_amount(field)
        or not matches(field.sample, _KEY_CELL).all()
    ):
        return False
    # Where each row has an id of its own, it is a thing by itself, as a pupil of a class is.
    return has_items or not (_are_measured(field) or any(map(_tells_rows_apart, others)))


def _are_measured(field: Field) -> bool:
    """A sorted measurement has far more rows at its middle, or at one end, than keys have lines."""
    if not field.holds_numbers or field.evidence.are_keys() or not field.evidence.are_numbers:
        return False
    logs = np.log(field.evidence.number_tally[1])
    return bool(np.ptp(logs) > 0 and np.corrcoef(logs[1:], logs[:-1])[0, 1] > 0.5)


def _tells_rows_apart(field: Field) -> bool:
    head = field.raw.codes[:_ROWS_SEEN]
    if len(np.unique(head)) < len(head) or field.holds_dates or field.holds_times:
        return False
    return not (field.holds_numbers and field.evidence.may_be_amounts())


def _is_owner(field: Field, key: Field) -> bool:
    """Whether it is the customer, where the key is the order."""
    is_person = field.evidence.is_named(_PERSON_NAME) or field.evidence.is_named(r"e ?mail$")
    return is_person and FEW_VALUES < field.n_cells < key.n_cells
