"""Turns groups of rows into clusters that a person can read."""

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.result import Cluster, Trait
from graphclust.table.encoded import EncodedTable


def clusters_from_labels(
    table: EncodedTable, labels: NDArray[np.integer]
) -> tuple[tuple[Cluster, ...], NDArray[np.int64]]:
    """Describe a partition, largest cluster first; -1 is in no cluster and empty labels vanish.

    Also returns each cluster's label in ``labels``, to put a model's centres in the same order.
    """
    sizes = np.bincount(labels[labels >= 0])
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    clusters = []
    for number, label in enumerate(order):
        rows = np.flatnonzero(labels == label)
        traits = []
        for column in table.clustered:
            each = column.attribute
            shares = np.bincount(column.codes[rows] + 1, minlength=len(each.values) + 1)[1:]
            shares, overall = shares / len(rows), np.array(each.supports) / table.n_rows
            best = int(np.argmax(shares - overall))
            traits.append(Trait(each.name, (each.values[best],), shares[best], overall[best]))
        traits = sorted(traits, key=lambda trait: trait.overall - trait.share)[:4]
        lift = float(np.mean([trait.share / trait.overall for trait in traits]))
        clusters.append(Cluster(number, tuple(traits), len(rows), lift, BitMap(rows.tolist())))
    return tuple(clusters), order
