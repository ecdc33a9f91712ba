"""Finds the column or value that a codebook means, after a spreadsheet has rewritten its cells."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable

from graphclust.reading.dates import numbers_of
from graphclust.reading.raw import numbers_in
from graphclust.table.schema import value_key

_TAKEN_FOR_A_DATE = re.compile(r"\d{1,4}([-/.]\d{1,4}){1,2}")

Keys = Callable[[list[str]], Iterable[Hashable]]


def matched(typed: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """For each text, the known one that it stands for, where there is no doubt.

    A spreadsheet makes TRUE of true, 7 of 007, 1,5 of 1.5, and 2 January of 1-2.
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
    for text in list(left):
        take(text, [each for each in spare if _became_date(each, text)])
    return found


def _without_case(texts: list[str]) -> list[str]:
    return [value_key(text, True) for text in texts]


def _as_numbers(texts: list[str]) -> list[float]:
    """NaN, which equals nothing, for a text that is no number."""
    return numbers_in(texts, ".").tolist()


def _became_date(original: str, saved: str) -> bool:
    """``1-2`` may come back as ``02-Jan``, or with a year as ``1/2/2027``."""
    if not _TAKEN_FOR_A_DATE.fullmatch(original):
        return False
    ours, theirs = ([int(n) % 100 for n in numbers_of(each)] for each in (original, saved))
    is_date = len(theirs) == 3 or re.search(r"[^\W\d]", saved)
    return bool(is_date) and all(theirs.count(n) >= ours.count(n) for n in ours)
