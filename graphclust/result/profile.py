"""Every answer of every column, by cluster."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from graphclust.arrays import Floats
from graphclust.errors import LimitError
from graphclust.result.groups import Groups, Sums
from graphclust.result.significance import z_scores
from graphclust.table.basis import columns_named
from graphclust.table.columns import Column
from graphclust.threads import in_threads

FIELDS = [
    *("column", "value", "cluster", "rows", "base", "share", "overall", "index", "significant"),
    *("mean", "median"),
]
# The chance of marking anything at all, in a whole profile in which nothing differs.
FAMILY_ERROR = 0.05
MAX_CELLS = 10_000_000


def profile(
    groups: Groups, columns: str | Iterable[str] | None = None, cluster: int | None = None
) -> pd.DataFrame:
    """A row for each value and cluster, of some columns or of all that are described."""
    described = [each for each in groups.table.columns if each.attribute.is_described]
    threshold = least_z(groups)
    if columns is not None:
        patterns = [columns] if isinstance(columns, str) else columns
        names = columns_named(patterns, (each.attribute for each in described), "to profile")
        described = [each for each in described if each.attribute.name in names]
    groups = groups if cluster is None else groups.only([cluster])
    n_values = sum(len(each.attribute.values) for each in described)
    if n_values * len(groups.members) > MAX_CELLS:
        raise LimitError(
            f"A profile of {n_values:,} values in {len(groups.members):,} clusters is past the "
            f"limit of {MAX_CELLS:,} rows. Choose some with --column, or show one cluster."
        )
    if not groups.members:
        return pd.DataFrame(columns=FIELDS)
    found = in_threads(partial(_of_column, groups, threshold), described)
    frame = pd.DataFrame({name: np.concatenate([each[name] for each in found]) for name in FIELDS})
    return frame.astype({"rows": "int64", "base": "int64"})


def least_z(groups: Groups) -> float:
    """Bonferroni's bound for a two-sided test of every value in every cluster.

    It is the same whichever of them are asked for.
    """
    n_values = sum(len(each.values) for each in groups.table.schema if each.is_described)
    return float(-ndtri(FAMILY_ERROR / 2 / max(n_values * len(groups.members), 1)))


def shares(by_value: Sums, answered: Sums) -> Floats:
    """Groups × values; NaN where none of a group answered."""
    return by_value.weights / np.where(answered.weights > 0, answered.weights, np.nan)


def directions(groups: Groups, by_value: Sums, answered: Sums, threshold: float) -> np.ndarray:
    """Clusters × values: 1 if significantly commoner than in the rest of the base, -1 if rarer."""
    inside = groups.is_in_base[:, None]

    def effective(held: Floats, weights: Floats, squares: Floats) -> tuple[Floats, Floats]:
        """The rows of evidence with the value, and in all."""
        is_sampled = groups.weight_kind == "sampling"
        scale = np.maximum(weights, 0) / np.maximum(squares, 1e-300) if is_sampled else 1.0
        return held * scale, weights * scale

    sums = by_value.weights, answered.weights, answered.squares
    ours, n_ours = effective(*(each[1:] for each in sums))
    theirs, n_theirs = effective(*(each[:1] - each[1:] * inside for each in sums))
    is_testable = (
        (n_ours > 0) & (n_theirs >= 0.5) & (answered.rows[:1] > answered.rows[1:] * inside)
    )
    tables = (
        np.where(is_testable, each, 1.0)
        for each in (ours, n_ours, ours + theirs, n_ours + n_theirs)
    )
    z = z_scores(*np.broadcast_arrays(*tables))
    return (np.sign(z) * (np.abs(z) >= threshold)).astype(np.int64)


def _of_column(groups: Groups, threshold: float, column: Column) -> dict[str, np.ndarray]:
    attribute, (by_value, answered) = column.attribute, groups.sums(column)
    share, averages = shares(by_value, answered), np.full((2, len(groups.members), 1), np.nan)
    if attribute.is_measured:
        averages[0, :, 0] = [each.mean for each in groups.measures(column, groups.members)]
        averages[1, :, 0] = [groups.median(column, rows) for rows in groups.members]
    fields = {
        "column": np.array(attribute.name, dtype=object),
        "value": np.array(attribute.values, dtype=object),
        "cluster": np.array(groups.numbers)[:, None],
        "rows": by_value.rows[1:],
        "base": answered.rows[1:],
        "share": share[1:],
        "overall": share[0],
        "index": 100 * share[1:] / np.where(share[0] > 0, share[0], np.nan),
        "significant": directions(groups, by_value, answered, threshold),
        "mean": averages[0],
        "median": averages[1],
    }
    is_held = by_value.rows.any(axis=0)
    return {
        name: np.broadcast_to(each, share[1:].shape).T[is_held].ravel()
        for name, each in fields.items()
    }
