"""The page is made to be passed on, so it keeps back whatever would give a single row away."""

from dataclasses import replace

from graphclust.result import Cluster, Run, Trait
from graphclust.wording import not_ticked, quoted

# The rows that must share a value, or a cluster, for it to be named.
MIN_ROWS = 2
# The rows that must answer a question for their shares to be shown, and for their mean or range.
MIN_ROWS_FOR_SHARES = 5
MIN_ROWS_FOR_NUMBERS = 10
WITHHELD = "(a rare value)"
_RANGE_WITHHELD = "(a range of few rows)"


def shareable_clusters(run: Run, most: int) -> tuple[Cluster, ...]:
    """The first clusters of more than one row, without the values that only one row has."""
    rare = _rare_values(run)
    rarely_ticked = {(name, not_ticked(value)) for name, value in rare}
    values = {each.name: set(each.values) for each in run.attributes}

    def without_rare(trait: Trait, support: int) -> Trait:
        if (trait.attribute, trait.phrase) in rarely_ticked:
            return replace(trait, phrase=not_ticked(WITHHELD))
        # The numeric algorithms make ranges of their own, from the ends of a cluster's rows.
        is_own_range = not values[trait.attribute].issuperset(trait.values)
        if is_own_range and round(trait.share * support) < MIN_ROWS_FOR_NUMBERS:
            return replace(trait, values=(_RANGE_WITHHELD,), phrase="")
        kept = tuple(value for value in trait.values if (trait.attribute, value) not in rare)
        return (
            trait if kept == trait.values else replace(trait, values=(*kept, WITHHELD), phrase="")
        )

    def shareable(cluster: Cluster) -> Cluster:
        traits = tuple(without_rare(trait, cluster.support) for trait in cluster.traits)
        return cluster if traits == cluster.traits else replace(cluster, traits=traits, formula="")

    return tuple(map(shareable, [each for each in run.listed() if each.support >= MIN_ROWS][:most]))


def shareable_remark(run: Run) -> str:
    remark = run.remark
    for _, value in _rare_values(run) if "'" in remark or '"' in remark else ():
        remark = remark.replace(quoted(value), WITHHELD)
    return remark


def shareable_basis(run: Run, supports: dict[tuple[str, str], int]) -> str:
    """``supports`` are the rows of the whole data set that hold each value."""
    rare = {value for (_, value), rows in supports.items() if rows < MIN_ROWS}
    where = {
        key: tuple(WITHHELD if value in rare else value for value in values)
        for key, values in run.basis.where.items()
    }
    return replace(run, basis=replace(run.basis, where=where)).basis_in_words


def _rare_values(run: Run) -> set[tuple[str, str]]:
    return {
        (attribute.name, value)
        for attribute in run.attributes
        for value, support in zip(attribute.values, attribute.supports, strict=True)
        if support < MIN_ROWS
    }
