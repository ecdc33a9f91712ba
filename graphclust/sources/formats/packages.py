"""Reads the files of SPSS, Stata and SAS, with their questions, labels and missing codes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.guesses.answers import find_order, follows_scale, is_off_scale
from graphclust.reading.guesses.evidence import FEW_VALUES
from graphclust.reading.raw import Distinct, Hints, RawColumn
from graphclust.sources.formats.native import in_child, package_file
from graphclust.table.cells import TEXT, as_text, from_series
from graphclust.table.columns import code_type
from graphclust.table.limits import check_shape
from graphclust.table.options import ReadOptions

_STARTS = {
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    bytes(12) + b"\xc2\xea\x81\x60": "sas7bdat",
    b"HEADER RECORD*******LIB": "xport",
}
# Older Stata files, and SPSS's portable ones, start with nothing of their own.
_SUFFIXES = {".dta": "dta", ".por": "por"}
_OLD_ENCODING = "cp1252"


def package_of(path: Path, start: bytes) -> str | None:
    found = (package for magic, package in _STARTS.items() if start.startswith(magic))
    return next(found, _SUFFIXES.get(path.suffix.lower()))


def read_package(
    path: Path, package: str, options: ReadOptions, decisions: Decisions
) -> list[RawColumn]:
    try:
        columns, about = in_child(package_file, path, package, options.encoding)
    except UnicodeError:
        if options.encoding:
            raise
        # Stata keeps the labels of an older file as they are, in a file that claims UTF-8.
        columns, about = in_child(package_file, path, package, _OLD_ENCODING)
        decisions.add(Decision.ENCODING, path.name, _OLD_ENCODING)
    check_shape(0, len(columns))
    # SPSS calls every number a scale until someone says otherwise.
    if not {"nominal", "ordinal"} & {
        *map(about["variable_measure"].get, about["variable_value_labels"])
    }:
        about["variable_measure"] = {}
    about["tick_boxes"] = {
        name.casefold(): (each["label"] or set_name, each["counted_value"])
        for set_name, each in (about["mr_sets"] or {}).items()
        if each["is_dichotomy"] and each["counted_value"] is not None
        for name in each["variable_list"]
    }
    return [_column(name, pd.Series(columns.pop(name)), about) for name in list(columns)]


def _column(name: str, series: pd.Series, about: dict[str, Any]) -> RawColumn:
    codes, found = pd.factorize(series, sort=True)
    labels = about["variable_value_labels"].get(name, {})
    ranges = about["missing_ranges"].get(name, ())
    cells = from_series(pd.Series(found))
    # Ids and time stamps are many, and have nothing declared.
    found = found.tolist() if labels or ranges else []
    is_missing = [_is_among(cell, ranges) for cell in found]
    answers = [cell for cell, is_gap in zip(found, is_missing, strict=True) if not is_gap]
    texts = written = as_text(cells).to_pylist() if found else []
    # Of an age, only a few numbers have labels. It stays a number.
    has_labels = any(labels.get(cell) for cell in answers)
    is_labelled = has_labels and sum(cell not in labels for cell in answers) <= FEW_VALUES
    scale: Any = None
    if is_labelled:
        texts = [labels.get(cell) or text for cell, text in zip(found, texts, strict=True)]
        cells = pa.array(texts, TEXT)
        declared = {c: text for c, text in labels.items() if text and not _is_among(c, ranges)}
        is_ordinal = _are_in_order(declared, answers, about["variable_measure"].get(name))
        scale = "ordinal" if is_ordinal else "nominal"
    question = " ".join((about["column_names_to_labels"].get(name) or "").split())
    missing = tuple(text for text, is_gap in zip(texts, is_missing, strict=False) if is_gap)
    hints = Hints(name if question else "", scale, is_labelled, missing)
    if box := about["tick_boxes"].get(name.casefold()):
        tick = labels.get(box[1]) if is_labelled else None
        hints = replace(hints, tick_box=(box[0], tick or str(box[1])))
    raw = RawColumn(question or name, Distinct(cells), codes.astype(code_type(len(cells))), hints)
    if not is_labelled:
        return raw.typed()
    # Codes that share a label are one value, but output keeps them apart.
    uses = Counter(texts)
    apart = [
        f"{t} ({code})" if uses[t] > 1 else None for t, code in zip(texts, written, strict=True)
    ]
    return raw.with_form("text", apart, raw.codes) if any(apart) else raw


def _is_among(code: Any, ranges: Sequence[dict[str, Any]]) -> bool:
    return any(each["lo"] <= code <= each["hi"] for each in ranges)


def _are_in_order(labels: dict[Any, str], answers: list[Any], measure: str | None) -> bool:
    """Whether the order of a column's codes is that of a scale."""
    if measure == "ordinal":
        return True
    # Stata's missing values are letters beside the numbers.
    codes = sorted(code for code in {*labels, *answers} if not isinstance(code, str))
    steps = [code for code in codes if not is_off_scale(labels.get(code, ""))]
    words = [labels[code] for code in steps if code in labels]
    if len(steps) < 3:
        return False
    if len(words) < len(steps):
        # A scale has words at its ends, and a count at one. A list may lack the word for a code.
        is_framed = steps[0] in labels and steps[-1] in labels and len(steps) - len(words) > 1
        if is_framed or 3 * len(words) <= len(steps):
            return True
    order = find_order(words)
    if order and not order.odd and list(order.steps) in (words, words[::-1]):
        # The words say which end is the high one, too.
        return len(words) < len(steps)
    return measure == "scale" or follows_scale(words)
