"""Finds the header among the first rows of a sheet or a text file. It may be no row, or several."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest

from graphclust.errors import InputError
from graphclust.table.cells import SPACE
from graphclust.table.options import ReadOptions
from graphclust.table.reading.decisions import Decision, Decisions
from graphclust.table.reading.likeness import is_numeral, likeness
from graphclust.table.reading.names import words_of
from graphclust.table.reading.raw import RawColumn
from graphclust.wording import counted

# The header is looked for in this many rows.
HEAD_ROWS = 200

Row = Sequence[str]
Rows = Sequence[Row]

# What SurveyMonkey puts under a question that has no options.
_NO_OPTION = ("response", "open-ended response")
_IMPORT_ID = re.compile(r"\{\W+ImportId\W", re.IGNORECASE)
_ORANGE_TYPE = re.compile(r"[dcst]|discrete|continuous|string|text|time|basket|\S+( \S+)+", re.I)
_ORANGE_FLAG = re.compile(r"[cmiw]?|class|meta|ignore|weight|\w+=\S+", re.IGNORECASE)
_QUESTION_CODE = re.compile(r"(Q|V|QID)\d[\w.#]*", re.IGNORECASE)
_UNIT = re.compile(
    r"[(\[].+[)\]]|[%$€£]|°\w|\w+/\w+|[kcmµ]?[gmls]|kwh?|k?pa|min|h|ft|lbs?|years?|days?|usd|eur",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    """The rows that name the columns, and where the data starts. An empty table has no width."""

    rows: Rows = ()
    width: int = 0
    end: int = 0

    def named(self, columns: Sequence[RawColumn]) -> list[RawColumn]:
        pairs = zip(columns, self.names(), strict=True)
        return [replace(column, name=name).hinted(header=own) for column, (name, own) in pairs]

    def names(self) -> list[tuple[str, str]]:
        """Each column's name and, where that is a question or has a unit, its own header."""
        top, *below = self.rows or [[""] * self.width]
        below = [] if _is_orange(below) else [row for row in below if not _is_import_ids(row)]
        if not below:
            return [(name, "") for name in top]
        if len(below) > 1 or _has_spans(top, below[0]):
            return [(name, "") for name in _joined([top, *below])]
        pairs = list(zip(top, below[0], strict=True))
        if _is_wordier(below[0], top):
            return [(_question(text) or code, code) for code, text in pairs]
        return [(f"{name} ({unit.strip('()[]')})" if unit else name, name) for name, unit in pairs]


def find_header(head: Rows, file: str, options: ReadOptions, decisions: Decisions) -> Header:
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
    n_rows = options.header_rows or _count_header_rows(trimmed[top:])
    if n_rows > 1 and not options.header_rows:
        decisions.add(Decision.HEADER_ROWS, file, counted(n_rows, "row"))
    header = trimmed[top : top + n_rows]
    if _lacks_row_names(rows):
        header = [["", *row] for row in header]
    width = max(map(len, header))
    return Header([[*row, *[""] * (width - len(row))] for row in header], width, top + len(header))


def usual_width(rows: Rows) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _count_titles(rows: Rows, places: Sequence[int]) -> int:
    width = usual_width(rows)
    fullest = max(_filled(row) for row in rows if len(row) == width)
    start = next(at for at, row in enumerate(rows) if not _may_be_title(row, width, fullest))
    if start and (_has_no_option(rows[start]) or _lacks_row_names(rows[start - 1 :])):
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


def _may_be_header(row: Row, below: Rows, under_plain_title: bool) -> bool:
    """Tell a header under a title from the first row of data under a sparse header."""
    numbers = sum(map(is_numeral, row))
    few_numbers = numbers < _filled(row) if under_plain_title else numbers == 0
    return few_numbers and not likeness(row, below).recurring


def _is_plain_header(row: Row, above: Row, below: Rows) -> bool:
    return all(row) and likeness(row, below).is_foreign and not _echoes(above, row)


def _is_data(row: Row, below: Rows, file: str) -> bool:
    found = likeness(row, below)
    if found.over_numbers or 2 * found.alike < found.compared or found.alike < min(len(row), 2):
        return False
    if _counts_up([cell for cell in row if is_numeral(cell)]) or found.alike <= found.unlike:
        return False
    if found.alike < 2 * found.unlike:
        raise InputError(
            f"The first row of {file} may be a header or data: {found.alike} of its cells are "
            f"like those below, and {found.unlike} are not. "
            "Say which, with --header or --no-header."
        )
    return True


def _counts_up(numerals: Row) -> bool:
    """Whether numbers may be names: 0, 1, 2 and so on, or years."""
    if not all(map(str.isdecimal, numerals)):
        return False
    numbers = list(map(int, numerals))
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if len(numbers) > 1 and all(1800 < number < 2200 for number in numbers):
        return min(steps) > 0
    return len(numbers) > 2 and steps == {1}


def _lacks_row_names(rows: Rows) -> bool:
    """R's write.table numbers the rows, and has no header for that column."""
    header, *below = rows
    is_short = len(below) > 2 and all(len(row) == len(header) + 1 for row in below[:-1])
    if not (is_short and len(header) > 1 and len({row[0] for row in below}) == len(below)):
        return False
    # Under a title that is one cell short, the next row is a header.
    return likeness(below[0], below[1:]).is_data


def _count_header_rows(rows: Rows) -> int:
    top, *below = rows
    if _is_orange(below[:2]) and not likeness(below[0], below[2:]).recurring:
        return 3
    if len(below) > 1 and _is_import_ids(below[1]):
        return 3
    if below and (_is_import_ids(below[0]) or _is_subheader(top, below[0], below[1:])):
        return 2
    return 1


def _is_subheader(top: Row, row: Row, below: Rows) -> bool:
    """A respondent may give rare answers too, so a row needs more than to be unlike the others."""
    found = likeness(row, below)
    if row == top or 10 * found.alike > found.unlike:
        return False
    has_units = found.over_numbers and any(map(_UNIT.fullmatch, row))
    if has_units or (
        found.unlike and _has_spans(top, row) and (_filled(top) > 1 or _has_no_option(row))
    ):
        return True
    has_codes = 2 * sum(bool(_QUESTION_CODE.fullmatch(cell)) for cell in top) >= len(top)
    is_questions = _is_wordier(row, top) and (has_codes or any(cell.endswith("?") for cell in row))
    return (found.unlike > 1 and (_echoes(top, row) or is_questions)) or (
        found.over_numbers > 2 and found.is_foreign
    )


def _echoes(top: Row, row: Row) -> bool:
    """Whether a row spells out some header, as ``Start Date`` does ``StartDate``."""
    pairs = zip(top, row, strict=False)
    return any(a and words_of(a).replace(" ", "") == words_of(b).replace(" ", "") for a, b in pairs)


def _is_wordier(row: Row, top: Row) -> bool:
    return sum(map(len, row)) > sum(map(len, top)) and not any(map(_UNIT.fullmatch, row))


def _has_no_option(row: Row) -> bool:
    return any(cell.casefold() in _NO_OPTION for cell in row)


def _has_spans(top: Row, row: Row) -> bool:
    """Whether some header stands over several columns, each of which the row names."""
    pairs = pairwise(zip_longest(top, row, fillvalue=""))
    spans = (
        above and left and right and after in ("", above) for (above, left), (after, right) in pairs
    )
    return _has_no_option(row) or any(spans)


def _is_import_ids(row: Row) -> bool:
    return any(map(_IMPORT_ID.match, row))


def _is_orange(rows: Rows) -> bool:
    """Orange has a row of types, and one of roles."""
    return (
        len(rows) == 2
        and all(map(_ORANGE_TYPE.fullmatch, rows[0]))
        and any(" " not in cell for cell in rows[0])
        and all(map(_ORANGE_FLAG.fullmatch, rows[1]))
    )


def _question(text: str) -> str:
    return re.sub(" - Selected Choice", "", " ".join(text.split()), flags=re.IGNORECASE)


def _joined(rows: Rows) -> list[str]:
    """A blank header continues the one to its left, if a row below names its column."""
    names, last = [], [""] * len(rows)
    for cells in zip(*rows, strict=True):
        first = next((level for level, cell in enumerate(cells) if cell), 0)
        last = [*last[:first], *cells[first:]]
        parts = [part for part in last if part and part.casefold() not in _NO_OPTION]
        names.append(": ".join(dict.fromkeys(parts)))
    return names
