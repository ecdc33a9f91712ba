"""Cells that stand for no answer: ``NA`` and its kin, and codes such as 999."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.progress import notice
from graphclust.reading.numbers import MARKS
from graphclust.reading.raw import Distinct, Tally
from graphclust.reading.words import listed
from graphclust.table.cells import TEXT, is_list
from graphclust.table.schema import Attribute

_CODE = re.compile(r"-?(9*[6-9]|7+|8+|6+)")
_AROUND_PROMPTS = " -–—.…:()[]<>*"
_WHOLE = re.compile(r"-?\d+")
_MOST_WORDS = 1000
_LEAST_CODE = 66
# A code lies this many times the span of the real numbers beyond them.
_FAR = 3


def no_answers(distinct: Distinct, keep: Iterable[str]) -> NDArray[np.bool_]:
    """Which cells are spelled as no answer is."""
    if is_list(distinct.cells.type) or distinct.is_plain:
        return np.zeros(len(distinct.cells), bool)
    known = listed("cells.no_answer")
    spellings = set(known) - {each.casefold() for each in keep}
    found = np.asarray(pc.binary_length(distinct.texts)) <= max(len(w.encode()) for w in known)
    short = pc.utf8_lower(distinct.texts.filter(found))
    found[found] = np.asarray(pc.is_in(short, pa.array(spellings, TEXT)))
    return found


def prompts(distinct: Distinct, keep: Collection[str]) -> NDArray[np.bool_]:
    """Which cells are the first line of a drop-down list. In capitals, SELECT is a statement."""
    if is_list(distinct.cells.type) or distinct.is_plain:
        return np.zeros(len(distinct.cells), bool)
    bare = pc.utf8_lower(pc.utf8_trim(distinct.texts, _AROUND_PROMPTS))
    found = np.array(pc.is_in(bare, pa.array(listed("cells.prompts"), TEXT)))
    found[found] = [not (each.isupper() or each in keep) for each in distinct.words[found]]
    return found


def is_answer_among(text: str, others: set[str]) -> bool:
    """Whether such a cell is a value, as NA is among countries. All are in lower case."""
    if text == "-":
        return any(each.strip("+-/") == "" for each in others)
    if text == ".":
        return not all(re.fullmatch(r"[-+\d.,e]+", each) for each in others)
    if text != "na":
        return False
    codes = {each for each in others if len(each) == 2 and each.isalpha()}
    are_codes = len(codes) > 1 and 4 * sum(len(each) <= 2 for each in others) >= 3 * len(others)
    has_regions = not others.isdisjoint(listed("cells.regions"))
    return has_regions or (are_codes and not codes.issubset(listed("cells.short_answers")))


def is_code(text: str) -> bool:
    """Whether a cell is spelled as a code for no answer is: -1, -9, 98 or 999."""
    return text == "-1" or (_CODE.fullmatch(text) is not None and _is_code(float(text)))


def codes_among_words(texts: list[str]) -> set[str]:
    """Codes such as -99, unless other cells show that they are numbers like any other."""
    codes = set(filter(is_code, texts))
    if not codes or len(codes) == len(texts):
        return set()
    others = [text for text in texts if text not in codes]
    if any(re.match(r"-\d", text) for text in others):
        return set()
    if any(map(re.compile(r"\d").search, others)):
        return {code for code in codes if code.startswith("-") and code != "-1"}
    return codes


def shared_codes(tally: Tally, attribute: Attribute, codes: Collection[str]) -> set[str]:
    """Those of other columns' codes that lie outside this column's numbers, or among its words."""
    if attribute.role not in ("feature", "profile") or attribute.scale == "date":
        return set()
    if attribute.notation not in MARKS:
        is_short = len(attribute.values) <= _MOST_WORDS
        numerals = set(filter(_WHOLE.fullmatch, attribute.values if is_short else ()))
        return numerals if numerals.issubset(codes) else set()
    is_filled = tally.distinct.present(attribute.missing) & (tally.counts > 0)
    numbers = tally.distinct.numbers.read(attribute.notation)[is_filled]
    is_coded = np.isin(numbers, list(map(float, codes)))
    if not is_coded.any():
        return set()
    others = numbers[~is_coded & ~np.isnan(numbers)]
    least, greatest = others.min(initial=np.inf), others.max(initial=-np.inf)

    def is_outside(code: float) -> bool:
        if code > 0:
            return bool(code - greatest > (greatest - least) / 4)
        # -1, 0, 1 is a scale.
        return bool(least >= 0 and not (code == -1 and least == 0 and greatest == 1))

    return {code for code in codes if float(code) in numbers and is_outside(float(code))}


def past_the_scale(values: Sequence[str], supports: Sequence[int]) -> tuple[str, ...]:
    """The 9, or 8 and 9, after a scale such as 1 to 5. A count thins out before such a gap."""
    n_steps = len(values) - (2 if values[-2:] == ("8", "9") else 1)
    first = int(values[0] == "1")
    steps = tuple(map(str, range(first, first + n_steps)))
    if values[-1] != "9" or n_steps < 2 or tuple(values[:n_steps]) != steps:
        return ()
    has_gap = int(values[n_steps]) - int(steps[-1]) > 1
    is_well_used = supports[n_steps - 1] >= max(5, sum(supports) / 50)
    # 0, 1, 8 and 9 in even shares are the two ends of one scale.
    is_apart = n_steps > 3 or 3 * sum(supports[n_steps:]) < sum(supports)
    return tuple(values[n_steps:]) if has_gap and is_well_used and is_apart else ()


def may_have_codes(numbers: NDArray[np.float64]) -> bool:
    """A code would be the least number or the greatest."""
    return is_code(f"{np.nanmin(numbers):.16g}") or _is_code(np.nanmax(numbers))


def _is_code(number: float) -> bool:
    is_extreme = number.is_integer() and not 0 <= number < _LEAST_CODE
    return is_extreme and _CODE.fullmatch(f"{number:.0f}") is not None


def missing_codes(numbers: NDArray[np.float64], counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """Those of some ascending distinct numbers that are codes for no answer, such as 999 or -9."""

    def count_codes(end: NDArray[np.float64]) -> int:
        return len(list(takewhile(_is_code, end)))

    n_low = count_codes(numbers[numbers < 0])
    # -1 beside a scale that starts at 1. Beside 1 alone, it may be its opposite.
    if numbers[n_low : n_low + 3].tolist() == [-1, 1, 2]:
        rest = missing_codes(numbers[n_low + 1 :], counts[n_low + 1 :])
        return np.concatenate([numbers[: n_low + 1], rest])
    n_high = count_codes(numbers[numbers >= _LEAST_CODE][::-1])
    core = numbers[n_low : len(numbers) - n_high]
    if not len(core):
        return core
    # A real 88 or 99 is close to the rest, and then part of it.
    low, high = n_low, len(numbers) - n_high
    while high < len(numbers) and not _is_far(numbers[high], numbers[low:high]):
        high += 1
    # Among prices such as 19 and 49, 999 is one more.
    if len(core) > 1 and np.mean(core % 10 == 9) > 0.5:
        high = len(numbers)
    if core[0] >= 0 and low:
        step = np.median(np.diff(core)) if len(core) > 1 else 1
        is_repeated = numbers[low - 1] <= -_LEAST_CODE and counts[:low].sum() > 1
        if is_repeated or core[0] - numbers[low - 1] > 5 * step:
            return np.concatenate([numbers[:low], numbers[high:]])
    while low and not _is_far(numbers[low - 1], numbers[low:high]):
        low -= 1
    return np.concatenate([numbers[:low], numbers[high:]])


def _is_far(number: float, others: NDArray[np.float64]) -> bool:
    gap = max(number - others[-1], others[0] - number)
    return bool(len(others) > 1 and gap > _FAR * (others[-1] - others[0]))


def report_blanks(schema: Sequence[Attribute], n_rows: int) -> None:
    """An option that is not ticked is an answer, so sets do not count."""
    answered = [sum(each.supports) for each in schema if each.is_feature and not each.is_set]
    if blanks := len(answered) * n_rows - sum(answered):
        verb = "is" if blanks == 1 else "are"
        notice(f"{blanks:,} of {len(answered) * n_rows:,} cells {verb} blank or missing.")
