"""How usual a row is: about the share of its cluster's rows that are stranger.

A cell's excess is the nats by which it is more surprising than an average cell of its column. A
row's strangeness is the sum of its cells' squared excesses, so one very odd cell counts for much.
Its distribution is taken to be the gamma that has the mean and variance of independent columns.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import gammaincc

from graphclust.arrays import Floats
from graphclust.result.metrics import Tally
from graphclust.result.runs import Clustering
from graphclust.table.columns import MISSING
from graphclust.table.ranges import TAILS
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Attribute

# A cluster's frequencies are smoothed towards the table's, by a prior worth this many rows.
_PRIOR_ROWS = 10
# An outlying number gains this many nats times log(1 + its distance in widths of the tail).
_NATS_A_LOG_DISTANCE = 4
# A tail is at least this share of its column's span wide. It is also the unit for unseen values.
_MIN_TAIL_SHARE = 0.05


def reference(counts: Tally, order: NDArray[np.int64]) -> dict[str, NDArray[Any]]:
    """What a model keeps of its clusters' values. ``order`` has each cluster's label.

    A value that a single row has tells nothing.
    """
    by_vertex = sparse.hstack([each[order + 1][:, 1:] for each in counts.by_variable], format="coo")
    kept = by_vertex.data > 1
    return {
        "value_clusters": by_vertex.row[kept],
        "value_vertices": by_vertex.col[kept],
        "value_rows": by_vertex.data[kept].astype(np.float64),
        "cluster_rows": counts.sizes[order + 1].astype(np.float64),
    }


def renumbered(model: Mapping[str, NDArray[Any]], numbers: NDArray[np.int64]) -> dict[str, Any]:
    """The `reference` in a model, with each cluster under a new number."""
    sizes = model["cluster_rows"][np.argsort(numbers)]
    return {"value_clusters": numbers[model["value_clusters"]], "cluster_rows": sizes}


def tails_of(table: EncodedTable) -> Floats:
    """Numeric variables × `TAILS`."""
    numbers = [each.numbers for each in table.features if each.attribute.scale == "numeric"]
    known = (each[~np.isnan(each)] for each in numbers if each is not None)
    return np.array([np.quantile(each, TAILS) for each in known]).reshape(-1, len(TAILS))


def typicality(result: Clustering, table: EncodedTable, labels: NDArray[np.integer]) -> Floats:
    """From 0 to 1. Without a `reference`, or a cluster, a row is compared with the whole table."""
    model, ends = result.model, np.cumsum([0, *(len(each.values) for each in table.attributes)])
    sizes = np.append(model.get("cluster_rows", []), 0)
    groups = labels if len(sizes) > 1 else np.zeros_like(labels)
    counts = sparse.csc_array((len(sizes), ends[-1]))
    if len(sizes) > 1:
        places = model["value_clusters"], model["value_vertices"]
        counts = sparse.csc_array((model["value_rows"], places), shape=counts.shape)
    strangeness, mean, variance = np.zeros((3, table.n_rows))
    tails = iter(model.get("tails", ()))
    for column, (start, stop) in zip(table.features, pairwise(ends), strict=True):
        attribute, own = column.attribute, counts[:, start:stop].toarray()
        chances = _chances(attribute, own, sizes, result.n_rows)
        excess = _excess(chances, -np.log(chances))
        first, second = ((chances * excess**power).sum(axis=2) for power in (2, 4))
        is_known = (column.codes != MISSING) | attribute.is_set
        if attribute.is_set:
            # As if nothing were ticked, and then the difference that each tick makes.
            (rows, options), (yes, no) = column.held_values(), np.moveaxis(excess**2, 2, 0)
            ticks = np.bincount(rows, (yes - no)[groups[rows], options], table.n_rows)
            strangeness += np.maximum(no.sum(axis=1)[groups] + ticks, 0)
        else:
            cells = excess[groups, 0, column.codes.astype(np.intp)]
            if column.numbers is not None and attribute.scale == "numeric":
                beyond = _beyond(column.numbers, next(tails, None))
                cells += _NATS_A_LOG_DISTANCE * np.log1p(beyond)
            strangeness += is_known * cells**2
        mean += is_known * first.sum(axis=1)[groups]
        variance += is_known * (second - first**2).sum(axis=1)[groups]
    for column in table.features:
        if column.novelty is not None:
            far = _NATS_A_LOG_DISTANCE * np.log1p(column.novelty / _MIN_TAIL_SHARE)
            strangeness += np.where(np.isinf(far), np.log(2 * result.n_rows), far) ** 2
    # As if each row had one more ordinary cell, so that a table with no variation has a scale too.
    mean, variance = mean + 0.5, variance + 0.5
    return gammaincc(mean**2 / variance, strangeness * mean / variance) * table.has_values()


def _chances(attribute: Attribute, counts: Floats, sizes: Floats, n_rows: int) -> Floats:
    """Groups × variables × values, each as if its own row were left out. Yes comes before no."""
    supports = np.array(attribute.supports, dtype=np.float64)
    if attribute.is_set:
        supports = np.stack([supports, np.maximum(n_rows - supports, 1)], axis=1)
        counts = np.stack([counts, sizes[:, None] - counts], axis=2)
    else:
        supports, counts = supports[None], counts[:, None]
    prior = _PRIOR_ROWS * (supports - 0.5) / supports.sum(axis=1, keepdims=True)
    chances = np.maximum(counts - 1, 0) + prior
    return chances / chances.sum(axis=2, keepdims=True)


def _excess(chances: Floats, surprise: Floats) -> Floats:
    return np.maximum(surprise - (chances * surprise).sum(axis=2, keepdims=True), 0)


def _beyond(numbers: Floats, tails: Floats | None) -> Floats:
    """How far each number lies outside nearly all others, in widths of the tail on its side."""
    if tails is None:
        return np.zeros(len(numbers))
    least = _MIN_TAIL_SHARE * (tails[3] - tails[0]) or _MIN_TAIL_SHARE * abs(tails[0]) or 1.0
    below = (tails[0] - numbers) / max(tails[1] - tails[0], least)
    above = (numbers - tails[3]) / max(tails[3] - tails[2], least)
    return np.nan_to_num(np.maximum(below, above)).clip(0)
