"""The order of answers in words: agreement, frequency, ratings, and ranges such as ``18–29``."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from graphclust.table.schema import is_off_scale, value_key

# Where an answer lies on its scale, from and to. None if it is not on this one.
Span = tuple[float, float] | None

# Steps are apart by spaces; the wordings of one step by |, with _ for a space.
_LADDERS = [
    "never|none_of_the_time almost_never|hardly_ever|very_rarely rarely|seldom|infrequently "
    "once_in_a_while occasionally sometimes|some_of_the_time about_half_the_time "
    "often|frequently|regularly|fairly_often very_often|very_frequently|usually|most_of_the_time "
    "almost_always|nearly_always always|all_the_time|all_of_the_time",
    "very_poor|very_bad|terrible|awful poor|bad below_average fair|ok|okay average|neutral "
    "above_average good very_good excellent outstanding",
    "none very_low low medium|moderate|middle|med|mid|average high very_high",
    "not_at_all|none_at_all|none very_little a_little|slightly|not_much somewhat|some "
    "moderately|a_moderate_amount quite_a_bit very|a_lot|very_much extremely|a_great_deal",
    "much_worse worse|somewhat_worse slightly_worse about_the_same|the_same|same|no_change "
    "slightly_better better|somewhat_better much_better",
    "definitely_not|definitely_will_not probably_not|probably_will_not "
    "might_or_might_not|maybe|possibly|not_sure|unsure probably|probably_yes|probably_will "
    "definitely|definitely_yes|definitely_will",
]
_STRENGTHS = {
    **dict.fromkeys(["slightly", "a little", "a bit", "mildly"], 1),
    **dict.fromkeys(["somewhat", "tend to", "partly", "rather"], 2),
    **dict.fromkeys(["moderately", "fairly"], 3),
    "": 4,
    **dict.fromkeys(["quite", "mostly"], 5),
    **dict.fromkeys(["very", "strongly", "highly"], 6),
    **dict.fromkeys(["extremely", "completely", "totally", "definitely", "fully"], 7),
}
_DENIALS = {"not at all": -7, "not": -4, "not very": -2, "not so": -2, "not too": -2}
_OPPOSITES = {"oppose": "support", "difficult": "easy", "negative": "positive", "bad": "good"}
_MIDDLE = re.compile(r"neither\b.*|neutral|undecided|unsure|not sure|uncertain|indifferent")
_GRADED = re.compile(
    rf"(?:(?:yes|no), )?(?:({'|'.join([*_DENIALS, *filter(None, _STRENGTHS)])}) )?(\w+)"
    r"(?: (strongly|somewhat|slightly|completely|at all))?"
)
_DAYS = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 360}
_TIMES = {"once": 1, "twice": 2, "few times": 3, "several times": 4, "multiple times": 4}
_EVERY = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "yearly": "year"}
_AMOUNT = re.compile(r"(\d+(?:[,.' ]\d{3})*(?!\d))(?:[.,](\d+))? ?(k\b)?")
_BELOW = re.compile(
    r"^(under|below|less than|fewer than|younger than|up to|<|≤)"
    r"|(or|and) (less|fewer|under|below|younger)$"
)
_ABOVE = re.compile(
    r"^(over|above|more than|greater than|older than|>|≥)|\+|(or|and) (more|over|above|older|up)\b"
)


def in_order(values: Sequence[str]) -> list[str] | None:
    """The values from least to most, then any such as "Don't know". None if they have no order."""
    keys = {value: value_key(value, True).rstrip(".") for value in values}
    last = list(filter(is_off_scale, values))
    answers = [value for value in values if value not in last]
    texts = [keys[value] for value in answers]
    for spans_of in (_numbered, _graded, *map(_ladder, _LADDERS), _rates, _ranges):
        spans = [span for span in spans_of(texts) if span]
        if len(spans) == len(answers) > 1:
            ordered = sorted(zip(spans, answers, strict=True))
            if all(a != b and a[1] <= b[0] for (a, _), (b, _) in pairwise(ordered)):
                return [value for _, value in ordered] + last
    return None


def _at(place: float | None) -> Span:
    return None if place is None else (place, place)


def _numbered(texts: list[str]) -> list[Span]:
    """``1 - Poor``, ``2``, ``3 - Good``. Numbered words are a scale only if the words are."""
    found = [re.fullmatch(r"\(?(\d+)(?:[-.=:() ]+([^\W\d][^\d]*))?", text) for text in texts]
    words = [each[2].rstrip(")") for each in found if each and each[2]]
    if not (all(found) and words and (len(words) < len(texts) or in_order(words))):
        return []
    return [_at(int(each[1])) for each in found if each]


def _ladder(steps: str) -> Callable[[list[str]], list[Span]]:
    places = {
        wording.replace("_", " "): place
        for place, step in enumerate(steps.split())
        for wording in step.split("|")
    }
    return lambda texts: [_at(places.get(text)) for text in texts]


def _graded(texts: list[str]) -> list[Span]:
    """Degrees of one word and its opposite: ``very unlikely``, ``not at all rude``."""
    found = {text: _GRADED.fullmatch(text) for text in texts if not _MIDDLE.fullmatch(text)}
    words = {each[2] for each in found.values() if each}
    stem = min(words, key=lambda word: (word in _OPPOSITES, len(word)), default="")
    opposites = {f"{prefix}{stem}" for prefix in ("dis", "un", "in", "im")}
    opposites |= {word for word in words if _OPPOSITES.get(word) == stem}
    is_all_negative = len(words) == 1 and re.match("dis(agree|satis)|un(lik|satis|happy)", stem)

    def place(text: str) -> float | None:
        if text not in found:
            return 0
        if not (match := found[text]) or match[2] not in (stem, *opposites):
            return None
        degree = "not at all" if match[3] == "at all" else match[1] or match[3] or ""
        sign = -1 if match[2] in opposites or is_all_negative else 1
        return sign * (_DENIALS | _STRENGTHS)[degree]

    # "Employed" and "unemployed" alone are two kinds, not a scale.
    is_scale = len(texts) > 2 or re.search("agree|satisfied|likely", stem)
    return [_at(place(text)) for text in texts] if is_scale else []


def _rates(texts: list[str]) -> list[Span]:
    """``never``, ``once a month``, ``2-3 times a week``, ``daily``."""

    def a_day(text: str) -> float | None:
        if text == "never":
            return 0
        more = 1.2 if text.startswith("more than") else 0.8 if text.startswith("less") else 1
        text = re.sub(
            r"^(more than|less (often )?than|about|at least|a) | or (less|more)$", "", text
        )
        text = text.replace("annually", "yearly")
        text = f"once a {_EVERY[text]}" if text in _EVERY else text.replace("every ", "once a ")
        rate = re.fullmatch(rf"(.+?) (?:an?|per|each) ({'|'.join(_DAYS)})", text)
        count = rate and re.fullmatch(r"(\d+)(?:(?: ?- ?| to | or )\d+)? (?:time|day)s?", rate[1])
        times = int(count[1]) if count else rate and _TIMES.get(rate[1])
        return more * times / _DAYS[rate[2]] if rate and times else None

    return [_at(a_day(text)) for text in texts]


def _ranges(texts: list[str]) -> list[Span]:
    """They must share their other words, apart from units of time."""
    spans = list(map(_range, texts))
    joints = rf"{_BELOW.pattern}|{_ABOVE.pattern}|\b(to|k|old|none|{'|'.join(_DAYS)})s?\b"
    words = {
        w.rstrip("s") for text in texts for w in re.findall(r"[^\W\d]+", re.sub(joints, "", text))
    }
    is_closed = len(words) <= 2 and any(span and span[0] < span[1] for span in spans)
    return spans if is_closed else []


def _range(text: str) -> Span:
    if text == "none":
        return 0, 0
    amounts = [
        float(f"{re.sub('[^0-9]', '', whole)}.{fraction}") * (1000 if thousands else 1)
        for whole, fraction, thousands in _AMOUNT.findall(text)
    ]
    if not 0 < len(amounts) < 3 or re.match(r"[^\W\d]\w*-?\d|0\d", text):
        return None
    units = [_DAYS[each] for each in re.findall(rf"\b({'|'.join(_DAYS)})s?\b", text)] or [1]
    low, high = amounts[0] * units[0], amounts[-1] * units[-1]
    if len(amounts) == 2:
        is_joined = re.search(r"\d\D{0,8}(-|\bto\b|\band\b)\D{0,12}\d", text)
        low *= 1000 if text.count("k") == 1 and low * 1000 < high else 1
        return (low, high) if is_joined and low < high else None
    if _BELOW.search(text):
        return -math.inf, high
    return (low, math.inf) if _ABOVE.search(text) else (low, high)
