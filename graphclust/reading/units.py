"""Amounts that are written with a unit, as ``23.4 km/l`` is, or in short, as ``653K`` is."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.reading.numbers import parse_numbers
from graphclust.reading.raw import Distinct
from graphclust.table.cells import as_text

# The unit of a column whose numbers may end in K, M or B.
SHORT = "K/M/B"

_FACTORS = {"k": 1e3, "m": 1e6, "b": 1e9}
_SAMPLED_CELLS = 200
_AMOUNT = re.compile(r"[-+$€£¥₹]?\d[\d.,]*\s?(?P<unit>[^\W\d][^\d]{0,11}|°.?)?")


def unit_of(texts: pa.Array) -> str:
    """What follows the number in nearly all of some different cells, if anything does."""
    # At even steps, seats 1A, 1B, 2A, 2B would all seem to have one letter.
    size = min(len(texts), _SAMPLED_CELLS)
    sample = texts.take(np.random.default_rng(0).choice(len(texts), size, False)).to_pylist()
    found = filter(None, map(_AMOUNT.fullmatch, sample))
    units = Counter((each["unit"] or "").casefold() for each in found)
    n_bare = units.pop("", 0)
    for unit, count in units.most_common(1):
        # Seats and flats such as 12B have other letters too, and 5 m is a length.
        is_sure = "k" in units or ("m" in units and n_bare > len(sample) / 4)
        is_short = is_sure and units.keys() <= _FACTORS.keys()
        if (units.total() if is_short else count) + n_bare >= 0.9 * len(sample):
            return SHORT if is_short else unit if count > n_bare else ""
    return ""


def without_unit(distinct: Distinct, unit: str) -> Distinct:
    """The same cells, with those that have the unit as bare numbers."""
    if not unit or distinct.is_plain:
        return distinct
    texts = distinct.texts
    if unit != SHORT:
        return Distinct(pc.replace_substring_regex(texts, rf"(?i)(\d)\pZ?\Q{unit}\E$", r"\1"))
    for letter, factor in _FACTORS.items():
        bare = without_unit(distinct, letter).texts
        numbers = pa.array((parse_numbers(bare).read(".") * factor).round(), from_pandas=True)
        is_short = pc.and_(pc.not_equal(bare, distinct.texts), numbers.is_valid())
        texts = pc.if_else(is_short, as_text(numbers), texts)
    return Distinct(texts)
