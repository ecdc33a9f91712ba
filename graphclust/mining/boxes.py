"""The second pass over the rows: which boxes hold each of them.

A box is a set of values. It holds a row when, on each attribute that it spans, it has the row's
value. Boxes are matched 64 at a time, one bit each.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.compiled import kernel
from graphclust.mining.bits import ALL, NONE, ONE, bit, lowest_bit
from graphclust.mining.rowsets import bitmap_of
from graphclust.mining.vertex_sets import VertexSets, owners_of
from graphclust.table.rows import EncodedTable
from graphclust.threads import CORES, in_threads, spans

Outcome = TypeVar("Outcome")

_BLOCK_ROWS = 1 << 16
_BLOCK_CELLS = 1 << 22
_BOXES_AT_ONCE = 64 * 16


def box_supports(part: EncodedTable, boxes: VertexSets) -> NDArray[np.int64]:
    """How many rows each box holds."""
    supports = np.zeros(len(boxes), dtype=np.int64)
    for _, some, counts in _scan(part, boxes, lambda _, words: _count_bits(words)):
        supports[some] += counts[: some.stop - some.start]
    return supports


def box_rows(part: EncodedTable, boxes: VertexSets) -> list[BitMap]:
    """The rows that each box holds."""

    def bitmaps(rows: slice, words: NDArray[np.uint64]) -> dict[int, BitMap]:
        counts = _count_bits(words)
        ends = np.cumsum(counts)
        found = np.empty(ends[-1], dtype=np.uint32)
        _list_bits(words, rows.start, ends - counts, found)
        held = np.flatnonzero(counts).tolist()
        return {box: bitmap_of(found[ends[box] - counts[box] : ends[box]]) for box in held}

    members = [BitMap() for _ in range(len(boxes))]
    for _, some, found in _scan(part, boxes, bitmaps):
        for box, rows in found.items():
            members[some.start + box] |= rows
    return members


def first_boxes(part: EncodedTable, boxes: VertexSets) -> NDArray[np.int64]:
    """The first box that holds each row, or -1."""
    labels = np.full(part.n_rows, -1, dtype=np.int64)
    for rows, some, firsts in _scan(part, boxes, lambda _, words: _first_bits(words)):
        np.copyto(labels[rows], firsts + some.start, where=(labels[rows] < 0) & (firsts >= 0))
    return labels


def box_signatures(part: EncodedTable, boxes: VertexSets) -> Counter[bytes]:
    """Count the rows by which boxes hold them, given as a little-endian bit string."""
    signatures: Counter[bytes] = Counter()
    pieces = []
    for _, some, words in _scan(part, boxes, lambda _, words: words):
        pieces.append(words)
        if some.stop == len(boxes):
            by_row = np.ascontiguousarray(np.concatenate(pieces).T, dtype="<u8")
            signatures.update(by_row.view(f"V{by_row.shape[1] * 8}").ravel().tolist())
            pieces = []
    return signatures


def _scan(
    part: EncodedTable, boxes: VertexSets, digest: Callable[[slice, NDArray[np.uint64]], Outcome]
) -> Iterator[tuple[slice, slice, Outcome]]:
    """Match a block of rows with a block of boxes at a time, all boxes before the next rows.

    Yields the two blocks, and what ``digest`` makes of the rows and of `_match`'s words.
    """
    owners = owners_of(part)

    def work(tile: tuple[slice, slice]) -> tuple[slice, slice, Outcome]:
        rows, some = tile
        block, starts = part.block(rows), boxes.starts[some.start : some.stop + 1]
        words = np.zeros(((len(starts) + 62) // 64, block.shape[1]), dtype=np.uint64)
        allowed = np.zeros(len(owners) + len(block), dtype=np.uint64)
        _match(block, part.offsets, owners, starts, boxes.members, allowed, words)
        return rows, some, digest(rows, words)

    tiles = [
        (rows, some)
        for rows in spans(part.n_rows, min(_BLOCK_ROWS, _BLOCK_CELLS // len(part.sizes)))
        for some in spans(len(boxes), _BOXES_AT_ONCE)
    ]
    for batch in spans(len(tiles), 8 * CORES):
        yield from in_threads(work, tiles[batch])


@kernel
def _match(
    block: NDArray[np.int32],
    offsets: NDArray[np.int64],
    owners: NDArray[np.int32],
    starts: NDArray[np.int64],
    members: NDArray[np.int32],
    allowed: NDArray[np.uint64],
    words: NDArray[np.uint64],
) -> None:
    """Set bit ``b % 64`` of ``words[b // 64, row]`` where box ``b`` holds the row.

    ``allowed`` is zeroed scratch: for each attribute a word for "missing", then one a value.
    """
    n_attributes, n_rows = block.shape
    live = np.empty(n_rows, dtype=np.uint32)
    live_words = np.empty(n_rows, dtype=np.uint64)
    free = np.empty(n_attributes, dtype=np.uint64)
    for group in range(len(words)):
        first = 64 * group
        last = first + 64 if first + 64 < len(starts) else len(starts) - 1
        present = ALL >> np.uint64(64 - (last - first))
        for attribute in range(n_attributes):
            free[attribute] = present
        for box in range(first, last):
            for vertex in members[starts[box] : starts[box + 1]]:
                allowed[vertex + owners[vertex] + 1] |= bit(box)
                free[owners[vertex]] &= ~bit(box)

        for row in range(n_rows):
            live[row], live_words[row] = row, present
        n_live = n_rows
        for attribute in range(n_attributes):
            if free[attribute] == present:
                continue
            codes, by_code = block[attribute], allowed[offsets[attribute] + attribute :]
            kept, unconstrained = NONE, free[attribute]
            for place in range(n_live):
                word = by_code[np.uint32(codes[live[place]] + 1)] | unconstrained
                word &= live_words[place]
                live[kept], live_words[kept] = live[place], word
                kept += np.uint64(word != NONE)
            n_live = int(np.int64(kept))
        for place in range(n_live):
            words[group, live[place]] = live_words[place]

        for vertex in members[starts[first] : starts[last]]:
            allowed[vertex + owners[vertex] + 1] = NONE


@kernel
def _count_bits(words: NDArray[np.uint64]) -> NDArray[np.int64]:
    counts = np.zeros(64 * len(words), dtype=np.int64)
    for group in range(len(words)):
        for word in words[group]:
            while word:
                counts[64 * group + lowest_bit(word)] += 1
                word &= word - ONE
    return counts


@kernel
def _list_bits(
    words: NDArray[np.uint64], first_row: int, places: NDArray[np.int64], rows: NDArray[np.uint32]
) -> None:
    """Write each box's rows into ``rows``, starting at that box's entry of ``places``."""
    for group in range(len(words)):
        for row in range(words.shape[1]):
            word = words[group, row]
            while word:
                box = 64 * group + lowest_bit(word)
                rows[places[box]] = first_row + row
                places[box] += 1
                word &= word - ONE


@kernel
def _first_bits(words: NDArray[np.uint64]) -> NDArray[np.int64]:
    firsts = np.empty(words.shape[1], dtype=np.int64)
    for row in range(len(firsts)):
        firsts[row] = -1
        for group in range(len(words)):
            if words[group, row]:
                firsts[row] = 64 * group + lowest_bit(words[group, row])
                break
    return firsts
