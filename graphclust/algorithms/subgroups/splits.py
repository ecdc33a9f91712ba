"""The best conditions for a box, from the counts of its rows in each bin.

Counts are pairs: the weight of some rows, and their weighted outcome. A box takes its rows from
several *groups*, which are the later rules and everyone else. Its gain is the rise in the binomial
log-likelihood when those rows get a rate of their own.
"""

import math
from typing import TypeVar

import numpy as np

from graphclust.algorithms.subgroups.bins import MAX_BINS, MIN_ROWS
from graphclust.arrays import Flags, Floats, Ints
from graphclust.compiled import kernel, subkernel

Nats = TypeVar("Nats", float, Floats)

# A box's side: its rate against that of the groups that it takes from. A wide one is no rule, as
# the rows that it leaves are the notable ones.
HIGHER, LOWER, WIDE_AND_HIGHER, WIDE_AND_LOWER = 1, -1, 2, -2
# For each row that it leaves, a rule may take this many.
_MOST_IF_HIGHER, _MOST_IF_LOWER = 2.0, 0.5
# Up to this many steps of a scale may also be picked one by one, as they may be only codes.
_MAX_LISTED_STEPS = 12
# A long scale is tried at this many cuts first, and then at each cut near the best.
_COARSE_CUTS = 16

# Each nat of price also costs one part in this many of a rule's gain.
_NATS_OF_ALL = 200

# The columns of a variable's layout.
START, N_BINS, N_STEPS, N_NAMED, N_VALUES, IS_NUMERIC = range(6)
# The columns of a condition's figures.
GAIN, PRICE, SIDE = range(3)


@subkernel
def log_likelihood(weight: float, cases: float) -> float:
    others = weight - cases
    if cases <= 0 or others <= 0:
        return 0.0
    return cases * math.log(cases / weight) + others * math.log(others / weight)


@subkernel
def worth_of(gain: Nats, price: Nats) -> Nats:
    """In a large table most conditions beat chance, so each also costs a share of the gain."""
    return gain / (1 + price / _NATS_OF_ALL) - price


@subkernel
def _gain(taken: Floats, groups: Floats, side: int) -> tuple[float, int]:
    """The gain of a box that takes these counts from the first groups, and its side.

    A group has its pair, its log-likelihood and its rate. Given a ``side``, no other gains.
    """
    weight = cases = expected = left = 0.0
    for at in range(len(taken)):
        weight, cases = weight + taken[at, 0], cases + taken[at, 1]
        expected += taken[at, 0] * groups[at, 3]
    for at in range(len(groups)):
        left += groups[at, 0]
    left -= weight
    if cases > expected:
        own = HIGHER if weight <= _MOST_IF_HIGHER * left else WIDE_AND_HIGHER
    else:
        own = LOWER if weight <= _MOST_IF_LOWER * left else WIDE_AND_LOWER
    if weight < MIN_ROWS or (side != 0 and own != side):
        return -math.inf, own
    gain = log_likelihood(weight, cases)
    for at in range(len(taken)):
        if taken[at, 0] > 0:
            gain += log_likelihood(groups[at, 0] - taken[at, 0], groups[at, 1] - taken[at, 1])
            gain -= groups[at, 2]
    return gain, own


@kernel
def box_gain(taken: Floats, groups: Floats) -> tuple[float, int]:
    return _gain(taken, groups, 0)


@kernel
def best_conditions(
    counts: Floats,
    groups: Floats,
    layout: Ints,
    scale: float,
    side: int,
    known: Ints,
    keeps: Flags,
    figures: Floats,
) -> None:
    """Two conditions on each variable that best narrow a box, and their figures.

    ``counts`` are the box's, by group and bin. A condition is a row of ``keeps``: a flag for each
    bin. The last rows are given: those of conditions on the variables in ``known``.
    """
    taken, pooled = np.empty((len(counts), 2)), np.empty((2, MAX_BINS))
    order, keys = np.empty(MAX_BINS, np.int64), np.empty(MAX_BINS)
    for variable in range(len(layout)):
        shape = layout[variable]
        n_steps, own = shape[N_STEPS], counts[:, shape[START] : shape[START] + shape[N_BINS]]
        n_held, n_off = _pool(own, groups, n_steps, pooled)
        for way in range(2):
            keep, best = keeps[2 * variable + way], figures[2 * variable + way]
            best[GAIN], best[PRICE] = -math.inf, 0.0
            # Along the scale, without and then with the bins off it; by excess; by its z-score.
            for kind in range(4):
                is_cut = kind < 2
                if n_held < 2 or not _is_tried(kind, shape, n_held, n_off):
                    continue
                n = _arrange(kind, 1 - 2 * way, shape, pooled, order, keys)
                first, last = n_off * (kind == 1), min(n, n_held - 1)
                length, gain, price, own_side = _best_prefix(
                    own, groups, order[:last], first, n_held, is_cut, shape, scale, side, taken
                )
                if worth_of(gain, price) > worth_of(best[GAIN], best[PRICE]) + 1e-9:
                    best[GAIN], best[PRICE], best[SIDE] = gain, price, own_side
                    _mark(order[:n], length, is_cut, way, shape, keep)
    for at in range(len(known)):
        row, shape = 2 * len(layout) + at, layout[known[at]]
        _clear(taken)
        for each in range(shape[N_BINS]):
            if keeps[row, each]:
                _add(counts, shape[START] + each, taken)
        gain, own_side = _gain(taken, groups, side)
        figures[row, GAIN], figures[row, SIDE] = gain * scale, own_side


@subkernel
def _pool(own: Floats, groups: Floats, n_steps: int, pooled: Floats) -> tuple[int, int]:
    """Each bin's weight, and its cases beyond its groups' rates. Counts the bins that have rows."""
    n_held = n_off = 0
    for each in range(own.shape[1]):
        weight = excess = 0.0
        for at in range(len(own)):
            weight += own[at, each, 0]
            excess += own[at, each, 1] - own[at, each, 0] * groups[at, 3]
        pooled[0, each], pooled[1, each] = weight, excess
        n_held += weight > 0
        n_off += weight > 0 and each >= n_steps
    return n_held, n_off


@subkernel
def _is_tried(kind: int, shape: Ints, n_held: int, n_off: int) -> bool:
    if kind < 2:
        return n_off < n_held and (kind == 0 or n_off > 0)
    may_list = shape[N_STEPS] <= _MAX_LISTED_STEPS and not shape[IS_NUMERIC]
    return may_list and (kind == 2 or n_held > 2)


@subkernel
def _arrange(kind: int, sign: int, shape: Ints, pooled: Floats, order: Ints, keys: Floats) -> int:
    """Sort the bins that have rows, so that a condition keeps the first few. Counts them."""
    n, n_bins = 0, shape[N_STEPS] if kind == 0 else shape[N_BINS]
    for place in range(n_bins):
        each = place if sign > 0 else n_bins - 1 - place
        weight, excess = pooled[0, each], pooled[1, each]
        if weight > 0:
            if kind < 2:
                key = 1.0 * (each < shape[N_STEPS])
            else:
                key = -sign * excess / (weight if kind == 2 else math.sqrt(weight))
            at = n
            while at > 0 and keys[at - 1] > key:
                order[at], keys[at] = order[at - 1], keys[at - 1]
                at -= 1
            order[at], keys[at] = each, key
            n += 1
    return n


@subkernel
def _best_prefix(
    own: Floats,
    groups: Floats,
    order: Ints,
    first: int,
    n_held: int,
    is_cut: bool,
    shape: Ints,
    scale: float,
    side: int,
    taken: Floats,
) -> tuple[int, float, float, int]:
    """How many bins of ``order`` to keep, at least ``first``, with the figures of doing so."""
    best = 0, -math.inf, 0.0, 0
    stride, price = max(len(order) // _COARSE_CUTS, 1) if is_cut else 1, _cut_price(shape)
    for is_fine in range(1 + (stride > 1)):
        _clear(taken)
        middle, has_rest = best[0], False
        for length in range(1, len(order) + 1):
            _add(own, order[length - 1], taken)
            has_rest |= order[length - 1] >= shape[N_NAMED]
            is_coarse = length % stride == 0 or length == first or length == len(order)
            if length >= first and (abs(length - middle) < stride if is_fine else is_coarse):
                if not is_cut:
                    price = _list_price(shape, length, n_held - length, has_rest)
                gain, own_side = _gain(taken, groups, side)
                if worth_of(gain * scale, price) > worth_of(best[1], best[2]):
                    best = length, gain * scale, price, own_side
    return best


@subkernel
def _cut_price(shape: Ints) -> float:
    """Neighbouring cuts part the rows much alike, so they count as fewer choices than they are."""
    has_others = shape[N_BINS] > shape[N_STEPS]
    return 0.6 * math.log(max(shape[N_STEPS] - 1, 1)) + has_others * math.log(2)


@subkernel
def _list_price(shape: Ints, n_kept: int, n_dropped: int, has_rest: bool) -> float:
    """The log of the number of lists as long as the one that names this condition."""
    n, k = shape[N_VALUES], min(n_kept, n_dropped)
    if shape[N_NAMED] < shape[N_BINS]:
        k = n_dropped if has_rest else n_kept
    if n == 2:
        return 0.0
    lists = k * (1.0 + (shape[N_STEPS] > 0))
    for at in range(min(k, n - k)):
        lists *= (n - at) / (at + 1)
    return math.log(lists)


@subkernel
def _mark(order: Ints, length: int, is_cut: bool, way: int, shape: Ints, keep: Flags) -> None:
    """Flag the first bins of ``order``. An empty one joins the longer list or nearer step."""
    others = not is_cut and shape[N_NAMED] == shape[N_BINS] and 2 * length > len(order)
    for at in range(length):
        others |= order[at] >= shape[N_NAMED]
    for each in range(MAX_BINS):
        keep[each] = others and each < shape[N_BINS]
    for at in range(len(order)):
        keep[order[at]] = at < length
    if is_cut and order[length - 1] < shape[N_STEPS]:
        for each in range(shape[N_STEPS]):
            ends = order[length - 1] + order[min(length, len(order) - 1)]
            keep[each] = length == len(order) or (2 * each < ends) == (way == 0)


@subkernel
def _clear(taken: Floats) -> None:
    for at in range(len(taken)):
        taken[at, 0] = taken[at, 1] = 0.0


@subkernel
def _add(counts: Floats, each: int, taken: Floats) -> None:
    for at in range(len(taken)):
        taken[at, 0] += counts[at, each, 0]
        taken[at, 1] += counts[at, each, 1]
