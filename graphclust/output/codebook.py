"""Writes a codebook for editing: as a workbook with drop-downs, or as plain text."""

from pathlib import Path
from typing import get_args

import pandas as pd
import pyarrow as pa

from graphclust.output.formats import WRITERS, check_excel_shape, workbook, write_text
from graphclust.table.cells import coded, from_series
from graphclust.table.codebook import AS_MISSING, AS_OFF_SCALE, Role, Scale
from graphclust.table.columns import Forms

SUFFIXES = (".csv", ".tsv", ".xlsx")

_WIDTHS = {"column": 40, "value": 30, "read_as": 20, "why": 90}
_CHOICES = {
    "scale": get_args(Scale),
    "role": get_args(Role),
    "read_as": (AS_MISSING, AS_OFF_SCALE),
    "personal": ("yes", "no"),
    "letter_case": ("ignore", "keep"),
}


def write_codebook(rows: pd.DataFrame, path: Path, has_byte_order_mark: bool) -> None:
    if (suffix := path.suffix.lower()) == ".xlsx":
        _write_workbook(rows, path)
        return
    batch = pa.record_batch({name: from_series(cells) for name, cells in rows.items()})
    mark = coded(pd.Series(0, rows.index).to_numpy(), pa.array(["yes"]))
    forms: Forms = {"byte_order_mark": mark} if has_byte_order_mark else {}
    WRITERS[suffix](batch, path, [forms] * batch.num_columns)


def _write_workbook(rows: pd.DataFrame, path: Path) -> None:
    check_excel_shape(*rows.shape)
    with workbook(path) as book:
        sheet = book.add_worksheet("Codebook")
        sheet.freeze_panes(1, 1)
        # As text, or a spreadsheet would make a date of 1-2 as it is typed.
        plain = book.add_format({"num_format": "@"})
        leading = book.add_format({"num_format": "@", "bold": True, "bg_color": "#e9edf0"})
        header = book.add_format({"bold": True, "font_color": "white", "bg_color": "#14708a"})
        for at, name in enumerate(rows):
            sheet.set_column(at, at, _WIDTHS.get(name, 11), None if name == "rows" else plain)
            write_text(sheet, 0, at, name, header)
            if name in _CHOICES:
                choices = {"validate": "list", "source": list(_CHOICES[name]), "show_error": False}
                sheet.data_validation(1, at, len(rows), at, choices)
        for number, row in enumerate(rows.itertuples(index=False), start=1):
            style = leading if row.value is None else plain
            for at, cell in enumerate(row):
                if isinstance(cell, str):
                    write_text(sheet, number, at, cell, style)
                elif pd.isna(cell):
                    sheet.write_blank(number, at, None, style)
                else:
                    sheet.write_number(number, at, cell)
