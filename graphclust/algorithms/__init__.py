"""The estimators. `registry` lists them, and imports each when it is first asked for."""

from graphclust.algorithms.base import Clusterer
from graphclust.algorithms.registry import ALGORITHMS, MAIN_METHODS, algorithm_named

__all__ = ["ALGORITHMS", "MAIN_METHODS", "Clusterer", "algorithm_named"]
