"""Scores for a labelling of a table. Rows in no cluster count as one more group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import entr, gammaln

from graphclust.table.encoded import MISSING, EncodedTable, Table
from graphclust.threads import in_threads

_PRIOR = 0.5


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
    groups = labels.astype(np.int64) + 1

    def cross(codes: NDArray[np.signedinteger], n_values: int) -> sparse.csr_array:
        shape = (n_clusters + 1, n_values + 1)
        cells = groups * shape[1]
        cells += codes
        cells -= MISSING
        if shape[0] * shape[1] <= len(cells):
            return sparse.csr_array(np.bincount(cells, minlength=np.prod(shape)).reshape(shape))
        return sparse.csr_array((np.ones_like(cells), np.divmod(cells, shape[1])), shape=shape)

    label = table.label
    return Tally(
        np.bincount(groups, minlength=n_clusters + 1),
        tuple(in_threads(lambda c: cross(c.codes, len(c.attribute.values)), table.clustered)),
        None if label is None else cross(label.codes, len(label.attribute.values)).toarray()[:, 1:],
    )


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
