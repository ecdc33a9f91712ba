"""Rows that are sets of items: a basket a line, or a line an item."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice

import pyarrow as pa

from graphclust.errors import InputError
from graphclust.reading.layout.headers import HEAD_ROWS
from graphclust.reading.layout.likeness import Grid
from graphclust.reading.names import words_of
from graphclust.reading.raw import RawColumn, gather
from graphclust.reading.sets import SEPARATORS
from graphclust.reading.words import pattern
from graphclust.table.cells import SPACE, TEXT
from graphclust.table.options import ReadOptions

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
