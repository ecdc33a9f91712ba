"""The estimators. Listing one here also puts it on the command line, in lower case.

Each is imported when it is first asked for, from the module with its name in lower case.
"""

from importlib import import_module
from typing import Any

from graphclust.algorithms.base import Clusterer as Clusterer
from graphclust.errors import ParameterError
from graphclust.wording import suggest

ESTIMATORS = (
    "CACTUS",
    "CLICK",
    "CLIQUE",
    "COOLCAT",
    "FINDIT",
    "Genetic",
    "KModes",
    "MAFIA",
    "ORCLUS",
    "Patterns",
    "PROCLUS",
    "RIS",
    "ROCK",
    "Segments",
    "STIRR",
)
_MAIN_METHODS = ("click", "patterns", "segments")
ALGORITHMS = {name.lower(): name for name in ESTIMATORS}


def algorithm_named(name: str) -> type[Clusterer]:
    """Look up an estimator by its name on the command line."""
    if name.lower() not in ALGORITHMS:
        raise ParameterError(f"There is no algorithm {name!r}. {suggest(name, ALGORITHMS)}")
    home = __name__ if name.lower() in _MAIN_METHODS else f"{__name__}.baselines"
    return getattr(import_module(f"{home}.{name.lower()}"), ALGORITHMS[name.lower()])


def __getattr__(name: str) -> Any:
    if name not in ESTIMATORS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return algorithm_named(name)
