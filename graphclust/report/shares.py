"""The heat map's numbers: a row a value, a column a cluster, and one more for ``overall``."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import rel_entr

from graphclust.report.excerpts import MAX_MAPPED_VALUES, telling_columns
from graphclust.report.privacy import MIN_ROWS
from graphclust.result import Cluster, Trait
from graphclust.table.encoded import MISSING, Column, EncodedTable

# With more values than this, each one is too thin to see, so a column is shown by its traits.
_MANY_VALUES = 20


def value_shares(table: EncodedTable, clusters: Sequence[Cluster]) -> pd.DataFrame:
    """The share of each cluster that has each of the most telling values."""
    names = telling_columns(clusters)[:MAX_MAPPED_VALUES]
    if not names:
        return pd.DataFrame()
    rows = {each.number: each.tids for each in clusters}
    traits = [trait for each in clusters for trait in each.traits]
    shares = {
        name: _column_shares(column, rows, [each for each in traits if each.attribute == name])
        for column in table.clustered
        if (name := column.attribute.name) in names
    }
    return _most_telling(pd.concat(shares))


def trait_shares(traits: pd.DataFrame) -> pd.DataFrame:
    """Like `value_shares` without the rows: a share is known only where a cluster has the trait."""
    if traits.empty:
        return pd.DataFrame()
    shares = traits.pivot_table("share", ["attribute", "words", "overall"], "cluster")
    return _most_telling(shares.reset_index("overall"))


def _column_shares(
    column: Column, rows: dict[int, NDArray[np.int64]], traits: list[Trait]
) -> pd.DataFrame:
    values = column.attribute.values
    cells = column.codes.astype(np.intp) - MISSING
    groups = [*((number, cells[tids]) for number, tids in rows.items()), ("overall", cells)]
    counts = pd.DataFrame(
        {name: np.bincount(group, minlength=len(values) + 1) for name, group in groups},
        index=["(blank)", *values],
    )
    blank, shown = counts.iloc[:1], counts.iloc[1:]
    lists = {t.words: list(t.values) for t in traits if t.values and set(t.values) <= set(values)}
    if len(values) > _MANY_VALUES and lists:
        shown = pd.DataFrame({words: shown.loc[each].sum() for words, each in lists.items()}).T
    if not all(trait.values for trait in traits):
        shown = pd.concat([shown, blank])
    return shown[shown["overall"] >= MIN_ROWS] / counts.sum()


def _most_telling(shares: pd.DataFrame) -> pd.DataFrame:
    """Each cluster's most telling row, then each one's second, until the heat map is full."""
    inside, overall = shares.drop(columns="overall").to_numpy(), shares[["overall"]].to_numpy()
    telling = pd.DataFrame(rel_entr(inside, overall)).where(inside >= overall)
    turns = telling.rank(method="first", ascending=False).min(axis=1).dropna()
    return shares.iloc[turns.nsmallest(MAX_MAPPED_VALUES).index.sort_values()]
