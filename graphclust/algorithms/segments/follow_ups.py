"""Follow-up questions, and the filler that stands in them for rows that were not asked.

A filler is known by its rows: it is there exactly when another column, the gate, has certain
answers. The gate tells that fact, so the filler becomes a gap. A class with values of its own
looks much the same, so each rule here asks for evidence of a survey's routing.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from graphclust.algorithms.segments.association import GAP, MIN_COPY_TAU, Associations
from graphclust.arrays import Flags

# Values of their own in fewer than this share of the rows mark a small group, not a filler.
_MIN_FILLER_SHARE = 0.05
# Two columns have a filler for the same reason if they disagree on at most this share of its rows.
_MAX_DISAGREEMENT = 0.1
# A filler that is also an answer, such as "No" or 0, fills this share of the rows not asked.
_MIN_FILLED = 0.98
# It fills at most this share of the others, or it is merely the usual answer.
_MAX_FILLED_IF_ASKED = 0.85
# Fewer rows than this share an answer by chance.
_MIN_ROWS_NOT_ASKED = 15
# A column with more values than this always has one whose rows agree on something.
_MAX_GATE_VALUES = 4
# Weaker pairs are not cross-tabulated, which saves time on wide tables.
_MIN_FOLLOW_UP_TAU = 0.02

# The text of a column's code.
Spelling = Callable[[int, int], str]


class Filler(NamedTuple):
    column: int
    code: int
    gate: int


def find_fillers(pairs: Associations, is_number: Flags, spelling: Spelling) -> Iterator[Filler]:
    """Fillers that are spelled alike in several columns, or whose gate only routes."""
    for rows, codes, predictors in _by_rows(pairs, is_number):
        gate = min(predictors | codes.keys(), key=lambda c: (pairs.n_codes[c], c in codes, c))
        follow_ups = {column: code for column, code in codes.items() if column != gate}
        spellings = {spelling(*each).casefold() for each in follow_ups.items()}
        closed = set(pairs.answers[gate, rows].tolist()) - {GAP}
        is_one_word = len(follow_ups) > 1 and len(spellings) == 1
        is_one_word &= spellings.isdisjoint(spelling(gate, code).casefold() for code in closed)
        is_common = np.average(rows, weights=pairs.weights) >= _MIN_FILLER_SHARE
        if is_one_word or (is_common and _only_routes(pairs, gate, follow_ups, predictors)):
            yield from (Filler(*each, gate) for each in follow_ups.items())


def find_routed(pairs: Associations, spelling: Spelling, left_out: set[int]) -> Iterator[list[int]]:
    """Gates, each followed by the columns that it fills with what is also one of their answers.

    Such a filler cannot become a gap.
    """
    taken = set(left_out)
    for gate in np.flatnonzero(pairs.n_codes <= _MAX_GATE_VALUES).tolist():
        filled, related = defaultdict(list), pairs.pairs_of(gate)
        related = pairs.sources[related[pairs.strengths[related] >= _MIN_FOLLOW_UP_TAU]]
        for column in () if gate in taken else sorted(set(related.tolist()) - left_out):
            crossed = pairs.crosstab(gate, column)
            rows = crossed.sum(axis=1)[:, None]
            is_filler = (crossed >= _MIN_FILLED * rows) & (rows >= _MIN_ROWS_NOT_ASKED)
            is_filler &= crossed.sum(axis=0) - crossed <= _MAX_FILLED_IF_ASKED * (rows.sum() - rows)
            for closed, code in np.argwhere(is_filler).tolist():
                filled[closed, spelling(column, code).casefold()].append(column)
        follow_ups = max(filled.values(), key=len, default=[])
        are_free = len(follow_ups) > 1 and taken.isdisjoint(follow_ups)
        if are_free and _only_routes(pairs, gate, follow_ups, left_out):
            taken.update([gate, *follow_ups])
            yield [gate, *follow_ups]


def _only_routes(
    pairs: Associations, gate: int, follow_ups: Collection[int], ignored: set[int]
) -> bool:
    """Whether a gate governs a minority of the columns, and says under half as much of any other.

    A mark of a class says much of many columns.
    """
    related = pairs.pairs_of(gate)
    columns, strengths = pairs.sources[related], pairs.strengths[related]
    own = strengths[np.isin(columns, list(follow_ups))]
    others = strengths[~np.isin(columns, [*follow_ups, *ignored])]
    are_few = len(own) > 0 and 2 * len(follow_ups) <= pairs.n_varied
    return bool(are_few and 2 * others.max(initial=0) < np.median(own))


def _by_rows(pairs: Associations, is_number: Flags) -> list[tuple[Flags, dict[int, int], set[int]]]:
    """The pinned values, grouped by their rows.

    Each group has those rows, each column's code for them, and the columns that predict them.
    """
    by_value = defaultdict(set)
    may_follow_up = (pairs.n_codes > 2) & ~is_number
    may_follow_up[pairs.targets[pairs.tau >= MIN_COPY_TAU]] = False
    for at in np.flatnonzero((pairs.pinned >= 0) & may_follow_up[pairs.targets]):
        by_value[int(pairs.targets[at]), int(pairs.pinned[at])].add(int(pairs.sources[at]))
    groups: list[tuple[Flags, dict[int, int], set[int]]] = []
    for (column, code), predictors in sorted(by_value.items()):
        rows, is_known = pairs.answers[column] == code, pairs.answers[column] != GAP
        group = next((each for each in groups if _is_same(each[0], rows, is_known)), None)
        if group is None:
            groups.append(group := (rows, {}, set()))
        group[1][column] = code
        group[2].update(predictors)
    return groups


def _is_same(one: Flags, other: Flags, among: Flags) -> bool:
    """Whether two sets of rows are nearly equal, or nearly each other's opposite."""
    differing, n_rows = np.count_nonzero((one != other) & among), np.count_nonzero(among)
    smaller = min(np.count_nonzero(other), n_rows - np.count_nonzero(other))
    return bool(min(differing, n_rows - differing) <= _MAX_DISAGREEMENT * smaller)
