"""Turns a raw column into the codes of a given attribute."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.table.cells import TEXT, coded
from graphclust.table.dates import evident_order
from graphclust.table.encoded import MISSING, Attribute, Column, code_type
from graphclust.table.numbers import MARKS
from graphclust.table.options import ReadOptions
from graphclust.table.ranges import range_codes
from graphclust.table.raw import Codes, RawColumn, recode
from graphclust.table.vocabulary import spell, value_key


def encode(raw: RawColumn, attribute: Attribute, options: ReadOptions) -> Column:
    """Encode any rows of a column, quietly. A cell that is none of its values is missing."""
    mapping = np.full(len(raw.distinct.cells), MISSING, code_type(len(attribute.values)))
    numbers = None
    if attribute.kind == "numeric":
        numbers = _numbers(raw, attribute, options)
        mapping[:] = np.where(np.isnan(numbers), MISSING, range_codes(numbers, attribute.cuts))
    elif attribute.values:
        present = raw.distinct.present(options.missing)
        folds = attribute.ignores_case
        codes = {value_key(value, folds): code for code, value in enumerate(attribute.values)}
        spellings = spell(raw.distinct, present, attribute)
        mapping[present] = [codes.get(value_key(text, folds), MISSING) for text in spellings]
    elif attribute.notation:
        numbers = _numbers(raw, attribute, options)
    is_rebuilt = _rebuilds(raw.distinct.cells, attribute, mapping, numbers)
    return Column(
        attribute,
        recode(raw.codes, mapping),
        None if numbers is None else np.append(numbers, np.nan)[raw.codes],
        None if is_rebuilt else pa.chunked_array([coded(raw.codes, raw.distinct.cells)]),
    )


def in_own_notation(raw: RawColumn, attribute: Attribute, options: ReadOptions) -> Attribute:
    """The attribute for a new file, which may write its numbers or dates in another way."""
    notation = None
    if attribute.notation in MARKS:
        present = raw.distinct.present(options.missing)
        notation = options.decimal or raw.distinct.numbers.evident_mark(present)
    elif attribute.notation:
        notation = options.date_order or evident_order(raw.distinct.words)
    return replace(attribute, notation=notation or attribute.notation)


def count_unseen(raw: RawColumn, column: Column, options: ReadOptions) -> int:
    """The filled cells that got no code."""
    filled = raw.tally().counts[raw.distinct.present(options.missing)].sum()
    return int(filled - np.count_nonzero(column.codes != MISSING))


def with_unseen_numbers(raw: RawColumn, column: Column, options: ReadOptions) -> Column:
    """A new number is none of a column's categories, but the numeric algorithms can place it."""
    if column.numbers is not None or column.as_numbers() is None:
        return column
    written = replace(column.attribute, notation=column.attribute.notation or ".")
    return replace(column, numbers=np.append(_numbers(raw, written, options), np.nan)[raw.codes])


def _numbers(raw: RawColumn, attribute: Attribute, options: ReadOptions) -> NDArray[np.float64]:
    numbers = raw.distinct.numbers.read(attribute.notation)
    return np.where(raw.distinct.present(options.missing), numbers, np.nan)


def _rebuilds(
    cells: pa.Array, attribute: Attribute, mapping: Codes, numbers: NDArray[np.float64] | None
) -> bool:
    """Whether the numbers, or the codes and values, are the very cells."""
    if numbers is not None:
        return bool(cells.type == pa.float64() and not np.isnan(numbers).any())
    if cells.type != TEXT or (mapping == MISSING).any():
        return False
    values = pa.array(attribute.values, TEXT).take(mapping)
    return bool(pc.all(pc.equal(cells, values), min_count=0).as_py())
