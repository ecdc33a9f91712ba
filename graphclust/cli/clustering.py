"""The commands that run algorithms."""

import inspect
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import graphclust
from graphclust.cli import changes, display, options, terminal
from graphclust.cli.questions import under_headings
from graphclust.errors import ParameterError
from graphclust.wording import counted, suggest

if TYPE_CHECKING:
    from graphclust.algorithms import Clusterer

# The parameters that have an option of their own.
_FLAGS = {
    "n_clusters": "--clusters",
    "alpha": "--alpha",
    "subspace": "--full-space",
    "min_support": "--min-support",
    "vertical": "--vertical",
}


@options.passing_on(options.CLUSTERING)
def cluster(
    source: options.Source = None,
    *,
    algorithm: Annotated[
        str | None, Option(metavar="NAME", help="Default: segments, or subgroups with --outcome.")
    ] = None,
    clusters: options.Clusters = None,
    alpha: Annotated[
        float | None,
        Option(
            help="How many times its expectation a cluster must exceed. Alone, it selects CLICK."
        ),
    ] = None,
    full_space: Annotated[
        bool, Option("--full-space", help="CLICK: only clusters that span every column.")
    ] = False,
    min_support: Annotated[
        float | None, Option(help="CLICK: merge clusters that share this share of rows.")
    ] = None,
    vertical: Annotated[
        bool, Option("--vertical", help="CLICK: take supports from the vertices' rows.")
    ] = False,
    params: options.Params = None,
    limit: options.ClusterLimit = None,
    sort: options.Sort = None,
    as_json: options.AsJson = False,
    store: options.Store = None,
    keywords: dict[str, Any],
) -> None:
    """Find, store and describe a table's clusters.

    Most files need no option: graphclust cluster survey.csv
    """
    from graphclust.result.runs import check_sort

    check_sort(sort, "outcome" in keywords)
    flags = {
        "n_clusters": clusters,
        "alpha": alpha,
        "subspace": False if full_space else None,
        "min_support": min_support,
        "vertical": vertical or None,
    }
    estimator = _estimator(algorithm, options.named_values(params, flags), "outcome" in keywords)
    with options.store_to_fill(store) as workspace:
        run = workspace.cluster(source=source, estimator=estimator, **keywords)
    if as_json:
        terminal.print_json(run.to_dict(sort))
    else:
        display.print_run(run, limit, sort)
    _tell_written(keywords)


@options.passing_on(options.FITTING)
def compare(
    source: options.Source = None,
    *,
    algorithm: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Repeatable, or with commas. Default: all that fit the table."),
    ] = None,
    clusters: Annotated[
        str | None,
        Option(
            "--clusters",
            "-k",
            metavar="N[-M]",
            help="A range, such as 3-7, compares counts. Default: the number that segments finds.",
        ),
    ] = None,
    params: Annotated[
        list[str] | None,
        Option("--param", metavar="ALGORITHM.NAME=VALUE", help="Set a parameter. Repeatable."),
    ] = None,
    as_json: options.AsJson = False,
    store: options.Store = None,
    keywords: dict[str, Any],
) -> None:
    """Put several counts of segments, or several algorithms, side by side."""
    names = [each.strip() for given in algorithm or () for each in given.split(",")]
    values, counts = options.named_values(params), _counts(clusters)
    with options.store_to_fill(store) as workspace:
        comparison = workspace.compare(
            source=source, algorithms=names, n_clusters=counts, params=values, **keywords
        )
    if comparison.is_of_counts:
        from graphclust.cli.counts import print_counts

        print_counts(comparison, as_json=as_json)
    elif as_json:
        failures = [{"algorithm": each, "error": why} for each, why in comparison.failures]
        terminal.print_json(comparison.summary().to_dict("records") + failures)
    else:
        display.print_comparison(comparison)
    _tell_written(keywords)
    if not comparison.runs:
        raise Exit(1)


@options.passing_on(options.REMEDIES | options.FILE_FORMAT)
def predict(
    run: options.Run,
    file: Annotated[str, Argument(help="The new rows, with the same column names.")],
    *,
    output: options.Output = None,
    overwrite: options.Overwrite = False,
    scores: options.Scores = False,
    limit: options.Limit = 20,
    as_json: options.AsJson = False,
    store: options.Store = None,
    keywords: dict[str, Any],
) -> None:
    """Label new rows from a stored run. -1 is no cluster."""
    with graphclust.open_store(store, create=False) as workspace:
        found = workspace.run(run)
        rows = workspace.label_rows(
            found, file, scores=scores, output=output, overwrite=overwrite, **keywords
        )
    _tell_written({"output": output})
    if as_json or not output:
        display.print_frame(rows, as_json=as_json, limit=limit)
    changes.print_since(found, rows.attrs, aside=as_json)
    unlabelled = (rows["cluster"] < 0).sum()
    terminal.tell(f"Labelled {counted(len(rows), 'row')} from {found.id}; {unlabelled:,} got -1.")


def algorithms(
    name: Annotated[str | None, Argument(help="Show only this one.")] = None,
    as_json: options.AsJson = False,
    store: options.UnusedStore = None,
) -> None:
    """List the algorithms and their parameters."""
    from graphclust.algorithms import ALGORITHMS, algorithm_named

    groups = {"": [name]} if name else under_headings(ALGORITHMS)
    described = {
        heading: [_described(algorithm_named(each)) for each in names]
        for heading, names in groups.items()
    }
    if as_json:
        terminal.print_json([each for group in described.values() for each in group])
        return
    for heading, group in described.items():
        if heading:
            terminal.say(heading, "bold underline")
            terminal.say()
        for each in group:
            terminal.say(f"{each['name']}: {each['purpose']}", "bold")
            rows = ((p["name"], str(p["default"]), p["meaning"]) for p in each["parameters"])
            terminal.print_table(["--param", "default", "meaning"], rows)
            terminal.say()


def _counts(typed: str | None) -> int | range | None:
    if typed is None:
        return None
    if not (found := re.fullmatch(r" *(-?\d{1,9})(?: *(?:-|–|\.\.|:) *(\d{1,9}))? *", typed)):
        raise ParameterError(f"--clusters takes a number, or a range such as 3-7, not {typed!r}.")
    return range(int(found[1]), int(found[2]) + 1) if found[2] else int(found[1])


def _tell_written(keywords: dict[str, Any]) -> None:
    for path in filter(None, map(keywords.get, ("output", "report"))):
        terminal.tell(f"Wrote {path}.")


def _estimator(name: str | None, params: dict[str, Any], has_outcome: bool) -> "Clusterer":
    """Without a name, the first main method that takes the parameters."""
    from graphclust.algorithms import ALGORITHMS, algorithm_named
    from graphclust.algorithms.registry import main_methods

    def takes(algorithm: str, names: Iterable[str]) -> bool:
        return algorithm_named(algorithm).constraints.keys() >= set(names)

    defaults = (each.__name__ for each in main_methods(has_outcome))
    name = name or next((each for each in defaults if takes(each, params)), None)
    if name:
        return algorithm_named(name)._from_params(params)
    flags = {own: _FLAGS.get(own, f"--param {own}") for own in params}
    if fitting := [each for each in ALGORITHMS if takes(each, params)]:
        given, choices = " and ".join(flags.values()), " or ".join(fitting)
        raise ParameterError(f"For {given}, add --algorithm {choices}.")
    known = {own for each in ALGORITHMS for own in algorithm_named(each).constraints}
    for unknown in params.keys() - known:
        raise ParameterError(
            f"No algorithm has a parameter {unknown!r}. {suggest(unknown, sorted(known))}"
        )
    raise ParameterError(
        f"No algorithm takes {' together with '.join(flags.values())}. Leave one out; "
        "`graphclust algorithms` lists what each takes."
    )


def _described(algorithm: type["Clusterer"]) -> dict[str, Any]:
    """An estimator's purpose and parameters, from its numpydoc docstring."""
    text = inspect.getdoc(algorithm) or ""
    meanings = dict(re.findall(r"^(\w+) : .*\n((?: {4}.*\n?)+)", text, re.MULTILINE))
    return {
        "name": algorithm.__name__.lower(),
        "purpose": text.partition("\n")[0],
        "parameters": [
            {
                "name": name,
                "default": default,
                "accepts": algorithm.constraints[name].words,
                "meaning": " ".join(meanings.get(name, "").replace("``", "").split()),
            }
            for name, default in algorithm._defaults().items()
        ],
    }
