"""How far a row is like the rows below it, which tells a header from data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from graphclust.reading.guesses.answers import is_off_scale
from graphclust.reading.words import listed

Row = Sequence[str]
Grid = Sequence[Row]

_NUMERAL = re.compile(r"[-+]?[$€£]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?%?")
_CELLS_COMPARED = 60
_UNKNOWN = {"", "?", *listed("cells.no_answer")}


@dataclass(frozen=True)
class Likeness:
    """Counts of a row's cells. A cell over ids, free text or a tick box shows nothing.

    Nor does one such as "Refused", which a single respondent may give.

    Attributes
    ----------
    compared : its first filled cells, which the other counts are of.
    recurring : found again in their column.
    shaped : new, but a number, date or code like most below.
    over_numbers : text above numbers or dates.
    over_answers : new, in a column of a few answers.
    """

    compared: int
    recurring: int
    shaped: int
    over_numbers: int
    over_answers: int

    @property
    def alike(self) -> int:
        return self.recurring + self.shaped

    @property
    def unlike(self) -> int:
        return self.over_numbers + self.over_answers

    @property
    def is_data(self) -> bool:
        return self.alike > self.unlike

    @property
    def is_foreign(self) -> bool:
        return self.unlike > 2 and not self.alike


def likeness(row: Row, below: Grid) -> Likeness:
    # Files that were joined end to end repeat their header, which must not pass for data.
    others = [other for other in below if other != row or len(row) == 1]
    if 4 * (len(below) - len(others)) > len(below) > 8:
        others = list(below)
    cells = [(at, cell) for at, cell in enumerate(row) if cell][:_CELLS_COMPARED]
    found = Counter(
        _verdict(cell.casefold(), [other[at].casefold() for other in others if at < len(other)])
        for at, cell in cells
    )
    counts = (found[name] for name in ("recurring", "shaped", "over_numbers", "over_answers"))
    return Likeness(len(cells), *counts)


def is_numeral(text: str) -> bool:
    return _NUMERAL.fullmatch(text) is not None


def _verdict(cell: str, column: list[str]) -> str:
    cells = Counter(each for each in column if each not in _UNKNOWN)
    if cell in _UNKNOWN or not cells:
        return ""
    if cell in cells:
        is_tick_box = len(cells) == 1 and cells.total() < len(column)
        return "" if is_tick_box else "recurring"
    if is_off_scale(cell):
        return ""
    shape, n_alike = Counter(map(_shape, cells.elements())).most_common(1)[0]
    is_closed = 3 * len(cells) <= cells.total()
    if "9" in shape and 10 * n_alike >= 9 * cells.total():
        if _shape(cell) == shape:
            # Q1 above the answers Q2 and Q3 says no more than any other new answer.
            return "over_answers" if is_closed and shape != "9" else "shaped"
        if not re.search("[a-z]{2}", shape) and not is_numeral(cell):
            return "over_numbers"
    return "over_answers" if is_closed else ""


def _shape(text: str) -> str:
    return "9" if is_numeral(text) else re.sub(r"\d+", "9", text)
