"""Bars for notebooks: a cluster's traits, and the runs' scores."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from graphclust.output.charts.style import (
    ACCENT,
    INK,
    LIGHT_ACCENT,
    WIDTH,
    figure,
    grouped_rows,
    label,
    tooltip,
)
from graphclust.wording import SCORE_TITLES, counted, percent, shorten

MAX_PLOTTED_CLUSTERS = 12
MAX_PLOTTED_TRAITS = 6


def trait_bars(traits: pd.DataFrame, titles: Mapping[int, str], remark: str) -> go.Figure:
    """A bar for each row of `Clustering.traits`, with a mark at its share of all rows."""
    if traits.empty:
        return _message(f"No clusters. {remark}")
    numbers = traits["cluster"].unique()
    shown = traits[traits["cluster"].isin(numbers[:MAX_PLOTTED_CLUSTERS])]
    shown = shown.groupby("cluster").head(MAX_PLOTTED_TRAITS)
    rows = shown.to_dict("records")
    groups = [f"{titles[row['cluster']]} · {counted(row['support'], 'row')}" for row in rows]
    names = [f"{shorten(row['attribute'], 60)}: {row['words']}" for row in rows]
    places, layout = grouped_rows(groups, names, top=64)
    hover = {
        "hoverinfo": "text",
        "hovertext": [
            tooltip(
                row["attribute"],
                row["words"],
                f"{percent(row['share'])} of the cluster, {percent(row['overall'])} of all rows",
            )
            for row in rows
        ],
    }
    bars = go.Bar(
        x=shown["share"], y=places, orientation="h", width=0.6, marker_color=LIGHT_ACCENT, **hover
    )
    tick = {"symbol": "line-ns", "size": 12, "line": {"width": 2, "color": INK}}
    marks = go.Scatter(x=shown["overall"], y=places, mode="markers", marker=tick, **hover)
    title = "Share of the cluster’s rows (bar) and of all rows (mark)"
    if len(shown) < len(traits):
        title += (
            f"<br>{len(shown):,} of {counted(len(traits), 'trait')}, from the first "
            f"{shown['cluster'].nunique()} of {counted(len(numbers), 'cluster')}"
        )
    axis = {"range": [0, 1.02], "tickformat": ".0%", "side": "top", "showgrid": True}
    return figure([bars, marks], xaxis=axis | {"title": {"text": title, "font_size": 12}}, **layout)


def score_bars(summary: pd.DataFrame) -> go.Figure:
    """A group of bars for each score in `Comparison.summary`, each on a scale of its own."""
    scores = summary.reindex(columns=["algorithm", *SCORE_TITLES]).melt("algorithm")
    scores = scores.dropna().round(2)
    if scores.empty:
        return _message("No runs.")
    best = scores.groupby("variable")["value"].transform("max")
    titles = scores["variable"].map(SCORE_TITLES)
    places, layout = grouped_rows(list(titles), list(scores["algorithm"]), top=0)
    bars = go.Bar(
        x=scores["value"].clip(lower=0) / best.clip(lower=1),
        y=places,
        orientation="h",
        width=0.6,
        marker_color=[ACCENT if is_best else LIGHT_ACCENT for is_best in scores["value"] == best],
        text=[f"{value:.2f}" for value in scores["value"]],
        textposition="outside",
        constraintext="none",
        hoverinfo="skip",
    )
    return figure([bars], xaxis={"range": [0, 1.2], "visible": False}, **layout)


def _message(text: str) -> go.Figure:
    title = {"text": label(text, WIDTH * 0.8, lines=4), "font_size": 13, "y": 0.7}
    return figure([], title=title, height=120, xaxis_visible=False, yaxis_visible=False)
