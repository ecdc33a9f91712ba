"""Decides a table's columns together, as those that are alike are read alike."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from graphclust.reading.codebook.entries import Entries
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.guesses import keys, missing
from graphclust.reading.guesses.answers import Order
from graphclust.reading.guesses.column import decide
from graphclust.reading.guesses.verdict import MOST_STEPS, in_this_order
from graphclust.reading.raw import Tally
from graphclust.reading.sets import SEPARATORS
from graphclust.reading.words import listed
from graphclust.table.codebook import Entry
from graphclust.table.options import ReadOptions
from graphclust.table.schema import Attribute, value_key
from graphclust.threads import in_threads
from graphclust.wording import quoted

# With this many distinct cells, most of a column's decision is Arrow's work.
_MANY_CELLS = 10_000


class _Decided(NamedTuple):
    attribute: Attribute
    decisions: Decisions


def _is_light(tally: Tally) -> bool:
    return len(tally.counts) < _MANY_CELLS


def decide_together(
    tallies: Sequence[Tally], entries: Entries, options: ReadOptions, decisions: Decisions
) -> list[Attribute]:
    """Each column's attribute. One that is like another is decided a second time."""

    def alone(tally: Tally, entry: Entry) -> _Decided:
        own = Decisions()
        return _Decided(decide(tally, entry, options, own), own)

    def with_codes(tally: Tally, found: set[str]) -> _Decided:
        hints = replace(tally.hints, missing=(*tally.hints.missing, *found))
        attribute, own = alone(replace(tally, hints=hints), entries[tally.name])
        for code in found:
            own.add(Decision.NO_ANSWER, code, f"in {quoted(tally.name)}")
        why = f"{min(found)} is no answer in {quoted(codes[min(found)])}, and so not here."
        return _Decided(attribute.because(why), own)

    def as_set(tally: Tally, like: Attribute) -> _Decided:
        attribute, own = alone(tally, replace(entries[tally.name], scale="set", is_option=True))
        own.add(Decision.SETS, tally.name, f"{len(attribute.values):,} options")
        why = f"Its cells list options that {quoted(like.name)} has too."
        return _Decided(replace(attribute, why=why), own)

    def again(pair: tuple[Tally, _Decided]) -> _Decided:
        tally, (attribute, _) = pair
        entry = entries[tally.name]
        if entry.role == "label" or tally.hints.scale or options.summary_of(tally.name):
            return pair[1]
        if not entry.origin and (like := _set_like(attribute, sets)):
            return as_set(tally, like)
        is_open = codes and entry.scale != "nominal"
        found = missing.shared_codes(tally, attribute, codes) if is_open else set()
        found = found.difference(entry.kept, options.keep)
        return with_codes(tally, found) if found else pair[1]

    decided = in_threads(lambda each: alone(each, entries[each.name]), tallies, is_light=_is_light)
    codes, sets = _guessed_codes(decided), _small_sets(each.attribute for each in decided)
    if codes or sets:
        pairs = zip(tallies, decided, strict=True)
        decided = in_threads(again, pairs, is_light=lambda pair: _is_light(pair[0]))
    for each in decided:
        decisions.update(each.decisions)
    uses = Counter(text for each in decided for text in each.decisions.subjects(Decision.NO_ANSWER))
    for code in codes:
        if uses[code] > 1:
            decisions.add(Decision.NO_ANSWER, code, f"in {uses[code]:,} columns")
    return list(_on_shared_scales([each.attribute for each in decided], entries, decisions))


def with_something_to_cluster(
    attributes: Sequence[Attribute], entries: Entries, decisions: Decisions
) -> tuple[Attribute, ...]:
    """In a table that has nothing else, such as one of baskets, the keys are the features."""
    if any(each.is_feature for each in attributes):
        return tuple(attributes)

    def promoted(key: Attribute) -> Attribute:
        decisions.forget(key.name, Decision.KEYS)
        return replace(key, role="feature").because("The table has no other column to cluster.")

    def is_open(each: Attribute) -> bool:
        return each.role == "key" and not (entries[each.name].role or keys.is_of_ids(each))

    return tuple(promoted(each) if is_open(each) else each for each in attributes)


def _guessed_codes(decided: Iterable[_Decided]) -> dict[str, str]:
    """Each code, and the first column that showed it. A codebook speaks of one column only."""
    codes: dict[str, str] = {}
    for attribute, decisions in decided:
        for text in filter(missing.is_code, decisions.subjects(Decision.NO_ANSWER)):
            codes.setdefault(text, attribute.name)
    return codes


def _small_sets(attributes: Iterable[Attribute]) -> list[Attribute]:
    """One of each that has other options, among those that the usual marks separate."""
    found = (a for a in attributes if a.separator and a.separator in SEPARATORS)
    return list({a.values: a for a in found if len(a.values) <= MOST_STEPS}.values())


def _set_like(attribute: Attribute, sets: Iterable[Attribute]) -> Attribute | None:
    """A set whose options are all that a column lists, in too few ways to show it by itself."""
    if attribute.scale != "nominal" or attribute.notation or len(attribute.values) > MOST_STEPS:
        return None
    for like in sets:
        listed_together = (each for each in attribute.values if like.separator in each)
        items = {item.strip() for each in listed_together for item in each.split(like.separator)}
        if items and items <= set(like.values):
            return like
    return None


def _on_shared_scales(
    attributes: Sequence[Attribute], entries: Entries, decisions: Decisions
) -> Iterator[Attribute]:
    """A column whose own answers showed no order takes that of a column that has them too."""
    scales = {
        each.values: each
        for each in attributes[::-1]
        if each.scale == "ordinal" and len(each.values) <= MOST_STEPS and not each.notation
    }
    places = [
        (each, _places(each)) for each in sorted(scales.values(), key=lambda a: -len(a.values))
    ]
    for attribute in attributes:
        entry = entries[attribute.name]
        is_open = attribute.scale == "nominal" and attribute.is_feature and not entry.scale
        if is_open and not attribute.notation and len(attribute.values) <= MOST_STEPS:
            placed = (_on_scale_of(*each, attribute) for each in places)
            if found := next(filter(None, placed), None):
                decisions.add(Decision.ORDERED, attribute.name)
                attribute = found
        yield attribute


def _places(scale: Attribute) -> dict[str, int | None]:
    """None for an answer that is off the scale."""
    return {
        value_key(value, True): None if value in scale.off_scale else at
        for at, value in enumerate(scale.values)
    }


def _on_scale_of(
    scale: Attribute, places: dict[str, int | None], attribute: Attribute
) -> Attribute | None:
    """Two steps are enough if every answer is shared. Beside three, one may be odd."""
    plain = {value: value_key(value, True) for value in attribute.values}
    steps = {value: at for value, key in plain.items() if (at := places.get(key)) is not None}
    n_odd = sum(key not in places for key in plain.values())
    if n_odd > 1 or len(set(steps.values())) < 2 + n_odd:
        return None
    if n_odd and len(steps) == len(scale.values) - len(scale.off_scale):
        return None  # Beside all the steps, it may be one more. `find_order` has judged that.
    if len(steps) == 2 and not set(plain.values()).isdisjoint(listed("cells.no")):
        return None  # Yes and no are two kinds, though another question has "Sometimes" between.
    off_scale = tuple(value for value in attribute.values if value not in steps)
    order = Order(tuple(sorted(steps, key=steps.__getitem__)), off_scale)
    why = f"It shares its answers, and so its scale, with {quoted(scale.name)}."
    return replace(in_this_order(attribute, order), why=why)
