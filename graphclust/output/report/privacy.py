"""The page is made to be passed on, so it keeps back whatever would give a single row away."""

from dataclasses import replace

from graphclust.result import Cluster, Run, Trait
from graphclust.wording import not_ticked

MIN_ROWS = 2
WITHHELD = "(a rare value)"


def shareable_clusters(run: Run, most: int) -> tuple[Cluster, ...]:
    """The first clusters of more than one row, without the values that only one row has."""
    rare = {
        (attribute.name, value)
        for attribute in run.attributes
        for value, support in zip(attribute.values, attribute.supports, strict=True)
        if support < MIN_ROWS
    }

    rarely_ticked = {(name, not_ticked(value)) for name, value in rare}

    def without_rare(trait: Trait) -> Trait:
        if (trait.attribute, trait.phrase) in rarely_ticked:
            return replace(trait, phrase=not_ticked(WITHHELD))
        kept = tuple(value for value in trait.values if (trait.attribute, value) not in rare)
        return (
            trait if kept == trait.values else replace(trait, values=(*kept, WITHHELD), phrase="")
        )

    def shareable(cluster: Cluster) -> Cluster:
        traits = tuple(map(without_rare, cluster.traits))
        return cluster if traits == cluster.traits else replace(cluster, traits=traits, formula="")

    return tuple(map(shareable, [each for each in run.clusters if each.support >= MIN_ROWS][:most]))
