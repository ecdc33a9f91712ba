"""The shapes of columns that name things or hold free text, and so tell no groups apart.

These hold in any language, as they look at no word.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.reading.numbers import matches
from graphclust.table.schema import Attribute

# More values than a percentage or a list of states has.
MANY_VALUES = 101
# In a column of nearly unique cells, a cell is a value once this many rows share it.
MIN_SHARERS = 3

# A value of fewer rows than this says little about any group.
_FEW_ROWS = 10
_FEWEST_ONE_OFFS = 5
# More digits than a date such as 20240131 has.
_LONG_CODE = 9
_SAMPLED_CELLS = 500
# Three words in lower case, or a clause in a script without spaces. An address starts with a digit.
_SENTENCE = r"^\D(?s:.*\s\p{Ll}){3}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{10}|^\D(?s:.){120}"
_TOKEN = r"^\S*[[:alnum:]]{12}\S*$"
_MIXED = r"\d[[:alpha:]]"


def is_of_ids(attribute: Attribute) -> bool:
    """Whether a guess is a key whose cells nearly all differ, and so may lack some as values."""
    return attribute.role == "key" and attribute.scale == "nominal" and bool(attribute.is_personal)


def are_one_offs(counts: NDArray[np.int64]) -> bool:
    """Whether a third of the rows have a cell of their own. The commonest may be a plain "No"."""
    n_rows = counts.sum()
    enough = max((n_rows - counts.max(initial=0)) / 3, n_rows / 10, _FEWEST_ONE_OFFS)
    return bool(np.count_nonzero(counts == 1) >= enough)


def are_thinly_spread(counts: NDArray[np.int64]) -> bool:
    """Whether values are many, and most rows share theirs with few others."""
    return len(counts) > MANY_VALUES and bool(2 * counts[counts < _FEW_ROWS].sum() > counts.sum())


def are_sentences(texts: pa.Array, counts: NDArray[np.int64]) -> bool:
    """Whether a good part of the one-off cells are written as people talk, and not as names."""
    one_offs = np.flatnonzero(counts == 1)
    sample = texts.take(one_offs[:: 1 + len(one_offs) // _SAMPLED_CELLS])
    return bool(3 * matches(sample, _SENTENCE).sum() > len(sample))


def are_tokens(texts: pa.Array) -> bool:
    """Whether a machine made the cells up, as it does UUIDs, hashes and the names of devices."""
    sample = texts[:_SAMPLED_CELLS]
    is_token = matches(sample, _TOKEN) & matches(sample, _MIXED)
    return bool(is_token.sum() > 0.8 * len(sample)) and _have_few_widths(sample)


def _have_few_widths(texts: pa.Array) -> bool:
    return len(pc.utf8_length(texts).unique()) <= 3


def run_with_the_file(cells: NDArray[Any]) -> bool:
    """Whether cells, in the order of their first rows, nearly always rise, or fall."""
    rises, falls = (cells[1:] > cells[:-1]).sum(), (cells[1:] < cells[:-1]).sum()
    return bool(10 * min(rises, falls) < rises + falls)


def were_handed_out(numbers: NDArray[np.float64], counts: NDArray[np.int64]) -> bool:
    """Whether ascending whole numbers are spread as a counter's are.

    A file may also be sorted by an age or a price. Those thin out at an end, or repeat among few
    numbers, or leave gaps in a range that is wide for their size.
    """
    span, seldom_repeat = numbers[-1] - numbers[0], counts.sum() < 2 * len(numbers)
    if not (seldom_repeat or len(numbers) > MANY_VALUES):
        return False
    weights = np.ones(len(counts)) if seldom_repeat else counts
    shares = (np.cumsum(weights) - weights / 2) / weights.sum()
    is_even = np.abs(shares - (numbers - numbers[0]) / span).max() < 0.1
    return bool(is_even and (np.mean(np.diff(numbers) == 1) > 0.95 or 10 * span < numbers[0]))


def are_long(numbers: NDArray[np.float64]) -> bool:
    """Whether ascending whole numbers have one length, that of telephone numbers, but for slips."""
    low, high = (f"{each:.0f}" for each in np.quantile(numbers, [0.1, 0.9], method="nearest"))
    return len(low) == len(high) >= _LONG_CODE and bool(np.mean(numbers % 10 == 0) < 0.5)


def count_up_in_hundreds(numbers: NDArray[np.float64]) -> bool:
    """Whether ascending whole numbers go 101, 102 … 201, 202, as rooms and accounts do."""
    if numbers[0] < 100 or numbers[-1] - numbers[0] < 100:
        return False
    hundreds, rests = np.divmod(numbers, 100)
    starts = np.flatnonzero(np.diff(hundreds, prepend=0))
    is_counted = np.mean(np.diff(numbers) == 1) > 0.5 and np.mean(rests < 50) > 0.9
    return bool(len(starts) > 1 and is_counted and np.median(rests[starts]) <= 1)
