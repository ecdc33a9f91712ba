"""How a scorer reads a raw column. Reading itself is asked what each spelling is."""

import math
import re
import string
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from functools import reduce
from itertools import pairwise

import numpy as np
import pyarrow as pa

from graphclust.arrays import Floats
from graphclust.reading import dates, sets
from graphclust.reading.codes import distinct_numbers, encode
from graphclust.reading.decisions import Decisions
from graphclust.reading.guesses.tick_boxes import is_ticked
from graphclust.reading.new_rows.respelling import as_written
from graphclust.reading.numbers import MARKS, matches
from graphclust.reading.raw import RawColumn, numbers_in, raw_column
from graphclust.reading.units import SHORT
from graphclust.scoring import Plain
from graphclust.table.cells import TEXT, as_text, is_list
from graphclust.table.columns import MISSING
from graphclust.table.options import ReadOptions
from graphclust.table.schema import Attribute

# Spellings that a table may have, though the run's file did not. Each group is tried by itself.
_YES_AND_NO = (("true", "false", "1", "0", "1.0", "0.0", "yes", "no"), ("true", "1", "1.0", "yes"))
_CODES = (("-1", "-9"), ("-99", "-999", "-9999", "98", "99", "998", "999", "9999", "99999"))
# What may stand around a number, and what it becomes.
_AROUND_NUMBERS = dict.fromkeys("$€£¥₹%)'’ \xa0\u202f", "") | {"(": "-", "−": "-"}
_AROUND_LISTS = "[]{}\"'"
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_PERIOD = re.compile(r"\d{4}(-\d\d){0,2}|\d\d:\d\d")
_ISO = r"^(\d{4}-\d\d(-\d\d([ T].*)?)?)?$"


class ColumnReader:
    """``stored`` has the run's own cells in each of the attribute's file columns, or is empty.

    With ``places_unseen``, a new number or date takes the nearest value.
    """

    def __init__(
        self,
        attribute: Attribute,
        stored: Sequence[RawColumn],
        options: ReadOptions,
        tails: Floats | None,
        places_unseen: bool,
    ) -> None:
        self._attribute, self._options, self._tails = attribute, options, tails
        self._stored = stored or [_raw(())] * len(attribute.in_file)
        self._places_unseen = places_unseen

    def plain(self) -> Plain:
        attribute = self._attribute
        if attribute.boxes:
            return {"name": attribute.name, "type": "boxes", "boxes": self._boxes()}
        common = {
            "name": attribute.name,
            "column": attribute.header or attribute.name,
            "ignore_case": self._ignores_case,
            "missing": self._keys((*attribute.missing, *self._options.missing)),
        }
        if attribute.separator:
            return common | self._set()
        if attribute.ranges or (attribute.is_ordered and not np.isnan(self._levels).all()):
            return common | self._number()
        if attribute.scale == "date" and date_bounds(attribute):
            return common | self._date()
        return common | {"type": "words", "values": self._spelled()}

    @property
    def _ignores_case(self) -> bool:
        attribute = self._attribute
        return attribute.ignores_case or bool(attribute.notation)

    @property
    def _levels(self) -> Floats:
        """The number of each value that is one, and is on the scale."""
        attribute = self._attribute
        is_step = attribute.on_scale & (attribute.scale == "ordinal")
        return np.where(is_step, numbers_in(attribute.values, "."), np.nan)

    def _keys(self, texts: Iterable[str]) -> list[str]:
        return keys_of(texts, self._ignores_case)

    def _new(self, cells: Sequence[str]) -> Attribute:
        """The attribute as `predict` would have it for a file of these cells."""
        return as_written(_raw(cells), self._attribute, self._tails, self._options, Decisions())

    def _spelled(self) -> list[Plain]:
        attribute = self._attribute
        own = [*attribute.values, *dict(attribute.recodes)]
        # A database writes a whole number of a column of floats as 3.0.
        floats = [f"{each}.0" for each in own if re.fullmatch(r"-?\d+", each)]
        stored = as_text(self._stored[0].distinct.cells).drop_null().to_pylist()
        readings = [(attribute, own + floats + stored)]
        readings += [(self._new(cells), list(cells)) for cells in _YES_AND_NO]
        codes: dict[str, int] = {}
        for reader, cells in readings:
            found = encode(_raw(cells), reader, self._options).codes.tolist()
            for cell, code in zip(cells, found, strict=True):
                codes |= {k: code for k in self._keys([cell]) if code != MISSING and k not in codes}
        for cell, code in zip(own, attribute.codes_of_cells(own, MISSING).tolist(), strict=True):
            if f"{cell}.0" in floats and code != MISSING:
                codes.setdefault(f"{cell}.0", code)
        return _values(attribute, codes)

    def _boxes(self) -> list[Plain]:
        attribute, boxes = self._attribute, []
        codes = attribute.codes_of_cells([box.option for box in attribute.boxes], MISSING)
        for box, raw, code in zip(attribute.boxes, self._stored, codes, strict=True):
            stored = as_text(raw.distinct.cells).drop_null().to_pylist()
            cells = [box.tick, f"{box.tick}.0", box.option, *stored, *_YES_AND_NO[1], "x"]
            ticks = np.array(cells, object)[is_ticked(_raw(cells), box)].tolist()
            if code != MISSING:
                column, value = box.header or box.name, attribute.values[code]
                boxes.append({"column": column, "value": value, "ticks": keys_of(ticks, True)})
        return boxes

    def _set(self) -> Plain:
        attribute, distinct = self._attribute, self._stored[0].distinct
        mark, own = attribute.separator, [*attribute.values, *dict(attribute.recodes)]
        are_lists = is_list(distinct.cells.type) or matches(distinct.texts, r"^\[").any()
        changes = [(each, "") for each in _AROUND_LISTS * bool(are_lists)]
        # Lists have commas, whatever their options hold.
        free = (m for m in sets.SEPARATORS if (are_lists and m == ",") or m not in "".join(own))
        changes += [(each, mark) for each in free if each != mark]
        changes += [(f" {mark}", mark), (f"{mark} ", mark)] * (mark != " ")
        items = own + sets.split(distinct, mark, own)[1].distinct.words.tolist()
        codes: dict[str, int] = {}
        for item, code in zip(items, attribute.codes_of_cells(items, MISSING), strict=True):
            for key in self._keys([item]) if code != MISSING else ():
                codes.setdefault(reduce(lambda k, pair: k.replace(*pair), changes, key), int(code))
        values = _values(attribute, codes)
        return {"type": "set", "separator": mark, "replace": changes, "values": values}

    def _number(self) -> Plain:
        attribute, raw = self._attribute, self._stored[0]
        mark = attribute.notation if attribute.notation in MARKS else "."
        texts = raw.distinct.texts
        odd = texts.filter(matches(texts, r"[^\d.\-]")).to_pylist()
        numbers = distinct_numbers(raw, attribute, self._options)
        seen = set("".join(filter(re.compile(r"\d").search, odd)))
        changes = [(old, new) for old, new in _AROUND_NUMBERS.items() if old in seen]
        if attribute.unit == SHORT:
            changes += [("k", "e3"), ("m", "e6"), ("b", "e9")]
        elif attribute.unit:
            changes.insert(0, (attribute.unit.lower(), ""))
        grouped = r"\d,\d{3}($|\D)" if mark == "." else r"^[^,]*[1-9]\d*\.\d{3}\D*$"
        recoded = [old for old, new in attribute.recodes if old != new and attribute.ranges]
        recodes = zip(
            recoded, distinct_numbers(_raw(recoded), attribute, self._options), strict=True
        )
        codes = [code for cells in _CODES for code in self._new(cells).missing]
        codes = np.setdiff1d(numbers_in([*codes, *self._options.missing], mark), numbers).tolist()
        return {
            "type": "number",
            "decimal": mark,
            "thousands": bool(matches(texts, grouped).any()),
            "replace": changes,
            "numbers": {key: float(n) for cell, n in recodes for key in self._keys([cell])},
            "missing_numbers": [each for each in codes if not math.isnan(each)],
            "values": self._ranges() if attribute.ranges else self._steps(),
        }

    def _ranges(self) -> list[Plain]:
        """A run on some of the rows may have gaps between its ranges."""
        attribute = self._attribute
        lows, highs = [r.low for r in attribute.ranges], [r.high for r in attribute.ranges]
        if self._places_unseen:
            lows, highs = [-math.inf, *lows[1:]], [*lows[1:], math.inf]
        triples = zip(attribute.values, lows, highs, strict=True)
        return [{"value": value, "cells": []} | span(low, high) for value, low, high in triples]

    def _steps(self) -> list[Plain]:
        values, levels = self._spelled(), self._levels
        order = np.argsort(levels)[: np.count_nonzero(~np.isnan(levels))].tolist()
        # Halfway between two steps is the lower one.
        middles = [float(np.nextafter(a / 2 + b / 2, np.inf)) for a, b in pairwise(levels[order])]
        ends = pairwise([-math.inf, *middles, math.inf])
        for at, (low, high) in zip(order, ends, strict=True) if self._places_unseen else ():
            values[at] |= span(low, high)
        return values

    def _date(self) -> Plain:
        attribute = self._attribute
        spans = [_date_span(each, attribute.period) for each in attribute.values]
        if self._places_unseen:
            spans = list(pairwise(date_bounds(attribute)))
        are_iso = matches(self._stored[0].distinct.texts, _ISO).all()
        order = attribute.notation if attribute.notation in ("dmy", "mdy") else "dmy"
        pairs = zip(attribute.values, spans, strict=True)
        return {
            "type": "time" if attribute.notation == dates.CLOCK else "date",
            "order": "ymd" if are_iso and attribute.notation == dates.EITHER_ORDER else order,
            "values": [{"value": value, "cells": [value]} | span(*each) for value, each in pairs],
        }


def span(low: float, high: float) -> Plain:
    """JSON has no infinity, so an open end is null."""
    ends = {"from": low, "below": high}
    return {name: None if math.isinf(end) else end for name, end in ends.items()}


def date_bounds(attribute: Attribute) -> list[float]:
    """Where the dates start that are nearest to each value, and where the last end.

    Empty if the values are no days, months, years, hours or minutes.
    """
    if not all(map(_PERIOD.fullmatch, attribute.values)):
        return []
    middles = (_after_middle(a, b, attribute.period) for a, b in pairwise(attribute.values))
    return [-math.inf, *middles, math.inf]


def _date_span(value: str, period: str) -> tuple[float, float]:
    """A period as numbers such as 20240131, or for a time of day 941."""
    digits = re.sub(r"\D", "", value)
    if ":" in value:
        return int(digits), int(digits) + (100 if period == dates.HOUR else 1)
    step = 10 ** (8 - len(digits))
    return int(digits) * step, (int(digits) + 1) * step


def _after_middle(one: str, other: str, period: str) -> float:
    """Where the periods end that start nearer to ``one``."""
    middle = datetime.min + timedelta((dates.in_days(one) + dates.in_days(other)) / 2)
    text = f"{middle:%H:%M}" if ":" in one else middle.date().isoformat()[: len(one)]
    return _date_span(dates.period_of(text, period), period)[1]


def keys_of(texts: Iterable[str], ignores_case: bool) -> list[str]:
    """What a scorer makes of some cells. SQLite lowers only ASCII, and Excel joins spaces."""
    cells = [each.strip(" ") for each in texts if "\0" not in each]
    cells += [re.sub(" +", " ", each) for each in cells]
    if ignores_case:
        forms = (form for each in cells for form in (each, each.upper(), each.capitalize()))
        cells = [each.lower() for each in cells] + [each.translate(_ASCII_LOWER) for each in forms]
    return list(dict.fromkeys(filter(None, cells)))


def _values(attribute: Attribute, codes: dict[str, int]) -> list[Plain]:
    cells = defaultdict(list)
    for key, code in codes.items():
        cells[code].append(key)
    return [{"value": value, "cells": cells[code]} for code, value in enumerate(attribute.values)]


def _raw(cells: Collection[str]) -> RawColumn:
    return raw_column("", pa.array(cells, TEXT))
