"""The ranges that a numeric column is cut into, and their names."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from graphclust.wording import number_words

# The quantiles that a run keeps of each numeric column. A tail lies between the two at either end.
TAILS = (0.005, 0.07, 0.93, 0.995)
# Two amounts with a sign or a word between them. The first may repeat what surrounds the second.
_BAND = re.compile(
    r"(?P<before>[^\w\s]*)(?P<low>\d[\d,.]*)(?P<unit>\w*)(?P<joint> ?[-–—~] ?| \w+ )"
    r"(?P=before)?(?P<high>\d[\d,.]*)(?P<after>\D*)"
)


@dataclass(frozen=True)
class Range:
    """The numbers from ``low`` up to, but not including, ``high``. Either may be infinite.

    ``only`` is the number in it, if the column has just one there. ``is_whole`` says that the
    column has no fractions, so that a name can end on the last number inside.
    """

    low: float
    high: float
    only: float | None = None
    is_whole: bool = False

    @property
    def words(self) -> str:
        """``under 30``, ``30–39``, ``40 or more``, or its one number."""
        return self.words_through(self) if self.only is None else number_words(self.only)

    def words_through(self, last: "Range") -> str:
        """The name of everything from this range to a later one."""
        if self.low == -math.inf:
            return "any" if last.high == math.inf else f"under {number_words(last.high)}"
        start = self.low if self.only is None else self.only
        if last.high == math.inf:
            return f"{number_words(start)} or more"
        end = last.high - last.is_whole if last.only is None else last.only
        return f"{number_words(start)}{' to ' if start < 0 else '–'}{number_words(end)}"


def joined_bands(bands: Sequence[str], is_lowest: bool, is_highest: bool) -> str:
    """Adjacent bands that a file names, such as ``$25,000 to $49,999``, in their own words.

    It is empty unless the bands at the closed ends are plainly two amounts each, in one unit.
    """
    first, last = _band(bands[0]), _band(bands[-1])
    if first and last and first["after"] == last["after"]:
        return bands[0][: first.start("high")] + bands[-1][last.start("high") :]
    if first and is_highest and not is_lowest:
        return "{before}{low}{after} or more".format_map(first)
    if last and is_lowest and not is_highest:
        return "{before}{high}{after} or less".format_map(last)
    return ""


def _band(text: str) -> re.Match[str] | None:
    """Not ``6m-2y``, nor ``500-2k``, whose ``k`` is the second number's alone."""
    if not (band := _BAND.fullmatch(text)) or band["unit"] not in ("", band["after"]):
        return None
    low, high = (int(re.sub(r"\D", "", band[end])) for end in ("low", "high"))
    return band if low < high else None
