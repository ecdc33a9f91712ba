"""What a user wants explained: whether each row is a case, or how much of something it has."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from graphclust.arrays import Floats


@dataclass(frozen=True, eq=False)
class Outcome:
    """A number for each row of a table. It is never clustered.

    Attributes
    ----------
    words : what it is called: a column's name, or a condition such as ``status>=500``.
    is_rate : whether each row is a case (1) or not (0). Otherwise it has a mean.
    numbers : NaN for a row that has no outcome.
    columns : the columns that it comes from.
    """

    words: str
    is_rate: bool
    numbers: Floats
    columns: tuple[str, ...] = ()

    def take(self, rows: NDArray[np.integer]) -> "Outcome":
        return replace(self, numbers=self.numbers[rows])
