"""Runs, comparisons and query results, laid out for a terminal."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from graphclust.cli.terminal import console, print_json, print_table, say, say_beside, tell
from graphclust.wording import (
    ANSWERED_LITTLE,
    NO_VALUES,
    amount,
    counted,
    percent,
    shorten,
    stability_words,
    times,
)

if TYPE_CHECKING:
    import pandas as pd

    from graphclust.result import Cluster, Run, Trait
    from graphclust.result.comparison import Comparison
    from graphclust.table.schema import Attribute

_SCORES = {"purity": "purity", "adjusted_rand": "adjusted Rand", "nmi": "NMI"}
_TRAITS_SHOWN = 5
_TEXT_WIDTH = 120
_MOST_CLASSES = 30
_MOST_MOVES = 20
_SUBSPACES_SHOWN = 5


def print_run(run: "Run", limit: int) -> None:
    """The first clusters in words, then what they cover and why there are this many."""
    found = counted(len(run.clusters), "cluster") if run.clusters else "no clusters"
    say(
        f"{run.dataset}: {found} in {counted(run.n_rows, 'row')} ({run.algorithm}, {run.id})",
        "bold",
    )
    if run.basis:
        say(run.basis_in_words)
    first = run.listed()[: limit or None]
    if first:
        if run.presentation.cards == "boxes":
            say()
            _print_boxes(run, first)
        else:
            say("Each line gives a share of the cluster's rows vs the share of all rows.")
            say()
            _print_groups(run, first)
        if more := len(run.clusters) - len(first):
            say(f"… and {more:,} more. See them with: graphclust show {run.id} --limit 0")
        say()
        say(_scores(run))
    if run.evidence and run.presentation.evidence:
        _EVIDENCE[run.presentation.evidence](run.evidence)
    if run.remark:
        say(run.remark)


def print_cluster(run: "Run", cluster: "Cluster", profile: "pd.DataFrame | None") -> None:
    """One cluster in full."""
    say(_heading(run, cluster), "bold")
    rows = (
        (t.attribute, ", ".join(t.values) or t.words, percent(t.share), percent(t.overall))
        for t in cluster.traits
    )
    print_table(["Column", "Values", "Here", "Overall"], rows)
    if cluster.formula:
        say(cluster.formula)
    if cluster.parts:
        say(f"Merged from {counted(len(cluster.parts), 'cluster')}.")
    if profile is not None:
        _print_answers(profile, [cluster], with_index=True)


def print_profile(run: "Run", profile: "pd.DataFrame", limit: int) -> None:
    """The first clusters side by side, a block for each column."""
    clusters = sorted(run.listed()[: limit or None], key=lambda each: each.number)
    if not clusters:
        say(f"{run.id} has no clusters.")
        return
    for cluster in clusters:
        say(_heading(run, cluster))
    _print_answers(profile, clusters, with_index=False)
    if more := len(run.clusters) - len(clusters):
        say(f"… and {counted(more, 'more cluster')}. Get all with --limit 0, --json or --output.")


def print_moves(sizes: Sequence[dict[str, Any]], aside: bool) -> None:
    """How each cluster's share of new rows differs from its share of the run's."""
    write = tell if aside else say
    largest = sorted(sizes, key=lambda each: -each["before"])[:_MOST_MOVES]
    if largest:
        write("Shares of the rows, in the run and now:")
    for each in sorted(largest, key=lambda each: each["cluster"]):
        change = f"{100 * (each['now'] - each['before']):+z.1f} points"
        name = f": {each['name']}" if each["name"] else ""
        shares = f"{each['before']:7.1%} → {each['now']:6.1%}"
        write(f"{shares} {change:>13}   Cluster {each['cluster']}{name}")
    if more := len(sizes) - len(largest):
        write(f"… and {counted(more, 'smaller cluster')}.")


def _print_answers(
    profile: "pd.DataFrame", clusters: Sequence["Cluster"], with_index: bool
) -> None:
    numbers = [each.number for each in clusters]
    heads = ["all", *(["here", "index"] if with_index else map(str, numbers))]

    def line(cells: Sequence[str], label: str) -> None:
        say_beside("".join(f"{cell:>8}" for cell in cells) + "   ", label)

    def cell(number: float, write: Callable[[float], str], mark: str = " ") -> str:
        return ("" if math.isnan(number) else write(number)) + mark

    for name, question in profile[profile["cluster"].isin(numbers)].groupby("column", sort=False):
        say()
        say(str(name), "bold")
        line([f"{each} " for each in heads], "")
        answers = question.to_dict("records")
        for start in range(0, len(answers), len(numbers)):
            row = answers[start : start + len(numbers)]
            shares = [cell(each["share"], percent, " +-"[each["significant"]]) for each in row]
            index = [cell(row[0]["index"], "{:,.0f}".format)] if with_index else []
            line([cell(row[0]["overall"], percent), *shares, *index], row[0]["value"])
        for field, write in (("mean", amount), ("median", amount), ("base", "{:,}".format)):
            if not all(math.isnan(each[field]) for each in row):
                cells = (cell(each[field], write) for each in row)
                line(["", *cells, *("" for _ in index)], f"({field})")
    say()
    say(
        "Shares are of the base: the rows that answered. "
        "+ is significantly more than in the other rows, and - less."
    )


def print_confusion(matrix: "pd.DataFrame", limit: int) -> None:
    """Each class's rows by cluster, as shares of all rows, in blocks as wide as the terminal."""
    shares = matrix / matrix.to_numpy().sum()
    classes = shares.sum(axis=1).nlargest(_MOST_CLASSES).index
    shown = shares.loc[shares.index.isin(classes)]
    clusters = shown.sum().nlargest(2 * limit or len(shown.columns)).index
    others = shown.drop(columns=clusters)
    shown = shown[sorted(clusters)].rename(columns={-1: "None"})
    if not others.empty:
        shown["Others"] = others.sum(axis=1)
    say()
    say(f"Rows by {matrix.index.name} and first cluster", "bold")
    per_block = max((console().width - 24) // 8, 1)
    for start in range(0, len(shown.columns), per_block):
        block = shown.iloc[:, start : start + per_block]
        rows = ((shorten(name, 22), *(f"{x:.1%}" for x in row)) for name, row in block.iterrows())
        print_table(["", *map(str, block.columns)], rows)
        say()
    if len(classes) < len(shares):
        say(f"These are the {len(classes)} commonest of {len(shares):,} classes.")


def print_comparison(comparison: "Comparison") -> None:
    scores = [name for name in _SCORES if any(name in run.scores for run in comparison.runs)]
    rows = (
        (
            run.algorithm,
            run.id,
            f"{len(run.clusters):,}",
            percent(run.scores["coverage"]),
            f"{run.seconds:.2f}",
            *(f"{run.scores[n]:.2f}" if n in run.scores else "" for n in ("bits_saved", *scores)),
        )
        for run in comparison.runs
    )
    headers = ["algorithm", "run", "clusters", "coverage", "seconds", "bits saved"]
    print_table([*headers, *map(_SCORES.__getitem__, scores)], rows)
    say()
    say("Bits saved a row needs no label: higher is better, and 0 or less explains nothing.")
    if baselines := [
        r.scores["purity_baseline"]
        for r in comparison.runs
        if "purity_baseline" in r.scores and r.scores["coverage"] == 1
    ]:
        say(f"Guessing the commonest label gives a purity of {baselines[0]:.2f}.")
    for run in comparison.runs:
        if not run.clusters:
            say(f"{run.algorithm} found nothing: {run.remark}")
    for name, reason in comparison.failures:
        say(f"{name} failed: {reason}")


def print_contents(datasets: Sequence[dict[str, Any]], runs: Sequence[dict[str, Any]]) -> None:
    def local_time(row: dict[str, Any]) -> str:
        return f"{datetime.fromisoformat(row['created']).astimezone():%Y-%m-%d %H:%M}"

    if not datasets:
        say("There is no data set to list. Start with: graphclust cluster FILE")
        return
    fields = ["rows", "columns", "runs", "records"]
    rows = ([each["name"], *(each[name] for name in fields), local_time(each)] for each in datasets)
    print_table(["data set", *fields, "created"], rows, wrap=False)
    if runs:
        say()
        fields = ["id", "dataset", "algorithm", "clusters"]
        rows = ([*(r[n] for n in fields), percent(r["coverage"]), local_time(r)] for r in runs)
        print_table(["run", "data set", *fields[2:], "coverage", "created"], rows, wrap=False)


def print_frame(frame: "pd.DataFrame", *, as_json: bool, limit: int = 0) -> None:
    if as_json:
        print_json(frame.to_dict("records"))
        return
    shown = frame.head(limit) if limit else frame
    if len(frame.columns):
        print_table(list(frame), shown.to_dict("split")["data"], wrap=False)
    if frame.empty:
        tell("No rows.")
    elif more := len(frame) - len(shown):
        say(f"… and {counted(more, 'more row')}. Get all with --limit 0, --json or --output.")


def _print_boxes(run: "Run", clusters: Sequence["Cluster"]) -> None:
    def words(cluster: "Cluster") -> str:
        name = f'"{cluster.name}": ' if cluster.name else ""
        by_column: dict[str, str] = {}
        # A pattern is its values, where a box's first few stand for the rest.
        most = 2 * _TRAITS_SHOWN if run.presentation.is_ranked else _TRAITS_SHOWN
        for trait in cluster.traits[:most]:
            said = by_column.get(trait.attribute)
            option = shorten(trait.words, _TEXT_WIDTH)
            by_column[trait.attribute] = f"{said} + {option}" if said else _phrase(trait)
        return name + "; ".join([*by_column.values(), *_rest(cluster, most)])

    rows = (
        (c.number, f"{c.support:,}", percent(run.share(c)), times(c.lift), words(c))
        for c in clusters
    )
    print_table(["#", "Rows", "Share", "Lift", "Values, rarest first"], rows)


def _print_groups(run: "Run", clusters: Sequence["Cluster"]) -> None:
    attributes = {each.name: each for each in run.attributes}
    for cluster in clusters:
        if cluster is not clusters[0]:
            say()
        say(_heading(run, cluster), "bold")
        for trait in cluster.traits[:_TRAITS_SHOWN]:
            shares = f"{percent(trait.share):>7} vs {percent(trait.overall):<5} "
            say_beside(shares, _phrase(trait, attributes[trait.attribute]))
        for rest in _rest(cluster, _TRAITS_SHOWN):
            say_beside(" " * len(shares), rest)


def _heading(run: "Run", cluster: "Cluster") -> str:
    weighted = " weighted" if run.basis.weight else ""
    size = f"{counted(cluster.support, 'row')} ({percent(run.share(cluster))}{weighted})"
    name = f' "{cluster.name}"' if cluster.name else ""
    last = ANSWERED_LITTLE.lower() if cluster.answered_little else f"lift {times(cluster.lift)}"
    if cluster.stability is not None:
        last += f", {stability_words(cluster.stability)} ({cluster.stability:.2f})"
    return f"Cluster {cluster.number}{name}: {size}, {last}"


def _phrase(trait: "Trait", attribute: "Attribute | None" = None) -> str:
    """A survey names a set "Question? Select all that apply.", of which the question is enough."""
    name, words = trait.attribute, trait.words
    question, mark, rest = name.partition("?")
    names_option = attribute and any(x in rest and x in words for x in attribute.values)
    if attribute and attribute.is_set and (attribute.has_options or names_option):
        name = question + mark
    name = shorten(name, _TEXT_WIDTH)
    return f"{name}{' ' if name.endswith('?') else ': '}{shorten(words, _TEXT_WIDTH)}"


def _rest(cluster: "Cluster", shown: int) -> list[str]:
    more = len(cluster.traits) - shown
    return [f"and {counted(more, 'more column')}"] if more > 0 else []


def _scores(run: "Run") -> str:
    text = f"The clusters cover {percent(run.scores['coverage'])} of the rows."
    if run.presentation.is_partition and run.scores["coverage"] < 1:
        text += f" {NO_VALUES}"
    if known := [f"{words} {run.scores[n]:.2f}" for n, words in _SCORES.items() if n in run.scores]:
        text += f" Against {run.options.label}: {', '.join(known)}."
    if (baseline := run.scores.get("purity_baseline")) is not None:
        text += f" Guessing gives a purity of {baseline:.2f}."
    return text


def _print_subspaces(evidence: Sequence[dict[str, Any]]) -> None:
    rows = ((times(e["quality"]), e["cores"], ", ".join(e["subspace"])) for e in evidence)
    print_table(["Quality", "Cores", "Best subspaces"], list(rows)[:_SUBSPACES_SHOWN])


def _print_counts(evidence: Sequence[dict[str, Any]]) -> None:
    """Each count and its gain, the one taken in brackets."""
    steps = []
    for row in evidence:
        step = f"{row['segments']}: {row['bits_gained']:.2f}"
        steps.append(f"[{step}]" if row["chosen"] or row.get("given") else step)
    if len(steps) > 1:
        say(f"Bits gained a row, by number of segments:  {'  '.join(steps)}")


_EVIDENCE = {"counts": _print_counts, "subspaces": _print_subspaces}
