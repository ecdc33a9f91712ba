"""A table as the search sees it: variables whose rows fall into at most 256 bins."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel
from graphclust.explain import by_content
from graphclust.reading.guesses.cuts import roundest
from graphclust.table.columns import MISSING, Codes, Column, Selection, count_codes, recode
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Attribute
from graphclust.threads import in_threads

MAX_BINS = 256
MIN_ROWS = 5
# A column of numbers is cut at this many quantiles, and at more in each tail.
_QUANTILES, _TAIL_QUANTILES = 200, 20
# Each option of a set takes a byte a row.
_MAX_OPTIONS = 128

Bytes = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Variable:
    """A column, or one option of a set. Its bins are its steps, then its values, then the rest.

    Attributes
    ----------
    column : its place among the table's features.
    bins : each row's bin.
    lows, highs : for each step of an ordered scale, the least and greatest `positions` in it.
    codes : the value of each later bin; -1 is a blank. One more bin may pool the other values.
    n_values : how many values there were to choose from, the pooled ones too.
    """

    column: int
    bins: Bytes
    n_bins: int
    codes: Ints
    n_values: int
    lows: Floats = field(default_factory=lambda: np.zeros(0))
    highs: Floats = field(default_factory=lambda: np.zeros(0))
    is_numeric: bool = False

    @property
    def n_steps(self) -> int:
        return len(self.lows)

    @property
    def n_named(self) -> int:
        return self.n_steps + len(self.codes)


def variables_of(table: EncodedTable, rows: Selection, pairs: Floats) -> list[Variable]:
    """The variables that differ among some rows, in an order that their content fixes.

    ``pairs`` has each row's weight and weighted outcome, which pick among too many values.
    """
    weights, outcomes = np.ascontiguousarray(pairs.T)
    excess = outcomes - weights * (outcomes.sum() / weights.sum())
    unequal = None if (weights == 1).all() else weights  # Counting is five times as fast.

    def of_column(at: int) -> list[Variable]:
        column = table.features[at]
        if column.attribute.is_set:
            return _options(at, column, rows, weights, excess)
        if column.attribute.is_ordered:
            return [_ordered(at, column, rows, unequal)]
        return [_nominal(at, column, rows, unequal, excess)]

    found = in_threads(of_column, by_content(table.attributes))
    return [each for variables in found for each in variables if each.n_bins > 1]


def has_numbers(attribute: Attribute) -> bool:
    """Whether an ordered column holds numbers, in their own order."""
    if attribute.scale != "ordinal" or not attribute.is_measured:
        return attribute.scale == "numeric"
    return bool((np.diff(attribute.levels[attribute.on_scale]) > 0).all())


def positions(column: Column) -> Floats:
    """Where each row lies on an ordered scale: its number, or else its code. NaN if nowhere."""
    attribute = column.attribute
    if has_numbers(attribute) and (numbers := column.as_numbers()) is not None:
        return numbers
    places = np.where(attribute.on_scale, np.arange(len(attribute.values)), np.nan)
    return np.append(places, np.nan)[column.codes]


def _nominal(
    at: int, column: Column, rows: Selection, weights: Floats | None, excess: Floats
) -> Variable:
    # `code_type` leaves room for this, which makes 0 a blank.
    codes, n_codes = column.codes[rows] + 1, len(column.attribute.values) + 1
    sizes = count_codes(codes, n_codes).astype(float) if weights is None else _sums(codes, weights)
    n_values = int(np.count_nonzero(sizes))
    # Of a column of mostly one-off names, only those that repeat have codes. The rest seem blank.
    sizes[0] *= not column.attribute.is_personal
    named = np.flatnonzero(sizes)
    if n_values >= MAX_BINS:
        named = _most_promising(sizes, _sums(codes, excess, len(sizes)), MAX_BINS - 2)
    bins = np.full(len(sizes), len(named), np.uint8)
    bins[named] = np.arange(len(named))
    own = recode(codes, bins.view(np.int8)).view(np.uint8)
    return Variable(at, own, min(len(named) + 1, n_values), named - 1, n_values)


def _options(
    at: int, column: Column, rows: Selection, weights: Floats, excess: Floats
) -> list[Variable]:
    """Bin 0 has the rows that ticked the option."""
    held = column.incidence(rows).tocsc()
    # A column that has one value or none is read as a tick box.
    is_filled_or_not = not column.attribute.has_options and column.own_cells().null_count
    found, others = [], [MISSING] if is_filled_or_not else []
    for code in _most_promising(weights @ held, excess @ held, _MAX_OPTIONS).tolist():
        bins = np.ones(len(weights), np.uint8)
        bins[held.indices[held.indptr[code] : held.indptr[code + 1]]] = 0
        found.append(Variable(at, bins, 1 + int(bins.any()), np.array([code, *others]), 2))
    return found


def _most_promising(sizes: Floats, excess: Floats, most: int) -> Ints:
    """The commonest values, and as many of the others whose outcome stands out furthest."""
    common = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= MIN_ROWS)]
    others = common[most // 2 :]
    telling = np.argsort(-np.round(excess[others] ** 2 / sizes[others], 9), kind="stable")
    return np.sort(np.append(common[: most // 2], others[telling[: most // 2]]))


def _ordered(at: int, column: Column, rows: Selection, weights: Floats | None) -> Variable:
    places = np.array(positions(column)[rows])
    is_off = np.isnan(places)
    distinct, sizes = _distinct(places, weights)
    off_codes, off_bins = np.unique(column.codes[rows][is_off], return_inverse=True)
    starts = np.arange(len(distinct))
    if len(distinct) + len(off_codes) > MAX_BINS:
        starts = _starts(distinct, sizes)[: MAX_BINS - len(off_codes)]
    lows, highs = distinct[starts], distinct[np.roll(starts, -1) - 1]
    bins = np.empty(len(places), np.uint8)
    _find_steps(places, np.append(lows, np.full(MAX_BINS - len(lows), np.inf)), bins)
    bins[is_off] = len(lows) + off_bins
    n_bins, is_numeric = len(lows) + len(off_codes), column.attribute.scale == "numeric"
    return Variable(at, bins, n_bins, off_codes.astype(np.int64), n_bins, lows, highs, is_numeric)


def _distinct(numbers: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The distinct numbers but NaN, and the weight of each."""
    if weights is None:
        distinct, counts = np.unique(numbers, return_counts=True)
        sizes = counts.astype(np.float64)
    else:
        distinct, places = np.unique(numbers, return_inverse=True)
        sizes = _sums(places, weights)
    return distinct[~np.isnan(distinct)], sizes[~np.isnan(distinct)]


def _sums(codes: Codes, numbers: Floats, least: int = 0) -> Floats:
    return np.asarray(np.bincount(codes, numbers, least), np.float64)


def _starts(distinct: Floats, sizes: Floats) -> Ints:
    """Where each step starts among the distinct numbers: at a round number near a quantile."""
    below = np.cumsum(sizes)
    tail = np.geomspace(min(MIN_ROWS / below[-1], 0.01), 0.01, _TAIL_QUANTILES)
    shares = np.concatenate([tail, np.linspace(0, 1, _QUANTILES + 1), 1 - tail])
    ends = distinct[np.unique(np.searchsorted(below, shares * below[-1]))].tolist()
    cuts = map(roundest, ends[:-1], ends[1:])
    return np.searchsorted(distinct, [distinct[0], *cuts])


@kernel
def _find_steps(places: Floats, lows: Floats, bins: Bytes) -> None:
    """A binary search without branches, which is five times as fast as `numpy.searchsorted`."""
    for row in range(len(places)):
        step = 0
        for half in (128, 64, 32, 16, 8, 4, 2, 1):
            step += half * (places[row] >= lows[(step + half) & 255])
        bins[row] = step
