"""The k-partite graph, with a band for each attribute. The y axis counts pixels from the top."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from graphclust.output.charts.style import (
    ACCENT,
    BAND,
    INK,
    PAPER,
    WIDE,
    figure,
    heading,
    label,
    tooltip,
)
from graphclust.wording import counted

_LEAST_SLOT_PIXELS = 60
_HEADING_LINE_PIXELS = 15
_ABOVE_DOTS, _BELOW_DOTS = 16, 40
_STAGGER = 0.6
_GREY = "#aab4be"


def value_graph(vertices: pd.DataFrame, edges: pd.DataFrame, width: int = WIDE) -> go.Figure:
    """Draw ``vertices`` (band, value, support, clusters) and ``edges`` (source, target).

    The figure's ``meta`` says which dots each cluster has, so that a page can highlight one:
    it colours those dots, and fills the empty trace with the edges among them.
    """
    bands, names = pd.factorize(vertices["band"])
    headings, n_lines = zip(*(heading(name, width - 12) for name in names), strict=True)
    heights = _HEADING_LINE_PIXELS * np.array(n_lines) + _ABOVE_DOTS + _BELOW_DOTS
    tops = np.cumsum([0, *heights])

    by_band = vertices.groupby(bands)
    slots = by_band["value"].transform("size").to_numpy() + _STAGGER
    drawn = max(width, int(_LEAST_SLOT_PIXELS * slots.max()))
    # Each band is shifted differently, or the edges of a cluster would all lie on one line.
    x = (by_band.cumcount().to_numpy() + 0.5 + _STAGGER * (bands * 0.618 % 1)) / slots
    points = np.column_stack([x.round(4), tops[bands + 1] - _BELOW_DOTS])
    ends = np.column_stack([vertices.index.get_indexer(edges[end]) for end in ("source", "target")])

    stripe = {"x0": 0, "x1": 1, "layer": "below", "line_width": 0, "fillcolor": BAND}
    return figure(
        [
            _lines(points[ends], _GREY, opacity=min(5 / (len(ends) + 1) ** 0.5, 0.7)),
            _lines(points[ends[:0]], ACCENT, opacity=1),
            _dots(vertices, points, drawn / slots),
        ],
        width=drawn,
        height=tops[-1],
        margin=dict.fromkeys("lrtb", 0),
        xaxis={"range": [0, 1], "visible": False},
        yaxis={"range": [tops[-1], 0], "visible": False},
        shapes=[stripe | {"y0": top, "y1": bottom - 3} for top, bottom in pairwise(tops)],
        annotations=[
            each | {"y": top + 3, "yanchor": "top", "xshift": 6, "bgcolor": BAND}
            for each, top in zip(headings, tops[:-1], strict=True)
        ],
        meta={
            "clusters": vertices["clusters"].tolist(),
            "edges": ends.tolist(),
            "colours": [_GREY, ACCENT],
        },
    )


def _dots(vertices: pd.DataFrame, points: np.ndarray, rooms: np.ndarray) -> go.Scatter:
    sizes = 7 + 13 * np.sqrt(vertices["support"] / vertices["support"].max())
    return go.Scatter(
        x=points[:, 0].tolist(),
        y=points[:, 1].tolist(),
        mode="markers+text",
        marker={"size": sizes.round(1).tolist(), "color": _GREY, "opacity": 1, "line_color": PAPER},
        text=[label(*each, lines=2) for each in zip(vertices["value"], rooms, strict=True)],
        textposition="bottom center",
        textfont={"size": 11, "color": INK, "shadow": ", ".join([f"0 0 3px {BAND}"] * 4)},
        hovertext=[
            tooltip(band, value, counted(support, "row"))
            for band, value, support in vertices[["band", "value", "support"]].to_numpy()
        ],
        hoverinfo="text",
    )


def _lines(pairs: np.ndarray, colour: str, opacity: float) -> go.Scatter:
    path = [point for start, end in pairs.tolist() for point in _curve(*start, *end)]
    return go.Scatter(
        x=[x for x, _ in path],
        y=[y for _, y in path],
        mode="lines",
        line={"shape": "spline", "color": colour, "width": 1.3},
        opacity=opacity,
        hoverinfo="skip",
    )


def _curve(x0: float, y0: float, x1: float, y1: float) -> list[tuple[Any, Any]]:
    """Three points and a gap. Long edges bow, or they would hide behind the short ones."""
    middle = (x0 + x1) / 2
    bow = min(abs(y1 - y0) / 12_000, middle / 2, (1 - middle) / 2) * (1 if middle >= 0.5 else -1)
    return [(x0, y0), (round(middle + bow, 4), (y0 + y1) / 2), (x1, y1), (None, None)]
