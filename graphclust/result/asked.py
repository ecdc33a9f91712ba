"""Who was asked a question with tick boxes.

A row with no tick may have wanted none of the options, or may never have seen them. It counts as
asked unless the table shows otherwise:

- Where a box that is not ticked has a cell of its own, such as 0, a row with no cell was not asked.
- Otherwise, nor was a group of rows of which none ticks anything, if that is beyond chance. Such a
  group shares an answer or a blank in another column, or is the rows with the most blanks.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphclust.arrays import Ints
from graphclust.result.significance import FAMILY_ERROR
from graphclust.table.columns import MISSING, Codes, Column, count_codes
from graphclust.table.rows import EncodedTable, Table
from graphclust.table.schema import Attribute

Flags = NDArray[np.bool_]


class Skips(NamedTuple):
    """Who skipped a question: the rows with no cell, or else those in some of the `_groupings`."""

    has_zeros: bool
    groups: list[Flags]

    def rows(self, part: EncodedTable, name: str) -> Ints:
        """Their positions."""
        column = part.columns[part.names.index(name)]
        empty = np.flatnonzero(column.codes == MISSING)
        if self.has_zeros:
            return empty[~_has_cell(column)[empty]]
        pairs = zip(self.groups, _groupings(part, empty), strict=True)
        return empty[np.any([is_skip[codes] for is_skip, codes in pairs], axis=0)]


def skips_of(table: Table) -> dict[str, Skips]:
    """By the name of each set that some rows did not see."""
    sets = [each for each in table.schema if each.is_set and each.is_described]
    if not sets:
        return {}
    gates = list(filter(_may_gate, table.schema))
    sizes = [len(each.values) + 1 for each in gates] + [len(gates) + 2]
    everyone, *empties = table.total(partial(_count, sizes))
    found = {}
    for attribute, (n_zeros, *of_group) in zip(sets, empties, strict=True):
        rows, empty = (np.split(each, np.cumsum(sizes)[:-1]) for each in (everyone[1:], of_group))
        n_empty = empty[-1].sum()
        # The last grouping is by the number of blanks, where a group is "this many or more".
        rows[-1], empty[-1] = (each[-1][::-1].cumsum()[::-1] for each in (rows, empty))
        groups = [
            # As if each row of the group had had the table's chance of ticking nothing.
            (some == all_) & ((n_empty / table.n_rows) ** all_ < FAMILY_ERROR / sum(sizes))
            for some, all_ in zip(empty, rows, strict=True)
        ]
        if not attribute.has_options:
            # A lone box that one answer rules out is a finding. Only blanks say it was not seen.
            for each in groups[:-1]:
                each[:-1] = False
        if n_zeros or any(each.any() for each in groups):
            found[attribute.name] = Skips(bool(n_zeros), groups)
    return found


def _may_gate(attribute: Attribute) -> bool:
    return attribute.is_described and attribute.role != "label" and not attribute.is_set


def _groupings(part: EncodedTable, rows: Ints | slice) -> list[Codes]:
    """Some rows' codes in each column that is no set, and then their numbers of blanks."""
    codes = [each.codes[rows] for each in part.columns if _may_gate(each.attribute)]
    n_blanks = np.zeros(part.n_rows, np.int32)[rows]
    for each in codes:
        n_blanks += each == MISSING
    return [*codes, n_blanks]


def _count(sizes: list[int], part: EncodedTable) -> Ints:
    """A line for all rows, and one for each set's rows with no tick.

    It has how many of those have a cell all the same, and then how many are in each group.
    """

    def line(n_zeros: int, rows: Ints | slice) -> list[int]:
        counts = [n_zeros]
        for codes, size in zip(_groupings(part, rows), sizes, strict=True):
            known = count_codes(codes, size - 1)
            counts += [*known.tolist(), len(codes) - known.sum()]  # so that -1 finds the blanks
        return counts

    sets = [each for each in part.columns if each.attribute.is_set and each.attribute.is_described]
    empties = [np.flatnonzero(each.codes == MISSING) for each in sets]
    lines = (line(_has_cell(c)[rows].sum(), rows) for c, rows in zip(sets, empties, strict=True))
    return np.array([line(0, slice(None)), *lines])


def _has_cell(column: Column) -> Flags:
    if not column.attribute.boxes:
        return column.codes != MISSING
    filled = [each.is_valid().to_numpy(zero_copy_only=False) for each in column.file_cells()]
    return np.asarray(np.any(filled, axis=0))
