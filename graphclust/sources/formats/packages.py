"""Reads the files of SPSS, Stata and SAS, with their questions, labels and missing codes."""

from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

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


def package_of(path: Path, start: bytes) -> str | None:
    found = (package for magic, package in _STARTS.items() if start.startswith(magic))
    return next(found, _SUFFIXES.get(path.suffix.lower()))


def read_package(path: Path, package: str, options: ReadOptions) -> list[RawColumn]:
    columns, about = in_child(package_file, path, package, options.encoding)
    check_shape(0, len(columns))
    return [_column(name, pd.Series(columns.pop(name)), about) for name in list(columns)]


def _column(name: str, series: pd.Series, about: dict[str, Any]) -> RawColumn:
    codes, found = pd.factorize(series, sort=True)
    labels = about["variable_value_labels"].get(name, {})
    ranges = about["missing_ranges"].get(name, ())
    is_missing = [any(each["lo"] <= cell <= each["hi"] for each in ranges) for cell in found]
    answers = [cell for cell, is_gap in zip(found, is_missing, strict=True) if not is_gap]
    cells = from_series(pd.Series(found))
    texts = written = as_text(cells).to_pylist() if labels or ranges else []
    # Of an age, only a few numbers have labels. It stays a number.
    has_labels = any(labels.get(cell) for cell in answers)
    is_labelled = has_labels and sum(cell not in labels for cell in answers) <= FEW_VALUES
    measure = about["variable_measure"].get(name)
    scale: Any = None
    if is_labelled:
        texts = [labels.get(cell) or text for cell, text in zip(found, texts, strict=True)]
        cells = pa.array(texts, TEXT)
        is_partly = any(cell not in labels for cell in answers)
        scale = "ordinal" if measure == "ordinal" or is_partly else "nominal"
    question = " ".join((about["column_names_to_labels"].get(name) or "").split())
    missing = tuple(text for text, is_gap in zip(texts, is_missing, strict=False) if is_gap)
    hints = Hints(name if question else "", scale, is_labelled, missing)
    raw = RawColumn(question or name, Distinct(cells), codes.astype(code_type(len(found))), hints)
    if not is_labelled:
        return raw.typed()
    # Codes that share a label are one value, but output keeps them apart.
    uses = Counter(texts)
    apart = [
        f"{t} ({code})" if uses[t] > 1 else None for t, code in zip(texts, written, strict=True)
    ]
    return raw.with_form("text", apart, raw.codes) if any(apart) else raw
