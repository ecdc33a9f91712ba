"""Numbers as people write them: ``1234.5``, ``1.234,5``, ``1 234``, ``$1,200``, ``(12)``."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

MARKS = (".", ",")
UNIT = "[$€£¥₹%]"
ZERO_PADDED = r"^0\d"
_THOUSANDS = r"^[+\-]?[1-9]\d{0,2}\.\d{3}$"
# As an East Asian keyboard types a number. One that is padded with zeros is a code.
_FULL_WIDTH = (
    "^[-\uff0d]?(\uff10|[\uff11-\uff19][\uff10-\uff19]*)([.,\uff0c\uff0e][\uff10-\uff19]+)*$"
)
_SPACE = r"[ \x{a0}\x{202f}]"


@dataclass(frozen=True)
class Numbers:
    """Cells read with a decimal point and with a decimal comma. NaN where that makes no number."""

    with_point: NDArray[np.float64]
    with_comma: NDArray[np.float64]

    def read(self, mark: str) -> NDArray[np.float64]:
        """Each cell in the way that fits it. ``mark`` settles those that fit both."""
        first, second = self.with_point, self.with_comma
        if first is second:
            return first
        if mark == ",":
            first, second = second, first
        return np.where(np.isnan(first), second, first)

    def evident_mark(self, among: NDArray[np.bool_]) -> str | None:
        """The mark of most of the cells that can be read in only one way."""
        if self.with_point is self.with_comma:
            return None
        lead = np.isnan(self.with_comma[among]).sum() - np.isnan(self.with_point[among]).sum()
        return None if lead == 0 else "." if lead > 0 else ","

    @property
    def is_ambiguous(self) -> NDArray[np.bool_]:
        return np.abs(self.with_point - self.with_comma) > 0


def finite(numbers: pa.Array) -> NDArray[np.float64]:
    floats = numbers.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    # Adding zero turns -0.0 into 0.0.
    return np.where(np.isfinite(floats), floats + 0.0, np.nan)


def parse_numbers(texts: pa.Array) -> Numbers:
    try:
        # Arrow fails only after it has tried every cell, so a few go first.
        finite(texts[:100])
        with_point = finite(texts)
    except pa.ArrowInvalid:
        if not matches(texts, r"^[^a-zA-Z]*[\d\x{ff10}-\x{ff19}]").any():
            none = np.broadcast_to(np.nan, len(texts))  # which takes no memory
            return Numbers(none, none)
        if (is_wide := matches(texts, _FULL_WIDTH)).any():
            texts = pc.if_else(is_wide, pc.utf8_normalize(texts, "NFKC"), texts)
        return Numbers(_parse(texts, "."), _parse(texts, ","))
    # All are written as programs write them, so the slow patterns are not needed.
    points = np.asarray(pc.find_substring(texts, "."))
    with_comma = np.where(points < 0, with_point, np.nan)
    may_be_thousands = (points >= 0) & (np.asarray(pc.binary_length(texts)) == points + 4)
    may_be_thousands[may_be_thousands] = matches(texts.filter(may_be_thousands), _THOUSANDS)
    with_comma[may_be_thousands] = np.round(with_point[may_be_thousands] * 1000)
    return Numbers(with_point, with_comma)


def matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(texts, pattern))


def _parse(texts: pa.Array, mark: str) -> NDArray[np.float64]:
    group = rf"([{',' if mark == '.' else '.'}'’]|{_SPACE})"
    grouped = rf"[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}}"
    fraction = rf"[{mark}]\d+"
    size = rf"((\d+|{grouped})({fraction}|\.)?|{fraction})([eE][+\-]?\d{{1,3}})?"
    amount = rf"({UNIT}{_SPACE}?[\-−]?)?{size}({_SPACE}?{UNIT})?"
    fits = matches(texts, rf"^([+\-−]?{amount}|\({amount}\)|{size}-)$")
    found = pc.replace_substring_regex(texts.filter(fits), r"[−(]", "-")
    found = pc.replace_substring_regex(found, rf"[^\deE\-{mark}]", "")
    found = pc.replace_substring_regex(pc.replace_substring(found, mark, "."), "^--", "-")
    found = pc.replace_substring_regex(found, "^(.+)-$", r"-\1")
    numbers = np.full(len(texts), np.nan)
    numbers[fits] = finite(found)
    return numbers
