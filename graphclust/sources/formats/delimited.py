"""Reads CSV and TSV: finds the separator and the header, then has Arrow parse blocks of lines."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from graphclust.errors import InputError
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.layout.baskets import basket_column, check_not_baskets
from graphclust.reading.layout.filler import table_in
from graphclust.reading.layout.headers import HEAD_ROWS, find_header, usual_width
from graphclust.reading.raw import RawColumn, gather
from graphclust.sources.formats.aligned import FIELDS, is_aligned, read_aligned
from graphclust.sources.formats.text import Text
from graphclust.table.cells import SPACE
from graphclust.table.limits import MAX_CELLS_A_BYTE, MAX_LINE_CHARACTERS, check_blanks, check_shape
from graphclust.table.options import ReadOptions
from graphclust.threads import one_ahead
from graphclust.wording import counted

# In order of preference: commas inside cells are commoner than tabs or semicolons.
SEPARATORS = "\t;,|"
BLOCK_CHARACTERS = 1 << 22

_QUOTED_WHOLE = re.compile(r'(?m)^"((?>[^"\n]++|"")*+)";*$')


def read_delimited(text: Text, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    declared = re.match(r'"?sep=(.)"?[,;\t ]*\n', text.head, re.IGNORECASE)
    text.skip(bool(declared) + (options.skip_rows or 0))
    blank = f'{SPACE}{SEPARATORS}"{options.separator or ""}'
    while n_blank := text.head.count("\n", 0, len(text.head) - len(text.head.lstrip(blank))):
        text.skip(n_blank)
    if _is_quoted_whole(text.head) and not options.baskets:
        text.rewrite(partial(_QUOTED_WHOLE.sub, lambda line: line[1].replace('""', '"')))
    separator = options.separator or (declared[1] if declared else _separator(text.head))
    is_spaced = separator == " " or (not separator and is_aligned(text.head, options))
    if is_spaced or FIELDS.match(text.head):
        return read_aligned(text, options, decisions)
    separator = separator or ("\t" if ".tsv" in text.path.suffixes else ",")
    if options.baskets:
        rows = csv.reader(text.lines(), delimiter=separator, skipinitialspace=True, strict=True)
        return [basket_column(text.checked(rows), options)]

    file, head, ends = text.path.name, [], [0]
    reader = csv.reader(io.StringIO(text.head), delimiter=separator, skipinitialspace=True)
    for row in islice(reader, HEAD_ROWS):
        check_shape(0, len(row))
        head.append(row)
        ends.append(reader.line_num)
    check_not_baskets(head, file, options)
    header = find_header(head, file, options, decisions)
    body = _Body(text, separator, header.width, decisions)
    body.skip_header(ends[header.end])
    raws = gather([name for name, _ in header.names()], body.chunks(), decisions.preview)
    # Semicolons separate cells where the comma is the decimal mark.
    raws = [each.hinted(mark=",") for each in raws] if separator == ";" else raws
    return table_in(raws, header, file, options, decisions)


class _Body:
    """The rows below the header."""

    def __init__(self, text: Text, separator: str, width: int, decisions: Decisions) -> None:
        self._text, self._separator, self._width = text, separator, width
        self._decisions = decisions
        mark = re.escape(separator)
        # Text in which every quote is closed, or is no quote at all, as in 6'3".
        # The group is atomic because Python before 3.11.5 repeats a plain one wrongly here.
        self._closed = re.compile(
            rf'(?>[^"]++|(?<=[^{mark}\n])"|"(?:[^"\n]++|"")*+"|"(?:[^"]++|"")*+"(?=[{mark}\n]))*+'
        )
        self._padded = re.compile(rf'(?<![^{mark}\n]) *("(?:[^"]++|"")*+"?)')

    def skip_header(self, n_lines: int) -> None:
        lines = "".join(islice(io.StringIO(self._text.head), n_lines))
        if (at := self._open_quote(self._unpadded(lines) + "\n")) is not None:
            raise self._unclosed(lines, at)
        self._text.skip(n_lines)

    def chunks(self) -> Iterator[list[pa.Array]]:
        """The rows as columns of text."""
        return one_ahead(iter(self._next_chunk, []))

    def _next_chunk(self) -> list[pa.Array]:
        block = self._text.read(max(BLOCK_CHARACTERS, 4000 * self._width))
        if not (block and self._width):
            return []
        block = self._unpadded(block if block.endswith("\n") else block + "\n")
        table, ragged, n_lines = self._parse(block)
        # A cell spans lines. It may go on past the block, or have swallowed rows.
        while (
            table.num_rows + len(ragged) < n_lines and (at := self._open_quote(block)) is not None
        ):
            more = len(block) - at < MAX_LINE_CHARACTERS and self._text.read(BLOCK_CHARACTERS)
            if not more:
                raise self._unclosed(block, at)
            block = self._unpadded(block + more.removesuffix("\n") + "\n")
            table, ragged, n_lines = self._parse(block)
        if ragged:
            table = self._with_ragged(table, ragged, block)
        self._text.lines_read += n_lines - 1
        return [column.chunk(0)[:-1] for column in table.combine_chunks().columns]

    def _parse(self, block: str) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow], int]:
        """The rows of the right width, the others, and the count of lines.

        An empty line is added at the end, and counted. A quote that is left open swallows it.
        """
        if self._width > MAX_CELLS_A_BYTE:
            check_blanks(block.count("\n"), self._width, len(block))
        data, ragged = block.encode() + b"\n", []
        names = [str(position) for position in range(self._width)]

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            ragged.append(row)
            return "skip"

        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, column_names=names, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._separator, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        n_lines = data.count(b"\n") if '"' in block else table.num_rows + len(ragged)
        return table, ragged, n_lines

    def _with_ragged(
        self, table: pa.Table, ragged: list[pyarrow.csv.InvalidRow], block: str
    ) -> pa.Table:
        """Fill the short rows and trim the long ones, and put them back in their places."""
        fitted, blank, is_noted = [], f'{SPACE}"{self._separator}', False
        for row in ragged:
            if row.actual_columns == 1 and (line := self._unquoted(row.text)):
                fitted.append(line + "\n")
                continue
            extra = row.actual_columns - self._width
            start, *rest = row.text.rsplit(self._separator, max(extra, 0))
            if any(cell.strip(blank) for cell in rest):
                raise InputError(
                    f"Line {self._line_of(row, block):,} of {self._text.path} has "
                    f"{row.actual_columns:,} cells, but the table has "
                    f"{counted(self._width, 'column')}. Quote cells that hold "
                    f"{self._separator!r}, or check --separator and --skip-rows."
                )
            if extra < 0 and start.strip(blank) and not is_noted:
                where, is_noted = f"such as line {self._line_of(row, block):,}", True
                self._decisions.add(Decision.SHORT_ROWS, self._text.path.name, where)
            fitted.append(start + self._separator * -extra + "\n")
        is_ragged = np.zeros(table.num_rows + len(ragged), bool)
        is_ragged[[row.number - 1 for row in ragged]] = True
        both = pa.concat_tables([table, self._parse("".join(fitted))[0][:-1]])
        return both.take(np.argsort(np.argsort(is_ragged, kind="stable")))

    def _unquoted(self, line: str) -> str | None:
        """The row in a line that a spreadsheet took for one cell, and so saved within quotes."""
        if found := _QUOTED_WHOLE.fullmatch(line):
            inner = self._unpadded(found[1].replace('""', '"'))
            cells = next(csv.reader([inner], delimiter=self._separator))
            if len(cells) == self._width and self._open_quote(inner + "\n") is None:
                return inner
        return None

    def _unpadded(self, block: str) -> str:
        """Without the spaces before a quoted cell, as in ``1, "a, b"``, which Arrow would keep."""
        # The cheap tests come first, as most blocks have no such spaces.
        pattern = f'{re.escape(self._separator)} +"[^"]'
        is_padded = '"' in block and ' "' in block and re.search(pattern, block)
        return self._padded.sub(r"\1", block) if is_padded else block

    def _open_quote(self, block: str) -> int | None:
        closed = self._closed.match(block)
        return closed.end() if closed and closed.end() < len(block) else None

    def _line_of(self, row: pyarrow.csv.InvalidRow, block: str) -> int:
        at = f"\n{block}".find(f"\n{row.text}\n")
        return self._text.lines_read + block.count("\n", 0, at) + 1

    def _unclosed(self, block: str, at: int) -> InputError:
        line = self._text.lines_read + block.count("\n", 0, at) + 1
        return InputError(
            f'Line {line:,} of {self._text.path} opens a quote (") that is not closed where its '
            "cell ends. Close it, or write it twice inside a quoted cell."
        )


def _is_quoted_whole(head: str) -> bool:
    """Whether the header and every row are each one quoted cell, which holds equally many."""
    found = [_QUOTED_WHOLE.fullmatch(line) for line in head.split("\n", HEAD_ROWS)[:-1] if line]
    if len(found) < 2 or not all(found):
        return False
    lines = [each[1].replace('""', '"') for each in found if each]
    widths = ({len(row) for row in csv.reader(lines, delimiter=mark)} for mark in SEPARATORS)
    return any(len(each) == 1 and min(each) > 2 for each in widths)


def _separator(head: str) -> str | None:
    """The separator that splits the most rows, and splits them most evenly."""
    head = re.sub(r"(?m)^#( .*)?\n", "", head) or head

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
    if not (best and any(fits[best])):
        return None
    # Columns that are lined up by hand have some tabs among their spaces.
    widths = {len(line.split()) for line in head.splitlines()[:HEAD_ROWS]} - {0}
    is_by_hand = (
        best == "\t" and fits[best][0] < 2 and len(widths) == 1 and min(widths) > fits[best][1]
    )
    return " " if is_by_hand else best
