"""Degrees of a word and its opposite: ``very unlikely``, ``pas du tout d'accord``, ``不太满意``.

A plain word lies at 4, and its opposite at -4. What strengthens, weakens or negates it may stand
before it or after it. The word itself need not be known, as long as the answers share it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from graphclust.reading.scales import Span, at, is_about, topic_of
from graphclust.reading.words.lexicon import Language, Term, terms_in

_PLAIN = 4
_NOT_VERY = -2
_SLIGHTLY = 1
_WHOLLY = 7


@dataclass(frozen=True)
class _Answer:
    """``poles`` are the places of its known words, and ``rest`` has its unknown ones."""

    kinds: frozenset[str]
    strength: float
    poles: tuple[float, ...]
    rest: frozenset[str]

    @property
    def is_graded(self) -> bool:
        return not self.kinds.isdisjoint(("poles", "strengths"))


def on_degrees(texts: Sequence[str], unsure: Sequence[bool], language: Language) -> list[Span]:
    """``unsure`` marks such as "Don't know", which is a step only among "Know well" and its kin."""
    terms = [terms_in(language.stems(text), language.degrees) for text in texts]
    words = {term.word for each in terms for term in each}
    answers = [
        _answer([t for term in each for t in _split(term, words, language)]) for each in terms
    ]
    sure = [each for each, is_unsure in zip(answers, unsure, strict=True) if not is_unsure]
    sides = [each for each in sure if "middle" not in each.kinds]
    topic = topic_of([each.rest for each in sides])
    if opposite := _opposite(sides, topic):
        # Which end is the high one is not known, so every column gets the same.
        opposite, topic = sorted([opposite, topic], key=sorted) if topic else (opposite, topic)
        answers = [
            replace(each, poles=(-_PLAIN,), rest=topic) if each.rest == opposite else each
            for each in answers
        ]
    fits = [_fits(each, topic, is_unsure) for each, is_unsure in zip(answers, unsure, strict=True)]
    steps = [each for each, does in zip(answers, fits, strict=True) if does]
    # "Yes" and "no", or "employed" and "unemployed", are two kinds and not a scale.
    if not (any(each.is_graded for each in steps) or (topic and len(steps) > 2)):
        return []
    places = iter(_places(steps))
    return [at(next(places)) if does else None for does in fits]


def _opposite(answers: list[_Answer], topic: frozenset[str]) -> frozenset[str]:
    """A second word that has the same degrees as the first: "very liberal", "very conservative"."""
    other = topic_of([each.rest for each in answers if each.rest != topic])
    first, second = ({a.strength for a in answers if a.rest == rest} for rest in (topic, other))
    is_mirror = len(first & second) > 1 and not (topic and is_about(other, topic))
    is_unknown = not any(each.poles for each in answers if each.rest == other)
    is_one_sided = all(min((a.strength, *a.poles)) > 0 for a in answers if a.rest in (topic, other))
    return other if is_mirror and is_unknown and is_one_sided else frozenset()


def _split(term: Term, words: set[str], language: Language) -> list[Term]:
    """``unhappy`` as the opposite of ``happy``, if that is known or is in another answer."""
    for prefix in language.prefixes if term.word.startswith(language.prefixes) else ():
        if term.word.startswith(prefix) and len(stem := term.word.removeprefix(prefix)) > 2:
            known = language.degrees.get((stem,))
            if known and known.kind == "poles" and known.number > 0:
                return [Term("poles", -max(known.number, _PLAIN))]
            if stem in words:
                return [Term("opposite", -_PLAIN), Term("word", word=stem)]
    return [term]


def _answer(terms: list[Term]) -> _Answer:
    return _Answer(
        frozenset(term.kind for term in terms),
        _strength(terms),
        tuple(term.number for term in terms if term.kind in ("poles", "opposite")),
        frozenset(term.word for term in terms if term.word.isalnum()),
    )


def _strength(terms: list[Term]) -> float:
    kinds = [term.kind for term in terms]
    numbers = [term.number for term in terms if term.kind == "strengths"]
    strength = _PLAIN * math.prod(abs(number) / _PLAIN for number in numbers)
    if _SLIGHTLY in numbers and strength > _SLIGHTLY:
        strength = _SLIGHTLY / strength  # very slightly
    # Two negatives are one, as in "not at all".
    if min(numbers, default=0) < 0:
        return -strength
    if "negations" not in kinds:
        return strength
    if strength <= _PLAIN:
        return -strength
    # "Not very" is weak, where "very not" and "not agree, wholly" are strong.
    between = kinds[kinds.index("negations") : kinds.index("strengths")]
    is_afterthought = strength >= _WHOLLY and "poles" in between
    return _NOT_VERY if between and not is_afterthought else -strength


def _fits(answer: _Answer, topic: frozenset[str], is_unsure: bool) -> bool:
    if "middle" in answer.kinds:
        return True
    if len(set(answer.poles)) > 1:
        return False
    if topic and answer.rest == topic:
        return True
    if is_unsure:
        return "poles" in answer.kinds and answer.rest == topic
    if answer.is_graded:
        return is_about(answer.rest, topic)
    return answer.rest <= topic and bool(answer.rest or answer.kinds & {"yes", "negations"})


def _places(steps: list[_Answer]) -> list[float]:
    sides = [each for each in steps if "middle" not in each.kinds]
    highs = {each.strength for each in sides if min(each.poles, default=_PLAIN) > 0}
    lows = {each.strength for each in sides if min(each.poles, default=_PLAIN) < 0}
    if min(lows, default=0) < 0 and not any(each.poles > (0,) for each in sides):
        # From "not at all difficult" to "very difficult", the negative word is the topic.
        steps = [replace(each, poles=tuple(map(abs, each.poles))) for each in steps]
    elif _NOT_VERY in highs & lows:
        # "Poco de acuerdo" beside "poco en desacuerdo" is "slightly".
        steps = [replace(s, strength=_SLIGHTLY) if s.strength == _NOT_VERY else s for s in steps]
    places = list(map(_place, steps))
    # On a scale that starts at "not at all", "slightly" comes before the middle.
    if _SLIGHTLY in places and not lows and sum(place < 0 for place in places) <= 1:
        return [place or _SLIGHTLY + 0.5 for place in places]
    return places


def _place(answer: _Answer) -> float:
    pole = answer.poles[0] if answer.poles else _PLAIN
    if "middle" in answer.kinds:
        return pole / 8 if len(answer.poles) == 1 and "opposite" not in answer.kinds else 0
    if answer.strength < 0 and abs(pole) > _WHOLLY:
        # "I don't ever" is never, but "not always" is not.
        return pole if pole < 0 else _SLIGHTLY
    if answer.strength == -_PLAIN and pole < 0:
        return _SLIGHTLY  # not bad
    return pole * answer.strength / _PLAIN
