"""Reads a codebook from a workbook, a text file or a DataFrame."""

import csv
from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

from graphclust.errors import InputError, ParameterError
from graphclust.reading.codebook.parsing import is_header, parse_codebook
from graphclust.reading.decisions import Decisions
from graphclust.sources.formats.delimited import SEPARATORS
from graphclust.sources.formats.excel import is_workbook, sheet_texts
from graphclust.sources.formats.text import open_text
from graphclust.sources.refusals import refusing
from graphclust.table.cells import as_text, from_series
from graphclust.table.codebook import Codebook
from graphclust.table.options import CodebookSource, ReadOptions
from graphclust.wording import quoted


def with_codebook_read(options: ReadOptions) -> ReadOptions:
    """The options with their codebook's entries in place of its file."""
    if options.codebook is None:
        return options
    for entry in (codebook := read_codebook(options.codebook)):
        if entry.read_as:
            raise InputError(
                f"No value is named in {entry.origin}, to be read as {quoted(entry.read_as)}."
            )
        if entry.times:
            raise entry.refusal("times is for new rows that a run labels.")
    return replace(options, codebook=codebook)


def read_codebook(given: CodebookSource) -> Codebook:
    if given is None or isinstance(given, tuple):
        return given or ()
    if isinstance(given, pd.DataFrame):
        columns = (
            as_text(from_series(each)).fill_null("").to_pylist() for _, each in given.items()
        )
        rows = [list(map(str, given.columns)), *zip(*columns, strict=True)]
        return parse_codebook(rows, "the codebook")
    if not isinstance(given, str | PathLike):
        raise ParameterError(f"--codebook takes a path or a DataFrame, not {type(given).__name__}.")
    path = Path(given).expanduser()
    with refusing(path):
        grid = _grid(path)
    return parse_codebook(grid, path.name)


def _grid(path: Path) -> list[list[str]]:
    with path.open("rb") as file:
        start = file.read(4)
    if is_workbook(path, start):
        return sheet_texts(path)
    decisions = Decisions()
    with open_text(path, None, decisions) as text:
        lines = list(text.lines())
    decisions.report()
    grids = (list(csv.reader(lines, delimiter=each, skipinitialspace=True)) for each in SEPARATORS)
    return next((grid for grid in grids if any(map(is_header, grid))), [])
