"""Decides what each column is, from its tally alone."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.errors import InputError, LimitError
from graphclust.table import dates, ranges
from graphclust.table.cells import is_number
from graphclust.table.decisions import Decision, Decisions, quoted
from graphclust.table.encoded import Attribute
from graphclust.table.limits import MAX_VALUES
from graphclust.table.numbers import UNIT, ZERO_PADDED, matches
from graphclust.table.options import ReadOptions
from graphclust.table.raw import CODE_LENGTH, Tally
from graphclust.table.vocabulary import group_spellings, spell, values_and_supports

# A column with no more distinct values than this is categorical, whatever they are.
FEW_VALUES = 20
# Whole numbers with this many rows a value are categories.
ROWS_A_CATEGORY = 50
# Ids and free text have at least this many distinct values a filled row.
ID_SHARE = 0.9
# Among numbers or dates, this many other spellings (``n/a``, ``?``) are taken for slips.
FEW_STRAYS = 5
# Dates are grouped by the shortest period that gives no more values than this.
MOST_PERIODS = 36

_ID_NAME = re.compile(r"(\b|_)(?i:id)$|[a-z]I[dD]$")


def decide(tally: Tally, options: ReadOptions, decisions: Decisions) -> Attribute:
    """A column's role and vocabulary."""
    if tally.name == options.id:
        return Attribute(tally.name, "id")
    if tally.name in options.ignore:
        return Attribute(tally.name, "aside")
    return _Evidence(tally, options, decisions).attribute()


@dataclass
class _Evidence:
    """What a column's filled cells say about it."""

    tally: Tally
    options: ReadOptions
    decisions: Decisions

    def __post_init__(self) -> None:
        self.name, self.distinct = self.tally.name, self.tally.distinct
        self.filled = self.distinct.present(self.options.missing) & (self.tally.counts > 0)
        self.counts = self.tally.counts[self.filled]
        self.is_label = self.name == self.options.label
        self.is_as_typed = self.name in self.options.categorical
        self.is_category = self.is_label or self.is_as_typed or self.tally.is_category

    def attribute(self) -> Attribute:
        if not self.filled.any() and not self.is_label:
            self.note(Decision.EMPTY)
            return Attribute(self.name, "aside")
        if self.name in self.options.numeric:
            return self.numeric()
        if self.is_category or len(self.counts) <= FEW_VALUES:
            return self.categorical()
        if self.is_id():
            self.note(Decision.ASIDE)
            return Attribute(self.name, "aside", notation=self.mark if self.are_numbers else "")
        if self.are_numbers and self.is_measured():
            self.note(Decision.NUMERIC)
            return self.numeric()
        return self.categorical()

    def note(self, decision: Decision, detail: str = "") -> None:
        self.decisions.add(decision, self.name, detail)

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

    def is_id(self) -> bool:
        enough = max(ID_SHARE * self.counts.sum(), FEW_VALUES + 1)
        if len(self.counts) < enough or (self.are_numbers and self.has_fractions):
            return False
        if self.are_numbers and self.are_amounts() and not _ID_NAME.search(self.name):
            return False
        return bool(len(pc.unique(self.texts)) >= enough)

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

    def numeric(self) -> Attribute:
        if self.is_stray.any():
            stray = quoted(pc.min(self.texts.filter(self.is_stray)).as_py())
            if self.is_stray.all():
                raise InputError(
                    f"Column {quoted(self.name)} has no numbers, only cells such as {stray}. "
                    "Leave it out of --numeric."
                )
            self.note(Decision.STRAYS, f"{self.counts[self.is_stray].sum():,} such as {stray}")
        self.note_ambiguous_mark()
        numbers, counts = self.number_tally
        cuts = ranges.choose_cuts(numbers, counts)
        supports = np.bincount(ranges.range_codes(numbers, cuts), counts).astype(np.int64)
        names = ranges.name_ranges(numbers, cuts)
        supports = tuple(supports.tolist())
        return Attribute(self.name, "numeric", names, supports, cuts, notation=self.mark)

    def note_ambiguous_mark(self) -> None:
        ambiguous = self.distinct.numbers.is_ambiguous[self.filled]
        if self.evident_mark is None and ambiguous.any():
            first = int(ambiguous.argmax())
            text = self.texts[first].as_py()
            self.note(Decision.UNSURE_MARK, f"read {text} as {self.numbers[first]:g}")

    def categorical(self) -> Attribute:
        attribute = Attribute(self.name, "label" if self.is_label else "categorical")
        if self.are_numbers:
            attribute = replace(attribute, notation=self.number_notation())
        elif not self.is_as_typed:
            attribute = self.as_dates(attribute)
        if len(self.counts) > MAX_VALUES and not attribute.period:
            raise LimitError(
                f"Column {quoted(self.name)} has {len(self.counts):,} distinct values, and the "
                f"limit is {MAX_VALUES:,}. Leave it out with --ignore."
            )
        spellings = spell(self.distinct, self.filled, attribute)
        ignores_case = self.name in self.options.ignore_case or (
            self.name not in self.options.keep_case
            and any(len(text) > CODE_LENGTH for text in spellings)
        )
        groups = group_spellings(spellings, self.counts.tolist(), ignores_case)
        self.note_letter_case(groups, ignores_case)
        values, supports = values_and_supports(groups)
        return replace(attribute, values=values, supports=supports, ignores_case=ignores_case)

    def number_notation(self) -> str:
        """The decimal mark, or nothing where numbers that are categories must stay as typed."""
        if self.distinct.is_plain:
            return "."
        texts: list[str] = self.texts.to_pylist()
        if self.is_as_typed and any("," in text for text in texts):
            return ""
        if self.has_fractions:
            # As versions, 1.1 and 1.10 differ.
            seen: dict[float, str] = {}
            for text, number in sorted(zip(texts, self.numbers.tolist(), strict=True)):
                other = seen.setdefault(number, text)
                if number % 1 > 0 and re.fullmatch(f"{re.escape(other)}0+", text):
                    self.note(Decision.UNSURE_ZEROS, f"{other} and {text}")
                    return ""
        if self.evident_mark == "," and not self.options.decimal:
            self.note(Decision.DECIMAL_COMMA)
        self.note_ambiguous_mark()
        return self.mark

    def as_dates(self, attribute: Attribute) -> Attribute:
        """Give the attribute a notation, and a period if it needs one, where cells are dates."""
        cells = (text.as_py() for text in self.texts)
        strays = (text for text in cells if not dates.read_date(text, "dmy"))
        n_strays = len(list(islice(strays, FEW_STRAYS + 1)))
        if n_strays > FEW_STRAYS or not _are_few(n_strays, len(self.texts)):
            return attribute
        texts = [text for text in self.texts.to_pylist() if dates.read_date(text, "dmy")]
        order = self.options.date_order or dates.evident_order(texts) or dates.EITHER_ORDER
        found = {text: dates.read_date(text, order) or "" for text in texts}
        if ambiguous := [text for text in texts if not found[text]]:
            self.note(Decision.UNSURE_ORDER, min(ambiguous))
            return attribute
        moments = set(found.values())
        if len(moments) <= MOST_PERIODS or self.is_category:
            if respelled := [text for text in texts if found[text] != text]:
                self.note(Decision.DATES, f"{min(respelled)} is {found[min(respelled)]}")
            return replace(attribute, notation=order)
        period = _period(moments)
        self.note(Decision.PERIODS, f"by {period}")
        return replace(attribute, notation=order, period=period)

    def note_letter_case(self, groups: list[dict[str, int]], ignores_case: bool) -> None:
        if self.name in (*self.options.keep_case, *self.options.ignore_case):
            return
        if not ignores_case and not self.are_numbers:
            spellings = [text for group in groups for text in group]
            groups = group_spellings(spellings, [1] * len(spellings), True)
        if mixed := [sorted(group)[:2] for group in groups if len(group) > 1]:
            decision = Decision.CASE_MERGED if ignores_case else Decision.CASE_KEPT
            self.note(decision, " and ".join(map(quoted, min(mixed))))


def _are_few(strays: int, spellings: int) -> bool:
    return 2 * strays < spellings and strays <= max(FEW_STRAYS, spellings / 50)


def _period(moments: set[str]) -> str:
    sizes = {name: len({each[:end] for each in moments}) for name, end in dates.PERIODS.items()}
    return next((name for name, size in sizes.items() if size <= MOST_PERIODS), "year")
