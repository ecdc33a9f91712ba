"""Every answer of every column, by cluster: the one set of numbers that all deliveries show.

A share is of the rows that were asked. Each figure is tested against the rest of the base.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from graphclust.arrays import Floats, Ints
from graphclust.errors import LimitError
from graphclust.result.groups import Groups, Moments, Sums
from graphclust.result.significance import least_z, t_as_z, z_scores
from graphclust.table.basis import columns_named
from graphclust.table.batteries import Steps, batteries_of, steps_of
from graphclust.table.columns import Column
from graphclust.table.schema import Attribute
from graphclust.threads import in_threads

FIELDS = [
    *("column", "value", "cluster", "rows", "base", "share", "overall", "index", "significant"),
    *("mean", "median", "mean_significant", "top_two", "top_two_significant"),
    *("overall_base", "overall_mean", "overall_median", "overall_top_two"),
]
MAX_CELLS = 10_000_000

Kind = Literal["share", "top_two", "mean", "median"]


class Line(NamedTuple):
    """One row of a table: ``figures`` for the base and then each cluster, NaN where there is none.

    A mark is 1 where a cluster is significantly above the rest of the base, and -1 below.
    ``values`` are the answers that it adds up, and stand for a label that is empty.
    """

    label: str
    kind: Kind
    figures: Floats
    marks: Ints
    values: tuple[str, ...] = ()

    @property
    def is_share(self) -> bool:
        return self.kind in ("share", "top_two")


@dataclass(frozen=True)
class Question:
    """One column's figures. Each array has the base first, and then the clusters.

    Attributes
    ----------
    steps : for a rating scale, its steps from low to high. An item has those of its battery.
    bases : how many rows were asked. ``weights`` is what they count for.
    values, rows, shares, marks : its answers, and groups × those.
    averages : those of its top-two share, mean and median that it has.
    spans : on an ordered scale, the shares from each step up.
    n_withheld : the answers that were taken out, for privacy.
    """

    attribute: Attribute
    is_clustered: bool
    steps: Steps
    bases: Ints
    weights: Floats
    values: tuple[str, ...]
    rows: Ints
    shares: Floats
    marks: Ints
    averages: tuple[Line, ...]
    spans: tuple[Line, ...]
    n_withheld: int = 0

    def answer(self, at: int) -> Line:
        value = self.values[at]
        return Line(value, "share", self.shares[:, at], self.marks[:, at], (value,))

    @property
    def answers(self) -> list[Line]:
        return list(map(self.answer, range(len(self.values))))

    @property
    def index(self) -> Floats:
        """100 times each share over that of the base."""
        return 100 * self.shares / np.where(self.shares[0] > 0, self.shares[0], np.nan)

    def average(self, kind: Kind) -> Line | None:
        return next((each for each in self.averages if each.kind == kind), None)


def questions(groups: Groups, columns: str | Iterable[str] | None = None) -> list[Question]:
    """Of some columns or of all that are described: first those that were clustered."""
    described = [each for each in groups.table.columns if each.attribute.is_described]
    profiler = _Profiler(groups, [each.attribute for each in described])
    if columns is not None:
        patterns = [columns] if isinstance(columns, str) else columns
        names = columns_named(patterns, profiler.attributes, "to profile")
        described = [each for each in described if each.attribute.name in names]
    n_values = sum(len(each.attribute.values) for each in described)
    if n_values * len(groups.members) > MAX_CELLS:
        raise LimitError(
            f"A profile of {n_values:,} values in {len(groups.members):,} clusters is past the "
            f"limit of {MAX_CELLS:,} rows. Choose some with --column, or show one cluster."
        )
    described.sort(
        key=lambda c: (c.attribute.name not in groups.clustered, c.attribute.role == "profile")
    )
    return list(in_threads(profiler.question, described)) if groups.members else []


def profile(found: Sequence[Question], numbers: Sequence[int]) -> pd.DataFrame:
    """A row for each value and cluster. ``numbers`` are those of the questions' clusters."""
    if not found:
        return pd.DataFrame(columns=FIELDS)
    parts = [_fields(each, numbers) for each in found]
    return pd.DataFrame({name: np.concatenate([each[name] for each in parts]) for name in FIELDS})


def _fields(question: Question, numbers: Sequence[int]) -> dict[str, np.ndarray]:
    shares = question.shares
    fields = {
        "column": np.array(question.attribute.name, dtype=object),
        "value": np.array(question.values, dtype=object),
        "cluster": np.array(numbers)[:, None],
        "rows": question.rows[1:],
        "base": question.bases[1:, None],
        "share": shares[1:],
        "overall": shares[0],
        "index": question.index[1:],
        "significant": question.marks[1:],
        "overall_base": question.bases[0],
    }
    none = Line("", "mean", np.full(len(shares), np.nan), np.zeros(len(shares), np.int64))
    for kind in ("mean", "median", "top_two"):
        line = question.average(kind) or none
        fields[kind], fields[f"overall_{kind}"] = line.figures[1:, None], line.figures[0]
        fields[f"{kind}_significant"] = line.marks[1:, None]
    return {name: np.broadcast_to(fields[name], shares[1:].shape).T.ravel() for name in FIELDS}


@dataclass
class _Profiler:
    """Shares are one family of tests and means another, the same whichever are asked for."""

    groups: Groups
    attributes: list[Attribute]

    @cached_property
    def _steps(self) -> dict[str, Steps]:
        """The rating scales: batteries, and other scales in words. Bands of amounts are none."""
        worded = {
            each.name: steps_of(each)
            for each in self.attributes
            if each.scale == "ordinal" and len(steps_of(each)) > 2
            if not all(any(map(str.isdecimal, step)) for step in steps_of(each))
        }
        batteries = batteries_of(self.attributes)
        return worded | {self.attributes[at].name: b.steps for b in batteries for at in b.items}

    @cached_property
    def _least_for_shares(self) -> Floats:
        n_shares = sum(len(each.values) for each in self.attributes) + len(self._steps)
        return least_z(n_shares * self.groups.n_clusters)

    @cached_property
    def _least_for_means(self) -> Floats:
        n_means = sum(each.is_measured or each.name in self._steps for each in self.attributes)
        return least_z(n_means * self.groups.n_clusters)

    def question(self, column: Column) -> Question:
        attribute, (by_value, asked) = column.attribute, self.groups.sums(column)
        steps, held = self._steps.get(attribute.name, ()), np.flatnonzero(by_value.rows.any(axis=0))
        averages = self._averages(column, steps, by_value)
        if steps:
            top = by_value.weights[:, np.isin(attribute.values, steps[-2:])].sum(1, keepdims=True)
            figures, marks = self._tested(top, asked)
            averages.insert(0, Line("top two", "top_two", figures[:, 0], marks[:, 0]))
        return Question(
            attribute,
            attribute.name in self.groups.clustered,
            steps,
            asked.rows[:, 0].astype(np.int64),
            asked.weights[:, 0],
            tuple(attribute.values[at] for at in held),
            by_value.rows[:, held].astype(np.int64),
            *self._tested(by_value.weights[:, held], asked),
            tuple(averages),
            self._spans(attribute, by_value, asked),
        )

    def _spans(self, attribute: Attribute, by_value: Sums, asked: Sums) -> tuple[Line, ...]:
        codes = np.flatnonzero(attribute.on_scale)
        from_each = by_value.weights[:, codes[::-1]].cumsum(axis=1)[:, ::-1]
        figures, marks = self._tested(from_each, asked)
        values = steps_of(attribute)
        return tuple(
            Line("", "share", figures[:, at], marks[:, at], values[at:])
            for at in range(1, len(codes) - 1)
        )

    def _averages(self, column: Column, steps: Steps, by_value: Sums) -> list[Line]:
        attribute, groups = column.attribute, self.groups
        if not attribute.is_measured:
            places = [
                steps.index(x) + 1 if x in steps else np.nan for x in attribute.values if steps
            ]
            label = f"mean, 1 to {len(steps)}"
            return [self._mean(label, by_value.moments(np.array(places)))] if steps else []
        numbers = column.numbers
        moments = by_value.moments(attribute.levels) if numbers is None else groups.moments(numbers)
        medians = np.array([groups.median(column, rows) for rows in (groups.base, *groups.members)])
        unmarked = np.zeros(len(medians), np.int64)
        return [self._mean("mean", moments), Line("median", "median", medians, unmarked)]

    def _tested(self, held: Floats, asked: Sums) -> tuple[Floats, Ints]:
        """Groups × anything: the weights of some answers as shares, and their marks."""
        shares = held / np.where(asked.weights > 0, asked.weights, np.nan)
        (ours, theirs), weights = self._sides(held), self._sides(asked.weights)
        n_ours, n_theirs = sizes = self._evidence(asked)
        ours, theirs = np.array([ours, theirs]) * sizes / np.where(weights > 0, weights, 1)
        is_testable = (n_ours > 0) & (n_theirs >= 0.5) & (self._sides(asked.rows)[1] > 0)
        tables = (
            np.where(is_testable, each, 1.0)
            for each in (ours, n_ours, ours + theirs, n_ours + n_theirs)
        )
        return shares, _marks(z_scores(*np.broadcast_arrays(*tables)), self._least_for_shares)

    def _mean(self, label: str, moments: Moments) -> Line:
        known, means, variances = moments
        gaps, sizes = means - means[0], self._evidence(known)
        with np.errstate(all="ignore"):
            first, second = (
                self._sides(known.weights * each) / self._sides(known.weights)
                for each in (gaps, variances + gaps**2)
            )
            unbiased = np.maximum(second - first**2, 0) * sizes / (sizes - 1)
        z = t_as_z(first[0] - first[1], sizes, unbiased)
        return Line(label, "mean", means, _marks(z, self._least_for_means))

    def _sides(self, sums: Floats) -> Floats:
        """From sums for the base and each cluster, each cluster's and the rest of the base's."""
        inside = self.groups.is_in_base.reshape(-1, *[1] * (sums.ndim - 1))
        return np.array([sums[1:], sums[:1] - sums[1:] * inside])

    def _evidence(self, sums: Sums) -> Floats:
        """The rows that each of the `_sides` is worth: for sampling weights, by Kish's rule."""
        weights = np.maximum(self._sides(sums.weights), 0)
        if self.groups.weight_kind != "sampling":
            return weights
        squares = self._sides(sums.squares)
        return weights**2 / np.where(squares > 0, squares, np.inf)


def _marks(z: Floats, least: Floats) -> Ints:
    """For the base too, which has none."""
    return np.insert((np.sign(z) * (np.abs(z) >= least)).astype(np.int64), 0, 0, axis=0)
