"""One block's two halves: the things that some rows share, and the rows that some things admit."""

from typing import NamedTuple

import numpy as np

from graphclust.algorithms.blocks.sharing import (
    Numbers,
    Sharing,
    link_between,
    log_choices,
    surprise_of,
)
from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel, subkernel

# A member is never taken to be surer than this to hold a thing, so that a complete seed can grow.
_MAX_SHARE = 0.9
# A thing that only members hold is expected to have this many holders outside, one row aside.
_STRAY_HOLDERS = 0.1
# A thing counts if it has this much of the members that a typical thing of the block has. Without
# it, a block would spread from the things of a few members to all that those are linked to.
_LEAST_OF_TYPICAL = 0.5
# However few things there are, luck must have under a chance in a hundred of adding a given one.
_LEAST_FOR_A_THING = 4.6
_MARGIN = 1.0
_BOLDNESS = 1.5
_HUBS_SKIPPED = 8
# The owner of a link that is in no block.
NOBODY = -1


class Scratch(NamedTuple):
    """Arrays that each step reuses. It leaves ``counts``, ``explained`` and ``gains`` at zero."""

    things: Numbers
    held: Numbers
    surprises: Floats
    rows: Numbers
    counts: Numbers  # by thing
    explained: Floats  # by thing
    gains: Floats  # by row
    effort: Ints  # one number: the links read so far


def new_scratch(graph: Sharing) -> Scratch:
    n_things, n_rows = len(graph.degrees), len(graph.activity)
    things, held, counts = np.zeros((3, n_things + 1), np.int32)
    rows, effort = np.zeros(n_rows + 1, np.int32), np.zeros(1, np.int64)
    surprises, explained = np.zeros((2, n_things + 1))
    return Scratch(things, held, surprises, rows, counts, explained, np.zeros(n_rows), effort)


@kernel
def describe(
    graph: Sharing, rows: Numbers, owners: Numbers, free_only: bool, scratch: Scratch
) -> tuple[Numbers, Numbers, float]:
    """The things that some rows share beyond chance, how many hold each, and the block's surprise.

    That is the sum of the things' own, less what it costs to name them and the rows. With
    ``free_only``, links that have an owner are left out.
    """
    things, held, surprises = scratch.things, scratch.held, scratch.surprises
    counts, explained, n_met = scratch.counts, scratch.explained, 0
    for row in rows:
        first = graph.row_starts[row]
        stop = graph.row_starts[row + 1]
        activity = graph.activity[row]
        scratch.effort[0] += stop - first
        for link in range(first, stop):
            if not free_only or owners[link] == NOBODY:
                thing = things[n_met] = graph.things[link]
                n_met += counts[thing] == 0
                counts[thing] += 1
                if activity > 0:
                    explained[thing] += min(activity, graph.rarity[thing])

    n_things = 0
    for thing in things[:n_met]:
        if counts[thing] > 1:
            surprise = surprise_of(graph, thing, counts[thing], len(rows)) - explained[thing]
            # The count itself must be told too, as its distance from the most that it could be.
            surprise -= np.log1p(min(graph.degrees[thing], len(rows)) - counts[thing])
            things[n_things], held[n_things], surprises[n_things] = thing, counts[thing], surprise
            n_things += surprise > _LEAST_FOR_A_THING
        counts[thing], explained[thing] = 0, 0.0

    n_things = _keep_telling(len(graph.degrees), n_things, scratch)
    total = -log_choices(graph, len(graph.log_factorials) - 1, len(rows))
    for at in range(n_things):
        total += surprises[at] - np.log(len(graph.degrees) / (at + 1))
    return things[:n_things].copy(), held[:n_things].copy(), total


@subkernel
def _keep_telling(n_all: int, n_things: int, scratch: Scratch) -> int:
    """Drop things until each pays for its name, which costs less the more there are."""
    things, held, surprises = scratch.things, scratch.held, scratch.surprises
    least_held, n_before = 0.0, -1
    while 0 < n_things != n_before:
        price, n_before, n_things = np.log(n_all / n_things) + _MARGIN, n_things, 0
        total = weighted = 0.0
        for at in range(n_before):
            if surprises[at] > price and held[at] >= least_held:
                total += surprises[at] - price
                weighted += (surprises[at] - price) * held[at]
                things[n_things] = things[at]
                held[n_things] = held[at]
                surprises[n_things] = surprises[at]
                n_things += 1
        if least_held == 0:
            least_held, n_before = _LEAST_OF_TYPICAL * weighted / total, -1
    return n_things


@kernel
def admit(
    graph: Sharing, things: Numbers, held: Numbers, size: int, is_bold: np.bool_, scratch: Scratch
) -> Numbers:
    """The rows that are likelier to be in a block than not.

    Of the block's ``size`` members, ``held`` hold each of its things. This is naive Bayes.
    If ``is_bold``, the block is taken for a corner of a larger one, so lacking a thing is no harm.
    """
    n_others = len(graph.log_factorials) - size
    # A line for each thing: the chances that a member and another row hold it, and the log odds.
    chances = np.zeros((len(things), 3), np.float64)
    needed = np.log(n_others / size) - is_bold * _BOLDNESS
    for at in range(len(things)):
        inside = min(held[at] / size, _MAX_SHARE)
        strays = max(graph.degrees[things[at]] - held[at] - 1, _STRAY_HOLDERS)
        outside = min(strays / n_others, inside)
        absent = 0.0 if is_bold else np.log((1 - outside) / (1 - inside))
        chances[at, 0], chances[at, 1] = outside, np.log(inside / outside) + absent
        needed += absent

    # The commonest things cannot admit a row by themselves, so their holders need no visit.
    hubs, n_hubs, from_hubs = np.zeros(_HUBS_SKIPPED, np.int64), 0, 0.0
    while n_hubs < min(_HUBS_SKIPPED, len(things)):
        hub = -1
        for at in range(len(things)):
            if not chances[at, 2] and (hub < 0 or things[at] > things[hub]):
                hub = at
        if from_hubs + chances[hub, 1] >= needed:
            break
        hubs[n_hubs], chances[hub, 2] = hub, 1.0
        n_hubs, from_hubs = n_hubs + 1, from_hubs + chances[hub, 1]

    rows, gains, n_met = scratch.rows, scratch.gains, 0
    for at in range(len(things)):
        thing = things[at]
        if chances[at, 2]:
            continue
        scratch.effort[0] += graph.thing_starts[thing + 1] - graph.thing_starts[thing]
        for row in graph.holders[graph.thing_starts[thing] : graph.thing_starts[thing + 1]]:
            gain = _gain(graph, row, thing, chances[at, 0], chances[at, 1])
            rows[n_met] = row
            n_met += gains[row] == 0 and gain > 0
            gains[row] += gain

    n_admitted = 0
    for row in rows[:n_met]:
        gain, gains[row] = gains[row], 0.0
        if gain <= needed < gain + from_hubs:
            scratch.effort[0] += 4 * n_hubs
            for at in hubs[:n_hubs]:
                if link_between(graph, row, things[at]) >= 0:
                    gain += _gain(graph, row, things[at], chances[at, 0], chances[at, 1])
        rows[n_admitted] = row
        n_admitted += gain > needed
    return rows[:n_admitted].copy()


@subkernel
def _gain(graph: Sharing, row: int, thing: int, outside: float, log_odds: float) -> float:
    """What holding a thing says for a row. An active row might hold it anyway."""
    if graph.activity[row] == 0:
        return log_odds
    anyway = np.expm1(graph.activity[row]) * np.exp(-graph.rarity[thing])
    return max(log_odds - np.log1p(anyway / outside), 0.0)
