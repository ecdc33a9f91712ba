"""Chooses the summaries of each column of lines.

A summary's name says how it is made, so a user asks for another by naming it, in an option or in a
codebook. A column's own name asks for its cells: the one value of each key, or else a set.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import cast

from graphclust.errors import InputError
from graphclust.reading.names import known_names
from graphclust.reading.rollup.fields import Field
from graphclust.reading.rollup.kinds import (
    ITEM_NAME,
    Kind,
    amount_or_rate,
    is_repeated_within,
    kind_of,
)
from graphclust.reading.rollup.lines import Lines
from graphclust.reading.rollup.roles import Roles
from graphclust.table.codebook import Codebook
from graphclust.table.options import ReadOptions
from graphclust.table.roll_up import RollUp, Statistic, Summary
from graphclust.threads import in_threads
from graphclust.wording import listing, quoted, suggest

# A total in which every line counts, though it repeats the line above.
EVERY_LINE = "total of lines"
_OF_NUMBERS = ("total", EVERY_LINE, "mean", "min", "max")
_OF_CELLS = ("value", "set", "hours")
_OF_DATES = ("days since last", "days since first")
_WORDS = {
    "total": "The sum of {} over a key's lines.",
    "mean": "The mean of {} over a key's lines.",
    "min": "The least {} of a key's lines.",
    "max": "The greatest {} of a key's lines.",
    "distinct": "How many different {} a key has.",
    "days since last": "The days since a key's last {}.",
    "days since first": "The days since a key's first {}.",
    "set": "Every {} of a key's lines.",
    "hours": "The hour of every {} of a key's lines.",
    "value": "The one {} of a key's lines.",
}
_DEFAULTS: dict[Kind, tuple[str, ...]] = {
    Kind.FACT: ("value",),
    Kind.ORDER: ("distinct",),
    Kind.DATE: _OF_DATES,
    Kind.TIME: ("hours",),
    Kind.AMOUNT: ("total",),
    Kind.RATE: ("mean",),
    Kind.CODE: ("set",),
    Kind.THING: ("set",),
    Kind.OWN: (),
}


class Planner:
    """Makes the plan for some lines, by their columns' kinds and what the options name."""

    def __init__(self, lines: Lines, options: ReadOptions) -> None:
        self._lines = lines
        self._known = known_names([each.raw for each in lines.fields.values()])
        listed = (each.column for each in cast(Codebook, options.codebook or ()))
        self._asked = self._own([*options.named_columns, *listed])
        self._numeric, self._ignored = self._own(options.numeric), self._own(options.ignore)
        self._spend = options.spend or ""
        self._factors = self._factors_of(self._spend.removesuffix(f" ({EVERY_LINE})"))
        others = [name for name in lines.fields if name != lines.key]
        self._kinds = dict(zip(others, in_threads(self._kind, others), strict=True))
        orders, dated = (self._of_kind(each) for each in (Kind.ORDER, Kind.DATE))
        # Parcels and payments are finer than orders. A date of birth is the same on every line.
        self._order = min(orders, key=lambda name: lines.fields[name].n_cells, default=None)
        self._dated_by = next(chain(filter(lines.varies, dated), dated), None)

    def plan(self) -> RollUp:
        lines, fields = self._lines, self._lines.fields
        made = [each for name in self._kinds for each in self._summaries(fields[name])]
        taken = {lines.key, *(each.name for each in made)}
        own = [replace(s, name=f"{s.name}_2") if s.name in taken else s for s in self._of_lines()]
        summaries = Roles([*own, *made], lines, self._order, self._dated_by).assigned()
        used = {(name, each.statistic) for each in summaries for name in each.columns}
        notations = {name: fields[name].mark for name, how in used if how in _OF_NUMBERS}
        notations |= {name: fields[name].date_order for name, how in used if how in _OF_DATES}
        return RollUp(
            (Summary(lines.key, "value", (lines.key,)), *summaries),
            tuple(fields),
            tuple(notations.get(name, "") for name in fields),
            self._dated_by,
        )

    def _own(self, names: Iterable[str]) -> set[str]:
        return {own for name in names for own in self._known.get(name, [name])}

    def _factors_of(self, spend: str) -> tuple[str, ...]:
        names = [spend] if spend in self._known else [n.strip() for n in re.split("[*×]", spend)]
        for name in names if spend else ():
            if len(self._known.get(name, ())) != 1:
                raise InputError(
                    f"There is no column {quoted(name)} for --spend, which takes one, or two with "
                    f"* between them. {suggest(name, self._known)}"
                )
        return tuple(self._known[name][0] for name in names if spend)

    def _kind(self, name: str) -> Kind:
        field, lines = self._lines.fields[name], self._lines
        if not lines.varies(name):
            return Kind.FACT if name in self._ignored else kind_of(field, lines)
        if name in self._asked - self._numeric:
            kind = kind_of(field, lines)
            return (
                kind if kind in (Kind.TIME, Kind.CODE) and name not in self._ignored else Kind.THING
            )
        is_number = name in (*self._numeric, *self._factors) and field.holds_numbers
        return amount_or_rate(field, lines) if is_number else kind_of(field, lines)

    def _of_kind(self, kind: Kind) -> list[str]:
        return [name for name, own in self._kinds.items() if own is kind]

    def _of_lines(self) -> Iterator[Summary]:
        why = f"How many lines each {quoted(self._lines.key)} has."
        if own := list(map(quoted, self._of_kind(Kind.OWN))):
            why += f" Left out, as each line has its own: {listing(own, 10)}."
        yield Summary("lines", "lines", why=why)
        if self._factors:
            how = EVERY_LINE if self._spend.endswith(f" ({EVERY_LINE})") else "total"
            yield self._summary("spend", how, self._factors)

    def _summaries(self, field: Field) -> Iterator[Summary]:
        name, kind, varies = field.name, self._kinds[field.name], self._lines.varies(field.name)
        wanted = list(_DEFAULTS[kind])
        if kind is Kind.DATE and not varies:
            wanted = ["value", "days since last"]
        elif wanted == ["set"] and field.evidence.is_named(ITEM_NAME) and name not in self._ignored:
            wanted.append("distinct")
        others = (*_OF_NUMBERS, *_OF_DATES, "distinct")
        wanted += (how for how in others if f"{name} ({how})" in self._asked)
        for how in dict.fromkeys(wanted):
            summary = self._summary(name if how in _OF_CELLS else f"{name} ({how})", how, (name,))
            is_reason = how in _DEFAULTS[kind] and kind in (Kind.ORDER, Kind.RATE, Kind.CODE)
            yield replace(summary, why=f"{summary.why} {kind.value}") if is_reason else summary

    def _summary(self, name: str, how: str, columns: Sequence[str]) -> Summary:
        statistic = cast(Statistic, "total" if how == EVERY_LINE else how)
        why = _WORDS[statistic].format(" times ".join(map(quoted, columns)))
        per = self._repeated_within(columns) if how == "total" else None
        if per:
            why += f" It is repeated on each line of one {quoted(per)}, and counts once for those."
        return Summary(name, statistic, tuple(columns), per, why=why)

    def _repeated_within(self, columns: Sequence[str]) -> str | None:
        """The column of orders, if a number is the whole order's. A date may stand for it."""
        lines, per = self._lines, self._order or self._dated_by
        if not per or len(columns) > 1 or self._kinds.get(columns[0]) is not Kind.AMOUNT:
            return None
        return per if is_repeated_within(lines.orders(per), lines.codes(columns[0])) else None
