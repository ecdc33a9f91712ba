"""Turns a raw column into the codes of a given attribute."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.reading import dates, sets
from graphclust.reading.guesses.missing import no_answers
from graphclust.reading.guesses.tick_boxes import encode_boxes
from graphclust.reading.raw import RawColumn, numbers_in
from graphclust.reading.spellings import spelled
from graphclust.reading.units import without_unit
from graphclust.table.cells import TEXT, coded
from graphclust.table.columns import MISSING, Codes, Column, code_type, recode
from graphclust.table.options import ReadOptions
from graphclust.table.ranges import Range
from graphclust.table.rows import EncodedTable, Table
from graphclust.table.schema import Attribute
from graphclust.threads import in_threads

# With this many rows, most of encoding is NumPy's work.
_MANY_ROWS = 100_000

# The positions of an attribute's columns in a file.
Places = tuple[int, ...]


def encode(raw: RawColumn, attribute: Attribute, options: ReadOptions) -> Column:
    """Encode any rows of a column, quietly. A cell that is none of its values is missing."""
    cells = pa.chunked_array([coded(raw.codes, raw.distinct.cells)])
    if attribute.separator:
        mapping, combinations = sets.combinations(raw.distinct, attribute, options)
        return Column(attribute, recode(raw.codes, mapping), None, cells, combinations)
    mapping = np.full(len(raw.distinct.cells), MISSING, code_type(len(attribute.values)))
    numbers = None
    if attribute.ranges:
        numbers = distinct_numbers(raw, attribute, options)
        mapping[:] = _range_codes(numbers, attribute.ranges)
    elif attribute.values:
        present = _present(raw, attribute, options)
        spellings = spelled(raw.distinct, present, attribute)
        mapping[present] = attribute.codes_of_cells(spellings, MISSING)
    elif attribute.notation:
        numbers = distinct_numbers(raw, attribute, options)
    return Column(
        attribute,
        recode(raw.codes, mapping),
        None if numbers is None else np.append(numbers, np.nan)[raw.codes],
        None if _rebuilds(raw.distinct.cells, attribute, mapping, numbers) else cells,
    )


def encode_all(
    raws: Sequence[RawColumn], attributes: Mapping[Places, Attribute], options: ReadOptions
) -> EncodedTable:
    """Encode the columns at some places, in that order. The others follow, as ignored text."""
    wanted, taken = dict(attributes), {at for places in attributes for at in places}
    for at, raw in enumerate(raws):
        if at not in taken:
            wanted[at,] = Attribute(raw.name, "text", "ignored", header=raw.header)

    def encoded(places: Places) -> Column:
        attribute, forms = wanted[places], tuple(raws[at].forms for at in places)
        if attribute.boxes:
            return replace(encode_boxes([raws[at] for at in places], attribute), forms=forms)
        return replace(encode(raws[places[0]], attribute, options), forms=forms)

    ranks = {at: rank for rank, at in enumerate(chain.from_iterable(wanted))}
    layout = [(raw.header or raw.name, ranks[at]) for at, raw in enumerate(raws)]
    n_rows = len(raws[0].codes)
    columns = in_threads(encoded, wanted, is_light=lambda _: n_rows < _MANY_ROWS)
    return EncodedTable(columns, n_rows, options, layout=layout)


def places_of(schema: Sequence[Attribute], raws: Sequence[RawColumn]) -> dict[Places, Attribute]:
    """Where a table's attributes are, among the columns that they were decided from."""
    places = {raw.name: at for at, raw in enumerate(raws)}
    return {tuple(places[each.name] for each in whole.in_file): whole for whole in schema}


def recounted(schema: Sequence[Attribute], table: Table) -> tuple[Attribute, ...]:
    """Only the rows show how many have either of two tick boxes that a codebook has merged."""
    merged = [at for at, each in enumerate(schema) if each.boxes and each.recodes]
    counted = {at: table.total(partial(_supports, at)).tolist() for at in merged}
    return tuple(
        replace(each, supports=tuple(counted[at])) if at in counted else each
        for at, each in enumerate(schema)
    )


def _supports(position: int, part: EncodedTable) -> NDArray[np.int64]:
    return part.columns[position].supports()


def unseen_cells(raw: RawColumn, column: Column, options: ReadOptions) -> NDArray[np.bool_]:
    """The filled cells that got no code, or have an item that is none of a set's options."""
    if column.attribute.separator:
        return np.append(sets.has_unseen(raw.distinct, column.attribute, options), False)[raw.codes]
    is_answer = raw.present((*options.missing, *column.attribute.missing))
    is_answer &= ~no_answers(raw.distinct, options.keep)
    return np.append(is_answer, False)[raw.codes] & (column.codes == MISSING)


def with_unseen_numbers(
    raw: RawColumn, column: Column, is_unseen: NDArray[np.bool_], options: ReadOptions
) -> Column:
    """A new number is none of a column's categories, but the numeric algorithms can place it."""
    if (
        column.numbers is not None
        or column.attribute.separator
        or (known := column.as_numbers()) is None
    ):
        return column
    written = replace(column.attribute, notation=column.attribute.notation or ".")
    numbers = np.append(distinct_numbers(raw, written, options), np.nan)[raw.codes]
    return replace(column, numbers=np.where(is_unseen, numbers, known))


def nearest_values(
    raw: RawColumn, column: Column, options: ReadOptions
) -> tuple[Codes, NDArray[np.float64]]:
    """For each number or date, the nearest value and its distance, as a share of the values' span.

    The distance is infinite for any other cell.
    """
    attribute, known = column.attribute, np.zeros(0)
    if attribute.scale == "date":
        texts = spelled(raw.distinct, np.ones(len(raw.distinct.cells), bool), attribute)
        both = attribute.values, texts.to_pylist()
        known, new = (np.array([*map(dates.in_days, each)]) for each in both)
    elif attribute.ranges:
        new = distinct_numbers(raw, attribute, options)
        known = np.clip([each.low for each in attribute.ranges], np.fmin.reduce(new), None)
    elif attribute.is_ordered:
        known = np.where(attribute.on_scale, numbers_in(attribute.values, "."), np.nan)
        new = distinct_numbers(raw, attribute, options)
    order = np.argsort(known)[: np.count_nonzero(~np.isnan(known))]
    if not len(order):
        return column.codes, np.full(len(raw.codes), np.inf)
    nearest = order[np.searchsorted(known[order][1:] / 2 + known[order][:-1] / 2, new)]
    distances = np.abs(new - known[nearest]) / (np.ptp(known[order]) or 1)
    distances = np.append(np.where(np.isnan(distances), np.inf, distances), np.inf)
    return recode(raw.codes, nearest.astype(column.codes.dtype)), distances[raw.codes]


def _range_codes(numbers: NDArray[np.float64], ranges: Sequence[Range]) -> NDArray[np.intp]:
    """A run on some of the rows may have gaps between its ranges."""
    lows, highs = np.array([(each.low, each.high) for each in ranges]).T
    codes = np.searchsorted(lows, numbers, side="right") - 1
    return np.where(numbers < highs[codes], codes, MISSING)


def distinct_numbers(
    raw: RawColumn, attribute: Attribute, options: ReadOptions
) -> NDArray[np.float64]:
    """Each distinct cell's number, and NaN for one that has none or is missing."""
    raw = replace(raw, distinct=without_unit(raw.distinct, attribute.unit))
    mark = attribute.notation
    is_code = np.isin(raw.distinct.numbers.read(mark), numbers_in(attribute.missing, mark))
    numbers = raw.distinct.recoded_numbers(mark, attribute.recodes)
    return np.where(_present(raw, attribute, options) & ~is_code, numbers, np.nan)


def _present(raw: RawColumn, attribute: Attribute, options: ReadOptions) -> NDArray[np.bool_]:
    # A missing day may lie in a month that is a value.
    missing = attribute.missing if attribute.period else ()
    return raw.present((*options.missing, *missing), kept=dict(attribute.recodes))


def _rebuilds(
    cells: pa.Array, attribute: Attribute, mapping: Codes, numbers: NDArray[np.float64] | None
) -> bool:
    """Whether the numbers, or the codes and values, are the very cells."""
    if numbers is not None:
        is_whole = not (attribute.recodes or np.isnan(numbers).any())
        return bool(cells.type == pa.float64() and is_whole)
    if cells.type != TEXT or (mapping == MISSING).any():
        return False
    values = pa.array(attribute.values, TEXT).take(mapping)
    return bool(pc.all(pc.equal(cells, values), min_count=0).as_py())
