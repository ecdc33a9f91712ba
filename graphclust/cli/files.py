"""The commands that write files."""

import inspect
from typing import Annotated, Literal

from typer import Argument, Option

import graphclust
from graphclust.cli import options, terminal
from graphclust.errors import InputError, ParameterError
from graphclust.wording import counted, suggest

_GENERATORS = {
    "boxes": "make_boxes",
    "grid": "make_grid_clusters",
    "projected": "make_projected_clusters",
    "bibliography": "make_bibliography",
    "baskets": "make_baskets",
    "log": "make_log",
}


def report(
    run: options.RunName = "latest",
    output: Annotated[
        str | None, Option(metavar="FILE", help="The page to write. Default: the run's id, .html.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    store: options.Store = None,
) -> None:
    """Write a run as one HTML page that works offline."""
    with graphclust.open_store(store, create=False) as workspace:
        found = workspace.run(run)
        output = output or f"{found.id}.html"
        workspace.report(found, output, overwrite=overwrite)
    _announce(output, as_json)


def export(
    run: options.RunName = "latest",
    *,
    output: Annotated[
        str,
        Option(
            metavar="FILE", help="Ends in .csv, .tsv, .jsonl, .parquet, .xlsx, .json or .graphml."
        ),
    ],
    what: Annotated[
        Literal["rows", "clusters", "json", "graph"] | None,
        Option(help="Default: by the file's ending, and for a table the labelled rows."),
    ] = None,
    scores: options.Scores = False,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    store: options.Store = None,
) -> None:
    """Write a run as labelled rows, a table, JSON or GraphML."""
    with graphclust.open_store(store, create=False) as workspace:
        workspace.export(run, output, what, scores=scores, overwrite=overwrite)
    _announce(output, as_json)


def generate(
    file: Annotated[
        str, Argument(help="The table to write: .csv, .tsv, .jsonl, .parquet or .xlsx.")
    ],
    kind: Annotated[
        Literal["boxes", "grid", "projected", "bibliography", "baskets", "log"],
        Option(help="The first three are CLICK's, CLIQUE's and PROCLUS's; the rest long-tailed."),
    ] = "boxes",
    rows: Annotated[int | None, Option(help="For boxes, each cluster adds 5% more.")] = None,
    attributes: Annotated[int | None, Option(help="How many columns.")] = None,
    values: Annotated[
        int | None, Option(help="For boxes, values a column; for baskets, items.")
    ] = None,
    seed: Annotated[int | None, Option(help="Default: 0.")] = None,
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="Add each row's planted cluster, or -1.")
    ] = None,
    params: options.Params = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    store: options.UnusedStore = None,
) -> None:
    """Write a synthetic table with planted clusters."""
    from graphclust import datasets
    from graphclust.output.files import checked_path, replacing
    from graphclust.output.formats import WRITERS
    from graphclust.output.tables import write_frame

    target = checked_path(file, WRITERS)
    if target.exists() and target.stat().st_size and not overwrite:
        raise InputError(
            f"{file} exists, and may be real data. Choose another name, or give --overwrite."
        )
    make = getattr(datasets, _GENERATORS[kind])
    flags = {"n_rows": rows, "n_attributes": attributes, "n_values": values, "random_state": seed}
    given = options.named_values(params, flags)
    known = inspect.signature(make).parameters
    for name in given.keys() - known:
        raise ParameterError(f"The {kind} generator has no {name!r}. {suggest(name, known)}")
    try:
        frame, planted = make(**given)
    except TypeError as error:
        raise ParameterError(f"A --param has the wrong type for the {kind} generator.") from error
    if label in frame:
        raise ParameterError(f"The table has a column {label!r}. Choose another --label.")
    with replacing(file) as draft:
        write_frame(frame.assign(**{label: planted}) if label else frame, draft)
    _announce(file, as_json, f": {counted(len(frame), 'synthetic row')}")


def _announce(path: str, as_json: bool, detail: str = "") -> None:
    if as_json:
        terminal.print_json({"file": path})
    else:
        terminal.say(f"Wrote {path}{detail}.")
