"""What the page shows of one run."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from markupsafe import Markup

from graphclust.output import privacy
from graphclust.output.report import excerpts
from graphclust.output.report.answers import AnswerRow, Question, question_of, questions_of_traits
from graphclust.output.report.blocks import drawings_of
from graphclust.output.report.graph import graph_of
from graphclust.output.report.index import Order, facts_of, orders_of
from graphclust.output.report.text import escaped
from graphclust.result import Cluster, Run, profile
from graphclust.result.groups import Groups
from graphclust.result.sentences import overall_words, parted_remark, sentences_of
from graphclust.result.summary import Chart, summary
from graphclust.table.columns import Column
from graphclust.table.rows import EncodedTable

# A sentence that only says which option to try is for the analyst, and not for the top of the page.
_ADVICE = re.compile(r"To .*( --\w|\w=)")


class RunSection:
    """The template's view of a run. ``table`` is None if the rows stayed on Dask."""

    def __init__(self, run: Run, table: EncodedTable | None) -> None:
        self.run, self.table = run, table
        self.disclosure = privacy.Disclosure(run, table, may_name_blocks=True)
        self._shown = self.disclosure.named.keys() - self.disclosure.personal
        self.n_described = len(self._shown)
        several = [each for each in run.listed() if each.support >= privacy.MIN_ROWS]
        self.clusters = self.disclosure.clusters(several)
        self.first = self.clusters[: excerpts.MAX_CLUSTERS]
        # What was counted once is a technical matter, so it stands further down.
        self.caveats, self.counted_once = parted_remark(self.disclosure.remark)
        said = sentences_of(self.caveats)
        self.warnings = " ".join(s for s in said if not (run.clusters and _ADVICE.match(s)))
        self.has_unheld = any(trait.unheld for each in self.clusters for trait in each.traits)
        self.n_single_rows = len(run.clusters) - len(several)
        self.supports = [each.support for each in run.clusters]
        self.n_covered = round(run.scores["coverage"] * run.n_rows)

    @property
    def overall(self) -> Markup:
        """The outcome in all rows, as a sentence."""
        run = replace(self.run, outcome=self.disclosure.outcome)
        return Markup(overall_words(run, run.chosen_rows, escaped))

    def on_scale(self, outcome: float) -> float:
        """How far along the cards' one scale of outcomes a rate or a mean lies, from 0 to 1."""
        low, high = self._outcome_scale
        return (outcome - low) / (high - low or 1)

    @cached_property
    def _outcome_scale(self) -> tuple[float, float]:
        assert self.run.outcome
        shown = [self.run.outcome.value, *(c.outcome for c in self.clusters if c.outcome), 0]
        return min(shown), 1 if self.run.outcome.is_rate and max(shown) > 0.5 else max(shown)

    @cached_property
    def profiled(self) -> tuple[Cluster, ...]:
        """The clusters whose answers the page holds. The first have a column each."""
        n_answers = sum(
            min(len(each.attribute.values), excerpts.MAX_ANSWERS) for each in self._columns
        )
        most = max(excerpts.MAX_CELLS // max(n_answers, 1), excerpts.MAX_COLUMNS)
        return self._large[: most if self.table else excerpts.MAX_COLUMNS]

    @cached_property
    def columns(self) -> tuple[Cluster, ...]:
        return self.profiled[: excerpts.MAX_COLUMNS]

    @cached_property
    def questions(self) -> list[Question]:
        if self.table is None:
            return questions_of_traits(self.profiled)
        return list(map(question_of, self._questions(self.profiled, self._columns)))

    @cached_property
    def marked(self) -> tuple[Cluster, ...]:
        """The clusters of the summary. Patterns, rules and blocks are their own summary."""
        has_summary = self.table is not None and self.run.presentation.noun == "cluster"
        return self._large[: excerpts.MAX_MARKS] if has_summary else ()

    @cached_property
    def summary(self) -> list[Chart]:
        is_compared = np.array([not each.answered_little for each in self.marked])
        return summary(self._questions(self.marked), is_compared) if is_compared.sum() > 1 else []

    @cached_property
    def further_cells(self) -> dict[int, list[list[str]]]:
        """For each cluster without a column of its own, its cells from top to bottom."""
        answers = [answer for question in self.questions for answer in question.answers]
        places = list(enumerate(self.profiled, start=1))[len(self.columns) :]
        return {each.number: [list(answer.cells[at]) for answer in answers] for at, each in places}

    @cached_property
    def by_label(self) -> tuple[tuple[Cluster, ...], list[AnswerRow]] | None:
        """Each cluster's rows by the label's commonest values. A row counts in all its clusters."""
        label = self.table.label if self.table else None
        if not (label and label.attribute.name in self._shown and self._large):
            return None
        *answers, base = question_of(self._questions(self._large, [label])[0]).answers
        supports = label.attribute.supports_by_value
        answers = [each for each in answers if not each.is_figure]
        ranked = sorted(answers, key=lambda each: -supports[each.label])
        commonest = ranked[: excerpts.MAX_LABEL_VALUES]
        return self._large, [*(each for each in answers if each in commonest), base]

    @cached_property
    def baseline(self) -> float | None:
        """The purity of guessing. It is worked out here for a run of format 1, which lacks it."""
        if "purity_baseline" in self.run.scores or not (self.table and self.table.label):
            return self.run.scores.get("purity_baseline")
        supports = self.table.label.supports(np.flatnonzero(self.run.labels >= 0))
        return float(supports.max() / supports.sum()) if supports.any() else None

    @cached_property
    def drawings(self) -> dict[int, Any]:
        """Each block's members and things. They stand in for the graph of values."""
        if not (self.disclosure.names_blocks and self.table and self.clusters):
            return {}
        return drawings_of(self.run, self.table, self.clusters)

    @cached_property
    def graph(self) -> dict[str, Any] | None:
        if self.disclosure.names_blocks or not (self.clusters or self.run.links):
            return None
        return graph_of(replace(self.run, clusters=self.clusters), self.disclosure.named)

    @cached_property
    def orders(self) -> dict[str, Order]:
        return orders_of(self.run, self.clusters)

    def for_script(self, card: Callable[["RunSection", Cluster], str]) -> dict[str, Any]:
        """What the page shows only when it is asked to. ``card`` writes a cluster's card."""
        return {
            "cards": {each.number: card(self, each) for each in self.clusters[len(self.first) :]},
            "facts": facts_of(self.run, self.clusters),
            "orders": {name: order.numbers for name, order in self.orders.items()},
            "columns": self.further_cells,
            "blocks": self.drawings,
            "graph": self.graph,
        }

    @property
    def _large(self) -> tuple[Cluster, ...]:
        return tuple(each for each in self.first if each.support >= privacy.MIN_ROWS_FOR_SHARES)

    @cached_property
    def _groups(self) -> Groups:
        assert self.table is not None
        return Groups.of_run(self.run, self.table)

    @cached_property
    def _columns(self) -> list[Column]:
        """The described columns. Of too many, those in the traits come first."""
        if self.table is None:
            return []
        described = [c for c in self._groups.table.columns if c.attribute.name in self._shown]
        telling = set(excerpts.telling_columns(self.first))
        kept = sorted(described, key=lambda each: each.attribute.name not in telling)
        return sorted(kept[: excerpts.MAX_QUESTIONS], key=described.index)

    def _questions(
        self, clusters: tuple[Cluster, ...], columns: list[Column] | None = None
    ) -> list[profile.Question]:
        groups = self._groups.only([each.number for each in clusters])
        names = None if columns is None else [each.attribute.name for each in columns]
        return self.disclosure.questions(profile.questions(groups, names), groups)
