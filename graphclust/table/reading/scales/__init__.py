"""Decides each column's scale, role and values, from its tally alone."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.table.cells import TEXT, is_list
from graphclust.table.limits import check_options
from graphclust.table.options import ReadOptions
from graphclust.table.reading import missing, sets
from graphclust.table.reading.decisions import Decision, Decisions
from graphclust.table.reading.numbers import matches
from graphclust.table.reading.raw import Tally
from graphclust.table.reading.scales.multiple import Listing
from graphclust.table.reading.scales.verdict import Verdict
from graphclust.table.schema import Attribute
from graphclust.wording import quoted

# A column's first cells show whether NA is one of its codes.
_SAMPLED_CELLS = 1000


def decide(tally: Tally, options: ReadOptions, decisions: Decisions) -> Attribute:
    """A column's attribute."""
    return replace(_decide(tally, options, decisions), header=tally.hints.header)


def _decide(tally: Tally, options: ReadOptions, decisions: Decisions) -> Attribute:
    name = tally.name
    if name == (options.id or options.group_by):
        return Attribute(name, "text", "id")
    if name in options.ignore:
        return Attribute(name, "text", "ignored")
    if name == options.weight:
        return Attribute(name, "text", "weight", notation=Verdict(tally, options, decisions).mark)
    is_told, is_multi = options.names(name), name in options.multi
    if is_list(tally.distinct.cells.type) and (is_multi or not is_told):
        return _as_set(tally, sets.SEPARATORS[0], set(), options, decisions)
    verdict = _without_no_answers(tally, options, decisions)
    if is_multi or not (is_told or tally.distinct.is_plain or _are_decimals(verdict)):
        marks = sets.separators_in(tally.distinct)
        listings = {mark: Listing.of(verdict.texts, verdict.counts, mark) for mark in marks}
        evident = [mark for mark in marks if listings[mark].is_of_options()]
        if evident or is_multi:
            mark = [*evident, *marks, *sets.SEPARATORS][0]
            compounds = listings[mark].compounds if evident else set()
            attribute = _as_set(tally, mark, compounds, options, decisions)
            if not is_multi:
                decisions.add(Decision.SETS, name, f"{len(attribute.values):,} options")
            return attribute
    return _without_codes(verdict).attribute()


def _are_decimals(verdict: Verdict) -> bool:
    """Whether a comma is part of a number, and not between the codes of options."""
    if not (verdict.filled.any() and verdict.are_numbers):
        return False
    if (
        len(verdict.counts) > _SAMPLED_CELLS
        or not matches(verdict.texts, r"^\d\d?(,\d\d?)*$").all()
    ):
        return True
    cells = [list(map(int, text.split(","))) for text in verdict.texts.to_pylist()]
    pairs = [cell for cell in cells if len(cell) > 1]
    # Codes come in their order, and also alone. Halves all end in 5.
    are_codes = all(a < b and [b] in cells for a, b, *_ in pairs) and len({c[1] for c in pairs}) > 1
    return not (are_codes or any(len(cell) > 2 for cell in cells))


def _without_no_answers(tally: Tally, options: ReadOptions, decisions: Decisions) -> Verdict:
    verdict = Verdict(tally, options, decisions)
    found = missing.no_answers(tally.distinct, options.keep) & verdict.filled
    if not found.any():
        return verdict
    texts = tally.distinct.texts
    others = set(pc.utf8_lower(texts.filter(verdict.filled & ~found)[:_SAMPLED_CELLS]).to_pylist())
    spellings = set(texts.filter(found).to_pylist())
    absent = {text for text in spellings if not missing.is_answer_among(text.lower(), others)}
    for text in absent:
        decisions.add(Decision.NO_ANSWER, text)
    return Verdict(tally, options, decisions, np.asarray(pc.is_in(texts, pa.array(absent, TEXT))))


def _without_codes(verdict: Verdict) -> Verdict:
    """Leave out numbers such as 999, unless the numbers are only names."""
    are_names = verdict.is_label or verdict.is_as_typed or verdict.tally.hints.scale
    if are_names or len(verdict.counts) < 2 or not verdict.are_numbers:
        return verdict
    if not missing.may_have_codes(verdict.numbers) or verdict.are_keys():
        return verdict
    options, numbers = verdict.options, verdict.distinct.numbers.read(verdict.mark)
    codes = missing.missing_codes(*verdict.number_tally)
    codes = codes[[f"{code:.0f}" not in options.keep for code in codes]]
    if not len(codes):
        return verdict
    for code in codes:
        verdict.decisions.add(Decision.NO_ANSWER, f"{code:.0f}", f"in {quoted(verdict.name)}")
    left_out = ~verdict.filled | np.isin(numbers, codes)
    verdict = Verdict(verdict.tally, options, verdict.decisions, left_out)
    verdict.missing_codes = tuple(codes.tolist())
    return verdict


def _as_set(
    tally: Tally, separator: str, compounds: set[str], options: ReadOptions, decisions: Decisions
) -> Attribute:
    """The options are spelled as the values of a nominal column are."""
    places, items = sets.split(tally.distinct, separator, compounds)
    counts = np.bincount(items.codes, tally.counts[places], len(items.distinct.cells))
    of_items = replace(tally, distinct=items.distinct, counts=counts.astype(np.int64))
    verdict = _without_no_answers(of_items, options, decisions)
    if not verdict.filled.any():
        return verdict.empty()
    check_options(tally.name, verdict.texts)
    attribute = verdict.with_values(Attribute(tally.name, "set", separator=separator))
    # An option that a cell repeats counts once.
    supports = sets.supports(tally, attribute, options)
    return replace(attribute, supports=tuple(supports.tolist()))
