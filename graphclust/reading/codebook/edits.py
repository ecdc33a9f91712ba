"""Applies a codebook's entry to a column: its role, and the names and order of its values."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from graphclust.errors import InputError
from graphclust.reading.codebook.matching import matched
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.guesses.personal import identifies_people
from graphclust.reading.raw import numbers_in
from graphclust.table.codebook import AS_MISSING, AS_OFF_SCALE, Entry, ValueRow
from graphclust.table.schema import Attribute, value_key
from graphclust.wording import counted, quoted, suggest


def edited(
    attribute: Attribute, entry: Entry, decisions: Decisions, excused: Collection[str] = ()
) -> Attribute:
    """A listed value that the attribute lacks is an error, unless it is ``excused``."""
    if attribute.scale == "text":
        return attribute
    rows = _found_rows(attribute, entry, excused)
    changed = replace(attribute, role=entry.role or attribute.role)
    if attribute.ranges:
        _check_numeric(entry)
    elif rows or entry.scale == "ordinal":
        changed = _ordered(changed, rows, entry, decisions)
    if entry.is_personal is not None and entry.is_personal != identifies_people(changed):
        changed = replace(changed, is_personal=entry.is_personal)
    return attribute if changed == attribute else changed.because(f"Set by {entry.origin}.")


def _found_rows(attribute: Attribute, entry: Entry, excused: Collection[str]) -> list[ValueRow]:
    """The rows that are about the attribute's values, or new names for them, as it spells those."""
    values = () if attribute.ranges else attribute.values
    known = [*values, *attribute.missing]
    spelled = matched((row.value for row in entry.values), known)
    new_names = {target for _, target in entry.recodes}
    rows = []
    for row in entry.values:
        if row.value in spelled or row.value in new_names:
            rows.append(row._replace(value=spelled.get(row.value, row.value)))
        elif row.origin and row.value not in excused:
            raise InputError(
                f"Column {quoted(attribute.name)} has no value {quoted(row.value)}, which "
                f"{row.origin} names. {suggest(row.value, known) if known else 'Remove that row.'}"
            )
    return rows


def _check_numeric(entry: Entry) -> None:
    for row in entry.values:
        if row.read_as not in ("", AS_MISSING) and np.isnan(numbers_in([row.read_as], ".")[0]):
            raise replace(entry, origin=row.origin).refusal(
                f"Column {quoted(entry.column)} is numeric, so {quoted(row.value)} can be read as "
                f"a number or as {AS_MISSING}, but not as {quoted(row.read_as)}."
            )


def _recoded(attribute: Attribute, rows: list[ValueRow]) -> Attribute:
    """A new name is final: it is not recoded in its turn, so two values can swap names."""
    missing = {row.value for row in rows if row.read_as == AS_MISSING}
    targets = {row.value: row.read_as for row in rows if row.is_recoded}
    kept = [each for each in attribute.values if each not in missing]
    # Names that differ as little as the column's own spellings do are one name.
    names = {value_key(each, attribute.ignores_case): each for each in kept if each not in targets}
    recodes = {
        each: names.setdefault(value_key(targets[each], attribute.ignores_case), targets[each])
        for each in kept
        if each in targets
    }
    # A spelling that was joined to a value follows it.
    guessed = {spelling: recodes.get(value, value) for spelling, value in attribute.recodes}
    supports = Counter[str]()
    for value, rows_held in zip(attribute.values, attribute.supports, strict=True):
        if value not in missing:
            supports[recodes.get(value, value)] += rows_held
    return replace(
        attribute,
        scale="ordinal" if attribute.scale == "date" and recodes else attribute.scale,
        role=attribute.role if supports else "profile",
        values=tuple(supports),
        supports=tuple(supports.values()),
        recodes=tuple(sorted((guessed | recodes).items())),
        missing=tuple(sorted({*attribute.missing, *missing})),
    )


def _ordered(
    original: Attribute, rows: list[ValueRow], entry: Entry, decisions: Decisions
) -> Attribute:
    """Recode the values, put them in the order of their rows, and say which are off the scale."""
    attribute, steps = _recoded(original, rows), set(original.values) - set(original.off_scale)
    recodes, supports = dict(attribute.recodes), attribute.supports_by_value
    own = {row.value: row for row in rows if not row.is_recoded and row.value in supports}
    names = (recodes.get(row.value) if row.is_recoded else row.value for row in rows)
    listed = list(
        dict.fromkeys(
            name
            for name, row in zip(names, rows, strict=True)
            if name in supports and (name not in own or own[name] is row)
        )
    )
    # A value that is only renamed stays off the scale.
    off_scale = {recodes.get(each, each) for each in attribute.off_scale}.difference(own, steps)
    off_scale |= {name for name, row in own.items() if row.read_as == AS_OFF_SCALE}
    unplaced = set(supports).difference(listed, off_scale)
    if entry.scale == "ordinal" and attribute.scale != "ordinal":
        _check_placed(entry, listed, unplaced, decisions)
        attribute = replace(attribute, scale="ordinal")
        off_scale = off_scale | unplaced
        unplaced = set()
    if unplaced:
        # Rows for just some values move only those, among the places that they have.
        moved = [name for name in listed if name in own and name not in off_scale]
        turns, movable = iter(moved), set(moved)
        values = [next(turns) if each in movable else each for each in supports]
    else:
        values = list(dict.fromkeys([*listed, *supports]))
    return replace(
        attribute,
        values=tuple(values),
        supports=tuple(supports[each] for each in values),
        off_scale=tuple(each for each in values if each in off_scale and attribute.is_ordered),
    )


def _check_placed(
    entry: Entry, listed: Collection[str], unplaced: Collection[str], decisions: Decisions
) -> None:
    """For a column whose order only its rows can give."""
    if unplaced and len(listed) < 2:
        raise InputError(
            f"The order of the values in column {quoted(entry.column)} is not known, though "
            f"{entry.origin} makes it ordinal. List them in their order in a --codebook."
        )
    if unplaced:
        decisions.add(Decision.UNPLACED, entry.column, counted(len(unplaced), "value"))
