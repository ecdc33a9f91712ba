"""What every algorithm returns, and what a store gives back."""

from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.errors import InputError
from graphclust.mining.links import Links
from graphclust.table.encoded import Attribute
from graphclust.table.options import ReadOptions
from graphclust.wording import counted, in_words, percent, times

if TYPE_CHECKING:
    import igraph
    import networkx as nx
    from plotly.graph_objects import Figure

UNCLUSTERED = -1
MAX_NOTEBOOK_CLUSTERS = 30


@dataclass(frozen=True)
class Trait:
    """Some values of one column that set a cluster apart. No values means "left blank".

    ``share`` of the cluster's rows have one of them, against ``overall`` of all rows. ``phrase``
    stands for the values where it reads better, as one range does for two adjacent ones.
    """

    attribute: str
    values: tuple[str, ...]
    share: float
    overall: float
    phrase: str = ""

    @property
    def words(self) -> str:
        """The values, without the column's name."""
        return self.phrase or in_words(self.values)


@dataclass(frozen=True)
class Cluster:
    """A group of rows, and the values that describe it.

    Attributes
    ----------
    number : its place in the result, and the label of its rows.
    traits : one for each column that it spans, the most telling first.
    support : how many rows it holds.
    lift : how many times as common its traits are as expected.
    rows : those rows, or None when they stayed on a Dask cluster.
    parts : the clusters that it was merged from.
    formula : an exact description, where a list of traits is not one.
    """

    number: int
    traits: tuple[Trait, ...]
    support: int
    lift: float
    rows: BitMap | None = field(default=None, repr=False)
    parts: tuple["Cluster", ...] = field(default=(), repr=False)
    formula: str = field(default="", repr=False)

    @property
    def values(self) -> dict[str, tuple[str, ...]]:
        return {trait.attribute: trait.values for trait in self.traits if trait.values}

    @property
    def tids(self) -> NDArray[np.int64]:
        """The 0-based positions of its rows."""
        if self.rows is None:
            raise InputError("This cluster's rows stayed on the Dask cluster. Use the labels.")
        return np.asarray(self.rows.to_array(), dtype=np.int64)

    @property
    def description(self) -> str:
        return self.formula or "; ".join(f"{t.attribute}: {t.words}" for t in self.traits)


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
    """Findings with their context: which algorithm, and on what table."""

    algorithm: str
    params: dict[str, Any]
    n_rows: int
    seconds: float
    attributes: tuple[Attribute, ...] = field(repr=False)
    options: ReadOptions = field(repr=False)

    @cached_property
    def labels(self) -> NDArray[np.int64]:
        """Each row's first cluster, or -1."""
        labels = np.full(self.n_rows, UNCLUSTERED, dtype=np.int64)
        for cluster in reversed(self.clusters):
            labels[cluster.tids] = cluster.number
        return labels

    def summary(self) -> pd.DataFrame:
        """One row a cluster."""
        return pd.DataFrame(
            [
                (each.number, each.support, each.support / self.n_rows, each.lift, each.description)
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
        from graphclust.charts import trait_bars

        return trait_bars(self.traits(), self.remark)

    def to_igraph(self) -> "igraph.Graph":
        """The k-partite graph of values. Without links, clusters are joined to their traits."""
        from graphclust.network import cluster_graph

        return cluster_graph(self.attributes, self.links, self.traits(), self.n_rows)

    def to_networkx(self) -> "nx.Graph":
        """`to_igraph`, for NetworkX."""
        from graphclust.network import as_networkx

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
    """A stored clustering. ``created`` is an ISO 8601 time in UTC."""

    id: str
    dataset: str
    created: str
    scores: dict[str, float]

    def to_dict(self) -> dict[str, Any]:
        """The run as plain values: what ``--json`` prints."""
        return {
            "dataset": self.dataset,
            "run": self.id,
            "algorithm": self.algorithm,
            "params": self.params,
            "rows": self.n_rows,
            "scores": self.scores,
            "statistics": self.statistics,
            "evidence": list(self.evidence),
            "remark": self.remark,
            "clusters": [
                {
                    "number": cluster.number,
                    "support": cluster.support,
                    "lift": cluster.lift,
                    "values": {name: list(values) for name, values in cluster.values.items()},
                    "description": cluster.description,
                    "traits": [vars(trait) for trait in cluster.traits],
                }
                for cluster in self.clusters
            ],
        }
