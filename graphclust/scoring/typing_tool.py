"""A workbook that places people in a run's clusters: one by drop-downs, or many by pasting."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import Worksheet

from graphclust.errors import LimitError
from graphclust.output.formats import workbook, write_text
from graphclust.scoring import Plain
from graphclust.scoring.program import Code, write_program
from graphclust.scoring.spreadsheet import ROW, TABLES, Formulas

N_ROWS = 1000
MAX_STEPS = 500

_ONE, _MANY, _WORKING, _LISTS = "One person", "Many rows", "Working", "Answers"
_FIRST_QUESTION = 8
_HEAD = {"bold": True, "font_color": "white", "bg_color": "#14708a", "text_wrap": True}
_INPUT = {"bg_color": "#fff8e1", "border": 1, "border_color": "#c9ced3", "align": "left"}
_RESULT = {"bold": True, "font_size": 14, "font_color": "#14708a", "align": "left"}
_NOTE = {"font_color": "#5f6b78", "text_wrap": True, "valign": "top"}
_AS_TEXT, _PERCENT = {"num_format": "@"}, {"num_format": "0%"}
_FORMATS = {"number": {}, "date": {"num_format": "yyyy-mm-dd"}, "time": {"num_format": "hh:mm"}}
_TICK = "Yes"


class _Line(NamedTuple):
    """A line of the form. It gives a raw ``column`` its answer or, if ticked, its ``tick``."""

    label: str
    column: str
    kind: str
    answers: Sequence[str] = ()
    tick: str | None = None


def write_typing_tool(model: Plain, agreement: str, path: Path) -> None:
    """``agreement`` is a sentence on how often it gives the full model's cluster."""
    lines = [line for column in model["columns"] for line in _lines_of(column)]
    formulas = Formulas(list(dict.fromkeys(each.column for each in lines)))
    outputs = write_program(model, formulas)
    if len(formulas.steps) > MAX_STEPS:
        raise LimitError(
            f"The workbook would need {len(formulas.steps):,} formulas a row, and the limit is "
            f"{MAX_STEPS:,}. Give fewer --questions, or export SQL."
        )
    separators = {
        each["column"]: each["separator"] for each in model["columns"] if "separator" in each
    }
    with workbook(path) as book:
        tool = _Tool(book, lines, formulas, outputs.by_name())
        tool.write_form(f"Typing tool for {model['dataset']} ({model['run']})", agreement)
        tool.write_many()
        tool.write_working(separators)
        tool.write_tables()


def _lines_of(column: Plain) -> Iterator[_Line]:
    name, kind = column["name"], column["type"]
    if kind == "boxes":
        for box in column["boxes"]:
            yield _Line(f"{name}: {box['value']}", box["column"], kind, [_TICK], box["ticks"][0])
    elif kind == "set":
        for each in column["values"]:
            yield _Line(f"{name}: {each['value']}", column["column"], kind, [_TICK], each["value"])
    elif kind in ("date", "time"):
        yield _Line(name, column["column"], kind)
    else:
        answers = [each["value"] for each in column["values"] if each["cells"]]
        yield _Line(name, column["column"], kind, answers)


class _Tool:
    """The form's answers are the second row of the working, and the pasted rows follow."""

    def __init__(
        self,
        book: xlsxwriter.Workbook,
        lines: Sequence[_Line],
        formulas: Formulas,
        results: dict[str, Code],
    ) -> None:
        self._book, self._lines, self._formulas, self._results = book, lines, formulas, results
        self._sheets: dict[str, Worksheet] = {
            name: book.add_worksheet(name) for name in (_ONE, _MANY, _WORKING, TABLES, _LISTS)
        }
        self._head = book.add_format(_HEAD)
        # Where the answers of each line are listed.
        self._sources, row = [], 0
        for line in lines:
            self._sources.append(f"={_LISTS}!$A${row + 1}:$A${row + len(line.answers)}")
            for answer in line.answers:
                write_text(self._sheets[_LISTS], row, 0, answer)
                row += 1

    def write_form(self, title: str, agreement: str) -> None:
        sheet, style = self._sheets[_ONE], self._book.add_format
        sheet.hide_gridlines(2)
        sheet.set_column(0, 0, 70, style({"text_wrap": True, "valign": "top"}))
        sheet.set_column(1, 1, 32)
        write_text(sheet, 0, 0, title, style({"bold": True, "font_size": 14}))
        advice = f"Choose the answers below, or paste up to {N_ROWS:,} rows into “{_MANY}”."
        sheet.set_row(1, 62)
        write_text(sheet, 1, 0, f"{advice} {agreement} -1 is no cluster.", style(_NOTE))
        answers = f"B{_FIRST_QUESTION}:B{_FIRST_QUESTION + len(self._lines) - 1}"
        for row, (name, code) in enumerate(self._results.items(), 2):
            sheet.write_string(
                row, 0, name.removeprefix("cluster_").capitalize(), style({"bold": True})
            )
            look = style(_RESULT | (_PERCENT if name == "confidence" else {}))
            _write_result(sheet, row, 1, answers, code.replace(ROW, "2"), look)
        sheet.write_row(_FIRST_QUESTION - 2, 0, ["Question", "Answer"], self._head)
        for at, line in enumerate(self._lines):
            row = _FIRST_QUESTION - 1 + at
            write_text(sheet, row, 0, line.label)
            sheet.write_blank(row, 1, None, style(_INPUT | _FORMATS.get(line.kind, _AS_TEXT)))
            sheet.data_validation(row, 1, row, 1, self._validation(at))
        sheet.freeze_panes(_FIRST_QUESTION - 1, 0)
        sheet.set_selection(_FIRST_QUESTION - 1, 1, _FIRST_QUESTION - 1, 1)
        sheet.fit_to_pages(1, 0)

    def _validation(self, at: int) -> dict[str, Any]:
        line = self._lines[at]
        if line.answers:
            return {"validate": "list", "source": self._sources[at]}
        words = {
            "input_message": f"Type a {line.kind}.",
            "error_message": f"This is no {line.kind}.",
        }
        return {"validate": "decimal", "criteria": ">", "value": -1e300, **words}

    def write_many(self) -> None:
        sheet, columns, style = self._sheets[_MANY], self._formulas.columns, self._book.add_format
        places = {line.column: at for at, line in enumerate(self._lines)}
        for at, name in enumerate(columns):
            line = self._lines[places[name]]
            # As text, 18-24 does not become a date.
            sheet.set_column(at, at, 18, style(_FORMATS.get(line.kind, _AS_TEXT)))
            write_text(sheet, 0, at, name, self._head)
            if line.tick is None:
                sheet.data_validation(1, at, N_ROWS, at, self._validation(places[name]))
                if line.label != name:
                    sheet.write_comment(0, at, line.label[:30_000])
        sheet.write_row(0, len(columns), list(self._results), self._head)
        sheet.set_column(len(columns), len(columns) + len(self._results), 20)
        sheet.freeze_panes(1, 0)
        looks = [
            style({"bold": True} | _PERCENT if n == "confidence" else {"bold": True})
            for n in self._results
        ]
        for row in range(1, N_ROWS + 1):
            cells = f"A{row + 1}:{xl_col_to_name(len(columns) - 1)}{row + 1}"
            for at, (code, look) in enumerate(zip(self._results.values(), looks, strict=True)):
                _write_result(
                    sheet, row, len(columns) + at, cells, code.replace(ROW, str(row + 2)), look
                )
        note = f"Rows from here on get no cluster. Paste {N_ROWS:,} at a time."
        sheet.write_string(
            N_ROWS + 1, len(columns), note, style({"bold": True, "font_color": "red"})
        )

    def write_working(self, separators: dict[str, str]) -> None:
        sheet, formulas = self._sheets[_WORKING], self._formulas
        for at, name in enumerate([*formulas.columns, *(name for name, _ in formulas.steps)]):
            write_text(sheet, 0, at, name, self._head)
        sheet.freeze_panes(1, 0)
        for row in range(1, N_ROWS + 2):
            if row == 1:
                raw = [self._from_form(each, separators.get(each, "")) for each in formulas.columns]
            else:
                # INDEX keeps to its row when rows are deleted there.
                letters = map(xl_col_to_name, range(len(formulas.columns)))
                raw = [_or_blank(f"INDEX('{_MANY}'!{each}:{each},{row})") for each in letters]
            steps = (code.replace(ROW, str(row + 1)) for _, code in formulas.steps)
            for at, code in enumerate([*raw, *steps]):
                sheet.write_formula(row, at, code, None, "")

    def _from_form(self, column: str, separator: str) -> Code:
        parts = []
        for row, line in enumerate(self._lines, _FIRST_QUESTION):
            cell = f"'{_ONE}'!B{row}"
            if line.column == column and line.tick is None:
                return _or_blank(cell)
            if line.column == column:
                parts.append(
                    f'IF({cell}="{_TICK}",{self._formulas.text(f"{line.tick}{separator}")},"")'
                )
        return "&".join(parts)

    def write_tables(self) -> None:
        sheet = self._sheets[TABLES]
        sheet.set_column(0, 0, 40)
        for row, cells in enumerate(self._formulas.tables):
            for at, cell in enumerate(cells):
                if isinstance(cell, str):
                    write_text(sheet, row, at, cell)
                else:
                    sheet.write_number(row, at, cell)


def _or_blank(cell: Code) -> Code:
    """A reference to a blank cell would be 0."""
    return f'IF({cell}="","",{cell})'


def _write_result(sheet: Worksheet, row: int, at: int, inputs: str, step: Code, look: Any) -> None:
    sheet.write_formula(row, at, f'IF(COUNTA({inputs})=0,"",{_WORKING}!{step})', look, "")
