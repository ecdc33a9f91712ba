"""The rows under a header that are part of it: questions, options, units, or a tool's own."""

import re
from itertools import pairwise, zip_longest

from graphclust.reading.layout.likeness import Grid, Row, likeness
from graphclust.reading.names import words_of
from graphclust.reading.words import listed, pattern

_IMPORT_ID = re.compile(r"\{\W+ImportId\W", re.IGNORECASE)
_ORANGE_TYPE = re.compile(r"[dcst]|discrete|continuous|string|text|time|basket", re.IGNORECASE)
_ORANGE_ROLE = re.compile(r"[cmiw]?|class|meta|ignore|weight|\w+=\S+", re.IGNORECASE)
_QUESTION_CODE = re.compile(r"(Q|V|QID)\d[\w.#]*", re.IGNORECASE)
_DASHES = re.compile(r":?[-–—]+:?")
_UNIT = r"[(\[].+[)\]]|[%$€£]|°\w|{cells.unit}"


def count_subheaders(top: Row, below: Grid) -> int:
    """How many of the rows below a header belong to it."""
    if len(below) < 2:
        return sum(map(_is_import_ids, below))
    first, second = below[:2]
    if _is_orange_types(first) and not likeness(first, below[2:]).recurring and len(below) > 3:
        return 1 + all(map(_ORANGE_ROLE.fullmatch, second))
    if _is_import_ids(second):
        return 2
    return int(_is_import_ids(first) or _is_subheader(top, first, below[1:]))


def names_in(top: Row, *below: Row) -> list[tuple[str, str]]:
    """Each column's name and, where that is a question or has a unit, its own header."""
    rows = [["" if _DASHES.fullmatch(cell) else cell for cell in row] for row in below]
    rows = [row for row in rows if any(row) and not _is_import_ids(row)]
    if not rows or _is_orange_types(rows[0]):
        return [(name, "") for name in top]
    if len(rows) > 1 or _has_spans(top, rows[0]):
        return [(name, "") for name in _joined([top, *rows])]
    pairs = list(zip(top, rows[0], strict=True))
    if _is_wordier(rows[0], top):
        return [(_question(text) or code, code) for code, text in pairs]
    return [(f"{name} ({unit.strip('()[]')})" if unit else name, name) for name, unit in pairs]


def echoes(top: Row, row: Row) -> bool:
    """Whether a row spells out some header, as ``Start Date`` does ``StartDate``."""
    pairs = zip(top, row, strict=False)
    return any(a and words_of(a).replace(" ", "") == words_of(b).replace(" ", "") for a, b in pairs)


def has_no_option(row: Row) -> bool:
    return any(cell.casefold() in listed("cells.no_option") for cell in row)


def _is_subheader(top: Row, row: Row, below: Grid) -> bool:
    """A respondent may give rare answers too, so a row needs more than to be unlike the others."""
    if _is_rule(row):
        return not any(_DASHES.fullmatch(cell) for other in below for cell in other)
    found = likeness(row, below)
    if has_no_option(row) and found.unlike > 2 * found.alike:
        return True
    if row == top or len(row) > len(top) or 10 * found.alike > found.unlike:
        return False
    has_units = found.over_numbers and any(map(pattern(_UNIT).fullmatch, row))
    has_labels = found.over_numbers > 1 and len(set(filter(None, row))) >= found.over_numbers
    has_options = found.unlike and sum(map(bool, top)) > 1 and _has_spans(top, row)
    has_codes = 2 * sum(bool(_QUESTION_CODE.fullmatch(cell)) for cell in top) >= len(top)
    asks = _is_wordier(row, top) and (has_codes or any(cell.endswith("?") for cell in row))
    asks &= 2 * len(set(row)) > len(row) + 1
    has_questions = found.unlike > 1 and (asks or echoes(top, row))
    return bool(has_units or has_labels or has_options or has_questions)


def _is_rule(row: Row) -> bool:
    """Whether it has only dashes: a line under the header, or units of columns that have none."""
    return all(_DASHES.fullmatch(cell) for cell in row if cell)


def _is_wordier(row: Row, top: Row) -> bool:
    has_units = any(map(pattern(_UNIT).fullmatch, row)) and not any(
        cell.count(" ") > 1 for cell in row
    )
    return sum(map(len, row)) > sum(map(len, top)) and not has_units


def _has_spans(top: Row, row: Row) -> bool:
    """Whether some header stands over several columns, each of which the row names."""
    return has_no_option(row) or any(
        above and left and right and after in ("", above)
        for (above, left), (after, right) in pairwise(zip_longest(top, row, fillvalue=""))
    )


def _is_import_ids(row: Row) -> bool:
    return any(map(_IMPORT_ID.match, row))


def _is_orange_types(row: Row) -> bool:
    """Orange gives each column's type, or else lists its values."""
    types = [cell for cell in row if " " not in cell]
    return bool(types) and all(map(_ORANGE_TYPE.fullmatch, types))


def _question(text: str) -> str:
    return pattern("{survey_tools.choice_marks}").sub("", " ".join(text.split()))


def _joined(rows: Grid) -> list[str]:
    """A blank header continues the one to its left, if a row below names its column."""
    names, last = [], [""] * len(rows)
    for cells in zip(*rows, strict=True):
        first = next((level for level, cell in enumerate(cells) if cell), 0)
        last = [*last[:first], *cells[first:]]
        parts = [part for part in last if part and part.casefold() not in listed("cells.no_option")]
        names.append(": ".join(dict.fromkeys(parts)))
    return names
