"""The k-partite graph, with a band for each column. Places are percentages of the drawing."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphclust.output.report.excerpts import drawn_part
from graphclust.result import Run

# How far down its band a dot lies. The style sheet has the same figure.
_DOT_HEIGHT = 0.44
# Each band is shifted by up to this much of a slot, or a cluster's edges would lie on one line.
_STAGGER = 0.6


class Dot(NamedTuple):
    value: str
    support: int
    clusters: list[int]
    left: float
    width: float
    pixels: float


class Drawing(NamedTuple):
    """An edge is its SVG path, and the clusters that have both of its ends."""

    bands: list[tuple[str, list[Dot]]]
    edges: list[tuple[str, list[int]]]
    n_edges: int


def drawing_of(run: Run, may_name: Mapping[str, Collection[str]]) -> Drawing | None:
    vertices, edges, n_edges = drawn_part(run, may_name)
    if edges.empty:
        return None
    bands, names = pd.factorize(vertices["band"])
    by_band = vertices.groupby(bands)
    # Multiples of the golden ratio give neighbouring bands very different shifts.
    shifts = _STAGGER * (bands * 0.618 % 1)
    width = 100 / (by_band["value"].transform("size") + _STAGGER)
    vertices = vertices.assign(
        left=((by_band.cumcount() + shifts) * width).round(2),
        width=width.round(2),
        pixels=(7 + 13 * np.sqrt(vertices["support"] / vertices["support"].max())).round(1),
        y=100 * (bands + _DOT_HEIGHT) / len(names),
    )
    ends = vertices.assign(x=vertices["left"] + width / 2)[["x", "y", "clusters"]].T.to_dict("list")
    dots = [
        (name, [Dot(*each) for each in vertices.loc[bands == band, list(Dot._fields)].to_numpy()])
        for band, name in enumerate(names)
    ]
    curves = []
    for source, target in zip(edges["source"], edges["target"], strict=True):
        (x0, y0, ours), (x1, y1, theirs) = ends[source], ends[target]
        curves.append((_curve(len(names), x0, y0, x1, y1), sorted({*ours} & {*theirs})))
    return Drawing(dots, curves, n_edges)


def _curve(n_bands: int, x0: float, y0: float, x1: float, y1: float) -> str:
    """Long edges bow, or they would hide behind the short ones. Within a set's band they arch."""
    middle = (x0 + x1) / 2
    height = (y0 + y1) / 2 - (y0 == y1) * min(25 + abs(x1 - x0), 80) / n_bands
    bow = min(abs(y1 - y0) / 5, middle, 100 - middle) * (1 if middle >= 50 else -1)
    return f"M{x0:.2f} {y0:.2f}Q{middle + bow:.2f} {height:.2f} {x1:.2f} {y1:.2f}"
