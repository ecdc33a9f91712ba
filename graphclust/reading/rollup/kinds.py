"""Guesses what a column of lines holds: facts about the key, orders, dates, amounts or things."""

from enum import Enum
from itertools import chain

import numpy as np

from graphclust.reading.guesses.evidence import FEW_VALUES
from graphclust.reading.numbers import matches
from graphclust.reading.rollup.fields import Field
from graphclust.reading.rollup.lines import Lines, determines
from graphclust.table.columns import MISSING, Codes

ITEM_NAME = r"^{names.item}s?\b"

_ORDER_NAME = r"^(\w+ )?{names.basket}( {names.key_last})?$"
_CODE_NAME = r"\b({names.calendar}|{people.thing}|{people.person}|{names.item})$"
_ADDITIVE_NAME = r"\b({names.additive}|{names.sum})\b"
_YEARS = (1900, 2100)
# A few numbers from here up are codes, such as 200 and 404, unless they are round.
_LEAST_CODE = 100
# Lines that agree are no accident if they would do so less often than this.
_CHANCE = 0.01
# Of the lines that would differ by chance, so many may as slips, or as prices change now and then.
_SLIPS, _MOSTLY = 0.02, 1 / 3
_LINES_SEEN = 200_000


class Kind(Enum):
    FACT = "Each key has one value."
    ORDER = "It names orders."
    DATE = "Its cells are dates."
    TIME = "Its cells are times of day."
    AMOUNT = "Its numbers are amounts, which add up."
    RATE = "Its numbers are prices, rates or levels, which do not add up."
    CODE = "Its numbers are codes or years, which do not add up."
    THING = "It differs between the lines of a key."
    OWN = "Each line has its own."


def kind_of(field: Field, lines: Lines) -> Kind:
    if field.holds_dates and not (field.holds_numbers and is_named_as_order(field)):
        return Kind.DATE
    if not lines.varies(field.name):
        return Kind.FACT
    if field.holds_times:
        return Kind.TIME
    evidence = field.evidence
    is_amount = field.holds_numbers and is_named_as_amount(field)
    if is_named_as_order(field) and not is_amount:
        return Kind.ORDER
    is_amount = is_amount or (field.holds_numbers and evidence.has_fractions)
    if not is_amount and (kind := _within_keys(field, lines)):
        return kind
    if not (field.holds_numbers and (is_amount or evidence.are_numbers)) or _has_words(field):
        return Kind.THING
    return Kind.CODE if _are_codes(field) else amount_or_rate(field, lines)


def is_named_as_order(field: Field) -> bool:
    """A few words under "transaction" are kinds of one, such as sale and refund."""
    has_ids = field.n_cells > FEW_VALUES or matches(field.sample, r"\d").all()
    named = field.evidence.is_named
    return named(_ORDER_NAME) and bool(has_ids or named(r"\b{names.key_last}$"))


def is_named_as_amount(field: Field) -> bool:
    named = field.evidence.is_named
    is_amount = named(_ADDITIVE_NAME) or named(r"\b({names.amount}|{names.rate})\b")
    return is_amount and not named(r"\b{names.key_last}$")


def _within_keys(field: Field, lines: Lines) -> Kind | None:
    """Cells that no two keys share are no things to have in common. They are orders, or lines."""
    codes, n_cells = lines.codes(field.name), field.n_cells
    if n_cells <= FEW_VALUES or field.has_lists or not determines(codes, lines.keys):
        return None
    if np.bincount(codes[codes != MISSING]).max() == 1:
        return Kind.OWN if len(lines.fields) > 2 else None
    # The lines of an order have one date, and a customer's own card or device has many.
    dated = (each for each in lines.fields.values() if each.holds_dates)
    days = next((lines.days(each.name) for each in dated), np.zeros(len(lines)))
    is_one_day = determines(codes, np.nan_to_num(days, nan=MISSING).astype(np.int32))
    return Kind.ORDER if is_one_day and not field.evidence.is_named(ITEM_NAME) else None


def _has_words(field: Field) -> bool:
    """Sizes are 7.5 and XL. Among amounts, a word is a slip."""
    evidence = field.evidence
    is_mixed = evidence.counts[evidence.is_stray].sum() > _SLIPS * evidence.counts.sum()
    return bool(is_mixed and not evidence.is_named(_ADDITIVE_NAME))


def _are_codes(field: Field) -> bool:
    evidence = field.evidence
    if evidence.has_fractions or is_named_as_amount(field):
        return False
    if not evidence.are_numbers or evidence.are_codes() or evidence.is_named(_CODE_NAME):
        return True
    if evidence.may_be_amounts():
        return False
    numbers, counts = evidence.number_tally
    if _YEARS[0] <= numbers[0] and numbers[-1] <= _YEARS[1]:
        return True
    if len(numbers) <= FEW_VALUES and numbers[0] >= _LEAST_CODE and evidence.step % 5:
        return True
    # Codes fill their range evenly, and amounts crowd at its low end.
    middle = np.median(numbers if len(numbers) > FEW_VALUES else np.repeat(numbers, counts))
    return bool(middle - numbers[0] > (numbers[-1] - numbers[0]) / 3)


def amount_or_rate(field: Field, lines: Lines) -> Kind:
    """With no name to go by, a rate is a share, or comes with the product or with the key."""
    evidence = field.evidence
    if evidence.is_named(r"\b{names.rate}\b"):
        is_sum = evidence.is_named(r"\b{names.sum}\b") and not evidence.is_named(r"\bper\b")
        return Kind.AMOUNT if is_sum else Kind.RATE
    if "%" in "".join([field.name, *field.sample.to_pylist()]):
        return Kind.RATE
    if evidence.is_named(_ADDITIVE_NAME):
        return Kind.AMOUNT
    numbers = evidence.number_tally[0]
    is_share = evidence.has_fractions and numbers[0] >= 0 and numbers[-1] <= 1
    things = (lines.codes(each.name) for each in lines.fields.values() if not each.holds_numbers)
    shared = (each for each in things if not determines(each, lines.keys))
    codes = lines.codes(field.name)
    is_fixed = (is_repeated_within(each, codes, _MOSTLY) for each in chain([lines.keys], shared))
    return Kind.RATE if is_share or any(is_fixed) else Kind.AMOUNT


def is_repeated_within(groups: Codes, codes: Codes, leeway: float = _SLIPS) -> bool:
    """Whether the lines of a group have one cell, and so many do that it is no accident.

    ``leeway`` is how many may differ, as a share of those that would by chance.
    """
    groups, codes = groups[:_LINES_SEEN], codes[:_LINES_SEEN]
    is_filled = (groups != MISSING) & (codes != MISSING)
    groups, codes = groups[is_filled], codes[is_filled]
    order = np.argsort(groups, kind="stable")
    is_pair = np.diff(groups[order]) == 0
    n_pairs, n_differing = is_pair.sum(), np.count_nonzero(np.diff(codes[order])[is_pair])
    chance = np.square(np.bincount(codes) / max(len(codes), 1)).sum()
    is_rare = n_differing <= leeway * (1 - chance) * n_pairs
    return bool(is_rare and chance ** (n_pairs - n_differing) < _CHANCE)
