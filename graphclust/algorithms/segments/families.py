"""The options that answer one question together, and any "None of these" beside them.

A set's options are a family. Separate yes/no columns are one only on evidence that they were one
question: every row ticks exactly one (dummy columns), or another column says "none of these".
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from graphclust.arrays import Floats, Ints
from graphclust.mixture.slots import Chunk, Slots
from graphclust.reading.words import pattern
from graphclust.table.schema import Attribute

# Where rows that skipped the question tick nothing either, only its name gives "None" away.
_NONE_WORDS = r"\b{answers.none}\b"
# People slip: "None" may be ticked beside an option in this share of its rows.
MAX_SLIPS = 0.03
# Two rare answers miss each other by chance, so they must be expected to meet in this many rows.
_MIN_EXPECTED_ROWS = 3
# If more options than this exclude all the others, they are real choices.
_MAX_NONES = 2
# "Nearly all" of the rows, in the evidence for a "None" that has another name.
_NEARLY_ALL = 0.9
# A column that excludes more others than this is a word in a text, not an answer to a question.
_MAX_OPTIONS = 40
# Comparing every two columns takes time and memory in the square of their number.
_MAX_YES_NO_COLUMNS = 500


class Family(NamedTuple):
    """``ticks`` are the options' slots, and ``nones`` the columns that say "none of them"."""

    ticks: Ints
    nones: list[int]


def families_of_sets(slots: Slots, variables: Sequence[Attribute]) -> list[Family]:
    """The families that the table declares. ``variables`` are in the order of the columns."""
    by_set = sorted((each.name, at) for at, each in enumerate(variables) if each.is_set)
    sets = sorted([at for _, at in run] for _, run in groupby(by_set, lambda each: each[0]))
    return [Family(slots.starts[columns] + 1, []) for columns in sets if len(columns) > 1]


def find_families(slots: Slots, variables: Sequence[Attribute], chunk: Chunk) -> list[Family]:
    """The sets, each with its "None" set apart, and the families among the other columns."""
    sets = families_of_sets(slots, variables)
    members = [np.searchsorted(slots.starts, each.ticks) - 1 for each in sets]
    families = [_split_off_nones(slots, columns, chunk) for columns in members]
    is_yes_no = np.array([v.is_set or (len(v.values) == 2 and not v.ranges) for v in variables])
    for columns in members:
        is_yes_no[columns] = False
    if is_yes_no.sum() <= _MAX_YES_NO_COLUMNS:
        families += _among_yes_no_columns(slots, variables, np.flatnonzero(is_yes_no), chunk)
    return families


def _split_off_nones(slots: Slots, columns: Ints, chunk: Chunk) -> Family:
    ticks = slots.starts[columns] + 1
    is_ticked = chunk.cells[:, columns] == ticks
    n_ticks, rows = is_ticked.sum(axis=1), chunk.weights @ is_ticked
    with_others = (chunk.weights * (n_ticks > 1)) @ is_ticked
    expected = rows * (chunk.weights @ (n_ticks > 0) - rows) / chunk.weights.sum()
    is_none = (with_others <= MAX_SLIPS * rows) & (expected >= _MIN_EXPECTED_ROWS)
    if is_none.sum() > min(_MAX_NONES, len(columns) - 2):
        is_none[:] = False
    return Family(ticks[~is_none], columns[is_none].tolist())


def _among_yes_no_columns(
    slots: Slots, variables: Sequence[Attribute], columns: Ints, chunk: Chunk
) -> Iterator[Family]:
    """Either of a column's two answers may be the tick, so each is a candidate."""
    owners = np.repeat(columns, 2)
    answers = slots.starts[owners + 1] - np.tile([2, 1], len(columns))
    holds = (chunk.cells[:, owners] == answers).astype(np.float32)
    together: Floats = (holds.T * chunk.weights.astype(np.float32)) @ holds
    rows, total = together.diagonal(), chunk.weights.sum()
    # An answer excludes an option if its rows have the option's other answer. A blank won't do.
    excludes = together[:, np.arange(len(owners)) ^ 1] >= (1 - 2 * MAX_SLIPS) * rows[:, None]
    excludes &= (together <= MAX_SLIPS * np.minimum.outer(rows, rows)) & (owners != owners[:, None])
    excludes &= np.outer(rows, rows) >= _MIN_EXPECTED_ROWS * total
    # A box may be ticked with its own name, but a yes is spelled alike in all.
    spellings = np.array([
        ("unticked", "") if variables[at].is_set else variables[at].values for at in columns
    ]).ravel()  # fmt: skip
    is_free = np.ones(len(owners), dtype=bool)
    for options in _dummies(together, owners, spellings, total):
        is_free[np.isin(owners, owners[options])] = False
        yield Family(answers[options], [])
    for none in np.argsort(-excludes.sum(axis=1), kind="stable"):
        options = np.flatnonzero(excludes[none] & is_free & (spellings == spellings[none]))
        if not is_free[none] or len(options) < 3 or len(set(owners[options])) < len(options):
            continue
        ticking = chunk.weights @ holds[:, options].any(axis=1)
        # A mark of a class excludes other columns too, as milk does feathers. But it leaves rows
        # that have neither, or else it is just the opposite of one column, as milk is of eggs.
        is_the_rest = rows[none] >= _NEARLY_ALL * (total - ticking)
        has_opposite = rows[options].max() >= _NEARLY_ALL * ticking
        is_evident = is_the_rest and not has_opposite and len(options) <= _MAX_OPTIONS
        if is_evident or pattern(_NONE_WORDS).search(variables[owners[none]].name):
            is_free[np.isin(owners, owners[[none, *options]])] = False
            yield Family(answers[options], [int(owners[none])])


def _dummies(together: Floats, owners: Ints, spellings: np.ndarray, total: float) -> Iterator[Ints]:
    """Sets of three or more answers, spelled alike, of which every row has exactly one."""
    rows, is_free = together.diagonal(), together.diagonal() > 0
    for first in np.argsort(-rows, kind="stable"):
        found, fits = [], is_free & (spellings == spellings[first])
        at = first
        while fits[at]:
            found.append(at)
            fits &= (together[at] == 0) & (owners != owners[at])
            at = np.argmax(rows * fits)
        if len(found) > 2 and np.isclose(rows[found].sum(), total):
            is_free[np.isin(owners, owners[found])] = False
            yield np.sort(found)
