"""Scores for a labelling of a table. Rows in no cluster count as one more group."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import entr, gammaln

from graphclust.compiled import kernel
from graphclust.mining.bits import eight
from graphclust.result.asked import Skips, unasked
from graphclust.result.runs import Run
from graphclust.table.columns import MISSING, Column
from graphclust.table.rows import EncodedTable
from graphclust.threads import in_threads, spans

_PRIOR = 0.5
_CHUNK_ROWS = 1 << 16

# Whole numbers, unless the rows have weights.
Counts = NDArray[Any]


@dataclass(frozen=True)
class Tally:
    """The counts that every score comes from. Tallies of a table's parts add up.

    Row 0 of each is the rows in no cluster. In ``by_column``, column 0 is missing cells, unless
    it is ``ticks_only``: a set of several options. ``rows`` counts rows; the others add weights.
    ``unasked`` is features × (rows, weights) × groups, if `tally` was told who skipped the sets.
    """

    rows: NDArray[np.int64]
    sizes: Counts
    by_column: tuple[sparse.csr_array, ...]
    ticks_only: tuple[bool, ...]
    by_label: Counts | None
    unasked: Counts

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.rows + other.rows,
            self.sizes + other.sizes,
            tuple(a + b for a, b in zip(self.by_column, other.by_column, strict=True)),
            self.ticks_only,
            None if self.by_label is None or other.by_label is None
            else self.by_label + other.by_label,
            self.unasked + other.unasked,
        )  # fmt: skip

    @cached_property
    def by_variable(self) -> tuple[sparse.csr_array, ...]:
        """Groups × values, with missing cells or "not ticked" first."""
        return tuple(self._each_variable())

    def _each_variable(self) -> Iterator[sparse.csr_array]:
        for crossed, ticks_only in zip(self.by_column, self.ticks_only, strict=True):
            if not ticks_only:
                yield crossed
                continue
            by_option = crossed.tocsc()
            for start, stop in pairwise(by_option.indptr):
                ticked = np.zeros_like(self.sizes)
                ticked[by_option.indices[start:stop]] = by_option.data[start:stop]
                # Sums of the same weights in another order differ by rounding.
                others = np.where(np.isclose(ticked, self.sizes, 1e-12, 0), 0, self.sizes - ticked)
                yield sparse.csr_array(np.column_stack([others, ticked]))


def tally(
    table: EncodedTable, labels: NDArray[np.integer], n_clusters: int, skips: Skips | None = None
) -> Tally:
    """Count each group's rows by value, and by the label column if there is one."""
    groups, weights = np.add(labels, 1, dtype=np.int32), table.weights
    ticks_only = tuple(each.combinations is not None for each in table.features)
    cross = partial(_cross, groups, n_clusters + 1, weights=weights)
    by_column = tuple(in_threads(cross, table.features))
    by_label = cross(table.label).toarray()[:, 1:] if table.label else None
    rows = np.zeros(n_clusters + 1, dtype=np.int64)
    _count_into(rows, groups)
    sizes = rows if weights is None else np.bincount(groups, weights, len(rows))
    absent = np.zeros(0) if skips is None else _unasked(table, groups, len(rows), skips)
    return Tally(rows, sizes, by_column, ticks_only, by_label, absent)


def _unasked(table: EncodedTable, groups: NDArray[np.int32], n_groups: int, skips: Skips) -> Counts:
    found = np.zeros((len(table.features), 2, n_groups))
    for counts, rows in zip(found, unasked(table, skips, table.features), strict=True):
        counts[:] = np.bincount(groups[rows], minlength=n_groups)
        if table.weights is not None:
            counts[1] = np.bincount(groups[rows], table.weights[rows], n_groups)
    return found


def scores(counts: Tally) -> dict[str, float]:
    """Coverage and bits saved; with a label also purity and that of guessing, and agreement."""
    found = {
        "coverage": float(counts.rows[1:].sum() / counts.rows.sum()),
        "bits_saved": bits_saved(counts),
    }
    crossed = counts.by_label
    if crossed is not None and crossed[1:].any():
        found["purity"] = float(crossed[1:].max(axis=1).sum() / crossed[1:].sum())
        found["purity_baseline"] = float(crossed[1:].sum(axis=0).max() / crossed[1:].sum())
        found["adjusted_rand"] = _adjusted_rand(sparse.csr_array(crossed))
        found["nmi"] = _normalised_mutual_information(crossed)
    return found


def bits_saved(counts: Tally) -> float:
    """Bits a row saved by writing the table group by group, the cost of the groups included.

    It needs no label. Zero or less means that the groups explain nothing.
    """
    sizes = counts.sizes[counts.sizes > 0]
    saved = -_code_length(sparse.csr_array(sizes[None, :]))
    for crossed, ticks_only in zip(counts.by_column, counts.ticks_only, strict=True):
        if ticks_only:
            saved += _saved_on_options(crossed.tocoo(), counts.sizes)
            continue
        pooled = crossed.sum(axis=0)
        seen = np.flatnonzero(pooled)
        saved += _code_length(sparse.csr_array(pooled[None, seen])) - _code_length(crossed[:, seen])
    return float(saved / np.log(2) / sizes.sum())


def adjusted_rand_between(one: NDArray[np.integer], other: NDArray[np.integer]) -> float:
    """The adjusted Rand index of two labellings of the same rows."""
    return _adjusted_rand(sparse.csr_array((np.ones(len(one), np.int64), (one + 1, other + 1))))


def confusion_matrix(label: Column, labels: NDArray[np.integer]) -> pd.DataFrame:
    """Rows by label value and cluster, for clusters that label a row; -1 is "no cluster"."""
    groups = np.add(labels, 1, dtype=np.int32)
    counts = _cross(groups, int(groups.max()) + 1, label).toarray()[:, 1:]
    used = np.flatnonzero(counts.any(axis=1))
    return pd.DataFrame(
        counts[used].T,
        index=pd.Index(label.attribute.values, name=label.attribute.name),
        columns=pd.Index(used - 1, name="cluster"),
    )


def confusion_of(run: Run, table: EncodedTable | None) -> pd.DataFrame | None:
    """`confusion_matrix` of a run's rows. None without the rows, a label or a cluster."""
    if table is None or table.label is None or not run.clusters:
        return None
    rows = run.basis.rows_of(table)
    return confusion_matrix(table.label.take(rows), run.labels[rows])


def _cross(
    groups: NDArray[np.int32], n_groups: int, column: Column, weights: Counts | None = None
) -> sparse.csr_array:
    """Rows by group and value, with missing cells first. For a set of options, only the ticks."""
    codes, first = column.codes, MISSING
    if column.combinations is not None:
        (places, codes), first = column.held_values(), 0
        groups, weights = groups[places], None if weights is None else weights[places]
    shape = (n_groups, len(column.attribute.values) - first)
    if shape[0] * shape[1] > len(groups) or weights is not None:
        cells = groups, codes.astype(np.int32) - first
        each = np.ones(len(groups), np.int64) if weights is None else weights
        return sparse.csr_array((each, cells), shape=shape)
    counts = np.zeros(shape, dtype=np.int64)
    for rows in spans(len(groups), _CHUNK_ROWS):
        flat = groups[rows] * np.int32(shape[1]) + codes[rows] - first
        _count_into(counts.ravel(), flat.astype(np.int32, copy=False))
    return sparse.csr_array(counts)


@kernel
def _count_into(counts: NDArray[np.int64], cells: NDArray[np.int32]) -> None:
    """`numpy.bincount`, without the GIL and several times as fast."""
    whole = len(cells) - len(cells) % 8
    for start in range(0, whole, 8):
        for cell in eight(cells, start):
            counts[np.uint32(cell)] += 1
    for cell in cells[whole:]:
        counts[cell] += 1


def _saved_on_options(ticks: sparse.coo_array, sizes: Counts) -> float:
    """Nats saved on a set's yes/no variables. It visits only the groups that tick each."""

    def length(yes: Counts | int, rows: Counts) -> Counts:
        answers = gammaln(yes + _PRIOR) + gammaln(np.maximum(rows - yes, 0) + _PRIOR)
        return gammaln(rows + 2 * _PRIOR) - gammaln(2 * _PRIOR) - answers + 2 * gammaln(_PRIOR)

    pooled, total, own = ticks.sum(axis=0), sizes.sum(), sizes[ticks.row]
    for_ticks = np.bincount(ticks.col, length(ticks.data, own) - length(0, own), len(pooled))
    saved = length(pooled, total) - length(0, sizes).sum() - for_ticks
    return float(saved[(pooled > 0) & (pooled < total * (1 - 1e-12))].sum())


def _code_length(counts: sparse.csr_array) -> float:
    """Nats to write each row's sequence of symbols under a Dirichlet prior."""
    mass = _PRIOR * counts.shape[1]
    totals = gammaln(counts.sum(axis=1) + mass) - gammaln(mass)
    return float(totals.sum() - (gammaln(counts.data + _PRIOR) - gammaln(_PRIOR)).sum())


# scikit-learn's versions of these two take every row's label; a Dask run has only the counts.
def _adjusted_rand(crossed: sparse.csr_array) -> float:
    def pairs(sizes: Counts) -> float:
        return float(np.sum(sizes * (sizes - 1.0)) / 2)

    in_groups, in_labels = pairs(crossed.sum(axis=1)), pairs(crossed.sum(axis=0))
    expected = in_groups * in_labels / max(pairs(crossed.sum()), 1)
    most = (in_groups + in_labels) / 2
    return 1.0 if most == expected else (pairs(crossed.data) - expected) / (most - expected)


def _normalised_mutual_information(crossed: Counts) -> float:
    total = crossed.sum()
    apart = entr(crossed.sum(axis=0) / total).sum() + entr(crossed.sum(axis=1) / total).sum()
    return float(max(2 * (apart - entr(crossed / total).sum()) / apart, 0)) if apart else 1.0
