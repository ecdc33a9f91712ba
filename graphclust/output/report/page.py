"""Fills the templates, and writes them as one file with its styles and scripts."""

import base64
import json
import re
import secrets
import zlib
from importlib.resources import files
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from graphclust import __version__
from graphclust.output.files import FilePath
from graphclust.output.report.answers import cells_of
from graphclust.output.report.excerpts import MAX_CLUSTERS, MAX_LISTED, MAX_MARKS
from graphclust.output.report.flow import flow_of
from graphclust.output.report.marks import marks_of
from graphclust.output.report.section import RunSection
from graphclust.output.report.text import escaped, isolated, own, with_quotes
from graphclust.progress import phase
from graphclust.result import Run
from graphclust.result.blocks import holders_words, member_names
from graphclust.result.comparison import Comparison
from graphclust.result.metrics import adjusted_rand_between
from graphclust.result.sentences import found_words, outcome_details, row_noun, rule_words
from graphclust.stores.queries import named_queries
from graphclust.table.rows import EncodedTable
from graphclust.wording import (
    NO_VALUES,
    SCORE_TITLES,
    counted,
    percent,
    shorten,
    stability_words,
    times,
    with_ranges,
)

SUFFIXES = (".html", ".htm")
_FILTERS = (
    counted,
    isolated,
    own,
    percent,
    shorten,
    stability_words,
    times,
    with_quotes,
    with_ranges,
)
_FUNCTIONS = (
    cells_of,
    marks_of,
    holders_words,
    member_names,
    found_words,
    outcome_details,
    row_noun,
)


def write_report(run: Run, table: EncodedTable | None, path: FilePath) -> None:
    """Write a run's page. ``table`` is None when the rows stayed on a Dask cluster."""
    section = RunSection(run, table)
    section.disclosure.announce()
    title = f"{run.presentation.noun.capitalize()}s in"
    _write(
        "single.html",
        path,
        title=title,
        dataset=run.dataset,
        section=section,
        names_blocks=bool(section.drawings),
    )


def write_comparison_report(
    comparison: Comparison, table: EncodedTable | None, path: FilePath
) -> None:
    """Write the runs side by side, and then each run's own page."""
    runs, are_counts = comparison.runs, comparison.is_of_counts and bool(comparison.runs)
    names = [counted(len(run.clusters), "cluster") if are_counts else run.algorithm for run in runs]
    sections = {n: RunSection(run, table) for n, run in zip(_distinct(names), runs, strict=True)}
    # Blocks name what other runs withhold, so each of the two kinds has its notice.
    for each in {s.disclosure.names_blocks: s for s in reversed(sections.values())}.values():
        each.disclosure.announce()
    _write(
        "counts.html" if are_counts else "comparison.html",
        path,
        title="Numbers of clusters in" if are_counts else "Algorithms compared on",
        dataset=comparison.dataset,
        sections=sections,
        names_blocks=any(each.drawings for each in sections.values()),
        failures=[(name, _without_details(reason)) for name, reason in comparison.failures],
        has_findings=any(map(_beats_chance, runs)),
        **(_of_counts if are_counts else _of_algorithms)(comparison, sections),
    )


def _of_counts(comparison: Comparison, sections: dict[str, RunSection]) -> dict[str, Any]:
    splits = comparison.splits()
    steps = [splits[splits["clusters"] == len(run.clusters)] for run in comparison.runs[:-1]]
    return {
        "counts": comparison.summary().to_dict("records"),
        "levels": flow_of([each.clusters for each in sections.values()], steps),
    }


def _of_algorithms(comparison: Comparison, sections: dict[str, RunSection]) -> dict[str, Any]:
    runs, summary, own = comparison.runs, comparison.summary(), sections.values()
    has_agreement = len(runs) > 1 and all(each.table is not None for each in own)
    return {
        "best": {s: round(float(summary[s].max()), 2) for s in SCORE_TITLES if s in summary},
        "baseline": next((s.baseline for s in own if s.n_covered == s.run.n_rows), None),
        "agreement": _agreement(runs, list(sections)).to_dict() if has_agreement else None,
    }


def _write(template: str, path: FilePath, **context: Any) -> None:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {each.__name__: each for each in _FILTERS}
    environment.globals |= {each.__name__: each for each in _FUNCTIONS} | {
        "score_titles": SCORE_TITLES,
        "no_values": NO_VALUES,
        "most_listed": MAX_LISTED,
        "most_marks": MAX_MARKS,
        "most_printed": MAX_CLUSTERS,
        "packed": _packed,
        "joined": _joined,
        "cypher": _cypher,
        "rule_words": lambda run, cluster: Markup(rule_words(run, cluster, escaped)),
    }
    with phase("Drawing the report"):
        page = environment.get_template(template).render(
            **context, nonce=secrets.token_hex(), version=__version__
        )
    Path(path).write_text(page, "utf-8", errors="replace")


def _joined(folder: str) -> Markup:
    """The style sheets or the scripts, in the order of their names."""
    parts = sorted((files(__package__) / "templates" / folder).iterdir(), key=str)
    return Markup("\n".join(each.read_text("utf-8") for each in parts))


def _packed(data: Any) -> str:
    """JSON that a browser can inflate. Thousands of cards shrink to a fifteenth."""
    return base64.b64encode(
        zlib.compress(json.dumps(data, separators=(",", ":")).encode())
    ).decode()


def _cypher(name: str, run: Run) -> str:
    """A named query, without comments, for one run. The page fills in ``$cluster``."""
    return re.sub(r"(?m)^//.*\n", "", named_queries()[name].text).replace("$run", repr(run.id))


def _beats_chance(run: Run) -> bool:
    """Patterns, rules and blocks are each tested. Other clusters must explain the rows."""
    is_tested = run.presentation.noun != "cluster"
    return bool(run.clusters) and (is_tested or round(run.scores.get("bits_saved", 0), 2) > 0)


def _distinct(names: list[str]) -> list[str]:
    """Numbered where one comes twice."""
    found = pd.Series(names, dtype=str)
    turns = (found.groupby(found).cumcount() + 1).astype(str)
    return found.mask(found.duplicated(keep=False), found + " " + turns).tolist()


def _agreement(runs: tuple[Run, ...], names: list[str]) -> pd.DataFrame:
    agreement = pd.DataFrame(1.0, names, names)
    for one, other in combinations(range(len(runs)), 2):
        score = adjusted_rand_between(runs[one].labels, runs[other].labels)
        agreement.iloc[one, other] = agreement.iloc[other, one] = score
    return agreement


def _without_details(reason: str) -> str:
    """An unexpected error is given as ``Name(…)``, and may quote a path or a row."""
    return re.sub(r"(?s)^(\w+)\(.*\)$", r"It stopped with an unexpected \1.", reason)
