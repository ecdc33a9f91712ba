"""What the figures share: colours, type, and users' text made safe for Plotly."""

import html
import textwrap
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import plotly.graph_objects as go

from graphclust.wording import shorten

INK, RULE, PAPER = "#1f2933", "#dde2e7", "#ffffff"
ACCENT, LIGHT_ACCENT = "#14708a", "#63b1c4"
FONT = "-apple-system, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif"

# The pixels that a figure is taken to have, which decide how labels are cut.
WIDTH = 900
CHARACTER_PIXELS = 6.6

_MARGIN = 8
_ROW_PIXELS, _WRAPPED_ROW_PIXELS = 24, 32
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
            axis: {"showgrid": False, "zeroline": False, "ticks": "", "gridcolor": RULE}
            for axis in ("xaxis", "yaxis")
        },
    }
}


def figure(traces: Iterable[Any], **layout: Any) -> go.Figure:
    return go.Figure(list(traces), {"template": _TEMPLATE, **layout})


def label(text: str, pixels: float, lines: int = 1) -> str:
    """Text cut and wrapped to fit, with what Plotly would read escaped: tags, $…$ and %{…}."""
    width = max(int(pixels / CHARACTER_PIXELS), 4)
    room = width * lines
    while len(wrapped := textwrap.wrap(shorten(text, room), width)) > lines:
        room -= 2
    escaped = (html.escape(line, quote=False) for line in wrapped)
    return "<br>".join(escaped).replace("$", "&#36;").replace("%{", "&#37;{")


def tooltip(*paragraphs: str) -> str:
    return "<br>".join(label(paragraph, 280, lines=6) for paragraph in paragraphs)


def _heading(text: str) -> tuple[dict[str, Any], int]:
    """An annotation at the left edge of the plot, and how many lines it takes."""
    bold = f"<b>{label(text, WIDTH * 0.95, lines=3)}</b>"
    annotation = {"text": bold, "xref": "paper", "x": 0, "xanchor": "left", "borderpad": 0}
    return annotation, bold.count("<br>") + 1


def grouped_rows(
    groups: Sequence[str], names: Sequence[str], top: int
) -> tuple[list[int], dict[str, Any]]:
    """A place on the y axis for each row, and a layout with a heading above each group.

    Headings span the figure, so a long survey question takes no room from the data.
    """
    left = int(min((max(map(len, names)) + 3) * CHARACTER_PIXELS, WIDTH * 0.42))
    places: list[int] = []
    headings, free = [], 0
    for group, members in groupby(groups):
        annotation, lines = _heading(group)
        first = free + min(lines, 2)  # three lines of text fit in two rows
        free = first + len(list(members))
        places += range(first, free)
        position = {"y": first - 0.55, "yanchor": "bottom", "xshift": -left, "bgcolor": PAPER}
        headings.append(annotation | position)
    ticks = [label(name, left - _MARGIN, lines=2) for name in names]
    row = _WRAPPED_ROW_PIXELS if any("<br>" in tick for tick in ticks) else _ROW_PIXELS
    return places, {
        "height": free * row + top + _MARGIN,
        "margin": {"l": left, "t": top},
        "yaxis": {
            "range": [free - 0.5, -0.5],
            "tickvals": places,
            "ticktext": ticks,
            "ticklabelstandoff": 6,
        },
        "annotations": headings,
    }
