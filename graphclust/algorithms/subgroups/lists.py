"""What a box is worth as one more rule of a list: its gain in likelihood, less a price.

A condition's price is the log of the number of conditions that it was chosen from. So a rule has
worth only if it passes a Bonferroni bound, and so does each of its conditions. All is in nats.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphclust.algorithms.subgroups.bins import MAX_BINS
from graphclust.algorithms.subgroups.rows import Box, Condition, Rows
from graphclust.algorithms.subgroups.splits import (
    GAIN,
    HIGHER,
    LOWER,
    PRICE,
    best_conditions,
    box_gain,
    log_likelihood,
    worth_of,
)
from graphclust.arrays import Flags, Floats, Ints

# With these on top of the log of the choices, 1 or 2 tables of noise in 100 get a rule.
RULE_PRICE, _CONDITION_PRICE = 1.3, 1.5
# A condition that is proven, or in another rule, need only pass a single test at 5%.
_KNOWN_PRICE = 2.0
# A long rule is hard to read, so its second condition must add 3% to its gain, its third 5%, ...
_LENGTH_COST = 0.01
# Sums in another order may differ after this many decimals, which must not decide a tie.
_DECIMALS = 6
_CACHED_BYTES = 10**8


class Candidate(NamedTuple):
    """A box as a rule at some place in a list. `splits` names the sides."""

    worth: float
    box: Box
    place: int
    side: int

    @property
    def is_notable(self) -> bool:
        return self.side in (HIGHER, LOWER)


class Prices:
    """The terms on which all the lists of one search are judged.

    Attributes
    ----------
    scale : what a gain is multiplied by, for scores that vary less or more than a binomial.
    of_rule, of_variable : the price of a rule, and of a new condition's choice of variable.
    of_conditions : the whole price of each condition that has been met.
    proven : each variable's best condition, if that would be a rule by itself.
    """

    def __init__(self, rows: Rows, n_variables: int) -> None:
        self.rows, self.scale = rows, 1.0
        self.of_rule, self.of_variable = RULE_PRICE, _CONDITION_PRICE + math.log(n_variables)
        self.of_conditions: dict[Condition, float] = {}
        self.proven: dict[int, Candidate] = {}
        for each in self.measured([]).narrowed((), 0, 2 * len(rows.variables)):
            if each.worth > 0:
                self.proven.setdefault(each.box[0].variable, each)

    def measured(self, boxes: Sequence[Box]) -> "RuleList":
        """The list, by whose dispersion all gains are scaled from now on."""
        rules = RuleList(self, boxes)
        self.scale = 1 / self.rows.dispersion(rules.groups, rules.rates)
        return rules

    def note(self, condition: Condition, among_bins: float) -> None:
        """``among_bins`` is the price of choosing it, once its variable has been chosen."""
        if condition not in self.of_conditions:
            price = self.of_variable + among_bins
            self.of_conditions |= {condition: price, condition.opposite(): price}


class RuleList:
    """Some rules, to which one more may be added. Its groups are their rows, and everyone else."""

    def __init__(self, prices: Prices, boxes: Sequence[Box]) -> None:
        self.boxes, self.groups = boxes, prices.rows.groups(boxes)
        self.prices, self._rows = prices, prices.rows
        self._counts: dict[Box, Floats] = {} if boxes else {(): self._rows.overall[None]}
        self._taken: dict[Box, Floats] = {}
        totals = self.taken(()).tolist()
        self._totals = np.array([(w, c, log_likelihood(w, c), c / (w or 1)) for w, c in totals])
        self.rates = self._totals[:, 3]
        known = {each for box in (*boxes, *(c.box for c in prices.proven.values())) for each in box}
        self._known = known | {each.opposite() for each in known}

    def price(self, box: Box) -> float:
        new = self.prices.of_conditions
        return self.prices.of_rule + sum(_KNOWN_PRICE if c in self._known else new[c] for c in box)

    def taken(self, box: Box) -> Floats:
        """The sums of a box's pairs in each group."""
        if box not in self._taken:
            self._taken[box] = self._rows.totals(box, self.groups, len(self.boxes) + 1)
        return self._taken[box]

    def candidate(self, box: Box, place: int) -> Candidate:
        gain, side = box_gain(self.taken(box)[place:], self._totals[place:])
        return Candidate(self._worth(gain * self.prices.scale, box), box, place, side)

    def seeded(self, box: Box) -> Candidate:
        """A first rule, each of whose conditions was chosen among its variable's values."""
        for condition in box:
            n_values = self._rows.variables[condition.variable].n_values
            self.prices.note(condition, math.log(n_values) if n_values > 2 else 0)
        return self.candidate(box, 0)

    def widened(self, rule: Candidate) -> list[Candidate]:
        """The rule without each of its conditions."""
        boxes = (rule.box[:at] + rule.box[at + 1 :] for at in range(len(rule.box)))
        return [self.candidate(box, rule.place) for box in boxes if box]

    def narrowed(
        self, box: Box, place: int, most: int, side: int = 0, on: int | None = None
    ) -> list[Candidate]:
        """The best few boxes with one condition more: ``on`` one variable, or on any."""
        prices, layout = self.prices, self._rows.layout
        known, variables, keeps, figures = self._offers
        if box in self.boxes[place : place + 1]:  # It holds just that rule's group.
            counts = self._counted((), None)[place : place + 1]
        else:
            counts = self._counted(box, on)[place:]
        groups = self._totals[place:]
        best_conditions(counts, groups, layout, prices.scale, side, variables, keeps, figures)
        worths = worth_of(figures[:, GAIN], figures[:, PRICE] + prices.of_variable)
        found: dict[Box, Candidate] = {}
        for at in (-worths.round(_DECIMALS)).argsort(kind="stable").tolist():
            gain, price, own_side = figures[at].tolist()
            if len(found) == most or gain == -math.inf:
                break
            if at < 2 * len(layout):
                n_bins = self._rows.variables[at // 2].n_bins
                prices.note(condition := Condition(at // 2, keeps[at, :n_bins].tobytes()), price)
            else:
                condition = known[at - 2 * len(layout)]
            if condition not in box:
                new = tuple(sorted([*box, condition]))
                found[new] = Candidate(self._worth(gain, new), new, place, int(own_side))
        return list(found.values())

    def leaves_more(self) -> bool:
        """Whether the proven conditions that no rule has still tell within the groups, together.

        That is a single test, and if it is passed, the next rule is no stab in the dark.
        """
        used = {condition.variable for box in self.boxes for condition in box}
        unused = [each for variable, each in self.prices.proven.items() if variable not in used]
        if not unused:
            return False
        # A row's cell is its group, and how many of the conditions point to a higher rate.
        n_votes = len(unused) + 1
        cells = n_votes * self.groups.astype(np.int32)
        for each in unused:
            cells += self._rows.meets(each.box[0] if each.side > 0 else each.box[0].opposite())
        weights, scores = (
            np.bincount(cells, each, n_votes * len(self.rates)).reshape(-1, n_votes)
            for each in self._rows.pairs.T
        )
        steps = np.arange(n_votes)
        steps = steps - (weights * steps).sum(1, keepdims=True) / self._totals[:, :1].clip(1e-9)
        variance = np.sum(weights * steps**2 * (self.rates * (1 - self.rates))[:, None])
        bar = math.sqrt(2 * _KNOWN_PRICE * variance / self.prices.scale)
        return bool(round(np.sum(steps * scores) - bar, _DECIMALS) > 0)

    def _worth(self, gain: float, box: Box) -> float:
        worth = worth_of(gain / (1 + _LENGTH_COST * len(box) ** 2), self.price(box))
        return round(worth, _DECIMALS)

    def _counted(self, box: Box, only: int | None) -> Floats:
        if box in self._counts:
            return self._counts[box]
        counts = self._rows.counts(box, self.groups, len(self.boxes) + 1, only)
        start, stop = self._rows.starts[only or 0 :][:2]
        self._taken.setdefault(box, counts[:, start:stop].sum(axis=1))
        if only is None and sum(each.nbytes for each in self._counts.values()) < _CACHED_BYTES:
            self._counts[box] = counts
        return counts

    @cached_property
    def _offers(self) -> tuple[list[Condition], Ints, Flags, Floats]:
        """The known conditions, and the arrays that `best_conditions` reads and fills."""
        known, n_new = sorted(self._known), 2 * len(self._rows.variables)
        flags = bytes(n_new * MAX_BINS) + b"".join(c.keep.ljust(MAX_BINS, b"\0") for c in known)
        keeps = np.frombuffer(bytearray(flags), bool).reshape(-1, MAX_BINS)
        figures = np.zeros((len(keeps), 3))
        figures[n_new:, PRICE] = _KNOWN_PRICE - self.prices.of_variable
        return known, np.array([each.variable for each in known], np.int64), keeps, figures
