"""Subgroups: a short list of rules that say where an outcome is common, or rare.

The rules are a decision list (Rivest, 1987), scored by its likelihood less a price for each choice,
much as in Proença and others (2022), "Robust subgroup discovery". Unlike theirs, a rule may be put
before earlier ones, and all are then refitted.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Unpack

import numpy as np

from graphclust.algorithms.base import WeightedClusterer
from graphclust.algorithms.constraints import FLAG, Constraint, whole
from graphclust.algorithms.subgroups.bins import Variable, variables_of
from graphclust.algorithms.subgroups.clauses import (
    Clause,
    as_model,
    first_rules,
    rules_in,
    rules_of,
)
from graphclust.algorithms.subgroups.estimates import Estimate, estimates
from graphclust.algorithms.subgroups.interactions import MAX_PAIRED, MAX_TRIPLED
from graphclust.algorithms.subgroups.restating import restating
from graphclust.algorithms.subgroups.rows import Box, Rows
from graphclust.algorithms.subgroups.scores import scored
from graphclust.algorithms.subgroups.search import best_list
from graphclust.arrays import Floats, Ints
from graphclust.mining.rowsets import bitmap_of
from graphclust.progress import phase
from graphclust.reading.new_rows import Expectations
from graphclust.result import UNCLUSTERED, Cluster, Findings, Presentation, Trait
from graphclust.result.clusters import partition_lift
from graphclust.scoring import Plain, decisions
from graphclust.table.columns import ALL_ROWS
from graphclust.table.options import NewRowKeywords
from graphclust.table.rows import EncodedTable
from graphclust.wording import listing, quoted

EVERYONE_ELSE = "Everyone else"


@dataclass(eq=False, repr=False)
class Subgroups(WeightedClusterer):
    """Rules that say which rows have an outcome. A row belongs to the first rule that it meets.

    ``y`` in `fit` is a yes/no or a number for each row, a column's name, or a condition such as
    ``"status>=500"``. Rows without one are left out.

    Parameters
    ----------
    max_rules : int, default 8
        The most rules before everyone else. There are fewer if no more beat chance.
    keep_restating : bool, default False
        Whether to use even a column that only says the outcome again.

    Attributes
    ----------
    clusters_ : list of Cluster
        The rules in their order, and then everyone else. Empty if no rule beats chance. Each one's
        ``outcome`` and ``outcome_interval`` allow for the search.
    labels_ : ndarray
        Each row's rule, or -1 if it has no outcome.

    Examples
    --------
    >>> import pandas as pd
    >>> log = pd.DataFrame({"host": ["a", "b", "c"] * 200, "version": ["old", "new"] * 300})
    >>> failed = (log.host == "b") & (log.version == "new")
    >>> [each.description for each in Subgroups().fit(log, failed).clusters_]
    ['host: b; version: new', 'Everyone else']
    """

    max_rules: int = 8
    keep_restating: bool = False

    constraints: ClassVar[dict[str, Constraint]] = {
        "max_rules": whole(1, 50),
        "keep_restating": FLAG,
    }
    presentation = Presentation(is_ranked=True, is_partition=True, cards="rules")
    _needs_outcome = True
    _takes_keys = True
    _most_options = None

    def predict_outcome(self, X: Any, **options: Unpack[NewRowKeywords]) -> Floats:
        """The rate or mean of each row's rule. With no rules, that of all the fitted rows."""
        labels, overall = self.predict(X, **options), self._fitted.outcome
        assert overall is not None
        return np.array([*(each.outcome for each in self.clusters_), overall.value])[labels]

    def _cluster(self, table: EncodedTable) -> Findings:
        assert table.outcome is not None
        is_rate, is_sample = table.outcome.is_rate, table.weight_kind == "sampling"
        has_outcome = ~np.isnan(table.outcome.numbers)
        all_weights = has_outcome * (1.0 if table.weights is None else table.weights)
        searched = ALL_ROWS if all_weights.all() else np.flatnonzero(all_weights)
        numbers, weights = table.outcome.numbers[searched], all_weights[searched]
        pairs = scored(numbers, weights, is_rate, is_sample)
        copies = np.ones(len(weights)) if is_sample else None if is_rate else weights
        with phase("Searching for rules"):
            variables = variables_of(table, searched, pairs)
            rows = Rows(variables, pairs, copies)
            aside = [] if self.keep_restating else restating(rows, is_rate)
            if aside:
                rows = Rows([each for each in variables if each not in aside], pairs, copies)
            n_variables = sum(each.n_variables for each in table.attributes)
            placed = best_list(rows, n_variables, self.max_rules) if rows.variables else []
        remark = _set_aside(table, aside) + self._remark(table, len(placed), len(rows.variables))
        if not placed:
            return Findings(clusters=(), model=as_model([]), remark=remark.strip())
        boxes = [rule.box for rule, _ in placed]
        found = estimates(placed, rows, numbers, weights, is_rate, is_sample)
        order = _reading_order(boxes, rows)
        rules = rules_of([boxes[at] for at in order], rows.variables, table)
        model = as_model(rules)
        labels = np.where(has_outcome, first_rules(table, model), UNCLUSTERED)
        clusters = _clusters(table, rules, [found[at] for at in [*order, -1]], labels, all_weights)
        return Findings(clusters=clusters, model=model, remark=remark.strip())

    def _decision(self, absent: Collection[str]) -> Plain:
        rules, attributes = rules_in(self.result_.model), self.result_.attributes
        conditions = ([each.plain(attributes[each.column]) for each in rule] for rule in rules)
        return decisions.rules(conditions, otherwise=len(rules))

    def _label(self, table: EncodedTable) -> Ints:
        return first_rules(table, self.result_.model)

    def _predict(self, table: EncodedTable) -> Ints:
        """Even a row that is all blank has a rule."""
        return self._label(table) if self.result_.clusters else super()._predict(table)

    @property
    def _expectations(self) -> Expectations:
        return replace(super()._expectations, places_unseen=True)

    def _counted_columns(self) -> list[str]:
        return self._described_columns()

    def _remark(self, table: EncodedTable, n_rules: int, n_variables: int) -> str:
        assert table.outcome is not None
        said = []
        if not n_rules:
            said.append(f"No kind of row differs in {quoted(table.outcome.words)} beyond chance.")
        if n_variables > MAX_TRIPLED:
            said.append(
                f"Causes that show only jointly were sought in triples of {MAX_TRIPLED} and pairs "
                f"of {min(MAX_PAIRED, n_variables)} of the {n_variables:,} columns and options."
            )
        return " ".join(said)


def _reading_order(boxes: list[Box], rows: Rows) -> list[int]:
    """Higher rates first, and the most telling of each side, as far as no row changes its rule."""
    groups, n_groups = rows.groups(boxes), len(boxes) + 1
    overlaps = [rows.totals(box, groups, n_groups)[:, 0] > 0 for box in boxes]
    weights, cases = rows.totals((), groups, n_groups).T
    excess = cases - weights * cases.sum() / weights.sum()
    left, ordered = list(range(len(boxes))), []

    def interest(at: int) -> tuple[bool, float]:
        return excess[at] > 0, excess[at] ** 2 / weights[at]

    while left:
        free = (at for place, at in enumerate(left) if not overlaps[at][left[:place]].any())
        left.remove(first := max(free, key=interest))
        ordered.append(first)
    return ordered


def _clusters(
    table: EncodedTable,
    rules: Sequence[Sequence[Clause]],
    found: Sequence[Estimate],
    labels: Ints,
    weights: Floats,
) -> tuple[Cluster, ...]:
    total = weights.sum()

    def trait(clause: Clause) -> Trait:
        column = table.features[clause.column]
        attribute = column.attribute
        overall = float(np.einsum("i,i", weights, clause.holds(column)) / total)
        return Trait(
            attribute.name, clause.values(attribute), 1.0, overall, clause.words(attribute)
        )

    clusters = []
    for number, (clauses, estimate) in enumerate(zip([*rules, []], found, strict=True)):
        traits = tuple(sorted(map(trait, clauses), key=lambda t: (t.overall, t.attribute)))
        rows = np.flatnonzero(labels == number)
        cluster = Cluster(
            number,
            traits,
            len(rows),
            partition_lift(traits),
            bitmap_of(rows.astype(np.uint32)),
            formula="" if traits else EVERYONE_ELSE,
            weighted_share=float(weights[rows].sum() / total) if table.weight_kind else None,
            outcome=estimate.value,
            outcome_interval=estimate.interval,
        )
        clusters.append(cluster)
    return tuple(clusters)


def _set_aside(table: EncodedTable, aside: Sequence[Variable]) -> str:
    names = []
    for variable in aside:
        attribute = table.attributes[variable.column]
        option = (
            f"{quoted(attribute.values[variable.codes[0]])} in " if attribute.has_options else ""
        )
        names.append(option + quoted(attribute.name))
    return (
        f"Set aside, as only restating the outcome: {listing(names, 20)}. "
        f"To use {'it' if len(names) == 1 else 'them'}, give --param keep_restating=true. "
    ) * bool(names)
