"""Plotly figures from plain DataFrames, for notebooks and for the report.

``width`` is the least width in pixels that a figure will be given. It decides how labels are cut.
"""

from graphclust.output.charts.heat_maps import agreement_map, confusion_map, share_map
from graphclust.output.charts.plots import evidence_curve, score_bars, trait_bars
from graphclust.output.charts.value_bands import value_graph

__all__ = [
    "agreement_map",
    "confusion_map",
    "evidence_curve",
    "score_bars",
    "share_map",
    "trait_bars",
    "value_graph",
]
