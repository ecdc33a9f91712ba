"""Cuts a large set down for an algorithm that makes a variable of each option.

The data set keeps every option. A cut is by support, so that the order of the rows plays no part.
"""

from functools import partial
from typing import TypeVar, cast

import numpy as np

from graphclust.progress import notice
from graphclust.table.columns import Column
from graphclust.table.limits import MAX_COLUMNS
from graphclust.table.rows import EncodedTable, Table
from graphclust.table.schema import Attribute
from graphclust.wording import quoted

# A set with more options than this is large.
MANY_OPTIONS = 1000

Rows = TypeVar("Rows", bound=Table)


def with_common_options(table: Rows, most: int | None, algorithm: str = "") -> Rows:
    """The table as an algorithm sees it. If that is named, the user is told what it leaves out.

    A large set loses the options that a single row holds. One with more options than a table may
    have columns keeps only its ``most`` commonest. With None, every set stays whole.
    """
    cuts = {}
    for attribute in table.attributes if most else ():
        least = _least_support(attribute, most or 0)
        if least > min(attribute.supports, default=least):
            cuts[attribute.name] = least
            if algorithm:
                notice(_in_words(attribute, least, algorithm))
    return cast(Rows, table.mapped(partial(_cut, cuts))) if cuts else table


def _least_support(attribute: Attribute, most: int) -> int:
    if not attribute.is_set or len(attribute.values) <= MANY_OPTIONS:
        return 0
    if len(attribute.values) <= MAX_COLUMNS:
        return 2
    return int(np.partition(attribute.supports, -most - 1)[-most - 1]) + 1


def _in_words(attribute: Attribute, least: int, algorithm: str) -> str:
    n_kept = np.count_nonzero(np.array(attribute.supports) >= least)
    return (
        f"Of the {len(attribute.values):,} options of {quoted(attribute.name)}, {algorithm} uses "
        f"only the {n_kept:,} that {least:,} rows or more hold. Blocks uses them all."
    )


def _cut(cuts: dict[str, int], table: EncodedTable) -> EncodedTable:
    def cut(column: Column) -> Column:
        if column.attribute.name not in cuts:
            return column
        supports = np.array(column.attribute.supports)
        return column.counted(supports * (supports >= cuts[column.attribute.name]))

    return table._with(list(map(cut, table.columns)), table.n_rows, table.weights)
