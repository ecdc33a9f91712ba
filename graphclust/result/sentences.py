"""What the terminal, the report and the store say of a run in the same words.

``own`` wraps a user's text, for a page that must escape it.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from graphclust.result.clusters import Cluster
from graphclust.wording import counted, percent

if TYPE_CHECKING:
    from graphclust.result.runs import Clustering, Overall

Own = Callable[[str], str]

_COUNTED_ONCE = re.compile(r"Counted once: (.*?)(?= Clusters follow run-|$)")
# Thousands of rules have few different shares.
_percent = lru_cache(10_000)(percent)


def row_noun(result: "Clustering") -> str:
    """A row that is nothing but one set of items is a basket."""
    attributes = result.attributes
    are_baskets = len(attributes) == 1 and attributes[0].name == "items" and attributes[0].is_set
    return "basket" if are_baskets and result.presentation.cards != "blocks" else "row"


def found_words(result: "Clustering", n_shown: int, sort: str | None = None) -> str:
    """How many clusters there are. Of patterns, which may be thousands, how many are shown."""
    noun, rows = result.presentation.noun, counted(result.n_rows, row_noun(result))
    n_found = len(result.clusters)
    if noun == "pattern" and n_shown < n_found:
        some = "the {} pattern" if n_shown == 1 else f"the {n_shown} {{}} patterns"
        best = {None: "most telling", "size": "commonest", "outcome": "highest-outcome"}[sort]
        return f"{some.format(best)} in {rows}"
    if noun == "rule" and n_found:
        n_found = sum(bool(each.traits) for each in result.clusters)  # but everyone else
    return f"{counted(n_found, noun) if n_found else f'no {noun}s'} in {rows}"


def rule_words(result: "Clustering", cluster: Cluster, own: Own = str) -> str:
    """As in "29% of baskets with flour also have sugar, against 3% of all". Empty without one."""
    if not (rule := cluster.rule):
        return ""
    is_one_column = len(result.attributes) == 1
    names = [own(t.words if is_one_column else f"{t.attribute}={t.words}") for t in cluster.traits]
    then, overall = names.pop(rule.consequent), cluster.traits[rule.consequent].overall
    return (
        f"{_percent(rule.confidence)} of {row_noun(result)}s with {' + '.join(names)} also have "
        f"{then}, against {_percent(overall)} of all"
    )


def interval_words(overall: "Overall", cluster: Cluster) -> str:
    return " to ".join(map(overall.written, cluster.outcome_interval or ()))


def outcome_details(overall: "Overall", cluster: Cluster) -> str:
    """Its interval, and how much of the outcome it holds."""
    said = [f"95% CI {interval_words(overall, cluster)}"] if cluster.outcome_interval else []
    if cluster.cases is not None:
        # A rate that allows for a search, or for weights, is not just the one count over the other.
        is_plain = percent(cluster.cases / cluster.outcome_rows) == percent(cluster.outcome or 0)
        seen = f"{cluster.cases:,} of {counted(cluster.outcome_rows, 'row')}"
        said.append(seen if is_plain else f"adjusted from {seen}")
    if cluster.share_of_cases is not None:
        whole = "all cases" if overall.is_rate else "the total"
        said.append(f"{percent(cluster.share_of_cases)} of {whole}")
    return "; ".join(said)


def overall_words(result: "Clustering", all_rows: str, own: Own = str) -> str:
    """The outcome in all rows, and how many have none. Empty without one."""
    if not (overall := result.outcome):
        return ""
    name, value = own(overall.words), overall.written(overall.value)
    said = f"{name} holds for {value} of" if overall.is_rate else f"{name} averages {value} in"
    if not (n_without := result.n_rows - overall.rows):
        return f"{said} {all_rows}."
    return f"{said} {all_rows}, leaving out {n_without:,} where it is blank."


def sentences_of(remark: str) -> list[str]:
    return re.split(r"(?<=\.) ", remark)


def parted_remark(remark: str) -> tuple[str, str]:
    """Its caveats, and the list of what was counted once."""
    parts = _COUNTED_ONCE.split(remark, maxsplit=1)
    return " ".join(parts[::2]).strip(), "".join(parts[1:2])
