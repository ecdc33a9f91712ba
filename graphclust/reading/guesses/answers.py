"""The order of answers in words: agreement, frequency, ratings, and ranges such as ``18–29``."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

from graphclust.reading.words import is_one_of, listed, pattern
from graphclust.table.schema import value_key

# Where an answer lies on its scale, from and to. None if it is not on this one.
Span = tuple[float, float] | None

_BARE_STRENGTH = 4
_MINUTES_A_DAY = 1440
_AMOUNT = re.compile(r"(\d+(?:[,.' ]\d{3})*(?!\d))(?:[.,](\d+))? ?(k\b)?")
_BELOW = r"^(?:{ranges.below_before}|<|≤)|{ranges.below_after}$"
_ABOVE = r"^(?:{ranges.above_before}|>|≥)|\+|{ranges.above_after}\b"


def is_off_scale(value: str) -> bool:
    """Whether an answer is such as "Don't know", which is neither high nor low."""
    return is_one_of("answers.off_scale", _plain(value))


def in_order(values: Sequence[str]) -> list[str] | None:
    """The values from least to most, then any such as "Don't know". None if they have no order."""
    last = list(filter(is_off_scale, values))
    answers = [value for value in values if value not in last]
    texts = list(map(_plain, answers))
    ladders = (partial(_on_ladder, steps) for steps in listed("answers.ladders"))
    scales: list[Callable[[list[str]], list[Span]]] = [
        _numbered,
        _graded,
        *ladders,
        _rates,
        _ranges,
    ]
    for spans_of in scales:
        spans = [span for span in spans_of(texts) if span]
        if len(spans) == len(answers) > 1:
            ordered = sorted(zip(spans, answers, strict=True))
            if all(a != b and a[1] <= b[0] for (a, _), (b, _) in pairwise(ordered)):
                return [value for _, value in ordered] + last
    return None


def _plain(value: str) -> str:
    return value_key(value, True).rstrip(".")


def _at(place: float | None) -> Span:
    return None if place is None else (place, place)


def _numbered(texts: list[str]) -> list[Span]:
    """``1 - Poor``, ``2``, ``3 - Good``. Numbered words are a scale only if the words are."""
    found = [re.fullmatch(r"\(?(\d+)(?:[-.=:() ]+([^\W\d][^\d]*))?", text) for text in texts]
    words = [each[2].rstrip(")") for each in found if each and each[2]]
    if not (all(found) and words and (len(words) < len(texts) or in_order(words))):
        return []
    return [_at(int(each[1])) for each in found if each]


def _on_ladder(steps: list[str], texts: list[str]) -> list[Span]:
    places = {each: at for at, step in enumerate(steps) for each in step.casefold().split("|")}
    return [_at(places.get(text)) for text in texts]


def _graded(texts: list[str]) -> list[Span]:
    """Degrees of one word and its opposite: ``very unlikely``, ``not at all rude``."""
    graded = pattern(r"{degrees.opening}?(?:({degrees.before}) )?(\w+)(?: ({degrees.after}))?")
    found = {t: graded.fullmatch(t) for t in texts if not is_one_of("degrees.middle", t)}
    words, positives = {each[2] for each in found.values() if each}, listed("degrees.opposites")
    stem = min(words, key=lambda word: (word in positives, len(word)), default="")
    opposites = {f"{prefix}{stem}" for prefix in listed("degrees.negations")}
    opposites |= {word for word in words if positives.get(word) == stem}
    is_all_negative = len(words) == 1 and pattern("{degrees.negative}").match(stem)

    def place(text: str) -> float | None:
        if text not in found:
            return 0
        if not (match := found[text]) or match[2] not in (stem, *opposites):
            return None
        after = listed("degrees.after").get(match[3], _BARE_STRENGTH)
        strength = after if after < 0 else listed("degrees.before").get(match[1], after)
        return -strength if match[2] in opposites or is_all_negative else strength

    # "Employed" and "unemployed" alone are two kinds, not a scale.
    is_scale = len(texts) > 2 or pattern("{degrees.always_graded}").search(stem)
    return [_at(place(text)) for text in texts] if is_scale else []


def _rates(texts: list[str]) -> list[Span]:
    return [_at(_times_a_minute(text)) for text in texts]


def _times_a_minute(text: str) -> float | None:
    """``never``, ``once a month``, ``2-3 times a week``, ``daily``."""
    if is_one_of("rates.never", text):
        return 0
    rate = pattern(
        r"(?:(?:(?P<more>{rates.more})|(?P<less>{rates.less})|{rates.about}) )?"
        r"(?:(?P<adverb>{rates.adverbs})|(?:{rates.every}|(?:(?P<count>{rates.counts})"
        r"|(?P<number>\d+)(?:(?: ?- ?| \w+ )\d+)? {rates.times}) {rates.per}) "
        r"(?P<unit>{rates.units}))(?: {rates.ending})?"
    ).fullmatch(text)
    if not rate:
        return None
    times = int(rate["number"] or listed("rates.counts").get(rate["count"], 1))
    minutes = listed("rates.units")[rate["unit"] or listed("rates.adverbs")[rate["adverb"]]]
    return (1.2 if rate["more"] else 0.8 if rate["less"] else 1) * times / minutes


def _ranges(texts: list[str]) -> list[Span]:
    """They must share their other words, apart from units of time."""
    spans = list(map(_range, texts))
    joints = pattern(f"{_BELOW}|{_ABOVE}|" + r"\b(?:{ranges.fillers}|{rates.units})s?\b")
    words = {w.rstrip("s") for t in texts for w in re.findall(r"[^\W\d]+", joints.sub("", t))}
    is_closed = len(words) <= 2 and any(span and span[0] < span[1] for span in spans)
    return spans if is_closed else []


def _range(text: str) -> Span:
    if is_one_of("ranges.zero", text):
        return 0, 0
    amounts = [
        float(f"{re.sub('[^0-9]', '', whole)}.{fraction}") * (1000 if thousands else 1)
        for whole, fraction, thousands in _AMOUNT.findall(text)
    ]
    if not 0 < len(amounts) < 3 or re.match(r"[^\W\d]\w*-?\d|0\d", text):
        return None
    units = pattern(r"\b({rates.units})s?\b").findall(text)
    days = [listed("rates.units")[each] / _MINUTES_A_DAY for each in units] or [1]
    low, high = amounts[0] * days[0], amounts[-1] * days[-1]
    if len(amounts) == 2:
        is_joined = pattern(r"\d\D{0,8}(-|\b{ranges.between}\b)\D{0,12}\d").search(text)
        low *= 1000 if text.count("k") == 1 and low * 1000 < high else 1
        return (low, high) if is_joined and low < high else None
    if pattern(_BELOW).search(text):
        return -math.inf, high
    return (low, math.inf) if pattern(_ABOVE).search(text) else (low, high)
