"""Says when segments are not distinct kinds of row."""

from collections import defaultdict

import numpy as np
from scipy.special import rel_entr

from graphclust.algorithms.segments.solution import Solution
from graphclust.arrays import Floats
from graphclust.mixture.em import Fit
from graphclust.mixture.geometry import Geometry
from graphclust.mixture.scores import rim

# Tiers lie on one line, which holds at least this share of the variance between them.
_MIN_SHARE_ON_A_LINE = 0.85
# A gap along that line is where the rows thin out to under this share of the humps on both sides.
_MAX_GAP_DENSITY = 0.6
# A response style shows on many items of one scale. On fewer, it may be an opinion.
_MIN_ITEMS = 4
# It accounts for at least this share of what sets the segments apart.
_MIN_STYLE_SHARE = 0.7
# Those who favour the ends give at least this share of such answers to each end.
_MIN_SHARE_AT_EACH_END = 0.15


def is_continuum(solution: Solution) -> bool:
    """Any two segments lie on a line, so they are tiers only if a third would be one too."""
    search, count = solution.search, solution.count
    if not search.beats_chance(count):
        return False
    if count == 2 and len(search.rows) > 2:
        fit = search.fits.get(3) or search.one_more(2)
        return fit.elbo > search.fits[2].elbo and _are_tiers(fit)
    return _are_tiers(search.fits[count])


def _are_tiers(fit: Fit) -> bool:
    """Whether three or more segments are stretches of one line, with no gap between them."""
    geometry, sizes = Geometry(fit.rows, fit.emissions, 0.0), fit.rows.coding.sizes(fit.counts)
    responsibilities = fit.responsibilities()
    centres = geometry.pull(geometry.totals, responsibilities) / np.sqrt(sizes + 1e-9)
    directions, spreads, _ = np.linalg.svd(centres, full_matrices=False)
    variances = spreads[: len(fit) - 1] ** 2
    scores = geometry.project(geometry.totals, directions[:, :1])[:, 0]
    weighted = responsibilities * fit.rows.weights[:, None]
    means = scores @ weighted / (sizes + 1e-9)
    width = np.sqrt(np.sum(weighted * (scores[:, None] - means) ** 2) / sizes.sum()) / 2 + 1e-9
    places = np.linspace(means.min(), means.max())
    density = np.exp(-0.5 * ((places[:, None] - scores) / width) ** 2) @ fit.rows.weights
    is_unbroken = (density >= _MAX_GAP_DENSITY * rim(density)).all()
    is_one_line = variances[0] > _MIN_SHARE_ON_A_LINE * variances.sum()
    return bool(len(fit) > 2 and is_one_line and is_unbroken)


def is_response_style(solution: Solution) -> bool:
    """Whether segments differ in how far they go from a rating scale's middle, not which way."""
    if not solution.search.beats_chance(solution.count):
        return False
    fit, design = solution.search.fits[solution.count], solution.design
    spec, batteries = design.spec, defaultdict(list)
    for variable, slots in zip(design.variables, design.value_slots, strict=True):
        steps = slots[spec.on_scale[slots] & spec.is_observed[slots]]
        if variable.scale == "ordinal" and len(steps) > 2:
            batteries[len(steps)].append(fit.counts[steps])
    of_distance, sides = 0.0, np.zeros((2, len(fit)))
    for items in (each for each in batteries.values() if len(each) >= _MIN_ITEMS):
        half = (len(items[0]) + 1) // 2
        low, high = np.array(items)[:, :half], np.array(items)[:, ::-1][:, :half]
        folded = low + high
        folded[:, -1] /= 1 + len(items[0]) % 2
        # A style is the same on every item, so the items are added up.
        of_distance += _information(folded.sum(axis=0))
        sides += low[:, 0].sum(axis=0), high[:, 0].sum(axis=0)
    if not sides.any():
        return False
    undivided = fit.counts.sum(axis=1, keepdims=True)
    together = fit.emissions.infer(undivided, fit.priors)[1]
    in_all = fit.emissions.infer(fit.counts, fit.priors)[1] - together
    # Those who use the ends most must use both. To keep to one end is an opinion.
    own = sides[:, np.argmax(sides.sum(axis=0) / (fit.rows.coding.sizes(fit.counts) + 1))]
    return bool(
        of_distance >= _MIN_STYLE_SHARE * in_all and own.min() >= _MIN_SHARE_AT_EACH_END * own.sum()
    )


def _information(crossed: Floats) -> float:
    """The nats that a table's columns tell of its rows."""
    expected = np.outer(crossed.sum(axis=1), crossed.sum(axis=0)) / crossed.sum()
    return float(rel_entr(np.maximum(crossed, 0), expected + 1e-12).sum())
