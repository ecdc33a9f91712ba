"""What a user can say about how a table is read: the format of its file, and its columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import date
from itertools import combinations
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypedDict

from graphclust.errors import InputError, ParameterError
from graphclust.table.codebook import Codebook
from graphclust.table.roll_up import RollUp, Summary
from graphclust.wording import option_name, suggest

if TYPE_CHECKING:
    import pandas as pd

_ROLES = ("label", "id", "ignore", "weight")
_SCALES = ("numeric", "categorical", "ordinal", "multi")
_CASE_RULES = ("keep_case", "ignore_case")
_NAME_COLUMNS = _ROLES + _SCALES + _CASE_RULES
_NO_NAMES = ("baskets", "codebook", "roll_up")
_COMPATIBLE = {("label", "categorical"), ("label", "ordinal")}
MOST_HEADER_ROWS = 10
_TAB = ("tab", "\\t")

# One name, or several in any order.
Names = str | Iterable[str]
CodebookSource: TypeAlias = "str | PathLike[str] | pd.DataFrame | Codebook | None"


@dataclass(frozen=True)
class _Options:
    def __post_init__(self) -> None:
        pass

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Options from keyword arguments that a person typed."""
        known = [each.name for each in fields(cls)]
        for name in sorted(given.keys() - known):
            raise ParameterError(f"There is no option {name!r}. {suggest(name, known)}")
        return cls(**given)

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)


@dataclass(frozen=True)
class FileFormat(_Options):
    """How one file was saved, and when. Whatever is left as None is detected."""

    header: bool | None = None
    header_rows: int | None = None
    skip_rows: int | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    as_of: str | date | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.header in (0, 1):
            self._set("header", bool(self.header))
        elif self.header is not None:
            raise ParameterError(f"header must be True or False, not {self.header!r}.")
        if self.as_of is not None:
            self._set("as_of", str(self.as_of).removesuffix(" 00:00:00"))
        if self.separator in _TAB:
            self._set("separator", "\t")
        if self.separator == "space":
            self._set("separator", " ")
        mark, skipped, rows = self.separator, self.skip_rows, self.header_rows
        is_plain = mark is None or (len(mark) == 1 and mark.isascii() and mark not in '"\r\n\0')
        for name, is_valid, words in (
            ("header_rows", rows is None or rows in range(MOST_HEADER_ROWS + 1), "0 to 10"),
            ("skip_rows", skipped is None or skipped >= 0, "0 or more"),
            ("separator", is_plain, "one plain character or tab"),
            ("decimal", self.decimal in (None, ".", ","), "'.' or ','"),
            ("date_order", self.date_order in (None, "dmy", "mdy"), "dmy or mdy"),
        ):
            if not is_valid:
                given = getattr(self, name)
                raise ParameterError(f"{option_name(name)} must be {words}, not {given!r}.")
        if rows is not None:
            if self.header == (rows == 0):
                raise ParameterError(
                    "--header-rows and --header or --no-header disagree. Give one."
                )
            self._set("header", rows > 0)


@dataclass(frozen=True)
class NewRowOptions(FileFormat):
    """For rows that a run is to label: their file's format, and remedies for a changed column."""

    codebook: CodebookSource = None
    ignore: Names = ()
    accept: Names = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("ignore", "accept"):
            self._set(name, _names_in(getattr(self, name)))


def _names_in(given: Any) -> tuple[str, ...]:
    items = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
    return tuple(sorted({str(item) for item in items if item is not None}))


@dataclass(frozen=True)
class ColumnRoles(_Options):
    """What the columns are and are for. It holds for every file with those columns.

    Each list may be given as one name, and is kept as a sorted tuple of text.
    """

    label: str | None = None
    id: str | None = None
    ignore: Names = ()
    numeric: Names = ()
    categorical: Names = ()
    missing: Names = ()
    keep_case: Names = ()
    ignore_case: Names = ()
    ordinal: Names = ()
    multi: Names = ()
    keep: Names = ()
    group_by: str | None = None
    spend: str | None = None
    roll_up: RollUp | None = field(default=None, repr=False)
    baskets: bool = False
    weight: str | None = None
    weight_kind: str | None = None
    where: Names = ()
    codebook: CodebookSource = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.baskets not in (True, False):
            raise ParameterError(f"baskets must be True or False, not {self.baskets!r}.")
        if self.baskets and self.group_by:
            raise ParameterError("--baskets and --group-by are for different layouts. Choose one.")
        for option in (each for each in fields(ColumnRoles) if each.name not in _NO_NAMES):
            names = _names_in(given := getattr(self, option.name))
            if option.default is None and len(names) > 1:
                raise ParameterError(f"{option_name(option.name)} takes one column, not {given!r}.")
            self._set(option.name, names if option.default == () else next(iter(names), None))
        if both := set(self.missing) & set(self.keep):
            raise ParameterError(f"Both --missing and --keep name {min(both)!r}. Choose one.")

    @property
    def has_codebook(self) -> bool:
        return self.codebook is not None

    @property
    def key(self) -> str | None:
        """The column that tells the rows apart."""
        return self.id or self.group_by

    @property
    def named_columns(self) -> set[str]:
        """All the names that the options give a scale or a role."""
        return {name for option in _ROLES + _SCALES for name in self.columns_of(option)}

    def summary_of(self, column: str) -> Summary | None:
        """How a column was made from the lines of each key, if it was."""
        summaries = self.roll_up.summaries if self.roll_up else ()
        return next((each for each in summaries if each.name == column), None)

    def with_columns(self, known: Mapping[str, Sequence[str]]) -> Self:
        """The options with each column under its own name. ``known`` gives those of any name.

        Refuses an option that names no column, and two that contradict each other.
        """
        changes: dict[str, Any] = {}
        for option in (*_NAME_COLUMNS, "group_by"):
            if unknown := self.columns_of(option).difference(known):
                name = min(unknown)
                raise InputError(
                    f"There is no column {name!r} for {option_name(option)}. {suggest(name, known)}"
                )
            changes[option] = [own for name in self.columns_of(option) for own in known[name]]
        options = replace(self, **changes)
        options._check_pairs()
        return options

    def _check_pairs(self) -> None:
        for pair in (*combinations(_ROLES + _SCALES, 2), _CASE_RULES):
            one, other = pair
            if pair not in _COMPATIBLE and (both := self.columns_of(one) & self.columns_of(other)):
                raise ParameterError(
                    f"Both {option_name(one)} and {option_name(other)} name {min(both)!r}. "
                    "Choose one."
                )

    def columns_of(self, option: str) -> set[str]:
        named = getattr(self, option)
        return {named} if isinstance(named, str) else set(named or ())


@dataclass(frozen=True)
class ReadOptions(FileFormat, ColumnRoles):
    """Overrides for what reading would guess. Each is also a command-line option.

    An option that names columns or cells takes one name, or a list where several make sense.

    Parameters
    ----------
    codebook : a path or a DataFrame that sets the scale, role, order, merges and missing codes
        of any column. `Workspace.columns` writes one to edit. What it leaves out is guessed.
    label : the column of known classes, to score against. It is never clustered.
    id : the column of the rows' keys. It is never clustered.
    weight : the column of the rows' weights. It is never clustered.
    weight_kind : "counts" or "sampling". By default it is judged from the weights.
    ignore : columns to keep with the rows, but neither cluster nor describe.
    numeric : columns to read as numbers, cut into ranges.
    categorical : columns in which each distinct cell is a value.
    ordinal : columns whose values have an order.
    multi : columns in which a cell is a set of options, joined by ``;``, ``|`` or a comma.
    missing : cells that mean missing in every column, such as "?".
    keep : cells such as "NA" or "999" that are values after all.
    keep_case : columns in which letter cases stay apart.
    ignore_case : columns in which letter cases are joined.
    baskets : whether each line is a set of items.
    group_by : a column of keys. The lines of each are rolled up into one row: totals of
        amounts, days since dates, counts of orders, and sets of the rest.
    spend : with ``group_by``, the column of each line's money, or two to multiply: "qty*price".
    as_of : with ``group_by``, the date to count days back from. By default, the latest.
    roll_up : what ``group_by`` made of each column. Reading sets it, to roll new rows up alike.
    where : conditions such as "region!=south", which a stored data set's runs use by default.
    header : whether the first row names the columns.
    header_rows : how many rows make the header, from 0 to 10.
    skip_rows : how many lines stand above the header.
    sheet : the name of a workbook's sheet. By default, the first that holds a table.
    separator : the character between cells, or "tab" or "space".
    decimal : the decimal mark, "." or ",".
    date_order : "dmy" or "mdy", for dates such as 01/02/2024.
    encoding : the text's encoding, such as "cp1252".
    """

    def with_format(self, file_format: FileFormat) -> "ReadOptions":
        """The same roles, for a file that was saved in its own way."""
        own = {each.name: getattr(file_format, each.name) for each in fields(FileFormat)}
        return ReadOptions(**vars(self) | own)

    def differences(self, other: "ReadOptions") -> list[str]:
        """The names of the options in which two readings differ.

        A codebook can say what most of them do, so beside one only the schemas can be compared.
        """
        edits = (*_NAME_COLUMNS, "missing", "keep", "codebook")
        skipped = ("roll_up", *(edits if self.has_codebook or other.has_codebook else ()))
        ours, theirs = (vars(each) | {"header": each.header is not False} for each in (self, other))
        return [name for name in ours if name not in skipped and ours[name] != theirs[name]]


class FormatKeywords(TypedDict, total=False):
    """`FileFormat` as keyword arguments."""

    header: bool | None
    header_rows: int | None
    skip_rows: int | None
    sheet: str | None
    separator: str | None
    decimal: str | None
    date_order: str | None
    encoding: str | None
    as_of: str | date | None


class RemedyKeywords(TypedDict, total=False):
    """What `NewRowOptions` adds to `FileFormat`."""

    codebook: CodebookSource
    ignore: Names
    accept: Names


class NewRowKeywords(FormatKeywords, RemedyKeywords, total=False):
    """`NewRowOptions` as keyword arguments."""


class ReadKeywords(FormatKeywords, total=False):
    """`ReadOptions` as keyword arguments, but for ``where``, which a method takes by itself."""

    label: str | None
    id: str | None
    ignore: Names
    numeric: Names
    categorical: Names
    missing: Names
    keep_case: Names
    ignore_case: Names
    ordinal: Names
    multi: Names
    keep: Names
    group_by: str | None
    spend: str | None
    roll_up: RollUp | None
    baskets: bool
    weight: str | None
    weight_kind: str | None
    codebook: CodebookSource
