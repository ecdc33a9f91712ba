"""Says when segments are not distinct kinds of row."""

from collections import defaultdict

import numpy as np
from scipy.special import rel_entr

from graphclust.algorithms.segments.design import Design
from graphclust.arrays import Floats
from graphclust.mixture.em import Fit
from graphclust.mixture.geometry import Geometry
from graphclust.mixture.scores import rim

# Tiers lie on one line, which holds this share of how far apart they are.
_ALONG_ONE_LINE = 0.85
# Along it, the rows are nowhere thinner than this share of the lower of the humps around.
_LEAST_DIP = 0.6
_PLACES = 50

_LEAST_ITEMS = 4
_LEAST_STEPS = 4
# The share of what sets segments apart that lies in how far from the middle they answer.
_MOSTLY = 0.7
_LEAST_ON_EACH_SIDE = 0.15


def are_tiers(fit: Fit) -> bool:
    """Whether three or more segments are stretches of one line, with no gap between them."""
    geometry, sizes = Geometry(fit.rows, fit.emissions, 0.0), fit.rows.coding.sizes(fit.counts)
    responsibilities = fit.responsibilities()
    centres = geometry.pull(geometry.totals, responsibilities) / np.sqrt(sizes + 1e-9)
    # Chance alone sets segments apart by about one unit in each direction.
    noise = np.count_nonzero(np.abs(centres).sum(axis=1))
    directions, spreads, _ = np.linalg.svd(centres, full_matrices=False)
    spreads = np.maximum(spreads[: len(fit) - 1] ** 2 - noise, 0)
    scores = geometry.project(geometry.totals, directions[:, :1])[:, 0]
    weighted = responsibilities * fit.rows.weights[:, None]
    means = scores @ weighted / (sizes + 1e-9)
    width = np.sqrt(np.sum(weighted * (scores[:, None] - means) ** 2) / sizes.sum()) / 2 + 1e-9
    places = np.linspace(means.min(), means.max(), _PLACES)
    density = np.exp(-0.5 * ((places[:, None] - scores) / width) ** 2) @ fit.rows.weights
    is_unbroken = (density >= _LEAST_DIP * rim(density)).all()
    return bool(len(fit) > 2 and spreads[0] > _ALONG_ONE_LINE * spreads.sum() and is_unbroken)


def differ_in_style(fit: Fit, design: Design) -> bool:
    """Whether segments differ in how far they go from a rating scale's middle, not which way."""
    roles, batteries = design.roles, defaultdict(list)
    for variable, slots in zip(design.variables, design.value_slots, strict=True):
        steps = slots[roles.on_scale[slots] & roles.is_answer[slots]]
        if variable.scale == "ordinal" and len(steps) >= _LEAST_STEPS:
            batteries[len(steps)].append(fit.counts[steps])
    of_distance, sides = 0.0, np.zeros((2, len(fit)))
    for items in (each for each in batteries.values() if len(each) >= _LEAST_ITEMS):
        half = (len(items[0]) + 1) // 2
        low, high = np.array(items)[:, :half], np.array(items)[:, ::-1][:, :half]
        folded = low + high
        folded[:, -1] /= 1 + len(items[0]) % 2
        # The same habit on every item, so the items are added up.
        of_distance += _information(folded.sum(axis=0))
        sides += low[:, 0].sum(axis=0), high[:, 0].sum(axis=0)
    if not sides.any():
        return False
    undivided = fit.counts.sum(axis=1, keepdims=True)
    together = fit.emissions.infer(undivided, fit.priors)[1]
    in_all = fit.emissions.infer(fit.counts, fit.priors)[1] - together
    # Those who use the ends most must use both. To keep to one end is an opinion.
    own = sides[:, np.argmax(sides.sum(axis=0) / (fit.rows.coding.sizes(fit.counts) + 1))]
    return bool(of_distance >= _MOSTLY * in_all and own.min() >= _LEAST_ON_EACH_SIDE * own.sum())


def _information(crossed: Floats) -> float:
    """The nats that a table's columns tell of its rows."""
    expected = np.outer(crossed.sum(axis=1), crossed.sum(axis=0)) / crossed.sum()
    return float(rel_entr(np.maximum(crossed, 0), expected + 1e-12).sum())
