"""What the numeric methods share: columns as numbers, and ranges that a person can read."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

import numpy as np
from numpy.typing import NDArray

from graphclust.errors import ParameterError
from graphclust.explain import by_content
from graphclust.mining.rowsets import bitmap_of
from graphclust.result.clusters import Cluster, Trait, partition_lift
from graphclust.table.columns import MISSING, Variable
from graphclust.table.rows import EncodedTable
from graphclust.threads import in_threads
from graphclust.wording import counted, number_words

Points = NDArray[np.float32]

NOTHING_VARIES = "Every column holds a single value, so nothing sets rows apart."

# Past this, the difference of two numbers can overflow.
_INFINITE = 1e300
_STRAY_SHARE = 0.005
_TRAIT_SHARE = 0.85


def numbers_in(column: Variable) -> NDArray[np.float64] | None:
    """A column's numbers, NaN where missing or infinite; None for a column of categories."""
    numbers = column.as_numbers()
    return None if numbers is None else np.where(np.abs(numbers) > _INFINITE, np.nan, numbers)


def sorted_numbers(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.sort(numbers[~np.isnan(numbers)])


def varying_numbers(column: Variable) -> NDArray[np.float64]:
    """A column's numbers in order, or none unless it has two different ones."""
    numbers = numbers_in(column)
    known = np.empty(0) if numbers is None else sorted_numbers(numbers)
    return known if len(known) and known[0] < known[-1] else known[:0]


def measure_scales(table: EncodedTable) -> NDArray[np.float64]:
    """The position, origin and range of each column that varies. A category's range is given as 0.

    A range leaves out the most extreme cells, so that a stray one cannot flatten its column. The
    columns come in an order that their content fixes.
    """

    def measure(position: int) -> tuple[float, float, float] | None:
        column = table.clustered[position]
        if not len(known := varying_numbers(column)):
            is_category = column.as_numbers() is None and len(column.attribute.values) > 1
            return (position, 0, 0) if is_category else None
        strays = math.ceil(_STRAY_SHARE * len(known))
        low, high = known[strays], known[-1 - strays]
        return (position, low, high - low) if low < high else (position, known[0], np.ptp(known))

    scales = in_threads(measure, by_content(table.variables))
    return np.array([scale for scale in scales if scale], dtype=np.float64).reshape(-1, 3)


def scaled_points(table: EncodedTable, scales: NDArray[np.float64]) -> Points:
    """Rows × varying columns, in units of each column's range, with NaN where missing.

    Differences are capped at 1. So categories, which keep their codes, differ by 0 or 1, and a
    stray number need be no more than one range outside.
    """

    def scaled(scale: NDArray[np.float64]) -> Points:
        position, origin, extent = scale
        column = table.clustered[int(position)]
        numbers = numbers_in(column)
        if numbers is None:
            return np.where(column.codes == MISSING, np.nan, column.codes).astype(np.float32)
        return np.clip((numbers - origin) / extent, -1, 2).astype(np.float32)

    return np.ascontiguousarray(np.array(in_threads(scaled, scales)).T)


def describe_partition(
    table: EncodedTable,
    scales: NDArray[np.float64],
    labels: NDArray[np.integer],
    dimensions: Sequence[NDArray[np.bool_]] | NDArray[np.bool_],
) -> tuple[tuple[Cluster, ...], NDArray[np.int64]]:
    """Describe each label by its own dimensions, largest first; labels without rows vanish.

    Also returns each label's cluster number, then a last -1, so that ``numbers[labels]`` works.
    """
    sizes = np.bincount(labels[labels >= 0], minlength=len(dimensions))
    numbers = np.full(len(sizes) + 1, -1)
    clusters = []
    for number, label in enumerate(np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]):
        rows = np.flatnonzero(labels == label).astype(np.uint32)
        columns = [table.clustered[int(position)] for position in scales[dimensions[label], 0]]
        traits = most_telling_first([_typical(column, rows) for column in columns])
        clusters.append(Cluster(number, traits, len(rows), partition_lift(traits), bitmap_of(rows)))
        numbers[label] = number
    return tuple(clusters), numbers


def check_dimensions(n_dimensions: float | None, n_columns: int) -> None:
    if (n_dimensions or 0) > n_columns:
        raise ParameterError(
            f"n_dimensions is {n_dimensions}, but the table has only "
            f"{counted(n_columns, 'column')} to choose from. Lower it, or omit it."
        )


def most_telling_first(traits: Sequence[Trait]) -> tuple[Trait, ...]:
    return tuple(sorted(traits, key=lambda trait: (trait.overall - trait.share, trait.attribute)))


def decimals_for(width: float) -> int:
    """The decimal places that show a width to two significant digits."""
    return 1 - math.floor(math.log10(width))


def rounded_outward(low: float, high: float, decimals: int) -> tuple[float, float]:
    step = Decimal(1).scaleb(-decimals)
    return (
        float(Decimal(str(low)).quantize(step, ROUND_FLOOR)),
        float(Decimal(str(high)).quantize(step, ROUND_CEILING)),
    )


def range_words(low: float, high: float) -> str:
    ends = dict.fromkeys([number_words(low), number_words(high)])
    return (" to " if low < 0 else "–").join(ends)


def _typical(column: Variable, rows: NDArray[np.uint32]) -> Trait:
    """The narrowest range that holds most of some rows, or their commonest category."""
    numbers = numbers_in(column)
    values: tuple[str, ...]
    if numbers is None:
        code = np.bincount(column.codes[rows].astype(np.int64) - MISSING).argmax() + MISSING
        values, matches = column.attribute.values[code : code + 1], column.codes == code
    elif len(known := sorted_numbers(numbers[rows])):
        reach = math.ceil(_TRAIT_SHARE * len(known)) - 1
        start = np.argmin(known[reach:] - known[: len(known) - reach])
        low, high = known[start], known[start + reach]
        if low < high:
            low, high = rounded_outward(low, high, decimals_for(high - low))
        values, matches = (range_words(low, high),), (low <= numbers) & (numbers <= high)
    else:
        values, matches = (), np.isnan(numbers)
    is_of_all = column.attribute.is_set or not values
    asked = np.ones(len(matches), bool) if is_of_all else column.codes != MISSING
    base = int(asked[rows].sum())
    shares = float(matches[rows].sum() / base), float(matches.sum() / asked.sum())
    return Trait(column.attribute.name, values, *shares, base=base)
