"""The paper's vertical labels: each value's rows, as a Roaring bitmap."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.arrays import Ints
from graphclust.compiled import kernel
from graphclust.mining.bits import ONE, eight, lowest_bit
from graphclust.table.columns import Column
from graphclust.threads import in_threads

UInts = NDArray[np.uint32]

# From github.com/RoaringBitmap/RoaringFormatSpec. A bitmap without runs starts with this number.
_COOKIE = 12346
CONTAINER_ROWS = 1 << 16
# A container lists up to this many rows, in a 16-bit word each. With more, it is a bitset.
_MAX_ARRAY_ROWS = _BITSET_WORDS = 4096
# The header of a bitmap with one container takes this many words.
_HEADER_WORDS = 8


def value_rows(columns: Sequence[Column]) -> list[list[BitMap]]:
    """For each column, the rows of each of its values."""
    return in_threads(_rows_of_values, columns)


def serialized_rows(column: Column) -> list[bytes]:
    """The rows of each of a column's values but its one-offs, in Roaring's portable format."""
    return _each_value(column, np.flatnonzero(~column.attribute.one_offs))


def bitmap_of(rows: UInts) -> BitMap:
    """The bitmap of ascending rows. Writing Roaring's bytes is faster than `BitMap(rows)`."""
    return BitMap.deserialize(_portable(rows, np.array([0]), np.array([len(rows)]))[0])


def bitmaps_of_bitsets(
    bitsets: NDArray[np.uint64], sizes: NDArray[np.int64], first_row: int
) -> list[BitMap]:
    """The bitmap of each bitset that is not empty. Their rows must lie in one container."""
    lengths = _HEADER_WORDS + np.minimum(sizes[sizes > 0], _BITSET_WORDS)
    words = np.zeros(lengths.sum(), np.uint16)
    _write_containers(bitsets, bitsets.view(np.uint16), sizes, first_row, words)
    data, ends = words.tobytes(), (2 * lengths.cumsum()).tolist()
    return [BitMap.deserialize(data[start:stop]) for start, stop in pairwise([0, *ends])]


def _portable(rows: UInts, starts: Ints, stops: Ints) -> list[bytes]:
    """The bytes of some spans of rows. A key has so many values that they take one call."""
    most_containers = np.minimum(stops - starts, CONTAINER_ROWS)
    words = np.empty((4 + stops - starts + 4 * most_containers).sum(), dtype=np.uint16)
    ends = np.zeros(len(starts) + 1, np.int64)
    _write_portable(rows, starts, stops, words, ends)
    data = words.data
    return [data[start:stop].tobytes() for start, stop in pairwise(ends.tolist())]


def _rows_of_values(column: Column) -> list[BitMap]:
    if column.row_sets is not None:
        return list(column.row_sets)
    codes = np.arange(len(column.attribute.values))
    return list(map(BitMap.deserialize, _each_value(column, codes)))


def _each_value(column: Column, codes: NDArray[np.intp]) -> list[bytes]:
    """The `_portable` rows of some values."""
    holders, held = (None, column.codes) if column.combinations is None else column.held_values()
    groups = np.zeros(len(held) + -len(held) % 8, dtype=np.uint32)
    np.add(held, 1, out=groups[: len(held)], dtype=np.int32, casting="unsafe")
    ends = np.zeros(len(column.attribute.values) + 1, dtype=np.uint32)
    rows = np.empty_like(groups)
    _sort_rows(groups, ends, rows)
    if holders is not None:
        rows[ends[0] :] = holders.astype(np.uint32)[rows[ends[0] :]]
    return _portable(rows, ends[codes].astype(np.int64), ends[codes + 1].astype(np.int64))


@kernel
def _sort_rows(groups: UInts, ends: UInts, rows: UInts) -> None:
    """Sort the rows by group, with a counting sort, and note where each group ends.

    Group 0 has the missing cells and the padding, and group ``code + 1`` a value's rows.
    """
    for start in range(0, len(groups), 8):
        for group in eight(groups, start):
            ends[group] += np.uint32(1)
    place = 0
    for group in range(len(ends)):
        place, ends[group] = place + ends[group], place
    for start in range(0, len(groups), 8):
        for offset, group in enumerate(eight(groups, start)):
            rows[ends[group]] = start + offset
            ends[group] += np.uint32(1)


@kernel
def _write_portable(
    rows: UInts, starts: Ints, stops: Ints, words: NDArray[np.uint16], ends: Ints
) -> None:
    """Write each span of rows in Roaring's portable format, without runs, and note where it ends.

    After a header come each container's key and size, each one's offset, then their contents. A
    container holds the rows that share their high 16 bits.
    """
    for span in range(len(starts)):
        own, start, n_containers = words[ends[span] :], starts[span], 0
        while start < stops[span]:
            key, low, high = rows[start] >> 16, start, stops[span]
            while high - low > 1:  # a binary search for the last row with this key
                middle = (low + high) >> 1
                low, high = (middle, high) if rows[middle] >> 16 == key else (low, middle)
            own[4 + 2 * n_containers], own[5 + 2 * n_containers] = key, low - start
            n_containers, start = n_containers + 1, high
        own[0], own[1], own[2], own[3] = _COOKIE, 0, n_containers, n_containers >> 16

        place, start = 4 + 4 * n_containers, starts[span]
        for container in range(n_containers):
            offset = 4 + 2 * (n_containers + container)
            own[offset], own[offset + 1] = 2 * place, (2 * place) >> 16
            members, content = rows[start : start + own[5 + 2 * container] + 1], own[place:]
            if len(members) <= _MAX_ARRAY_ROWS:
                for at in range(len(members)):
                    content[at] = members[at]
            else:
                for at in range(_BITSET_WORDS):
                    content[at] = 0
                for row in members:
                    content[(row >> 4) & 4095] |= 1 << (row & 15)
            start += len(members)
            place += len(members) if len(members) <= _MAX_ARRAY_ROWS else _BITSET_WORDS
        ends[span + 1] = ends[span] + place


@kernel
def _write_containers(
    bitsets: NDArray[np.uint64],
    as_words: NDArray[np.uint16],
    sizes: NDArray[np.int64],
    first_row: int,
    words: NDArray[np.uint16],
) -> None:
    """Into zeroed ``words``, write each bitset that is not empty as a bitmap of one container."""
    place, low = np.uint64(0), first_row % CONTAINER_ROWS
    for at in range(len(bitsets)):
        if not sizes[at]:
            continue
        header = words[place:]
        header[0], header[2], header[4] = _COOKIE, 1, first_row // CONTAINER_ROWS
        header[5], header[6] = sizes[at] - 1, 2 * _HEADER_WORDS
        place += np.uint64(_HEADER_WORDS)
        if sizes[at] > _MAX_ARRAY_ROWS:
            content = header[_HEADER_WORDS + low // 16 :]
            for word in range(as_words.shape[1]):
                content[word] = as_words[at, word]
            place += np.uint64(_BITSET_WORDS)
            continue
        for word in range(bitsets.shape[1]):
            rows = bitsets[at, word]
            while rows:
                words[place] = low + 64 * word + lowest_bit(rows)
                place, rows = place + ONE, rows & (rows - ONE)
