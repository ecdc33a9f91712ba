"""The clusters of one fit: as an algorithm finds them, with their context, and as stored."""

from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphclust.mining.links import Links
from graphclust.result.clusters import UNCLUSTERED, Cluster
from graphclust.table.basis import Basis
from graphclust.table.options import ReadOptions
from graphclust.table.schema import Attribute, Outline
from graphclust.wording import counted, percent, times

if TYPE_CHECKING:
    import igraph
    import networkx as nx
    from plotly.graph_objects import Figure

MAX_NOTEBOOK_CLUSTERS = 30


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings:
    """What an algorithm itself works out.

    Attributes
    ----------
    clusters : numbered from 0. They may overlap, and need not cover every row.
    links : the k-partite edges, for algorithms that build them.
    model : the plain numeric arrays that labelling new rows needs, beyond the clusters.
    evidence : rows of a small table that shows why this many clusters.
    statistics : the algorithm's own figures, such as ``candidates`` or ``cost``.
    remark : what the user should know; when nothing was found, why, and what to try.
    """

    clusters: tuple[Cluster, ...]
    links: Links | None = field(default=None, repr=False)
    model: dict[str, NDArray[Any]] = field(default_factory=dict, repr=False)
    evidence: tuple[dict[str, Any], ...] = field(default=(), repr=False)
    statistics: dict[str, float] = field(default_factory=dict)
    remark: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Clustering(Findings):
    """Findings with their context: which algorithm, and the schema of the ``n_rows`` it saw."""

    algorithm: str
    params: dict[str, Any]
    n_rows: int
    seconds: float
    schema: tuple[Attribute, ...] = field(repr=False)
    options: ReadOptions = field(repr=False)

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.schema, self.n_rows, self.options)

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        """The columns that were clustered."""
        return self.outline.attributes

    @cached_property
    def labels(self) -> NDArray[np.int64]:
        """Each row's first cluster, or -1."""
        return self._labels_of(self.n_rows)

    def _labels_of(self, n_rows: int) -> NDArray[np.int64]:
        labels = np.full(n_rows, UNCLUSTERED, dtype=np.int64)
        for cluster in reversed(self.clusters):
            labels[cluster.tids] = cluster.number
        return labels

    def share(self, cluster: Cluster) -> float:
        """A cluster's share of the rows, by their weights if they have any."""
        weighted = cluster.weighted_share
        return cluster.support / self.n_rows if weighted is None else weighted

    def summary(self) -> pd.DataFrame:
        """One row a cluster."""
        return pd.DataFrame(
            [
                (each.number, each.support, self.share(each), each.lift, each.description)
                for each in self.clusters
            ],
            columns=["number", "support", "share", "lift", "description"],
        )

    def traits(self) -> pd.DataFrame:
        """One row for each trait of each cluster, with the fields of `Trait`."""
        return pd.DataFrame(
            [
                (each.number, each.support, t.attribute, t.values, t.words, t.share, t.overall)
                for each in self.clusters
                for t in each.traits
            ],
            columns=["cluster", "support", "attribute", "values", "words", "share", "overall"],
        )

    def plot(self) -> "Figure":
        """Each cluster's traits against their share of all rows, as a Plotly figure."""
        from graphclust.output.charts.plots import trait_bars

        return trait_bars(self.traits(), self.remark)

    def to_igraph(self) -> "igraph.Graph":
        """The k-partite graph of values. Without links, clusters are joined to their traits."""
        from graphclust.result.network import cluster_graph

        return cluster_graph(self.attributes, self.links, self.traits(), self.n_rows)

    def to_networkx(self) -> "nx.Graph":
        """`to_igraph`, for NetworkX."""
        from graphclust.result.network import as_networkx

        return as_networkx(self.to_igraph())

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            table = self.summary().to_html(
                index=False,
                max_rows=MAX_NOTEBOOK_CLUSTERS,
                formatters={"share": percent, "lift": times},
            )
        found = f"{counted(len(self.clusters), 'cluster')} in {counted(self.n_rows, 'row')}"
        line = escape(f"{self.algorithm}: {found}. {self.remark}")
        # The classes keep Jupyter from reading "$10 to $20" as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p>{line}</p>{table if self.clusters else ''}</div>"
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Run(Clustering):
    """A stored clustering of some or all of a data set.

    Attributes
    ----------
    created : an ISO 8601 time in UTC.
    basis : the columns and rows that were clustered. ``n_rows`` and all shares are of those rows.
    dataset_rows : the rows of the whole data set, to which ``labels`` and ``tids`` refer.
    """

    id: str
    dataset: str
    created: str
    scores: dict[str, float]
    basis: Basis
    dataset_rows: int

    @cached_property
    def labels(self) -> NDArray[np.int64]:
        """For each row of the data set, its first cluster or -1."""
        return self._labels_of(self.dataset_rows)

    def to_dict(self) -> dict[str, Any]:
        """The run as plain values: what ``--json`` prints."""
        return {
            "dataset": self.dataset,
            "run": self.id,
            "algorithm": self.algorithm,
            "params": self.params,
            "rows": self.n_rows,
            "use": list(self.basis.use),
            "where": {name: list(values) for name, values in self.basis.where.items()},
            "weight": self.basis.weight or None,
            "weight_kind": self.basis.weight_kind or None,
            "scores": self.scores,
            "statistics": self.statistics,
            "evidence": list(self.evidence),
            "remark": self.remark,
            "clusters": [
                {
                    "number": cluster.number,
                    "support": cluster.support,
                    "share": self.share(cluster),
                    "answered_little": cluster.answered_little,
                    "lift": cluster.lift,
                    "values": {name: list(values) for name, values in cluster.values.items()},
                    "description": cluster.description,
                    "traits": [vars(trait) for trait in cluster.traits],
                }
                for cluster in self.clusters
            ],
        }
