"""Runs, comparisons and query results, laid out for a terminal."""

import json
import math
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from graphclust.cli.terminal import console, print_json, print_table, say, say_beside, tell
from graphclust.wording import (
    NO_VALUES,
    amount,
    as_typed,
    counted,
    percent,
    shorten,
    times,
)

if TYPE_CHECKING:
    import pandas as pd

    from graphclust.result import Cluster, Run
    from graphclust.result.comparison import Comparison

_SCORES = {"purity": "purity", "adjusted_rand": "adjusted Rand", "nmi": "NMI"}
_CLUSTERS_SHOWN = 10
_MOST_CLASSES = 30
_SUBSPACES_SHOWN = 5
_FIGURES: dict[str, Callable[[float], str]] = {
    "top_two": percent,
    "mean": amount,
    "median": amount,
    "base": "{:,}".format,
}


def print_run(run: "Run", limit: int | None, sort: str | None = None) -> None:
    """The first clusters in words, then what they cover and why there are this many."""
    # These need pandas, which `list` does without.
    from graphclust.cli import cards
    from graphclust.result.sentences import found_words

    if limit is None:
        limit = _CLUSTERS_SHOWN if sort else min(run.n_leading, _CLUSTERS_SHOWN)
    first = run.listed(sort)[: limit or None]
    say(f"{run.dataset}: {found_words(run, len(first), sort)} ({run.algorithm}, {run.id})", "bold")
    if run.basis_in_words:
        say(run.basis_in_words)
    cards.print_overall(run)
    if first:
        cards.print_cards(run, first)
        if more := len(run.clusters) - len(first):
            say(f"… and {more:,} more. See them with: graphclust show {run.id} --limit 0")
            if run.outcome and not sort:
                say("With --sort outcome, those where it is surely highest come first.")
        say()
        if scores := _scores(run):
            say(scores)
    if run.evidence and run.presentation.evidence:
        _EVIDENCE[run.presentation.evidence](run.evidence)
    if run.remark:
        say(run.remark)


def print_cluster(run: "Run", cluster: "Cluster", profile: "pd.DataFrame | None") -> None:
    """One cluster in full."""
    from graphclust.cli import cards
    from graphclust.result.sentences import rule_words

    say(cards.heading(run, cluster), "bold")
    cards.print_outcome(run, cluster)
    if run.presentation.cards == "blocks":
        cards.print_block(run, cluster)
        return
    if cluster.rule:
        say(f"{rule_words(run, cluster)}.")
    if cluster.traits:
        _print_traits(cluster)
    if cluster.formula:
        say(cluster.formula)
    if cluster.parts:
        say(f"Merged from {counted(len(cluster.parts), 'cluster')}.")
    if profile is not None:
        _print_answers(run, profile, [cluster], with_index=True)


def _print_traits(cluster: "Cluster") -> None:
    traits = cluster.traits
    columns = {
        "Column": [each.attribute for each in traits],
        "Values": [", ".join(each.held) or each.words for each in traits],
        "Only in its clique": [", ".join(each.unheld) for each in traits],
        "Here": [percent(each.share) for each in traits],
        "Overall": [percent(each.overall) for each in traits],
        "Base": [f"{cluster.base_of(each):,}" for each in traits],
    }
    filled = {head: cells for head, cells in columns.items() if any(cells)}
    print_table(list(filled), zip(*filled.values(), strict=True))


def print_profile(run: "Run", profile: "pd.DataFrame", limit: int) -> None:
    """The first clusters side by side, a block for each column."""
    from graphclust.cli import cards

    clusters = sorted(run.listed()[: limit or None], key=lambda each: each.number)
    if not clusters:
        say(f"{run.id} has no clusters.")
        return
    for cluster in clusters:
        say(cards.heading(run, cluster))
    _print_answers(run, profile, clusters, with_index=False)
    if more := len(run.clusters) - len(clusters):
        say(f"… and {counted(more, 'more cluster')}. Get all with --limit 0, --json or --output.")


def _print_answers(
    run: "Run", profile: "pd.DataFrame", clusters: Sequence["Cluster"], with_index: bool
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
        # A key has so many values that a dict for each row would take seconds.
        fields = ("value", "overall", "index", "share", "significant")
        by_value = (question[each].to_numpy().reshape(-1, len(numbers)).tolist() for each in fields)
        for values, overalls, indexes, shares, signs in zip(*by_value, strict=True):
            marked = [cell(x, percent, " +-"[sign]) for x, sign in zip(shares, signs, strict=True)]
            index = [cell(indexes[0], "{:,.0f}".format)] if with_index else []
            line([cell(overalls[0], percent), *marked, *index], values[0])
        row = question[-len(numbers) :].to_dict("records")
        for field, write in _FIGURES.items():
            if not math.isnan(overall := row[0][f"overall_{field}"]):
                marks = (" +-"[each.get(f"{field}_significant", 0)] for each in row)
                cells = map(cell, (each[field] for each in row), [write] * len(row), marks)
                label = field.replace("_", " ")
                line([cell(overall, write), *cells, *("" for _ in index)], f"({label})")
    say()
    say(f"{run.figures_in_words} + is significantly more than in the other rows, and - less.")
    if profile["top_two"].notna().any():
        say("Top two is the two highest steps of a scale. In a mean, steps in words count from 1.")


def print_confusion(matrix: "pd.DataFrame", limit: int | None) -> None:
    """Each class's rows by cluster, as shares of all rows, in blocks as wide as the terminal."""
    limit = _CLUSTERS_SHOWN if limit is None else limit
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
    titles = {"outcome_explained": "explained"} | _SCORES
    scores = [name for name in titles if any(name in run.scores for run in comparison.runs)]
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
    print_table([*headers, *map(titles.__getitem__, scores)], rows)
    say()
    say("Bits saved a row needs no label: higher is better, and 0 or less explains nothing.")
    if "outcome_explained" in scores:
        say("Explained is the share of the outcome's variance that lies between the clusters.")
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
        rows = (
            [
                *(r[n] for n in fields),
                percent(r["coverage"]),
                _stability(r),
                local_time(r),
                _basis(r),
            ]
            for r in runs
        )
        heads = ["run", "data set", *fields[2:], "coverage", "least stable", "created", "basis"]
        print_table(heads, rows, wrap=False)


def _stability(run: dict[str, Any]) -> str:
    least = run.get("stability", math.nan)
    return "" if math.isnan(least) else f"{least:.2f}"


def _basis(run: dict[str, Any]) -> str:
    """Its columns, rows, weights and outcome, in the words of their options."""
    basis = json.loads(run["basis"]) if isinstance(run.get("basis"), str) else {}
    basis["where"] = as_typed(basis.get("where", {}))
    basis["weight"] = list(filter(None, [basis.get("weight")]))
    given = (name for name in ("use", "where", "weight", "outcome") if basis.get(name))
    return "; ".join(f"{name} {', '.join(basis[name])}" for name in given) or "all"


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


def _scores(run: "Run") -> str:
    text = f"The {run.presentation.noun}s cover {percent(run.scores['coverage'])} of the rows."
    if run.presentation.cards == "rules":  # The last is everyone else.
        text = ""
    elif run.presentation.is_partition and run.scores["coverage"] < 1:
        text += f" {NO_VALUES}"
    if known := [f"{words} {run.scores[n]:.2f}" for n, words in _SCORES.items() if n in run.scores]:
        text += f" Against {run.options.label}: {', '.join(known)}."
    if (baseline := run.scores.get("purity_baseline")) is not None:
        text += f" Guessing gives a purity of {baseline:.2f}."
    return text.lstrip()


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
