"""What every algorithm returns, and what a store gives back."""

from graphclust.result.clusters import UNCLUSTERED, Cluster, Trait
from graphclust.result.declarations import Presentation
from graphclust.result.runs import Clustering, Findings, Run

__all__ = ["UNCLUSTERED", "Cluster", "Clustering", "Findings", "Presentation", "Run", "Trait"]
