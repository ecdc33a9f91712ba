"""The options that answer one question together, and any "None of these" beside them.

A set's options are a family. So are yes/no columns that stand on their own, if another column is
ticked just when none of them is, or if every row ticks exactly one: a category as dummy columns.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from graphclust.arrays import Floats, Ints
from graphclust.mixture.slots import Block, Slots
from graphclust.table.schema import Attribute

_NONE = re.compile(r"\b(none|nothing|neither)\b", re.IGNORECASE)
# The share of its rows in which "None" may be ticked beside another option, by a slip.
_SLIPS = 0.03
# Were they independent, it would meet the others in so many rows or more.
_LEAST_EXPECTED = 3
# More options than this that exclude all the others are a single choice.
_MOST_NONES = 2
# Unless its name says what it is, "None" must account for this share of the rows that tick nothing.
_LEAST_COVER = 0.97
# Options that nearly all other rows tick are copies of each other.
_MOST_RATE = 0.75
_MOST_LONE_COLUMNS = 500


class Family(NamedTuple):
    """``ticks`` are the options' slots, and ``nones`` the columns that say "none of them"."""

    ticks: Ints
    nones: list[int]


def find_families(slots: Slots, variables: Sequence[Attribute], block: Block) -> list[Family]:
    """``variables`` are in the order of the columns."""
    by_set = sorted((each.name, at) for at, each in enumerate(variables) if each.is_set)
    sets = sorted([at for _, at in run] for _, run in groupby(by_set, lambda each: each[0]))
    families = [_of_set(slots, np.array(columns), block) for columns in sets if len(columns) > 1]
    lone = [columns[0] for columns in sets if len(columns) == 1]
    lone += [at for at, each in enumerate(variables) if len(each.values) == 2 and not each.ranges]
    if len(lone) <= _MOST_LONE_COLUMNS:
        families += _among_lone_columns(slots, variables, np.sort(lone).astype(np.int64), block)
    return families


def _of_set(slots: Slots, columns: Ints, block: Block) -> Family:
    ticks = slots.starts[columns] + 1
    is_ticked = block.cells[:, columns] == ticks
    n_ticks, rows = is_ticked.sum(axis=1), block.weights @ is_ticked
    with_others = (block.weights * (n_ticks > 1)) @ is_ticked
    expected = rows * (block.weights @ (n_ticks > 0) - rows) / block.weights.sum()
    is_none = (with_others <= _SLIPS * rows) & (expected >= _LEAST_EXPECTED)
    if is_none.sum() > min(_MOST_NONES, len(columns) - 2):
        is_none[:] = False
    return Family(ticks[~is_none], columns[is_none].tolist())


def _among_lone_columns(
    slots: Slots, variables: Sequence[Attribute], columns: Ints, block: Block
) -> Iterator[Family]:
    """Either of a column's two answers may be the tick."""
    owners = np.repeat(columns, 2)
    answers = slots.starts[owners + 1] - np.tile([2, 1], len(columns))
    holds = (block.cells[:, owners] == answers).astype(np.float32)
    together: Floats = (holds.T * block.weights.astype(np.float32)) @ holds
    rows, total = together.diagonal(), block.weights.sum()
    excludes = (together <= _SLIPS * np.minimum.outer(rows, rows)) & (owners != owners[:, None])
    # A question that was skipped is not an option left unticked.
    excludes &= together[:, np.arange(len(owners)) ^ 1] >= (1 - 2 * _SLIPS) * rows[:, None]
    excludes &= np.outer(rows, rows) >= _LEAST_EXPECTED * total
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
        ticking = block.weights @ holds[:, options].any(axis=1)
        is_named = _NONE.search(variables[owners[none]].name)
        is_covered = ticking >= _LEAST_COVER * (total - rows[none])
        are_options = rows[options].sum() > 1.1 * ticking >= 1.1 * rows[options].mean() / _MOST_RATE
        if are_options and (is_named or is_covered):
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
