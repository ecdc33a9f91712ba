"""The search for a list of rules.

Rules are added one at a time, at any place in the list, so a later one can be an exception to an
earlier one. Each is found by a beam search or, failing that, among the interactions. At the end,
each is refitted in the light of the others.
"""

import math
from collections.abc import Iterable, Iterator, Sequence

from graphclust.algorithms.subgroups.interactions import Interactions
from graphclust.algorithms.subgroups.lists import RULE_PRICE, Candidate, Prices, RuleList
from graphclust.algorithms.subgroups.rows import Box, Rows
from graphclust.algorithms.subgroups.splits import HIGHER, LOWER

# A large table's best condition is seldom a matter of luck, so its beam is one box wide.
_BEAM, _LARGE_TABLE = 3, 20_000
# The steps of the beam. Polishing may add more conditions.
_DEPTH = 4
# Polishing ends once a change adds less than this share of a rule's worth.
_SLIGHT = 0.005
# A list reads best if its rules all point one way, by default to a higher rate. So a rule on the
# other side counts for this much.
_OTHER_SIDE, _OTHER_SIDE_AT_FIRST = 0.5, 0.75
# A full list takes a rule in place of its weakest only if that is worth this many times as much,
# and its seed, which is a part of it, this share of that.
_UPSET, _SEED_SHARE = 2, 0.25

# A rule, and the list without it.
Placed = tuple[Candidate, RuleList]


def best_list(rows: Rows, n_variables: int, max_rules: int) -> list[Placed]:
    """``n_variables`` is how many there were to choose from. ``rows`` may have fewer."""
    prices, interactions = Prices(rows, n_variables), Interactions(rows)
    boxes: list[Box] = []
    side, least_worth, least_price = HIGHER, math.inf, RULE_PRICE
    for _ in range(2 * max_rules):
        rules, is_full = prices.measured(boxes), len(boxes) == max_rules
        prices.of_rule = 0 if boxes and not is_full and rules.leaves_more() else RULE_PRICE
        found = None if is_full else _best_addition(rules, side)
        if not found or found.side != side:
            bar = _UPSET * least_worth if is_full else 0
            seeds = interactions.seeds(rules.rates[rules.groups], side, bar)
            rivals = [*filter(None, [found]), *_grown(rules, seeds, bar)]
            found = _preferred(rules, rivals, side, bar)
        if not found:
            break
        side = side if boxes else found.side
        boxes = [*boxes[: found.place], found.box, *boxes[found.place :]]
        least_worth, least_price = min(least_worth, found.worth), min(least_price, prices.of_rule)
        if is_full:
            weakest, next_weakest, *_ = sorted(rule for rule, _ in _each_rule(prices, boxes))
            least_worth = next_weakest.worth
            del boxes[weakest.place]
    prices.of_rule = least_price
    return _pruned(prices, _refitted(prices, boxes))


def _best_addition(rules: RuleList, side: int) -> Candidate | None:
    """From all rows, from everyone else, and from inside each rule."""
    starts: list[tuple[Box, int]] = [((), place) for place in sorted({0, len(rules.boxes)})]
    starts += [(box, place) for place, box in enumerate(rules.boxes)]
    width = _BEAM if len(rules.groups) < _LARGE_TABLE else 1
    first = [each for start in starts for each in rules.narrowed(*start, 2 * width + 2)]
    found = [*first, *_beam(rules, first, side, width)]
    if not (rules.boxes and any(each.side == side and each.worth > 0 for each in found)):
        found += _beam(rules, first, -side, width)
    best = _preferred(rules, found, side, -math.inf)
    return _preferred(rules, [_polished(rules, best)], side, 0) if best else None


def _beam(rules: RuleList, found: list[Candidate], side: int, width: int) -> Iterator[Candidate]:
    """Narrow the best boxes of one side, again and again."""
    best = 0.0
    for depth in range(1, _DEPTH):
        beam = _ranked(each for each in found if each.side * side > 0)[:width]
        # Once there is a rule, a step must gain. Until then, the next one might.
        if not beam or (beam[0].worth <= best and (best > 0 or depth > 2)):
            return
        best = max([best, *(each.worth for each in beam if each.is_notable)])
        found = [new for each in beam for new in rules.narrowed(each.box, each.place, width + 2)]
        yield from found


def _grown(rules: RuleList, seeds: Sequence[Box], bar: float) -> list[Candidate]:
    """The rules that grow from the first seed, and from the best with one more condition."""
    found = [rules.seeded(box) for box in seeds]
    found = [each for each in found if not bar or each.worth > bar * _SEED_SHARE]
    narrowed = [new for each in found for new in rules.narrowed(each.box, 0, 1)]
    starts = dict.fromkeys(found[:1] + _ranked(found + narrowed)[:1])
    return [_polished(rules, each) for each in starts]


def _polished(rules: RuleList, rule: Candidate) -> Candidate:
    """Add, drop or redraw a condition, or move the rule, for as long as that gains."""
    side = HIGHER if rule.side > 0 else LOWER
    while True:
        box, place = rule.box, rule.place
        near = rules.narrowed(box, place, 1, side)
        for at, condition in enumerate(box):
            near += rules.narrowed(box[:at] + box[at + 1 :], place, 1, side, condition.variable)
        near += rules.widened(rule)
        near += [rules.candidate(box, other) for other in range(len(rules.boxes) + 1)]
        best = max((each for each in near if each.side == side), default=rule)
        if best.worth <= rule.worth:
            return rule
        if best.worth <= rule.worth + _SLIGHT * abs(rule.worth):
            return best
        rule = best


def _preferred(
    rules: RuleList, candidates: Iterable[Candidate], side: int, bar: float
) -> Candidate | None:
    discount = _OTHER_SIDE if rules.boxes else _OTHER_SIDE_AT_FIRST
    return max(
        (each for each in candidates if each.is_notable and each.worth > bar),
        key=lambda each: min(each.worth, each.worth * (1 if each.side == side else discount)),
        default=None,
    )


def _ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The best first, and only one of those that are worth the same: they part the rows alike."""
    distinct = {each.worth: each for each in reversed(list(candidates))}
    return sorted(distinct.values(), reverse=True)


def _refitted(prices: Prices, boxes: list[Box]) -> list[Box]:
    for box in list(boxes) if len(boxes) > 1 else []:
        at = boxes.index(box)
        boxes = [*boxes[:at], *boxes[at + 1 :]]
        others = RuleList(prices, tuple(boxes))
        if (found := _polished(others, others.candidate(box, at))).worth > 0:
            boxes.insert(found.place, found.box)
    return boxes


def _pruned(prices: Prices, boxes: Sequence[Box]) -> list[Placed]:
    """Drop each rule and condition that the later changes have left without worth."""
    kept = []
    for rule, others in _each_rule(prices, boxes):
        best = max([rule, *others.widened(rule)], key=lambda each: each.worth)
        if best.worth <= 0 or best != rule:
            instead = [best.box] if best.worth > 0 else []
            return _pruned(prices, [*boxes[: rule.place], *instead, *boxes[rule.place + 1 :]])
        kept.append((rule, others))
    return kept


def _each_rule(prices: Prices, boxes: Sequence[Box]) -> Iterator[Placed]:
    for at, box in enumerate(boxes):
        others = RuleList(prices, [*boxes[:at], *boxes[at + 1 :]])
        yield others.candidate(box, at), others
