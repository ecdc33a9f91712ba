"""The one place that knows earlier formats. Each function gives today's form of what it is given.

A stored layer is never rewritten: its documents are brought up to date as they are read. So there
is no moment at which a killed command could lose one, and a read-only store opens too. The samples
in tests/stores hold every released format.
"""

import re
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphclust.table.schema import Outline
from graphclust.wording import number_words

Document = dict[str, Any]
Arrays = dict[str, NDArray[Any]]

_ROLES_BY_KIND = {"label": "label", "id": "id", "aside": "ignored"}


def options(document: Document) -> Document:
    """Format 1 had fewer options."""
    lists: Document = {"ordinal": [], "multi": [], "keep": []}
    return lists | {"header_rows": None, "group_by": None, "baskets": False} | document


def is_comparable(fingerprint: str) -> bool:
    """Format 1's bare hash also covered what reading inferred, so it cannot be compared."""
    return "-" in fingerprint


def schema(document: Document | list[Document], n_rows: int) -> Document:
    """Format 1 had a list of columns, with one ``kind`` for scale and role, and bare cuts."""
    if isinstance(document, dict):
        return document
    columns = [
        column
        | {
            "scale": _scale(column, n_rows),
            "role": _ROLES_BY_KIND.get(column["kind"], "feature"),
            "ranges": _ranges(column) if column["kind"] == "numeric" else [],
            "separator": "",
            "header": "",
            "missing_codes": [],
            "boxes": [],
        }
        for column in document
    ]
    return {"columns": columns}


def run(
    findings: Document, model: Arrays, algorithm: str, dataset: Outline
) -> tuple[Document, Arrays]:
    """A run of format 1 was fitted to the whole data set, and left some of its model implicit."""
    if "format" in findings:
        return findings, model
    if algorithm in ("click", "cactus"):
        model = _boxes(findings["clusters"], dataset)
    elif algorithm == "segments" and model:
        model["log_probabilities"] = model.pop("log_chances")
        model["questions"] = np.flatnonzero(dataset.sizes != 1)
    return findings | {"use": [], "where": {}, "rows": dataset.n_rows, "columns": None}, model


def _scale(column: Document, n_rows: int) -> str:
    kind, values = column["kind"], column["values"]
    if kind in ("id", "aside"):
        return "text"
    if kind == "numeric":
        return "numeric"
    if kind == "categorical" and len(values) == 1 and column["supports"][0] < n_rows:
        return "set"
    if column["notation"] in ("dmy", "mdy", "ymd"):
        return "date" if all(re.match(r"\d{4}(-|$)", each) for each in values) else "nominal"
    return "ordinal" if all(re.fullmatch(r"0|-?[1-9]\d*", each) for each in values) else "nominal"


def _ranges(column: Document) -> list[Document]:
    """Only their names say that a range has one number, or that the numbers are whole."""
    named = list(zip(column["values"], pairwise([None, *column["cuts"], None]), strict=True))
    # Among whole numbers, the range from 20 up to 30 is named 20–29.
    is_whole = any(
        re.split("–| to ", name)[-1] != number_words(high)
        for name, (low, high) in named
        if low is not None and high is not None and _number(name) is None
    )
    return [
        {"low": low, "high": high, "only": _number(name), "whole": is_whole}
        for name, (low, high) in named
    ]


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _boxes(clusters: list[Document], dataset: Outline) -> Arrays:
    """A box was known only by its traits."""
    names = ((each.name, value) for each in dataset.attributes for value in each.values)
    vertices = {name: vertex for vertex, name in enumerate(names)}
    boxes = [
        sorted(vertices[t["attribute"], value] for t in cluster["traits"] for value in t["values"])
        for cluster in clusters
    ]
    return {
        "starts": np.cumsum([0, *map(len, boxes)], dtype=np.int64),
        "members": np.array([vertex for box in boxes for vertex in box], dtype=np.int32),
    }
