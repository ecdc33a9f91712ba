"""What a column's tally shows: whether its cells are numbers, dates or ids."""

import re
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphclust.table.cells import is_number
from graphclust.table.options import ReadOptions
from graphclust.table.reading import dates
from graphclust.table.reading.numbers import UNIT, ZERO_PADDED, matches
from graphclust.table.reading.raw import Tally, count_distinct

# A column with no more distinct values than this is categorical, whatever they are.
FEW_VALUES = 20
# Whole numbers with this many rows a value are categories.
ROWS_A_CATEGORY = 50
# Ids and free text have at least this many distinct values a filled row.
ID_SHARE = 0.9
# Among numbers or dates, this many other spellings (``n/a``, ``?``) are taken for slips.
FEW_STRAYS = 5

_ID_NAME = re.compile(r"(\b|_)(?i:id)$|[a-z]I[dD]$")


class Evidence:
    """Facts about a column's filled cells, each worked out when first needed."""

    def __init__(self, tally: Tally, options: ReadOptions) -> None:
        self.tally, self.options = tally, options
        self.name, self.distinct = self.tally.name, self.tally.distinct
        self.filled = self.distinct.present(self.options.missing) & (self.tally.counts > 0)
        self.counts = self.tally.counts[self.filled]

    @cached_property
    def texts(self) -> pa.Array:
        texts = self.distinct.texts
        return texts if self.filled.all() else texts.filter(self.filled)

    @cached_property
    def evident_mark(self) -> str | None:
        return self.options.decimal or self.distinct.numbers.evident_mark(self.filled)

    @cached_property
    def mark(self) -> str:
        return self.evident_mark or self.tally.likely_mark

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        return self.distinct.numbers.read(self.mark)[self.filled]

    @cached_property
    def is_stray(self) -> NDArray[np.bool_]:
        return np.isnan(self.numbers)

    @cached_property
    def number_tally(self) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """The distinct numbers, ascending, and their rows."""
        numbers, which = np.unique(self.numbers[~self.is_stray], return_inverse=True)
        return numbers, np.bincount(which, self.counts[~self.is_stray]).astype(np.int64)

    @cached_property
    def has_fractions(self) -> bool:
        return bool((self.numbers - np.floor(self.numbers) > 0).any())

    @cached_property
    def are_numbers(self) -> bool:
        """Whether the cells are numbers but for a few, and not codes such as ``007``."""
        if not _are_few(int(self.is_stray.sum()), len(self.numbers)):
            return False
        if self.has_fractions or pa.types.is_floating(self.distinct.cells.type):
            return True
        return not matches(self.texts, rf"{ZERO_PADDED}|\d{{16}}").any()

    def are_dates(self) -> bool:
        cells = (text.as_py() for text in self.texts)
        strays = (text for text in cells if not dates.read_date(text, "dmy"))
        n_strays = len(list(islice(strays, FEW_STRAYS + 1)))
        return n_strays <= FEW_STRAYS and _are_few(n_strays, len(self.texts))

    def is_id(self) -> bool:
        enough = max(ID_SHARE * self.counts.sum(), FEW_VALUES + 1)
        if len(self.counts) < enough or (self.are_numbers and self.has_fractions):
            return False
        if self.are_numbers and self.are_amounts() and not _ID_NAME.search(self.name):
            return False
        # A time stamp may be an id, but a day is not.
        if not matches(self.texts[:FEW_VALUES], ":").any() and self.are_dates():
            return False
        return bool(count_distinct(self.texts) >= enough)

    def are_amounts(self) -> bool:
        """Whether whole numbers are written as no id is: ``$12`` or ``12.0``."""
        # In pandas, one blank turns a column of ids into floats.
        has_blanks = self.counts.sum() < self.tally.n_rows
        if is_number(self.distinct.cells.type):
            return pa.types.is_floating(self.distinct.cells.type) and not has_blanks
        return bool(matches(self.texts, UNIT if has_blanks else rf"{UNIT}|[.,]00?$").any())

    def is_measured(self) -> bool:
        numbers, counts = self.number_tally
        # The zeros in a column of mostly zeros say nothing about how often the rest repeat.
        rows = counts.sum() - (counts.max() if 2 * counts.max() > counts.sum() else 0)
        is_sparse = bool(rows < ROWS_A_CATEGORY * len(numbers))
        return len(numbers) > FEW_VALUES and (self.has_fractions or is_sparse)


def _are_few(strays: int, spellings: int) -> bool:
    return 2 * strays < spellings and strays <= max(FEW_STRAYS, spellings / 50)
