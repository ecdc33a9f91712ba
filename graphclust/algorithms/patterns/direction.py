"""Gives a pattern its best association rule (Agrawal, Imieliński and Swami, 1993)."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel
from graphclust.mining.bits import ALL, NONE, popcount
from graphclust.mining.boxes import Bitsets, Tile, box_rows
from graphclust.mining.vertex_sets import VertexSets
from graphclust.result.asked import skips_of, unasked
from graphclust.table.rows import EncodedTable


def rows_and_directions(
    table: EncodedTable,
    patterns: VertexSets,
    supports: Ints,
    follows: NDArray[np.bool_],
    ranks: Ints,
) -> tuple[list[BitMap], Ints, Floats]:
    """Each pattern's rows; and its rule's consequent, as a place among its values, and confidence.

    The consequent is the value whose share the others raise by the most points, or the rarest of
    those. Each share is of the rows that were asked about the value. One that merely ``follows``
    from another, as a country does from a city, is a last resort.
    """
    asked, n_asked = _asked(table)
    columns = np.repeat(np.arange(len(asked)), [len(each.values) for each in table.attributes])
    members, numbers, firsts = patterns.members, patterns.numbers, patterns.starts[:-1]
    rows, exceptions = box_rows(
        table, patterns, partial(_exceptions_in, asked, columns[members], patterns.starts)
    )
    confidences = supports[numbers] / (supports[numbers] + exceptions)
    gains = confidences - (table.supports / n_asked[columns])[members]
    gains[follows & ~np.logical_and.reduceat(follows, firsts)[numbers]] = -np.inf
    rarities = np.where(gains == np.maximum.reduceat(gains, firsts)[numbers], ranks[members], -1)
    best = np.flatnonzero(rarities == np.maximum.reduceat(rarities, firsts)[numbers])
    return rows, best - firsts, confidences[best]


def _asked(table: EncodedTable) -> tuple[Bitsets, Ints]:
    """For each feature, the rows that were asked it, and how many they are."""
    asked = np.full((len(table.features), (table.n_rows + 63) // 64), ALL)
    counts = np.full(len(asked), table.n_rows)
    for at, absent in enumerate(unasked(table, skips_of(table), table.features)):
        if len(absent):
            is_asked = np.ones(64 * asked.shape[1], bool)
            is_asked[absent] = False
            asked[at] = np.packbits(is_asked, bitorder="little").view(np.uint64)
            counts[at] -= len(absent)
    return asked, counts


def _exceptions_in(asked: Bitsets, columns: Ints, starts: Ints, tile: Tile, counts: Ints) -> None:
    _count_exceptions(
        *(tile.values, tile.starts, tile.members),
        *(asked, tile.rows.start // 64, columns[starts[tile.boxes.start] :]),
        *(np.empty_like(tile.held[0]), np.empty_like(tile.held[0]), counts),
    )


@kernel
def _count_exceptions(
    values: Bitsets,
    starts: Ints,
    members: NDArray[np.int32],
    asked: Bitsets,
    first_word: int,
    columns: Ints,
    lack_one: Bitsets,
    lack_two: Bitsets,
    counts: Ints,
) -> None:
    """For each value, count the rows that were asked about it, and lack only it of its pattern.

    ``lack_one`` and ``lack_two`` are scratch, for the rows that lack at least so many values.
    """
    for pattern in range(len(starts) - 1):
        for word in range(len(lack_one)):
            lack_one[word] = lack_two[word] = NONE
        for at in range(starts[pattern], starts[pattern + 1]):
            own = values[members[at]]
            for word in range(len(own)):
                lack_two[word] |= lack_one[word] & ~own[word]
                lack_one[word] |= ~own[word]
        for at in range(starts[pattern], starts[pattern + 1]):
            own, base, count = values[members[at]], asked[columns[at], first_word:], 0
            for word in range(len(own)):
                count += popcount(base[word] & ~(own[word] | lack_two[word]))
            counts[at] = count
