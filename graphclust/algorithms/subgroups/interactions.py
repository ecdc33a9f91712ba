"""Causes that show only in two or three columns together, which no beam would enter.

Every pair and triple of variables is cross-tabulated, with what the rules so far leave unexplained.
The cells that stand out are only seeds: the search judges them on all the rows.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from graphclust.algorithms.subgroups.bins import Bytes
from graphclust.algorithms.subgroups.rows import Box, Condition, Rows
from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel
from graphclust.threads import in_threads, spans

# The most variables whose pairs, and whose triples, are all tried.
MAX_PAIRED, MAX_TRIPLED = 600, 100
# Rows times cross-tables. Past this the rows are sampled.
_MAX_WORK = 2 * 10**8
_WORK_AT_ONCE = 2 * 10**7
# Triples are many, so they are tried on this share of the rows. No sample is smaller than this.
_TRIPLE_SHARE, _MIN_SAMPLE = 1 / 16, 4096
# A cause that gains this much in a sample is sure to stand out.
_AMPLE_NATS = 50
# The more rows, the smaller the cells that can stand out: so more levels, and more seeds.
_LARGE_TABLE = 100_000
_LEVELS, _LARGE_LEVELS = 4, 10
_MIN_SEEDS, _ROWS_A_SEED = 3, 10_000


class Interactions:
    """Finds seeds among some rows."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows

    def seeds(self, rates: Floats, side: int, least: float) -> list[Box]:
        """The boxes of two or three levels whose outcome is furthest from their rows' ``rates``.

        A cause that gains less than ``least`` nats may be missed.
        """
        n_rows, n_variables = len(self._rows.pairs), len(self._rows.variables)
        residuals = self._residuals(rates, side)
        if n_variables < 2 or not residuals.any():
            return []
        # A pair is a triple whose last variable is a constant.
        pairs = [(*each, -1) for each in combinations(range(min(n_variables, MAX_PAIRED)), 2)]
        triples = list(combinations(range(min(n_variables, MAX_TRIPLED)), 3))
        # A strong cause shows in a part of the rows.
        share = _AMPLE_NATS / max(least, _AMPLE_NATS)
        paired = max(_MIN_SAMPLE, int(n_rows * share))
        tripled = max(_MIN_SAMPLE, int(n_rows * min(share, _TRIPLE_SHARE)))
        found = self._best_cells(pairs, residuals, paired, max(_MIN_SEEDS, paired // _ROWS_A_SEED))
        found += self._best_cells(triples, residuals, tripled, _MIN_SEEDS)
        return [box for surprise, box in sorted(found, reverse=True) if surprise > 0]

    def _residuals(self, rates: Floats, side: int) -> Floats:
        """Each row's residual, and its variance: half as expected and half as seen.

        That mix keeps one rare case from standing out, and so too a few rows that have none.
        """
        weights, outcomes = self._rows.pairs.T
        residuals = outcomes - weights * rates
        variances = (residuals**2 / weights + weights * rates * (1 - rates)) / 2
        return np.stack([side * residuals, variances], axis=1)

    def _best_cells(
        self, tables: Sequence[tuple[int, ...]], residuals: Floats, n_rows: int, most: int
    ) -> list[tuple[float, Box]]:
        if not tables:
            return []
        levels, n_rows = (
            self._levels,
            min(n_rows, max(_MAX_WORK // len(tables), len(residuals) // 16)),
        )
        if n_rows < len(residuals):
            rows, residuals = self._sample(residuals, n_rows)
            levels = levels.take(rows, axis=1)
        sizes = np.array([*(int(each.max()) + 1 for each in self._level_of_bin), 1])
        crossed, found = np.array(tables), np.zeros((len(tables), 4))

        def scan(span: slice) -> None:
            _cross(levels, sizes, residuals, crossed[span], found[span])

        parts = spans(len(tables), max(_WORK_AT_ONCE // len(residuals), 1))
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

    def _sample(self, residuals: Floats, size: int) -> tuple[Ints, Floats]:
        """Rows drawn by the size of their residuals, and those scaled to stand for all rows."""
        order = self._by_content
        spreads = np.sqrt(residuals[order, 1])
        chances = np.minimum(spreads * (size / spreads.sum()), 1)
        is_drawn = np.diff(np.floor(chances.cumsum()), prepend=0) > 0
        return order[is_drawn], residuals[order[is_drawn]] / chances[is_drawn, None] ** [1, 2]

    @cached_property
    def _by_content(self) -> Ints:
        """The rows in an order that looks random, and that shuffling them does not change."""
        hashes = pd.util.hash_array(self._rows.pairs[:, 0] * math.e + self._rows.pairs[:, 1])
        for levels in self._levels:
            hashes *= np.uint64(1_000_003)
            hashes += levels
        return np.argsort(pd.util.hash_array(hashes))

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
