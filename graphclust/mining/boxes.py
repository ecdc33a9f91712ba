"""The second pass over the rows: which boxes hold each of them.

A box is a set of values. It holds a row when, on each attribute that it spans, it has the row's
value. In a block of rows each value is a bitset, so 64 rows are matched at a time.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.arrays import Ints
from graphclust.compiled import kernel
from graphclust.mining.bits import ALL, NONE, ONE, bit, lowest_bit, popcount
from graphclust.mining.rowsets import CONTAINER_ROWS, bitmaps_of_bitsets
from graphclust.mining.vertex_sets import VertexSets, owners_of
from graphclust.table.rows import EncodedTable
from graphclust.threads import CORES, in_threads, spans

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Bitsets = NDArray[np.uint64]

# The most words in the bitsets of a block's values, and in those of a tile's boxes.
_BLOCK_WORDS = 1 << 21
_TILE_WORDS = 1 << 18


class Tile(NamedTuple):
    """Some boxes, matched with a block of rows.

    The values of its box ``b`` are the bitsets ``values[members[starts[b]:starts[b + 1]]]``.
    It holds ``supports[b]`` of the rows, which are the bitset ``held[b]``.
    """

    rows: slice
    boxes: slice
    values: Bitsets
    starts: Ints
    members: NDArray[np.int32]
    held: Bitsets
    supports: Ints


def box_supports(part: EncodedTable, boxes: VertexSets) -> Ints:
    """How many rows each box holds."""
    supports = np.zeros(len(boxes), dtype=np.int64)
    for _, some, counts in _scan(part, boxes, lambda tile: tile.supports):
        supports[some] += counts
    return supports


def box_rows(
    part: EncodedTable, boxes: VertexSets, count: Callable[[Tile, Ints], None]
) -> tuple[list[BitMap], Ints]:
    """The rows that each box holds, and what ``count`` writes for each of its values, summed."""

    def digest(tile: Tile) -> tuple[list[int], list[BitMap], Ints]:
        counts = np.zeros(len(tile.members), np.int64)
        count(tile, counts)
        numbers = (np.flatnonzero(tile.supports) + tile.boxes.start).tolist()
        return numbers, bitmaps_of_bitsets(tile.held, tile.supports, tile.rows.start), counts

    rows, totals = dict[int, BitMap](), np.zeros(len(boxes.members), np.int64)
    for _, some, (numbers, found, counts) in _scan(part, boxes, digest):
        totals[boxes.starts[some.start] : boxes.starts[some.stop]] += counts
        for box, own in zip(numbers, found, strict=True):
            if rows.setdefault(box, own) is not own:
                rows[box] |= own
    return [rows[box] if box in rows else BitMap() for box in range(len(boxes))], totals


def mark_held(tile: Tile, marks: Ints) -> None:
    """For `box_rows`: 1 for each value that one of its box's rows has."""
    _mark_held(tile.values, tile.starts, tile.members, tile.held, marks)


def first_boxes(part: EncodedTable, boxes: VertexSets) -> Ints:
    """The first box that holds each row, or -1."""

    def firsts_in(tile: Tile) -> tuple[Ints, Ints]:
        rows, firsts = _first_bits(tile.held)
        return rows + tile.rows.start, firsts + tile.boxes.start

    labels = np.full(part.n_rows, -1, dtype=np.int64)
    for _, _, (rows, firsts) in _scan(part, boxes, firsts_in):
        is_new = labels[rows] < 0
        labels[rows[is_new]] = firsts[is_new]
    return labels


def box_signatures(part: EncodedTable, boxes: VertexSets) -> Counter[bytes]:
    """Count the rows by which boxes hold them, given as a little-endian bit string."""
    signatures: Counter[bytes] = Counter()
    pieces = []
    for rows, some, piece in _scan(part, boxes, lambda tile: _transposed(tile.held)):
        pieces.append(piece[: rows.stop - rows.start])
        if some.stop == len(boxes):
            by_row = np.hstack(pieces).astype("<u8", copy=False)
            signatures.update(by_row.view(f"V{by_row.shape[1] * 8}").ravel().tolist())
            pieces = []
    return signatures


def _scan(
    part: EncodedTable, boxes: VertexSets, digest: Callable[[Tile], Outcome]
) -> Iterator[tuple[slice, slice, Outcome]]:
    """Each tile's rows, boxes and ``digest``. All boxes come before the next rows."""
    if not len(boxes):
        return
    is_used = np.bincount(boxes.members, minlength=part.offsets[-1]) > 0
    owners = owners_of(part)[is_used]
    places = np.where(is_used, is_used.cumsum() - 1, len(owners)).astype(np.int32)

    def match(task: tuple[slice, Bitsets, slice]) -> tuple[slice, slice, Outcome]:
        rows, values, some = task
        starts = boxes.starts[some.start : some.stop + 1]
        members, starts = places[boxes.members[starts[0] : starts[-1]]], starts - starts[0]
        held = np.empty((len(starts) - 1, values.shape[1]), np.uint64)
        supports = np.zeros(len(held), np.int64)
        _match(values, owners, starts, members, held, np.empty_like(held[0]), supports)
        return rows, some, digest(Tile(rows, some, values, starts, members, held, supports))

    # A power of two, so that no block straddles two of Roaring's containers.
    block_rows = min(CONTAINER_ROWS, 64 << (_BLOCK_WORDS // len(owners) // 2).bit_length())
    blocks = spans(part.n_rows, block_rows)
    for batch in map(blocks.__getitem__, spans(len(blocks), CORES)):
        bitsets = _each(partial(_value_bitsets, part, places, len(owners)), batch)
        tasks = [
            (rows, values, some)
            for rows, values in zip(batch, bitsets, strict=True)
            for some in spans(len(boxes), _TILE_WORDS // values.shape[1] // 64 * 64)
        ]
        yield from _each(match, tasks)


def _each(work: Callable[[Item], Outcome], items: list[Item]) -> list[Outcome]:
    """A lone item is not worth a thread."""
    return in_threads(work, items, is_light=lambda _: len(items) == 1)


def _value_bitsets(
    part: EncodedTable, places: NDArray[np.int32], n_used: int, rows: slice
) -> Bitsets:
    """Some rows of each vertex, at its place. Those that no box uses share the last."""
    everyone = np.arange(rows.stop - rows.start)
    bitsets, start = np.zeros((n_used + 1, (len(everyone) + 63) // 64), np.uint64), 0
    for column in part.features:
        own = places[start : start + len(column.attribute.values)]
        start += len(own)
        if (own < n_used).any():
            is_plain = column.combinations is None
            at, codes = (everyone, column.codes[rows]) if is_plain else column.held_values(rows)
            # The place of a missing cell comes last, where its code of -1 finds it.
            by_code = np.append(own.astype(np.int64), n_used) * bitsets.shape[1]
            _set_bits(
                at.astype(np.int64, copy=False), codes.astype(np.int32), by_code, bitsets.ravel()
            )
    return bitsets


@kernel
def _set_bits(rows: Ints, codes: NDArray[np.int32], starts: Ints, words: Bitsets) -> None:
    for at in range(len(rows)):
        words[np.uint64(starts[codes[at]] + (rows[at] >> 6))] |= bit(rows[at])


@kernel
def _match(
    values: Bitsets,
    owners: NDArray[np.int32],
    starts: Ints,
    members: NDArray[np.int32],
    held: Bitsets,
    side: Bitsets,
    supports: Ints,
) -> None:
    """Fill ``held`` and ``supports``: unite the values of each side, and intersect the sides."""
    for box in range(len(held)):
        rows, support = held[box], 0
        for word in range(len(rows)):
            rows[word], side[word] = ALL, NONE
        for at in range(starts[box], starts[box + 1]):
            own = values[members[at]]
            if at + 1 < starts[box + 1] and owners[members[at + 1]] == owners[members[at]]:
                for word in range(len(rows)):
                    side[word] |= own[word]
                continue
            support = 0
            for word in range(len(rows)):
                kept = rows[word] & (side[word] | own[word])
                rows[word], side[word] = kept, NONE
                support += popcount(kept)
            if not support:
                break
        supports[box] = support


@kernel
def _mark_held(
    values: Bitsets, starts: Ints, members: NDArray[np.int32], held: Bitsets, marks: Ints
) -> None:
    for box in range(len(held)):
        for at in range(starts[box], starts[box + 1]):
            for word in range(held.shape[1]):
                if held[box, word] & values[members[at], word]:
                    marks[at] = 1
                    break


@kernel
def _first_bits(held: Bitsets) -> tuple[Ints, Ints]:
    """The rows that some box holds, and the first box of each."""
    seen, count = np.zeros(held.shape[1], np.uint64), 0
    rows, firsts = np.empty(64 * len(seen), np.int64), np.empty(64 * len(seen), np.int64)
    for box in range(len(held)):
        for word in range(len(seen)):
            new = held[box, word] & ~seen[word]
            while new:
                rows[count], firsts[count] = 64 * word + lowest_bit(new), box
                seen[word] |= new
                count, new = count + 1, new & (new - ONE)
    return rows[:count], firsts[:count]


@kernel
def _transposed(held: Bitsets) -> Bitsets:
    """For each row, the bitset of its boxes."""
    by_row = np.zeros((64 * held.shape[1], (len(held) + 63) // 64), np.uint64)
    for word in range(held.shape[1]):
        for box in range(len(held)):
            rows = held[box, word]
            while rows:
                by_row[64 * word + lowest_bit(rows), box >> 6] |= bit(box)
                rows &= rows - ONE
    return by_row
