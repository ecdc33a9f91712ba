"""What a user can say about how a table is read."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations

from graphclust.errors import InputError, ParameterError
from graphclust.wording import suggest

_ROLES = ("label", "id", "ignore", "numeric", "categorical")
_CASE_RULES = ("keep_case", "ignore_case")
_TAB = ("tab", "\\t")


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for the decisions that reading makes. Each is also a command-line option."""

    label: str | None = None
    id: str | None = None
    ignore: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    keep_case: tuple[str, ...] = ()
    ignore_case: tuple[str, ...] = ()
    header: bool = True
    skip_rows: int | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ParameterError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise ParameterError(f"--date-order must be dmy or mdy, not {self.date_order!r}.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise ParameterError(f"--skip-rows must be 0 or more, not {self.skip_rows}.")
        mark = self.delimiter
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise ParameterError(f"--separator must be one plain character or tab, not {mark!r}.")

    @property
    def delimiter(self) -> str | None:
        """The character that ``separator`` names."""
        return "\t" if self.separator in _TAB else self.separator

    def check_columns(self, names: Collection[str]) -> None:
        """Refuse an option that names no column, and two that contradict each other."""
        for option in (*_ROLES, *_CASE_RULES):
            if unknown := self._columns(option).difference(names):
                name = min(unknown)
                raise InputError(
                    f"There is no column {name!r} for {_flag(option)}. {suggest(name, names)}"
                )
        for one, other in (*combinations(_ROLES, 2), _CASE_RULES):
            both = self._columns(one) & self._columns(other)
            if both and (one, other) != ("label", "categorical"):
                raise ParameterError(
                    f"Both {_flag(one)} and {_flag(other)} name {min(both)!r}. Choose one."
                )

    def _columns(self, option: str) -> set[str]:
        named = getattr(self, option)
        return {named} if isinstance(named, str) else set(named or ())


def _flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"
