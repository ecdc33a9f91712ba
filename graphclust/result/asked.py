"""Who was asked each question: the base of its shares. That is the rows with no blank in it.

Tick boxes are less plain, as a row with no tick may have wanted none of the options, or may never
have seen them. It counts as asked unless the table shows otherwise:

- Where a box that is not ticked has a cell of its own, such as 0, a row with no cell was not asked.
- Otherwise, nor was a group of rows of which none ticks anything, if that is beyond chance. Such a
  group shares an answer or a blank in another column, or is the rows with the most blanks.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from graphclust.arrays import Flags, Ints
from graphclust.result.significance import FAMILY_ERROR
from graphclust.table.columns import MISSING, Codes, Column, count_codes
from graphclust.table.rows import EncodedTable, Table
from graphclust.table.schema import Attribute

# So many rows with a tick nearly always show every group, which spares reading the others.
_FIRST_ROWS = 4096


class Skip(NamedTuple):
    """Who did not see a set: the rows with no cell, or else those in some of the `_groupings`."""

    has_zeros: bool
    groups: dict[int, Flags]


Skips = Mapping[str, Skip]


def skips_of(table: Table) -> Skips:
    """By the name of each set that some rows may not have seen."""
    sets = list(filter(_is_set, table.schema))
    if not sets:
        return {}
    gates = list(filter(_may_gate, table.schema))
    sizes = [len(each.values) + 1 for each in gates] + [len(gates) + 2]
    cuts, found = np.cumsum([2, *sizes[:-1]]), {}
    everyone, *lines = table.total(partial(_count, sizes))
    for attribute, line in zip(sets, lines, strict=True):
        (_, *rows), ((n_empty, n_zeros), *ticking) = np.split(everyone, cuts), np.split(line, cuts)
        # In the last grouping, a group is the rows with so many blanks or more.
        rows[-1], ticking[-1] = (each[-1][::-1].cumsum()[::-1] for each in (rows, ticking))
        groups = {}
        for at, (n_rows, n_ticking) in enumerate(zip(rows, ticking, strict=True)):
            chance = (n_empty / table.n_rows) ** n_rows
            is_skip = (n_ticking == 0) & (n_rows > 0) & (chance < FAMILY_ERROR / sum(sizes))
            if at < len(gates) and not attribute.has_options:
                is_skip[:MISSING] = False  # A lone box that an answer rules out is a finding.
            if is_skip.any():
                groups[at] = is_skip
        if n_zeros or groups:
            found[attribute.name] = Skip(bool(n_zeros), groups)
    return found


def unasked(part: EncodedTable, skips: Skips, columns: Iterable[Column]) -> Iterator[Ints]:
    """For each of some columns, the rows that are not in its base: blanks, or those who skipped."""
    groupings = _groupings(part) if any(each.groups for each in skips.values()) else []
    for column in columns:
        empty = np.flatnonzero(column.codes == MISSING)
        if not column.attribute.is_set:
            yield empty
        elif not (skip := skips.get(column.attribute.name)):
            yield empty[:0]
        elif skip.has_zeros:
            yield empty[~_has_cell(column)[empty]]
        else:
            is_in = [is_skip[groupings[at][empty]] for at, is_skip in skip.groups.items()]
            yield empty[np.any(is_in, axis=0)]


def n_asked(table: Table) -> dict[str, int]:
    """How many rows were asked each feature."""
    counts = table.n_rows - table.total(partial(_n_unasked, skips_of(table)))
    return {each.name: n for each, n in zip(table.attributes, counts.tolist(), strict=True)}


def _n_unasked(skips: Skips, part: EncodedTable) -> Ints:
    return np.array(list(map(len, unasked(part, skips, part.features))))


def _is_set(attribute: Attribute) -> bool:
    return attribute.is_described and attribute.is_set


def _may_gate(attribute: Attribute) -> bool:
    return attribute.is_described and attribute.role != "label" and not attribute.is_set


def _groupings(part: EncodedTable) -> list[Codes]:
    """The rows' codes in each column that is no set, and then their numbers of blanks."""
    codes = [each.codes for each in part.columns if _may_gate(each.attribute)]
    n_blanks = np.zeros(part.n_rows, np.int16)
    for each in codes:
        n_blanks += each == MISSING
    return [*codes, n_blanks]


def _count(sizes: list[int], part: EncodedTable) -> Ints:
    """A line for all rows, with the size of each group. Then a line for each set.

    That has its rows with no tick, those of them that have a cell, and for each group a number
    that is 0 only if none of its rows has a tick.
    """

    def by_group(codes: Codes, size: int) -> Ints:
        known = count_codes(codes, size - 1)
        return np.append(known, len(codes) - known.sum())  # so that -1 finds the blanks

    groupings = _groupings(part)
    everyone = list(map(by_group, groupings, sizes))
    lines = [np.concatenate([[0, 0], *everyone])]
    for column in (each for each in part.columns if _is_set(each.attribute)):
        ticking = np.flatnonzero(column.codes != MISSING)
        n_empty = part.n_rows - len(ticking)
        n_zeros = _has_cell(column).sum() - len(ticking) if n_empty else 0
        counts = []
        for codes, rows in zip(groupings, everyone, strict=True):
            first = by_group(codes[ticking[:_FIRST_ROWS]], len(rows))
            is_enough = len(ticking) <= _FIRST_ROWS or first[rows > 0].all()
            counts.append(first if is_enough else by_group(codes[ticking], len(rows)))
        lines.append(np.concatenate([[n_empty, n_zeros], *counts]))
    return np.array(lines)


def _has_cell(column: Column) -> Flags:
    if not column.attribute.boxes:
        return np.asarray(column.codes != MISSING)
    filled = [each.is_valid().to_numpy(zero_copy_only=False) for each in column.file_cells()]
    return np.asarray(np.any(filled, axis=0))
