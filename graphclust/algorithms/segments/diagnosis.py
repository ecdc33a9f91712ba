"""Says when segments are not distinct kinds of row."""

import numpy as np

from graphclust.algorithms.segments.solution import Solution
from graphclust.mixture.em import Fit
from graphclust.mixture.geometry import Geometry
from graphclust.mixture.scores import rim

# Tiers lie on one line, which holds at least this share of the variance between them.
_MIN_SHARE_ON_A_LINE = 0.85
# A gap along that line is where the rows thin out to under this share of the humps on both sides.
_MAX_GAP_DENSITY = 0.6
# A response style accounts for at least this share of what sets the segments apart.
_MIN_STYLE_SHARE = 0.5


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
    scores = geometry.places_along(directions[:, :1])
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
    search, design = solution.search, solution.design
    if design.coding.habits or not search.beats_chance(solution.count):
        return False
    of_reaches = sum(each.reach_gain for each in design.batteries) * search.rows.total
    return of_reaches >= _MIN_STYLE_SHARE * search.gain(solution.count)
