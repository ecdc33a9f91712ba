"""The ranges that a numeric column is cut into, and their names."""

import math
from dataclasses import dataclass

from graphclust.wording import number_words

# The quantiles that a run keeps of each numeric column. A tail lies between the two at either end.
TAILS = (0.005, 0.07, 0.93, 0.995)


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
