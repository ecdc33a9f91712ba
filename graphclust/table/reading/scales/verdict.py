"""Draws the attribute of a column of single answers from the evidence."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from graphclust.errors import InputError, LimitError
from graphclust.table.limits import MAX_VALUES
from graphclust.table.options import ReadOptions
from graphclust.table.reading import dates
from graphclust.table.reading.decisions import Decision, Decisions
from graphclust.table.reading.numbers import MARKS
from graphclust.table.reading.raw import CODE_LENGTH, Tally
from graphclust.table.reading.scales.answers import in_order
from graphclust.table.reading.scales.cuts import cut_into_ranges
from graphclust.table.reading.scales.evidence import FEW_VALUES, Evidence
from graphclust.table.reading.spellings import group_spellings, spell, values_and_supports
from graphclust.table.schema import Attribute, Scale
from graphclust.wording import counted, listing, quoted

# Dates are grouped by the shortest period that gives no more values than this.
MOST_PERIODS = 36
# No scale in words has more answers than this.
MOST_STEPS = 40

_ORDER_WORDS = {"dmy": "day first", "mdy": "month first"}
_AMOUNT = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")


class Verdict(Evidence):
    """Draws a column's attribute from the evidence, and notes what the user should know."""

    # The numbers that were left out as standing for no answer.
    missing_codes: tuple[float, ...] = ()

    def __init__(
        self,
        tally: Tally,
        options: ReadOptions,
        decisions: Decisions,
        missing: NDArray[np.bool_] | None = None,
    ) -> None:
        super().__init__(tally, options, missing)
        self.decisions = decisions
        self.is_label = self.name == options.label
        self.is_as_typed = self.name in options.categorical
        self.is_ordinal = self.name in options.ordinal or tally.hints.scale == "ordinal"
        self.is_category = bool(
            self.is_label or self.is_as_typed or self.is_ordinal or tally.hints.scale
        )

    def attribute(self) -> Attribute:
        if not self.filled.any() and not self.is_label:
            return self.empty()
        if self.name in self.options.numeric:
            attribute = self.numeric()
        elif not self.is_category and self.are_weights():
            self.note(Decision.WEIGHTS)
            attribute = replace(self.numeric(), role="profile")
        elif not self.is_category and self.are_written_in():
            attribute = self.aside()
        elif self.is_category or len(self.counts) <= FEW_VALUES:
            attribute = self.categorical()
        else:
            attribute = self.of_many_values()
        return replace(attribute, missing_codes=self.missing_codes)

    def of_many_values(self) -> Attribute:
        if self.is_id():
            return self.aside()
        if not self.are_numbers or self.date_order or not self.is_measured():
            return self.categorical()
        if self.are_codes():
            self.note(Decision.CODES)
            return self.categorical()
        self.note(Decision.NUMERIC)
        return self.numeric()

    def aside(self) -> Attribute:
        self.note(Decision.ASIDE)
        notation = self.mark if self.are_numbers else ""
        return Attribute(self.name, "text", "ignored", notation=notation)

    def empty(self) -> Attribute:
        """Its one support tells it from other text, as it may be a tick box that nobody ticked."""
        self.note(Decision.EMPTY)
        return Attribute(self.name, "text", "ignored", supports=(0,))

    def note(self, decision: Decision, detail: str = "") -> None:
        self.decisions.add(decision, self.name, detail)

    def numeric(self) -> Attribute:
        if self.is_stray.all():
            raise InputError(
                f"Column {quoted(self.name)} has no numbers. Leave it out of --numeric."
            )
        if self.is_stray.any():
            self.note(Decision.STRAYS, counted(int(self.counts[self.is_stray].sum()), "cell"))
        self.note_ambiguous_mark()
        ranges, supports = cut_into_ranges(*self.number_tally)
        names = tuple(each.words for each in ranges)
        return Attribute(
            self.name, "numeric", "feature", names, supports, ranges, notation=self.mark
        )

    def note_ambiguous_mark(self) -> None:
        ambiguous = self.distinct.numbers.is_ambiguous[self.filled]
        if self.evident_mark is None and ambiguous.any():
            self.note(Decision.UNSURE_MARK, f"took 1{self.mark}234 for a fraction")

    def categorical(self) -> Attribute:
        attribute = Attribute(self.name, "nominal", "label" if self.is_label else "feature")
        if self.date_order and not self.is_as_typed:
            attribute = self.as_dates(attribute)
        elif self.are_numbers:
            attribute = replace(attribute, notation=self.number_notation())
        attribute = self.with_values(attribute)
        is_listed = self.tally.hints.scale == "ordinal"
        # Any two values are in some order, so theirs is looked for only when asked.
        has_steps = 3 - self.is_ordinal <= len(attribute.values) <= MOST_STEPS
        may_be_ordered = has_steps and not (self.is_as_typed or is_listed)
        if may_be_ordered and (values := in_order(attribute.values)):
            if not self.is_ordinal:
                self.note(Decision.ORDERED)
            supports = dict(zip(attribute.values, attribute.supports, strict=True))
            ordered = tuple(supports[value] for value in values)
            return replace(attribute, scale="ordinal", values=tuple(values), supports=ordered)
        return replace(attribute, scale=self.scale_of(attribute))

    def scale_of(self, attribute: Attribute) -> Scale:
        """The scale of a column of categories, which their values show."""
        values = attribute.values
        if len(values) == 1 and attribute.is_feature and attribute.supports[0] < self.tally.n_rows:
            return "set"  # a tick box: one answer, or blank
        if self.is_ordinal:
            if not (self.tally.hints.is_in_order or attribute.notation):
                raise InputError(
                    f"The order of {listing(list(map(quoted, values)), 3)} in column "
                    f"{quoted(self.name)} is not known. Leave it out of --ordinal, or pass an "
                    "ordered pandas Categorical."
                )
            return "ordinal"
        if self.is_as_typed:
            return "nominal"
        if attribute.notation and attribute.notation not in MARKS:
            return "date" if all(map(dates.is_iso, values)) else "nominal"
        is_amount = attribute.notation and all(map(_AMOUNT.fullmatch, values))
        return "ordinal" if is_amount and not self.are_codes() else "nominal"

    def with_values(self, attribute: Attribute) -> Attribute:
        if len(self.counts) > MAX_VALUES and not attribute.period:
            raise LimitError(
                f"Column {quoted(self.name)} has {len(self.counts):,} distinct values or more, "
                f"and the limit is {MAX_VALUES:,}. Leave it out with --ignore."
            )
        spellings = spell(self.distinct, self.filled, attribute)
        ignores_case = self.name in self.options.ignore_case or (
            self.name not in self.options.keep_case
            and any(len(text) > CODE_LENGTH for text in spellings)
        )
        groups = group_spellings(spellings, self.counts.tolist(), ignores_case)
        self.note_letter_case(groups, ignores_case)
        values, supports = values_and_supports(groups, self.tally.hints.is_in_order)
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
                    self.note(Decision.UNSURE_ZEROS)
                    return ""
        if self.evident_mark == "," and not self.options.decimal:
            self.note(Decision.DECIMAL_COMMA)
        self.note_ambiguous_mark()
        return self.mark

    def as_dates(self, attribute: Attribute) -> Attribute:
        """Give the attribute the dates' notation, and a period if they are many."""
        order = self.date_order or ""
        texts = [text for text in self.texts.to_pylist() if dates.read_date(text, order)]
        if order != dates.NUMBERED:
            order = self.options.date_order or dates.evident_order(texts) or dates.EITHER_ORDER
        found = {text: dates.read_date(text, order) or "" for text in texts}
        if not all(found.values()):
            self.note(Decision.UNSURE_ORDER)
            return attribute
        moments = set(found.values())
        if len(moments) <= MOST_PERIODS or self.is_category:
            if any(found[text] != text for text in texts):
                self.note(Decision.DATES, _ORDER_WORDS.get(order, ""))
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
        if n_mixed := sum(len(group) > 1 for group in groups):
            decision = Decision.CASE_MERGED if ignores_case else Decision.CASE_KEPT
            self.note(decision, counted(n_mixed, "word"))


def _period(moments: set[str]) -> str:
    sizes = {name: len({each[:end] for each in moments}) for name, end in dates.PERIODS.items()}
    return next((name for name, size in sizes.items() if size <= MOST_PERIODS), "year")
