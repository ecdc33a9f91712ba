"""What the figures share: colours, type, and users' text made safe for Plotly."""

import html
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from graphclust.wording import shorten

INK, MUTED, RULE, PAPER, BAND = "#1f2933", "#5f6b78", "#dde2e7", "#ffffff", "#f4f6f8"
ACCENT, LIGHT_ACCENT, OPPOSITE = "#14708a", "#63b1c4", "#e3a06b"
FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif"

WIDE = 900
CHARACTER_PIXELS = 6.6
ROW_PIXELS = 24

_MARGIN = 8
_TEMPLATE = {
    "layout": {
        "font": {"family": FONT, "size": 12, "color": INK},
        "paper_bgcolor": PAPER,
        "plot_bgcolor": PAPER,
        "showlegend": False,
        "dragmode": False,
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": INK, "font": {"color": PAPER}, "align": "left"},
        "margin": dict.fromkeys("lrtb", _MARGIN),
        "annotationdefaults": {"showarrow": False, "align": "left"},
        **{
            axis: {"showgrid": False, "zeroline": False, "gridcolor": RULE, "automargin": True}
            for axis in ("xaxis", "yaxis")
        },
    }
}


def figure(traces: Iterable[Any], **layout: Any) -> go.Figure:
    return go.Figure(list(traces), {"template": _TEMPLATE, **layout})


def label(text: str, pixels: float, lines: int = 1) -> str:
    """Text cut and wrapped to fit. Plotly reads tags, entities and $…$, so those are escaped."""
    width = max(int(pixels / CHARACTER_PIXELS), 4)
    room = width * lines
    while len(wrapped := textwrap.wrap(shorten(text, room), width)) > lines:
        room -= 2
    return "<br>".join(html.escape(line, quote=False).replace("$", "&#36;") for line in wrapped)


def tooltip(*paragraphs: str) -> str:
    return "<br>".join(label(paragraph, 280, lines=6) for paragraph in paragraphs)


def heading(text: str, y: float, width: float, lines: int = 1) -> dict[str, Any]:
    """An annotation that starts at the left edge of the plot."""
    bold = f"<b>{label(text, width * 0.92, lines)}</b>"
    return {"text": bold, "xref": "paper", "x": 0, "xanchor": "left", "y": y, "borderpad": 0}


def grouped_rows(
    groups: pd.Series, names: pd.Series, width: int, top: int
) -> tuple[np.ndarray, Mapping[str, Any]]:
    """A place on the y axis for each row, and a layout that leaves a heading above each group.

    Headings span the figure, so a long survey question takes no room from the data.
    """
    starts = groups.ne(groups.shift()).to_numpy()
    places = np.arange(len(groups)) + starts.cumsum()
    left = int(min((names.str.len().max() + 3) * CHARACTER_PIXELS, width * 0.42))
    return places, {
        "height": (int(places[-1]) + 1) * ROW_PIXELS + top + _MARGIN,
        "margin": {"l": left, "t": top, "autoexpand": False},
        "yaxis": {
            "range": [places[-1] + 0.5, -0.5],
            "tickvals": places.tolist(),
            "ticktext": [label(name, left - 2 * _MARGIN) for name in names],
            "ticklabelstandoff": 6,
        },
        "annotations": [
            heading(group, place - 0.9, width) | {"xshift": -left}
            for group, place in zip(groups[starts], places[starts].tolist(), strict=True)
        ],
    }
