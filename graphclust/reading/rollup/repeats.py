"""Recognises a file of lines by a key that repeats, so that its lines are not taken for rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from graphclust.errors import InputError
from graphclust.progress import notice
from graphclust.reading.codebook.entries import Entries
from graphclust.reading.guesses.evidence import FEW_VALUES, ID_SHARE
from graphclust.reading.numbers import matches
from graphclust.reading.raw import RawColumn
from graphclust.reading.rollup.fields import Field, compacted
from graphclust.reading.rollup.kinds import (
    ITEM_NAME,
    is_named_as_amount,
    is_named_as_order,
    is_repeated_within,
)
from graphclust.table.columns import MISSING, Codes
from graphclust.table.options import ReadOptions
from graphclust.wording import quoted

# The first rows show it as well as all do.
_ROWS_SEEN = 10_000
# A key has between these many lines on average. More are the rows of a class, in a sorted table.
_LINES_A_KEY = (1.2, 100)
# A key's lines are adjacent if they lie in no more runs than this, on average.
_RUNS_A_KEY = 1.05
# A table this narrow is a list of pairs, such as orders and items, or of measurements.
_NARROW = 3

_PERSON_NAME = r"^{people.person}( ?{people.key})?$"
_CLASS_NAME = r"\b({people.thing}|{names.calendar})\b"
# A number, a word with a digit in it, or an e-mail address. No date, time or network address.
_KEY_CELL = r"^([^\s.:/]*\d[^\s.:/]*(\.0)?|\S+@\S+)$"


def check_not_lines(raws: Sequence[RawColumn], entries: Entries, options: ReadOptions) -> None:
    """Refuse a table that has several rows for each key, unless told what its rows are.

    Rows with nothing to add up or to collect may each be whole, as visits are. They get a notice.
    """
    if options.group_by or options.id or len(raws) < 2:
        return
    heads = [replace(raw, codes=raw.codes[:_ROWS_SEEN], forms={}) for raw in raws]
    places = [at for at, head in enumerate(heads) if _may_be_key(head.codes, at, len(raws))]
    fields = [Field(compacted(head), options) for head in heads] if places else []
    keys = [fields[at] for at in places if _is_key(fields[at], [*fields[:at], *fields[at + 1 :]])]
    if not keys or any(entries[each.name].is_spoken_for for each in keys) or _are_copies(fields):
        return
    key, others = keys[0], [each for each in fields if each is not keys[0]]
    owner = next((each for each in others if _is_owner(each, key)), None)
    found = f"The table seems to have several rows for each {quoted(key.name)}"
    flags = " or ".join(f"--group-by {quoted(each.name)}" for each in filter(None, (key, owner)))
    if len(raws) > _NARROW and not (is_named_as_order(key) or any(map(_is_of_a_line, others))):
        notice(f"{found}. Each is clustered by itself, and {flags} rolls them up.")
        return
    raise InputError(
        f"{found}, as order lines do. Give {flags} to roll them up, or --ignore "
        f"{quoted(key.name)} to cluster them as they are."
    )


def _may_be_key(codes: Codes, place: int, n_columns: int) -> bool:
    """Many cells repeat, down adjacent rows or in the first column of a list of pairs."""
    filled = codes[codes != MISSING]
    n_keys = len(pd.unique(filled))
    if 2 * len(filled) <= len(codes) or not FEW_VALUES < n_keys < len(filled) / _LINES_A_KEY[0]:
        return False
    return _is_adjacent(codes) or (place == 0 and n_columns <= _NARROW)


def _is_adjacent(codes: Codes) -> bool:
    filled = codes[codes != MISSING]
    n_keys, n_runs = len(pd.unique(filled)), 1 + np.count_nonzero(np.diff(filled))
    return bool(n_runs <= _RUNS_A_KEY * n_keys and len(filled) < _LINES_A_KEY[1] * n_keys)


def _is_key(field: Field, others: Sequence[Field]) -> bool:
    """A table may also be sorted by a date, a measurement or a place."""
    named, is_order = field.evidence.is_named, is_named_as_order(field)
    if (field.holds_dates or field.holds_times) and not (is_order and field.holds_numbers):
        return False
    has_items = any(each.evidence.is_named(ITEM_NAME) for each in others)
    if not _is_adjacent(field.raw.codes):
        return (is_order or has_items) and not all(map(_has_fractions, others))
    if is_order:
        return True
    # A few ids that recur are no sign by themselves. Other cells must recur with them.
    facts = [each for each in others if is_repeated_within(field.codes, each.codes)]
    if field.evidence.counts.mean() < 2 and not (has_items or facts):
        return False
    if named(_PERSON_NAME):
        return True
    if (
        named(_CLASS_NAME)
        or is_named_as_amount(field)
        or not matches(field.sample, _KEY_CELL).all()
    ):
        return False
    if has_items or (any(each.holds_dates for each in facts) and any(map(_has_fractions, others))):
        return True
    # Where each row has a name of its own, it is a thing by itself, as a pupil of a class is.
    return not (_are_measured(field) or any(map(_tells_rows_apart, others)))


def _has_fractions(field: Field) -> bool:
    return field.holds_numbers and field.evidence.has_fractions


def _are_measured(field: Field) -> bool:
    """Neighbouring measurements are about as common as each other, which keys are not."""
    if not field.holds_numbers or field.evidence.are_keys() or not field.evidence.are_numbers:
        return False
    logs = np.log(field.evidence.number_tally[1])
    varies = logs[1:].std() > 1e-9 and logs[:-1].std() > 1e-9
    return bool(varies and np.corrcoef(logs[1:], logs[:-1])[0, 1] > 0.5)


def _tells_rows_apart(field: Field) -> bool:
    if field.n_cells < ID_SHARE * len(field.codes) or field.holds_dates or field.holds_times:
        return False
    return not (field.holds_numbers and field.evidence.may_be_amounts())


def _are_copies(fields: Sequence[Field]) -> bool:
    """Whether rows repeat whole, and so are no parts of something."""
    rows = pd.DataFrame({at: each.raw.codes for at, each in enumerate(fields)})
    return bool(rows.duplicated().mean() > 0.2)


def _is_of_a_line(field: Field) -> bool:
    """Whether it holds items, money or dates."""
    is_amount = field.holds_numbers and field.evidence.is_named(r"\b{names.additive}\b")
    is_item = field.evidence.is_named(ITEM_NAME)
    return is_item or is_amount or _has_fractions(field) or field.holds_dates


def _is_owner(field: Field, key: Field) -> bool:
    """Whether it is the customer, where the key is the order."""
    is_person = field.evidence.is_named(_PERSON_NAME) or field.evidence.is_named(r"e ?mail$")
    is_coarser = is_person and FEW_VALUES < field.n_cells < key.n_cells
    return is_coarser and is_repeated_within(key.codes, field.codes)
