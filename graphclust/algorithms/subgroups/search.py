"""The search for a list of rules: the one with the most likelihood, less a price for each choice.

A condition's price is the log of the number of conditions that it was chosen from, so a rule has
*worth* only if it passes a Bonferroni bound, and so does each of its conditions. All is in nats.
Rules are added one at a time, at any place in the list, so a later one can be an exception to an
earlier one. Each is found by a beam search.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphclust.algorithms.subgroups.bins import MAX_BINS
from graphclust.algorithms.subgroups.interactions import Interactions
from graphclust.algorithms.subgroups.rows import Box, Condition, Rows
from graphclust.algorithms.subgroups.splits import (
    GAIN,
    PRICE,
    best_conditions,
    box_gain,
    log_likelihood,
    worth_of,
)
from graphclust.arrays import Flags, Floats, Ints

# With these on top of the log of the choices, about 1 table of noise in 40 gets a rule.
RULE_PRICE, CONDITION_PRICE = 1.3, 1.5
# A condition that is known to matter need only pass a single test at 5%.
KNOWN_PRICE = 2.0
_BEAM, _DEPTH = 3, 4
# A full list takes a rule in place of its weakest only if that is worth this many times as much.
_UPSET = 2
_CACHED_BOXES = 16
_ROUNDING = 1e-6


class Candidate(NamedTuple):
    """A box as a rule at some place in a list."""

    worth: float
    box: Box
    place: int
    is_notable: bool


class Search:
    """What all the lists that are tried have in common."""

    def __init__(self, rows: Rows, n_choices: int) -> None:
        self.rows, self.scale = rows, 1.0
        self.layout = np.array(
            [
                (start, each.n_bins, each.n_steps, each.n_named, each.n_values, each.is_numeric)
                for start, each in zip(rows.starts, rows.variables, strict=False)
            ],
            np.int64,
        )
        self.base_price = CONDITION_PRICE + math.log(n_choices)
        self.prices: dict[Condition, float] = {}
        # Each variable's best condition, if that would be a rule by itself.
        self.proven: dict[int, Condition] = {}
        for each in self._measured([]).narrowed((), 0, 2 * len(self.layout)):
            if each.worth > 0:
                self.proven.setdefault(each.box[0].variable, each.box[0])

    def best_list(self, max_rules: int) -> list[Box]:
        boxes: list[Box] = []
        interactions, least_worth = Interactions(self.rows), math.inf
        for _ in range(2 * max_rules):
            rules, is_full = self._measured(boxes), len(boxes) == max_rules
            found = None if is_full else rules.best_addition()
            if not found:
                bar = _UPSET * least_worth if is_full else 0
                found = rules.best_from(interactions.seeds(rules.rates[rules.groups], bar), bar)
            if not found:
                break
            boxes = [*boxes[: found.place], found.box, *boxes[found.place :]]
            least_worth = min(least_worth, found.worth)
            if is_full:
                weakest, least = sorted(rule for _, rule in self.each_rule(boxes))[:2]
                least_worth = least.worth
                del boxes[weakest.place]
        return self._pruned(self._refitted(boxes))

    def each_rule(self, boxes: Sequence[Box]) -> Iterator[tuple["RuleList", Candidate]]:
        """For each rule, the list without it, and what it adds to that."""
        for at, box in enumerate(boxes):
            others = RuleList(self, [*boxes[:at], *boxes[at + 1 :]])
            yield others, others.candidate(box, at)

    def _measured(self, boxes: Sequence[Box]) -> "RuleList":
        """The list, by whose dispersion all gains are scaled from now on."""
        rules = RuleList(self, boxes)
        self.scale = 1 / self.rows.dispersion(rules.groups, rules.rates)
        return rules

    def _refitted(self, boxes: list[Box]) -> list[Box]:
        """Improve each rule in the light of all the others."""
        for box in list(boxes):
            at = boxes.index(box)
            boxes = [*boxes[:at], *boxes[at + 1 :]]
            others = RuleList(self, boxes)
            if (found := others.polished(others.candidate(box, at))).worth > 0:
                boxes.insert(found.place, found.box)
        return boxes

    def _pruned(self, boxes: list[Box]) -> list[Box]:
        """Drop each rule and condition that the later changes have left without worth."""
        for others, rule in self.each_rule(boxes):
            best = max([rule, *others.widened(rule)])
            if best.worth <= 0 or best != rule:
                kept = [best.box] * (best.worth > 0)
                return self._pruned([*boxes[: rule.place], *kept, *boxes[rule.place + 1 :]])
        return boxes


class RuleList:
    """Some rules, to which one more may be added. Its groups are their rows, and everyone else."""

    def __init__(self, search: Search, boxes: Sequence[Box]) -> None:
        self.boxes, self.groups = boxes, search.rows.groups(boxes)
        self._search, self._rows = search, search.rows
        self._counts: dict[Box, Floats] = {}
        self._taken: dict[Box, Floats] = {}
        totals = self.taken(()).tolist()
        self._totals = np.array([(w, c, log_likelihood(w, c), c / (w or 1)) for w, c in totals])
        self.rates = self._totals[:, 3]
        known = {*(condition for box in boxes for condition in box), *search.proven.values()}
        self._known = known | {each.opposite() for each in known}

    def price(self, box: Box) -> float:
        prices = self._search.prices
        return RULE_PRICE + sum(KNOWN_PRICE if c in self._known else prices[c] for c in box)

    def taken(self, box: Box) -> Floats:
        """The sums of a box's pairs in each group."""
        if box not in self._taken:
            self._taken[box] = self._rows.totals(box, self.groups, len(self.boxes) + 1)
        return self._taken[box]

    def gain(self, box: Box, place: int) -> tuple[float, bool]:
        """Also whether the box is the notable side."""
        gain, is_notable = box_gain(self.taken(box)[place:], self._totals[place:])
        return gain * self._search.scale, is_notable

    def candidate(self, box: Box, place: int) -> Candidate:
        gain, is_notable = self.gain(box, place)
        return Candidate(worth_of(gain, self.price(box)), box, place, is_notable)

    def widened(self, rule: Candidate) -> list[Candidate]:
        """The rule without each of its conditions."""
        return [self.candidate(box, rule.place) for box in _wider(rule.box) if box]

    def narrowed(
        self, box: Box, place: int, most: int, only_notable: bool = False
    ) -> list[Candidate]:
        """The best few boxes that have one condition more."""
        search, (known, variables, keeps, figures) = self._search, self._offers
        # At a rule's own place, its box holds just its own group.
        is_own = box in self.boxes[place : place + 1]
        counts = self._counts_of(())[place : place + 1] if is_own else self._counts_of(box)[place:]
        best_conditions(
            *(counts, self._totals[place:], search.layout, search.scale, only_notable),
            *(variables, keeps, figures),
        )
        found: dict[Box, Candidate] = {}
        worths = worth_of(figures[:, GAIN], figures[:, PRICE] + search.base_price).round(6)
        for at in (-worths).argsort(kind="stable").tolist():
            gain, price, is_notable = figures[at].tolist()
            if len(found) == most or gain == -math.inf:
                break
            if at < 2 * len(search.layout):
                n_bins = self._rows.variables[at // 2].n_bins
                condition = Condition(at // 2, keeps[at, :n_bins].tobytes())
                search.prices.setdefault(condition, search.base_price + price)
            else:
                condition = known[at - 2 * len(search.layout)]
            if condition not in box:
                narrower = tuple(sorted([*box, condition]))
                worth = worth_of(gain, self.price(narrower))
                found[narrower] = Candidate(worth, narrower, place, bool(is_notable))
        return list(found.values())

    def _counts_of(self, box: Box) -> Floats:
        if box not in self._counts:
            if len(self._counts) == _CACHED_BOXES:
                del self._counts[next(iter(self._counts))]
            counts = self._counts[box] = self._rows.counts(box, self.groups, len(self.boxes) + 1)
            self._taken[box] = counts[:, : self._rows.starts[1]].sum(axis=1)
        return self._counts[box]

    @cached_property
    def _offers(self) -> tuple[list[Condition], Ints, Flags, Floats]:
        """The known conditions, and the arrays that `best_conditions` reads and fills."""
        known, n_new = sorted(self._known), 2 * len(self._search.layout)
        flags = bytes(n_new * MAX_BINS) + b"".join(c.keep.ljust(MAX_BINS, b"\0") for c in known)
        keeps = np.frombuffer(bytearray(flags), bool).reshape(-1, MAX_BINS)
        figures = np.zeros((len(keeps), 3))
        figures[n_new:, PRICE] = KNOWN_PRICE - self._search.base_price
        return known, np.array([each.variable for each in known], np.int64), keeps, figures

    def best_addition(self) -> Candidate | None:
        """A beam search. It starts from all rows, from everyone else, and inside each rule."""
        beam: list[tuple[Box, int]] = [((), place) for place in sorted({0, len(self.boxes)})]
        beam += [(box, place) for place, box in enumerate(self.boxes)]
        best: list[Candidate] = []
        for depth in range(_DEPTH):
            found = _ranked(each for start in beam for each in self.narrowed(*start, _BEAM + 1))
            before, best = best, _ranked([*best, *(c for c in found if c.is_notable)])[:1]
            if best == before and depth > 0 and (depth > 1 or (best and best[0].worth > 0)):
                break
            beam = [(each.box, each.place) for each in found[:_BEAM]]
        return self._best_polished(best, 0)

    def best_from(self, seeds: Sequence[Box], bar: float) -> Candidate | None:
        """The best rule near some boxes, whose conditions were each chosen among their bins."""
        for condition in (each for box in seeds for each in box):
            n_values = self._rows.variables[condition.variable].n_values
            price = self._search.base_price + math.log(n_values) * (n_values > 2)
            self._search.prices.setdefault(condition, price)
        narrowed = [each for box in seeds for each in self.narrowed(box, 0, 1)]
        found = [self.candidate(box, 0) for box in seeds]
        return self._best_polished(found[:1] + _ranked(found + narrowed)[:1], bar)

    def _best_polished(self, candidates: Iterable[Candidate], bar: float) -> Candidate | None:
        polished = _ranked(map(self.polished, dict.fromkeys(candidates)))
        return next((each for each in polished if each.worth > bar and each.is_notable), None)

    def polished(self, rule: Candidate) -> Candidate:
        """Add, drop or replace a condition, or move the rule, for as long as that gains."""
        tried: set[tuple[Box, int]] = set()
        while True:
            starts = [(box, rule.place) for box in (*_wider(rule.box), rule.box)]
            near = [
                c for each in starts if each not in tried for c in self.narrowed(*each, 1, True)
            ]
            near += self.widened(rule)
            near += [self.candidate(rule.box, place) for place in range(len(self.boxes) + 1)]
            tried.update(starts)
            better = [c for c in near if c.is_notable and c.worth > rule.worth + _ROUNDING]
            if not better:
                return rule
            rule = max(better)


def _wider(box: Box) -> list[Box]:
    return [box[:at] + box[at + 1 :] for at in range(len(box))]


def _ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The best first, and only one of those that are worth the same: they part the rows alike."""
    best: dict[float, Candidate] = {}
    for each in sorted(candidates, key=lambda each: not each.is_notable):
        best.setdefault(round(each.worth, 6), each)
    return [best[worth] for worth in sorted(best, reverse=True)]
