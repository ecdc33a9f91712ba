"""Cells that hold any number of options: lists, or text such as ``chess; golf``."""

import re
from collections.abc import Collection, Iterable
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.reading.guesses.missing import no_answers
from graphclust.reading.raw import Distinct, RawColumn, Tally, raw_column
from graphclust.table.cells import as_text, is_list
from graphclust.table.columns import MISSING, Codes, combine, members
from graphclust.table.options import ReadOptions
from graphclust.table.schema import Attribute

# In order of preference: an option's own words are likelier to hold a comma.
SEPARATORS = ";|,"

# Stands for a separator inside an option, while a cell is split. It is a noncharacter.
_INSIDE = "\ufdd0"

# A column's items are guessed about, counted and then encoded. They are split and hashed once.
_split: WeakKeyDictionary[Distinct, dict[object, tuple[NDArray[np.int32], RawColumn]]] = (
    WeakKeyDictionary()
)


def separators_in(distinct: Distinct) -> list[str]:
    if is_list(distinct.cells.type) or distinct.is_plain:
        return []
    return [mark for mark in SEPARATORS if pc.any(pc.match_substring(distinct.texts, mark)).as_py()]


def without_list_marks(texts: pa.Array) -> pa.Array:
    """``['a', 'b']`` or ``c("a", "b")``, as pandas and R save a list, as ``a, b``."""
    is_listed = pc.match_substring_regex(texts, r"""(?s)^(\[(['"].*['"])?\]|c\(".*"\))$""")
    if not pc.any(is_listed).as_py():
        return texts
    inside = pc.replace_substring_regex(texts, r"""^(\[|c\()['"]?|['"]?[\])]$""", "")
    return pc.if_else(
        is_listed, pc.replace_substring_regex(inside, "['\"],?\\s*['\"]", ", "), texts
    )


def split(
    distinct: Distinct, separator: str, options: Iterable[str]
) -> tuple[NDArray[np.int32], RawColumn]:
    """The items of some cells as a column of their own, and the cell that each is from.

    Those of ``options`` that hold the separator stay whole.
    """
    lists = distinct.cells
    compounds = () if is_list(lists.type) else {each for each in options if separator in each}
    known = _split.setdefault(distinct, {})
    if (key := (separator, frozenset(compounds))) not in known:
        known[key] = _items(distinct, separator, compounds)
    return known[key]


def _items(
    distinct: Distinct, separator: str, compounds: Collection[str]
) -> tuple[NDArray[np.int32], RawColumn]:
    lists = distinct.cells
    if not is_list(lists.type):
        texts, mark = without_list_marks(distinct.texts), re.escape(separator)
        for option in sorted(sorted(compounds), key=len)[::-1]:
            pieces = f" *{mark} *".join(re.escape(each.strip()) for each in option.split(separator))
            whole = option.replace(separator, _INSIDE).replace("\\", "\\\\")
            around = rf"(?i)(^|{mark}) *{pieces} *({mark}|$)"
            texts = pc.replace_substring_regex(texts, around, rf"\1{whole}\2")
        lists = pc.split_pattern(texts, separator)
    lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
    items = as_text(lists.flatten()).fill_null("")
    if compounds:
        items = pc.replace_substring(items, _INSIDE, separator)
    return np.repeat(np.arange(len(lists), dtype=np.int32), lengths), raw_column("", items)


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


def has_unseen(distinct: Distinct, attribute: Attribute, options: ReadOptions) -> NDArray[np.bool_]:
    """Which cells have an item that is none of the options."""
    places, codes = _option_codes(distinct, attribute, options)
    return np.isin(np.arange(len(distinct.cells)), places[codes == MISSING])


def _option_codes(
    distinct: Distinct, attribute: Attribute, options: ReadOptions
) -> tuple[NDArray[np.int32], Codes]:
    """For each item that is not missing: its cell, and its code or -1."""
    spellings = chain(attribute.values, dict(attribute.recodes), attribute.missing)
    places, items = split(distinct, attribute.separator, spellings)
    codes = attribute.codes_of_cells(items.distinct.texts, MISSING)
    is_no_answer = no_answers(items.distinct, options.keep) | ~items.present(attribute.missing)
    is_no_answer &= codes == MISSING
    present = (items.present(options.missing) & ~is_no_answer)[items.codes]
    return places[present], codes[items.codes[present]]
