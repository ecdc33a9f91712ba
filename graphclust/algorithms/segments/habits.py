"""Whether segments are sought beyond the rows' habits of answering.

A level that each row has to itself and segments that differ in level explain the same thing, so the
two models compete on a rough fit each.
"""

from graphclust.algorithms.segments.design import Design
from graphclust.mixture.count import HANDFUL, segment_price, worth
from graphclust.mixture.rows import RowMatrix
from graphclust.mixture.search import Search
from graphclust.mixture.slots import Chunk

# A level and a reach each have a segment's price.
_N_HABITS = 2
# A level may be an opinion, but a reach is not, and its gain is understated where it has two humps.
_REACH_WEIGHT = 2
# No habit is taken out exactly, and what is left of one explains up to this share of what it did.
_LEFT_OVER = 0.01


def beyond_habits(plain: Design, chunk: Chunk, seed: int | None) -> Design | None:
    """The design that allows for habits, if the evidence favours it."""
    if not plain.batteries:
        return None
    chunk = chunk.take(~plain.coding.is_short(chunk))
    if len(chunk.weights) < HANDFUL:
        return None

    def search_by(design: Design) -> Search:
        return Search(RowMatrix(design.coding, chunk), design.spec, True, False, seed)

    a_row = sum(each.level_gain + _REACH_WEIGHT * each.reach_gain for each in plain.batteries)
    of_habits, gains = a_row * chunk.weights.sum(), search_by(plain).rough_gains(HANDFUL)
    best = max(gains.values())
    if of_habits < _N_HABITS * segment_price(best):
        return None
    search = search_by(design := plain.with_habits(chunk))
    beyond = search.rough_gains(HANDFUL)
    with_habits = {count + _N_HABITS: gain + of_habits for count, gain in beyond.items()}
    is_better = max(worth(with_habits, best).values()) > max(worth(gains, best).values())
    # More than the plain segments gain means that the items were not alike, and the level leaked.
    has_leaked = max(beyond.values()) > best
    return design if is_better and not has_leaked and _has_segments(search, of_habits) else None


def _has_segments(search: Search, of_habits: float) -> bool:
    """Whether the rows differ in more than their habits. Two segments will show it."""
    search.finish([search.halved(search.fits[1])], 2)
    one, two = search.fits[1], search.fits[2]
    # One start may miss the best fit, so the bar is AIC's, which is lower than the search's own.
    least = max(two.n_parameters - one.n_parameters, _LEFT_OVER * of_habits)
    return two.likelihood - one.likelihood > least
