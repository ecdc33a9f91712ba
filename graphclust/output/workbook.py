"""A run's profile as an Excel workbook that is fit to send."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from graphclust.output.formats import check_excel_shape, workbook, write_text
from graphclust.output.privacy import MIN_ROWS_FOR_SHARES, Disclosure, may_show_numbers
from graphclust.result import Run
from graphclust.result.groups import Groups
from graphclust.wording import counted

_HEADER = {
    "bold": True,
    "font_color": "white",
    "bg_color": "#14708a",
    "text_wrap": True,
    "valign": "top",
}
_QUESTION = {"bold": True, "bg_color": "#e9edf0", "text_wrap": True, "valign": "top"}
_MUTED = {"font_color": "#5f6b78", "italic": True}
_WRAPPED = {"text_wrap": True, "valign": "top"}
# Bold and italic too, so that the marks survive a grey printer.
_MARKS: dict[int, dict[str, Any]] = {
    1: {"bg_color": "#bfe0e9", "bold": True},
    0: {},
    -1: {"bg_color": "#f6dcc6", "italic": True},
}
_LINE_POINTS, _MOST_POINTS = 15, 409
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

Style = Callable[..., Any]


def write_workbook(run: Run, groups: Groups, profile: pd.DataFrame, path: Path) -> None:
    disclosure = Disclosure(run, groups.table)
    disclosure.announce()
    questions = [
        (each, disclosure.named[str(name)])
        for name, each in profile.groupby("column", sort=False)
        if name in disclosure.named and name not in disclosure.personal
    ]
    check_excel_shape(
        len(profile) // max(len(run.clusters), 1) + 4 * len(questions), len(run.clusters) + 2
    )
    with workbook(path) as book:
        style = _styles(book)
        _write_clusters(book, style, run, disclosure)
        for title, field in (("Profile", "share"), ("Index", "index")):
            _write_grid(book, title, style, run, groups, questions, field)
        notes = _sheet(book, "Notes", [120])
        source = (
            f"{run.dataset}: {counted(run.n_rows, 'row')}, clustered by {run.algorithm} ({run.id})."
        )
        for row, text in enumerate(
            filter(None, [source, disclosure.basis, disclosure.remark, *_NOTES])
        ):
            _write_row(notes, row, [text], [style(**_WRAPPED)], [120])


def _styles(book: xlsxwriter.Workbook) -> Style:
    return cache(lambda **properties: book.add_format(properties))


def _sheet(book: xlsxwriter.Workbook, title: str, widths: Sequence[int]) -> Worksheet:
    sheet = book.add_worksheet(title)
    for place, width in enumerate(widths):
        sheet.set_column(place, place, width)
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    return sheet


def _write_row(
    sheet: Worksheet, row: int, cells: Sequence[Any], styles: Sequence[Any], widths: Sequence[int]
) -> None:
    # Not every spreadsheet fits a row to its wrapped text.
    texts = (
        (cell, width) for cell, width in zip(cells, widths, strict=False) if isinstance(cell, str)
    )
    lines = (sum(len(wrap(line, width)) for line in text.split("\n")) for text, width in texts)
    sheet.set_row(row, min(_LINE_POINTS * max([1, *lines]), _MOST_POINTS))
    for place, (cell, style) in enumerate(zip(cells, styles, strict=True)):
        if isinstance(cell, str):
            write_text(sheet, row, place, cell, style)
        elif cell is None or not np.isfinite(cell):
            sheet.write_blank(row, place, None, style)
        else:
            sheet.write_number(row, place, cell, style)


def _write_clusters(
    book: xlsxwriter.Workbook, style: Style, run: Run, disclosure: Disclosure
) -> None:
    columns = {
        "Cluster": (9, "0"),
        "Name": (28, "@"),
        "Rows": (10, "#,##0"),
        "Weighted share" if run.basis.weight else "Share": (10, "0.0%"),
        "Stability": (10, "0.00"),
        "What sets it apart": (100, "General"),
    }
    widths = [width for width, _ in columns.values()]
    sheet = _sheet(book, "Clusters", widths)
    sheet.freeze_panes(1, 0)
    _write_row(sheet, 0, list(columns), [style(**_HEADER)] * len(columns), widths)
    styles = [style(num_format=number, align="left", **_WRAPPED) for _, number in columns.values()]
    for row, each in enumerate(disclosure.clusters(run.clusters), start=1):
        traits = "\n".join(each.lines) or each.description
        cells = each.number, each.name, each.support, run.share(each), each.stability, traits
        _write_row(sheet, row, cells, styles, widths)


def _write_grid(
    book: xlsxwriter.Workbook,
    title: str,
    style: Style,
    run: Run,
    groups: Groups,
    questions: list[tuple[pd.DataFrame, set[str]]],
    field: str,
) -> None:
    count, number = len(run.clusters), "0%" if field == "share" else "0"
    widths = [60, *[15] * (count + 1)]
    sheet = _sheet(book, title, widths)
    sheet.freeze_panes(1, 1)
    sheet.repeat_rows(0)
    columns = {each.attribute.name: each for each in groups.table.columns}
    rows: list[tuple[list[Any], list[Any]]] = []

    def add(label: str, cells: Sequence[Any], **look: Any) -> None:
        rows.append(
            (
                [label, *cells],
                [style(**look | {"num_format": "General", "align": "left"})]
                + [style(**look)] * len(cells),
            )
        )

    add("", ["All", *(each.title for each in run.clusters)], align="right", **_HEADER)
    add("Share of the rows", [None, *map(run.share, run.clusters)], num_format="0%", **_MUTED)
    for question, may_name in questions:
        first, column = question[:count], columns[question["column"].iloc[0]]
        add(column.attribute.name, [None] * (count + 1), **_QUESTION)
        bases = np.array([groups.sums(column)[1].rows[0, 0], *first["base"]])
        has_enough = bases >= MIN_ROWS_FOR_SHARES
        for start in range(0, len(question), count):
            answer = question[start : start + count]
            if answer["value"].iloc[0] not in may_name:
                continue
            overall = answer["overall"].iloc[0] if field == "share" else 100
            figures = np.where(has_enough, [overall, *answer[field]], np.nan)
            marks = [
                style(num_format=number, valign="top", **_MARKS[each])
                for each in np.where(has_enough, [0, *answer["significant"]], 0)
            ]
            rows.append(
                (
                    [answer["value"].iloc[0], *figures],
                    [style(indent=1, **_WRAPPED), *marks],
                )
            )
        if column.attribute.is_measured and field == "share":
            (everyone,) = groups.measures(column, [groups.base])
            is_shown = may_show_numbers(column, groups)
            overalls = {"mean": everyone.mean, "median": groups.median(column, groups.base)}
            for name, overall in overalls.items():
                figures = np.where(is_shown, [overall, *first[name]], np.nan)
                add(name.capitalize(), figures.tolist(), num_format="#,##0.00")
        add("Base", bases.tolist(), num_format="#,##0", **_MUTED)
    for row, (cells, styles) in enumerate(rows):
        _write_row(sheet, row, cells, styles, widths)
