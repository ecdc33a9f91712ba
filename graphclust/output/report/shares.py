"""The heat map's numbers: a row a value, a column a cluster, and one more for ``overall``."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import rel_entr

from graphclust.output.report.excerpts import MAX_MAPPED_VALUES, telling_columns
from graphclust.output.report.privacy import MIN_ROWS
from graphclust.result import Cluster, Run, Trait
from graphclust.table.columns import Column
from graphclust.table.rows import EncodedTable
from graphclust.wording import in_words, not_ticked

# With more values than this, each one is too thin to see, so a column is shown by its traits.
_MANY_VALUES = 20


def value_shares(table: EncodedTable, run: Run, clusters: Sequence[Cluster]) -> pd.DataFrame:
    """The share of each cluster that has each of the most telling values."""
    names = telling_columns(clusters)[:MAX_MAPPED_VALUES]
    if not names:
        return pd.DataFrame()
    groups = {each.number: each.tids for each in clusters} | {"overall": run.basis.rows_of(table)}
    traits = [trait for each in clusters for trait in each.traits]
    shares = {
        name: _column_shares(column, groups, [each for each in traits if each.attribute == name])
        for column in table.features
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
    column: Column, groups: Mapping[int | str, NDArray[np.integer]], traits: list[Trait]
) -> pd.DataFrame:
    values, sizes = column.attribute.values, pd.Series({n: len(r) for n, r in groups.items()})
    counts = pd.DataFrame({name: column.supports(rows) for name, rows in groups.items()}, values)
    shown = counts
    lists = {t.words: list(t.values) for t in traits if t.values and set(t.values) <= set(values)}
    if len(values) > _MANY_VALUES and lists:
        shown = pd.DataFrame({words: counts.loc[each].sum() for words, each in lists.items()}).T
    if blanks := {trait.words for trait in traits if not trait.values}:
        lacking = (sizes - counts).rename(index=not_ticked)
        if not column.attribute.is_set or blanks.isdisjoint(lacking.index):
            lacking = (sizes - counts.sum()).to_frame(in_words(())).T
        shown = pd.concat([shown, lacking[lacking.index.isin(blanks)]])
    return shown[shown["overall"] >= MIN_ROWS] / sizes


def _most_telling(shares: pd.DataFrame) -> pd.DataFrame:
    """Each cluster's most telling row, then each one's second, until the heat map is full."""
    inside, overall = shares.drop(columns="overall").to_numpy(), shares[["overall"]].to_numpy()
    telling = pd.DataFrame(rel_entr(inside, overall)).where(inside >= overall)
    turns = telling.rank(method="first", ascending=False).min(axis=1).dropna()
    return shares.iloc[turns.nsmallest(MAX_MAPPED_VALUES).index.sort_values()]
