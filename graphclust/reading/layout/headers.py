"""Finds the header among the first rows of a sheet or a text file. It may be no row, or several."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from graphclust.errors import InputError
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.layout.likeness import Grid, Row, is_numeral, likeness
from graphclust.reading.layout.subheaders import count_subheaders, echoes, has_no_option, names_in
from graphclust.reading.raw import RawColumn
from graphclust.table.cells import SPACE
from graphclust.table.options import ReadOptions
from graphclust.wording import counted

# The header is looked for in this many rows.
HEAD_ROWS = 200


@dataclass(frozen=True)
class Header:
    """The rows that name the columns, and where the data starts. An empty table has no width."""

    rows: Grid = ()
    width: int = 0
    end: int = 0

    def named(self, columns: Sequence[RawColumn]) -> list[RawColumn]:
        pairs = zip(columns, self.names(), strict=True)
        return [replace(column, name=name).hinted(header=own) for column, (name, own) in pairs]

    def names(self) -> list[tuple[str, str]]:
        """Each column's name and, where that is a question or has a unit, its own header."""
        return names_in(*(self.rows or [[""] * self.width]))


def find_header(head: Grid, file: str, options: ReadOptions, decisions: Decisions) -> Header:
    """The header of a table that starts with these rows."""
    trimmed = [[cell.strip(SPACE) for cell in row] for row in head]
    places = [at for at, row in enumerate(trimmed) if any(row)]
    rows = [trimmed[at] for at in places]
    if not rows:
        return Header()
    is_guessing = options.skip_rows is None and options.header is not False
    start = _count_titles(rows, places) if is_guessing else 0
    if start:
        decisions.add(Decision.TITLE, file, counted(start, "row"))
    rows, top = rows[start:], places[start]
    if options.header is None and _is_data(rows[0], rows[1:], file):
        decisions.add(Decision.NO_HEADER, file)
        return Header((), usual_width(rows), top)
    if options.header is False:
        return Header((), usual_width(rows), top)
    if options.header_rows:
        header = trimmed[top : top + options.header_rows]
        end = top + len(header)
    else:
        header = rows[: 1 + count_subheaders(rows[0], rows[1:])]
        end = places[start + len(header) - 1] + 1
        if len(header) > 1:
            decisions.add(Decision.HEADER_ROWS, file, counted(len(header), "row"))
    if _lacks_row_names(rows):
        header = [["", *row] for row in header]
    width = max(map(len, header))
    return Header([[*row, *[""] * (width - len(row))] for row in header], width, end)


def usual_width(rows: Grid) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _count_titles(rows: Grid, places: Sequence[int]) -> int:
    width = usual_width(rows)
    fullest = max(_filled(row) for row in rows if len(row) == width)
    start = next(at for at, row in enumerate(rows) if not _may_be_title(row, width, fullest))
    if start and (has_no_option(rows[start]) or _lacks_row_names(rows[start - 1 :])):
        return start - 1
    if not 0 < start < len(rows) - 1:
        return 0
    is_apart = places[start] > places[start - 1] + 1
    is_plain_title = is_apart or all(_filled(row) == 1 for row in rows[:start])
    # Under a title, a last note may fill its row. The header is then the row that follows it.
    while not is_apart and _is_plain_header(rows[start + 1], rows[start], rows[start + 2 :]):
        start += 1
    is_comment = all(row[0].startswith("#") for row in rows[:start])
    is_header = _may_be_header(rows[start], rows[start + 1 :], is_plain_title)
    return start if is_header or (is_comment and len(rows[0]) < width) else 0


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _may_be_title(row: Row, width: int, fullest: int) -> bool:
    if len(row) < width:
        return _filled(row) < fullest
    return not row[width - 1] and 2 * _filled(row) <= fullest


def _may_be_header(row: Row, below: Grid, under_plain_title: bool) -> bool:
    """Tell a header under a title from the first row of data under a sparse header."""
    numbers = sum(map(is_numeral, row))
    few_numbers = numbers < _filled(row) if under_plain_title else numbers == 0
    found = likeness(row, below)
    return few_numbers and 3 * found.recurring <= found.unlike


def _is_plain_header(row: Row, above: Row, below: Grid) -> bool:
    return all(row) and likeness(row, below).is_foreign and not echoes(above, row)


def _is_data(row: Row, below: Grid, file: str) -> bool:
    found = likeness(row, below)
    if found.over_numbers or 2 * found.alike < found.compared or found.alike < min(len(row), 2):
        return False
    if _counts_up(row) or found.alike <= found.unlike:
        return False
    if found.alike < 2 * found.unlike:
        raise InputError(
            f"The first row of {file} may be a header or data: {found.alike} of its cells are "
            f"like those below, and {found.unlike} are not. "
            "Say which, with --header or --no-header."
        )
    return True


def _counts_up(row: Row) -> bool:
    """Whether cells count the columns, as 0, 1, 2 do, or A, B, C, or v1, v2, v3, or years."""
    if all(len(cell) == 1 for cell in row):
        numbers = list(map(ord, row))
    else:
        numbers = [int(found[1]) for cell in row if (found := re.fullmatch(r"\D*(\d{1,4})", cell))]
    if any(is_numeral(cell) and not cell.isdecimal() for cell in row):
        return False
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if len(numbers) > 1 and all(1800 < number < 2200 for number in numbers):
        return min(steps) > 0
    return len(numbers) > 2 and steps == {1}


def _lacks_row_names(rows: Grid) -> bool:
    """R's write.table numbers the rows, and has no header for that column."""
    header, *below = rows
    is_short = len(below) > 2 and all(len(row) == len(header) + 1 for row in below[:-1])
    if not (is_short and len(header) > 1 and len({row[0] for row in below}) == len(below)):
        return False
    # Under a title that is one cell short, the next row is a header.
    return likeness(below[0], below[1:]).is_data
