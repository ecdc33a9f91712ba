"""Finds one language's phrases in an answer, whatever their accents, gender and case."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from graphclust.reading.words import entries_in, folded

# A number, with any marks between its thousands; a word; or a sign that ranges are written with.
_WORD = re.compile(r"\d+(?:[,.' ]\d{3}(?!\d))*(?:[.,]\d+)?|[^\W\d_]+|[-<>≤≥+~/]")
# The other gender's ending, as in "satisfecho/a" and "satisfait(e)".
_OTHER_GENDER = re.compile(r"(?<=[^\W\d]{4})(?:\([^\W\d]{1,3}\)|[/·.][aoe]s?\b)")
_SHORTEST_STEM = 3


class Term(NamedTuple):
    """A known phrase, with the name of its list and its number there, or else a ``word``."""

    kind: str
    number: float = 0
    word: str = ""


Lexicon = dict[tuple[str, ...], Term | None]


@lru_cache(maxsize=1 << 12)
def words_in(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_OTHER_GENDER.sub("", folded(text))))


class Language:
    """One file of words. Each of its lexicons is built when first needed."""

    def __init__(self, sections: dict[str, Any]) -> None:
        self.sections = sections
        self.endings = tuple(map(folded, self.listed("answers", "endings")))
        self.prefixes = tuple(map(folded, self.listed("answers", "prefixes")))

    def listed(self, section: str, name: str) -> Any:
        return entries_in(self.sections.get(section, {}).get(name, ()))

    def stem(self, word: str) -> str:
        if not word.endswith(self.endings):
            return word
        for at in range(max(_SHORTEST_STEM, len(word) - 4), len(word)):
            if word[at:] in self.endings:
                return word[:at]
        return word

    def stems(self, text: str) -> tuple[str, ...]:
        return tuple(map(self.stem, words_in(text)))

    def sections_with(self, word: str) -> list[str]:
        """The sections that may have a word. This spares building most lexicons."""
        start = f" {self.stem(word)}" if len(word) >= _SHORTEST_STEM else f" {word} "
        return [name for name, words in self._words.items() if start in words]

    @cached_property
    def _words(self) -> dict[str, str]:
        phrases = {
            name: [each for each, term in self._terms(name) if term.kind != "fillers"]
            for name in ("degrees", "amounts")
        }
        phrases["ladders"] = [step for steps in self.listed("answers", "ladders") for step in steps]
        joined = {name: folded(" ".join(["", *each, ""])) for name, each in phrases.items()}
        return {name: re.sub("[-|+/]", " ", words) for name, words in joined.items()}

    @cached_property
    def degrees(self) -> Lexicon:
        return self._lexicon(self._terms("degrees"))

    @cached_property
    def amounts(self) -> Lexicon:
        return self._lexicon(self._terms("amounts"))

    @cached_property
    def ladders(self) -> list[Lexicon]:
        return [
            self._lexicon((step, Term("step", at)) for at, step in enumerate(steps))
            for steps in self.listed("answers", "ladders")
        ]

    def _terms(self, section: str) -> Iterator[tuple[str, Term]]:
        for kind, written in self.sections.get(section, {}).items():
            numbered = written if isinstance(written, dict) else {0: written}
            for number, phrases in numbered.items():
                yield "|".join(entries_in(phrases)), Term(kind, float(number))

    def _lexicon(self, terms: Iterable[tuple[str, Term]]) -> Lexicon:
        """The start of a longer phrase is there too, as None, so that a search knows to go on."""
        lexicon: Lexicon = {}
        for phrases, term in terms:
            for phrase in folded(phrases).split("|"):
                stems = tuple(map(self.stem, _WORD.findall(phrase)))
                lexicon[stems] = lexicon.get(stems) or term
                for end in range(1, len(stems)):
                    lexicon.setdefault(stems[:end], None)
        return lexicon


def terms_in(stems: tuple[str, ...], lexicon: Lexicon) -> list[Term]:
    """From left to right, the longest phrase at each place. Fillers are left out."""
    terms, start = [], 0
    while start < len(stems):
        term, end, reach = Term("word", word=stems[start]), start + 1, start + 1
        while reach <= len(stems) and stems[start:reach] in lexicon:
            if known := lexicon[stems[start:reach]]:
                term, end = known, reach
            reach += 1
        if term.kind != "fillers":
            terms.append(term)
        start = end
    return terms
