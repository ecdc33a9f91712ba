"""Decides what each column is, from its tally alone."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from graphclust.errors import InputError, LimitError
from graphclust.table import dates, ranges
from graphclust.table.decisions import Decision, Decisions, quoted
from graphclust.table.encoded import Attribute
from graphclust.table.evidence import FEW_VALUES, Evidence
from graphclust.table.limits import MAX_VALUES
from graphclust.table.options import ReadOptions
from graphclust.table.raw import CODE_LENGTH, Tally
from graphclust.table.vocabulary import group_spellings, spell, values_and_supports

# Dates are grouped by the shortest period that gives no more values than this.
MOST_PERIODS = 36


def decide(tally: Tally, options: ReadOptions, decisions: Decisions) -> Attribute:
    """A column's role and vocabulary."""
    if tally.name == options.id:
        return Attribute(tally.name, "id")
    if tally.name in options.ignore:
        return Attribute(tally.name, "aside")
    return _Verdict(tally, options, decisions).attribute()


class _Verdict(Evidence):
    """Draws a column's attribute from the evidence, and notes what the user should know."""

    def __init__(self, tally: Tally, options: ReadOptions, decisions: Decisions) -> None:
        super().__init__(tally, options)
        self.decisions = decisions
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
        rows = np.bincount(ranges.range_codes(numbers, cuts), counts).astype(np.int64)
        names = ranges.name_ranges(numbers, cuts)
        supports = tuple(rows.tolist())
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
        elif not self.is_as_typed and self.are_dates():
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
        """Give the attribute the dates' notation, and a period if they are many."""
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


def _period(moments: set[str]) -> str:
    sizes = {name: len({each[:end] for each in moments}) for name, end in dates.PERIODS.items()}
    return next((name for name, size in sizes.items() if size <= MOST_PERIODS), "year")
