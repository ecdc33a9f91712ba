"""From a categorical column's spellings to its values."""

import re
import unicodedata
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphclust.table.cells import as_text, is_number
from graphclust.table.dates import PERIODS, read_date
from graphclust.table.encoded import Attribute
from graphclust.table.numbers import MARKS, UNIT
from graphclust.table.raw import Distinct

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?")
_UNIT = re.compile(UNIT)


def spell(distinct: Distinct, among: NDArray[np.bool_], attribute: Attribute) -> list[str]:
    """Some of the cells as text, with numbers and dates written in one way."""
    texts: list[str] = distinct.texts.filter(among).to_pylist()
    if attribute.notation in MARKS and not is_number(distinct.cells.type):
        numbers = pa.array(distinct.numbers.read(attribute.notation)[among], from_pandas=True)
        pairs = zip(texts, as_text(numbers).to_pylist(), strict=True)
        return [number if number and not _UNIT.search(text) else text for text, number in pairs]
    if attribute.notation and attribute.notation not in MARKS:
        length = PERIODS.get(attribute.period)
        return [(read_date(text, attribute.notation) or "")[:length] or text for text in texts]
    return texts


def value_key(text: str, ignores_case: bool) -> str:
    """What the spellings of one value have in common."""
    if ignores_case:
        text = " ".join(text.casefold().split())
    return unicodedata.normalize("NFC", text)


def group_spellings(
    spellings: list[str], counts: list[int], ignores_case: bool
) -> list[Counter[str]]:
    """For each value, the rows of each of its spellings."""
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for text, count in zip(spellings, counts, strict=True):
        groups[value_key(text, ignores_case)][text] += count
    return list(groups.values())


def values_and_supports(groups: list[Counter[str]]) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """Each value in its commonest spelling: numbers first, in their order, and then words."""
    supports = {_commonest(group): group.total() for group in groups}
    values = tuple(sorted(supports, key=_order))
    return values, tuple(supports[value] for value in values)


def _commonest(group: Counter[str]) -> str:
    return unicodedata.normalize("NFC", min(group, key=lambda text: (-group[text], text)))


def _order(value: str) -> tuple[float, str]:
    return float(value) if _NUMBER.fullmatch(value) else np.inf, value
