"""The first pass over the rows: how often each two values occur together."""

from collections.abc import Iterator
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphclust.compiled import kernel
from graphclust.mining.bits import eight, popcount
from graphclust.mining.vertex_sets import owners_of
from graphclust.table.columns import MISSING
from graphclust.table.rows import EncodedTable, Table
from graphclust.threads import CORES, in_threads, one_ahead, spans

# Two attributes with no more values than this are counted in a full table, others by sorting.
_MAX_TABULATED_VALUES = 1024
# With no more values than this, intersecting two values' bitsets beats visiting each row.
_MAX_BITSET_VALUES = 12
# A block's counts then fit 16 bits, which halves the processor cache that they take.
_BLOCK_ROWS = (1 << 16) - 64
_TABLES_AT_ONCE = 16
# Fewer cells than this are counted before threads would have started.
_MIN_THREADED_CELLS = 1 << 18
# A table is sparse if its rows hold, on average, fewer than one in this many variables.
_SPARSE_VARIABLES = 50
# About the most counts in one piece of `pair_count_bands`.
_BAND_COUNTS = 16_000_000


class _Block(NamedTuple):
    """Some rows, padded with missing ones to whole words."""

    codes: NDArray[np.uint16]  # attributes × rows, plus one so that missing is 0
    bitsets: NDArray[np.uint64]  # the rows of each value, for attributes with few
    bitset_starts: NDArray[np.int64]  # by attribute


def pair_count_bands(
    table: Table, among: NDArray[np.int64] | None = None
) -> Iterator[sparse.csr_array]:
    """`pair_counts` in pieces of bounded size. All but very wide tables need only one."""
    sizes, first, held = table.sizes if among is None else table.sizes[among], 0, 0
    most = np.empty(len(sizes), np.int64)  # counts of each variable with the later ones
    for size in np.unique(sizes):
        so_far = np.minimum(size * sizes, table.n_rows).cumsum()
        most[sizes == size] = so_far[-1] - so_far[sizes == size]
    for place, n_counts in enumerate(most.tolist()):
        held += n_counts
        if held > _BAND_COUNTS or place == len(sizes) - 1:
            yield table.total(partial(pair_counts, band=slice(first, place + 1), among=among))
            first, held = place + 1, 0


def pair_counts(
    part: EncodedTable, band: slice = slice(None), among: NDArray[np.int64] | None = None
) -> sparse.csr_array:
    """Count, vertex × vertex, the values of the variables in ``band`` with all later ones.

    ``among`` has the ascending positions of the variables to count, and the band is of those.
    """
    positions = np.arange(len(part.sizes)) if among is None else among
    if part.weight_kind == "counts" or _is_sparse(part, positions):
        return _count_sparse(part, positions, band)
    small = part.sizes[positions] <= min(_MAX_TABULATED_VALUES, 2 * np.sqrt(part.n_rows) + 8)
    counts = _count_in_tables(part, positions[small], positions[band][small[band]])
    large_pairs = [
        (first, second)
        for first, is_small in zip(positions[band], small[band], strict=True)
        for second in positions[(positions > first) & ~(small & is_small)]
    ]
    if not large_pairs:
        return counts
    found = in_threads(lambda pair: _count_by_sorting(part, *pair), large_pairs)
    source, target, support = map(np.concatenate, zip(*found, strict=True))
    return counts + sparse.csr_array((support, (source, target)), shape=counts.shape)


def _is_sparse(part: EncodedTable, positions: NDArray[np.int64]) -> bool:
    """Whether rows hold so few variables, as baskets do, that it pays to visit only those."""
    held = part.supports[np.isin(owners_of(part), positions)].sum() / max(part.n_rows, 1)
    return len(positions) > _SPARSE_VARIABLES * max(held, 1)


def _count_sparse(
    part: EncodedTable, positions: NDArray[np.int64], band: slice
) -> sparse.csr_array:
    """Multiply the rows × values matrix by its transpose. A row counts as often as its weight."""
    owners = owners_of(part)
    firsts, seconds = (np.isin(owners, each) for each in (positions[band], positions))
    shape = len(owners), len(owners)

    def only(held: sparse.csr_array, is_kept: NDArray[np.bool_]) -> sparse.csr_array:
        kept = held.copy()
        kept.data *= is_kept[kept.indices]
        kept.eliminate_zeros()
        return kept

    def count(rows: slice) -> sparse.csr_array:
        held = part.incidence(rows)
        left, right = only(held, firsts), only(held, seconds)
        if part.weight_kind == "counts" and part.weights is not None:
            left = left.multiply(part.weights[rows, None]).tocsr()
        # The product's rows are not sorted. Transposing it sorts them in linear time.
        pairs = (right.T.tocsr() @ left).tocoo(copy=False)
        later = np.flatnonzero(owners[pairs.col] < owners[pairs.row])
        return sparse.csr_array((pairs.data[later], (pairs.col[later], pairs.row[later])), shape)

    counts, blocks = sparse.csr_array(shape, dtype=np.int64), spans(part.n_rows, _BLOCK_ROWS)
    for batch in spans(len(blocks), CORES):
        counts += reduce(add, in_threads(count, blocks[batch]))
    return counts


def _count_in_tables(
    part: EncodedTable, small: NDArray[np.int64], firsts: NDArray[np.int64]
) -> sparse.csr_array:
    """Count in a table for each pair of attributes, whose first row and column are for missing."""
    widths, vertices = part.sizes[small] + 1, part.offsets[small]
    tables = {
        first: np.zeros(widths[first] * widths[first + 1 :].sum(), dtype=np.uint32)
        for first in np.searchsorted(small, firsts).tolist()
    }
    blocks = (
        _block_of([part.clustered[position].codes_in(rows) for position in small], widths)
        for rows in spans(part.n_rows, _BLOCK_ROWS)
    )
    # One table is too little work to hand to a thread. Earlier ones are larger, so they are dealt.
    n_hands = min(len(tables), max(2 * CORES, len(tables) // _TABLES_AT_ONCE))
    hands = [list(tables)[at::n_hands] for at in range(n_hands)]
    is_small = part.n_rows * len(small) < _MIN_THREADED_CELLS
    for block in blocks if is_small else one_ahead(blocks):
        in_threads(partial(_add_block, block, widths, tables), hands, is_light=lambda _: is_small)

    n_vertices = part.offsets[-1]
    lengths = np.zeros(n_vertices + 1, dtype=np.int64)
    for first, table in tables.items():
        _measure_rows(table, widths, first, lengths[vertices[first] + 1 :])
    starts = np.cumsum(lengths)
    targets, supports = np.empty(starts[-1], np.int64), np.empty(starts[-1], np.int64)

    def copy_rows(hand: list[int]) -> None:
        for first in hand:
            place = starts[vertices[first]]
            _copy_rows(tables[first], widths, vertices, first, place, targets, supports)

    in_threads(copy_rows, hands, is_light=lambda _: is_small)
    return sparse.csr_array((supports, targets, starts), shape=(n_vertices, n_vertices))


def _block_of(columns: list[NDArray[np.signedinteger]], widths: NDArray[np.int64]) -> _Block:
    n_rows = len(columns[0]) if columns else 0
    codes = np.zeros((len(columns), n_rows + -n_rows % 64), dtype=np.uint16)
    for shifted, column in zip(codes[:, :n_rows], columns, strict=True):
        shifted[:] = column
        shifted += 1  # -1 has become the greatest number, and wraps round to 0
    n_bitsets = np.where(widths - 1 <= _MAX_BITSET_VALUES, widths - 1, 0)
    starts = np.cumsum(n_bitsets) - n_bitsets
    bitsets = np.empty((n_bitsets.sum(), codes.shape[1] // 8), dtype=np.uint8)
    for shifted, start, count in zip(codes, starts, n_bitsets.tolist(), strict=True):
        for value in range(count):
            bitsets[start + value] = np.packbits(shifted == value + 1)
    return _Block(codes, bitsets.view(np.uint64), starts)


def _add_block(
    block: _Block, widths: NDArray[np.int64], tables: dict[int, NDArray[np.uint32]], hand: list[int]
) -> None:
    counts = np.zeros(widths[hand].max() * widths.max(), np.uint16)
    cells = np.empty(1024, np.uint32)
    for first in hand:
        _tabulate(block, widths, first, tables[first], counts, cells)


def _count_by_sorting(
    part: EncodedTable, first: int, second: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    left, right = part.clustered[first].codes, part.clustered[second].codes
    cells = left.astype(np.int64) * part.sizes[second] + right
    cells, supports = np.unique(cells[(left != MISSING) & (right != MISSING)], return_counts=True)
    source, target = np.divmod(cells, part.sizes[second])
    return source + part.offsets[first], target + part.offsets[second], supports


@kernel
def _tabulate(
    block: _Block,
    widths: NDArray[np.int64],
    first: int,
    tables: NDArray[np.uint32],
    counts: NDArray[np.uint16],
    cells: NDArray[np.uint32],
) -> None:
    """Add a block to the tables of ``first`` with each later attribute. The rest is scratch."""
    codes, bitsets, bitset_starts = block
    left, start = codes[first], 0
    for second in range(first + 1, len(widths)):
        right, table, width = codes[second], tables[start:], np.uint32(widths[second])
        start += widths[first] * widths[second]
        if widths[first] > _MAX_BITSET_VALUES + 1 or widths[second] > _MAX_BITSET_VALUES + 1:
            for row in range(0, len(left), len(cells)):
                lefts, rights = left[row : row + len(cells)], right[row : row + len(cells)]
                for at in range(len(lefts)):
                    cells[at] = np.uint32(lefts[at] * width) + rights[at]
                for at in range(0, len(lefts), 8):
                    for cell in eight(cells, at):
                        counts[cell] += np.uint16(1)
            for cell in range(widths[first] * widths[second]):
                table[cell] += counts[cell]
                counts[cell] = 0
            continue
        for value in range(1, widths[first]):
            ours = bitsets[bitset_starts[first] + value - 1]
            for partner in range(1, widths[second]):
                theirs, count = bitsets[bitset_starts[second] + partner - 1], 0
                for w in range(len(ours)):
                    count += popcount(ours[w] & theirs[w])
                table[value * widths[second] + partner] += count


@kernel
def _measure_rows(
    tables: NDArray[np.uint32], widths: NDArray[np.int64], first: int, lengths: NDArray[np.int64]
) -> None:
    """Count the values that each value of ``first`` occurs with: its length as a CSR row."""
    start = 0
    for width in widths[first + 1 :]:
        for value in range(1, widths[first]):
            counts, partners = tables[start + value * width + 1 :], 0
            for partner in range(width - 1):
                partners += counts[partner] > 0
            lengths[value - 1] += partners
        start += widths[first] * width


@kernel
def _copy_rows(
    tables: NDArray[np.uint32],
    widths: NDArray[np.int64],
    vertices: NDArray[np.int64],
    first: int,
    place: int,
    targets: NDArray[np.int64],
    supports: NDArray[np.int64],
) -> None:
    """Write those CSR rows, from ``place`` on."""
    for value in range(1, widths[first]):
        start = 0
        for second in range(first + 1, len(widths)):
            counts = tables[start + value * widths[second] + 1 :]
            for partner in range(widths[second] - 1):
                if counts[partner]:
                    targets[place], supports[place] = vertices[second] + partner, counts[partner]
                    place += 1
            start += widths[first] * widths[second]
