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
_LEAST_OF_TYPICAL = 0.4
# A thing is named as one of at least so many, or in a narrow table luck would often add one.
_LEAST_THINGS = 100
_HUBS_SKIPPED = 8


class Scratch(NamedTuple):
    """Arrays that each step reuses. It leaves ``counts``, ``explained`` and ``gains`` at zero."""

    things: Numbers
    held: Numbers
    rows: Numbers
    counts: Numbers  # by thing
    explained: Floats  # by thing
    gains: Floats  # by row
    effort: Ints  # one number: the links read so far


def new_scratch(graph: Sharing) -> Scratch:
    n_things, n_rows = len(graph.degrees), len(graph.activity)
    things, held, counts = np.zeros((3, n_things + 1), np.int32)
    rows, effort = np.zeros(n_rows + 1, np.int32), np.zeros(1, np.int64)
    return Scratch(things, held, rows, counts, np.zeros(n_things), np.zeros(n_rows), effort)


@kernel
def describe(graph: Sharing, rows: Numbers, scratch: Scratch) -> tuple[Numbers, Numbers, float]:
    """The things that some rows share beyond chance, how many hold each, and the block's surprise.

    That is the sum of the things' own, less what it costs to name them and the rows.
    """
    things, held, counts, explained = (
        scratch.things,
        scratch.held,
        scratch.counts,
        scratch.explained,
    )
    price, n_met = np.log(max(len(graph.degrees), _LEAST_THINGS)), 0
    for row in rows:
        scratch.effort[0] += graph.row_starts[row + 1] - graph.row_starts[row]
        activity = graph.activity[row]
        for thing in graph.things[graph.row_starts[row] : graph.row_starts[row + 1]]:
            things[n_met] = thing
            n_met += counts[thing] == 0
            counts[thing] += 1
            if activity > 0:
                explained[thing] += min(activity, graph.rarity[thing])

    n_telling, total, weighted = 0, 0.0, 0.0
    for thing in things[:n_met]:
        count, gain = counts[thing], 0.0
        if count > 1:
            gain = surprise_of(graph, thing, count, len(rows)) - explained[thing] - price
        counts[thing], explained[thing] = 0, max(gain, 0.0)
        if gain > 0:
            things[n_telling], held[n_telling] = thing, count
            n_telling, total, weighted = n_telling + 1, total + gain, weighted + gain * count

    n_kept, surprise = 0, -log_choices(graph, len(graph.log_factorials) - 1, len(rows))
    for at in range(n_telling):
        thing = things[at]
        if held[at] * total >= _LEAST_OF_TYPICAL * weighted:
            things[n_kept], held[n_kept] = thing, held[at]
            n_kept, surprise = n_kept + 1, surprise + explained[thing]
        explained[thing] = 0.0
    return things[:n_kept].copy(), held[:n_kept].copy(), surprise


@kernel
def admit(graph: Sharing, things: Numbers, held: Numbers, size: int, scratch: Scratch) -> Numbers:
    """The rows that are likelier to be in a block than not.

    Of the block's ``size`` members, ``held`` hold each of its things. This is naive Bayes.
    """
    n_others = len(graph.log_factorials) - size
    # A line for each thing: the chances that a member and another row hold it, and the log odds.
    chances = np.zeros((len(things), 3), np.float64)
    needed = np.log(n_others / size)
    for at in range(len(things)):
        inside = min(held[at] / size, _MAX_SHARE)
        strays = max(graph.degrees[things[at]] - held[at] - 1, _STRAY_HOLDERS)
        outside = min(strays / n_others, inside)
        absent = np.log((1 - outside) / (1 - inside))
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
