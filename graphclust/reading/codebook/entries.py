"""One entry for each column that a user has spoken of, in a codebook or by a reading option."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from graphclust.errors import InputError
from graphclust.reading.codebook.matching import matched
from graphclust.table.codebook import SINGLE_ROLES, Codebook, Entry
from graphclust.table.options import ReadOptions
from graphclust.wording import option_name, quoted, suggest

# Each option is a short way to edit the codebook. On one column, a later one has the last word.
_EDITS: dict[str, dict[str, Any]] = {
    "keep_case": {"ignores_case": False},
    "ignore_case": {"ignores_case": True},
    "numeric": {"scale": "numeric", "role": "feature", "is_option": True},
    "categorical": {"scale": "nominal", "role": "feature", "is_option": True},
    "ordinal": {"scale": "ordinal", "role": "feature", "is_option": True},
    "multi": {"scale": "set", "role": "feature", "is_option": True},
    "label": {"role": "label"},
    "weight": {"role": "weight"},
    "ignore": {"role": "ignored"},
    "id": {"role": "id"},
}


class Entries(dict[str, Entry]):
    """By column. One that nobody has spoken of has an entry that leaves everything open."""

    def __missing__(self, column: str) -> Entry:
        return Entry(column)


def entries_of(
    options: ReadOptions, known: Mapping[str, Sequence[str]]
) -> tuple[Entries, ReadOptions]:
    """All that some options say of each column, and the options as a table keeps them.

    ``known`` gives the columns that each name stands for. An entry that names no single column
    keeps its name, as it may be about a question's tick boxes.
    """
    options, codebook = options.with_columns(known), cast(Codebook, options.codebook or ())
    single = {name: columns[0] for name, columns in known.items() if len(columns) == 1}
    names, entries = matched((each.column for each in codebook), single), Entries()
    for entry in codebook:
        name = single[names[entry.column]] if entry.column in names else entry.column
        if name in entries:
            raise entry.refusal(f"Column {quoted(name)} is in {entries[name].origin} already.")
        is_overruled = entry.role in SINGLE_ROLES and getattr(options, str(entry.role))
        entries[name] = replace(entry, column=name, role=None if is_overruled else entry.role)
    for option, edit in _EDITS.items():
        for name in options.columns_of(option):
            entries[name] = replace(entries[name], **edit, origin=option_name(option))
    roles: dict[Any, Any] = {
        each.role: name for name, each in entries.items() if each.role in SINGLE_ROLES
    }
    if options.group_by and roles.get("id", options.group_by) == options.group_by:
        entries[options.group_by] = Entry(options.group_by, role="id", origin="--group-by")
        roles["id"] = options.id
    # What the codebook said is in the schema from here on.
    return entries, replace(options, **roles, codebook=() if options.has_codebook else None)


def no_such_column(entry: Entry, names: Collection[str]) -> InputError:
    return InputError(
        f"There is no column {quoted(entry.column)}, which {entry.origin} names. "
        + suggest(entry.column, names)
    )
