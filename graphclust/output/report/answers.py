"""The page's table of answers: a block for each question, and a cell for each group of rows."""

from collections.abc import Collection, Sequence
from itertools import starmap
from typing import NamedTuple

import numpy as np

from graphclust.output.privacy import MIN_ROWS_FOR_SHARES, may_show_numbers
from graphclust.output.report.excerpts import MAX_ANSWERS
from graphclust.result import Cluster
from graphclust.result.groups import Groups
from graphclust.result.profile import directions, shares
from graphclust.table.columns import Column
from graphclust.wording import amount, counted, percent

# A cell takes a deeper shade with each of these differences from all rows.
_SHADES = (0.05, 0.15, 0.3, 0.5)
_MARKS = {1: "▲", 0: "", -1: "▼"}


class Cell(NamedTuple):
    text: str
    shade: str = ""
    mark: str = ""


class AnswerRow(NamedTuple):
    """``cells`` are for all rows, and then for each cluster. A mean or a base ``is_figure``."""

    label: str
    cells: list[Cell]
    is_figure: bool = False


class Question(NamedTuple):
    name: str
    note: str
    answers: list[AnswerRow]


def question_of(
    column: Column, groups: Groups, may_name: Collection[str], is_clustered: bool, threshold: float
) -> Question:
    """``may_name`` has the values that are not withheld. A z past ``threshold`` is marked."""
    attribute, (by_value, answered) = column.attribute, groups.sums(column)
    supports, bases = by_value.rows[0], answered.rows[:, 0]
    found = np.where(answered.rows >= MIN_ROWS_FOR_SHARES, shares(by_value, answered), np.nan)
    marks = np.vstack(
        [np.zeros(len(supports), int), directions(groups, by_value, answered, threshold)]
    )
    is_named = np.array([value in may_name for value in attribute.values])
    named, n_withheld = np.flatnonzero(is_named), int(np.sum(supports[~is_named] > 0))
    shown = np.sort(named[np.argsort(-supports[named], kind="stable")[:MAX_ANSWERS]])
    answers = [
        AnswerRow(
            attribute.values[at],
            [_cell(*each, found[0, at]) for each in zip(found[:, at], marks[:, at], strict=True)],
        )
        for at in shown
    ]
    if attribute.is_measured:
        answers.append(AnswerRow("mean", _means(column, groups), is_figure=True))
    answers.append(AnswerRow("base", [Cell(f"{each:,.0f}") for each in bases], is_figure=True))
    notes = {
        "not clustered": not is_clustered,
        f"{counted(n_withheld, 'answer')} of a single person left out": n_withheld > 0,
        f"the {MAX_ANSWERS} commonest of {len(named):,} answers": len(named) > MAX_ANSWERS,
    }
    return Question(attribute.name, "; ".join(note for note in notes if notes[note]), answers)


def questions_of_traits(clusters: Sequence[Cluster]) -> list[Question]:
    """Without the rows, a share is known only where a cluster has the trait."""
    known: dict[str, dict[str, list[Cell]]] = {}
    for place, cluster in enumerate(clusters, start=1):
        for trait in cluster.traits:
            blank = [Cell(percent(trait.overall)), *[Cell("")] * len(clusters)]
            cells = known.setdefault(trait.attribute, {}).setdefault(trait.words, blank)
            cells[place] = _cell(trait.share, 0, trait.overall)
    return [Question(name, "", [*starmap(AnswerRow, rows.items())]) for name, rows in known.items()]


def _cell(share: float, mark: int, overall: float) -> Cell:
    if np.isnan(share):
        return Cell("–")
    depth = sum(abs(share - overall) >= each for each in _SHADES)
    shade = f"{'more' if share > overall else 'less'}{depth}" if depth else ""
    return Cell(percent(share), shade, _MARKS[mark])


def _means(column: Column, groups: Groups) -> list[Cell]:
    means = (each.mean for each in groups.measures(column, [groups.base, *groups.members]))
    return [
        Cell(amount(float(f"{mean:.3g}")) if is_shown and np.isfinite(mean) else "–")
        for mean, is_shown in zip(means, may_show_numbers(column, groups), strict=True)
    ]
