"""Finds a run's columns among those of new rows: by question, name, header, or else by place."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher, get_close_matches

from graphclust.errors import InputError
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.names import are_positional, words_of
from graphclust.reading.raw import RawColumn
from graphclust.table.schema import Attribute, Outline, TickBox, value_key
from graphclust.wording import counted, listing, quoted

# Two wordings that are this alike may be one question.
_ALIKE = 0.8

FileColumn = Attribute | TickBox
# For each of a run's file columns that the rows have, by its name, its place among theirs.
Found = dict[str, int]


def found_in(
    raws: Sequence[RawColumn], fitted: Outline, renamed: Mapping[str, int], decisions: Decisions
) -> Found:
    """``renamed`` has the columns that a codebook has matched."""
    names = [raw.name for raw in raws]
    features = {each.name for whole in fitted.attributes for each in whole.in_file}
    are_nameless = are_positional(fitted.headers) and not features <= set(names)
    if (are_positional(names) or are_nameless) and not renamed:
        return _by_place(names, fitted)
    # All of the run's columns claim theirs, so that none is taken for another's.
    by_role = sorted(fitted.schema, key=lambda each: not each.is_feature)
    wanted = [each for whole in by_role for each in whole.in_file]
    found = _by_name(raws, wanted, dict(renamed))
    have_moved = any(
        each.header and raws[found[each.name]].header not in ("", each.header)
        for each in wanted
        if each.name in found
    )
    for each in () if have_moved else wanted:
        at = namesake(raws, each, found)
        if at is not None and _likeness(each.name, raws[at].name) >= _ALIKE:
            found[each.name] = at
            if each.name in features:
                decisions.add(Decision.REWORDED, each.header)
    return found


def namesake(raws: Sequence[RawColumn], wanted: FileColumn, found: Found) -> int | None:
    """The free column that has a question's number, but asks another."""
    if wanted.name in found or not wanted.header:
        return None
    key, taken = value_key(wanted.header, True), set(found.values())
    places = (at for at, raw in enumerate(raws) if value_key(raw.header, True) == key)
    return next((at for at in places if at not in taken), None)


def likely_meant(raws: Sequence[RawColumn], wanted: FileColumn, found: Found) -> str | None:
    taken = set(found.values())
    free = [raw.name for at, raw in enumerate(raws) if at not in taken]
    return next(iter(get_close_matches(wanted.name, free, n=1, cutoff=_ALIKE)), None)


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, words_of(one), words_of(other)).ratio()


def _by_name(raws: Sequence[RawColumn], wanted: Sequence[FileColumn], found: Found) -> Found:
    """Q1 may be Q2 in the next wave, so a number counts only where one side has no question."""
    spellings = (str, lambda name: value_key(name, True), words_of)
    for ours, theirs in ("name", "name"), ("name", "header"), ("header", "name"):
        for key_of in spellings:
            taken, spare = set(found.values()), defaultdict(list)
            for at in (at for at in range(len(raws)) if at not in taken):
                spare[key_of(getattr(raws[at], theirs))].append(at)
            keys = {c.name: key_of(getattr(c, ours)) for c in wanted if c.name not in found}
            # Without their marks, A+ and A- are one name, and so match neither.
            uses = Counter(keys.values())
            for name, key in keys.items():
                if key and uses[key] == len(spare[key]) == 1:
                    found[name] = spare[key][0]
    return found


def _by_place(names: list[str], fitted: Outline) -> Found:
    """Rows without names may have every column, all but the label, or just the features."""
    unlabelled = [attribute for attribute in fitted.schema if attribute.role != "label"]
    for attributes in (fitted.schema, unlabelled, fitted.attributes):
        own = [each.name for whole in attributes for each in whole.in_file]
        if len(own) == len(names):
            return {name: at for at, name in enumerate(own)}
    if names[0] == "0":  # an array, for which scikit-learn has its own words
        raise InputError(
            f"X has {len(names)} features, but graphclust is expecting {len(fitted.headers)} "
            "features as input. An array's columns are matched by their place."
        )
    raise InputError(
        f"The rows have {counted(len(names), 'column')}, and the run's table had "
        f"{len(fitted.headers):,}: {listing(list(map(quoted, fitted.headers)), 5)}. "
        "Give just those."
    )
