"""Where each of a column's answers lies on a scale. One module a kind of scale."""

from collections import Counter
from collections.abc import Sequence

# Where an answer lies, from and to. None if it is not on this scale.
Span = tuple[float, float] | None

# An answer may have this many words that the others lack, as "I strongly agree with it" has.
_MOST_EXTRA_WORDS = 2


def at(place: float | None) -> Span:
    return None if place is None else (place, place)


def topic_of(rests: Sequence[frozenset[str]]) -> frozenset[str]:
    """Of the words that are left of each answer, those that it shares with most others."""
    counts = Counter(rests)
    return max(counts, key=lambda rest: (counts[rest], -len(rest)), default=frozenset())


def is_about(rest: frozenset[str], topic: frozenset[str]) -> bool:
    return rest <= topic or (rest > topic and len(rest - topic) <= _MOST_EXTRA_WORDS)
