"""Several counts side by side, and how each cluster splits into the next."""

import pandas as pd

from graphclust.cli.terminal import print_json, print_table, say, say_beside
from graphclust.result import Cluster, Run
from graphclust.result.comparison import Comparison
from graphclust.wording import percent, shorten, stability_words

_FIGURES = {"bits_gained": "bits gained", "entropy": "entropy", "adjusted_rand": "adjusted Rand"}
# A few rows always stray, so a cluster is said to come only from those that give it this share.
_MIN_SOURCE_SHARE = 0.1
_TRAITS_SHOWN = 3
_TRAIT_WIDTH = 60


def print_counts(comparison: Comparison, *, as_json: bool) -> None:
    summary, splits = comparison.summary(), comparison.splits()
    rows = summary.to_dict("records")
    if as_json:
        own = (splits[splits["clusters"] == row["clusters"]].iloc[:, 1:] for row in rows)
        print_json([r | {"splits": s.to_dict("records")} for r, s in zip(rows, own, strict=True)])
        return
    first, figures = comparison.runs[0], [name for name in _FIGURES if name in summary]
    say(f"{comparison.dataset}: {first.n_rows:,} rows at {len(rows)} counts", "bold")
    if first.basis_in_words:
        say(first.basis_in_words)
    print_table(
        ["count", "run", *map(_FIGURES.__getitem__, figures), "least stable", "sizes"],
        (
            [
                row["clusters"],
                row["run"],
                *(f"{row[name]:.2f}" for name in figures),
                f"{row['least_stability'] or 0:.2f}",
                " ".join(map(percent, row["sizes"])),
            ]
            for row in rows
        ),
    )
    for run, coarser in zip(comparison.runs, (0, *summary["clusters"]), strict=False):
        say()
        say(f"{len(run.clusters)} clusters ({run.id})", "bold")
        step = splits[splits["clusters"] == coarser]
        for cluster in run.clusters:
            _print_cluster(run, cluster, step[step["to"] == cluster.number])
    say()
    say(
        "A cluster keeps its number from count to count. The first figure is its size, and the "
        "second its stability: from 0.75 up it is found again in other samples. Take the finest "
        "count whose clusters are stable and of use, and see it with: graphclust show RUN"
    )
    for remark in _remarks(comparison):
        say(remark)


def _print_cluster(run: Run, cluster: Cluster, sources: pd.DataFrame) -> None:
    shares = (sources.set_index("from")["rows"] / cluster.support).sort_values(ascending=False)
    came = [f"{percent(x)} from {at}" for at, x in shares.items() if x >= _MIN_SOURCE_SHARE]
    stability = cluster.stability or 0
    said = f"{percent(run.share(cluster)):>4}  {stability:.2f} {stability_words(stability)}"
    say_beside(f"{cluster.number:>3} ", f"{said}{'; ' if came else ''}{', '.join(came)}")
    traits = (shorten(line, _TRAIT_WIDTH) for line in cluster.lines[:_TRAITS_SHOWN])
    say_beside(" " * 10, "; ".join(traits))


def _remarks(comparison: Comparison) -> list[str]:
    """Each sentence once, and with its counts if it is not said of all."""
    counts: dict[str, list[str]] = {}
    for run in comparison.runs:
        for sentence in filter(None, run.remark.removesuffix(".").split(". ")):
            counts.setdefault(sentence, []).append(str(len(run.clusters)))
    return [
        f"{sentence}." if len(own) == len(comparison.runs) else f"At {', '.join(own)}: {sentence}."
        for sentence, own in counts.items()
    ]
