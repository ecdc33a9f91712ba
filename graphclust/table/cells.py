"""Cells as the user had them: Arrow arrays of any type, and how they read as text."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from datetime import datetime
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.errors import LimitError
from graphclust.threads import spans

TEXT = pa.large_string()
# Unicode's white space, and the invisible marks that come along with pasted text.
SPACE = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\u200b\u200e\u200f\ufeff"
_COLLECTIONS = list | tuple | Set | np.ndarray
_NESTED = _COLLECTIONS | dict
_UNESCAPED = bytes(range(32, 127)).translate(None, b"'\\")
_DEEPEST = 30
_AT_ONCE = 1 << 20
# What Excel shows exactly as it was typed.
_PLAIN_NUMBER = r"^(0|-?[1-9]\d{0,10}|-?(0|[1-9]\d{0,8})\.\d{0,5}[1-9])$"
# How Arrow refuses objects.
_UNFIT = pa.ArrowException, ArithmeticError, TypeError, ValueError
_MIDNIGHT = " 00:00:00"
# Objects that Arrow converts without loss. It would cut the time off a datetime among dates.
_UNIFORM = ("string", "integer", "floating", "mixed-integer-float", "boolean", "empty")


def whole(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Cells as one array, copied only if they are in several."""
    if isinstance(cells, pa.Array):
        return cells
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def coded(codes: NDArray[np.signedinteger], distinct: pa.Array) -> pa.DictionaryArray:
    """The cells that ``codes`` pick from ``distinct``, without a copy; -1 is null."""
    mask = codes < 0 if codes.min(initial=0) < 0 else None
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=mask), distinct, safe=False)


def plain(cells: pa.Array) -> pa.Array:
    """Cells written out one by one, not as a dictionary."""
    return cells.dictionary.take(cells.indices) if pa.types.is_dictionary(cells.type) else cells


def cell_type(cells: pa.Array) -> pa.DataType:
    return cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), TEXT, pa.string_view())


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def are_plain_numbers(cells: pa.Array) -> bool:
    """Whether cells are text that would look the same as numbers."""
    if not is_text(cells.type) or cells.null_count == len(cells):
        return False
    found = (
        pc.match_substring_regex(each.cast(TEXT), _PLAIN_NUMBER) for each in (cells[:9], cells)
    )
    return all(pc.all(each, min_count=0).as_py() for each in found)


def without_extension(cells: pa.Array) -> pa.Array:
    """UUIDs, JSON, pandas's periods and the like as text."""
    if not isinstance(cells.type, pa.BaseExtensionType):
        return cells
    if cells.type.extension_name.startswith("pandas."):
        return from_series(cells.to_pandas())
    return cells.storage if is_text(cells.storage.type) else as_text(cells)


def from_series(series: pd.Series) -> pa.Array:
    """The cells of a pandas column of any dtype."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return coded(series.array.codes, from_series(pd.Series(series.array.categories)))
    if isinstance(series.dtype, pd.IntervalDtype | pd.PeriodDtype):
        series = series.astype("string")
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    if series.dtype != object or pd.api.types.infer_dtype(series) in _UNIFORM:
        with suppress(*_UNFIT):
            return whole(pa.array(series))
    objects = series.astype(object).where(series.notna(), None).tolist()
    _check_nesting(objects)
    if all(issubclass(kind, _COLLECTIONS | None) for kind in set(map(type, objects))):
        return _from_lists(objects)
    return from_objects(objects)


def _check_nesting(objects: list[Any]) -> None:
    """Arrow would follow a list that holds itself until the process crashed."""
    if not _any_nested(objects) or not _any_nested(chain.from_iterable(map(_items, objects))):
        return
    for number, cell in enumerate(objects, 1):
        level, depth = [cell], 0
        while level:
            inner = (x for each in level for x in _items(each) if isinstance(x, _NESTED))
            level, depth = list(islice(inner, _AT_ONCE)), depth + 1
            if depth > _DEEPEST or len(level) == _AT_ONCE:
                raise LimitError(
                    f"A cell in row {number:,} holds itself, or lists nested more than {_DEEPEST} "
                    "deep, or a million of them. Flatten it."
                )


def _any_nested(objects: Iterable[object]) -> bool:
    return any(issubclass(kind, _NESTED) for kind in set(map(type, objects)))


def _items(cell: object) -> Iterable[object]:
    if isinstance(cell, np.ndarray):
        return cell.flat if cell.dtype == object else ()
    return cell.values() if isinstance(cell, dict) else cell if isinstance(cell, _NESTED) else ()


def _from_lists(collections: list[Any]) -> pa.Array:
    # A set's own order would differ from one process to the next.
    lists = [
        each
        if each is None or type(each) is list
        else sorted(each, key=str)
        if isinstance(each, Set)
        else list(each)
        for each in collections
    ]
    try:
        return pa.array(lists)
    except _UNFIT:
        return pa.array([each and as_text(from_objects(each)).to_pylist() for each in lists])


def from_objects(objects: Sequence[object]) -> pa.Array:
    """Python objects as one array. Mixed types make a union, so that each keeps its own."""
    positions = defaultdict(list)
    for position, each in enumerate(objects):
        positions[type(each)].append(position)
    children = [_of_one_type([objects[at] for at in group]) for group in positions.values()]
    if len(children) < 2:
        return children[0] if children else pa.array([], TEXT)
    types, offsets = np.empty(len(objects), np.int8), np.empty(len(objects), np.int32)
    for number, group in enumerate(positions.values()):
        types[group], offsets[group] = number, np.arange(len(group))
    return pa.UnionArray.from_dense(pa.array(types), pa.array(offsets), children)


def _of_one_type(objects: list[object]) -> pa.Array:
    try:
        return pa.array(objects)
    except _UNFIT:
        return pa.array([str(each).encode(errors="replace").decode() for each in objects])


def as_text(cells: pa.Array) -> pa.Array:
    """Cells of any type as a person would type them: ``3`` for 3.0, a date without midnight."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return as_text(cells.dictionary).take(cells.indices)
    if is_text(kind) or pa.types.is_integer(kind) or pa.types.is_date(kind):
        return cells.cast(TEXT)
    if pa.types.is_floating(kind):
        # Arrow writes a large whole number with an exponent.
        numbers = cells.cast(pa.float64())
        is_whole = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), 2.0**63))
        return pc.if_else(
            is_whole, numbers.cast(pa.int64(), safe=False).cast(TEXT), cells.cast(TEXT)
        )
    if pa.types.is_timestamp(kind):
        return pc.replace_substring_regex(cells.cast(TEXT), rf"{_MIDNIGHT}(\.0+)?$|\.0+$", "")
    if is_list(kind) and (is_text(kind.value_type) or pa.types.is_integer(kind.value_type)):
        return _lists_as_text(cells)
    return pa.array([_object_as_text(each) for each in cells.to_pylist()], TEXT)


def _lists_as_text(lists: pa.Array) -> pa.Array:
    """As Python prints them. It sees only the lists with an item that may need an escape."""
    items, quote = lists.flatten().cast(TEXT), "'" if is_text(lists.type.value_type) else ""
    lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
    ends = np.append(0, lengths.cumsum())
    opening, comma, closing, nothing = pa.array(
        [f"[{quote}", f"{quote}, {quote}", f"{quote}]", ""], TEXT
    )
    inside = pc.binary_join(pa.LargeListArray.from_arrays(ends, items), comma)
    texts = pc.binary_join_element_wise(opening, inside, closing, nothing)
    is_other = lengths == 0
    # One look at all their bytes is far quicker than one at each item, and usually enough.
    if items.null_count or (items and run_together(items).to_pybytes().translate(None, _UNESCAPED)):
        is_plain = pc.match_substring_regex(items, r"^[ -&(-\[\]-~]*$").fill_null(False)
        is_other[np.searchsorted(ends, np.flatnonzero(pc.invert(is_plain)), "right") - 1] = True
    others = pa.array(map(_object_as_text, lists.filter(is_other).to_pylist()), TEXT)
    return pc.replace_with_mask(texts, pa.array(is_other), others) if len(others) else texts


def trimmed_text(cells: pa.Array) -> pa.Array:
    """`as_text` without the space around it, and with blanks as empty text."""
    texts = as_text(cells)

    def is_padded(some: pa.Array) -> bool:
        return bool(pc.any(pc.not_equal(pc.utf8_trim(some, SPACE), some)).as_py())

    # Millions of texts are not copied unless one of them changes.
    if len(texts) <= _AT_ONCE or any(
        is_padded(texts[each]) for each in spans(len(texts), _AT_ONCE)
    ):
        texts = pc.utf8_trim(texts, SPACE)
    return texts.fill_null("") if texts.null_count else texts


def _object_as_text(cell: object) -> str | None:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime):
        return str(cell).removesuffix(_MIDNIGHT)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return None if cell is None else str(cell)


def run_together(texts: pa.Array) -> pa.Buffer:
    """The UTF-8 of some texts, none of them null, one after another."""
    as_list = pa.LargeListArray.from_arrays([0, len(texts)], texts)
    return pc.binary_join(as_list, pa.scalar("", TEXT))[0].as_buffer()


def rounded_bits(numbers: NDArray[np.float64]) -> NDArray[np.uint64]:
    """Numbers as something to hash. They are rounded, as two parsers may differ in the last bit."""
    return (numbers.view(np.uint64) + np.uint64(1 << 7)) >> np.uint64(8)
