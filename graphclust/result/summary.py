"""How the clusters differ, in a few charts: a row an item, and a mark a cluster.

Batteries come first, then tick boxes, and then the other columns that differ most.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphclust.reading.names import question_and_option
from graphclust.reading.survey_tools import is_the_tools_own
from graphclust.reading.words import listed
from graphclust.result.profile import Line, Question
from graphclust.table.batteries import MIN_ITEMS
from graphclust.wording import amount, joint_after, percent, without_instruction

# Of a set's options, or of the other columns. A battery has all its items.
MAX_ROWS = 12
_SHARE = "Share of those asked"


class Row(NamedTuple):
    """An item, or a column with the ``answer`` in which the clusters differ most.

    ``gap`` is from the lowest cluster to the highest.
    """

    item: str
    answer: str
    question: Question
    line: Line
    gap: float

    @property
    def label(self) -> str:
        return self.item + joint_after(self.item) + self.answer if self.answer else self.item


class Chart(NamedTuple):
    """Rows on one axis, widest gap first. ``measure`` says what the figures are."""

    title: str
    measure: str
    axis: tuple[float, float]
    rows: tuple[Row, ...]
    n_left_out: int = 0

    @property
    def is_share(self) -> bool:
        return self.rows[0].line.is_share

    def written(self, figure: float) -> str:
        return percent(figure) if self.is_share else f"{figure:,.2f}"


def summary(questions: Sequence[Question], is_compared: NDArray[np.bool_]) -> list[Chart]:
    """``is_compared`` says which clusters count towards a gap: `Groups.is_in_base`."""
    left = {
        each.attribute.name: each
        for each in questions
        if each.is_clustered or not is_the_tools_own(each.attribute)
    }
    charts, maker = [], _Maker(np.append(False, is_compared))
    for find in (maker.batteries, maker.tick_boxes):
        found = [each for each in find(list(left.values())) if each.rows]
        charts += sorted(found, key=_interest)
        for row in (row for chart in found for row in chart.rows):
            left.pop(row.question.attribute.name, None)
    others = "The other columns" if charts else "The columns"
    titles = {True: f"{others} that differ most", False: "Columns that were not clustered"}
    for is_clustered, title in titles.items():
        some = [each for each in left.values() if each.is_clustered == is_clustered]
        charts.append(maker.others(title, some))
    return [each for each in charts if each.rows]


def _interest(chart: Chart) -> tuple[bool, float]:
    first, (low, high) = chart.rows[0], chart.axis
    return not first.question.is_clustered, -first.gap / (high - low)


class _Maker:
    def __init__(self, is_compared: NDArray[np.bool_]) -> None:
        self._is_compared = is_compared

    def batteries(self, questions: list[Question]) -> Iterator[Chart]:
        """Items on one scale, split by their question. Items of yes or no need to share one."""
        scales: dict[tuple[str, ...], list[Question]] = {}
        for each in questions:
            if each.steps or (len(each.values) == 2 and not each.attribute.is_set):
                scales.setdefault(each.steps or each.values, []).append(each)
        for steps, on_scale in scales.items():
            for stem, items in _by_stem(on_scale).items():
                if len(items) >= MIN_ITEMS and (stem or len(steps) > 2):
                    yield self._battery(stem, steps, items)

    def _battery(self, stem: str, steps: tuple[str, ...], items: dict[str, Question]) -> Chart:
        first, axis = next(iter(items.values())), (0.0, 1.0)
        if not first.steps:
            lines = [_candidates(each)[0] for each in items.values()]
            measure = f"Share who answered “{lines[0].label}”"
        elif first.attribute.is_measured:
            lines = [
                line for each in items.values() for line in each.averages if line.kind == "mean"
            ]
            numbers = np.concatenate([each.attribute.levels for each in items.values()])
            axis = float(np.nanmin(numbers)), float(np.nanmax(numbers))
            measure = "Mean, from {} to {}".format(*map(amount, axis))
        else:
            lines = [each.averages[0] for each in items.values()]
            measure = "Top two: share who answered “{}” or “{}”".format(*steps[-2:])
        rows = (self._row(item, "", items[item], x) for item, x in zip(items, lines, strict=True))
        title = stem or f"Items rated from “{steps[0]}” to “{steps[-1]}”"
        return Chart(title, measure, axis, _widest_first(rows))

    def tick_boxes(self, questions: list[Question]) -> Iterator[Chart]:
        for each in questions:
            if (
                each.attribute.is_set
                and len(each.values) >= MIN_ITEMS
                and self._differs(each.marks)
            ):
                order = np.argsort(-self._between(each, each.shares), kind="stable")
                lines = map(each.answer, order[:MAX_ROWS])
                rows = _widest_first(self._row(line.label, "", each, line) for line in lines)
                yield Chart(
                    without_instruction(each.attribute.name),
                    _SHARE,
                    (0, 1),
                    rows,
                    len(each.values) - len(rows),
                )

    def others(self, title: str, questions: list[Question]) -> Chart:
        """Each column's most telling answer, if that is beyond chance."""
        found = []
        for each in questions:
            if lines := [line for line in _candidates(each) if self._differs(line.marks)]:
                figures = np.column_stack([line.figures for line in lines])
                between = self._between(each, figures)
                best = lines[between.argmax()]
                answer = best.label or each.attribute.words_for(best.values)
                found.append((between.max(), self._row(each.attribute.name, answer, each, best)))
        found.sort(key=lambda each: -each[0])
        rows = _widest_first(row for _, row in found[:MAX_ROWS])
        return Chart(title, _SHARE, (0, 1), rows, len(found) - len(rows))

    def _row(self, item: str, answer: str, question: Question, line: Line) -> Row:
        figures = line.figures[self._is_compared & ~np.isnan(line.figures)]
        return Row(item, answer, question, line, float(np.ptp(figures)) if len(figures) else np.nan)

    def _differs(self, marks: NDArray[np.int64]) -> bool:
        return bool(marks[self._is_compared].any())

    def _between(self, question: Question, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        """The variance between the clusters. Unlike a gap, it is not set by the smallest."""
        weights = question.weights * self._is_compared / question.weights[0]
        return (weights @ np.nan_to_num(shares - shares[0]) ** 2).round(12)


def _candidates(question: Question) -> list[Line]:
    """Of two answers, each says what the other does, so the one that is not "no" is enough."""
    answers = question.answers
    if len(answers) == 2 and not question.attribute.is_set:
        return [answers[answers[1].label.casefold() not in listed("cells.no")]]
    return [*answers, *question.spans]


def _by_stem(questions: list[Question]) -> dict[str, dict[str, Question]]:
    """By the question that several share, or else by "", and then by what is left of the name."""
    parts = [question_and_option(each.attribute.name) for each in questions]
    uses, found = Counter(stem for stem, _ in set(parts)), dict[str, dict[str, Question]]()
    for (stem, item), each in zip(parts, questions, strict=True):
        # A number says nothing without its stem, as in Q2_1.
        if uses[stem] < MIN_ITEMS or item.isdecimal() or item in found.get(stem, ()):
            item = each.attribute.name
        found.setdefault(stem if uses[stem] >= MIN_ITEMS else "", {})[item] = each
    return found


def _widest_first(rows: Iterable[Row]) -> tuple[Row, ...]:
    return tuple(sorted((row for row in rows if row.gap >= 0), key=lambda row: -row.gap))
