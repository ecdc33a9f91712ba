"""What a user has said about a table's columns. Whatever they leave out, reading guesses."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from graphclust.errors import InputError

Scale = Literal["nominal", "ordinal", "numeric", "date", "set", "text"]
# A profile column is described but not clustered, in one run or in all. A key names things, such as
# devices or authors. It has values, and is a feature only for a method that looks for shared ones.
Role = Literal["feature", "profile", "key", "label", "weight", "id", "ignored"]
# The roles of the columns that are kept as they are, and get no values.
UNREAD_ROLES = ("weight", "id", "ignored")
# At most one column has each of these roles, and the reading option of that name keeps it.
SINGLE_ROLES = ("label", "id", "weight")

# What a value may be read as, apart from another value.
AS_MISSING = "(missing)"
AS_OFF_SCALE = "(off scale)"


class ValueRow(NamedTuple):
    """A codebook's row for one value. Without an ``origin``, the column need not have it."""

    value: str
    read_as: str = ""
    origin: str = ""

    @property
    def is_recoded(self) -> bool:
        return self.read_as not in ("", AS_MISSING, AS_OFF_SCALE)


@dataclass(frozen=True)
class Entry:
    """All that is said of one column. None leaves a decision open.

    Attributes
    ----------
    origin : where it was said, for messages: ``row 7 of codebook.csv``, or an option.
    is_option : whether an option gave its scale. A codebook also repeats what was guessed.
    read_as, times : for new rows, the run's column that it is, and what to multiply it by.
    """

    column: str
    scale: Scale | None = None
    role: Role | None = None
    ignores_case: bool | None = None
    is_personal: bool | None = None
    values: tuple[ValueRow, ...] = ()
    origin: str = ""
    is_option: bool = False
    read_as: str = ""
    times: float | None = None

    @property
    def is_spoken_for(self) -> bool:
        """Whether it says what the column is, or what it is for."""
        return bool(self.scale or self.role)

    @property
    def missing(self) -> list[str]:
        return [each.value for each in self.values if each.read_as == AS_MISSING]

    @property
    def kept(self) -> list[str]:
        """The values that are not missing, whatever they look like."""
        return [each.value for each in self.values if each.read_as != AS_MISSING]

    @property
    def recodes(self) -> tuple[tuple[str, str], ...]:
        return tuple((each.value, each.read_as) for each in self.values if each.is_recoded)

    def refusal(self, cause: str) -> InputError:
        return InputError(f"{cause} Change {self.origin}.")


Codebook = tuple[Entry, ...]
