"""How new rows differ from those of a run, column by column."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from scipy.special import ndtri

from graphclust.arrays import Flags
from graphclust.result.runs import Clustering
from graphclust.result.significance import z_scores
from graphclust.table.columns import Column
from graphclust.table.rows import EncodedTable

# A share has moved if it changes by this much, and chance would do so anywhere only this seldom.
_LEAST_CHANGE, _LEVEL = 0.05, 0.05
BLANK, UNSEEN = "(blank)", "(not seen by the run)"


def drift(
    result: Clustering, table: EncodedTable, rows: Flags, names: Collection[str]
) -> list[dict[str, Any]]:
    """Of each named column that has moved, the value whose share of ``rows`` moved most."""
    n_rows, found = int(rows.sum()), []
    columns = [each for each in table.features if each.attribute.name in names]
    bar = -ndtri(_LEVEL / 2 / max(sum(len(each.attribute.values) + 2 for each in columns), 1))
    for column in columns if n_rows else ():
        values, before, now = map(np.array, zip(*_counts(column, result.n_rows, rows), strict=True))
        z = z_scores(now, before + now, np.array(n_rows), np.array(n_rows + result.n_rows))
        before, now = before / result.n_rows, now / n_rows
        changes = np.abs(now - before) * (np.abs(z) > bar)
        # Of two that moved alike, the one that grew says more.
        if changes[at := np.lexsort((now > before, changes.round(9)))[-1]] >= _LEAST_CHANGE:
            moved = {"value": str(values[at]), "before": float(before[at]), "now": float(now[at])}
            found.append({"column": column.attribute.name, **moved})
    return sorted(found, key=lambda each: -abs(each["now"] - each["before"]))


def _counts(column: Column, n_fitted: int, rows: Flags) -> Iterator[tuple[str, int, int]]:
    """Each value, with its rows in the run and now."""
    attribute = column.attribute
    is_new = rows & (False if column.novelty is None else column.novelty > 0)
    now = column.supports(np.flatnonzero(rows if attribute.is_set else rows & ~is_new))
    yield from zip(attribute.values, attribute.supports, now.tolist(), strict=True)
    yield UNSEEN, 0, int(is_new.sum())
    if not attribute.is_set:
        yield BLANK, n_fitted - sum(attribute.supports), int(rows.sum() - is_new.sum() - now.sum())
