"""Text on a slide, and the room that it takes. All lengths are in points.

A slide cannot ask its viewer how text wraps, so this errs on the wide side of Arial.
"""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from xml.sax.saxutils import escape

from graphclust.output.formats import for_xml
from graphclust.wording import shorten

INK, MUTED, RULE, ACCENT = "1F2933", "5F6B78", "DDE2E7", "14708A"
LINE_SPACING = 1.2
# Long enough for any question. A cell may hold a megabyte.
_MAX_CHARACTERS = 400
_BOLD_WIDTH = 1.08


class Words(NamedTuple):
    text: str
    colour: str = INK
    is_bold: bool = False


Paragraph = Sequence[Words]


def own(text: str) -> str:
    """A user's text, on one line."""
    return shorten(text, _MAX_CHARACTERS)


def width_of(paragraph: Paragraph, size: float) -> float:
    """On one line."""
    return sum(_ems(f"{each.text} ") for each in paragraph) * _BOLD_WIDTH * size


def height_of(paragraphs: Sequence[Paragraph], width: float, size: float) -> float:
    return sum(_n_lines(each, width / size) for each in paragraphs) * size * LINE_SPACING


def size_to_fit(paragraphs: Sequence[Paragraph], width: float, height: float, sizes: range) -> int:
    """The first of some sizes at which it fits, or the last."""
    return next((s for s in sizes if height_of(paragraphs, width, s) <= height), sizes[-1])


def as_xml(paragraphs: Sequence[Paragraph], size: float, align: str = "l") -> str:
    """DrawingML. Setting each property through python-pptx is too slow for a large table."""

    def run(words: Words) -> str:
        colour = f'<a:solidFill><a:srgbClr val="{words.colour}"/></a:solidFill>'
        style = f'<a:rPr sz="{size * 100:.0f}" b="{words.is_bold:d}">{colour}</a:rPr>'
        return f"<a:r>{style}<a:t>{escape(for_xml(words.text))}</a:t></a:r>"

    start = f'<a:p><a:pPr algn="{align}"/>'
    end = f'<a:endParaRPr sz="{size * 100:.0f}"/></a:p>'
    return "".join(start + "".join(map(run, each)) + end for each in paragraphs or [[]])


def _n_lines(paragraph: Paragraph, ems: float) -> int:
    n_lines, used = 1, 0.0
    for words in paragraph:
        for word in words.text.split(" "):
            width = _ems(word) * (_BOLD_WIDTH if words.is_bold else 1)
            if used and used + width > ems:
                n_lines, used = n_lines + 1, 0
            more, used = divmod(used + width, ems)  # A word that is too long is broken.
            n_lines, used = n_lines + int(more), used + _ems(" ")
    return n_lines


@lru_cache(maxsize=10_000)
def _ems(word: str) -> float:
    def width(letter: str) -> float:
        if letter in "MWmw%@…—" or unicodedata.east_asian_width(letter) in "WF":
            return 1
        if letter in " ijlftr.,:;'!/()-I":
            return 0.33
        return 0.75 if letter.isupper() else 0.57 if letter.isascii() else 0.65

    return sum(map(width, word))
