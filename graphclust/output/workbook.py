"""A run's profile as an Excel workbook that is fit to send."""

from collections.abc import Sequence
from functools import cache
from itertools import count
from pathlib import Path
from textwrap import wrap
from typing import Any

import numpy as np
import xlsxwriter

from graphclust.output.formats import check_excel_shape, workbook, write_text
from graphclust.output.privacy import Disclosure
from graphclust.result import Run
from graphclust.result.groups import Groups
from graphclust.result.profile import Line, Question
from graphclust.result.runs import Overall
from graphclust.result.summary import Chart, summary
from graphclust.wording import counted

Style = dict[str, Any]

_HEADER = {
    "bold": True,
    "font_color": "white",
    "bg_color": "#14708a",
    "text_wrap": True,
    "valign": "top",
}
_QUESTION = {"bold": True, "bg_color": "#e9edf0", "text_wrap": True, "valign": "top"}
_MUTED = {"font_color": "#5f6b78", "italic": True}
_WRAPPED: Style = {"text_wrap": True, "valign": "top"}
# Bold and italic too, so that the marks survive a grey printer.
_MARKS: dict[int, Style] = {
    1: {"bg_color": "#bfe0e9", "bold": True},
    0: {},
    -1: {"bg_color": "#f6dcc6", "italic": True},
}
# The height of a line of text, and Excel's limit for a row.
_LINE_POINTS, _MAX_ROW_POINTS = 15, 409
_NOTES = [
    "Summary: each battery's items, and then the other columns that differ most. In each block, "
    "the widest gap between two clusters comes first.",
    "Profile: the share of each cluster that gave each answer, among its rows that were asked. "
    "Those rows are the base. Top two is the share at the two highest steps of a scale. The mean "
    "of a scale in words counts its steps from 1.",
    "Index: 100 times that share over the share in All. 200 is twice as common, and 50 half.",
    "Blue and bold is significantly higher than in the other rows; orange and italic is lower. "
    "The chance that any share is marked by luck is at most 5%, and so is that of any mean.",
    "The columns that were clustered differ by design, so marks on the others say more.",
    "Stability: how well a cluster is found again in resampled rows, from 0 to 1.",
    "Withheld: columns that identify people, any answer or cluster of a single row or person, and "
    "the shares and means of just a few rows, whose cells are empty.",
]


def write_workbook(run: Run, groups: Groups, found: Sequence[Question], path: Path) -> None:
    disclosure = Disclosure(run, groups.table)
    disclosure.announce()
    questions = disclosure.questions(found, groups)
    check_excel_shape(sum(len(each.values) + 5 for each in questions), len(run.clusters) + 2)
    with workbook(path) as book:
        _write_clusters(book, run, disclosure)
        _write_summary(book, run, summary(questions, groups.is_in_base))
        _write_profile(book, run, questions)
        _write_index(book, run, questions)
        notes = _Sheet(book, "Notes", [120])
        n_rows = counted(run.n_rows, "row")
        source = f"{run.dataset}: {n_rows}, clustered by {run.algorithm} ({run.id})."
        for text in filter(None, [source, disclosure.basis, disclosure.remark, *_NOTES]):
            notes.add_row([text], [_WRAPPED])


class _Sheet:
    """A worksheet that prints one page wide, and is filled from the top."""

    def __init__(self, book: xlsxwriter.Workbook, title: str, widths: Sequence[int]) -> None:
        self.sheet, self._widths, self._rows = book.add_worksheet(title), widths, count()
        self._format = cache(lambda **style: book.add_format(style))
        for place, width in enumerate(widths):
            self.sheet.set_column(place, place, width)
        self.sheet.hide_gridlines(2)
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)

    def add_row(self, cells: Sequence[Any], styles: Sequence[Style]) -> None:
        sheet, row = self.sheet, next(self._rows)
        # Not every spreadsheet fits a row to its wrapped text.
        n_lines = (
            sum(len(wrap(line, width)) for line in cell.split("\n"))
            for cell, width in zip(cells, self._widths, strict=True)
            if isinstance(cell, str)
        )
        sheet.set_row(row, min(_LINE_POINTS * max([1, *n_lines]), _MAX_ROW_POINTS))
        for place, (cell, style) in enumerate(zip(cells, styles, strict=True)):
            if isinstance(cell, str):
                write_text(sheet, row, place, cell, self._format(**style))
            elif cell is None or not np.isfinite(cell):
                sheet.write_blank(row, place, None, self._format(**style))
            else:
                sheet.write_number(row, place, cell, self._format(**style))

    def add_labelled(self, label: str, cells: Sequence[Any], **style: Any) -> None:
        label_style = style | {"num_format": "General", "align": "left"}
        self.add_row([label, *cells], [label_style, *[style] * len(cells)])


def _write_clusters(book: xlsxwriter.Workbook, run: Run, disclosure: Disclosure) -> None:
    columns = {
        "Cluster": (9, "0"),
        "Name": (28, "@"),
        "Rows": (10, "#,##0"),
        "Weighted share" if run.basis.weight else "Share": (10, "0.0%"),
        **_outcome_columns(disclosure.outcome),
        "Stability": (10, "0.00"),
        "What sets it apart": (100, "General"),
    }
    page = _Sheet(book, "Clusters", [width for width, _ in columns.values()])
    page.sheet.freeze_panes(1, 0)
    page.add_row(list(columns), [_HEADER] * len(columns))
    styles = [_WRAPPED | {"num_format": code, "align": "left"} for _, code in columns.values()]
    for each in disclosure.clusters(run.clusters):
        traits = "\n".join(each.lines) or each.description
        outcome = [each.outcome, each.outcome_low, each.outcome_high] if run.outcome else []
        size = each.support, run.share(each)
        page.add_row([each.number, each.name, *size, *outcome, each.stability, traits], styles)


def _outcome_columns(overall: Overall | None) -> dict[str, tuple[int, str]]:
    if overall is None:
        return {}
    kind, code = ("Rate", "0.0%") if overall.is_rate else ("Mean", "#,##0.00")
    return {f"{kind} of {overall.words}": (16, code), "95% CI from": (10, code), "to": (10, code)}


class _Figures(_Sheet):
    """A sheet with a column for all rows, and one for each cluster."""

    def __init__(self, book: xlsxwriter.Workbook, title: str, run: Run) -> None:
        super().__init__(book, title, [60, *[15] * (len(run.clusters) + 1)])
        self.sheet.freeze_panes(1, 1)
        self.sheet.repeat_rows(0)
        heads = ["All", *(each.title for each in run.clusters)]
        self.add_labelled(run.figures_in_words, heads, align="right", **_HEADER)
        shares = [None, *map(run.share, run.clusters)]
        self.add_labelled("Share of the rows", shares, num_format="0%", **_MUTED)

    def add_heading(self, text: str) -> None:
        self.add_labelled(text, [None] * (len(self._widths) - 1), **_QUESTION)

    def add_line(self, label: str, line: Line, code: str = "") -> None:
        style = {"num_format": code or ("0%" if line.is_share else "#,##0.00"), "valign": "top"}
        styles = [_WRAPPED | {"indent": 1}, *(style | _MARKS[each] for each in line.marks)]
        self.add_row([label, *line.figures], styles)

    def add_bases(self, question: Question) -> None:
        self.add_labelled("Base", question.bases.tolist(), num_format="#,##0", **_MUTED)


def _write_summary(book: xlsxwriter.Workbook, run: Run, charts: Sequence[Chart]) -> None:
    page = _Figures(book, "Summary", run)
    for chart in charts:
        page.add_heading(f"{chart.title}\n{chart.measure}")
        for row in chart.rows:
            page.add_line(row.label, row.line)


def _write_profile(book: xlsxwriter.Workbook, run: Run, questions: Sequence[Question]) -> None:
    page = _Figures(book, "Profile", run)
    for question in questions:
        page.add_heading(question.attribute.name)
        for line in question.answers:
            page.add_line(line.label, line)
        for line in question.averages:
            page.add_line(line.label.capitalize(), line)
        page.add_bases(question)


def _write_index(book: xlsxwriter.Workbook, run: Run, questions: Sequence[Question]) -> None:
    page = _Figures(book, "Index", run)
    for question in questions:
        page.add_heading(question.attribute.name)
        for line, index in zip(question.answers, question.index.T, strict=True):
            page.add_line(line.label, line._replace(figures=index), "0")
        page.add_bases(question)
