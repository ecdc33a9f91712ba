"""Causes that show only in two or three columns together, which no beam would enter.

Every pair and triple of variables is cross-tabulated, with what the rules so far leave unexplained.
The cells that stand out are only seeds: the search judges them on all the rows.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from graphclust.algorithms.subgroups.bins import Bytes
from graphclust.algorithms.subgroups.rows import Box, Condition, Rows
from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel
from graphclust.threads import in_threads, spans

# The most variables whose pairs, and whose triples, are all tried.
MAX_PAIRED, MAX_TRIPLED = 600, 100
# Rows times cross-tables. Past this the rows are sampled.
_MAX_WORK = 2 * 10**8
_WORK_AT_ONCE = 5 * 10**6
# Triples are many, so they are tried on this share of the rows. No sample is smaller than this.
_TRIPLE_SHARE, _MIN_SAMPLE = 1 / 32, 4096
# A cause that gains this much in a sample is sure to stand out.
_AMPLE_NATS = 50
# With this many rows for each unit of residual, a sample loses little: a rare outcome needs few.
_AMPLE_ROWS = 4
# The more rows, the smaller the cells that can stand out: so more levels, and more seeds.
_LARGE_TABLE = 100_000
_LEVELS, _LARGE_LEVELS = 4, 10
_MIN_SEEDS, _ROWS_A_SEED = 3, 25_000


class Interactions:
    """Finds seeds among some rows."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows

    def seeds(self, rates: Floats, side: int, least: float) -> list[Box]:
        """The boxes of two or three levels whose outcome is furthest from their rows' ``rates``.

        A cause that gains less than ``least`` nats may be missed.
        """
        n_rows, n_variables = len(self._rows.pairs), len(self._rows.variables)
        weights, scores = self._rows.pairs.T
        residuals = side * (scores - weights * rates)
        if n_variables < 2 or not residuals.any():
            return []
        expected = weights * rates * (1 - rates)
        # A pair is a triple whose last variable is a constant.
        pairs = [(*each, -1) for each in combinations(range(min(n_variables, MAX_PAIRED)), 2)]
        triples = list(combinations(range(min(n_variables, MAX_TRIPLED)), 3))
        # A strong cause shows in a part of the rows.
        share = _AMPLE_NATS / max(least, _AMPLE_NATS)
        paired = min(n_rows * share, max(_AMPLE_ROWS * np.abs(residuals).sum(), _LARGE_TABLE))
        tripled = n_rows * min(share, _TRIPLE_SHARE)
        n_seeds = max(_MIN_SEEDS, int(n_rows * share) // _ROWS_A_SEED)
        found = []
        for tables, size, most in (pairs, paired, n_seeds), (triples, tripled, _MIN_SEEDS):
            if tables:
                size = min(max(size, _MIN_SAMPLE), max(_MAX_WORK / len(tables), n_rows / 16))
                found += self._best_cells(tables, *self._sample(residuals, expected, size), most)
        return [box for surprise, box in sorted(found, reverse=True) if surprise > 0]

    def _sample(self, residuals: Floats, expected: Floats, size: float) -> tuple[Bytes, Floats]:
        """The levels of rows drawn by the size of their residuals, so all the rare cases.

        Also each one's residual and variance, scaled to stand for all rows. The variance is half as
        expected and half as seen, so that neither one case stands out, nor a few rows without any.
        """
        levels, weights, chances = self._levels, self._rows.pairs[:, 0], np.ones(1)
        if size < len(residuals):
            order = self._by_content
            spreads = np.abs(residuals)[order]
            chances = np.minimum(spreads * (size / spreads.sum()), 1)
            drawn = np.flatnonzero(np.diff(np.floor(chances.cumsum()), prepend=0))
            drawn = drawn[np.argsort(order[drawn])]
            rows, chances = order[drawn], chances[drawn]
            levels = levels.take(rows, axis=1)
            residuals, expected, weights = residuals[rows], expected[rows], weights[rows]
        of_sampling = residuals**2 * (1 / chances - 1)
        variances = (residuals**2 / weights + expected) / 2 + of_sampling
        return levels, np.stack([residuals / chances, variances / chances], axis=1)

    def _best_cells(
        self, tables: Sequence[tuple[int, ...]], levels: Bytes, residuals: Floats, most: int
    ) -> list[tuple[float, Box]]:
        sizes = np.array([*(int(each.max()) + 1 for each in self._level_of_bin), 1])
        crossed, found = np.array(tables), np.zeros((len(tables), 4))

        def scan(span: slice) -> None:
            _cross(levels, sizes, residuals, crossed[span], found[span])

        parts = spans(len(tables), max(_WORK_AT_ONCE // max(len(residuals), 1), 1))
        in_threads(scan, parts) if len(parts) > 1 else scan(parts[0])
        scores = np.nan_to_num(_surprise(*found.T[:3]), nan=-np.inf).round(6)
        return [
            (scores[at], self._box(tables[at], sizes, int(found[at, 3])))
            for at in np.argsort(-scores, kind="stable")[:most]
        ]

    def _box(self, variables: tuple[int, ...], sizes: Ints, cell: int) -> Box:
        levels = np.unravel_index(cell, sizes[list(variables)])
        return tuple(
            Condition(variable, (self._level_of_bin[variable] == level).tobytes())
            for variable, level in zip(variables, levels, strict=True)
            if variable >= 0
        )

    @cached_property
    def _by_content(self) -> Ints:
        """The rows in an order that looks random, and that shuffling them does not change."""
        hashes = np.empty(len(self._rows.pairs), np.uint64)
        _hash(self._rows.bins, self._rows.pairs.view(np.uint64), hashes)
        return np.argsort(hashes)

    @cached_property
    def _level_of_bin(self) -> list[Bytes]:
        """A long scale has a few levels of like size. Any other bin is a level by itself."""
        counts = self._rows.overall[:, 0]
        n_levels = (
            _LARGE_LEVELS if counts.sum() >= _LARGE_TABLE * len(self._rows.variables) else _LEVELS
        )
        found = []
        for start, variable in zip(self._rows.starts, self._rows.variables, strict=False):
            levels = np.arange(variable.n_bins) + n_levels
            if variable.n_steps > _LARGE_LEVELS:
                sizes = counts[start : start + variable.n_steps]
                levels[: len(sizes)] = (sizes.cumsum() - sizes / 2) * n_levels // sizes.sum()
            found.append(np.unique(levels, return_inverse=True)[1].astype(np.uint8))
        return found

    @cached_property
    def _levels(self) -> Bytes:
        """Variables × rows, with a constant variable last."""
        levels = np.zeros((len(self._rows.variables) + 1, len(self._rows.pairs)), np.uint8)
        for at, variable in enumerate(self._rows.variables):
            table = self._level_of_bin[at].tobytes().ljust(256)
            levels[at] = np.frombuffer(variable.bins.tobytes().translate(table), np.uint8)
        return levels


def _surprise(n_cells: Floats, chi_square: Floats, highest: Floats) -> Floats:
    """The nats by which a cross-table beats chance: as a whole, or in its best cell.

    The first is by Wilson and Hilferty's (1931) cube root.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = 2 / (9 * n_cells)
        z = (np.cbrt(chi_square / n_cells) - 1 + spread) / np.sqrt(spread)
        return np.maximum(z * np.abs(z) / 2, highest / 2 - np.log(n_cells))


@kernel
def _hash(bins: Bytes, pairs: NDArray[np.uint64], hashes: NDArray[np.uint64]) -> None:
    for row in range(len(hashes)):
        mixed = pairs[row, 0] ^ (pairs[row, 1] >> np.uint64(13))
        for each in bins[row]:
            mixed = (mixed + np.uint64(each)) * np.uint64(0x9E3779B97F4A7C15)
        hashes[row] = mixed


@kernel
def _cross(levels: Bytes, sizes: Ints, residuals: Floats, tables: Ints, found: Floats) -> None:
    """For each table of three variables: its cells with rows, its chi-square, and its top cell's.

    Then which cell that is. One below the expected counts half, as a higher rate is more telling.
    """
    cells = np.empty((1 << 16, 2))
    for at in range(len(tables)):
        a, b, c = tables[at, 0], tables[at, 1], tables[at, 2]
        n_cells, step_a, step_b = sizes[a] * sizes[b] * sizes[c], sizes[b] * sizes[c], sizes[c]
        if n_cells > min(len(cells), 2 * len(residuals)):
            continue
        for cell in range(n_cells):
            cells[cell, 0] = cells[cell, 1] = 0.0
        first, second, third = levels[a], levels[b], levels[c]
        for row in range(len(residuals)):
            own = np.uint16(first[row] * step_a + second[row] * step_b + third[row])
            residual, variance = residuals[row, 0], residuals[row, 1]
            cells[own, 0] += residual
            cells[own, 1] += variance
        best = 0.0
        for cell in range(n_cells):
            if cells[cell, 1] > 0:
                square = cells[cell, 0] ** 2 / cells[cell, 1]
                found[at, 0] += 1
                found[at, 1] += square
                found[at, 2] = max(found[at, 2], square)
                if square * (1 + (cells[cell, 0] > 0)) > best + 1e-9:
                    best, found[at, 3] = square * (1 + (cells[cell, 0] > 0)), cell
