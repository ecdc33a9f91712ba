"""Cuts a large set down for an algorithm that makes a variable of each option.

The data set keeps every option. A cut is by support, so that the order of the rows plays no part.
"""

from functools import partial
from typing import TypeVar, cast

import numpy as np

from graphclust.table.columns import Column
from graphclust.table.limits import MAX_COLUMNS
from graphclust.table.rows import EncodedTable, Table
from graphclust.table.schema import Attribute
from graphclust.wording import quoted

# A set with more options than this is large.
MANY_OPTIONS = 1000

Rows = TypeVar("Rows", bound=Table)


def cuts_of(table: Table, most: int | None) -> dict[str, int]:
    """For each set that must be cut down, the least support of the options that it keeps.

    A large set loses the options that a single row holds. One with more options than a table may
    have columns keeps only its ``most`` commonest. With None, every set stays whole.
    """
    cuts = ((each, _least_support(each, most)) for each in table.attributes if most is not None)
    return {each.name: least for each, least in cuts if least and least > min(each.supports)}


def with_common_options(table: Rows, most: int | None) -> Rows:
    """The table with its `cuts_of` made."""
    return with_cuts(table, cuts_of(table, most))


def with_cuts(table: Rows, cuts: dict[str, int]) -> Rows:
    return cast(Rows, table.mapped(partial(_cut, cuts))) if cuts else table


def cuts_in_words(table: Table, cuts: dict[str, int]) -> str:
    """What a run's remark says of them. ``table`` is still whole."""
    said = [
        f"Of the {len(each.values):,} options of {quoted(each.name)}, this uses only the "
        f"{np.count_nonzero(np.array(each.supports) >= least):,} that {least:,} rows or more hold."
        for each in table.attributes
        if (least := cuts.get(each.name))
    ]
    return " ".join([*said, "Blocks uses them all."]) if said else ""


def _least_support(attribute: Attribute, most: int) -> int:
    if not attribute.is_set or len(attribute.values) <= MANY_OPTIONS:
        return 0
    if len(attribute.values) <= MAX_COLUMNS:
        return 2
    return int(np.partition(attribute.supports, -most - 1)[-most - 1]) + 1


def _cut(cuts: dict[str, int], table: EncodedTable) -> EncodedTable:
    def cut(column: Column) -> Column:
        if column.attribute.name not in cuts:
            return column
        supports = np.array(column.attribute.supports)
        return column.counted(supports * (supports >= cuts[column.attribute.name]))

    return table._with(list(map(cut, table.columns)), table.n_rows, table.weights)
