"""The estimators. Importing one here also puts it on the command line, in lower case."""

from graphclust.algorithms.base import Clusterer as Clusterer
from graphclust.algorithms.cactus import CACTUS as CACTUS
from graphclust.algorithms.click import CLICK as CLICK
from graphclust.algorithms.clique import CLIQUE as CLIQUE
from graphclust.algorithms.coolcat import COOLCAT as COOLCAT
from graphclust.algorithms.findit import FINDIT as FINDIT
from graphclust.algorithms.kmodes import KModes as KModes
from graphclust.algorithms.patterns import Patterns as Patterns
from graphclust.algorithms.proclus import PROCLUS as PROCLUS
from graphclust.algorithms.rock import ROCK as ROCK
from graphclust.algorithms.segments import Segments as Segments
from graphclust.algorithms.stirr import STIRR as STIRR
from graphclust.errors import ParameterError
from graphclust.wording import suggest

ALGORITHMS: dict[str, type[Clusterer]] = {
    name.lower(): value
    for name, value in globals().items()
    if isinstance(value, type) and issubclass(value, Clusterer) and value is not Clusterer
}


def algorithm_named(name: str) -> type[Clusterer]:
    """Look up an estimator by its name on the command line."""
    if name.lower() not in ALGORITHMS:
        raise ParameterError(f"There is no algorithm {name!r}. {suggest(name, ALGORITHMS)}")
    return ALGORITHMS[name.lower()]
