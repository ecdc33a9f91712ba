"""One column's rows, as small integer codes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.arrays import Ints
from graphclust.table.cells import TEXT, coded, whole
from graphclust.table.codebook import Role
from graphclust.table.schema import Attribute

if TYPE_CHECKING:
    from pyroaring import BitMap
    from scipy import sparse

Codes = NDArray[np.signedinteger]
# Some of a table's rows: a span of them, or their positions.
Selection = slice | NDArray[np.integer]

# What a source has beside a cell's value, only so that output can give it back as it was.
#   text: what it shows in place of the value, such as 00123 or #N/A.
#   number_format: a workbook's format code, or `BUILT_IN` and the number of one.
#   byte_order_mark: any text, in the first column of a file that starts with the mark.
#   element_id: in the first column of a graph's nodes, where each node was when it was read.
Form = Literal["text", "number_format", "byte_order_mark", "element_id"]
# Of each form that a column has, a dictionary array with a text or a null for each row.
Forms = Mapping[Form, pa.Array]
BUILT_IN = "built-in "
# The number format of a cell that is text, however much it looks like a number.
AS_TEXT = "@"

MISSING = -1
ALL_ROWS = slice(None)


@dataclass(frozen=True, eq=False)
class Column:
    """A column of a table in memory.

    Attributes
    ----------
    codes : index ``attribute.values``, in the smallest signed type that fits; -1 is missing.
    numbers : the exact numbers of a column of them, NaN where missing.
    cells : the cells as the user had them, kept only where the rest cannot rebuild them. Those of
        tick-box columns are a struct.
    combinations : for a set of several options, the lists of value codes that occur. ``codes``
        then index these, so that memory follows what was ticked and not the number of options.
    novelty : in new rows, how far each cell lies from the values of the fit, as a share of their
        span: 0 for one of them, and infinite for an unknown category.
    row_sets : each value's rows, if they have been read from the stored graph.
    forms : those of each of ``attribute.in_file``. It may be empty.
    """

    attribute: Attribute
    codes: Codes
    numbers: NDArray[np.float64] | None = None
    cells: pa.ChunkedArray | None = None
    combinations: pa.Array | None = None
    novelty: NDArray[np.float64] | None = None
    row_sets: "Sequence[BitMap] | None" = None
    forms: tuple[Forms, ...] = ()

    def own_cells(self) -> pa.Array:
        """The user's cells, often as a dictionary array. Blank cells are null."""
        if self.cells is not None:
            return whole(self.cells)
        if self.numbers is not None:
            return pa.array(self.numbers, from_pandas=True)
        return coded(self.codes, pa.array(self.attribute.values, TEXT))

    def file_cells(self) -> list[pa.Array]:
        """The cells of each of ``attribute.in_file``."""
        return self.own_cells().flatten() if self.attribute.boxes else [self.own_cells()]

    def as_numbers(self) -> NDArray[np.float64] | None:
        """The cells as numbers, or None unless every value is one."""
        if self.numbers is not None:
            return self.numbers
        if not self.attribute.values or self.combinations is not None:
            return None
        try:
            return np.append(self.attribute.levels, np.nan)[self.codes]
        except ValueError:
            return None

    def codes_in(self, rows: Selection) -> Codes:
        return self.codes[rows]

    def held_values(self, rows: Selection = ALL_ROWS) -> tuple[NDArray[np.intp], Codes]:
        """Each value that each of some rows holds: the row's place among them, and the code."""
        codes = self.codes[rows]
        filled = np.flatnonzero(codes != MISSING)
        if self.combinations is None:
            return filled, codes[filled]
        places, options = members(self.combinations.take(codes[filled]))
        return filled[places], options

    def incidence(self, rows: Selection = ALL_ROWS) -> "sparse.csr_array":
        """`held_values`, as rows × values."""
        from scipy import sparse  # Which reading never needs.

        cells = tuple(each.astype(np.int32) for each in self.held_values(rows))
        shape = len(self.codes[rows]), len(self.attribute.values)
        return sparse.csr_array((np.ones(len(cells[0]), np.int32), cells), shape=shape)

    def supports(self, rows: Selection = ALL_ROWS) -> NDArray[np.int64]:
        """How many of some rows hold each value."""
        n_values = len(self.attribute.values)
        if self.combinations is None:
            return count_codes(self.codes[rows], n_values)
        counts = count_codes(self.codes[rows], len(self.combinations))
        places, options = members(self.combinations)
        return np.bincount(options, counts[places], n_values).astype(np.int64)

    def variables(self) -> Sequence["Column | Option"]:
        """The rows of each of ``attribute.variables``."""
        if self.combinations is None:
            return [self]
        variables = self.attribute.variables  # First, as it refuses too many.
        places, options = members(self.combinations)
        ends = np.bincount(options, minlength=len(self.attribute.values)).cumsum()
        holders = np.split(places[np.argsort(options, kind="stable")], ends[:-1])
        pairs = zip(variables, holders, strict=True)
        return [Option(variable, self.codes, len(self.combinations), at) for variable, at in pairs]

    def fill(self, block: NDArray[np.int32], rows: Selection) -> None:
        """Write the codes of its variables for some rows, variables × rows."""
        if self.combinations is None:
            block[0] = self.codes[rows]
        else:
            places, options = self.held_values(rows)
            block[:] = MISSING
            block[options, places] = 0

    def take(self, rows: NDArray[np.integer]) -> "Column":
        """Some rows, with only the values that they hold."""
        numbers = None if self.numbers is None else self.numbers[rows]
        cells = None if self.cells is None else self.cells.take(rows)
        forms = tuple(forms_in(each, rows) for each in self.forms)
        codes, combinations = self.codes[rows], self.combinations
        taken = Column(self.attribute, codes, numbers, cells, combinations, forms=forms)
        return taken.counted(taken.supports())

    def counted(self, supports: NDArray[np.integer]) -> "Column":
        """The column with these supports, and without the values whose support is 0."""
        attribute = self.attribute.counted(supports)
        renumbered = np.where(supports > 0, np.cumsum(supports > 0) - 1, MISSING)
        mapping, combinations = renumbered.astype(code_type(len(attribute.values))), None
        if self.combinations is not None:
            places, options = members(self.combinations)
            mapping, combinations = combine(
                places, mapping[options], len(self.combinations), len(attribute.values)
            )
        codes = recode(self.codes, mapping)
        return replace(
            self, attribute=attribute, codes=codes, combinations=combinations, row_sets=None
        )

    def with_role(self, role: Role) -> "Column":
        return replace(self, attribute=replace(self.attribute, role=role))


@dataclass(frozen=True, eq=False)
class Option:
    """One option of a set, as a yes/no variable: 0 where it is ticked, and -1 elsewhere.

    Its codes are made when asked for. ``holders`` are the set's combinations that include it.
    """

    attribute: Attribute
    set_codes: Codes
    n_combinations: int
    holders: NDArray[np.intp]
    numbers: None = None

    @property
    def codes(self) -> Codes:
        return self.codes_in(ALL_ROWS)

    def codes_in(self, rows: Selection) -> Codes:
        ticks = np.full(self.n_combinations, MISSING, np.int8)
        ticks[self.holders] = 0
        return recode(self.set_codes[rows], ticks)

    def as_numbers(self) -> None:
        return None


# The rows of one variable.
Variable = Column | Option


def forms_in(forms: Forms, rows: NDArray[np.integer]) -> Forms:
    """The forms of some rows. Row -1 has none."""
    return {form: texts.take(pa.array(rows, mask=rows < 0)) for form, texts in forms.items()}


def code_type(n_values: int) -> np.dtype[np.signedinteger]:
    """The smallest type that holds a code for each value."""
    return np.min_scalar_type(-n_values - 1)


def recode(codes: Codes, mapping: Codes) -> Codes:
    """``mapping[codes]``, with -1 staying -1."""
    if codes.dtype == mapping.dtype and np.array_equal(mapping, np.arange(len(mapping))):
        return codes
    if codes.itemsize == mapping.itemsize == 1:
        # Three times as fast as indexing, which first widens every code.
        table = mapping.tobytes().ljust(256, b"\xff")
        return np.frombuffer(bytearray(codes.data).translate(table), np.int8)
    return np.append(mapping, mapping.dtype.type(MISSING))[codes]


def count_codes(codes: Codes, n_values: int) -> NDArray[np.int64]:
    """How often each code occurs, -1 left out."""
    counts = np.zeros(n_values + 1, np.int64)
    if codes.itemsize == 1:
        # Three times as fast as bincount, which first widens every code.
        found = pc.value_counts(pa.array(codes))
        counts[found.field("values").to_numpy()] = found.field("counts").to_numpy()
    else:
        np.add.at(counts, codes, 1)
    return counts[:-1]


def members(lists: pa.Array) -> tuple[NDArray[np.intp], Codes]:
    """The items of some lists of codes: each one's list, and the code."""
    return np.asarray(pc.list_parent_indices(lists)), np.asarray(lists.flatten())


def sorted_unique(pairs: Ints) -> Ints:
    """It sorts them in place, and drops -1. `numpy.unique` hashes, which is far slower."""
    pairs.sort()
    is_first = np.empty(len(pairs), bool)
    is_first[:1], is_first[1:] = pairs[:1] != MISSING, pairs[1:] != pairs[:-1]
    return pairs[is_first]


def combine(
    places: NDArray[np.integer], options: Codes, n_lists: int, n_options: int
) -> tuple[Codes, pa.Array | None]:
    """Make a set column's combinations from the `members` of some lists, in any order.

    Also gives each list's code, which is -1 for a list with no known option.
    """
    if not (known := options != MISSING).all():
        places, options = places[known], options[known]
    is_rising = (places[1:] > places[:-1]) | (options[1:] > options[:-1])
    if not (is_rising.all() and (places[1:] >= places[:-1]).all()):
        pairs = sorted_unique(places.astype(np.int64) << 32 | options)
        places, options = pairs >> 32, pairs.astype(np.int32)
    starts = np.flatnonzero(np.append(True, places[1:] != places[:-1])[: len(places)])
    filled = places[starts]
    if n_options < 2:
        ticks = np.full(n_lists, MISSING, np.int8)
        ticks[filled] = 0
        return ticks, None
    mapping = np.full(n_lists, MISSING, code_type(len(filled)))
    mapping[filled] = np.arange(len(filled))
    ends = np.append(starts, len(options))
    return mapping, pa.LargeListArray.from_arrays(ends, options.astype(np.int32))
