"""What a user can say about how a table is read: the format of its file, and its columns."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from itertools import combinations
from typing import Any, Self

from graphclust.errors import InputError, ParameterError
from graphclust.wording import option_name, suggest

_ROLES = ("label", "id", "ignore")
_SCALES = ("numeric", "categorical", "ordinal", "multi")
_CASE_RULES = ("keep_case", "ignore_case")
_COMPATIBLE = {("label", "categorical"), ("label", "ordinal")}
_TAB = ("tab", "\\t")

# One name, or several in any order.
Names = str | Iterable[str]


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
    """How one file was saved. Whatever is left as None is detected."""

    header: bool | None = None
    skip_rows: int | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.separator in _TAB:
            self._set("separator", "\t")
        mark, skipped = self.separator, self.skip_rows
        is_plain = mark is None or (len(mark) == 1 and mark.isascii() and mark not in '"\r\n\0')
        for name, is_valid, words in (
            ("header", self.header in (None, True, False), "True or False"),
            ("skip_rows", skipped is None or skipped >= 0, "0 or more"),
            ("separator", is_plain, "one plain character or tab"),
            ("decimal", self.decimal in (None, ".", ","), "'.' or ','"),
            ("date_order", self.date_order in (None, "dmy", "mdy"), "dmy or mdy"),
        ):
            if not is_valid:
                given = getattr(self, name)
                raise ParameterError(f"{option_name(name)} must be {words}, not {given!r}.")

    @property
    def has_header(self) -> bool:
        return self.header is None or bool(self.header)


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

    def __post_init__(self) -> None:
        super().__post_init__()
        for option in fields(ColumnRoles):
            given = getattr(self, option.name)
            items = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
            names = tuple(sorted({str(item) for item in items if item is not None}))
            if option.default is None and len(names) > 1:
                raise ParameterError(f"{option_name(option.name)} takes one column, not {given!r}.")
            self._set(option.name, names if option.default == () else next(iter(names), None))

    def check_columns(self, names: Collection[str]) -> None:
        """Refuse an option that names no column, and two that contradict each other."""
        for option in (*_ROLES, *_SCALES, *_CASE_RULES):
            if unknown := self._columns(option).difference(names):
                name = min(unknown)
                raise InputError(
                    f"There is no column {name!r} for {option_name(option)}. {suggest(name, names)}"
                )
        for pair in (*combinations(_ROLES + _SCALES, 2), _CASE_RULES):
            one, other = pair
            if pair not in _COMPATIBLE and (both := self._columns(one) & self._columns(other)):
                raise ParameterError(
                    f"Both {option_name(one)} and {option_name(other)} name {min(both)!r}. "
                    "Choose one."
                )

    def _columns(self, option: str) -> set[str]:
        named = getattr(self, option)
        return {named} if isinstance(named, str) else set(named or ())


@dataclass(frozen=True)
class ReadOptions(FileFormat, ColumnRoles):
    """Overrides for the decisions that reading makes. Each is also a command-line option."""

    def with_format(self, file_format: FileFormat) -> "ReadOptions":
        """The same roles, for a file that was saved in its own way."""
        return ReadOptions(**vars(self) | vars(file_format))

    def differences(self, other: "ReadOptions") -> list[str]:
        """The names of the options in which two readings differ."""
        ours, theirs = (vars(each) | {"header": each.has_header} for each in (self, other))
        return [name for name in ours if ours[name] != theirs[name]]
