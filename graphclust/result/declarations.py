"""What a result says of the algorithm that made it, so that reading it needs no estimator."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Presentation:
    """What an algorithm's clusters are, and so how they are shown. It is stored with each run.

    Attributes
    ----------
    is_ranked : whether they are numbered in the order in which they are worth reading.
    is_partition : whether every row that has a value is in exactly one.
    among_clustered : whether a cluster is compared with the clustered rows, not with all rows.
    cards : "shares" describes a cluster by values that many of its rows have, each with its share.
        "boxes" describes it by values that all of them have. "patterns" are boxes that have a
        `Rule`. "rules" are boxes of which a row is in the first that it meets. "blocks" lists a
        cluster's rows, and the things that they share.
    evidence : what a row of `Findings.evidence` stands for, if they are to be shown.
        "counts" have ``segments``, ``bits_gained`` and ``chosen``.
        "subspaces" have ``subspace``, ``quality`` and ``cores``.
    """

    is_ranked: bool = False
    is_partition: bool = False
    among_clustered: bool = False
    cards: Literal["shares", "boxes", "patterns", "rules", "blocks"] = "shares"
    evidence: Literal["counts", "subspaces"] | None = None

    @property
    def noun(self) -> str:
        """What one of its clusters is called."""
        return "cluster" if self.cards in ("shares", "boxes") else self.cards.removesuffix("s")

    @property
    def shows_lift(self) -> bool:
        """Patterns, rules and blocks each have a figure that says more."""
        return self.noun == "cluster"

    @property
    def first(self) -> str:
        """What the clusters that are listed first are."""
        return "most telling" if self.is_ranked else "largest"


@dataclass(frozen=True)
class ClassReference:
    """The class of estimator that can label rows from a result. It is looked for, never imported.

    ``module`` is "graphclust" for one of ours. For another, ``digest`` identifies its code. Both
    are empty where an earlier format kept only the name, in lower case.
    """

    name: str
    module: str = "graphclust"
    digest: str = ""
