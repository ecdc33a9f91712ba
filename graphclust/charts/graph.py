"""The k-partite graph, with a band for each attribute."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from graphclust.charts.style import ACCENT, BAND, INK, PAPER, WIDE, figure, heading, label, tooltip
from graphclust.wording import counted

_LEAST_SLOT_PIXELS = 60
_LINE_PIXELS = 15
_DOT_PIXELS = 56
_GREY = "#aab4be"


def value_graph(vertices: pd.DataFrame, edges: pd.DataFrame, width: int = WIDE) -> go.Figure:
    """Draw ``vertices`` (band, value, support, clusters) and ``edges`` (source, target).

    The figure's ``meta`` says which dots each cluster has, so that a page can highlight one:
    it colours those dots, and fills the empty trace with the edges among them.
    """
    bands, names = pd.factorize(vertices["band"])
    by_band = vertices.groupby(bands)
    # Bands are staggered, or the edges among a cluster's values would all lie on one line.
    slots, stagger = by_band["value"].transform("size") + 0.6, 0.6 * (bands * 0.618 % 1)
    drawn = max(width, int(_LEAST_SLOT_PIXELS * slots.max()))
    x = ((by_band.cumcount() + 0.5 + stagger) / slots).round(4)
    # The y axis counts pixels from the top.
    headings, n_lines = zip(*(heading(name, width - 12) for name in names), strict=True)
    tops = np.cumsum([0, *(_LINE_PIXELS * np.array(n_lines) + _DOT_PIXELS)]).tolist()
    y = pd.Series(np.array(tops)[bands + 1] - 40, vertices.index)
    sizes = (7 + 13 * np.sqrt(vertices["support"] / vertices["support"].max())).round(1).tolist()
    position = {vertex: at for at, vertex in enumerate(vertices.index)}
    ends = list(zip(edges["source"], edges["target"], strict=True))
    paths = [_path(x[a], y[a], x[b], y[b]) for a, b in ends]

    def lines(paths: list[list[tuple[Any, Any]]], **line: Any) -> go.Scatter:
        return go.Scatter(
            x=[x for path in paths for x, _ in path],
            y=[y for path in paths for _, y in path],
            mode="lines",
            line={"shape": "spline", **line},
            hoverinfo="skip",
        )

    dots = go.Scatter(
        x=x.tolist(),
        y=y.tolist(),
        mode="markers+text",
        marker={"size": sizes, "color": _GREY, "opacity": 1, "line_color": PAPER},
        text=[
            label(value, drawn / n - 4, lines=2)
            for value, n in zip(vertices["value"], slots, strict=True)
        ],
        textposition="bottom center",
        textfont={"size": 11, "color": INK, "shadow": ", ".join([f"0 0 3px {BAND}"] * 4)},
        hovertext=[
            tooltip(band, value, counted(support, "row"))
            for band, value, support in vertices[["band", "value", "support"]].to_numpy()
        ],
        hoverinfo="text",
    )
    stripe = {
        "type": "rect",
        "x0": 0,
        "x1": 1,
        "layer": "below",
        "line_width": 0,
        "fillcolor": BAND,
    }
    return figure(
        [
            lines(
                paths,
                color=f"rgba(120, 134, 148, {min(3 / (len(paths) + 1) ** 0.55, 0.4):.3f})",
                width=1,
            ),
            lines([], color=ACCENT, width=1.5),
            dots,
        ],
        width=drawn,
        height=tops[-1],
        margin=dict.fromkeys("lrtb", 0),
        xaxis={"range": [0, 1], "visible": False},
        yaxis={"range": [tops[-1], 0], "visible": False},
        shapes=[stripe | {"y0": top, "y1": bottom - 3} for top, bottom in pairwise(tops)],
        annotations=[
            each | {"y": top + 3, "yanchor": "top", "xshift": 6, "bgcolor": BAND}
            for each, top in zip(headings, tops, strict=False)
        ],
        meta={
            "clusters": vertices["clusters"].tolist(),
            "edges": [[position[a], position[b]] for a, b in ends],
            "colours": [_GREY, ACCENT],
        },
    )


def _path(x0: float, y0: int, x1: float, y1: int) -> list[tuple[Any, Any]]:
    """Three points and a gap. Long edges bow, or they would hide behind the short ones."""
    middle = (x0 + x1) / 2
    bow = min(abs(y1 - y0) / 12_000, middle / 2, (1 - middle) / 2) * (1 if middle >= 0.5 else -1)
    return [(x0, int(y0)), (round(middle + bow, 4), (y0 + y1) / 2), (x1, int(y1)), (None, None)]
