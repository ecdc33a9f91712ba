"""Tells cells that list options from those that only have a comma, as ``Yes, very rude`` has."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain, islice, pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphclust.reading.raw import Distinct
from graphclust.reading.sets import SEPARATORS, separators_in, without_list_marks
from graphclust.table.cells import is_list

_SAMPLED_CELLS = 5000
# Of the items in cells that have several, this share must be seen in another place too.
_FREE_SHARE = 0.7
# A column's marks are looked for in this many cells, and the commonest few are tried.
_SCANNED_CELLS = 500
_MOST_MARKS = 4
# A space or a slash must be in more different cells than this, to be tried.
_FEWEST_PHRASES = 3
_SIGN = re.compile(r"\W")
_COMMAS = ",\uff0c、،"
_NO_MARKS = "'\"#%*?@\\\r"
# Brackets, quotes and currencies, by their Unicode categories.
_NO_MARK_KINDS = ("Ps", "Pe", "Pi", "Pf", "Sc")


def marks_in(distinct: Distinct) -> list[str]:
    """The characters that may stand between options, the likeliest first."""
    usual = separators_in(distinct)
    if is_list(distinct.cells.type) or distinct.is_plain:
        return usual
    texts = distinct.texts[:_SCANNED_CELLS].to_pylist()
    uses = Counter(chain.from_iterable(set(_SIGN.findall(text)) for text in texts))
    others = (
        mark
        for mark, n_cells in uses.most_common()
        if n_cells > (_FEWEST_PHRASES if is_also_in_phrases(mark) else 1)
        if mark not in (*SEPARATORS, *_NO_MARKS)
        and not unicodedata.category(mark).startswith(("M", *_NO_MARK_KINDS))
    )
    return sorted([*usual, *islice(others, _MOST_MARKS)], key=_likelihood)


def _likelihood(mark: str) -> int:
    """Lowest for a mark that the words of an option are least likely to hold."""
    if mark in _COMMAS:
        return 1
    return 0 if not is_also_in_phrases(mark) else 3 if mark == " " else 2


def is_also_in_phrases(mark: str) -> bool:
    """Whether a mark more often joins the words of one answer, as a space or a slash does."""
    if mark.isascii():
        return mark not in f"{SEPARATORS}\n\t"
    return unicodedata.category(mark) in ("Pd", "Zs")


@dataclass(frozen=True)
class Listing:
    """A column's commonest cells, split at one mark. ``compounds`` are options that hold it."""

    cells: list[list[str]]
    compounds: set[str]
    separator: str

    @classmethod
    def of(cls, texts: pa.Array, counts: NDArray[np.int64], separator: str) -> "Listing":
        commonest = np.argsort(-counts, kind="stable")[
            : _SCANNED_CELLS if is_also_in_phrases(separator) else _SAMPLED_CELLS
        ]
        sample = without_list_marks(texts.take(commonest)).to_pylist()
        cells = [[piece for piece in text.split(separator) if piece.strip()] for text in sample]
        cells = _rejoined(cells) if separator == "," else cells
        compounds = {item.strip() for cell in cells for item in cell if separator in item}
        keys = dict.fromkeys(tuple(item.strip().casefold() for item in cell) for cell in cells)
        return cls(list(map(list, keys)), compounds, separator)

    def is_of_options(self) -> bool:
        """An option turns up alone, or in several places. A city or a surname keeps its place."""
        if is_also_in_phrases(self.separator) and not self._are_no_phrases():
            return False
        places = defaultdict(set)
        for cell in self.cells:
            for place, item in enumerate(cell):
                places[item].add(place if len(cell) > 1 else None)
        several = [cell for cell in self.cells if len(cell) > 1]
        # In a ranking, every cell has all the items.
        if len(set(map(frozenset, several))) < 2:
            return False
        items = list(chain.from_iterable(several))
        is_uneven = len(set(map(len, self.cells))) > 1 or len(places) <= len(self.cells) / 2
        n_free = sum(len(places[item]) > 1 for item in items)
        return is_uneven and n_free >= _FREE_SHARE * len(items)

    def _are_no_phrases(self) -> bool:
        """Options make more combinations than they are, never twice in one, and in any place.

        The words of "medium rare" make few, and "data" never ends a job's title. Single words,
        such as the points of a compass, must also come in threes.
        """
        items = list(chain.from_iterable(self.cells))
        are_phrases = 2 * sum(" " in item for item in items) > len(items)
        at_both_ends = {cell[0] for cell in self.cells if cell} & {c[-1] for c in self.cells if c}
        return (
            len(self.cells) > len(set(items)) + 2
            and len({len(cell) for cell in self.cells}) > (1 if are_phrases else 2)
            and sum(len(set(cell)) < len(cell) for cell in self.cells) <= len(self.cells) / 50
            and sum(item in at_both_ends for item in items) >= _FREE_SHARE * len(items)
        )

    def is_of_names(self) -> bool:
        """Whether cells list names, as of a paper's authors. Most are rare, but some recur."""
        lengths = Counter(min(len(cell), 3) for cell in self.cells)
        if is_also_in_phrases(self.separator) or min(lengths[2], lengths[3]) < len(self.cells) / 20:
            return False
        uses = Counter(chain.from_iterable(self.cells))
        firsts = {cell[0] for cell in self.cells if cell}
        later = [item for cell in self.cells for item in cell[1:]]
        are_short = sum(len(i.split()) <= 4 and not i.isdecimal() for i in uses) > 0.9 * len(uses)
        # A town's country never comes first, but another paper's author may.
        return are_short and sum(item in firsts for item in later) > len(later) / 10


def _rejoined(cells: list[list[str]]) -> list[list[str]]:
    """Put the pieces of an option with a comma together again."""
    before, after, uses = defaultdict(set), defaultdict(set), Counter[str]()
    for cell in cells:
        keys = [piece.strip().casefold() for piece in cell]
        uses.update(keys)
        for left, right in pairwise(["", *keys, ""]):
            after[left].add(right)
            before[right].add(left)
    # The pieces after which only their own endings come: "Yes", before "at home" or "at work".
    openings = {
        left
        for left, rights in after.items()
        if left and uses[left] > 1 and all(each and before[each] == {left} for each in rights)
    }
    # Qualtrics puts no space after its commas, and so those with one are the options' own.
    is_spaced = Counter(piece[0] == " " for cell in cells for piece in cell[1:])
    has_bare_commas = is_spaced[False] > is_spaced[True] / 4

    def rejoin(cell: list[str]) -> list[str]:
        items = cell[:1]
        for left, right in pairwise(cell):
            is_open = re.search(r"\([^)]*$", items[-1]) or left.strip().casefold() in openings
            if is_open or (has_bare_commas and right[0] == " "):
                items[-1] += f",{right}"
            else:
                items.append(right)
        return items

    return list(map(rejoin, cells))
