"""Cells that list the same items, each in its own order: ``price; speed; looks``."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.reading.raw import Distinct
from graphclust.reading.sets import SEPARATORS, without_list_marks
from graphclust.table.cells import TEXT, as_text, is_list, is_text
from graphclust.table.schema import value_key, value_keys

# An arrow is typed between the items of a ranking, and of no set.
_MARKS = f"{SEPARATORS}>"
# Two items in either order are two plain answers.
_FEWEST_ITEMS = 3


def ranked_items(first_cells: Distinct) -> list[str]:
    """The items, sorted, if all these cells have the same ones in more than two orders."""
    cells = first_cells.cells
    if not (is_text(cells.type) or is_list(cells.type)):
        return []
    texts = first_cells.cells.filter(~first_cells.is_blank)
    lists = [own for each in _as_lists(Distinct(texts)).to_pylist() if (own := _trimmed(each))]
    orders = {tuple(value_key(item, True) for item in each) for each in lists}
    if len(orders) < _FEWEST_ITEMS or len(set(map(frozenset, orders))) > 1:
        return []
    is_ranking = all(len(set(each)) == len(each) >= _FEWEST_ITEMS for each in orders)
    return sorted(min(lists), key=str.casefold) if is_ranking else []


def places(distinct: Distinct, items: list[str]) -> NDArray[np.float64] | None:
    """Cells × items: each one's place, from 1. None if a cell has any other item, or one twice."""
    lists = _as_lists(distinct)
    names = Distinct(as_text(lists.flatten()))
    cells = np.asarray(pc.list_parent_indices(lists))[~names.is_blank]
    known = pc.index_in(value_keys(names.texts, True), value_keys(items, True))
    columns = np.asarray(known.fill_null(-1))[~names.is_blank]
    matrix = np.full((max(len(lists), 1), len(items)), np.nan)
    matrix[cells, columns] = np.arange(len(cells)) - np.searchsorted(cells, cells) + 1
    is_whole = (columns >= 0).all() and np.count_nonzero(matrix > 0) == len(cells)
    return matrix if is_whole else None


def _as_lists(distinct: Distinct) -> pa.Array:
    """Split at the first of the marks that any cell has."""
    if is_list(distinct.cells.type):
        return distinct.cells
    texts = without_list_marks(distinct.texts)
    used = (mark for mark in _MARKS if pc.any(pc.match_substring(texts, mark)).as_py())
    return pc.split_pattern(texts.cast(TEXT), next(used, _MARKS[0]))


def _trimmed(items: list[object] | None) -> list[str]:
    return [text for each in items or () if each is not None and (text := str(each).strip())]
