"""Clean groups that are too small to show in a sample, or to count beside the large segments.

Their rows are among those that surprise the mixture most: they fit it badly, or have more
duplicates than it expects. Each such row seeds a segment, which grows by EM among the others. What
that gains on them is a lower bound on what it gains on the whole table.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from graphclust.arrays import Floats, Ints
from graphclust.mixture.em import Fit
from graphclust.mixture.model import Mixture
from graphclust.mixture.sampling import Duplicates, Hashes, draw
from graphclust.mixture.slots import Chunk
from graphclust.table.rows import Table
from graphclust.threads import spans

# The most rows and cells that are searched. The time grows with the square of the rows.
_MAX_ROWS = 1000
_MAX_CELLS = 200_000
_SEEDS_AT_ONCE = 100
# This many seeds are grown, each from this many copies of its row, for this many steps of EM.
_N_GROWN = 32
_SEED_ROWS = 20.0
_STEPS = 6

# Smaller groups, or ones that gain fewer nats, turn up in any large table.
_MIN_ROWS = 10
_MIN_GAIN = 50.0
# A clean group at least halves its rows' code length. A few odd cells do not.
_MIN_SAVING = 0.5
# Where more are found, they are no exceptions: the table is lumpy all over.
_MAX_GROUPS = 5


class SmallGroup(NamedTuple):
    """Its statistics among the surprising rows, and the nats that it gains."""

    counts: Floats
    gain: float


def find_small_groups(
    table: Table, fit: Fit, mixture: Mixture, duplicates: Duplicates
) -> list[SmallGroup]:
    """The groups that a mixture lacks, the greatest gain first."""
    slots = mixture.coding.slots
    size = min(_MAX_ROWS, _MAX_CELLS // len(slots.positions))
    chunk = draw(table, slots, partial(_ranks, mixture, duplicates), size).chunk
    rows = mixture.rows(chunk.take(~mixture.coding.is_short(chunk)))
    if rows.total < _MIN_ROWS:
        return []
    likelihoods = mixture.responsibilities(rows)[1]
    expected = (likelihoods + np.log(duplicates.total))[:, None]
    loose = fit.emissions.start(fit.counts)

    def log_odds(counts: Floats) -> Floats:
        sizes = rows.coding.sizes(counts) + 1e-9
        return rows.sums(fit.emissions.estimate(counts, loose)[0], np.log(sizes)) - expected

    def seeds(positions: np.ndarray) -> Floats:
        return rows.totals(_SEED_ROWS * (np.arange(len(rows))[:, None] == positions))

    def seeded(span: slice) -> Floats:
        return log_odds(seeds(np.arange(len(rows))[span]))

    first_odds = np.hstack([seeded(span) for span in spans(len(rows), _SEEDS_AT_ONCE)])
    counts = seeds(_best_seeds(first_odds, rows.weights))
    for _ in range(_STEPS):
        odds = log_odds(counts)
        counts = rows.counts(expit(odds))
    members, sizes = expit(odds) * rows.weights[:, None], rows.coding.sizes(counts)
    own = np.sum(counts * fit.emissions.estimate(counts, loose)[0], axis=0)
    occam = own - fit.emissions.log_marginals(counts, loose)
    gains = rows.weights @ np.logaddexp(0, odds) - sizes - occam
    is_clean = own >= (1 - _MIN_SAVING) * (likelihoods @ members)
    found = np.flatnonzero((sizes >= _MIN_ROWS) & (gains >= _MIN_GAIN) & is_clean)
    groups, is_taken = [], np.zeros(len(rows), dtype=bool)
    for at in found[np.argsort(-gains[found], kind="stable")]:
        # Several seeds may have grown into one group.
        if members[is_taken, at].sum() < sizes[at] / 2:
            groups.append(SmallGroup(counts[:, [at]], float(gains[at])))
            is_taken |= odds[:, at] > 0
    return groups if len(groups) <= _MAX_GROUPS else []


def _best_seeds(log_odds: Floats, weights: Floats) -> Ints:
    """The rows that draw the most others, leaving out those that a better one draws."""
    gains = np.maximum(log_odds, 0)
    supports = weights @ gains - gains.diagonal() * weights.clip(max=1)
    chosen: list[int] = []
    is_taken = np.zeros(len(weights), dtype=bool)
    for seed in np.argsort(-supports, kind="stable").tolist():
        if not is_taken[seed] and len(chosen) < _N_GROWN:
            chosen.append(seed)
            is_taken |= log_odds[:, seed] > 0
    return np.array(chosen)


def _ranks(mixture: Mixture, duplicates: Duplicates, chunk: Chunk, hashes: Hashes) -> Floats:
    """Minus the Poisson deviance of each row's count."""
    rows = mixture.rows(chunk)
    counts, expected = duplicates.counts(hashes), mixture.responsibilities(rows)[1]
    surprise = counts * (np.log(counts / duplicates.total) - expected - 1)
    # Rounded, as a sum may differ in its last bits from chunk to chunk. The hash breaks ties.
    return -surprise.round(2) + hashes / 2.0**64 / 1000
