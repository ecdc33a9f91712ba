"""A schema as a codebook. Read back unedited, it gives the same schema."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from graphclust.messages import Message
from graphclust.reading.guesses.personal import identifies_people
from graphclust.table.codebook import AS_MISSING, AS_OFF_SCALE, Codebook, Entry, ValueRow
from graphclust.table.schema import Attribute

COLUMN_FIELDS = ["column", "scale", "role", "why"]
FIELDS = ["column", "scale", "role", "value", "read_as", "rows", "personal", "letter_case", "why"]


def codebook_of(schema: Sequence[Attribute]) -> Codebook:
    """Entries that read other rows as these were read. They need not have every value."""
    return tuple(
        Entry(
            each.name,
            each.scale,
            each.role,
            each.ignores_case if each.values and not (each.notation or each.boxes) else None,
            identifies_people(each) or each.is_personal if each.is_described else None,
            tuple(_value_rows(each)),
            origin="the stored codebook",
        )
        for each in schema
    )


def codebook_frame(schema: Sequence[Attribute]) -> pd.DataFrame:
    """A row for each column, and below it one for each of its values."""
    rows: list[dict[str, Any]] = []
    for attribute, entry in zip(schema, codebook_of(schema), strict=True):
        own = {"column": entry.column, "scale": entry.scale, "role": entry.role}
        own["personal"] = {True: "yes", False: "no", None: None}[entry.is_personal]
        own["letter_case"] = {True: "ignore", False: "keep", None: None}[entry.ignores_case]
        rows.append(own | {"why": _why(attribute)})
        supports = attribute.supports_by_value
        rows += (
            {"column": entry.column, "value": value, "read_as": read_as or None}
            | {"rows": None if read_as not in ("", AS_OFF_SCALE) else supports.get(value)}
            for value, read_as, _ in entry.values
        )
    frame = pd.DataFrame(rows, columns=FIELDS, dtype=object)
    return frame.where(frame.notna(), None).astype({"rows": "Int64"})


def columns_frame(schema: Sequence[Attribute]) -> pd.DataFrame:
    rows = [(each.name, each.scale, each.role, _why(each)) for each in schema]
    return pd.DataFrame(rows, columns=COLUMN_FIELDS)


def _why(attribute: Attribute) -> str:
    why = str(Message(attribute.why)) or "As an earlier version stored it."
    if attribute.is_described and identifies_people(attribute):
        return f"{why} It may identify people, so a report or a workbook withholds its values."
    return why


def _value_rows(attribute: Attribute) -> Iterator[ValueRow]:
    """Ranges, dates, keys and people are not listed, but for the cells that are read as another."""
    is_listed = attribute.scale in ("nominal", "ordinal", "set")
    sources: dict[str, list[str]] = {}
    for spelling, value in attribute.recodes:
        sources.setdefault(value, []).append(spelling)
    is_named = is_listed and attribute.role != "key" and not identifies_people(attribute)
    recodes, off_scale = dict(attribute.recodes), set(attribute.off_scale)
    for value in attribute.values if is_listed else sources:
        if (is_named and value not in recodes) or recodes.get(value) == value:
            yield ValueRow(value, AS_OFF_SCALE * (value in off_scale))
        yield from (ValueRow(each, value) for each in sources.get(value, ()) if each != value)
    yield from (ValueRow(each, AS_MISSING) for each in attribute.missing)
