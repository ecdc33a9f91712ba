"""The lines that have a key, and which key each has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.arrays import Flags, Floats
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.guesses.personal import is_contact
from graphclust.reading.names import known_names
from graphclust.reading.raw import RawColumn
from graphclust.reading.rollup.fields import Field, first_of_each
from graphclust.table.cells import is_text
from graphclust.table.columns import MISSING, Codes, recode
from graphclust.table.options import ReadOptions
from graphclust.wording import counted


@dataclass(eq=False)
class Lines:
    """Keys are numbered in the order in which they first occur.

    Attributes
    ----------
    rows : the positions of these lines among the source's, or None if they are all of them.
    keys : the number of each line's key.
    """

    fields: Mapping[str, Field]
    key: str
    rows: NDArray[np.intp] | None
    keys: NDArray[np.intp]
    n_keys: int
    _codes: dict[str, Codes] = field(default_factory=dict, init=False)
    _days: dict[str, Floats] = field(default_factory=dict, init=False)
    _varies: dict[str, bool] = field(default_factory=dict, init=False)
    _orders: dict[str, Codes] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, raws: Sequence[RawColumn], options: ReadOptions, decisions: Decisions) -> Self:
        key = ReadOptions(group_by=options.group_by).with_columns(known_names(raws)).group_by or ""
        plan = options.roll_up
        earlier = dict(zip(plan.columns, plan.notations, strict=True)) if plan else {}
        fields = {raw.name: Field(raw, options, earlier.get(raw.name, "")) for raw in raws}
        codes = _key_codes(fields[key], options, decisions)
        return cls(fields, key, None, codes, 0).where(codes != MISSING)

    def where(self, is_kept: Flags) -> Self:
        rows, keys = self.rows, self.keys
        if not is_kept.all():
            rows, keys = np.flatnonzero(is_kept) if rows is None else rows[is_kept], keys[is_kept]
        keys, distinct = pd.factorize(keys)
        return replace(self, rows=rows, keys=keys, n_keys=len(distinct))

    def __len__(self) -> int:
        return len(self.keys)

    def codes(self, name: str) -> Codes:
        """Each line's cell in a column, or -1."""
        if name not in self._codes:
            self._codes[name] = self.among(self.fields[name].codes)
        return self._codes[name]

    def among(self, by_row: Codes) -> Codes:
        return by_row if self.rows is None else by_row[self.rows]

    def read(self, name: str, by_cell: Floats) -> Floats:
        """Each line's number, given that of each distinct cell. NaN where it has none."""
        return np.append(by_cell, np.nan)[self.codes(name)]

    def days(self, name: str) -> Floats:
        if name not in self._days:
            self._days[name] = self.read(name, self.fields[name].days)
        return self._days[name]

    def varies(self, name: str) -> bool:
        """Whether some key has two different cells in a column."""
        if name not in self._varies:
            self._varies[name] = not determines(self.keys, self.codes(name))
        return self._varies[name]

    def pairs(self, codes: Codes) -> NDArray[np.int64]:
        """For each line, its key and its code as one number, which sorts by key. -1 for no code."""
        pairs = self.keys << 32
        pairs |= codes  # -1 has every bit set.
        return pairs

    def orders(self, name: str) -> Codes:
        """Each line's order, or -1. Two keys may each have an order of the same number."""
        if name not in self._orders:
            codes = self.codes(name)
            if not determines(codes, self.keys):
                codes = np.where(codes == MISSING, MISSING, pd.factorize(self.pairs(codes))[0])
            self._orders[name] = codes
        return self._orders[name]


def determines(causes: Codes, codes: Codes) -> bool:
    """Whether lines that agree in one column agree in another, wherever both are filled."""
    is_filled = (causes != MISSING) & (codes != MISSING)
    if not is_filled.all():
        causes, codes = causes[is_filled], codes[is_filled]
    last = np.empty(int(causes.max(initial=0)) + 1, codes.dtype)
    # Where they do not, the first lines usually show it.
    for some in (slice(100_000), slice(None)):
        last[causes[some]] = codes[some]
        if not np.array_equal(last[causes[some]], codes[some]):
            return False
    return True


def _key_codes(key: Field, options: ReadOptions, decisions: Decisions) -> Codes:
    """17850 and 17850.0 are one key. Letter case tells keys apart, unless they are e-mails."""
    if not is_text(key.raw.distinct.cells.type):
        return key.codes
    texts = pc.replace_substring_regex(key.raw.distinct.texts, r"^(\d+)\.0$", r"\1")
    exact, lower = first_of_each(texts), first_of_each(pc.utf8_lower(texts))
    ignores_case = key.name in options.ignore_case or all(map(is_contact, key.sample.to_pylist()))
    ignores_case &= key.name not in options.keep_case
    if n_mixed := len(np.unique(lower[exact != lower])):
        decision = Decision.CASE_MERGED if ignores_case else Decision.CASE_KEPT
        decisions.add(decision, key.name, counted(n_mixed, "key"))
    return recode(key.codes, (lower if ignores_case else exact).astype(key.codes.dtype))
