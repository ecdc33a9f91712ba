"""Cells that list the same items, each in its own order: ``price; speed; looks``."""

from collections import Counter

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
FEWEST_ITEMS = 3
# The other cells may be slips, or rankings that were left unfinished.
_MIN_SHARE = 0.9


def ranked_items(first_cells: Distinct) -> list[str]:
    """The items, sorted, if nearly all these cells have the same ones, in more than two orders."""
    cells = first_cells.cells
    if not (is_text(cells.type) or is_list(cells.type)):
        return []
    lists = [own for each in _as_lists(first_cells).to_pylist() if len(own := _trimmed(each)) > 1]
    orders = {tuple(value_key(item, True) for item in each): each for each in sorted(lists)}
    for items, n_orders in Counter(tuple(sorted(each)) for each in orders).most_common(1):
        is_usual = n_orders >= max(FEWEST_ITEMS, _MIN_SHARE * len(orders))
        if is_usual and len(set(items)) == len(items) >= FEWEST_ITEMS:
            spelled = next(own for each, own in orders.items() if tuple(sorted(each)) == items)
            return sorted(spelled, key=str.casefold)
    return []


def places(distinct: Distinct, items: list[str]) -> NDArray[np.float64]:
    """Cells × items: each one's place, from 1. A cell with another item, or one twice, has none."""
    lists = _as_lists(distinct)
    names = Distinct(as_text(lists.flatten()))
    cells = np.asarray(pc.list_parent_indices(lists))[~names.is_blank]
    known = pc.index_in(value_keys(names.texts, True), value_keys(items, True))
    columns = np.asarray(known.fill_null(len(items)))[~names.is_blank]
    matrix = np.full((max(len(lists), 1), len(items) + 1), np.nan)
    matrix[cells, columns] = np.arange(len(cells)) - np.searchsorted(cells, cells) + 1
    n_placed = np.count_nonzero(matrix[:, :-1] > 0, axis=1)
    matrix[n_placed < np.bincount(cells, minlength=len(matrix))] = np.nan
    return matrix[:, :-1]


def _as_lists(distinct: Distinct) -> pa.Array:
    """Split at the mark that most cells have."""
    if is_list(distinct.cells.type):
        return distinct.cells
    texts = without_list_marks(distinct.texts)
    mark = max(_MARKS, key=lambda each: pc.sum(pc.match_substring(texts, each)).as_py() or 0)
    return pc.split_pattern(texts.cast(TEXT), mark)


def _trimmed(items: list[object] | None) -> list[str]:
    return [text for each in items or () if each is not None and (text := str(each).strip())]
