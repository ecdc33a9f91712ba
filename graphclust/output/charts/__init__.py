"""Plotly figures from plain DataFrames, for notebooks."""

from graphclust.output.charts.plots import score_bars, trait_bars

__all__ = ["score_bars", "trait_bars"]
