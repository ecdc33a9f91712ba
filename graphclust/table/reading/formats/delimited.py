"""Reads CSV and TSV, a block of lines at a time.

Arrow parses a block in which every line is one full row. Any other block goes to the standard
library's reader, which is slower, but follows quotes across lines and knows where it is.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graphclust.errors import InputError, LimitError
from graphclust.table.cells import SPACE, TEXT
from graphclust.table.limits import MAX_LINE_CHARACTERS, check_shape
from graphclust.table.options import ReadOptions
from graphclust.table.reading.decisions import Decision, Decisions
from graphclust.table.reading.formats.text import not_text
from graphclust.table.reading.layout import HEAD_ROWS, find_header, usual_width
from graphclust.threads import CORES
from graphclust.wording import counted

# In order of preference: commas inside cells are commoner than tabs or semicolons.
SEPARATORS = "\t;,|"
BLOCK_CHARACTERS = 1 << 23
_HEAD_CHARACTERS = 1 << 20
_LOOSE_CELLS_AT_ONCE = 1 << 20


class DelimitedFile:
    """A text file that has been read as far as its header. ``headers`` is empty if the file is."""

    def __init__(
        self, text: IO[str], path: Path, options: ReadOptions, decisions: Decisions
    ) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
        self._text, self._path, self._decisions = text, path, decisions
        self._lines_read = 0
        first = self._next_line().removeprefix("\ufeff")
        if "\0" in first:
            raise not_text(path)
        if declared := re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', first, re.IGNORECASE):
            first = self._skip_line()
        for _ in range(options.skip_rows or 0):
            if not (first := self._skip_line()):
                break
        while first and not first.strip(f'{SPACE}{SEPARATORS}"{options.separator or ""}'):
            first = self._skip_line()
        head = first + self._next_block(_HEAD_CHARACTERS)
        self.separator = options.separator or (declared[1] if declared else _separator(head, path))
        self.headers, self._start_of_data = self._split_at_header(head, options)

    def chunks(self) -> Iterator[list[pa.Array]]:
        """The rows, some at a time, as columns of text."""
        size = max(BLOCK_CHARACTERS, 4000 * len(self.headers))
        block = self._start_of_data + self._next_block(size)
        while block and self.headers:
            block = block if block.endswith("\n") else block + "\n"
            if columns := self._parse_regular(block):
                yield columns
            else:
                yield from self._parse_loose(block)
            block = self._next_block(size)

    def _skip_line(self) -> str:
        self._lines_read += 1
        return self._next_line()

    def _next_line(self) -> str:
        line = self._text.readline(MAX_LINE_CHARACTERS + 1)
        if len(line) > MAX_LINE_CHARACTERS:
            raise LimitError(
                f"{self._path} has a line of more than {MAX_LINE_CHARACTERS:,} characters, the "
                "limit. Check that it is a table with one row a line."
            )
        return line

    def _next_block(self, size: int) -> str:
        return self._text.read(size) + self._next_line()

    def _split_at_header(self, head: str, options: ReadOptions) -> tuple[list[str], str]:
        lines = list(io.StringIO(head))
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        rows, ends = [], [0]
        for row in islice(reader, HEAD_ROWS):
            check_shape(0, len(row))
            rows.append(row)
            ends.append(reader.line_num)
        start = find_header(rows, self._path.name, options, self._decisions)
        if start is None:
            return [], ""
        headers = rows[start] if options.has_header else [""] * usual_width(rows[start:])
        end = ends[start + options.has_header]
        # Only to find a quote that is left open above the data.
        list(self._loose_rows("".join(lines[:end]), iter(())))
        return headers, "".join(lines[end:])

    def _has_padded_quotes(self, block: str) -> bool:
        """Whether a quoted cell follows a space, as in ``1, "a, b"``."""
        pattern = f'{re.escape(self.separator)} +"[^"]'
        # Each search is far quicker than the next.
        return '"' in block and ' "' in block and bool(re.search(pattern, block))

    def _parse_regular(self, block: str) -> list[pa.Array] | None:
        if self._has_padded_quotes(block):
            return None
        # An empty line at the end is swallowed by a quote that the last row leaves open.
        data = block.encode() + b"\n"
        names = [str(position) for position in range(len(self.headers))]
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=names, block_size=len(data) // CORES + 65536),
                pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), TEXT)),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
            if table.num_rows == np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")):
                self._lines_read += table.num_rows - 1
                return [column.chunk(0)[:-1] for column in table.combine_chunks().columns]
        return None

    def _parse_loose(self, block: str) -> Iterator[list[pa.Array]]:
        numbered = self._loose_rows(block, iter(self._next_line, ""))
        rows = (self._fitted(row, line) for line, row in numbered)
        while some := list(islice(rows, _LOOSE_CELLS_AT_ONCE // len(self.headers))):
            columns = [pa.array(cells, TEXT) for cells in zip(*some, strict=True)]
            yield [pc.if_else(pc.equal(cells, ""), None, cells) for cells in columns]

    def _loose_rows(self, block: str, after: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
        """The rows that start in a block, with their lines. The last may run on into ``after``."""
        lines = list(io.StringIO(block))
        is_padded = self._has_padded_quotes(block)
        parse = partial(csv.reader, delimiter=self.separator, skipinitialspace=is_padded)
        reader = parse(chain(lines, after), strict=True)
        while (done := reader.line_num) < len(lines):
            number = self._lines_read + done + 1
            try:
                row = next(reader)
            except csv.Error as error:
                # Text after a closing quote is harmless, unless the quote spans lines.
                row = next(parse([lines[done]]))
                if reader.line_num > done + 1 or row[-1].endswith("\n"):
                    raise InputError(
                        f'Line {number:,} of {self._path} opens a quote (") that is not closed '
                        "where its cell ends. Close it, or write it twice inside a quoted cell."
                    ) from error
            yield number, row
        self._lines_read += reader.line_num

    def _fitted(self, row: list[str], line: int) -> list[str]:
        if len(row) == (width := len(self.headers)):
            return row
        if any(cell.strip(SPACE) for cell in row[width:]):
            raise InputError(
                f"Line {line:,} of {self._path} has {len(row):,} cells, but the table has "
                f"{counted(width, 'column')}. Quote cells that hold {self.separator!r}, "
                "or check --separator and --skip-rows."
            )
        if len(row) < width and any(cell.strip(SPACE) for cell in row):
            self._decisions.add(Decision.SHORT_ROWS, self._path.name, f"such as line {line:,}")
        return row[:width] + [""] * (width - len(row))


def _separator(head: str, path: Path) -> str:
    """The separator that splits the most rows, and splits them most evenly."""

    def fit(separator: str) -> tuple[float, int]:
        reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
        rows = list(islice(filter(None, reader), HEAD_ROWS))
        # The last row may be cut short.
        rows = rows[:-1] if len(rows) > 2 else rows
        split = [row for row in rows if len(row) > 1]
        if not split or (2 * len(split) < len(rows) and len(rows[0]) == 1):
            return 0, 0
        width = usual_width(split)
        return (len(split) + sum(len(row) == width for row in split)) / len(rows), width

    fits = {separator: fit(separator) for separator in SEPARATORS if separator in head}
    best = max(fits, key=fits.__getitem__, default=None)
    return best if best and any(fits[best]) else "\t" if ".tsv" in path.suffixes else ","
