"""Chooses which summaries to cluster, so that no fact about a key is counted many times.

Nearly every summary grows with the number of a key's lines. Clustered together, they would give
sizes of customer and nothing else. So how recently, how often and how much get one column each.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from graphclust.reading.rollup.kinds import is_repeated_within
from graphclust.reading.rollup.lines import Lines
from graphclust.reading.rollup.statistics import numbers_of
from graphclust.table.codebook import Role
from graphclust.table.roll_up import Summary
from graphclust.wording import quoted

# Beside amounts and dates, a set with more options than this would outvote them.
MOST_OPTIONS = 200
# From this rank correlation up, two numbers have half of their variance in common.
_NEAR_COPY = 0.7
_KEYS_COMPARED = 20_000


class Roles:
    """``order`` and ``dated_by`` are the lines' main columns of orders and of dates, if any."""

    def __init__(
        self, summaries: Sequence[Summary], lines: Lines, order: str | None, dated_by: str | None
    ) -> None:
        self._summaries, self._lines = summaries, lines
        self._order, self._dated_by = order, dated_by
        amounts = [each for each in summaries if each.statistic in ("total", "mean")]
        self._spent = next((each.columns for each in amounts if each.name == "spend"), ())
        # Money, which has fractions, goes before other totals, and means go last.
        self._amounts = sorted(
            (each for each in amounts if not self._is_spent(each)), key=self._rank
        )
        # Baskets and links have neither amounts nor a history. They are all about their sets.
        self._has_history = bool(amounts) or bool(dated_by and lines.varies(dated_by))

    def assigned(self) -> list[Summary]:
        reasons = self._near_copies()
        for each in self._summaries:
            if reason := self._reason(each):
                reasons[each.name] = "profile", reason
            elif each.statistic == "set" and self._is_large(each):
                reasons[each.name] = "key", "Its many options would outvote the numbers."
        return [
            replace(each, role=found[0], why=f"{each.why} {found[1]}")
            if (found := reasons.get(each.name))
            else each
            for each in self._summaries
        ]

    def _rank(self, summary: Summary) -> tuple[bool, bool, bool]:
        is_whole = not self._lines.fields[summary.columns[0]].evidence.has_fractions
        return summary.name != "spend", summary.statistic == "mean", is_whole

    def _is_spent(self, summary: Summary) -> bool:
        is_amount = summary.statistic in ("total", "mean") and summary.name != "spend"
        return is_amount and summary.columns[0] in self._spent

    def _reason(self, summary: Summary) -> str:
        """Why it is only described, if its kind says so."""
        statistic, column = summary.statistic, next(iter(summary.columns), "")
        if self._is_spent(summary):
            return "It is part of the spend."
        if statistic == "lines" and self._order:
            return f"The count of {quoted(self._order)} stands for it."
        if statistic in ("lines", "distinct") and not self._is_frequency(summary):
            return "The sets show it already."
        if statistic == "days since first":
            return "For a key with one date, it is a copy of the days since the last."
        if statistic == "days since last" and not (column == self._dated_by and self._has_history):
            return "It does not say how recently a key was active."
        if statistic == "value" and self._lines.fields[column].holds_dates:
            return "Dates would give clusters that are periods."
        return self._reason_for_set(column) if statistic == "set" and self._has_history else ""

    def _is_frequency(self, summary: Summary) -> bool:
        if self._order:
            return summary.statistic == "distinct" and summary.columns == (self._order,)
        return summary.statistic == "lines" and self._has_history

    def _reason_for_set(self, column: str) -> str:
        lines = self._lines
        small = [
            s.columns[0] for s in self._summaries if s.statistic == "set" and not self._is_large(s)
        ]
        if column not in small:
            return ""
        if self._order and is_repeated_within(lines.orders(self._order), lines.codes(column)):
            return f"It describes each {quoted(self._order)}, and not what is in it."
        finest_first = sorted(small, key=lambda each: -lines.fields[each].n_cells)
        for finer in finest_first[: finest_first.index(column)]:
            if is_repeated_within(lines.codes(finer), lines.codes(column)):
                return f"It follows from {quoted(finer)}."
        return ""

    def _is_large(self, summary: Summary) -> bool:
        return self._has_history and self._lines.fields[summary.columns[0]].n_cells > MOST_OPTIONS

    def _near_copies(self) -> dict[str, tuple[Role, str]]:
        """The amounts that rise and fall with an earlier one, or with the frequency."""
        if len(self._amounts) < 2:
            return {}
        lines = self._lines
        some = lines.where(lines.keys % (1 + lines.n_keys // _KEYS_COMPARED) == 0)
        compared = [*filter(self._is_frequency, self._summaries), *self._amounts]
        numbers = pd.DataFrame({each.name: numbers_of(each, some, 0) for each in compared})
        alike = numbers.corr("spearman").abs().fillna(0)
        kept, copies = [each.name for each in compared[:2]], dict[str, tuple[Role, str]]()
        for each in compared[2:]:
            nearest = kept[int(np.argmax(alike.loc[each.name, kept]))]
            if alike.loc[each.name, nearest] >= _NEAR_COPY:
                copies[each.name] = "profile", f"It is nearly a copy of {quoted(nearest)}."
            else:
                kept.append(each.name)
        return copies
