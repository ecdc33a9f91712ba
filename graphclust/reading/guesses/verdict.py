"""Draws the attribute of a column of single answers from the evidence, and says why."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.errors import LimitError
from graphclust.reading import dates
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.guesses import keys, missing
from graphclust.reading.guesses.answers import Order, find_order, is_off_scale
from graphclust.reading.guesses.cuts import cut_into_ranges
from graphclust.reading.guesses.evidence import FEW_VALUES, Evidence
from graphclust.reading.numbers import MARKS
from graphclust.reading.raw import CODE_LENGTH, Tally
from graphclust.reading.spellings import Spellings, spelled
from graphclust.reading.survey_tools import WHY_WEIGHTS
from graphclust.reading.words import yes_or_no
from graphclust.table.cells import TEXT, as_text
from graphclust.table.codebook import Entry, Scale
from graphclust.table.columns import MISSING
from graphclust.table.limits import MAX_VALUES
from graphclust.table.options import ReadOptions
from graphclust.table.schema import Attribute
from graphclust.wording import counted, quoted

# Dates are grouped by the shortest period that gives no more values than this.
MOST_PERIODS = 36
# No scale in words has more answers than this.
MOST_STEPS = 40

# A column's first cells show whether NA is one of its codes.
_SAMPLED_CELLS = 1000
_ORDER_WORDS = {"dmy": "day first", "mdy": "month first"}
_MOST_ONE_OFFS = 20_000
_STOPS = ".,;!。"
_AMOUNT = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")


class Verdict(Evidence):
    """Follows the entry where it speaks, guesses the rest, and notes what the user should know."""

    def __init__(
        self,
        tally: Tally,
        entry: Entry,
        options: ReadOptions,
        decisions: Decisions | None = None,
        left_out: NDArray[np.bool_] | None = None,
    ) -> None:
        super().__init__(tally, entry, options, left_out)
        self.decisions = decisions or Decisions()
        self.is_as_typed = entry.scale == "nominal"
        self.is_ordinal = (entry.scale or tally.hints.scale) == "ordinal"
        self.is_category = bool(
            entry.role == "label" or entry.scale in ("nominal", "ordinal") or tally.hints.scale
        )
        self._remarks: list[str] = []

    def without(self, cells: NDArray[np.bool_]) -> "Verdict":
        return Verdict(self.tally, self.entry, self.options, self.decisions, ~self.filled | cells)

    def without_no_answers(self) -> "Verdict":
        found = missing.no_answers(self.distinct, self.kept) & self.filled
        if len(self.distinct.cells) <= _SAMPLED_CELLS and self.entry.role != "label":
            found |= missing.prompts(self.distinct, self.kept) & self.filled
        if not found.any():
            return self
        texts = self.distinct.texts
        others = set(pc.utf8_lower(texts.filter(self.filled & ~found)[:_SAMPLED_CELLS]).to_pylist())
        spellings = set(texts.filter(found).to_pylist())
        absent = {text for text in spellings if not missing.is_answer_among(text.lower(), others)}
        for text in absent:
            self.decisions.add(Decision.NO_ANSWER, text)
        return self.without(np.asarray(pc.is_in(texts, pa.array(absent, TEXT))))

    def without_codes(self) -> "Verdict":
        """Leave out numbers such as 999, unless the numbers are only names."""
        are_names = self.entry.role == "label" or self.is_as_typed or self.tally.hints.scale
        if are_names or len(self.counts) < 2:
            return self
        codes = {text: float(text) for text in self.codes_for_no_answer()}
        self.overruled |= codes.keys() & self.kept
        codes = {text: code for text, code in codes.items() if text not in self.kept}
        if not codes:
            return self
        for text in codes:
            self.decisions.add(Decision.NO_ANSWER, text, f"in {quoted(self.name)}")
        verdict = self.without(np.isin(self.distinct.numbers.read(self.mark), [*codes.values()]))
        verdict.overruled = self.overruled
        return verdict

    def codes_for_no_answer(self) -> set[str]:
        if not self.are_numbers:
            is_short = len(self.counts) <= keys.MANY_VALUES
            return missing.codes_among_words(self.texts.to_pylist()) if is_short else set()
        if not missing.may_have_codes(self.numbers) or self.are_keys():
            return set()
        return {f"{code:.0f}" for code in missing.missing_codes(*self.number_tally)}

    def attribute(self) -> Attribute:
        entry, may_set_aside = self.entry, not (self.is_category or self.entry.is_spoken_for)
        if not self.filled.any() and entry.role != "label":
            return self.empty()
        if entry.scale == "numeric":
            attribute = self.numeric()
        elif entry.scale == "date":
            attribute = self.only_dates()
        elif may_set_aside and self.are_weights():
            self.note(Decision.WEIGHTS)
            attribute = replace(self.numeric(), role="profile")
            attribute = attribute.because(WHY_WEIGHTS)
        elif may_set_aside and self.are_written_in():
            return self.aside("Few rows fill it in, each in its own way, as beside “Other”.")
        elif may_set_aside and self.is_free_text():
            return self.aside("People wrote it each in their own way, as free text.")
        elif self.is_category or len(self.counts) <= FEW_VALUES:
            attribute = self.categorical()
        elif may_set_aside and self.is_id():
            return self.nearly_unique()
        else:
            attribute = self.of_many_values()
        if may_set_aside and attribute.scale == "nominal" and attribute.notation in ("", *MARKS):
            attribute = self.as_key_if_one(attribute)
        elif may_set_aside and attribute.scale == "date" and self.are_time_stamps():
            self.note(Decision.TIME_STAMPS, remark="They run with the file, as time stamps do.")
            attribute = replace(attribute, role="profile")
        if entry.scale:
            attribute = replace(attribute, why="")
        if entry.is_spoken_for:
            attribute = attribute.because(f"Set by {entry.origin}.")
        return self.finished(attribute)

    def as_key_if_one(self, attribute: Attribute) -> Attribute:
        why = self.why_rare() if attribute.is_set else self.why_key
        if not why:
            return attribute
        self.decisions.forget(self.name, Decision.CODES)
        self.note(Decision.KEYS)
        return replace(attribute, role="key", why=why)

    def without_final_stops(self, attribute: Attribute) -> Attribute:
        """Read ``phone.`` as ``phone`` where both occur, unless the user has listed the first."""
        if not attribute.ignores_case or len(attribute.values) > _SAMPLED_CELLS:
            return attribute
        stopped = [v for v in attribute.values if v.endswith(tuple(_STOPS)) and v not in self.kept]
        found = attribute.codes_of([each.rstrip(_STOPS) for each in stopped], MISSING)
        recodes = {v: attribute.values[at] for v, at in zip(stopped, found, strict=True) if at >= 0}
        if not recodes:
            return attribute
        supports = attribute.supports_by_value
        for value, target in recodes.items():
            supports[target] += supports.pop(value)
        self.note(Decision.STOPS, remark="Joined values that differ only in a final stop.")
        return replace(
            attribute,
            values=(*supports,),
            supports=(*supports.values(),),
            recodes=(*recodes.items(),),
        )

    def nearly_unique(self) -> Attribute:
        """Ids, unless some cells are shared, as one device is by a ring of accounts."""
        why = "Nearly every cell differs, as ids and free text do."
        is_shared = self.tally.counts >= keys.MIN_SHARERS
        if self.date_order or len(self.counts) > MAX_VALUES or not (is_shared & self.filled).any():
            return self.aside(why)
        verdict = self
        # CLICK judges a value by how many there are, so one-offs stay unless they are a burden.
        is_slight = self.tally.counts[is_shared & self.filled].sum() < self.counts.sum() / 50
        if is_slight or len(self.counts) > _MOST_ONE_OFFS:
            verdict = self.without(~is_shared)
            why += f" Only those that {keys.MIN_SHARERS} rows or more share are values."
        attribute = verdict.with_values(Attribute(self.name, "nominal", "key", is_personal=True))
        self.note(Decision.KEYS)
        return self.finished(attribute.because(why))

    def finished(self, attribute: Attribute) -> Attribute:
        """Add the cells that are missing or kept, and what else was decided on the way."""
        is_missing = ~self.filled & ~self.distinct.is_blank & (self.tally.counts > 0)
        if attribute.ranges:
            is_missing[self.filled] = self.is_stray
        cells = self.distinct.cells.filter(is_missing) if is_missing.any() else pa.array([], TEXT)
        texts = tuple(sorted({each.strip() for each in as_text(cells).to_pylist()}))
        recodes = {each: each for each in self.overruled} | dict(attribute.recodes)
        attribute = replace(attribute, missing=texts, recodes=tuple(sorted(recodes.items())))
        if n_missing := int(self.tally.counts[is_missing].sum()):
            self._remarks.append(f"Took {counted(n_missing, 'filled cell')} for missing.")
        return attribute.because(" ".join(self._remarks))

    def of_many_values(self) -> Attribute:
        if not self.are_numbers or self.date_order or not (self.is_counter or self.is_measured()):
            return self.categorical()
        if self.are_codes():
            self.note(Decision.CODES)
            return self.categorical()
        self.note(Decision.NUMERIC)
        return self.numeric().because(f"It has {len(self.number_tally[0]):,} different numbers.")

    def aside(self, why: str) -> Attribute:
        self.note(Decision.ASIDE)
        notation = self.mark if self.are_numbers else ""
        return Attribute(self.name, "text", "ignored", notation=notation, why=why)

    def empty(self) -> Attribute:
        """Its one support tells it from other text, as it may be a tick box that nobody ticked."""
        self.note(Decision.EMPTY)
        return Attribute(self.name, "text", "ignored", supports=(0,), why="It is empty.")

    def note(self, decision: Decision, detail: str = "", remark: str = "") -> None:
        """``detail`` goes in the notice, and ``remark`` among the column's reasons."""
        self.decisions.add(decision, self.name, detail)
        self._remarks += [remark] if remark else []

    def numeric(self) -> Attribute:
        if self.is_stray.all():
            raise self.entry.refusal(f"Column {quoted(self.name)} has no numbers.")
        if self.is_stray.any():
            self.note(Decision.STRAYS, counted(int(self.counts[self.is_stray].sum()), "cell"))
        self.note_ambiguous_mark()
        ranges, supports = cut_into_ranges(*self.number_tally)
        names = tuple(each.words for each in ranges)
        attribute = Attribute(self.name, "numeric", "feature", names, supports, ranges)
        return replace(attribute, notation=self.mark, recodes=self.entry.recodes)

    def note_ambiguous_mark(self) -> None:
        if self.evident_mark is None and self.distinct.numbers.is_ambiguous[self.filled].any():
            said = f"1{self.mark}234 for a fraction"
            self.note(Decision.UNSURE_MARK, f"took {said}", f"Took a number such as {said}.")

    def only_dates(self) -> Attribute:
        """The cells that are no dates are missing."""
        order = self.likely_order
        is_date = np.array([bool(dates.read_date(text, order)) for text in self.distinct.words])
        if not (is_date & self.filled).any():
            raise self.entry.refusal(f"Column {quoted(self.name)} has no dates.")
        attribute = self.without(~is_date).as_dates(Attribute(self.name, "date"), order)
        if not attribute.notation:
            raise self.entry.refusal(
                f"Day and month are ambiguous in column {quoted(self.name)}. Give --date-order."
            )
        if (is_stray := self.filled & ~is_date).any():
            self.note(Decision.STRAYS, counted(int(self.tally.counts[is_stray].sum()), "cell"))
        self.filled = self.filled & is_date
        self.counts = self.tally.counts[self.filled]
        return self.with_values(attribute)

    def categorical(self) -> Attribute:
        role = self.entry.role if self.entry.role == "label" else "feature"
        attribute = Attribute(self.name, "nominal", role)
        if self.date_order and not self.is_as_typed:
            attribute = self.as_dates(attribute, self.date_order)
        elif self.are_numbers:
            attribute = replace(attribute, notation=self.number_notation())
        attribute = self.with_values(attribute)
        if not (attribute.notation or self.is_category or self.why_key):
            attribute = self.without_final_stops(attribute)
        # Any two values are in some order, so theirs is looked for only when asked.
        has_steps = 3 - self.is_ordinal <= len(attribute.values) <= MOST_STEPS
        may_be_ordered = has_steps and not (self.is_as_typed or self.tally.hints.scale == "ordinal")
        may_be_ordered = may_be_ordered and (self.is_ordinal or not self.are_codes())
        if may_be_ordered and (order := find_order(attribute.values, attribute.supports)):
            if not self.is_ordinal:
                self.note(Decision.ORDERED)
            if order.odd:
                self.note(Decision.ODD, remark="An answer that fits no step is off the scale.")
            return in_this_order(attribute, order).because("Its answers lie on a known scale.")
        scale, why = self.scale_of(attribute)
        off_scale = self.off_its_scale(attribute) if scale == "ordinal" else ()
        return replace(attribute, scale=scale, off_scale=off_scale, why=why)

    def off_its_scale(self, attribute: Attribute) -> tuple[str, ...]:
        """Of values that are in their order already."""
        is_open = attribute.is_feature and not self.tally.hints.scale
        if is_open and (codes := missing.past_the_scale(attribute.values, attribute.supports)):
            self.note(Decision.ODD, remark=f"{codes[-1]} lies past the end of its scale.")
            return codes
        return tuple(filter(is_off_scale, attribute.values))

    def scale_of(self, attribute: Attribute) -> tuple[Scale, str]:
        """The scale of a column of categories, which their values show, and why."""
        values, notation = attribute.values, attribute.notation
        is_tick_box = len(values) == 1 and attribute.supports[0] < self.tally.n_rows
        is_tick_box = is_tick_box and yes_or_no(values[0].casefold()) is not False
        if is_tick_box and attribute.is_feature and (self.entry.is_option or not self.entry.scale):
            return "set", "It has one answer or none, as a tick box does."
        if self.is_ordinal and (self.tally.hints.is_in_order or notation):
            return "ordinal", "The source gives the order of its values."
        if notation and not self.is_as_typed:
            if notation not in MARKS and all(map(dates.is_iso, values)):
                return "date", "Its cells are dates."
            if notation in MARKS and all(map(_AMOUNT.fullmatch, values)):
                if self.are_codes():
                    return "nominal", "Its numbers are named or spread as codes are."
                return (
                    "ordinal",
                    f"It has {counted(len(values), 'number')}, each a step of a scale.",
                )
        return "nominal", f"It has {counted(len(values), 'value')}, in no known order."

    def with_values(self, attribute: Attribute) -> Attribute:
        if len(self.counts) > MAX_VALUES and not (attribute.period or attribute.is_set):
            raise LimitError(
                f"Column {quoted(self.name)} has {len(self.counts):,} distinct values or more, "
                f"and the limit is {MAX_VALUES:,}. Leave it out with --ignore."
            )
        texts = spelled(self.distinct, self.filled, attribute)
        are_words = (pc.max(pc.utf8_length(texts)).as_py() or 0) > CODE_LENGTH
        ignores_case = are_words if self.entry.ignores_case is None else self.entry.ignores_case
        spellings = Spellings(texts, self.counts, ignores_case)
        if self.entry.ignores_case is None:
            is_joined = ignores_case or self.are_numbers
            joined = spellings if is_joined else Spellings(texts, self.counts, True)
            self.note_letter_case(joined.n_mixed, ignores_case)
        values, supports = spellings.values_and_supports(self.tally.hints.is_in_order)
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
                    self.note(Decision.UNSURE_ZEROS, remark="Trailing zeros set some apart.")
                    return ""
        if self.evident_mark == "," and not self.options.decimal:
            self.note(Decision.DECIMAL_COMMA, remark="The comma is the decimal mark.")
        self.note_ambiguous_mark()
        return self.mark

    def as_dates(self, attribute: Attribute, order: str) -> Attribute:
        """Give the attribute the dates' notation, and a period if they are many."""
        texts = [text for text in dates.one_a_day(self.texts) if dates.read_date(text, order)]
        if order not in (dates.NUMBERED, dates.CLOCK):
            order = self.options.date_order or dates.evident_order(texts) or dates.EITHER_ORDER
        found = {text: dates.read_date(text, order) or "" for text in texts}
        if not all(found.values()):
            self.note(Decision.UNSURE_ORDER, remark="As dates, day and month are ambiguous.")
            return attribute
        moments = set(found.values())
        if len(moments) <= MOST_PERIODS or self.is_category:
            if any(found[text] != text for text in texts):
                self.note(Decision.DATES, _ORDER_WORDS.get(order, ""))
            return replace(attribute, notation=order)
        period = dates.period_for(moments, MOST_PERIODS)
        self.note(Decision.PERIODS, f"by {period}", f"They are many, so grouped by {period}.")
        return replace(attribute, notation=order, period=period)

    def note_letter_case(self, n_mixed: int, ignores_case: bool) -> None:
        if n_mixed:
            decision = Decision.CASE_MERGED if ignores_case else Decision.CASE_KEPT
            done, words = "Joined" if ignores_case else "Kept apart", counted(n_mixed, "word")
            self.note(decision, words, f"{done} the letter cases of {words}.")


def in_this_order(attribute: Attribute, order: Order) -> Attribute:
    supports = tuple(map(attribute.supports_by_value.__getitem__, order.values))
    return replace(
        attribute,
        scale="ordinal",
        values=order.values,
        supports=supports,
        off_scale=order.off_scale,
    )
