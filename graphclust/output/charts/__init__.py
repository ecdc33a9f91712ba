"""Plotly figures from plain DataFrames, for notebooks.

``width`` is the least width in pixels that a figure will be given. It decides how labels are cut.
"""

from graphclust.output.charts.plots import score_bars, trait_bars

__all__ = ["score_bars", "trait_bars"]
