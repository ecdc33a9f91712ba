"""The passes over all the rows. Each works a chunk at a time, so memory stays bounded."""

import operator
from collections.abc import Callable
from functools import partial, reduce

import numpy as np
from numpy.typing import NDArray

from graphclust.mixture.coding import Coding, Floats
from graphclust.mixture.em import Fit, m_step
from graphclust.mixture.model import Mixture
from graphclust.mixture.rows import Rows
from graphclust.result import UNCLUSTERED, metrics
from graphclust.table.rows import EncodedTable, Table, Total
from graphclust.threads import CORES, in_threads, spans

MAX_PASSES = 6
_SETTLED = 0.01
_CHUNK_CELLS = 1 << 18
# Responsibilities are rounded to multiples of this, so that their sums are exact in any order.
_GRAIN = 2.0**-20


def over_chunks(
    coding: Coding,
    measure: Callable[[NDArray[np.int32]], Total],
    combine: Callable[[Total, Total], Total],
    part: EncodedTable,
) -> Total:
    """Measure the slots of the rows that have a known value, and combine the results."""

    def measure_chunk(rows: slice) -> Total:
        cells, known = coding.cells(part, rows)
        return measure(cells if known.all() else cells[known])

    chunks = _chunks(part)
    batches = (in_threads(measure_chunk, chunks[each]) for each in spans(len(chunks), 8 * CORES))
    return reduce(combine, (outcome for batch in batches for outcome in batch))


def em_on_all_rows(table: Table, fit: Fit) -> Mixture:
    """Take a fit to a sample a few steps further, until its counts stop moving."""
    mixture, coding, before = fit.mixture, fit.mixture.coding, np.inf
    for _ in range(MAX_PASSES):
        counts = table.total(partial(over_chunks, coding, partial(_count, mixture), operator.add))
        mixture = m_step(coding, counts, fit.concentrations)
        moved = np.abs(counts - before).sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
        if moved.max() < _SETTLED:
            break
        before = counts
    return mixture


def responsibilities(mixture: Mixture, part: EncodedTable) -> Floats:
    """p(segment | row) for each row; all 0 for a row that has no known value."""

    def of_chunk(rows: slice) -> Floats:
        cells, known = mixture.coding.cells(part, rows)
        return mixture.responsibilities(_unweighted(mixture, cells))[0] * known[:, None]

    return np.concatenate(in_threads(of_chunk, _chunks(part)))


def labels(mixture: Mixture, part: EncodedTable) -> NDArray[np.int8]:
    """Each row's likeliest segment, or -1 if it has no known value."""

    def label(rows: slice) -> NDArray[np.int8]:
        cells, known = mixture.coding.cells(part, rows)
        likeliest = mixture.labels(_unweighted(mixture, cells))
        return np.where(known, likeliest, UNCLUSTERED).astype(np.int8)

    return np.concatenate(in_threads(label, _chunks(part)))


def tally(mixture: Mixture, part: EncodedTable) -> metrics.Tally:
    return metrics.tally(part, labels(mixture, part), len(mixture))


def _count(mixture: Mixture, cells: NDArray[np.int32]) -> Floats:
    rows = _unweighted(mixture, cells)
    return rows.counts(np.rint(mixture.responsibilities(rows)[0] / _GRAIN)) * _GRAIN


def _unweighted(mixture: Mixture, cells: NDArray[np.int32]) -> Rows:
    return Rows(mixture.coding, cells, np.ones(len(cells)))


def _chunks(part: EncodedTable) -> list[slice]:
    size = np.clip(_CHUNK_CELLS // len(part.variables), 1 << 10, 1 << 16)
    return spans(part.n_rows, int(size)) or [slice(0)]
