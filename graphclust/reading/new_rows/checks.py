"""Whether a new column has plainly become something else. One that has only drifted has not."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from graphclust.arrays import Flags, Floats
from graphclust.reading.guesses.keys import MANY_VALUES
from graphclust.reading.guesses.missing import is_code, no_answers
from graphclust.reading.new_rows.respelling import is_no
from graphclust.reading.raw import RawColumn
from graphclust.table.columns import MISSING, Column, count_codes
from graphclust.table.ranges import TAILS
from graphclust.table.schema import Attribute
from graphclust.wording import percent, quoted

# Fewer cells than this show nothing for certain.
ENOUGH_CELLS = 20
# The share of cells that may be new to the run: among categories, and on a scale such as 1 to 5.
_MOST_UNSEEN, _MOST_OFF_SCALE = 0.5, 0.25
# Values with this share have been renamed, if they are gone and as many cells are new.
_RENAMED = 0.1
# Numbers are in another unit if they differ by the first factor, or by the second and do not meet.
_OTHER_UNIT, _OTHER_UNIT_IF_APART = 30, 5


def is_blank(raws: Sequence[RawColumn], attribute: Attribute, n_fitted: int, rows: Flags) -> bool:
    """Whether none of these rows has a cell, though many of the run's would have."""
    filled = max(attribute.supports) if attribute.is_set else sum(attribute.supports)
    if rows.sum() * filled / n_fitted < ENOUGH_CELLS:
        return False
    kept = (*attribute.values[:MANY_VALUES], *dict(attribute.recodes))
    for raw in raws:
        is_filled = raw.present(attribute.missing) & ~no_answers(raw.distinct, kept)
        if (np.append(is_filled, False)[raw.codes] & rows).any():
            return False
    return True


def why_other(
    raws: Sequence[RawColumn], column: Column, n_fitted: int, tails: Floats | None, rows: Flags
) -> str:
    """How ``rows`` show that it is not the run's column. Empty if they do not."""
    if column.attribute.boxes:
        return _other_ticks(raws, column, n_fitted, rows)
    if why := _other_values(column, n_fitted, rows):
        return why
    return (
        "" if tails is None or column.numbers is None else _other_unit(column.numbers[rows], tails)
    )


def _other_ticks(raws: Sequence[RawColumn], column: Column, n_fitted: int, rows: Flags) -> str:
    attribute = column.attribute
    ticked = dict(zip(attribute.values, column.supports(np.flatnonzero(rows)), strict=True))
    for raw, box in zip(raws, attribute.boxes, strict=True):
        expected = attribute.supports_by_value.get(box.option, 0) * rows.sum() / n_fitted
        if expected < ENOUGH_CELLS or ticked[box.option]:
            continue
        is_held = count_codes(raw.codes[rows], len(raw.distinct.cells)) > 0
        is_answer = is_held & raw.present(()) & ~no_answers(raw.distinct, ())
        if any(not (is_no(each) or is_code(each)) for each in raw.distinct.words[is_answer]):
            return f"has cells in {quoted(raw.name)}, and none is a tick that the run knows"
    return ""


def _other_values(column: Column, n_fitted: int, rows: Flags) -> str:
    attribute, codes = column.attribute, column.codes[rows]
    # New hosts, devices and products come every day.
    is_open_ended = len(attribute.values) > MANY_VALUES or attribute.is_personal
    if column.novelty is None or (is_open_ended and not attribute.is_ordered):
        return ""
    novelty = column.novelty[rows]
    are_steps = attribute.scale == "ordinal" and all(
        each.isdecimal() and len(each) < 3
        for each in compress(attribute.values, attribute.on_scale)
    )
    # A later date, or a price near the run's, is drift.
    near = 0 if are_steps else np.finfo(float).max if attribute.scale == "date" else 1
    is_new, is_filled = novelty > near, (novelty > 0) | (codes != MISSING)
    if are_steps and column.numbers is not None:
        # A step that the run merely missed lies between its ends.
        steps, numbers = attribute.levels[attribute.on_scale], column.numbers[rows]
        is_new &= ~np.isin(numbers, np.arange(steps.min(initial=99), steps.max(initial=0)))
    if (n_filled := is_filled.sum()) < ENOUGH_CELLS:
        return ""
    # A set's cell may have a new option beside known ones.
    lost = np.sum(is_new & ((codes == MISSING) | (not attribute.is_set))) / n_filled
    # As many new values are to be expected as the run saw just once (Good, 1953), give or take.
    by_chance = min(2 * attribute.supports.count(1) / sum(attribute.supports), 1)
    limit = _MOST_OFF_SCALE if are_steps else _MOST_UNSEEN
    if lost > limit + (1 - limit) * by_chance:
        kind = "numbers" if attribute.ranges else "dates" if attribute.scale == "date" else ""
        what = f"that are no {kind}" if kind else "that the run has not seen"
        return f"has {percent(lost)} of cells {what}"
    if attribute.ranges or attribute.scale == "date":
        return ""
    expected = np.array(attribute.supports) * len(codes) / n_fitted
    held = column.supports(np.flatnonzero(rows & ((column.novelty == 0) | attribute.is_set)))
    gone = expected[(held == 0) & (expected >= ENOUGH_CELLS / 4)].sum()
    if min(gone, is_new.sum()) >= max(_RENAMED * n_filled, ENOUGH_CELLS / 2):
        share = percent(is_new.sum() / n_filled)
        return f"has lost some of the run's values, and {share} of its cells have new ones"
    return ""


def _other_unit(numbers: Floats, tails: Floats) -> str:
    if len(numbers := numbers[~np.isnan(numbers)]) < ENOUGH_CELLS:
        return ""
    new, old = np.quantile(numbers, TAILS[1:-1]), tails[1:-1]
    sizes = np.abs(new).max(), np.abs(old).max()
    are_apart = new[0] > old[1] or new[1] < old[0]
    if not min(sizes) or max(sizes) < min(sizes) * (
        _OTHER_UNIT_IF_APART if are_apart else _OTHER_UNIT
    ):
        return ""
    factor = float(f"{max(sizes) / min(sizes):.2g}")
    return f"has numbers about {factor:,.0f} times {'larger' if sizes[0] > sizes[1] else 'smaller'}"
