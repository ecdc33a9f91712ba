"""One column of order lines: its distinct cells as numbers, days or hours."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.arrays import Flags, Floats
from graphclust.errors import InputError
from graphclust.reading import dates
from graphclust.reading.guesses.verdict import Verdict
from graphclust.reading.numbers import MARKS, matches
from graphclust.reading.raw import Distinct, RawColumn, raw_column
from graphclust.table.cells import TEXT, is_list, is_number
from graphclust.table.codebook import Entry
from graphclust.table.columns import MISSING, Codes, recode
from graphclust.table.limits import MAX_VALUES
from graphclust.table.options import ReadOptions
from graphclust.wording import quoted

# This many of a column's distinct cells show what kind of thing it holds.
_SAMPLED_CELLS = 200


@dataclass(eq=False)
class Field:
    """Arrays have an entry for each distinct cell.

    ``earlier`` is the notation that a run read it with, which settles what its cells do not.
    """

    raw: RawColumn
    options: ReadOptions
    earlier: str = ""

    @property
    def name(self) -> str:
        return self.raw.name

    @cached_property
    def evidence(self) -> Verdict:
        verdict = Verdict(self.raw.tally(), Entry(self.name), self.options)
        return verdict if self.has_lists else verdict.without_no_answers()

    @property
    def n_cells(self) -> int:
        return len(self.evidence.counts)

    @property
    def has_lists(self) -> bool:
        return is_list(self.raw.distinct.cells.type)

    @cached_property
    def sample(self) -> pa.Array:
        """Filled cells from all over the column, as text."""
        filled = np.flatnonzero(self.evidence.filled & (not self.has_lists))
        some = filled[:: 1 + len(filled) // _SAMPLED_CELLS]
        return Distinct(self.raw.distinct.cells.take(some)).texts

    @cached_property
    def codes(self) -> Codes:
        """Each line's cell, or -1. Cells that read the same are one."""
        distinct, mapping = self.raw.distinct, np.arange(len(self.raw.distinct.cells))
        # A column of millions of cells may list one twice.
        if len(mapping) > 2 * MAX_VALUES or not (
            self.has_lists
            or is_number(distinct.cells.type)
            or distinct.texts.equals(distinct.cells)
        ):
            mapping = first_of_each(distinct.texts)
        mapping = np.where(self.evidence.filled, mapping, MISSING).astype(self.raw.codes.dtype)
        return recode(self.raw.codes, mapping)

    @cached_property
    def holds_numbers(self) -> bool:
        """Whether most cells are numbers. A sample spares parsing millions of ids."""
        numbers = Distinct(self.sample).numbers.read(".")
        return bool(2 * np.count_nonzero(~np.isnan(numbers)) > len(numbers))

    @cached_property
    def mark(self) -> str:
        earlier = self.earlier if self.earlier in MARKS else None
        return self.evidence.evident_mark or earlier or self.evidence.mark

    @property
    def is_mark_unsure(self) -> bool:
        is_ambiguous = self.raw.distinct.numbers.is_ambiguous[self.evidence.filled].any()
        return bool(is_ambiguous and not (self.evidence.evident_mark or self.earlier))

    @cached_property
    def numbers(self) -> Floats:
        return np.where(self.evidence.filled, self.raw.distinct.numbers.read(self.mark), np.nan)

    @cached_property
    def holds_dates(self) -> bool:
        texts = self.sample.to_pylist()
        # 20240131 is a date under any name. A spreadsheet's 45322 could be anything.
        may_be_numbered = self.evidence.is_named(r"\b{names.date}\b")
        may_be_numbered |= bool(matches(self.sample, r"^(19|20)\d\d[01]\d[0-3]\d$").all())
        orders = ("dmy", dates.NUMBERED) if may_be_numbered else ("dmy",)
        found = [any(dates.read_date(text, order) for order in orders) for text in texts]
        return 2 * sum(found) > len(found) and not self.holds_times

    @cached_property
    def holds_times(self) -> bool:
        """Whether it has times of day, and no dates."""
        found = list(map(dates.read_clock, self.sample.to_pylist()))
        return 2 * sum(map(bool, found)) > len(found)

    @cached_property
    def _day_texts(self) -> RawColumn:
        texts = pc.if_else(self.evidence.filled, self.raw.distinct.texts, pa.scalar("", TEXT))
        return raw_column(self.name, dates.without_times(texts))

    @cached_property
    def date_order(self) -> str:
        earlier = self.earlier if self.earlier in ("dmy", "mdy") else dates.EITHER_ORDER
        evident = dates.evident_order(self._day_texts.distinct.words)
        return self.options.date_order or evident or earlier

    @cached_property
    def days(self) -> Floats:
        """Days as `date.toordinal` counts them. NaN for a cell that is no date."""
        days = [self._day_of(text) for text in self._day_texts.distinct.words]
        return np.array(days, np.float64)[self._day_texts.codes]

    def _day_of(self, text: str) -> float:
        day = dates.read_date(text, self.date_order) or dates.read_date(text, dates.NUMBERED)
        if not day and dates.read_date(text, "dmy"):
            raise InputError(
                f"Day and month are ambiguous in column {quoted(self.name)}. "
                "Give --date-order dmy or mdy."
            )
        return date.fromisoformat(f"{day}-01"[:10]).toordinal() if day else np.nan

    @property
    def hours(self) -> "Field":
        """The column with each time of day as its hour."""
        clocks = (dates.read_clock(text) or "" for text in self.raw.distinct.words)
        hours = raw_column(self.name, pa.array([dates.period_of(c, dates.HOUR) for c in clocks]))
        return Field(replace(hours, codes=recode(self.codes, hours.codes)), self.options)

    def strays(self, read: Floats) -> Flags:
        """The filled cells of which a reading, as numbers or as days, makes nothing."""
        return self.evidence.filled & np.isnan(read)


def first_of_each(texts: pa.Array) -> NDArray[np.intp]:
    """For each text, the place of the first that equals it."""
    return np.asarray(pc.index_in(texts, texts), np.intp)


def compacted(raw: RawColumn) -> RawColumn:
    """Without the distinct cells that no row holds."""
    used = np.flatnonzero(raw.tally().counts)
    codes = np.full(len(raw.distinct.cells) + 1, MISSING, raw.codes.dtype)
    codes[used] = np.arange(len(used))
    distinct = replace(raw.distinct, cells=raw.distinct.cells.take(used))
    return replace(raw, distinct=distinct, codes=codes[raw.codes])
