"""Chooses the summaries of each column of lines.

A summary's name says how it is made, so a user asks for another by naming it, in an option or in a
codebook. A column's own name asks for its cells: the one value of each key, or else a set.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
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

_EVERY_LINE = "total of lines"
_OF_NUMBERS = ("total", _EVERY_LINE, "mean", "min", "max")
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
    def __init__(self, lines: Lines, options: ReadOptions) -> None:
        self._lines, self._options = lines, options
        self._known = known_names([each.raw for each in lines.fields.values()])
        entries = cast(Codebook, options.codebook or ())
        self._asked = self._own({*options.named_columns, *(each.column for each in entries)})
        self._factors = self._factors_of(options.spend)
        others = [each for each in lines.fields.values() if each.name != lines.key]
        self._kinds = dict(
            zip((f.name for f in others), in_threads(self._kind, others), strict=True)
        )
        self._order = self._main_order()

    def plan(self) -> RollUp:
        lines, fields = self._lines, self._lines.fields
        made = [each for name in self._kinds for each in self._summaries(fields[name])]
        taken = {lines.key, *(each.name for each in made)}
        own = [
            replace(s, name=f"{s.name}_2") if s.name in taken else s for s in self._own_columns()
        ]
        dated_by = _main_date(made, lines)
        summaries = Roles([*own, *made], lines, self._order, dated_by).assigned()
        used = {(name, each.statistic) for each in summaries for name in each.columns}
        notations = {name: fields[name].mark for name, how in used if how in _OF_NUMBERS}
        notations |= {name: fields[name].date_order for name, how in used if how in _OF_DATES}
        return RollUp(
            (Summary(lines.key, "value", (lines.key,)), *summaries),
            tuple(fields),
            tuple(notations.get(name, "") for name in fields),
            dated_by,
        )

    def _own(self, names: set[str]) -> set[str]:
        return {own for name in names for own in self._known.get(name, [name])}

    def _factors_of(self, spend: str | None) -> tuple[str, ...]:
        if spend is None:
            return ()
        names = [spend] if spend in self._known else [n.strip() for n in re.split("[*×]", spend)]
        for name in names:
            if len(self._known.get(name, ())) != 1:
                raise InputError(
                    f"There is no column {quoted(name)} for --spend, which takes one, or two with "
                    f"* between them. {suggest(name, self._known)}"
                )
        return tuple(self._known[name][0] for name in names)

    def _kind(self, field: Field) -> Kind:
        name, lines = field.name, self._lines
        kind = kind_of(field, lines)
        if kind in (Kind.FACT, Kind.AMOUNT, Kind.RATE) or not lines.varies(name):
            return kind
        is_number = name in (*self._own(set(self._options.numeric)), *self._factors)
        return amount_or_rate(field, lines) if is_number and field.holds_numbers else kind

    def _main_order(self) -> str | None:
        """Of the columns that name orders, or their parcels or payments, the coarsest."""
        orders = (name for name, kind in self._kinds.items() if kind is Kind.ORDER)
        return min(orders, key=lambda n: len(self._lines.fields[n].evidence.counts), default=None)

    def _own_columns(self) -> Iterator[Summary]:
        why = f"How many lines each {quoted(self._lines.key)} has."
        if own := [quoted(name) for name, kind in self._kinds.items() if kind is Kind.OWN]:
            why += f" Left out, as each line has its own: {listing(own, 10)}."
        yield Summary("lines", "lines", why=why)
        if self._factors:
            yield self._summary("spend", "total", self._factors)

    def _summaries(self, field: Field) -> Iterator[Summary]:
        name, kind, lines = field.name, self._kinds[field.name], self._lines
        wanted = list(_DEFAULTS[kind])
        if kind is Kind.DATE and not lines.varies(name):
            wanted = ["value", "days since last"]
        if wanted == ["set"] and field.evidence.is_named(ITEM_NAME):
            wanted.append("distinct")
        is_number = kind in (Kind.AMOUNT, Kind.RATE) and name in self._own(
            set(self._options.numeric)
        )
        is_made = not {"value", "set", "hours"}.isdisjoint(wanted)
        is_ignored = name in self._own(set(self._options.ignore))
        if is_ignored or (name in self._asked and not (is_made or is_number)):
            wanted = ["set" if lines.varies(name) else "value"]
        wanted += (
            how
            for how in (*_OF_NUMBERS, *_OF_DATES, "distinct")
            if f"{name} ({how})" in self._asked
        )
        for how in dict.fromkeys(wanted):
            is_plain = how in ("value", "set", "hours")
            summary = self._summary(name if is_plain else f"{name} ({how})", how, (name,))
            is_reason = how in _DEFAULTS[kind] and kind in (Kind.ORDER, Kind.RATE, Kind.CODE)
            yield replace(summary, why=f"{summary.why} {kind.value}") if is_reason else summary

    def _summary(self, name: str, how: str, columns: Sequence[str]) -> Summary:
        statistic = cast(Statistic, "total" if how == _EVERY_LINE else how)
        why, per = _WORDS[statistic].format(" times ".join(map(quoted, columns))), None
        if how in ("total", "mean") and self._is_repeated(columns):
            per = self._order
            why += f" It is repeated on each line of one {quoted(per or '')}, so that counts once."
        return Summary(name, statistic, tuple(columns), per, why=why)

    def _is_repeated(self, columns: Sequence[str]) -> bool:
        lines = self._lines
        if not self._order or len(columns) > 1 or not lines.varies(columns[0]):
            return False
        return is_repeated_within(lines.orders(self._order), lines.codes(columns[0]))


def _main_date(summaries: Sequence[Summary], lines: Lines) -> str | None:
    """The first column of dates that differ within a key, or else the first."""
    names = [each.columns[0] for each in summaries if each.statistic in _OF_DATES]
    return next(iter([*filter(lines.varies, names), *names]), None)
