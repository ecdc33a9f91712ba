"""Ranges and rates: ``18 a 24 años``, ``меньше 3``, ``3万円未満``, ``2-3 times a week``."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from graphclust.reading.scales import Span, at, is_about, topic_of
from graphclust.reading.words.lexicon import Language, Term, terms_in

_SIGNS = {"<": "below", "≤": "below", ">": "above", "≥": "above", "+": "above"}
_SIGNS |= {"-": "between", "~": "between", "/": "per"}
_NUMBER = re.compile(r"(\d+(?:[,.' ]\d{3})*(?!\d))(?:[.,](\d+))?")
# A code such as A1-2 or 01-05.
_CODE = re.compile(r"[a-z]{1,2}-?\d|0\d-", re.IGNORECASE)
_SIGNED = re.compile(r"-[\d.,]+")
# In minutes, as the units are.
_DAY, _WEEK = 1440, 10_080
_RARELY, _OFTEN = 1e-9, 1e18


@dataclass
class _Number:
    value: float
    multiplier: float = 1
    unit: float = 0
    is_count: bool = False


@dataclass
class _Answer:
    """Its numbers, the units of time that follow none of them, and its unknown words."""

    kinds: list[str]
    numbers: list[_Number] = field(default_factory=list)
    periods: list[float] = field(default_factory=list)
    rest: frozenset[str] = frozenset()

    @property
    def is_rate(self) -> bool:
        has_unit = bool(self.periods) or any(each.unit for each in self.numbers)
        is_repeated = not {"times", "counts", "every", "adverbs"}.isdisjoint(self.kinds)
        in_days = bool(self.periods) and any(each.unit == _DAY for each in self.numbers)
        return has_unit and (is_repeated or in_days)


def on_amounts(texts: Sequence[str], unsure: Sequence[bool], language: Language) -> list[Span]:
    """The answers must share their other words, apart from units of time."""
    answers = [
        None if is_unsure or _CODE.match(text) else _read(text, language)
        for text, is_unsure in zip(texts, unsure, strict=True)
    ]
    # -18 is a range only beside such as 18-25.
    if any(map(_SIGNED.fullmatch, texts)) and not any(a and len(a.numbers) > 1 for a in answers):
        return []
    topic = topic_of([each.rest for each in answers if each and "zero" not in each.kinds])
    if sum(map(bool, answers)) < 2:
        return []
    answers = [each if each and is_about(each.rest, topic) else None for each in answers]
    found = list(filter(None, answers))
    is_timed = any(each.unit and each.unit < _DAY for answer in found for each in answer.numbers)
    if any(each.is_rate for each in found) and not is_timed:
        # "1-2 times" beside "every day" is by the week.
        periods = Counter(period for each in found for period in each.periods if period > _DAY)
        period = max(periods, key=periods.__getitem__, default=_WEEK)
        spans = [_rate(each, period) if each else None for each in answers]
        return _with_none(spans, texts, unsure, language)
    units = Counter(each.unit for answer in found for each in answer.numbers if each.unit)
    unit = max(units, key=units.__getitem__, default=1)
    spans = [_range(each, unit) if each else None for each in answers]
    # "Group 1" and "group 2" are names, but "1 year" and "2 years" are amounts.
    n_counted = sum(not {"units", "times", "measures"}.isdisjoint(each.kinds) for each in found)
    are_names = all(each.rest and each.kinds[-1] == "number" for each in found)
    is_from_zero = (0, 0) in spans and (1, 1) in spans and not are_names
    is_counted = n_counted > len(found) / 2 or is_from_zero
    is_scale = is_counted or any(span and span[0] < span[1] for span in spans)
    return _with_none(spans, texts, unsure, language) if is_scale else []


def _with_none(
    spans: list[Span], texts: Sequence[str], unsure: Sequence[bool], language: Language
) -> list[Span]:
    """Without a number, "I don't drive" and "Rarely" are below the others, and "Always" above."""

    def place(text: str) -> Span:
        terms = terms_in(language.stems(text), language.degrees)
        if any(term.word[:1].isdecimal() for term in terms):
            return None
        if any(term.kind == "negations" for term in terms):
            return 0, 0
        degree = min((term.number for term in terms if term.number), default=0)
        if not degree or len(terms) > 3 or (degree > 0 and terms[-1].kind != "poles"):
            return None
        return at(_RARELY) if degree < 0 else (_OFTEN * degree, math.inf)

    triples = zip(spans, texts, unsure, strict=True)
    return [span or (None if is_unsure else place(text)) for span, text, is_unsure in triples]


def _read(text: str, language: Language) -> _Answer | None:
    terms = list(map(_told, terms_in(language.stems(text.replace("./", "-")), language.amounts)))
    answer = _Answer([term.kind for term in terms])
    if "zero" in answer.kinds:
        return _Answer(["zero"])  # even "never in the last 7 days"
    answer.rest = frozenset(term.word for term in terms if term.word)
    last = None
    for term, following in zip(terms, [*answer.kinds[1:], ""], strict=False):
        if term.kind in ("number", "counts") or (term.kind == "numbers" and following != "number"):
            last = _Number(term.number, is_count=term.kind == "counts")
            answer.numbers.append(last)
        elif term.kind == "multipliers" and last:
            last.multiplier *= term.number
        elif term.kind == "times" and last and not last.unit:
            last.is_count = True
        elif term.kind == "units" and last and not (last.unit or last.is_count):
            last.unit = term.number
        elif term.kind in ("units", "adverbs"):
            answer.periods.append(term.number)
        elif term.kind in ("per", "every"):
            last = None
    return answer if answer.numbers or answer.is_rate else None


def _told(term: Term) -> Term:
    """Digits and signs are the same in every language."""
    if number := _NUMBER.fullmatch(term.word):
        return Term("number", float(f"{re.sub(r'[^0-9]', '', number[1]) or 0}.{number[2] or 0}"))
    return Term(_SIGNS[term.word]) if term.word in _SIGNS else term


def _rate(answer: _Answer, usual_period: float) -> Span:
    """Times a minute, at the least."""
    if not (answer.numbers or answer.periods):
        return 0, 0
    numbers, periods = answer.numbers, answer.periods
    # In "every 2 or 3 months" and "once in 2 weeks", the numbers are the period's.
    if not periods and (timed := [each for each in numbers if each.unit]):
        if "every" in answer.kinds or any(each.is_count for each in numbers):
            periods = [timed[-1].value * timed[-1].unit]
            numbers = [each for each in numbers if each.is_count]
        elif timed[-1].unit != _DAY:
            return None
    times = numbers[0].value if numbers else 1
    nudge = 1.1 if "above" in answer.kinds else 0.9 if "below" in answer.kinds else 1
    rate = nudge * times / (max(periods, default=usual_period) or usual_period)
    return rate, rate


def _range(answer: _Answer, usual_unit: float) -> Span:
    if not answer.numbers:
        return (0, 0) if answer.kinds == ["zero"] else None
    first, last = answer.numbers[0], answer.numbers[-1]
    high = last.value * last.multiplier * (last.unit or usual_unit)
    low = first.value * first.multiplier * (first.unit or last.unit or usual_unit)
    if len(answer.numbers) > 1:
        # In "10-25k" the thousands are of both numbers, but not in "500-2k".
        low *= last.multiplier if first.multiplier == 1 and low * last.multiplier < high else 1
        is_joined = not {"between", "above", "below"}.isdisjoint(answer.kinds)
        return (low, high) if len(answer.numbers) == 2 and is_joined and low < high else None
    if "above" in answer.kinds:
        return low, math.inf
    # "Up to 3", "~3" and "3~" are open at the end where the other number would be.
    if "below" in answer.kinds or answer.kinds[0] == "between":
        return 0 if high > 0 else -math.inf, high
    return (low, math.inf) if answer.kinds[-1] == "between" else (low, high)
