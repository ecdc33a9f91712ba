"""The commands that write files."""

import inspect
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import graphclust
from graphclust.cli import options, terminal
from graphclust.errors import InputError, ParameterError
from graphclust.wording import counted, suggest

if TYPE_CHECKING:
    import pandas as pd

_GENERATORS = {
    "boxes": "make_boxes",
    "grid": "make_grid_clusters",
    "projected": "make_projected_clusters",
    "bibliography": "make_bibliography",
    "baskets": "make_baskets",
    "log": "make_log",
    "rings": "make_rings",
}


def report(
    run: options.RunName = "latest",
    output: Annotated[
        str | None,
        Option(
            metavar="FILE", help="A page (.html) or slides (.pptx). Default: the run's id, .html."
        ),
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    store: options.Store = None,
) -> None:
    """Write a run as one HTML page that works offline, or as slides."""
    with graphclust.open_store(store, create=False) as workspace:
        found = workspace.run(run)
        output = output or f"{found.id}.html"
        workspace.report(found, output, overwrite=overwrite)
    _announce(output, as_json)


@options.passing_on(options.EXPORTING)
def export(
    run: options.RunName = "latest",
    *,
    output: Annotated[
        str,
        Option(
            metavar="FILE",
            help="Ends in .csv, .tsv, .jsonl, .parquet, .xlsx, .json, .graphml or .sql.",
        ),
    ],
    what: Annotated[
        Literal["rows", "clusters", "json", "graph", "sql", "scorer", "model"] | None,
        Option(
            help="Default: by the file's ending, and for a table the labelled rows. scorer is a "
            "typing tool in .xlsx, and model all that scoring needs, in .json."
        ),
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    store: options.Store = None,
    keywords: dict[str, Any],
) -> None:
    """Write a run's rows, clusters or graph, or SQL or a workbook that scores new rows."""
    with graphclust.open_store(store, create=False) as workspace:
        agreement = workspace.export(run, output, what, overwrite=overwrite, **keywords)
    if agreement and as_json:
        terminal.print_json({"file": output, "agreement": agreement.share, "rows": agreement.rows})
    elif agreement:
        terminal.say(f"Wrote {output}. {agreement}")
    else:
        _announce(output, as_json)


def generate(
    file: Annotated[
        str,
        Argument(
            help="A .csv, .tsv, .jsonl, .parquet or .xlsx file; for rings, also neo4j://host."
        ),
    ],
    kind: Annotated[
        Literal["boxes", "grid", "projected", "bibliography", "baskets", "log", "rings"],
        Option(help="The first three are CLICK's, CLIQUE's and PROCLUS's; the rest long-tailed."),
    ] = "boxes",
    rows: Annotated[
        int | None, Option(help="For boxes, each cluster adds 5% more. For rings, clients.")
    ] = None,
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
    """Write a synthetic table, or a graph, with planted clusters."""
    from graphclust import datasets
    from graphclust.output.files import checked_path, replacing
    from graphclust.output.formats import WRITERS
    from graphclust.output.tables import write_frame

    is_server = "://" in file
    if is_server and kind != "rings":
        raise ParameterError("Only --kind rings is a graph. Write the other kinds to a file.")
    if is_server and label == "name":
        raise ParameterError("Each node has a property 'name'. Choose another --label.")
    target = None if is_server else checked_path(file, WRITERS)
    if target and target.exists() and target.stat().st_size and not overwrite:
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
    frame = frame.assign(**{label: planted}) if label else frame
    if is_server:
        _write_to_server(file, frame)
    else:
        with replacing(file) as draft:
            write_frame(frame, draft)
    noun = "synthetic link" if kind == "rings" else "synthetic row"
    _announce(file, as_json, f": {counted(len(frame), noun)}")


def _write_to_server(location: str, links: "pd.DataFrame") -> None:
    from graphclust.stores import address_of
    from graphclust.stores.neo4j.connection import Connection
    from graphclust.stores.neo4j.synthetic import write_links

    with closing(Connection(address_of(location))) as connection:
        connection.check_server()
        write_links(connection, links)


def _announce(path: str, as_json: bool, detail: str = "") -> None:
    if as_json:
        terminal.print_json({"file": path})
    else:
        terminal.say(f"Wrote {path}{detail}.")
