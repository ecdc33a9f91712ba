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

from graphclust.table.schema import Outline, value_key
from graphclust.wording import number_words

Document = dict[str, Any]
Arrays = dict[str, NDArray[Any]]

_ROLES_BY_KIND = {"label": "label", "id": "id", "aside": "ignored"}
_PARTITIONS = ("coolcat", "genetic", "kmodes", "orclus", "segments", "stirr")
_BOXES = ("cactus", "click", "clique", "mafia", "patterns")
_OFF_SCALE_IN_FORMAT_2 = re.compile(
    r"(i )?(don'?t|do not) know.*|(i )?(prefer|rather) not.*|not applicable|does not apply|other"
    r"|no (opinion|answer)|refused|can'?t say|unknown|n/?a|\?"
)


def options(document: Document) -> Document:
    """Formats 1 and 2 had fewer options."""
    lists: Document = {"ordinal": [], "multi": [], "keep": [], "where": []}
    unset = dict.fromkeys(["header_rows", "group_by", "weight", "weight_kind"])
    unset |= dict.fromkeys(["spend", "as_of", "roll_up"])
    return lists | unset | {"baskets": False, "has_codebook": False} | document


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


def column(document: Document) -> Document:
    """Format 2 had no codebook, and knew the answers that are off a scale by their words."""
    if "recodes" in document:
        return document
    values = document["values"] if document["scale"] == "ordinal" else ()
    is_off_scale = _OFF_SCALE_IN_FORMAT_2.fullmatch
    return document | {
        "missing": list(map(number_words, document["missing_codes"])),
        "recodes": [],
        "off_scale": [each for each in values if is_off_scale(value_key(each, True).rstrip("."))],
        "personal": None,
        "why": "",
    }


def run(
    findings: Document, model: Arrays, algorithm: str, dataset: Outline
) -> tuple[Document, Arrays]:
    """A run of format 1 was fitted to the whole data set, and left some of its model implicit."""
    findings = _declarations(algorithm) | {"outcome": [], "overall": None, "roles": []} | findings
    if "format" in findings:
        return findings, model
    if algorithm in ("click", "cactus"):
        model = _boxes(findings["clusters"], dataset)
    elif algorithm == "segments" and model:
        model = _mixture(model, dataset)
    basis: Document = {"use": [], "where": {}, "weight": "", "weight_kind": ""}
    whole = {"rows": dataset.n_rows, "columns": None, "clusters": _clusters(findings["clusters"])}
    return findings | basis | whole, model


def _declarations(algorithm: str) -> Document:
    """Formats 1 and 2 had only the name of the estimator's class, which may have been a user's."""
    is_ours = algorithm in (*_PARTITIONS, *_BOXES, "findit", "proclus", "ris", "rock")
    return {
        "made_by": [algorithm, "graphclust" if is_ours else "", ""],
        "presentation": {
            "ranked": algorithm == "patterns",
            "partition": algorithm in _PARTITIONS,
            "among_clustered": algorithm == "segments",
            "cards": "boxes" if algorithm in _BOXES else "shares",
            "evidence": {"segments": "counts", "ris": "subspaces"}.get(algorithm),
        },
    }


def _clusters(clusters: list[Document]) -> list[Document]:
    plain = {"weighted_share": None, "answered_little": False}
    return [each | plain | {"parts": _clusters(each["parts"])} for each in clusters]


def _mixture(model: Arrays, dataset: Outline) -> Arrays:
    """Every variable was nominal, and a last column said whether a row was short.

    Repeated variables were left out, yet counted as answers. They now get a column of no weight.
    """
    columns, starts, logs = model["columns"], model["starts"], model["log_chances"]
    left_out = np.setdiff1d(np.arange(len(dataset.sizes)), columns)
    end, n_added = len(logs) - 2 * len(model["few_answers"]), 2 * len(left_out)
    added = end + np.arange(0, n_added + 1, 2)
    lookups = [
        first + (np.arange(size + 1) > 0)
        for first, size in zip(added, dataset.sizes[left_out], strict=False)
    ]
    positions, starts = np.append(columns, left_out), np.append(starts[: len(columns)], added)
    is_answer = np.repeat(dataset.sizes[positions] != 1, np.diff(starts))
    is_answer[starts[:-1]] = False
    usual = np.split(model["usual"], [len(columns)])
    return {
        **dict.fromkeys(["numeric", "ticks", "families", "regressed"], np.zeros(0, np.int64)),
        **dict.fromkeys(["spikes", "floors"], np.zeros(0)),
        **dict.fromkeys(["knots", "scores", "precision", "slopes"], np.zeros((0, 0))),
        "positions": positions,
        "lookup": np.concatenate([model["slots"], *lookups]),
        "starts": starts,
        "answers": np.flatnonzero(is_answer),
        "few_answers": np.array(model["few_answers"].sum()),
        "usual": np.concatenate([usual[0], added[:-1], usual[1] + n_added]),
        "log_shares": model["log_shares"],
        "parameters": np.insert(logs, [end] * n_added, 0, axis=0),
        "places_unseen": np.array(False),
    }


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
