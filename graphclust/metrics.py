"""Scores for a labelling of a table. Rows in no cluster count as one more group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import entr, gammaln

from graphclust.compiled import kernel
from graphclust.mining.bits import eight
from graphclust.table.encoded import MISSING, Column, EncodedTable, Table
from graphclust.threads import in_threads, spans

_PRIOR = 0.5
_CHUNK_ROWS = 1 << 16


@dataclass(frozen=True)
class Tally:
    """The counts that every score comes from. Tallies of a table's parts add up.

    Row 0 of each is the rows in no cluster. In ``by_attribute``, column 0 is missing cells.
    """

    sizes: NDArray[np.int64]
    by_attribute: tuple[sparse.csr_array, ...]
    by_label: NDArray[np.int64] | None

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.sizes + other.sizes,
            tuple(a + b for a, b in zip(self.by_attribute, other.by_attribute, strict=True)),
            None if self.by_label is None or other.by_label is None
            else self.by_label + other.by_label,
        )  # fmt: skip


def tally(table: EncodedTable, labels: NDArray[np.integer], n_clusters: int) -> Tally:
    """Count each group's rows by value, and by the label column if there is one."""
    groups = np.add(labels, 1, dtype=np.int32)

    def cross(column: Column) -> sparse.csr_array:
        shape = (n_clusters + 1, len(column.attribute.values) + 1)
        if shape[0] * shape[1] > len(groups):
            cells = groups, column.codes.astype(np.int32) - MISSING
            return sparse.csr_array((np.ones(len(groups), np.int64), cells), shape=shape)
        counts = np.zeros(shape, dtype=np.int64)
        for rows in spans(len(groups), _CHUNK_ROWS):
            cells = groups[rows] * np.int32(shape[1]) + column.codes[rows] - MISSING
            _count_into(counts.ravel(), cells.astype(np.int32, copy=False))
        return sparse.csr_array(counts)

    by_attribute = tuple(in_threads(cross, table.clustered))
    by_label = cross(table.label).toarray()[:, 1:] if table.label else None
    sizes = np.zeros(n_clusters + 1, dtype=np.int64)
    _count_into(sizes, groups)
    return Tally(sizes, by_attribute, by_label)


def scores(counts: Tally) -> dict[str, float]:
    """Coverage and bits saved; with a label also purity, adjusted Rand index and NMI."""
    found = {
        "coverage": float(counts.sizes[1:].sum() / counts.sizes.sum()),
        "bits_saved": bits_saved(counts),
    }
    crossed = counts.by_label
    if crossed is not None and crossed[1:].any():
        found["purity"] = float(crossed[1:].max(axis=1).sum() / crossed[1:].sum())
        found["adjusted_rand"] = _adjusted_rand(crossed)
        found["nmi"] = _normalised_mutual_information(crossed)
    return found


def bits_saved(counts: Tally) -> float:
    """Bits a row saved by writing the table group by group, the cost of the groups included.

    It needs no label. Zero or less means that the groups explain nothing.
    """
    sizes = counts.sizes[counts.sizes > 0]
    saved = -_code_length(sparse.csr_array(sizes[None, :]))
    for crossed in counts.by_attribute:
        pooled = crossed.sum(axis=0)
        seen = np.flatnonzero(pooled)
        saved += _code_length(sparse.csr_array(pooled[None, seen])) - _code_length(crossed[:, seen])
    return float(saved / np.log(2) / sizes.sum())


def confusion_matrix(table: Table, counts: Tally) -> pd.DataFrame | None:
    """Rows by label value and cluster, for clusters that label a row; -1 is "no cluster"."""
    label = next((each for each in table.schema if each.kind == "label"), None)
    if label is None or counts.by_label is None:
        return None
    used = np.flatnonzero(counts.by_label.any(axis=1))
    return pd.DataFrame(
        counts.by_label[used].T,
        index=pd.Index(label.values, name=label.name),
        columns=pd.Index(used - 1, name="cluster"),
    )


@kernel
def _count_into(counts: NDArray[np.int64], cells: NDArray[np.int32]) -> None:
    """`numpy.bincount`, without the GIL and several times as fast."""
    whole = len(cells) - len(cells) % 8
    for start in range(0, whole, 8):
        for cell in eight(cells, start):
            counts[np.uint32(cell)] += 1
    for cell in cells[whole:]:
        counts[cell] += 1


def _code_length(counts: sparse.csr_array) -> float:
    """Nats to write each row's sequence of symbols under a Dirichlet prior."""
    mass = _PRIOR * counts.shape[1]
    totals = gammaln(counts.sum(axis=1) + mass) - gammaln(mass)
    return float(totals.sum() - (gammaln(counts.data + _PRIOR) - gammaln(_PRIOR)).sum())


# scikit-learn's versions of these two take every row's label; a Dask run has only the counts.
def _adjusted_rand(crossed: NDArray[np.int64]) -> float:
    def pairs(sizes: NDArray[np.int64]) -> float:
        return float(np.sum(sizes * (sizes - 1.0)) / 2)

    in_groups, in_labels = pairs(crossed.sum(axis=1)), pairs(crossed.sum(axis=0))
    expected = in_groups * in_labels / max(pairs(crossed.sum()), 1)
    most = (in_groups + in_labels) / 2
    return 1.0 if most == expected else (pairs(crossed) - expected) / (most - expected)


def _normalised_mutual_information(crossed: NDArray[np.int64]) -> float:
    total = crossed.sum()
    apart = entr(crossed.sum(axis=0) / total).sum() + entr(crossed.sum(axis=1) / total).sum()
    return float(max(2 * (apart - entr(crossed / total).sum()) / apart, 0)) if apart else 1.0
