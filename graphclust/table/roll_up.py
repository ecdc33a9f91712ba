"""How the lines of each key became one row. It is kept, so that new lines are rolled up alike."""

from dataclasses import dataclass
from typing import Literal

from graphclust.table.codebook import Role

# The first four give cells, and the others numbers. A list is a set in the order of its lines.
Statistic = Literal[
    "value",
    "set",
    "list",
    "hours",
    "lines",
    "total",
    "mean",
    "min",
    "max",
    "distinct",
    "days since last",
    "days since first",
]


@dataclass(frozen=True)
class Summary:
    """One column of the rolled-up table.

    Attributes
    ----------
    columns : the columns of the lines that it is made from. A total of two is of their product.
    per : the column of orders, if a number is repeated on each line of one and so counts once.
    role : its role unless the user gives another. None leaves that to the guesses.
    """

    name: str
    statistic: Statistic
    columns: tuple[str, ...] = ()
    per: str | None = None
    role: Role | None = None
    why: str = ""

    @property
    def is_number(self) -> bool:
        return self.statistic not in ("value", "set", "list", "hours")


@dataclass(frozen=True)
class RollUp:
    """The summaries, and what they need to know of the lines.

    Attributes
    ----------
    columns : the names of the lines' columns.
    notations : for each of those, the decimal mark or the order of dates that it was read with.
    dated_by : the column that says when a line happened.
    as_of : the date that days are counted back from.
    """

    summaries: tuple[Summary, ...]
    columns: tuple[str, ...]
    notations: tuple[str, ...]
    dated_by: str | None = None
    as_of: str | None = None
