"""Patterns: the closed, frequent cliques of the graph of values that meet significantly often."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from graphclust.algorithms._box_clusters import BoxDescriber, box_model
from graphclust.algorithms._graph_clusterer import GraphClusterer
from graphclust.algorithms.constraints import POSITIVE, SHARE, Constraint
from graphclust.algorithms.patterns.direction import rows_and_directions
from graphclust.algorithms.patterns.links import links_and_implications
from graphclust.algorithms.patterns.ranking import by_worth, following, leading
from graphclust.algorithms.patterns.search import closed_cliques
from graphclust.arrays import Ints
from graphclust.errors import LimitError
from graphclust.explain import by_content
from graphclust.mining.density import Density
from graphclust.mining.vertex_sets import VertexSets, owners_of
from graphclust.progress import phase
from graphclust.result import Cluster, Findings, Presentation
from graphclust.result.clusters import Rule, numbered
from graphclust.result.significance import LEAST_LIFT, LEAST_ROWS
from graphclust.table.limits import MAX_COLUMNS
from graphclust.table.rows import EncodedTable
from graphclust.wording import counted


@dataclass(eq=False, repr=False)
class Patterns(GraphClusterer):
    """The combinations of values that beat chance, most telling first; exact, and may overlap.

    Parameters
    ----------
    alpha : float, default 1.2
        How many times as often as their own shares predict every two values must meet.
    min_share : float, optional
        The share of the rows that a pattern must hold. By default, the lowest that fits.

    Attributes
    ----------
    clusters_ : list of Cluster
        Each next one explains the most that those before it do not.
    labels_ : ndarray
        Each row's first pattern, or -1.
    graph_ : igraph.Graph
        Its vertices have attribute, value, support and tids; its edges support and lift.

    Examples
    --------
    >>> baskets = [{"tea", "scone"}] * 20 + [{"soap"}] * 60
    >>> Patterns().fit(baskets).clusters_[0].values
    {'items': ('scone', 'tea')}
    """

    alpha: float = LEAST_LIFT
    min_share: float | None = None

    constraints: ClassVar[dict[str, Constraint]] = {"alpha": POSITIVE, "min_share": SHARE.or_none()}
    presentation = Presentation(is_ranked=True, cards="patterns")
    _most_options = MAX_COLUMNS

    def _cluster(self, table: EncodedTable) -> Findings:
        density, ranks = Density(table, self.alpha, "marginal"), _ranks(table)
        with phase("Counting pairs"):
            links, implied = links_and_implications(table, density)
        self._keep_graph(table, links)
        asked = LEAST_ROWS
        if self.min_share is not None:
            asked = math.ceil(Fraction(str(self.min_share)) * table.n_rows)
        with phase("Searching for patterns"):
            # Below the cut of a large set, some patterns would be missed. None has a single row.
            cut = self._least_support if self._least_support > 2 else 0
            patterns, supports, floor = closed_cliques(table, links, ranks, max(asked, cut))
        share = _share_of(floor, table.n_rows)
        if self.min_share is not None and floor > asked:
            raise LimitError(
                f"There are too many patterns at min_share={_written(self.min_share)}. "
                f"The lowest that fits is min_share={_written(share)}, or {counted(floor, 'row')}."
            )
        with phase("Ranking patterns"):
            patterns, clusters, n_leading = _ranked(
                table, density, patterns, supports, implied, ranks
            )
        remark = self._remark(len(links), len(clusters), floor, share, is_raised=floor > asked)
        if table.outcome:
            remark += " They are found without the outcome; --algorithm subgroups searches by it."
        return Findings(
            clusters=clusters,
            links=links,
            model=box_model(patterns),
            statistics={
                "edges": len(links),
                "min_rows": floor,
                "min_share": share,
                "leading": n_leading,
            },
            remark=remark,
        )

    def _remark(self, n_links: int, n_found: int, floor: int, share: float, is_raised: bool) -> str:
        if not n_links:
            return (
                f"No two values meet over {self.alpha:g} times as often as their own shares "
                "predict, beyond what chance gives."
            )
        least = f"{counted(floor, 'row')} or more (min_share={_written(share)})"
        found = f"These are all the patterns of {least}." if n_found else f"No pattern has {least}."
        return f"{found} Rarer ones are too many to keep." if is_raised else found


def _ranked(
    table: EncodedTable,
    density: Density,
    patterns: VertexSets,
    supports: Ints,
    implied: Mapping[int, set[int]],
    ranks: Ints,
) -> tuple[VertexSets, tuple[Cluster, ...], int]:
    """The patterns in their order, the same as clusters, and how many were chosen one by one."""
    follows, cores = following(patterns, implied, ranks)
    rows, consequents, confidences = rows_and_directions(table, patterns, supports, follows, ranks)
    order, nats = by_worth(table, patterns, cores, supports, ranks)
    rows = [rows[at] for at in order.tolist()]
    chosen = leading(patterns.take(order), cores.take(order), nats, rows)
    moved = np.append(chosen, np.delete(np.arange(len(order)), chosen)).astype(np.int64)
    order = order[moved]
    patterns, supports = patterns.take(order), supports[order]
    traits, places = BoxDescriber(table, density).traits(patterns)
    consequents = places[patterns.starts[:-1] + consequents[order]]
    clusters = numbered(
        traits=traits,
        support=supports.tolist(),
        lift=density.lifts(patterns, supports),
        rows=[rows[at] for at in moved.tolist()],
        rule=list(map(cache(Rule), consequents.tolist(), confidences[order].tolist())),
    )
    return patterns, clusters, len(chosen)


def _ranks(table: EncodedTable) -> NDArray[np.int64]:
    """Each vertex's place, from the commonest. Ties fall the same way wherever the columns are."""
    places = np.argsort(by_content(table.variables))[owners_of(table)]
    return np.argsort(np.lexsort((places, -table.supports)))


def _share_of(rows: int, n_rows: int) -> float:
    """A short decimal that, as ``min_share``, gives just this floor."""
    scales = (10**digits for digits in range(len(str(n_rows)) + 1))
    shares = (Fraction(rows * scale // n_rows, scale) for scale in scales)
    return float(next(share for share in shares if math.ceil(share * n_rows) == rows))


def _written(share: float) -> str:
    return np.format_float_positional(share, trim="-")
