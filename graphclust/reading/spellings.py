"""From a categorical column's spellings to its values."""

import re
import unicodedata
from collections import defaultdict

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphclust.reading.dates import PERIODS, read_date
from graphclust.reading.numbers import MARKS, UNIT
from graphclust.reading.raw import Distinct
from graphclust.table.cells import as_text
from graphclust.table.schema import Attribute, value_key

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?")
_UNIT = re.compile(UNIT)


def spell(distinct: Distinct, among: NDArray[np.bool_], attribute: Attribute) -> list[str]:
    """Some of the cells as text, with numbers and dates written in one way."""
    texts: list[str] = distinct.words[among].tolist()
    if attribute.notation in MARKS and not distinct.is_plain:
        numbers = pa.array(distinct.numbers.read(attribute.notation)[among], from_pandas=True)
        pairs = zip(texts, as_text(numbers).to_pylist(), strict=True)
        return [number if number and not _UNIT.search(text) else text for text, number in pairs]
    if attribute.notation and attribute.notation not in MARKS:
        length = PERIODS.get(attribute.period)
        return [(read_date(text, attribute.notation) or "")[:length] or text for text in texts]
    return texts


def group_spellings(
    spellings: list[str], counts: list[int], ignores_case: bool
) -> list[dict[str, int]]:
    """For each value, the rows of each of its spellings."""
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for text, count in zip(spellings, counts, strict=True):
        group = groups[value_key(text, ignores_case)]
        group[text] = group.get(text, 0) + count
    return list(groups.values())


def values_and_supports(
    groups: list[dict[str, int]], keep_order: bool
) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """Each value in its commonest spelling. Unless they have an order, numbers go before words."""
    supports = {_commonest(group): sum(group.values()) for group in groups}
    values = tuple(supports if keep_order else sorted(supports, key=_order))
    return values, tuple(supports[value] for value in values)


def _commonest(group: dict[str, int]) -> str:
    return unicodedata.normalize("NFC", max(sorted(group), key=group.__getitem__))


def _order(value: str) -> tuple[float, str, str]:
    return float(value) if _NUMBER.fullmatch(value) else np.inf, value.casefold(), value
