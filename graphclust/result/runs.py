"""The clusters of one fit: as an algorithm finds them, with their context, and as stored."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphclust.errors import ParameterError
from graphclust.messages import Message
from graphclust.mining.links import Links
from graphclust.result.clusters import UNCLUSTERED, Cluster, Rule
from graphclust.result.declarations import ClassReference, Presentation
from graphclust.result.sentences import found_words, rule_words
from graphclust.table.basis import Basis
from graphclust.table.options import ReadOptions
from graphclust.table.schema import Attribute, Outline
from graphclust.wording import amount, counted, listing, percent, quoted, times

if TYPE_CHECKING:
    import igraph
    import networkx as nx
    from plotly.graph_objects import Figure

MAX_NOTEBOOK_CLUSTERS = 30
_OUTCOME_FIELDS = (
    "outcome",
    "outcome_low",
    "outcome_high",
    "outcome_rows",
    "cases",
    "share_of_cases",
)
_ORDERS = ("size", "outcome")


def check_sort(sort: str | None, has_outcome: bool) -> None:
    if sort not in (None, *_ORDERS):
        raise ParameterError(f"--sort must be size or outcome, not {sort!r}.")
    if sort == "outcome" and not has_outcome:
        raise ParameterError("Only a run that was made with --outcome can be sorted by it.")


@dataclass(frozen=True)
class Overall:
    """A run's outcome: what it is called, and its rate or mean in the ``rows`` that have one."""

    words: str
    is_rate: bool
    value: float
    rows: int

    def written(self, value: float) -> str:
        return percent(value) if self.is_rate else amount(value)


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings:
    """What an algorithm itself works out.

    Attributes
    ----------
    clusters : numbered from 0. They may overlap, and need not cover every row.
    links : the k-partite edges, for algorithms that build them.
    model : the plain numeric arrays that labelling new rows needs, beyond the clusters.
    evidence : rows of a small table that shows why these clusters; see `Presentation`.
    statistics : the algorithm's own figures, such as ``candidates`` or ``cost``.
    remark : what the user should know; when nothing was found, why, and what to try.
    """

    clusters: tuple[Cluster, ...]
    links: Links | None = field(default=None, repr=False)
    model: dict[str, NDArray[Any]] = field(default_factory=dict, repr=False)
    evidence: tuple[dict[str, Any], ...] = field(default=(), repr=False)
    statistics: dict[str, float] = field(default_factory=dict)
    remark: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "remark", Message(self.remark))


@dataclass(frozen=True, eq=False, kw_only=True)
class Clustering(Findings):
    """Findings with their context: which algorithm, and the schema of the ``n_rows`` it saw."""

    algorithm: str
    made_by: ClassReference = field(repr=False)
    presentation: Presentation = field(repr=False)
    params: dict[str, Any]
    n_rows: int
    seconds: float
    schema: tuple[Attribute, ...] = field(repr=False)
    options: ReadOptions = field(repr=False)
    outcome: Overall | None = None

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

    def listed(self, sort: str | None = None) -> list[Cluster]:
        """As they are ranked, or else by "size", with those who answered little last.

        By "outcome", the low end of its interval counts, so that a few rows do not lead by luck.
        """
        check_sort(sort, self.outcome is not None)
        if sort == "outcome":
            return sorted(self.clusters, key=lambda c: -(c.outcome_interval or [-math.inf])[0])
        if self.presentation.is_ranked and not sort:
            return list(self.clusters)
        return sorted(self.clusters, key=lambda each: (each.answered_little, -self.share(each)))

    @property
    def n_leading(self) -> int:
        """How many of the first clusters each say something that those before them do not."""
        return int(self.statistics.get("leading") or len(self.clusters))

    def share(self, cluster: Cluster) -> float:
        """A cluster's share of the rows, by their weights if they have any."""
        weighted = cluster.weighted_share
        return cluster.support / self.n_rows if weighted is None else weighted

    def summary(self) -> pd.DataFrame:
        """One row a cluster, with its outcome, name and stability if any has one."""
        optional = (*(_OUTCOME_FIELDS if self.outcome else ()), "surprise", "name", "stability")
        later = {name: [getattr(c, name) for c in self.clusters] for name in optional}
        later["members"] = ["; ".join(each.members) for each in self.clusters]
        later["rule"] = [rule_words(self, each) for each in self.clusters]
        return pd.DataFrame(
            [
                (each.number, each.support, self.share(each), each.lift, each.description)
                for each in self.clusters
            ],
            columns=["number", "support", "share", "lift", "description"],
        ).assign(
            **{name: each for name, each in later.items() if any(x not in (None, "") for x in each)}
        )

    def traits(self) -> pd.DataFrame:
        """One row for each trait of each cluster, with the fields of `Trait`."""
        return pd.DataFrame(
            [
                (
                    *(each.number, each.support, t.attribute, t.values, t.words),
                    *(t.share, t.overall, each.base_of(t), t.unheld),
                )
                for each in self.clusters
                for t in each.traits
            ],
            columns=[
                *("cluster", "support", "attribute", "values", "words", "share", "overall"),
                *("base", "unheld"),
            ],
        )

    def plot(self) -> "Figure":
        """Each cluster's traits against their share of all rows, as a Plotly figure."""
        from graphclust.output.charts.plots import trait_bars

        titles = {each.number: each.title for each in self.clusters}
        return trait_bars(self.traits(), titles, self.remark)

    def to_igraph(self) -> "igraph.Graph":
        """The k-partite graph of values. Without links, clusters are joined to their traits."""
        from graphclust.result.network import cluster_graph

        graph = cluster_graph(self.attributes, self.links, self.traits(), self.n_rows)
        if names := {str(each.number): each.name for each in self.clusters if each.name}:
            numbers = (text.split(", ") for text in graph.vs["clusters"])
            graph.vs["cluster_names"] = [
                ", ".join(filter(None, map(names.get, n))) for n in numbers
            ]
        return graph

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
        found = found_words(self, len(self.clusters))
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

    @property
    def overlaps(self) -> bool:
        """Whether some row is in several clusters."""
        covered = round(self.scores["coverage"] * self.n_rows)
        return sum(each.support for each in self.clusters) > covered

    @property
    def n_compared(self) -> int:
        """How many rows a cluster is compared with: those that an ``overall`` share is among."""
        if not (self.presentation.among_clustered and self.clusters):
            return self.n_rows
        return sum(each.support for each in self.clusters if not each.answered_little)

    @property
    def chosen_rows(self) -> str:
        """The rows that were clustered, in words."""
        return f"the {self.n_rows:,} chosen rows" if self.basis.where else "all rows"

    @property
    def all_rows(self) -> str:
        """The rows that a cluster is compared with, in words."""
        if not any(each.answered_little for each in self.clusters):
            return self.chosen_rows
        rows = "chosen rows" if self.basis.where else "rows"
        return f"the {self.n_compared:,} {rows} that answered most questions"

    @property
    def figures_in_words(self) -> str:
        """What a table's shares are of, and which rows its column "All" means."""
        figures = "Figures are weighted, and" if self.basis.weight else "Figures are"
        everyone = f"all {self.n_compared:,} rows" if self.all_rows == "all rows" else self.all_rows
        return f"{figures} of those who were asked. “All” is {everyone}."

    @property
    def basis_in_words(self) -> str:
        """Which rows, columns and weights, where they are not just the table's."""
        basis, said = self.basis, []
        if basis.where:
            said.append(
                f"{self.n_rows:,} of {counted(self.dataset_rows, 'row')} were clustered: "
                f"those with {listing(basis.conditions, 8)}."
            )
        if basis.use:
            n_others = sum(each.role == "profile" for each in self.schema)
            said.append(
                f"Clustered on {counted(len(self.attributes), 'column')}, "
                f"with {n_others:,} more only profiled."
            )
        if basis.weight:
            said.append(f"Shares are weighted by {quoted(basis.weight)}.")
        return " ".join(said)

    def cluster(self, number: int) -> Cluster:
        if isinstance(number, bool) or number not in range(len(self.clusters)):
            held = counted(len(self.clusters), "cluster")
            raise ParameterError(f"There is no cluster {number!r}: {self.id} has {held}, from 0.")
        return self.clusters[int(number)]

    def to_dict(self, sort: str | None = None) -> dict[str, Any]:
        """The run as plain values: what ``--json`` prints."""
        of_outcome = _OUTCOME_FIELDS if self.outcome else ()
        of_blocks = ("surprise", "members") if self.presentation.cards == "blocks" else ()
        return {
            "dataset": self.dataset,
            "run": self.id,
            "algorithm": self.algorithm,
            "params": self.params,
            "rows": self.n_rows,
            "overall_rows": self.n_compared,
            "use": list(self.basis.use),
            "where": {name: list(values) for name, values in self.basis.where.items()},
            "weight": self.basis.weight or None,
            "weight_kind": self.basis.weight_kind or None,
            "outcome": self.outcome and vars(self.outcome),
            "scores": self.scores,
            "statistics": self.statistics,
            "evidence": list(self.evidence),
            "remark": self.remark,
            "clusters": [
                {
                    "number": cluster.number,
                    "name": cluster.name,
                    **{name: getattr(cluster, name) for name in of_outcome + of_blocks},
                    "stability": cluster.stability,
                    "support": cluster.support,
                    "share": self.share(cluster),
                    "answered_little": cluster.answered_little,
                    "lift": cluster.lift,
                    "values": {name: list(values) for name, values in cluster.values.items()},
                    "description": cluster.description,
                    **({"rule": self._rule_as_dict(cluster, cluster.rule)} if cluster.rule else {}),
                    "traits": [vars(t) | {"base": cluster.base_of(t)} for t in cluster.traits],
                }
                for cluster in (self.listed(sort) if sort else self.clusters)
            ],
        }

    def _rule_as_dict(self, cluster: Cluster, rule: Rule) -> dict[str, Any]:
        then = cluster.traits[rule.consequent]
        return {
            "attribute": then.attribute,
            "value": then.words,
            "confidence": rule.confidence,
            "overall": then.overall,
            "words": rule_words(self, cluster),
        }
