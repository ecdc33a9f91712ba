"""What a model makes of a row's values: the first rule that it meets, or the most points."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np

from graphclust.arrays import Floats, Ints
from graphclust.mining.vertex_sets import Box, owners_of
from graphclust.mixture.habits import MAX_RATING
from graphclust.mixture.model import Mixture
from graphclust.mixture.slopes import fill_sweeps
from graphclust.result import UNCLUSTERED
from graphclust.scoring import Plain
from graphclust.table.schema import Outline

# Totals that are kept beside the clusters': how many values a row has, and how many answers.
KNOWN, ANSWERS = "known", "answers"
_DECIMALS = 6
# The points that rule a cluster out. Any more would cost the others their decimals.
_NEVER = -1e6


def rules(conditions: Iterable[Sequence[Plain]], otherwise: int = UNCLUSTERED) -> Plain:
    """From the conditions of each cluster in turn."""
    found = [{"cluster": at, "conditions": list(each)} for at, each in enumerate(conditions)]
    return {"rules": found, "otherwise": otherwise}


def of_boxes(boxes: Iterable[Box], fitted: Outline) -> Plain:
    owners = owners_of(fitted).tolist()

    def condition(position: int, side: Iterable[int]) -> Plain:
        variable, first = fitted.variables[position], int(fitted.offsets[position])
        return {"column": variable.name, "values": [variable.values[each - first] for each in side]}

    return rules([condition(*side) for side in groupby(box, owners.__getitem__)] for box in boxes)


def of_modes(modes: Ints, numbers: Ints, fitted: Outline) -> Plain:
    """A point for each match. ``modes`` are modes × variables, with -1 for a blank.

    An option's code is 0 for ticked, and 1 for not.
    """
    card = _Card([*numbers.tolist(), KNOWN], fitted)
    for position, (variable, codes) in enumerate(zip(fitted.variables, modes.T, strict=True)):
        points = (np.arange(len(variable.values))[:, None] == codes) * 1.0
        blank = (codes == 1) * float(variable.has_options)
        card.add(position, np.append(blank, 0), np.column_stack([points, np.ones(len(points))]))
    return {"points": card.plain()}


def of_mixture(mixture: Mixture, fitted: Outline) -> Plain:
    """A segment's points are the log of its share times the row's likelihood."""
    coding, slots = mixture.coding, mixture.coding.slots
    statistics = np.arange(len(mixture.parameters))
    counts = {KNOWN: np.isin(statistics, np.setdiff1d(slots.lookup, slots.starts))}
    counts |= {ANSWERS: np.isin(statistics, coding.known_slots)} if coding.short_below else {}
    table = np.column_stack([mixture.parameters.clip(_NEVER), *counts.values()])
    card = _Card([*range(len(mixture)), *counts], fitted)
    card.start[: len(mixture)] += mixture.log_shares
    of_values = slots.of_values(fitted)
    for position, blank, own in zip(slots.positions, slots.starts, of_values, strict=False):
        card.add(position, table[blank], table[own])

    def ticked(slot: int) -> Plain:
        variable = fitted.variables[slots.positions[column := coding.owners[slot]]]
        values = [variable.values[code] for code in np.flatnonzero(of_values[column] == slot)]
        return {"column": variable.name, "values": values}

    families = []
    for family, none in enumerate(coding.starts[coding.family_columns]):
        card.start += table[none]
        ticks = list(map(ticked, coding.ticks[coding.families == family]))
        families.append({"any": ticks, "points": _listed(table[none + 1] - table[none])})
    names = [fitted.variables[at].name for at in slots.positions[slots.numeric]]
    numbers = [_number(mixture, table, at, names, card) for at in range(len(names))]
    few = None
    if coding.short_below:
        enough, short = table[coding.n_slots - 2 : coding.n_slots]
        card.start += enough
        few = {"below": float(coding.short_below), "points": _listed(short - enough)}
    found = {"families": families, "numbers": numbers, "fill_sweeps": fill_sweeps(coding.precision)}
    found["batteries"] = list(_batteries(mixture, table, fitted))
    return {"points": card.plain() | found | {"few_answers": few, "confidence": True}}


def _number(mixture: Mixture, table: Floats, at: int, names: Sequence[str], card: "_Card") -> Plain:
    coding = mixture.coding
    constant, linear, square = table[coding.n_slots + 3 * at :][:3]
    constant, spike = constant + square * coding.floors[at], None
    if at in coding.spiked:
        blank, other, own = table[coding.starts[coding.spike_columns[coding.spiked == at][0]] :][:3]
        card.start += blank
        constant = constant + other - blank
        spike = {"number": float(coding.spikes[at]), "points": _listed(own - blank)}
    fill, slopes = {}, {}
    if at in coding.regressed and coding.slopes.any():
        place, others = coding.regressed.tolist().index(at), [names[i] for i in coding.regressed]
        weights = -coding.precision[place] / coding.precision[place, place]
        fill = {n: w for n, w in zip(others, _listed(weights), strict=True) if w}
        del fill[names[at]]
        slopes = {n: s for n, s in zip(others, _listed(coding.slopes[:, place]), strict=True) if s}
    return {
        "column": names[at],
        "curve": _corners(coding.knots[at], coding.scores[at]),
        "spike": spike,
        "fill_turn": coding.regressed.tolist().index(at) if fill else None,
        "fill": fill,
        "slopes": slopes,
        "constant": _listed(constant),
        "linear": _listed(linear),
        "square": _listed(square),
    }


def _batteries(mixture: Mixture, table: Floats, fitted: Outline) -> Iterator[Plain]:
    coding, habits = mixture.coding, mixture.coding.habits
    of_values, firsts = coding.slots.of_values(fitted), coding.known_ratings

    def item(at: int) -> Plain:
        variable = fitted.variables[coding.slots.positions[column := habits.columns[at]]]
        steps = zip(variable.values, habits.steps[of_values[column]].tolist(), strict=True)
        return {
            "column": variable.name,
            "steps": {value: step for value, step in steps if not np.isnan(step)},
            "mean": float(habits.means[at]),
            "centre": float(habits.centres[at]),
            "spread": float(habits.spreads[at]),
            "constant": _listed(table[firsts[at]]),
            "linear": _listed(table[firsts[at] + 1]),
        }

    for battery, (first, last) in enumerate(pairwise(habits.bounds)):
        yield {
            "prior_items": float(habits.prior_items[battery]),
            "prior_squares": float(habits.prior_squares[battery]),
            "most_rating": MAX_RATING,
            "items": list(map(item, range(first, last))),
        }


def _corners(knots: Floats, scores: Floats) -> list[list[float]]:
    """The knots at which a curve bends, each with its score."""
    knots, firsts = np.unique(knots, return_index=True)
    slopes = np.diff(scores := scores[firsts]) / np.diff(knots)
    bends = np.ones(len(knots), bool)
    bends[1:-1] = ~np.isclose(slopes[1:], slopes[:-1], rtol=1e-9, atol=0)
    return np.column_stack([knots[bends], scores[bends].round(_DECIMALS + 2)]).tolist()


def without(decision: Plain, absent: Collection[str]) -> Plain:
    """Points for rows that are blank in some columns."""
    points = decision["points"]

    def present(parts: Iterable[Plain]) -> list[Plain]:
        return [each for each in parts if each["column"] not in absent]

    kept = {name: present(points[name]) for name in ("values", "numbers")}
    for name, parts in (("families", "any"), ("batteries", "items")):
        groups = (each | {parts: present(each[parts])} for each in points[name])
        kept[name] = [each for each in groups if each[parts]]
    return {"points": points | kept}


class _Card:
    """Gathers the points of each value, above those of a blank."""

    def __init__(self, totals: list[int | str], fitted: Outline) -> None:
        self._totals, self._variables = totals, fitted.variables
        self.start = np.zeros(len(totals))
        self._points: dict[str, dict[str, list[float]]] = {a.name: {} for a in fitted.attributes}

    def add(self, position: int, blank: Floats, by_value: Floats) -> None:
        variable = self._variables[position]
        self.start += blank
        pairs = zip(variable.values, by_value - blank, strict=True)
        self._points[variable.name] |= {value: _listed(points) for value, points in pairs}

    def plain(self) -> Plain:
        return {
            "totals": self._totals,
            "start": _listed(self.start),
            "values": [{"column": name, "points": each} for name, each in self._points.items()],
            "families": [],
            "numbers": [],
            "batteries": [],
            "fill_sweeps": 0,
            "few_answers": None,
            "confidence": False,
        }


def _listed(numbers: Floats) -> list[float]:
    return (numbers.round(_DECIMALS) + 0.0).tolist()
