"""Whether segments are sought beyond the rows' habits of answering.

A level that each row has to itself and segments that differ in level explain the same thing, so the
two models compete on a rough fit each.
"""

from graphclust.algorithms.segments.design import Design
from graphclust.mixture.count import HANDFUL, choose_count, worth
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
    chunk = chunk.take(~plain.coding.is_short(chunk))
    if not plain.batteries or len(chunk.weights) < HANDFUL:
        return None

    def rough_gains(design: Design) -> dict[int, float]:
        rows = RowMatrix(design.coding, chunk)
        return Search(rows, design.spec, True, False, seed).rough_gains(HANDFUL)

    a_row = sum(each.level_gain + _REACH_WEIGHT * each.reach_gain for each in plain.batteries)
    of_habits, gains = a_row * chunk.weights.sum(), rough_gains(plain)
    best = max(gains.values())
    if worth({_N_HABITS: of_habits}, best)[_N_HABITS] < 0:
        return None
    design = plain.with_habits(chunk)
    beyond = rough_gains(design)
    # More than the plain segments gain means that the items were not alike, and the level leaked.
    if max(beyond.values()) > best:
        return None
    with_habits = {count + _N_HABITS: gain + of_habits for count, gain in beyond.items()}
    is_better = max(worth(with_habits, best).values()) > max(worth(gains, best).values())
    return design if is_better else None


def finds_segments(design: Design, search: Search, count: int, is_given: bool) -> bool:
    """Whether the rows differ in more than their habits, at this count or at another."""
    if is_given and not search.has_structure(count):
        count = choose_count(search)
    explained = (search.fits[count].likelihood - search.fits[1].likelihood) / search.rows.total
    return explained > _LEFT_OVER * sum(each.gain for each in design.batteries)
