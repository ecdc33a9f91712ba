"""Find and explain clusters in categorical tables, and keep them in a graph database.

Start with ``Segments().fit(frame)``, or with `open_store` to keep and query what is found.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from graphclust.errors import (
    GraphClustError,
    InputError,
    LimitError,
    ParameterError,
    QueryError,
    RowsOnDaskError,
    StoreError,
)

__version__ = "0.3.0"

__all__ = [  # noqa: RUF022
    "Segments", "Patterns", "Subgroups", "Blocks", "CLICK",
    "KModes", "COOLCAT", "ROCK", "STIRR", "Genetic", "CACTUS",
    "CLIQUE", "MAFIA", "PROCLUS", "ORCLUS", "FINDIT", "RIS",
    "open_store", "Workspace", "read_table", "ReadOptions", "maximal_cliques",
    "Cluster", "Trait", "Clustering", "Run", "Comparison",
    "Clusterer", "Findings", "Presentation",
    "GraphClustError", "InputError", "LimitError", "ParameterError",
    "StoreError", "QueryError", "RowsOnDaskError",
]  # fmt: skip

# Names load on first use, so that `graphclust list` does not wait for Numba. The rest of `__all__`
# are estimators.
_HOMES = {
    "workspace": ("open_store", "Workspace"),
    "sources": ("read_table",),
    "table.options": ("ReadOptions",),
    "mining.cliques": ("maximal_cliques",),
    "result": ("Cluster", "Trait", "Clustering", "Run", "Findings", "Presentation"),
    "result.comparison": ("Comparison",),
    "algorithms": ("Clusterer",),
}

if TYPE_CHECKING:
    from graphclust.algorithms import Clusterer
    from graphclust.algorithms.baselines.cactus import CACTUS
    from graphclust.algorithms.baselines.clique import CLIQUE
    from graphclust.algorithms.baselines.coolcat import COOLCAT
    from graphclust.algorithms.baselines.findit import FINDIT
    from graphclust.algorithms.baselines.genetic import Genetic
    from graphclust.algorithms.baselines.kmodes import KModes
    from graphclust.algorithms.baselines.mafia import MAFIA
    from graphclust.algorithms.baselines.orclus import ORCLUS
    from graphclust.algorithms.baselines.proclus import PROCLUS
    from graphclust.algorithms.baselines.ris import RIS
    from graphclust.algorithms.baselines.rock import ROCK
    from graphclust.algorithms.baselines.stirr import STIRR
    from graphclust.algorithms.blocks import Blocks
    from graphclust.algorithms.click import CLICK
    from graphclust.algorithms.patterns import Patterns
    from graphclust.algorithms.segments import Segments
    from graphclust.algorithms.subgroups import Subgroups
    from graphclust.mining.cliques import maximal_cliques
    from graphclust.result import Cluster, Clustering, Findings, Presentation, Run, Trait
    from graphclust.result.comparison import Comparison
    from graphclust.sources import read_table
    from graphclust.table.options import ReadOptions
    from graphclust.workspace import Workspace, open_store
else:  # A type checker that saw this function would accept any name.

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'graphclust' has no attribute {name!r}")
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"graphclust.{home}"), name)
        return import_module("graphclust.algorithms").algorithm_named(name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
