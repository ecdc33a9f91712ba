"""CLICK: clusters are the dense maximal cliques of the k-partite graph of a table's values.

M. Peters and M. J. Zaki, "CLICK: Clustering Categorical Data using K-partite Maximal Cliques".
This follows the paper's definitions. It does not follow the pruning of its Figures 4 and 8, which
loses clusters.
"""

from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, Context
from functools import partial
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from graphclust.algorithms._box_clusters import BoxDescriber, box_model
from graphclust.algorithms._graph_clusterer import GraphClusterer
from graphclust.algorithms.constraints import FLAG, POSITIVE, SHARE, Constraint, one_of, whole
from graphclust.errors import ParameterError
from graphclust.mining.boxes import box_supports
from graphclust.mining.cliques import search_cliques
from graphclust.mining.density import Density, strong_pairs
from graphclust.mining.graph import k_partite_graph, rows_from_tids
from graphclust.mining.merging import plan_merges
from graphclust.mining.recovery import recover_boxes
from graphclust.mining.vertex_sets import Box, VertexSets
from graphclust.progress import phase
from graphclust.result import Cluster, Findings, Presentation
from graphclust.result.significance import LEAST_LIFT, LEAST_ROWS
from graphclust.table.rows import EncodedTable, Table
from graphclust.wording import counted

_TRY_PATTERNS = "To list the combinations that beat chance, use --algorithm patterns."


@dataclass(eq=False, repr=False)
class CLICK(GraphClusterer):
    """The maximal cliques of values that are dense; exact, and may overlap.

    Parameters
    ----------
    alpha : float, default 3.0
        How many times its expected support a pair of values or a cluster must exceed.
    subspace : bool, default True
        Also find clusters that span only some of the attributes.
    min_support : float, optional
        Merge clusters that share this share of the clustered rows (the paper's minsup).
    expectation : {"uniform", "marginal"}, default "uniform"
        Expect a column's values equally often, or as often as each occurs.
    vertical : bool, default False
        Take supports from the vertices' tids instead of a second scan; the clusters are the same.
    recover : bool, default False
        Greedily trim the cliques that are not dense, to find dense ones inside.
    max_cliques : int, default 200,000
        Stop with an error past this many cliques.

    Attributes
    ----------
    clusters_ : list of Cluster
        Most attributes first, then highest support.
    labels_ : ndarray
        Each row's first cluster, or -1.
    graph_ : igraph.Graph
        Its vertices have attribute, value, support and tids; its edges support and lift.

    Examples
    --------
    >>> CLICK(alpha=1.5).fit([["a", "x"], ["a", "x"], ["b", "y"]]).labels_.tolist()
    [0, 0, -1]
    """

    alpha: float = 3.0
    subspace: bool = True
    min_support: float | None = None
    expectation: str = "uniform"
    vertical: bool = False
    recover: bool = False
    max_cliques: int = 200_000

    constraints: ClassVar[dict[str, Constraint]] = {
        "alpha": POSITIVE,
        "subspace": FLAG,
        "min_support": SHARE.or_none(),
        "expectation": one_of("uniform", "marginal"),
        "vertical": FLAG,
        "recover": FLAG,
        "max_cliques": whole(1),
    }
    presentation = Presentation(cards="boxes")
    _distributes = True

    @property
    def _reads_row_sets(self) -> bool:
        return self.vertical

    def _cluster(self, table: Table) -> Findings:
        if self.vertical and not isinstance(table, EncodedTable):
            raise ParameterError("vertical needs all the rows in one process. Turn it off on Dask.")
        density = Density(table, self.alpha, self.expectation)
        links, highest_lift = strong_pairs(table, density)
        with phase("Building the graph"):
            self._keep_graph(table, links)
            graph = self.graph_ if self.vertical else k_partite_graph(table.attributes, None)
        candidates = search_cliques(
            graph,
            np.column_stack([links.source, links.target]),
            full_space=not self.subspace,
            # Recovery looks inside cliques that hold no row, which the vertical cut drops.
            vertical=self.vertical and not self.recover,
            max_cliques=self.max_cliques,
            remedy="Raise alpha for a sparser graph, or raise max_cliques.",
        )
        with phase("Checking support"):
            supports = self._supports(table, candidates)
            dense = density.is_dense(candidates, supports)
        clusters = self._dense_clusters(table, density, candidates, supports, dense)
        return Findings(
            clusters=tuple(clusters.values()),
            links=links,
            model=box_model(clusters),
            statistics={"edges": len(links), "candidates": len(candidates)},
            remark=self._doubts(table, clusters, dense)
            if clusters
            else self._why_none(table, len(links), highest_lift),
        )

    def _dense_clusters(
        self,
        table: Table,
        density: Density,
        candidates: VertexSets,
        supports: NDArray[np.int64],
        dense: NDArray[np.bool_],
    ) -> dict[Box, Cluster]:
        describer = BoxDescriber(table, density)
        boxes = dict(zip(candidates.where(dense), supports[dense].tolist(), strict=True))
        if self.recover:
            with phase("Recovering"):
                least = 2 if self.subspace else len(table.variables)
                # In the full space trimming drops no attribute, so an empty box stays empty.
                rejected = candidates.where(~dense & (self.subspace | (supports > 0)))
                boxes |= recover_boxes(table, density, rejected, boxes, least)
        with phase("Describing clusters"):
            boxes = describer.in_order(boxes)
            clusters = self._describe(describer, boxes)
        if self.min_support is None or not clusters:
            return clusters
        with phase("Merging"):
            unions = plan_merges(table, density, boxes, self.min_support)
            return self._merged(table, describer, clusters, unions)

    def _merged(
        self,
        table: Table,
        describer: BoxDescriber,
        clusters: dict[Box, Cluster],
        unions: dict[Box, list[Box]],
    ) -> dict[Box, Cluster]:
        parts = {union: tuple(map(clusters.pop, boxes)) for union, boxes in unions.items()}
        supports = dict(
            zip(unions, self._supports(table, VertexSets.of(unions)).tolist(), strict=True)
        )
        clusters |= self._describe(describer, supports)
        order = describer.in_order({box: cluster.support for box, cluster in clusters.items()})
        return {
            box: replace(clusters[box], number=number, parts=parts.get(box, ()))
            for number, box in enumerate(order)
        }

    def _supports(self, table: Table, boxes: VertexSets) -> NDArray[np.int64]:
        if self.vertical:
            return np.fromiter(map(len, rows_from_tids(self.graph_, boxes)), np.int64, len(boxes))
        return table.total(partial(box_supports, boxes=boxes))

    def _describe(self, describer: BoxDescriber, boxes: dict[Box, int]) -> dict[Box, Cluster]:
        graph = self.graph_ if self.vertical else None
        return dict(zip(boxes, describer.clusters(boxes, graph), strict=True))

    def _doubts(self, table: Table, clusters: dict[Box, Cluster], dense: NDArray[np.bool_]) -> str:
        """Where the paper's definitions give less than a reader would take them to."""
        supports = np.array([each.support for each in clusters.values()])
        lifts = Density(table, 1, "marginal").log_lifts(VertexSets.of(clusters), supports)
        doubts = []
        if dense.mean() < 0.5:
            doubts.append(
                f"{(~dense).sum():,} of the {len(dense):,} maximal cliques hold too few rows, and "
                "combinations inside them may be missed."
            )
        if np.median(lifts) <= np.log(LEAST_LIFT):
            doubts.append(
                "Most clusters are hardly commoner than their values' own frequencies predict."
            )
        if np.median(supports) < LEAST_ROWS <= table.n_rows / 100:
            doubts.append(f"Most clusters have under {LEAST_ROWS} rows.")
        return " ".join([*doubts, _TRY_PATTERNS]) if doubts else ""

    def _why_none(self, table: Table, n_edges: int, highest_lift: float) -> str:
        if len(table.variables) < 2:
            return "CLICK links the values of different columns, and the table has only one."
        if highest_lift == 0:
            return "No row has values in two columns, so there is nothing to link."
        if n_edges == 0:
            below = Context(prec=2, rounding=ROUND_DOWN).create_decimal(highest_lift * 0.999)
            return (
                f"No two values occur together more than {self.alpha:g} times as often as "
                f"expected, so the graph has no edge. An alpha of {below:f} or less gives edges."
            )
        edges = f"The graph has {counted(n_edges, 'edge')}"
        if self.subspace:
            return (
                f"{edges}, but no maximal clique is dense. Try recover, or another alpha. "
                f"{_TRY_PATTERNS}"
            )
        return (
            f"{edges}, but no dense clique spans all {len(table.variables):,} columns. "
            "Allow subspace clusters, or lower alpha."
        )
