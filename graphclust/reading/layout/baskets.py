"""Rows that are sets of items: a basket a line, or a line an item."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.errors import InputError
from graphclust.reading.codebook.entries import Entries
from graphclust.reading.layout.headers import HEAD_ROWS
from graphclust.reading.layout.likeness import Grid, is_numeral
from graphclust.reading.names import known_names, words_of
from graphclust.reading.raw import RawColumn, gather, raw_column
from graphclust.reading.sets import SEPARATORS
from graphclust.reading.words import is_one_of, pattern
from graphclust.table.cells import SPACE, TEXT
from graphclust.table.columns import MISSING
from graphclust.table.options import ReadOptions
from graphclust.wording import quoted

# The one column of a table of baskets.
ITEMS = "items"

_BASKETS_AT_ONCE = 50_000
_ENOUGH_BASKETS = 10


def basket_column(rows: Iterable[Sequence[str]], options: ReadOptions) -> RawColumn:
    """Each row of a file as a list. An empty row is no basket."""
    baskets = filter(None, ([item for each in row if (item := each.strip(SPACE))] for row in rows))
    head = list(islice(baskets, HEAD_ROWS))
    # A table's one column of sets has each basket in a single cell.
    marks = (mark for mark in SEPARATORS if 2 * sum(mark in each[0] for each in head) > len(head))
    if all(len(each) == 1 for each in head) and (mark := next(marks, None)):
        split = (mark.join(each).split(mark) for each in chain(head, baskets))
        return basket_column(split, options)
    has_header = _has_header(head) if options.header is None else options.header
    data = chain(head[options.header_rows or has_header :], baskets)
    chunks = iter(lambda: list(islice(data, _BASKETS_AT_ONCE)), [])
    return gather([ITEMS], ([pa.array(chunk, pa.large_list(TEXT))] for chunk in chunks))[0]


def check_not_baskets(head: Grid, file: str, options: ReadOptions) -> None:
    """Refuse lines that list different items, each in any place, unless told about the header."""
    if options.header is not None or len({sum(map(bool, row)) for row in head} - {0}) < 3:
        return
    rows = [[cell.strip(SPACE).casefold() for cell in row] for row in head]
    baskets = [items for row in rows if (items := list(filter(None, row)))]
    places: dict[str, set[int]] = {}
    for basket in baskets[1:]:
        for place, item in enumerate(basket):
            places.setdefault(item, set()).add(place)
    first, items = baskets[0], list(chain.from_iterable(baskets[1:]))
    lengths = Counter(map(len, baskets))
    if (
        all(all(row[: sum(map(bool, row))]) for row in rows)
        and len(baskets) >= _ENOUGH_BASKETS
        and max(lengths.values()) < 0.8 * len(baskets)
        and sum(len(set(basket)) == len(basket) for basket in baskets) >= 0.9 * len(baskets)
        and (len(first) < max(lengths) or _is_header(first) or places.keys() & first)
        and (2 * sum(len(places[item]) > 1 for item in items) > len(items) or len(lengths) > 5)
    ):
        raise InputError(
            f"Each line of {file} seems to list items, as a shopping basket does. Give --baskets, "
            "or --header or --no-header to read it as columns."
        )


def _has_header(head: Grid) -> bool:
    """A lone word on the first line is a header too, if every real item is seen again."""
    if not head or _is_header(head[0]):
        return bool(head)
    uses = Counter(chain.from_iterable(head))
    rare = [item for item, count in uses.items() if count == 1]
    return len(head[0]) == 1 and rare == head[0] and uses.total() > 20 * len(uses)


def _is_header(items: Sequence[str]) -> bool:
    is_numbered = len(items) > 3 and list(items) == list(map(str, range(len(items))))
    return is_numbered or all(
        pattern(r"{names.item} ?(s|\d+)?").fullmatch(words_of(item)) for item in items
    )


def check_not_long(raws: Sequence[RawColumn], entries: Entries, options: ReadOptions) -> None:
    """Refuse a narrow table with a row for each item of an order, unless told what its key is."""
    key, *others = raws
    if not 0 < len(others) < 3 or options.group_by or entries[key.name].is_spoken_for:
        return
    has_items = any(pattern(r"{names.item}\b").match(words_of(each.name)) for each in others)
    is_named = has_items or is_one_of("names.basket", words_of(key.name))
    if is_named and _ENOUGH_BASKETS * 2 < len(key.distinct.cells) < 0.8 * len(key.codes):
        rows = pd.DataFrame({at: raw.codes[:10_000] for at, raw in enumerate(raws)})
        if rows.duplicated().mean() < 0.2 and not all(map(_is_numbers, others)):
            raise InputError(
                f"The table seems to have a row for each item of one {quoted(key.name)}. Give "
                f"--group-by {quoted(key.name)}, or --ignore or --categorical to cluster the rows."
            )


def _is_numbers(raw: RawColumn) -> bool:
    return all(is_numeral(text) and "." in text for text in raw.distinct.words[:100])


def grouped(raws: list[RawColumn], options: ReadOptions) -> list[RawColumn]:
    """With ``group_by``, a row for each key, in the order in which they first occur."""
    if options.group_by is None or not raws:
        return raws
    name = ReadOptions(group_by=options.group_by).with_columns(known_names(raws)).group_by
    key = next(raw for raw in raws if raw.name == name)
    if blanks := np.count_nonzero(key.blank_rows()):
        raise InputError(
            f"--group-by needs a key in every row, and {quoted(key.name)} is blank in {blanks:,}. "
            "Fill those, or remove them."
        )
    groups, _ = pd.factorize(raw_column("", key.distinct.texts).codes[key.codes])
    _, firsts = np.unique(groups, return_index=True)
    return [key.take(firsts) if raw is key else _by_group(raw, groups, len(firsts)) for raw in raws]


def _by_group(raw: RawColumn, groups: np.ndarray, n_groups: int) -> RawColumn:
    """A list for each group, unless no group has two different cells."""
    is_filled = ~raw.blank_rows()
    pairs = pd.DataFrame({"group": groups[is_filled], "code": raw.codes[is_filled]})
    pairs = pairs.drop_duplicates().sort_values("group", kind="stable")
    if pairs["group"].is_unique:
        rows = np.full(n_groups, MISSING)
        rows[pairs["group"]] = np.flatnonzero(is_filled)[pairs.index]
        return raw.take(rows)
    ends = np.searchsorted(pairs["group"], np.arange(n_groups + 1))
    lists = pa.LargeListArray.from_arrays(ends, pc.take(raw.distinct.texts, pairs["code"].values))
    return replace(raw_column(raw.name, lists), hints=raw.hints).hinted(is_in_order=False)
