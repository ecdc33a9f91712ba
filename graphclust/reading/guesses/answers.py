"""The order of answers in words: agreement, frequency, ratings, and ranges such as ``18–29``.

A column is tried in one language at a time, so that one language's words do no harm in another.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, compress, pairwise, product
from typing import NamedTuple

from graphclust.reading.scales import Span, at
from graphclust.reading.scales.amounts import on_amounts
from graphclust.reading.scales.degrees import on_degrees
from graphclust.reading.words import folded, is_one_of, languages
from graphclust.reading.words.lexicon import Language, Lexicon, terms_in, words_in

# An answer that fits no step is off the scale if there are this many steps, or if it is this rare.
_SURE_STEPS = 4
_RARE = 0.1
_HIGHEST_STEP = 100
# A cell may be a megabyte long, and its start shows its step.
_LETTERS_READ = 200

_NUMBERED = re.compile(
    r"[(\[]?(?P<number>[-+]?\d+)(?:(?:[-.=:,、()\] ]+|(?=[a-z]{5}))(?P<words>[^\W\d]\D*))?"
)
_NUMBERED_LAST = re.compile(r"(?P<words>[^\W\d]\D*?)[-.=:(\[ ]*(?P<number>\d+)[)\]]?")
_LETTER = re.compile(r"^\(?[a-h](?:[)、]|\.(?![a-z]\.)| -) ?")
_CLAUSE_END = re.compile(r"[(\[;|。、]|[,.:](?!\d)|(?<!\d) [-/] |/(?=[^\W\d]{4})")


class Order(NamedTuple):
    """``steps`` run from least to most. ``odd`` are those off the scale for no known reason."""

    steps: tuple[str, ...]
    off_scale: tuple[str, ...] = ()
    odd: tuple[str, ...] = ()

    @property
    def values(self) -> tuple[str, ...]:
        return self.steps + self.off_scale


@lru_cache(maxsize=1 << 12)
def is_off_scale(value: str) -> bool:
    """Whether an answer is such as "Don't know", which is neither high nor low."""
    words = re.findall(r"[^\W\d_]+|^\?$", folded(value[:_LETTERS_READ]))
    return is_one_of("answers.off_scale", " ".join(words))


def find_order(values: Sequence[str], supports: Sequence[int] | None = None) -> Order | None:
    """The scale that leaves the fewest answers odd. ``supports`` are the rows of each value."""
    order = _best_order(tuple(values))
    if not (order and order.odd):
        return order
    rows = dict(zip(values, supports or [1] * len(values), strict=True))
    is_rare = sum(rows[each] for each in order.odd) <= _RARE * sum(rows.values())
    return order if is_rare or (len(order.odd) == 1 and len(order.steps) >= _SURE_STEPS) else None


@lru_cache(maxsize=1 << 10)
def _best_order(values: tuple[str, ...]) -> Order | None:
    best = None
    for spans in _placings(values):
        order = _order(values, spans) if spans else None
        if order and (not best or len(order.odd) < len(best.odd)):
            best = order
        if best and not best.odd:
            break
    return best


def _placings(values: Sequence[str]) -> Iterator[list[Span]]:
    texts = [folded(value[:_LETTERS_READ]).strip() for value in values]
    if not any(re.search(r"[^-+\d.,]|\d[-+]", text) for text in texts):
        return
    unsure = list(map(is_off_scale, values))
    yield _by_numbers(texts, unsure)
    half = (len(texts) - sum(unsure)) / 2
    wordings = [(each, _count_known(each)) for each in _wordings(texts)]
    for (wording, known), language in product(wordings, _languages()):
        for ladder in language.ladders if known[language, "ladders"] > half else ():
            yield [_on_ladder(text, ladder, language) for text in wording]
        # A plain word and its opposite need not be known.
        if known[language, "degrees"] > max(half - 2, 0):
            yield on_degrees(wording, unsure, language)
    for wording, known in wordings:
        n_numbered = sum(any(map(str.isdecimal, text)) for text in wording)
        for language in _languages():
            # Ranges in digits and signs need no language, so the first reads them.
            is_tried = known[language, "amounts"] or language is _languages()[0]
            if is_tried and n_numbered + known[language, "amounts"] > half:
                yield on_amounts(wording, unsure, language)


def _count_known(texts: list[str]) -> Counter[tuple[Language, str]]:
    """How many texts may have a word of each section of each language."""
    known = Counter[tuple[Language, str]]()
    for text in texts:
        # A single letter is a word in most languages, and says something only beside numbers.
        words = words_in(text)
        is_numbered = sum(word[0].isdecimal() for word in words) > 1 or text[1:].isdecimal()
        words = tuple(w for w in words if is_numbered or len(w) > 1 or not w.isascii())
        known.update({*chain(*map(_known, words))})
    return known


@cache
def _languages() -> list[Language]:
    return list(map(Language, languages().values()))


@lru_cache(maxsize=1 << 14)
def _known(word: str) -> list[tuple[Language, str]]:
    if not word.isalpha():
        return []
    return [(each, section) for each in _languages() for section in each.sections_with(word)]


def _wordings(texts: list[str]) -> Iterator[list[str]]:
    """The answers, and then their parts: either half of ``Often (weekly)`` may give the order."""
    if sum(bool(_LETTER.match(text)) for text in texts) > len(texts) / 2:
        texts = [_LETTER.sub("", text) for text in texts]
    yield texts
    clauses = [[*filter(words_in, _CLAUSE_END.split(text))] or [text] for text in texts]
    if any(len(each) > 1 for each in clauses):
        yield [each[0] for each in clauses]
        yield [each[min(1, len(each) - 1)] for each in clauses]


def _order(values: Sequence[str], spans: list[Span]) -> Order | None:
    """The order, unless two steps overlap or too few answers have a place."""
    if 2 * sum(map(bool, spans)) < sum(not is_off_scale(each) for each in values):
        return None
    placed = sorted((span, value) for span, value in zip(spans, values, strict=True) if span)
    sure = [(span, value) for span, value in placed if not is_off_scale(value)]
    # "Not sure" is a step only as the middle of two even halves.
    balance = sum((span[0] > 0) - (span[0] < 0) for span, _ in sure)
    taken = {span for span, _ in sure} | ({(0, 0)} if balance else set())
    placed = [each for each in placed if each in sure or each[0] not in taken]
    places = sorted({span for span, _ in placed})
    # Two wordings may share a step, where enough others show that this is a scale.
    n_ties = len({words_in(value[:_LETTERS_READ]) for _, value in placed}) - len(places)
    if len(places) < max(2, _SURE_STEPS * (n_ties > 0), 2 * n_ties):
        return None
    if not all(_comes_before(*pair) for pair in pairwise(places)):
        return None
    steps = tuple(value for _, value in placed)
    others = tuple(value for value in values if value not in steps)
    odd = tuple(value for value in others if not is_off_scale(value))
    return Order(steps, others, odd) if not odd or len(steps) > max(len(odd), 2) else None


def _comes_before(one: tuple[float, float], other: tuple[float, float]) -> bool:
    """Open ranges may overlap: ``up to 2``, ``up to 5``, ``5-10``, ``over 8``."""
    is_open = one[0] == other[0] == 0 or (one[0] < other[0] and other[1] == math.inf)
    return one[1] <= other[0] or is_open


def _by_numbers(texts: list[str], unsure: list[bool]) -> list[Span]:
    """``1 - Poor``, ``2``, ``Good 3``. If all have words, most of those must make a scale."""
    found = [_NUMBERED.fullmatch(text) or _NUMBERED_LAST.fullmatch(text) for text in texts]
    found = [None if is_unsure else each for each, is_unsure in zip(found, unsure, strict=True)]
    steps = sorted((int(each["number"]), each["words"] or "") for each in found if each)
    numbers, words = [number for number, _ in steps], [words for _, words in steps]
    # Large numbers are codes, unless they are round.
    if len(steps) < 2 or any(number > _HIGHEST_STEP and number % 10 for number in numbers):
        return []
    # "Village 1" and "village 2" are names. "5" and "more than 5" are ranges.
    named = list(filter(None, words))
    if len(set(named)) < len(named) or len(set(numbers)) < len(numbers):
        return []
    is_scale = follows_scale(words) if all(words) else len(steps) > 2
    return [at(int(each["number"])) if each else None for each in found] if is_scale else []


def follows_scale(labels: Sequence[str]) -> bool:
    """Whether labels, in the order of their codes, run along a known scale in either direction.

    Those that are not known may lie between the others, as their codes place them.
    """
    is_sure = [not is_off_scale(each) for each in labels]
    n_sure = sum(is_sure)
    for spans in _placings(labels):
        places = [span for span in compress(spans, is_sure) if span]
        is_most = len(set(places)) > max(n_sure / 2, min(2, n_sure - 1))
        if is_most and sorted(places) in (places, places[::-1]):
            return True
    return False


def _on_ladder(text: str, ladder: Lexicon, language: Language) -> Span:
    """The step that an answer names, or the middle of several, unless other words change it."""
    terms = terms_in(language.stems(text), ladder)
    steps = {term.number for term in terms if term.kind == "step"}
    if not steps:
        return None
    rest = terms_in(tuple(term.word for term in terms if term.word), language.degrees)
    is_changed = any(term.kind in ("negations", "strengths") for term in rest)
    return None if is_changed else at(1 + sum(steps) / len(steps))
