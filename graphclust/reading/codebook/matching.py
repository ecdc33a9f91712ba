"""Finds the column or value that a codebook means, after a spreadsheet has rewritten its cells."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from itertools import combinations

import numpy as np

from graphclust.reading.dates import numbers_of
from graphclust.reading.raw import numbers_in
from graphclust.table.schema import value_key

_TAKEN_FOR_A_DATE = re.compile(r"\d{1,4}([-/.]\d{1,4}){1,2}")

Keys = Callable[[list[str]], Iterable[Hashable]]


def matched(typed: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """For each text, the known one that it stands for, where there is no doubt.

    A spreadsheet makes TRUE of true, 7 of 007, 6 of 6+, 0.1 of 10%, and 2 January of 1-2.
    """
    left, spare = dict.fromkeys(typed), dict.fromkeys(known)
    found: dict[str, str] = {}

    def take(text: str, candidates: list[str]) -> None:
        if len(free := [each for each in candidates if each in spare]) == 1:
            found[text] = free[0]
            del left[text], spare[free[0]]

    keyings: list[Keys] = [list, _without_case, _as_numbers]
    for keys_of in keyings:
        by_key = defaultdict(list)
        for text, key in zip(spare, keys_of(list(spare)) if left else (), strict=False):
            by_key[key].append(text)
        for text, key in zip(list(left), keys_of(list(left)), strict=True):
            take(text, by_key.get(key, []))
    by_numbers = defaultdict(list)
    for text in filter(_TAKEN_FOR_A_DATE.fullmatch, spare if left else ()):
        by_numbers[_date_key(text)].append(text)
    for text in list(left):
        key = _date_key(text)
        # A spreadsheet adds this year to a day and a month, or the first day to a month and a year.
        if len(key) == 3 or (len(key) == 2 and re.search(r"[^\W\d]", text)):
            take(text, [each for some in {key, *combinations(key, 2)} for each in by_numbers[some]])
    return found


def _without_case(texts: list[str]) -> list[str]:
    return [value_key(text, True) for text in texts]


def _as_numbers(texts: list[str]) -> list[float]:
    """NaN, which equals nothing, for a text that is no number."""
    numbers = numbers_in([text.removesuffix("+") for text in texts], ".")
    return (
        np.where([text.endswith("%") for text in texts], numbers / 100, numbers).round(12).tolist()
    )


def _date_key(text: str) -> tuple[int, ...]:
    """What ``1-2``, ``02-Jan`` and, but for its year, ``1/2/2027`` have in common."""
    return tuple(sorted(int(number[-2:]) for number in numbers_of(text)))
