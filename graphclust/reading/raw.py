"""Columns before any decision: their distinct cells, and which of them each row holds.

Everything that reading decides, it decides from the distinct cells and their counts.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.errors import LimitError
from graphclust.reading.numbers import ZERO_PADDED, Numbers, finite, matches, parse_numbers
from graphclust.table.cells import (
    TEXT,
    are_plain_numbers,
    as_text,
    coded,
    from_objects,
    is_list,
    is_number,
    trimmed_text,
    without_extension,
)
from graphclust.table.codebook import Scale
from graphclust.table.columns import (
    AS_TEXT,
    MISSING,
    Codes,
    Form,
    Forms,
    code_type,
    count_codes,
    forms_in,
    recode,
)
from graphclust.table.limits import MAX_CELL_BYTES, MAX_VALUES, check_shape
from graphclust.threads import in_threads
from graphclust.wording import quoted

# Words this short are codes, in which letter case matters.
CODE_LENGTH = 2

_CELLS_AT_ONCE = 1 << 20
# A column is looked at again each time that it has grown by this factor.
_PREVIEW_GROWTH = 3
_PLAIN_WHOLE = r"^(0|-?[1-9]\d{0,14})$"


@dataclass(eq=False)
class Distinct:
    """A column's distinct cells. They may repeat where merging them would not pay."""

    cells: pa.Array

    @cached_property
    def texts(self) -> pa.Array:
        return trimmed_text(self.cells)

    @cached_property
    def words(self) -> NDArray[np.object_]:
        """The texts as Python's strings, for columns known to have few."""
        return np.asarray(self.texts)

    @cached_property
    def is_plain(self) -> bool:
        """Whether every cell is a number that is already written in our one way."""
        return is_number(self.cells.type) or all(
            matches(some, _PLAIN_WHOLE).all() for some in (self.texts[:9], self.texts)
        )

    @cached_property
    def numbers(self) -> Numbers:
        if not self.is_plain:
            return parse_numbers(self.texts)
        numbers = finite(self.cells if is_number(self.cells.type) else self.texts)
        return Numbers(numbers, numbers)

    @cached_property
    def is_blank(self) -> NDArray[np.bool_]:
        if is_number(self.cells.type):
            return np.asarray(pc.is_null(self.cells, nan_is_null=True))
        if is_list(self.cells.type):
            return np.asarray(pc.list_value_length(self.cells).fill_null(0)) == 0
        return np.asarray(pc.binary_length(self.texts)) == 0

    def present(self, missing: Collection[str]) -> NDArray[np.bool_]:
        """Which cells are neither blank nor named as missing."""
        return ~(self.is_blank | self.named(missing)) if missing else ~self.is_blank

    def named(self, spellings: Iterable[str]) -> NDArray[np.bool_]:
        """Which cells are one of some words, in any letter case, or one of some numbers."""
        named = Distinct(pa.array([str(each) for each in spellings], TEXT))
        words = named.texts.filter(pc.greater(pc.utf8_length(named.texts), CODE_LENGTH))
        is_word = pc.is_in(pc.utf8_lower(self.texts), pc.utf8_lower(words))
        is_named = np.asarray(pc.or_(pc.is_in(self.texts, named.texts), is_word))
        # -99 also names -99.0, but 7 does not name 007.
        numbers = named.numbers.read(".")[~matches(named.texts, ZERO_PADDED)]
        is_equal = np.isin(self.numbers.read("."), numbers) & ~matches(self.texts, ZERO_PADDED)
        return is_named | is_equal

    def recoded_numbers(self, mark: str, recodes: Iterable[tuple[str, str]]) -> NDArray[np.float64]:
        """The cells as numbers, with some spellings read as others: ``10+`` as ``10``."""
        numbers = self.numbers.read(mark)
        for spelling, target in recodes:
            if spelling != target:
                numbers = np.where(self.named([spelling]), numbers_in([target], mark), numbers)
        return numbers


def numbers_in(texts: Sequence[str], mark: str) -> NDArray[np.float64]:
    """NaN for a text that is no number."""
    return Distinct(pa.array(texts, TEXT)).numbers.read(mark) if texts else np.zeros(0)


@dataclass(frozen=True)
class Hints:
    """What a source says about a column, beside its cells.

    Attributes
    ----------
    header : the file's own header, where the column's name says more.
    scale : the scale that it declares.
    is_in_order : whether the distinct cells are in the order of its list of categories.
    missing : the cells that it declares missing.
    mark : the decimal mark that it suggests.
    are_dates : whether its type says that the cells are dates, and so no ids.
    is_spread : whether other columns were made of it, and are read in its place.
    tick_box : if it declares the column a tick box, the question and the cell that ticks it.
    """

    header: str = ""
    scale: Scale | None = None
    is_in_order: bool = False
    missing: tuple[str, ...] = ()
    mark: str = "."
    are_dates: bool = False
    is_spread: bool = False
    tick_box: tuple[str, str] | None = None


@dataclass(frozen=True, eq=False)
class RawColumn:
    """``codes`` index the distinct cells; -1 is no cell. No decision looks at ``forms``."""

    name: str
    distinct: Distinct
    codes: Codes
    hints: Hints = Hints()
    forms: Forms = field(default_factory=dict)

    @property
    def header(self) -> str:
        return self.hints.header

    def hinted(self, **hints: Any) -> "RawColumn":
        return replace(self, hints=replace(self.hints, **hints))

    def with_form(
        self, form: Form, texts: Sequence[str | None], picks: Codes | None = None
    ) -> "RawColumn":
        """Give each row the text that it picks, or by default the first."""
        distinct, codes = _factorize(pa.array(texts, TEXT))
        codes = recode(np.zeros(len(self.codes), np.int8) if picks is None else picks, codes)
        return replace(self, forms={**self.forms, form: coded(codes, distinct)})

    def typed(self) -> "RawColumn":
        """The column of a source that has types, in which text such as 12 is meant as text."""
        is_numeric = are_plain_numbers(self.distinct.cells)
        return self.with_form("number_format", [AS_TEXT]) if is_numeric else self

    def take(self, rows: NDArray[np.integer]) -> "RawColumn":
        """The rows at some positions. Row -1 is blank."""
        codes = self.codes[rows]
        codes[rows < 0] = MISSING
        return replace(self, codes=codes, forms=forms_in(self.forms, rows))

    def present(self, missing: Iterable[str], kept: Iterable[str] = ()) -> NDArray[np.bool_]:
        """Which distinct cells are not missing, by the user's word or the source's."""
        return self.distinct.present({*missing, *set(self.hints.missing).difference(kept)})

    def blank_rows(self, rows: slice = slice(None)) -> NDArray[np.bool_]:
        return np.append(self.distinct.is_blank, True)[self.codes[rows]]

    def tally(self) -> "Tally":
        counts = count_codes(self.codes, len(self.distinct.cells))
        return Tally(self.name, self.distinct, counts, len(self.codes), self.hints)


@dataclass(frozen=True, eq=False)
class Tally:
    """The rows that hold each distinct cell. Tallies of a column's parts add up."""

    name: str
    distinct: Distinct
    counts: NDArray[np.int64]
    n_rows: int
    hints: Hints

    def __add__(self, other: "Tally") -> "Tally":
        cells, codes = _factorize(_end_to_end([self.distinct.cells, other.distinct.cells]))
        counts = np.zeros(len(cells) + 1, np.int64)
        np.add.at(counts, codes, np.concatenate([self.counts, other.counts]))
        n_rows = self.n_rows + other.n_rows
        return replace(self, distinct=Distinct(cells), counts=counts[:-1], n_rows=n_rows)


Preview = Callable[[RawColumn, Sequence[str]], None]


def raw_column(name: str, cells: pa.Array) -> RawColumn:
    distinct, codes = _factorize(without_extension(cells))
    return checked(RawColumn(name, Distinct(distinct), codes))


def checked(column: RawColumn) -> RawColumn:
    """The column, unless a cell is past the limit."""
    cells = column.distinct.cells
    if cells.nbytes > MAX_CELL_BYTES and not pa.types.is_primitive(cells.type):
        longest = pc.max(pc.binary_length(as_text(cells))).as_py() or 0
        if longest > MAX_CELL_BYTES:
            raise LimitError(
                f"A cell in column {quoted(column.name)} has {longest:,} bytes, and the limit is "
                f"{MAX_CELL_BYTES:,}. Shorten it, or remove the column from the file."
            )
    return column


def gather(
    names: list[str], chunks: Iterable[list[pa.Array]], preview: Preview | None = None
) -> list[RawColumn]:
    """Keep each chunk as codes, so that memory follows the encoded size.

    ``preview`` gets the start of a column that may have too many values, and may refuse it.
    """
    nothing = Distinct(pa.array([], TEXT)), np.empty(0, np.int8)
    pieces: list[list[RawColumn]] = [[] for _ in names]
    n_rows, next_preview = 0, 1.5 * MAX_VALUES
    for chunk in chunks:
        n_rows += len(chunk[0])
        check_shape(n_rows, len(names))
        for name, cells, column in zip(names, chunk, pieces, strict=True):
            column.append(raw_column(name, cells))
        if preview and n_rows > next_preview:
            next_preview = _PREVIEW_GROWTH * n_rows
            for column in filter(_may_have_too_many, pieces):
                preview(concatenate(column), names)

    def whole(at: int) -> RawColumn:
        own, pieces[at] = pieces[at], []
        return concatenate(own or [RawColumn(names[at], *nothing)])

    return in_threads(whole, range(len(names)))


def _may_have_too_many(pieces: Sequence[RawColumn]) -> bool:
    return sum(len(each.distinct.cells) for each in pieces) > MAX_VALUES


def gather_rows(names: list[str], rows: Iterator[Sequence[str | None]]) -> list[RawColumn]:
    """`gather`, from rows of text that have a cell for each name."""
    batches = iter(lambda: list(islice(rows, _CELLS_AT_ONCE // max(len(names), 1))), [])
    chunks = ([pa.array(cells, TEXT) for cells in zip(*each, strict=True)] for each in batches)
    return gather(names, chunks)


def concatenate(pieces: Sequence[RawColumn]) -> RawColumn:
    """One column from its pieces, top to bottom."""
    if len(pieces) == 1:
        return pieces[0]
    cells = _end_to_end([piece.distinct.cells for piece in pieces])
    if _are_sorted(cells):
        # Order numbers and time stamps. Equal cells are neighbours, so they need no hash table.
        is_new = np.append(True, pc.not_equal(cells[1:], cells[:-1]))
        cells = cells.filter(is_new)
        renumbered = (np.cumsum(is_new) - 1).astype(code_type(len(cells)))
    elif _are_nearly_distinct(cells):
        # Ids or measurements. A hash table would take many times their size, to save a tenth.
        renumbered = np.arange(len(cells), dtype=code_type(len(cells)))
    else:
        cells, renumbered = _factorize(cells)
    ends = np.cumsum([len(piece.distinct.cells) for piece in pieces])
    mappings = np.split(renumbered, ends[:-1])
    codes = [recode(piece.codes, mapping) for piece, mapping in zip(pieces, mappings, strict=True)]
    kinds = {form for piece in pieces for form in piece.forms}
    forms = {form: _joined(form, pieces) for form in sorted(kinds)}
    return replace(pieces[0], distinct=Distinct(cells), codes=np.concatenate(codes), forms=forms)


def _are_sorted(cells: pa.Array) -> bool:
    if cells.type != TEXT or cells.null_count or len(cells) < 2:
        return False
    return all(pc.all(pc.less_equal(x[:-1], x[1:])).as_py() for x in (cells[:1000], cells))


def _are_nearly_distinct(cells: pa.Array) -> bool:
    """Cells that are few enough to be a column's values must all differ."""
    least = 0.9 * len(cells) if len(cells) > 2 * MAX_VALUES else len(cells) - 1
    return len(cells) > MAX_VALUES // 2 and count_distinct(cells) > least


def _joined(form: Form, pieces: Sequence[RawColumn]) -> pa.Array:
    kind = pa.dictionary(pa.int32(), TEXT)
    each = (piece.forms.get(form) or pa.nulls(len(piece.codes), kind) for piece in pieces)
    return pa.concat_arrays([texts.cast(kind) for texts in each])


def count_distinct(cells: pa.Array) -> int:
    """How many cells differ, without a hash table, which would take many times their size."""
    if is_number(cells.type):
        return len(np.unique(np.asarray(cells), return_counts=True)[1])
    from graphclust.reading.hashing import count_texts  # Numba, which few columns need.

    return count_texts(as_text(cells).fill_null(""))


def _factorize(cells: pa.Array) -> tuple[pa.Array, Codes]:
    try:
        found = pc.dictionary_encode(cells)
        distinct = found.dictionary
        indices = found.indices
        codes = np.asarray(
            indices.cast(pa.int32()).fill_null(MISSING) if indices.null_count else indices
        )
    except pa.ArrowNotImplementedError:
        distinct, codes = cells, np.arange(len(cells))
    if distinct.type in (pa.string(), pa.string_view(), pa.null()):
        distinct = distinct.cast(TEXT)
    return distinct, codes.astype(code_type(len(distinct)))


def _end_to_end(arrays: list[pa.Array]) -> pa.Array:
    """Join arrays in a type that holds them all: parts of one table may differ."""
    arrays = [each for each in arrays if len(each)] or arrays[:1]
    if len({each.type for each in arrays}) == 1:
        return pa.concat_arrays(arrays)
    if all(is_number(each.type) for each in arrays):
        is_whole = all(pa.types.is_integer(each.type) for each in arrays)
        with suppress(pa.ArrowInvalid):
            widest = pa.int64() if is_whole else pa.float64()
            return pa.concat_arrays([each.cast(widest) for each in arrays])
    if any(is_list(each.type) for each in arrays):
        return pa.concat_arrays([_as_lists(each) for each in arrays])
    texts = pa.concat_arrays([as_text(each) for each in arrays])
    if any(pa.types.is_union(each.type) for each in arrays):
        # As in one sheet, each cell keeps its type, unless that would change how it reads.
        mixed = from_objects([cell for each in arrays for cell in each.to_pylist()])
        return mixed if as_text(mixed).equals(texts) else texts
    return texts


def _as_lists(cells: pa.Array) -> pa.Array:
    if not is_list(cells.type):
        return pa.LargeListArray.from_arrays(np.arange(len(cells) + 1), as_text(cells))
    ends = np.asarray(pc.list_value_length(cells).fill_null(0)).cumsum()
    return pa.LargeListArray.from_arrays(np.append(0, ends), as_text(cells.flatten()))
