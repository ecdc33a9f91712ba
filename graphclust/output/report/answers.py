"""The page's table of answers: a block for each question, and a cell for each group of rows."""

from collections.abc import Sequence
from itertools import starmap
from typing import NamedTuple

import numpy as np

from graphclust.output.report.excerpts import MAX_ANSWERS
from graphclust.result import Cluster, profile
from graphclust.wording import amount, counted, percent

# A cell takes a deeper shade with each of these differences from all rows.
_SHADES = (0.05, 0.15, 0.3, 0.5)
_MARKS = {1: "▲", 0: "", -1: "▼"}


class Cell(NamedTuple):
    """``exact`` is what a spreadsheet gets, where the text is only a bound, such as "<0.1%"."""

    text: str
    shade: str = ""
    mark: str = ""
    exact: str = ""


class AnswerRow(NamedTuple):
    """``cells`` are for all rows, and then for each cluster. A mean or a base ``is_figure``."""

    label: str
    cells: list[Cell]
    is_figure: bool = False


class Question(NamedTuple):
    name: str
    note: str
    answers: list[AnswerRow]


def question_of(question: profile.Question) -> Question:
    shown = np.sort(np.argsort(-question.rows[0], kind="stable")[:MAX_ANSWERS])
    answers = [
        AnswerRow(line.label, cells_of(line), is_figure=line.kind != "share")
        for line in (*map(question.answer, shown), *question.averages)
        if line.kind != "median"
    ]
    answers.append(AnswerRow("base", [Cell(f"{n:,}") for n in question.bases], is_figure=True))
    n_withheld, n_named = question.n_withheld, len(question.values)
    notes = {
        "not clustered": not question.is_clustered,
        f"{counted(n_withheld, 'answer')} of a single person left out": n_withheld > 0,
        f"the {MAX_ANSWERS} commonest of {n_named:,} answers": n_named > MAX_ANSWERS,
    }
    name = question.attribute.name
    return Question(name, "; ".join(note for note in notes if notes[note]), answers)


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
    text = percent(share)
    return Cell(text, shade, _MARKS[mark], "" if text[0].isdigit() else f"{share:.4%}")


def cells_of(line: profile.Line) -> list[Cell]:
    pairs = zip(line.figures.tolist(), line.marks.tolist(), strict=True)
    if line.is_share:
        return [_cell(share, mark, line.figures[0]) for share, mark in pairs]
    return [
        Cell(amount(float(f"{mean:.3g}")) if np.isfinite(mean) else "–", mark=_MARKS[mark])
        for mean, mark in pairs
    ]
