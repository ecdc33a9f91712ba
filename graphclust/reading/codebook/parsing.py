"""From the rows of a codebook, however a spreadsheet saved them, to its entries."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any, get_args

from graphclust.errors import InputError
from graphclust.reading.names import words_of
from graphclust.table.cells import SPACE
from graphclust.table.codebook import (
    AS_MISSING,
    AS_OFF_SCALE,
    SINGLE_ROLES,
    Codebook,
    Entry,
    Role,
    Scale,
    ValueRow,
)
from graphclust.table.schema import value_key
from graphclust.wording import quoted, suggest

# For each field about a whole column: the entry's name for it, and what its words mean.
_SETTINGS: dict[str, tuple[str, Mapping[str, Any]]] = {
    "scale": ("scale", {each: each for each in get_args(Scale)}),
    "role": ("role", {each: each for each in get_args(Role)}),
    "personal": ("is_personal", {"yes": True, "no": False, "true": True, "false": False}),
    "letter_case": ("ignores_case", {"ignore": True, "keep": False}),
}
_FIELDS = ("column", "value", "read_as", "times", *_SETTINGS)
_MARKS = {"missing": AS_MISSING, "off scale": AS_OFF_SCALE}
# Our CSV files have an apostrophe before what a spreadsheet would run.
_GUARD = re.compile(r"^'(?=\s*[=+\-@])")

Fields = dict[str, str]


def is_header(cells: Iterable[str]) -> bool:
    fields = set(map(_field, cells))
    return "column" in fields and len(fields.intersection(_FIELDS)) > 1


def parse_codebook(grid: Iterable[Sequence[str]], name: str) -> Codebook:
    """``grid`` has every row, empty ones too, so that a message gives a row's own number."""
    entries: dict[str, Entry] = {}
    values: dict[str, dict[str, ValueRow]] = {}
    column = ""
    for origin, row in _rows(grid, name):
        # Below a column's own row, its name may be left out.
        if not (column := row["column"] or (column if row["value"] else "")):
            raise InputError(f"No column is named in {origin}. Name one, or remove the row.")
        entry = entries.get(column) or Entry(column, origin=origin)
        entries[column] = _with_settings(entry, row, origin)
        read_as = row["read_as"]
        if re.fullmatch(r"\(.*\)", read_as):
            read_as = _MARKS.get(words_of(read_as), read_as)
        if row["value"]:
            read_as = "" if read_as == row["value"] else read_as
            _add(values.setdefault(column, {}), ValueRow(row["value"], read_as, origin))
        elif read_as not in ("", AS_MISSING):
            entries[column] = replace(entries[column], read_as=read_as, origin=origin)
        if row["times"]:
            entries[column] = replace(entries[column], times=_factor(row["times"], origin))
    for role in SINGLE_ROLES:
        if len(holders := [each for each in entries.values() if each.role == role]) > 1:
            raise holders[1].refusal(f"Only one column is the {role}, as {holders[0].origin} says.")
    return tuple(
        replace(entry, values=tuple(values.get(column, {}).values()))
        for column, entry in entries.items()
    )


def _factor(text: str, origin: str) -> float:
    """Such as ``0.01``, ``0,01`` or ``1/12``."""
    with suppress(ValueError, ZeroDivisionError, OverflowError):
        if (factor := float(Fraction(text.replace(",", ".")))) > 0:
            return factor
    raise InputError(f"times must be a number above 0, and in {origin} it is {quoted(text)}.")


def _field(header: str) -> str:
    return words_of(header).replace(" ", "_")


def _rows(grid: Iterable[Sequence[str]], name: str) -> Iterator[tuple[str, Fields]]:
    """Each row below the header that says something, and where it is."""
    numbered = enumerate(grid, start=1)
    header = next((list(map(_field, cells)) for _, cells in numbered if is_header(cells)), None)
    if header is None:
        raise InputError(
            f"{name} is no codebook: it needs a header with column, and with scale, role or value. "
            "`graphclust columns` writes one."
        )
    for number, cells in numbered:
        given = dict(zip(header, cells, strict=False))
        row = {each: _GUARD.sub("", given.get(each, "").strip(SPACE)) for each in _FIELDS}
        if any(row.values()) and not is_header(cells):
            yield f"row {number:,} of {name}", row


def _with_settings(entry: Entry, row: Fields, origin: str) -> Entry:
    for field, (setting, meanings) in _SETTINGS.items():
        if not (word := value_key(row[field], True)):
            continue
        if word not in meanings:
            raise InputError(
                f"There is no {field} {quoted(row[field])}, which {origin} gives. "
                + suggest(word, meanings)
            )
        if getattr(entry, setting) not in (None, meanings[word]):
            raise InputError(
                f"Column {quoted(entry.column)} has one {field} in {entry.origin} and another in "
                f"{origin}. Keep one."
            )
        if getattr(entry, setting) is None:
            entry = replace(entry, **{setting: meanings[word]}, origin=origin)
    return entry


def _add(rows: dict[str, ValueRow], row: ValueRow) -> None:
    """A row that was added for a listed value stands in place of the first."""
    earlier = rows.get(row.value, row)
    # Reading itself may have put a value off the scale.
    if earlier.read_as not in ("", AS_OFF_SCALE) and row.read_as not in ("", earlier.read_as):
        raise InputError(
            f"{quoted(row.value)} is read in one way in {earlier.origin} and in another in "
            f"{row.origin}. Keep one."
        )
    if not row.read_as:
        rows.pop(row.value, None)
    rows[row.value] = row if row.read_as else earlier if earlier.read_as else row
