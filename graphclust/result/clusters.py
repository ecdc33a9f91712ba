"""A group of rows, and the traits that describe it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import repeat
from statistics import geometric_mean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.errors import RowsOnDaskError
from graphclust.wording import ANSWERED_LITTLE, in_words

UNCLUSTERED = -1


@dataclass(frozen=True)
class Trait:
    """Some values of one column that set a cluster apart. No values means blank, or not ticked.

    Attributes
    ----------
    share, overall : how many of the cluster's rows have one of them, and of the rows that it is
        compared with. Both are of those who were asked, unless it is a blank.
    phrase : stands for the values where it reads better, as one range does for two adjacent ones.
    base : the rows that ``share`` is of. None is all of the cluster's.
    unheld : those of the values that are in the cluster's clique, but in none of its rows.
    """

    attribute: str
    values: tuple[str, ...]
    share: float
    overall: float
    phrase: str = ""
    base: int | None = None
    unheld: tuple[str, ...] = ()

    @property
    def held(self) -> tuple[str, ...]:
        return tuple(each for each in self.values if each not in self.unheld)

    @property
    def words(self) -> str:
        """The values, without the column's name."""
        words = self.phrase or in_words(self.held if self.unheld else self.values)
        return f"{words} (only in its clique: {in_words(self.unheld)})" if self.unheld else words


@dataclass(frozen=True)
class Rule:
    """A pattern's direction: ``confidence`` of the rows with its other traits have this one too.

    ``consequent`` is that trait's place among the cluster's.
    """

    consequent: int
    confidence: float


@dataclass(frozen=True)
class Cluster:
    """A group of rows, and the values that describe it.

    Attributes
    ----------
    number : its place in the result, and the label of its rows.
    traits : one for each variable that it spans, the most telling first.
    support : how many rows it holds.
    lift : for a box of values, its support over the support expected; else `partition_lift`.
    rows : those rows, or None when they stayed on a Dask cluster.
    parts : the clusters that it was merged from.
    formula : an exact description, where a list of traits is not one.
    weighted_share : its share of the weights, if the rows have them.
    answered_little : whether it is the rows that left most questions blank.
    name : what a user has called it.
    stability : its mean Jaccard index over bootstrap refits, once that has been measured.
    outcome, outcome_interval : the rate or mean of the run's outcome, and its 95% interval.
    outcome_rows, cases : how many of its rows have an outcome and, for a rate, are cases.
    share_of_cases : its share of all cases, or of the total of an amount.
    rule : for a pattern, which of its values the others predict best.
    surprise : for a block, the bits by which it beats chance.
    members : for a block, its rows' ids in the order of ``tids``, if the table has ids.
    """

    number: int
    traits: tuple[Trait, ...]
    support: int
    lift: float
    rows: BitMap | None = field(default=None, repr=False)
    parts: tuple["Cluster", ...] = field(default=(), repr=False)
    formula: str = field(default="", repr=False)
    weighted_share: float | None = field(default=None, repr=False)
    answered_little: bool = field(default=False, repr=False)
    name: str | None = field(default=None, repr=False)
    stability: float | None = field(default=None, repr=False)
    outcome: float | None = field(default=None, repr=False)
    outcome_interval: tuple[float, float] | None = field(default=None, repr=False)
    outcome_rows: int = field(default=0, repr=False)
    cases: int | None = field(default=None, repr=False)
    share_of_cases: float | None = field(default=None, repr=False)
    rule: Rule | None = field(default=None, repr=False)
    surprise: float | None = field(default=None, repr=False)
    members: tuple[str, ...] = field(default=(), repr=False)

    @property
    def title(self) -> str:
        return f"Cluster {self.number}" + (f": {self.name}" if self.name else "")

    @property
    def outcome_low(self) -> float | None:
        return self.outcome_interval and self.outcome_interval[0]

    @property
    def outcome_high(self) -> float | None:
        return self.outcome_interval and self.outcome_interval[1]

    @property
    def values(self) -> dict[str, tuple[str, ...]]:
        """By column. Its rows tend to hold one of a column's values, but all of a set's."""
        found: dict[str, tuple[str, ...]] = {}
        for trait in self.traits:
            if trait.values:
                found[trait.attribute] = found.get(trait.attribute, ()) + trait.values
        return found

    def base_of(self, trait: Trait) -> int:
        """How many of its rows a trait's share is of."""
        return self.support if trait.base is None else trait.base

    @property
    def tids(self) -> NDArray[np.int64]:
        """The 0-based positions of its rows."""
        if self.rows is None:
            raise RowsOnDaskError("this cluster")
        return np.asarray(self.rows.to_array(), dtype=np.int64)

    @property
    def description(self) -> str:
        return self.formula or "; ".join(self.lines)

    @property
    def lines(self) -> list[str]:
        """Its traits in words."""
        traits = [f"{t.attribute}: {t.words}" for t in self.traits]
        return [ANSWERED_LITTLE, *traits] if self.answered_little else traits


def numbered(**fields: Sequence[Any]) -> tuple[Cluster, ...]:
    """Clusters numbered from 0, from a list for each field that has no default, and for any other.

    Calling a frozen class sets each of its fields in Python, which for thousands of clusters takes
    longer than finding them. Here the defaults stay on the class.
    """
    clusters = tuple(map(object.__new__, repeat(Cluster, len(fields["support"]))))
    for name, values in {"number": range(len(clusters)), **fields}.items():
        list(map(object.__setattr__, clusters, repeat(name), values))
    return clusters


def partition_lift(traits: Sequence[Trait]) -> float:
    """The lift of a cluster of a partition: the geometric mean of its traits' share / overall."""
    return geometric_mean([t.share / t.overall for t in traits if t.overall] or [1.0])
