"""Gives a pattern its best association rule (Agrawal, Imieliński and Swami, 1993)."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pyroaring import BitMap

from graphclust.mining.vertex_sets import Box


class Direction(NamedTuple):
    """``confidence`` of the rows with a pattern's other values have the ``consequent`` too."""

    consequent: int
    confidence: float


def best_direction(
    rarest_first: Box,
    support: int,
    tids: Sequence[BitMap],
    unasked: Sequence[BitMap],
    shares: Sequence[float],
    implied: Mapping[int, set[int]],
) -> Direction:
    """The value whose share the others raise by the most points.

    Each share is of the rows that were asked about the value. One that merely follows from
    another, as a country does from a city, is a last resort.
    """
    following = {each for vertex in implied.keys() & rarest_first for each in implied[vertex]}
    candidates = [each for each in rarest_first if each not in following] or rarest_first
    best, most = Direction(candidates[0], 0.0), -1.0
    for vertex in candidates:
        if 1 - shares[vertex] <= most:
            break  # Even a certain rule could not raise a commoner value by as much.
        *others, last = (tids[each] for each in rarest_first if each != vertex)
        last = last - unasked[vertex] if unasked[vertex] else last
        given = last.intersection_cardinality(BitMap.intersection(*others)) if others else len(last)
        if (gain := support / given - shares[vertex]) > most:
            best, most = Direction(vertex, support / given), gain
    return best
