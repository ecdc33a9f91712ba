"""What a parameter accepts, declared as data."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Constraint:
    """A test, and the words that finish "x must be …"."""

    accepts: Callable[[Any], bool]
    words: str

    def or_none(self) -> "Constraint":
        return Constraint(lambda x: x is None or self.accepts(x), f"{self.words}, or None")


def whole(least: int, most: float = math.inf) -> Constraint:
    return Constraint(
        lambda x: _is_number(x) and isinstance(x, Integral) and least <= int(x) <= most,
        f"a whole number from {least:,}" + (f" to {most:,}" if most < math.inf else " up"),
    )


def number(test: Callable[[float], bool], words: str) -> Constraint:
    """A finite number that passes ``test``, such as ``number(lambda x: x > 0, "above 0")``."""
    return Constraint(lambda x: _is_number(x) and test(x), f"a number {words}")


def one_of(*choices: str) -> Constraint:
    return Constraint(lambda x: x in choices, " or ".join(map(repr, choices)))


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


FLAG = Constraint(lambda x: isinstance(x, bool | np.bool_), "True or False")
POSITIVE = number(lambda x: x > 0, "above 0")
SHARE = number(lambda x: 0 < x <= 1, "above 0 and at most 1")
SEED = whole(0).or_none()
