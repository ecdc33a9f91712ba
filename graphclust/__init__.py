"""Find and explain clusters in categorical tables, and keep them in a graph database."""

from importlib import import_module
from typing import Any

from graphclust.errors import GraphClustError as GraphClustError

__version__ = "0.2.0"

# Names load on first use, so that `graphclust list` does not wait for Numba.
_HOMES = {
    "open_store": "workspace",
    "read_table": "reading.tables",
    "ReadOptions": "table.options",
    "maximal_cliques": "mining.cliques",
    "Cluster": "result",
    "Clustering": "result",
    "Run": "result",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES or name[0].isupper():
        home = import_module(f"graphclust.{_HOMES.get(name, 'algorithms')}")
        if hasattr(home, name):
            return getattr(home, name)
    raise AttributeError(f"module 'graphclust' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES, *import_module("graphclust.algorithms").ESTIMATORS})
