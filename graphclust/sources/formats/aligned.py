"""Reads columns that are set apart by spaces, perhaps among comment lines that start with #."""

import csv
import io
import re
from itertools import chain, islice, pairwise

import numpy as np

from graphclust.errors import InputError
from graphclust.reading.decisions import Decisions
from graphclust.reading.layout.baskets import basket_column, check_not_baskets
from graphclust.reading.layout.filler import table_in
from graphclust.reading.layout.headers import HEAD_ROWS, find_header, usual_width
from graphclust.reading.raw import RawColumn, gather_rows
from graphclust.sources.formats.text import Text
from graphclust.table.limits import check_shape
from graphclust.table.options import ReadOptions
from graphclust.wording import counted

_WIDEST_ALIGNED = 5000
# The line that names the columns in the logs of Zeek and of web servers.
FIELDS = re.compile(r"(?:#.*\n)*?#fields:?[ \t](.+)", re.IGNORECASE)
# A comment, or a rule under the header.
_NO_ROW = re.compile(r"\s*(#.*|[-= ]*--[-= ]*)?\n?")
# Brackets keep a cell's words together, as quotes do.
_BRACKETED = re.compile(r"(?<!\S)\[([^\[\]]*)\](?!\S)")
_WORD = re.compile(rf'{_BRACKETED.pattern}|"((?:[^"]|"")*)"|\S+')


def is_aligned(head: str, options: ReadOptions) -> bool:
    """Whether lines without a separator have columns. Two unquoted words may be one name."""
    lines = _head_lines(head)
    rows = list(map(_words, lines))
    width = usual_width(rows)
    are_numbers = all(re.fullmatch(r"[-+\d.eE\s]+", line) for line in lines[1:])
    if options.baskets or (width > 1 and are_numbers):
        return True
    is_even = sum(len(row) == width for row in rows) >= 0.9 * len(rows) - 1 and len(rows) > 2
    is_quoted = all('" "' in line for line in lines[:1])
    has_words = is_even and width >= (2 if is_quoted else 3) and len(rows[0]) > 1
    is_lined_up = len(_starts(lines, gap=2)) > 1 or len(_starts(lines)) > 2
    return has_words or is_lined_up


def read_aligned(text: Text, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
    file, lines = text.path.name, _head_lines(text.head)
    words = list(map(_words, lines))
    # Where a cell is blank or has a space, only its place on the line shows its column.
    starts = _starts(lines) if len(set(map(len, words))) > 1 and not options.baskets else []

    fields = FIELDS.match(text.head)

    def cells(line: str) -> list[str]:
        if fields:
            return line.rstrip("\n").split("\t") if "\t" in fields[1] else _words(line)
        return _cut(line, starts, text) if len(starts) > 1 else _words(line)

    commented = _commented_header(text.head, words) if options.header is None else []
    commented = [cells(fields[1])] if fields else commented
    below = (cells(line) for line in text.lines() if not _NO_ROW.fullmatch(line))
    rows = chain(commented, text.checked(below))
    if options.baskets:
        return [basket_column(rows, options)]
    numbered = ((text.lines_read, row) for row in rows)
    first = list(islice(numbered, HEAD_ROWS))
    head = [row for _, row in first]
    check_not_baskets(head, file, options)
    header = find_header(head, file, options, decisions)
    check_shape(0, header.width)
    names = [name for name, _ in header.names()]
    body = (_checked(*each, header.width, text) for each in chain(first[header.end :], numbered))
    raws = gather_rows(names, body)
    return table_in(raws, header, file, options, decisions)


def _head_lines(head: str) -> list[str]:
    return list(islice((line for line in io.StringIO(head) if not _NO_ROW.fullmatch(line)), 1000))


def _words(line: str) -> list[str]:
    if "[" in line and _BRACKETED.search(line):
        return [each[each.lastindex or 0].replace('""', '"') for each in _WORD.finditer(line)]
    if '"' not in line:
        return line.split()
    return next(csv.reader([line.strip()], delimiter=" ", skipinitialspace=True))


def _commented_header(head: str, rows: list[list[str]]) -> list[list[str]]:
    """The last comment above the data, if it has a word for each column, as NumPy writes it."""
    comments = re.match(r"(#.*\n)*", head)
    words = _words(((comments and comments[1]) or "").lstrip("#"))
    is_data = any(re.match(r"-?\d", cell) for row in rows[:1] for cell in row)
    return [words] if len(words) == usual_width(rows) and is_data else []


def _starts(lines: list[str], gap: int = 1) -> list[int]:
    """Where columns start: after places that are blank in every line."""
    width = max(map(len, lines[:HEAD_ROWS]), default=0)
    if len(lines) < 3 or width > _WIDEST_ALIGNED:
        return []
    is_filled = np.array(
        [[each != " " for each in line.rstrip().ljust(width)[:width]] for line in lines]
    )
    used = np.flatnonzero(is_filled.any(axis=0))
    starts = [0, *used[1:][np.diff(used) > gap].tolist()]
    gaps = [width, *np.diff(used)[np.diff(used) > gap].tolist(), width]
    inner, is_right_aligned = set(), not is_filled[1:, 0].all()
    for at, (start, end) in enumerate(pairwise([*starts, width])):
        # A word with no header above it, or no cell below it, is part of the nearer column.
        if not (is_filled[0, start:end].any() and is_filled[1:, start:end].any()):
            inner.add(start if gaps[at] + is_right_aligned <= gaps[at + 1] else end)
    return [0, *(start for start in starts[1:] if start not in inner)]


def _cut(line: str, starts: list[int], text: Text) -> list[str]:
    if any(len(line[start - 1 : start + 1].strip()) == 2 for start in starts[1:]):
        raise InputError(
            f"Line {text.lines_read:,} of {text.path} is out of line with the columns above it. "
            "Align it, or save the table as CSV."
        )
    return [line[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)]


def _checked(line: int, row: list[str], width: int, text: Text) -> list[str | None]:
    if len(row) != width:
        raise InputError(
            f"Line {line:,} of {text.path} has {counted(len(row), 'cell')}, "
            f"but the table has {counted(width, 'column')}. Quote cells that hold a "
            "space, or give another --separator."
        )
    return [cell or None for cell in row]
