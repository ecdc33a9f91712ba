"""Columns that offer the same answers, as the rows of a grid do: rankings, and batteries."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import logit, pdtr

from graphclust.algorithms.segments.families import MAX_SLIPS
from graphclust.algorithms.segments.redundancy import Columns
from graphclust.arrays import Flags, Floats, Ints
from graphclust.mixture.habits import Answers
from graphclust.mixture.scores import has_valley
from graphclust.mixture.slopes import price
from graphclust.mixture.slots import Chunk
from graphclust.table.batteries import MIN_ITEMS, batteries_of
from graphclust.table.schema import Attribute

# Ties are counted in this many rows, among at most this many columns, of up to this many values.
# The time grows with the values, and with the square of the columns.
_TIE_ROWS = 500
_MAX_COMPARED = 1000
_MAX_RANKED = 100
# The longest scale that people rate on runs from 0 to 10.
_MAX_STEPS = 11
# This share of the rows, at each end, may give the same answer to everything. They are no kind.
_STRAIGHT_LINERS = 0.1


class Choice(NamedTuple):
    """A column, and for each of its values the slot, and whether it is an answer or a filler."""

    column: int
    variable: Attribute
    slots: Ints
    is_answer: Flags


def find_rankings(choices: Sequence[Choice], sample: Chunk) -> Iterator[Columns]:
    """Groups of columns that never tie: each item's place, or the item in each place."""
    choices = [each for each in choices if len(each.slots) <= _MAX_RANKED]
    if not MIN_ITEMS <= len(choices) <= _MAX_COMPARED:
        return
    ties, expected = _ties(choices, sample.take(np.arange(len(sample.weights))[:_TIE_ROWS]))
    is_rare = ties <= MAX_SLIPS * np.maximum(expected, 1 / MAX_SLIPS)
    is_evident = is_rare & (pdtr(ties, expected) < 1 / len(choices) ** 2)
    if not is_evident.any():
        return
    from scipy.sparse.csgraph import connected_components  # slow to import

    groups = connected_components(is_evident)[1]
    for group in np.flatnonzero(np.bincount(groups) >= MIN_ITEMS):
        places = np.flatnonzero(groups == group)
        if not np.triu(~is_rare[np.ix_(places, places)], 1).any():
            yield tuple(choices[at].column for at in places.tolist())


def find_batteries(choices: Sequence[Choice], sample: Chunk, n_slots: int) -> Iterator[Answers]:
    """Those on which the rows differ in level or in reach by more than chance."""
    n_rows = sample.weights.sum()
    choices = [each for each in choices if each.variable.on_scale.sum() <= _MAX_STEPS]
    for battery in batteries_of([each.variable for each in choices]):
        items, steps = [choices[at] for at in battery.items], np.full(n_slots, np.nan)
        for _, variable, slots, is_answer in items:
            is_step = is_answer & variable.on_scale
            steps[slots[is_step]] = [*map(battery.steps.index, compress(variable.values, is_step))]
        # On the fewest items that make a battery, a level may as well be an opinion.
        if len(items) > MIN_ITEMS and not np.isnan(steps[sample.cells]).all():
            answers = Answers(np.array([each.column for each in items]), steps, sample)
            if answers.gain * n_rows > 2 * price(n_rows, 1) and not _has_kinds(answers, sample):
                yield answers


def _ties(choices: Sequence[Choice], rows: Chunk) -> tuple[Floats, Floats]:
    """For each two columns, the rows that give both one answer, and as many as chance would."""
    holders: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
    for at, (column, variable, slots, is_answer) in enumerate(choices):
        is_place = is_answer & (variable.on_scale | (not variable.is_ordered))
        for value, slot in compress(zip(variable.values, slots, strict=True), is_place):
            holders[value].append((at, column, slot))
    ties, alike = np.zeros((2, len(choices), len(choices)))
    answered = np.zeros((len(rows.weights), len(choices)))
    for held in (each for each in holders.values() if len(each) > 1):
        places, columns, slots = np.array(held).T
        holds = (rows.cells[:, columns] == slots) * 1.0
        totals = rows.weights @ holds
        ties[np.ix_(places, places)] += (holds.T * rows.weights) @ holds
        alike[np.ix_(places, places)] += np.outer(totals, totals)
        answered[:, places] += holds
    totals, both = rows.weights @ answered, (answered.T * rows.weights) @ answered
    return ties, alike / (np.outer(totals, totals) + 1e-12) * both


def _has_kinds(answers: Answers, sample: Chunk) -> bool:
    """Whether the levels have two humps, as kinds of row give and a habit does not."""
    is_known = ~np.isnan(answers.levels)
    low, high = np.nanmin(answers.steps), np.nanmax(answers.steps)
    # Each level is spread over the gap to the next, and the logit undoes the heaps at the ends.
    gap, spread = 1 / answers.n_items, np.random.default_rng(0).random(is_known.sum())
    places = answers.levels[is_known].clip(low, high) - low + gap * spread
    scores, weights = logit(places / (high - low + gap)), sample.weights[is_known]
    scores -= np.average(scores, weights=weights)
    scores /= np.sqrt(np.average(scores**2, weights=weights)) + 1e-9
    order = np.argsort(scores)
    shares = weights[order] / weights.sum()
    return has_valley(scores[order].clip(-4, 4), shares, weights.sum(), _STRAIGHT_LINERS)
