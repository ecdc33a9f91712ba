"""Grids of numbers: clusters by value, clusters by label, and runs by run."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from graphclust.output.charts.style import (
    BAND,
    INK,
    LIGHT_ACCENT,
    OPPOSITE,
    WIDE,
    figure,
    grouped_rows,
    label,
    tooltip,
)
from graphclust.wording import percent

_LEAST_CELL, _WIDEST_CELL = 38, 160


def share_map(shares: pd.DataFrame, overall: pd.Series, width: int = WIDE) -> go.Figure:
    """Shares by (attribute, value) and cluster, coloured by their distance from ``overall``.

    A share that is not known is NaN, and its cell is left empty.
    """
    attributes, values = zip(*shares.index, strict=True)
    places, layout = grouped_rows(attributes, values, width, top=44)
    cells = np.column_stack([overall, shares])
    text = [["" if np.isnan(share) else percent(share) for share in row] for row in cells]
    groups = ["all rows", *(f"cluster {number}" for number in shares.columns)]
    hover = [
        [
            f"{name}<br>{share or 'An unknown share'} of {group}"
            for share, group in zip(row, groups, strict=True)
        ]
        for name, row in zip((tooltip(*key) for key in shares.index), text, strict=True)
    ]

    def with_gaps(rows: Any, gap: str | None) -> list[list[Any]]:
        by_place = dict(zip(places, rows, strict=True))
        return [by_place.get(place, [gap] * len(groups)) for place in range(places[-1] + 1)]

    excess = np.nan_to_num(cells - cells[:, :1]).round(3)
    heat = _cells(
        z=with_gaps(excess.tolist(), None),
        text=with_gaps(text, ""),
        hovertext=with_gaps(hover, ""),
        colorscale=[OPPOSITE, BAND, LIGHT_ACCENT],
        zmin=-(reach := max(np.abs(excess).max(), 0.1)),
        zmax=reach,
    )
    return _grid(heat, ["All", *shares.columns], "Cluster", width, **layout)


def confusion_map(counts: pd.DataFrame, width: int = WIDE) -> go.Figure:
    """Rows by label value and cluster, coloured by their share of the cluster."""
    shares = (counts / counts.sum()).fillna(0).to_numpy()
    heat = _cells(
        z=shares.round(3).tolist(),
        text=counts.map("{:,}".format).to_numpy().tolist(),
        hovertext=[
            [tooltip(value, f"{percent(share)} of this column") for share in row]
            for value, row in zip(counts.index, shares, strict=True)
        ],
    )
    return _matrix(heat, counts, "Cluster", width)


def agreement_map(agreement: pd.DataFrame, width: int = WIDE) -> go.Figure:
    """A score from 0 to 1 for each pair of runs."""
    heat = _cells(
        z=agreement.to_numpy().tolist(),
        text=agreement.map("{:z.2f}".format).to_numpy().tolist(),
        hoverinfo="skip",
    )
    return _matrix(heat, agreement, "", width)


def _cells(**own: Any) -> go.Heatmap:
    usual = {
        "colorscale": [BAND, LIGHT_ACCENT],
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "texttemplate": "%{text}",
        "textfont": {"size": 12, "color": INK},
        "hoverinfo": "text",
        "hoverongaps": False,
    }
    return go.Heatmap(usual | own)


def _matrix(heat: go.Heatmap, frame: pd.DataFrame, title: str, width: int) -> go.Figure:
    left, top = int(min(width * 0.4, 24 + 7 * max(map(len, frame.index)))), 44 if title else 24
    rows = {
        "autorange": "reversed",
        "tickvals": list(range(len(frame))),
        "ticktext": [label(name, left - 12, lines=2) for name in frame.index],
        "ticklabelstandoff": 6,
    }
    margin = {"l": left, "t": top}
    height = 36 * len(frame) + top + 8
    return _grid(heat, list(frame.columns), title, width, yaxis=rows, margin=margin, height=height)


def _grid(heat: go.Heatmap, columns: list[Any], title: str, width: int, **layout: Any) -> go.Figure:
    """Put the columns' names on top. Too many to fit make the figure wider than ``width``."""
    names = [str(name) for name in columns]
    longest = max(len(text) for row in [names, *heat.text] for text in row)
    least, left = max(_LEAST_CELL, 7 * longest + 8), layout["margin"]["l"] + 8
    cell = max(least, min((width - left) // len(names), _WIDEST_CELL))
    axis = {
        "side": "top",
        "title": {"text": title, "font_size": 12, "standoff": 4},
        "tickvals": list(range(len(names))),
        "ticktext": [label(name, cell) for name in names],
        "tickangle": 0,
    }
    layout["margin"]["r"] = max(width - left - cell * len(names), 0) + 8
    drawn = max(width, left + cell * len(names))
    return figure([heat], xaxis=axis, width=drawn, meta={"columns": names}, **layout)
