"""Cells that hold any number of options: lists, or text such as ``chess; golf``."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.table.cells import as_text, is_list
from graphclust.table.columns import MISSING, Codes, combine, members
from graphclust.table.options import ReadOptions
from graphclust.table.reading.raw import Distinct, RawColumn, Tally, raw_column
from graphclust.table.schema import Attribute

# In order of preference: an option's own words are likelier to hold a comma.
SEPARATORS = ";|,"


def evident_separator(distinct: Distinct) -> str:
    if not is_list(distinct.cells.type):
        for separator in SEPARATORS:
            if pc.any(pc.match_substring(distinct.texts, separator)).as_py():
                return separator
    return SEPARATORS[0]


def split(distinct: Distinct, separator: str) -> tuple[NDArray[np.intp], RawColumn]:
    """The items of some cells as a column of their own, and the cell that each is from."""
    lists = distinct.cells
    if not is_list(lists.type):
        lists = pc.split_pattern(distinct.texts, separator)
    lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
    items = raw_column("", as_text(lists.flatten()).fill_null(""))
    return np.repeat(np.arange(len(lists)), lengths), items


def combinations(
    distinct: Distinct, attribute: Attribute, options: ReadOptions
) -> tuple[Codes, pa.Array | None]:
    """Each cell's code, and the combinations that the codes index."""
    places, codes = _option_codes(distinct, attribute, options)
    return combine(places, codes, len(distinct.cells), len(attribute.values))


def supports(tally: Tally, attribute: Attribute, options: ReadOptions) -> NDArray[np.int64]:
    """The rows that hold each option."""
    mapping, lists = combinations(tally.distinct, attribute, options)
    counts = tally.counts[mapping != MISSING]
    if lists is None:
        return counts.sum(keepdims=True)
    places, codes = members(lists)
    return np.bincount(codes, counts[places], len(attribute.values)).astype(np.int64)


def count_unseen(tally: Tally, attribute: Attribute, options: ReadOptions) -> int:
    """The cells with an item that is none of the options."""
    places, codes = _option_codes(tally.distinct, attribute, options)
    return int(tally.counts[np.unique(places[codes == MISSING])].sum())


def _option_codes(
    distinct: Distinct, attribute: Attribute, options: ReadOptions
) -> tuple[NDArray[np.intp], Codes]:
    """For each item that is not missing: its cell, and its code or -1."""
    places, items = split(distinct, attribute.separator)
    present = items.distinct.present(options.missing)[items.codes]
    codes = np.array(attribute.codes_of(items.distinct.words.tolist(), MISSING), dtype=np.int32)
    return places[present], codes[items.codes[present]]
