"""The basis of a run: which of a data set's columns and rows it is fitted to, with what weights."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

import numpy as np
from numpy.typing import NDArray

from graphclust.errors import InputError
from graphclust.table.conditions import (
    Conditions,
    bound_to,
    by_name,
    conditions_of,
    known_name,
    texts_of,
)
from graphclust.table.conditions import Where as Where
from graphclust.table.rows import USABLE_ROLES, EncodedTable
from graphclust.table.schema import Attribute, value_key
from graphclust.wording import as_typed


@dataclass(frozen=True)
class Basis:
    """By default, every feature and every row.

    Attributes
    ----------
    use : the names of columns, patterns such as ``Q1_*``, or ranges such as ``Q1:Q9``.
    where : the conditions that a row must meet.
    weight, weight_kind : the column of the rows' weights, and whether they are counts or sampling.
    outcome : the name of a column, or conditions as they are typed.
    """

    use: tuple[str, ...] = ()
    where: Conditions = field(default_factory=dict)
    weight: str = ""
    weight_kind: str = ""
    outcome: tuple[str, ...] = ()

    @classmethod
    def of(cls, use: str | Iterable[str] | None, where: Where | None) -> "Basis":
        """A basis from a user's arguments, in which one value may stand for a list."""
        return cls(() if use is None else texts_of(use), conditions_of(where))

    def with_outcome(self, given: Where | None) -> "Basis":
        if isinstance(given, Mapping):
            given = as_typed(conditions_of(given))
        return replace(self, outcome=tuple(filter(None, texts_of(given))) if given else ())

    def __bool__(self) -> bool:
        return bool(self.use or self.where or self.weight or self.outcome)

    @property
    def conditions(self) -> tuple[str, ...]:
        """``where`` as it would be typed."""
        return as_typed(self.where)

    def rows_of(self, table: EncodedTable) -> NDArray[np.intp]:
        """The positions of the rows that meet every condition."""
        columns = by_name(each for each in table.columns if each.attribute.values)
        meets = np.ones(table.n_rows, dtype=bool)
        for condition in bound_to(self.where, columns, "to choose rows by"):
            meets &= condition.meets()
        if not meets.any():
            raise InputError("No row meets every condition of where. Drop one.")
        return np.flatnonzero(meets)

    def applied_to(self, table: EncodedTable) -> EncodedTable:
        """The columns and rows that an algorithm sees, as yet without weights or an outcome."""
        if self.use:
            usable = (each for each in table.schema if each.role in USABLE_ROLES and each.values)
            table = table.using(columns_named(self.use, usable, "to use"))
        return table.take(self.rows_of(table)) if self.where else table


def columns_named(patterns: Iterable[str], columns: Iterable[Attribute], purpose: str) -> set[str]:
    """The names of the columns that some names, headers or patterns stand for."""
    known = {
        name: whole
        for whole in columns
        for name in (
            whole.header,
            whole.name,
            *(n for b in whole.boxes for n in (b.header, b.name)),
        )
        if name
    }
    found = set()
    for pattern in patterns:
        # A name comes first, as questions are full of ? and [ ].
        names = (
            []
            if pattern in known
            else [n for n in known if fnmatchcase(n.lower(), pattern.lower())]
        )
        names = names or _between(pattern, known)
        # A survey tool's timers have names like the questions', and are not what a pattern means.
        features = [name for name in names if known[name].is_feature]
        names = features or names or [known_name(pattern, known, purpose)]
        found |= {known[name].name for name in names}
    return found


def _between(pattern: str, known: Mapping[str, Attribute]) -> list[str]:
    """For ``History:Pets``, those two columns and all between. A name may hold a colon too."""
    if ":" not in pattern:
        return []
    order = {name: at for at, name in enumerate(dict.fromkeys(a.name for a in known.values()))}
    places = {value_key(name, True): order[each.name] for name, each in known.items()}
    if value_key(pattern, True) in places:
        return []
    for at in (at for at, letter in enumerate(pattern) if letter == ":"):
        ends = [places.get(value_key(end, True), -1) for end in (pattern[:at], pattern[at + 1 :])]
        if min(ends) >= 0:
            return list(order)[min(ends) : max(ends) + 1]
    return []
