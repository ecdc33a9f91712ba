"""Follow-up questions, and the filler that stands in them for rows that were not asked.

A filler is known by its rows, not its spelling: it is there exactly when another column, the gate,
has certain answers. The gate tells that fact, so the filler becomes a gap.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from graphclust.algorithms.segments.association import EXACT, GAP, Associations
from graphclust.arrays import Flags

# Values of their own in many columns mark a group rather than a filler, and so do those of few
# rows. The exception is one spelling in all of them, beside a gate that has another.
_MOST_COLUMNS = 0.5
_LEAST_SHARE = 0.05
_LEAST_FOLLOW_UPS = 2

# A filler that is also an answer, such as "No" or 0, fills this share of the rows behind a closed
# gate, which are at least so many. Among the other rows its share lies between these two.
_FILLED = 0.98
_LEAST_CLOSED = 15
_OPEN_SHARES = (0.02, 0.85)
_MOST_GATE_CODES = 4
_LEAST_STRENGTH = 0.02

# The text of a column's code.
Spelling = Callable[[int, int], str]


class Filler(NamedTuple):
    column: int
    code: int
    gate: int


def find_fillers(pairs: Associations, is_number: Flags, spelling: Spelling) -> list[Filler]:
    answers, n_codes = pairs.answers, pairs.answers.max(axis=1, initial=0) + 1
    # The rows of a fact, and the columns that have a value for just those rows.
    facts: list[tuple[Flags, dict[int, int], set[int]]] = []
    by_column = defaultdict(list)
    may_follow_up = (n_codes > 2) & ~is_number
    may_follow_up[pairs.targets[pairs.tau >= EXACT]] = False
    for at in np.flatnonzero((pairs.pinned >= 0) & may_follow_up[pairs.targets]):
        by_column[int(pairs.targets[at]), int(pairs.pinned[at])].append(int(pairs.sources[at]))
    for (column, code), sources in sorted(by_column.items()):
        rows = answers[column] == code
        known = (each for each in facts if _is_same(each[0], rows, answers[column] != GAP))
        if (fact := next(known, None)) is None:
            facts.append(fact := (rows, {}, set()))
        fact[1][column] = code
        fact[2].update(sources)

    fillers: list[Filler] = []
    for rows, codes, tellers in facts:
        # A column that has lost a value to another fact can no longer be sure to tell this one.
        lost = {each.column for each in fillers if each.column in codes}
        gate = min(tellers | codes.keys(), key=lambda c: (c in lost, n_codes[c], c in codes, c))
        follow_ups = {column: code for column, code in codes.items() if column != gate}
        spellings = {spelling(*each).casefold() for each in follow_ups.items()}
        of_gate = {
            spelling(gate, code).casefold()
            for code in np.unique(answers[gate, rows])
            if code != GAP
        }
        is_evident = len(follow_ups) >= _LEAST_FOLLOW_UPS and len(spellings) == 1
        is_evident &= n_codes[gate] <= 3 and spellings.isdisjoint(of_gate)
        is_common = np.average(rows, weights=pairs.weights) >= _LEAST_SHARE
        is_narrow = len(follow_ups) < _MOST_COLUMNS * np.count_nonzero(n_codes > 1)
        if is_evident or (is_narrow and (is_common or len(follow_ups) == 1)):
            fillers += [Filler(*each, gate) for each in follow_ups.items()]
    return fillers


def find_routed(pairs: Associations, spelling: Spelling, left_out: set[int]) -> Iterator[list[int]]:
    """Gates, each followed by the columns that it fills with what is also one of their answers.

    Such a filler cannot become a gap. To be told from a group, the gate must be more strongly tied
    to these columns than to any other, and they must be few.
    """
    n_codes, taken = pairs.answers.max(axis=1, initial=0) + 1, set(left_out)
    gates = np.flatnonzero((n_codes <= _MOST_GATE_CODES) & (pairs.strongest >= _LEAST_STRENGTH))
    for gate in sorted(set(gates.tolist()) - left_out):
        related = [
            at
            for at in pairs.pairs_of(gate)
            if pairs.strengths[at] >= _LEAST_STRENGTH and pairs.sources[at] not in left_out
        ]
        filled = defaultdict(list)
        for at in related if len(related) >= _LEAST_FOLLOW_UPS else ():
            crossed = pairs.crosstab(gate, pairs.sources[at])
            rows, others = crossed.sum(axis=1)[:, None], crossed.sum(axis=0) - crossed
            shares = others / (crossed.sum() - rows + 1e-9)
            is_filler = (crossed >= _FILLED * rows) & (rows >= _LEAST_CLOSED)
            is_filler &= (shares >= _OPEN_SHARES[0]) & (shares <= _OPEN_SHARES[1])
            for closed, code in np.argwhere(is_filler).tolist():
                filled[closed, spelling(pairs.sources[at], code).casefold()].append(at)
        members = max(filled.values(), key=len, default=[])
        group = [gate, *pairs.sources[members].tolist()]
        if _LEAST_FOLLOW_UPS <= len(members) <= _MOST_COLUMNS * np.count_nonzero(n_codes > 1):
            others = max((pairs.strengths[at] for at in related if at not in members), default=0)
            if others < np.median(pairs.strengths[members]) / 2 and taken.isdisjoint(group):
                taken.update(group)
                yield group


def _is_same(one: Flags, other: Flags, among: Flags) -> bool:
    """Whether two sets of rows are nearly equal, or nearly each other's opposite."""
    differing, n_rows = np.count_nonzero((one != other) & among), np.count_nonzero(among)
    smaller = min(np.count_nonzero(other), n_rows - np.count_nonzero(other))
    return bool(min(differing, n_rows - differing) <= 0.1 * smaller)
