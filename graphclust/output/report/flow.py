"""The flow diagram of counts: a level for each, and ribbons for the rows between two levels.

Places and widths are percentages of the drawing's width.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphclust.result import Cluster

# The share of the width that is left for the gaps in a level.
_GAPS = 8


class Bar(NamedTuple):
    cluster: Cluster
    left: float
    width: float


class Ribbon(NamedTuple):
    source: Cluster
    target: Cluster
    rows: int
    path: str


class Level(NamedTuple):
    """``ribbons`` come down to its bars from those of the level before."""

    bars: list[Bar]
    ribbons: list[Ribbon]


def flow_of(clusters: Sequence[Sequence[Cluster]], splits: Sequence[pd.DataFrame]) -> list[Level]:
    """Each count's clusters, and the ``from``, ``to`` and ``rows`` between it and the next."""
    scale = (100 - _GAPS) / max(1, *(sum(c.support for c in own) for own in clusters))
    levels = [Level(_bars(clusters[0], scale), [])]
    for own, moves in zip(clusters[1:], splits, strict=True):
        above = {bar.cluster.number: bar for bar in levels[-1].bars}
        moves = moves[moves["from"].isin(above) & moves["to"].isin([c.number for c in own])]
        # A cluster lies under the middle of its sources, so that few ribbons cross.
        middles = moves["from"].map({n: bar.left + bar.width / 2 for n, bar in above.items()})
        pulls = (middles * moves["rows"]).groupby(moves["to"]).sum()
        places = np.argsort([pulls.get(c.number, np.inf) / c.support for c in own], kind="stable")
        bars = _bars([own[at] for at in places], scale)
        below = {bar.cluster.number: bar for bar in bars}
        ends = [(above[a], below[b], n) for a, b, n in moves[["from", "to", "rows"]].to_numpy(int)]
        levels.append(Level(bars, _ribbons(ends, scale)))
    return levels


def _bars(clusters: Sequence[Cluster], scale: float) -> list[Bar]:
    widths = np.array([scale * each.support for each in clusters])
    lefts = np.cumsum(widths) - widths + np.linspace(0, 100 - widths.sum(), len(widths))
    return list(map(Bar, clusters, lefts.round(2), widths.round(2)))


def _ribbons(ends: list[tuple[Bar, Bar, int]], scale: float) -> list[Ribbon]:
    """At either end, ribbons lie side by side in the order of their other ends."""
    ribbons, tops, bottoms = [], dict[int, float](), dict[int, float]()
    for source, target, rows in sorted(ends, key=lambda each: (each[0].left, each[1].left)):
        a = tops.get(source.cluster.number, source.left)
        b = bottoms.get(target.cluster.number, target.left)
        c, d = b + scale * rows, a + scale * rows
        tops[source.cluster.number], bottoms[target.cluster.number] = d, c
        down = f"M{a:.2f} 0C{a:.2f} 50 {b:.2f} 50 {b:.2f} 100"
        up = f"L{c:.2f} 100C{c:.2f} 50 {d:.2f} 50 {d:.2f} 0Z"
        ribbons.append(Ribbon(source.cluster, target.cluster, rows, down + up))
    return ribbons
