"""What CLICK and Patterns share: their clusters are cliques of a graph of values."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from graphclust.algorithms._box_clusters import boxes_of, label_by_boxes
from graphclust.algorithms.base import Clusterer
from graphclust.arrays import Ints
from graphclust.mining.graph import k_partite_graph, label_with_rows
from graphclust.mining.links import Links
from graphclust.scoring import Plain, decisions
from graphclust.table.rows import EncodedTable, Table

if TYPE_CHECKING:
    import igraph


class GraphClusterer(Clusterer):
    """An estimator whose model is a `box_model`, and whose `_cluster` calls `_keep_graph`."""

    _takes_keys = True

    @cached_property
    def graph_(self) -> "igraph.Graph":
        """The k-partite graph. Its tids take much of a fit's time, so it is made on first use."""
        attributes, links, features = self._unbuilt
        graph = k_partite_graph(attributes, links)
        if features:
            label_with_rows(graph, features)
        del self._unbuilt
        return graph

    def _keep_graph(self, table: Table, links: Links) -> None:
        """Keep what `graph_` is made from, in place of an earlier fit's."""
        vars(self).pop("graph_", None)
        features = table.features if isinstance(table, EncodedTable) else ()
        self._unbuilt = table.attributes, links, features

    def _counted_columns(self) -> list[str]:
        return self._described_columns()

    def _decision(self, absent: Collection[str]) -> Plain:
        return decisions.of_boxes(boxes_of(self.result_.model), self.result_.outline)

    def _label(self, table: EncodedTable) -> Ints:
        return label_by_boxes(table, self.result_.model)
