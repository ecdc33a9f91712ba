"""What the page's script needs in order to search and sort every cluster."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from graphclust.output.report.text import fitted
from graphclust.result import Cluster, Run
from graphclust.result.blocks import member_names
from graphclust.wording import ANYTHING_BUT, with_ranges


class Order(NamedTuple):
    title: str
    numbers: list[int]


def facts_of(run: Run, clusters: Sequence[Cluster]) -> list[tuple[str, str, list[int]]]:
    """Each column and value that describes a cluster, once, and for each the clusters that have it.

    Pass the clusters as they are disclosed, so that the search knows nothing that is withheld.
    """
    holders: dict[tuple[str, str], list[int]] = {}
    for cluster in sorted(clusters, key=lambda each: each.number):
        for fact in dict.fromkeys(_facts(run, cluster)):
            holders.setdefault(fact, []).append(cluster.number)
    return [(fitted(column), fitted(value), of) for (column, value), of in holders.items()]


def _facts(run: Run, cluster: Cluster) -> Iterator[tuple[str, str]]:
    if cluster.name:
        yield "", cluster.name
    if run.presentation.cards == "blocks":
        yield from (("members", name) for name in member_names(cluster))
    for trait in cluster.traits:
        words = [trait.phrase] if trait.phrase else with_ranges(trait.held) or [trait.words]
        # Such a phrase names the values that the cluster does not have.
        for value in (*trait.values, *(w for w in words if not w.startswith(ANYTHING_BUT))):
            yield trait.attribute, value


def orders_of(run: Run, clusters: Sequence[Cluster]) -> dict[str, Order]:
    """The ways to sort the cards, of which the first is the run's own."""
    shown, orders = run.presentation, {}
    numbers = {each.number for each in clusters}

    def add(name: str, title: str, ordered: Sequence[Cluster]) -> None:
        orders[name] = Order(title, [each.number for each in ordered if each.number in numbers])

    def highest(figure: Callable[[Cluster], float]) -> list[Cluster]:
        return sorted(clusters, key=figure, reverse=True)

    if shown.is_ranked:
        add("cluster", "In their order" if shown.noun == "rule" else "Most telling first", clusters)
    add("size", "Largest first", run.listed("size"))
    if run.outcome:
        # A rate that is withheld must not be told by its place.
        rated = {each.number for each in clusters if each.outcome is not None}
        ranked = [each for each in run.listed("outcome") if each.number in rated]
        others = [each for each in clusters if each.number not in rated]
        add("outcome", "Surely highest outcome first", ranked + others)
    if shown.shows_lift:
        add("lift", "Highest lift first", highest(lambda each: each.lift))
    if shown.noun == "pattern":
        add(
            "confidence", "Surest rule first", highest(lambda c: c.rule.confidence if c.rule else 0)
        )
    if any(each.stability is not None for each in clusters):
        add("stability", "Most stable first", highest(lambda each: each.stability or 0))
    if not shown.is_ranked:
        add("cluster", "By number", run.clusters)
    return orders
