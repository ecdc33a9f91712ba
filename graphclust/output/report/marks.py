"""Where the marks of the summary's charts lie. Places are percentages of the axis."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphclust.result import Cluster
from graphclust.result.summary import Chart, Row

# Marks that are closer than this would hide each other's numbers, so they take different lanes.
_MARK_WIDTH = 4.5


class Mark(NamedTuple):
    """``cluster`` is None for all rows. Lane 0 is on the axis, and the others lie either side."""

    cluster: Cluster | None
    place: float
    lane: int
    text: str
    base: int


def marks_of(chart: Chart, row: Row, clusters: Sequence[Cluster]) -> list[Mark]:
    """From left to right. ``clusters`` are those of the row's figures, after all rows."""
    (low, high), figures, marks = chart.axis, row.line.figures, list[Mark]()
    for at in np.argsort(figures, kind="stable")[: np.isfinite(figures).sum()]:
        cluster = clusters[at - 1] if at else None
        if cluster and cluster.answered_little:
            continue
        place = round(100 * (figures[at] - low) / (high - low or 1), 1)
        taken = {each.lane for each in marks if each.cluster and place - each.place < _MARK_WIDTH}
        lane = (
            min({*range(-len(taken), len(taken) + 1)} - taken, key=_nearest_first) if cluster else 0
        )
        marks.append(Mark(cluster, place, lane, chart.written(figures[at]), row.question.bases[at]))
    return marks


def _nearest_first(lane: int) -> tuple[int, int]:
    return abs(lane), lane
