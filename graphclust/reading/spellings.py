"""From a categorical column's spellings to its values. A set may have millions of them."""

import re
import unicodedata
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.reading.dates import periods_of
from graphclust.reading.numbers import MARKS, UNIT, matches
from graphclust.reading.raw import Distinct
from graphclust.table.cells import TEXT, as_text
from graphclust.table.schema import Attribute, each_text, value_keys

_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?$"
_UNIT = re.compile(UNIT)


def spelled(distinct: Distinct, among: NDArray[np.bool_], attribute: Attribute) -> pa.Array:
    """Some of the cells as text, with numbers and dates written in one way."""
    texts = distinct.texts if among.all() else distinct.texts.filter(among)
    if attribute.notation in MARKS and not distinct.is_plain:
        numbers = pa.array(distinct.numbers.read(attribute.notation)[among], from_pandas=True)
        pairs = zip(texts.to_pylist(), as_text(numbers).to_pylist(), strict=True)
        return pa.array([n if n and not _UNIT.search(text) else text for text, n in pairs], TEXT)
    if attribute.notation and attribute.notation not in MARKS:
        return periods_of(texts, attribute.notation, attribute.period)
    return texts


class Spellings:
    """Spellings with their rows, grouped into values, which are numbered as they first occur."""

    def __init__(self, texts: pa.Array, counts: NDArray[np.int64], ignores_case: bool) -> None:
        self._value_of, n_values = _numbered(value_keys(texts, ignores_case))
        self._supports = np.bincount(self._value_of, counts, n_values).astype(np.int64)
        if n_values < len(texts):
            same, n_spellings = _numbered(texts)
            firsts = np.unique(same, return_index=True)[1]
            texts, self._value_of = texts.take(firsts), self._value_of[firsts]
            counts = np.bincount(same, counts, n_spellings).astype(np.int64)
        self._texts, self._counts = texts, counts

    @property
    def n_mixed(self) -> int:
        """How many values have several spellings."""
        return int(np.count_nonzero(np.bincount(self._value_of) > 1))

    def values_and_supports(self, keep_order: bool) -> tuple[tuple[str, ...], tuple[int, ...]]:
        """Each value in its commonest spelling. Unless they have an order, numbers go first."""
        values, supports = self._texts, self._supports
        if len(values) > len(supports):
            ranked = _order(self._value_of, -self._counts, values)
            values = values.take(ranked[np.diff(self._value_of[ranked], prepend=-1) > 0])
        values = each_text(partial(unicodedata.normalize, "NFC"), values, lowers=False)
        if not keep_order:
            is_number, numbers = matches(values, _NUMBER), np.full(len(values), np.inf)
            numbers[is_number] = np.asarray(values.filter(is_number)).astype(np.float64)
            order = _order(numbers, each_text(str.casefold, values, lowers=True), values)
            values, supports = values.take(order), supports[order]
        return tuple(np.asarray(values).tolist()), tuple(supports.tolist())


def _numbered(texts: pa.Array) -> tuple[NDArray[np.int32], int]:
    found = pc.dictionary_encode(texts)
    return np.asarray(found.indices), len(found.dictionary)


def _order(*keys: pa.Array | NDArray[np.number]) -> NDArray[np.uint64]:
    """The positions that sort by the first key, and ties by the next."""
    names = list(map(str, range(len(keys))))
    ascending = [(name, "ascending") for name in names]
    return np.asarray(pc.sort_indices(pa.record_batch(list(keys), names), ascending))
