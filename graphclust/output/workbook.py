"""A run's profile as an Excel workbook that is fit to send."""

from collections.abc import Sequence
from functools import cache
from itertools import count
from pathlib import Path
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from graphclust.output.formats import check_excel_shape, workbook, write_text
from graphclust.output.privacy import MIN_ROWS_FOR_SHARES, Disclosure, may_show_numbers
from graphclust.result import Run
from graphclust.result.groups import Groups
from graphclust.result.runs import Overall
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
    "Profile: the share of each cluster that gave each answer, among its rows that answered. "
    "Those rows are the base.",
    "Index: 100 times that share over the share in all rows. 200 is twice as common, and 50 half.",
    "Blue and bold is significantly commoner than in the other rows; orange and italic is rarer. "
    "The chance that anything at all is marked by luck is at most 5%.",
    "The columns that were clustered differ by design, so marks on the others say more.",
    "Stability: how well a cluster is found again in resampled rows, from 0 to 1.",
    "Withheld: columns that identify people, any answer or cluster of a single row or person, and "
    "the shares and means of just a few rows, whose cells are empty.",
]


def write_workbook(run: Run, groups: Groups, profile: pd.DataFrame, path: Path) -> None:
    disclosure = Disclosure(run, groups.table)
    disclosure.announce()
    questions = [
        (each, disclosure.named[str(name)])
        for name, each in profile.groupby("column", sort=False)
        if name in disclosure.named and name not in disclosure.personal
    ]
    n_answers = len(profile) // max(len(run.clusters), 1)
    check_excel_shape(n_answers + 4 * len(questions), len(run.clusters) + 2)
    with workbook(path) as book:
        _write_clusters(book, run, disclosure)
        for title, field in (("Profile", "share"), ("Index", "index")):
            _write_answers(book, title, field, run, groups, questions)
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


def _write_answers(
    book: xlsxwriter.Workbook,
    title: str,
    field: str,
    run: Run,
    groups: Groups,
    questions: list[tuple[pd.DataFrame, set[str]]],
) -> None:
    """One ``field`` of the profile. A question is its rows there, and the values to show."""
    n_clusters = len(run.clusters)
    figure = {"num_format": "0%" if field == "share" else "0", "valign": "top"}
    columns = {each.attribute.name: each for each in groups.table.columns}
    page = _Sheet(book, title, [60, *[15] * (n_clusters + 1)])
    page.sheet.freeze_panes(1, 1)
    page.sheet.repeat_rows(0)
    page.add_labelled("", ["All", *(each.title for each in run.clusters)], align="right", **_HEADER)
    shares = [None, *map(run.share, run.clusters)]
    page.add_labelled("Share of the rows", shares, num_format="0%", **_MUTED)
    for question, may_name in questions:
        first, column = question[:n_clusters], columns[question["column"].iloc[0]]
        page.add_labelled(column.attribute.name, [None] * (n_clusters + 1), **_QUESTION)
        bases = np.array([groups.sums(column)[1].rows[0, 0], *first["base"]])
        has_enough = bases >= MIN_ROWS_FOR_SHARES
        for start in range(0, len(question), n_clusters):
            answer = question[start : start + n_clusters]
            if (value := answer["value"].iloc[0]) in may_name:
                overall = answer["overall"].iloc[0] if field == "share" else 100
                figures = np.where(has_enough, [overall, *answer[field]], np.nan)
                marks = np.where(has_enough, [0, *answer["significant"]], 0)
                styles = [_WRAPPED | {"indent": 1}, *(figure | _MARKS[each] for each in marks)]
                page.add_row([value, *figures], styles)
        if column.attribute.is_measured and field == "share":
            (everyone,) = groups.measures(column, [groups.base])
            is_shown = may_show_numbers(column, groups)
            overalls = {"mean": everyone.mean, "median": groups.median(column, groups.base)}
            for name, overall in overalls.items():
                figures = np.where(is_shown, [overall, *first[name]], np.nan)
                page.add_labelled(name.capitalize(), figures.tolist(), num_format="#,##0.00")
        page.add_labelled("Base", bases.tolist(), num_format="#,##0", **_MUTED)
