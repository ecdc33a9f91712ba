"""The passes over all the rows."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from graphclust.arrays import Floats
from graphclust.mixture.em import Fit, m_step
from graphclust.mixture.emissions import AllPriors
from graphclust.mixture.model import Mixture
from graphclust.mixture.slots import GRAIN, Chunk
from graphclust.result import UNCLUSTERED, metrics
from graphclust.result.asked import Skips
from graphclust.table.rows import EncodedTable, Table

# Each pass reads the whole table, and the sample has brought the fit close already.
MAX_PASSES = 6
# A segment has settled once a pass moves under this share of its counts.
_SETTLED = 0.01


def em_on_all_rows(table: Table, fit: Fit, mixture: Mixture, priors: AllPriors) -> Mixture:
    """Take a mixture with small groups a few steps further, until its counts stop moving."""
    before = np.full((1, len(mixture)), np.inf)
    for _ in range(MAX_PASSES):
        counts = table.total(partial(_count, mixture))
        mixture, priors = m_step(fit.rows, fit.emissions, counts, priors)
        moved = np.abs(counts - before).sum(axis=0) / np.maximum(np.abs(counts).sum(axis=0), 1)
        if moved.max() < _SETTLED:
            break
        before = counts
    return mixture


def responsibilities(mixture: Mixture, part: EncodedTable) -> Floats:
    """p(segment | row) for each row; all 0 for a row that has no known value."""
    found = mixture.coding.slots.map(lambda b: mixture.responsibilities(mixture.rows(b))[0], part)
    return np.concatenate(list(found)) * part.has_values()[:, None]


def labels(mixture: Mixture, part: EncodedTable) -> NDArray[np.int8]:
    """Each row's likeliest segment, or -1 if it has no known value."""
    found = mixture.coding.slots.map(lambda b: mixture.labels(mixture.rows(b)).astype("i1"), part)
    return np.where(part.has_values(), np.concatenate(list(found)), UNCLUSTERED)


def tally(mixture: Mixture, skips: Skips, part: EncodedTable) -> metrics.Tally:
    return metrics.tally(part, labels(mixture, part), len(mixture), skips)


def _count(mixture: Mixture, part: EncodedTable) -> Floats:
    def count(chunk: Chunk) -> Floats:
        rows = mixture.rows(chunk)
        weights = chunk.weights * ~mixture.coding.is_short(chunk) / GRAIN
        return rows.totals(np.rint(mixture.responsibilities(rows)[0] * weights[:, None])) * GRAIN

    return sum(mixture.coding.slots.map(count, part), np.zeros(mixture.parameters.shape))
