"""Batteries: columns that are answered on one scale, such as twelve statements rated 1 to 5."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from graphclust.table.schema import Attribute

# Fewer columns than this may share a scale by accident.
MIN_ITEMS = 3

Steps = tuple[str, ...]


class Battery(NamedTuple):
    """A scale's steps from low to high, and the places of its items among the attributes."""

    steps: Steps
    items: tuple[int, ...]


def batteries_of(attributes: Sequence[Attribute]) -> list[Battery]:
    """In the order of their steps, so that the order of the columns changes nothing.

    An item on which nobody chose some steps joins the shortest scale that has its own.
    """
    own = {at: steps_of(each) for at, each in enumerate(attributes) if each.scale == "ordinal"}
    uses = Counter(steps for steps in own.values() if len(steps) > 2)
    scales = sorted((s for s in uses if uses[s] >= MIN_ITEMS), key=lambda each: (len(each), each))
    items: dict[Steps, list[int]] = {scale: [] for scale in scales}
    for at, steps in own.items():
        if home := next((scale for scale in scales if _is_most_of(steps, scale)), None):
            items[home].append(at)
    return [Battery(scale, tuple(places)) for scale, places in items.items()]


def steps_of(attribute: Attribute) -> Steps:
    """The values that have a place in its order."""
    return tuple(compress(attribute.values, attribute.on_scale))


def _is_most_of(steps: Steps, scale: Steps) -> bool:
    return 2 * len(steps) > len(scale) and tuple(filter(steps.__contains__, scale)) == steps
