"""Tells cells that list options from those that only have a comma, as ``Yes, very rude`` has."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphclust.reading.sets import without_list_marks

_SAMPLED_CELLS = 5000
# Of the items in cells that have several, this share must be seen in another place too.
_FREE_SHARE = 0.7


@dataclass(frozen=True)
class Listing:
    """A column's commonest cells, split at one mark. ``compounds`` are options that hold it."""

    cells: list[list[str]]
    compounds: set[str]

    @classmethod
    def of(cls, texts: pa.Array, counts: NDArray[np.int64], separator: str) -> "Listing":
        commonest = np.argsort(-counts, kind="stable")[:_SAMPLED_CELLS]
        sample = without_list_marks(texts.take(commonest)).to_pylist()
        cells = [[piece for piece in text.split(separator) if piece.strip()] for text in sample]
        cells = _rejoined(cells) if separator == "," else cells
        compounds = {item.strip() for cell in cells for item in cell if separator in item}
        keys = dict.fromkeys(tuple(item.strip().casefold() for item in cell) for cell in cells)
        return cls(list(map(list, keys)), compounds)

    def is_of_options(self) -> bool:
        """An option turns up alone, or in several places. A city or a surname keeps its place."""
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
