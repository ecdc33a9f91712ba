"""The commands that fill, read and empty a store."""

import json
from contextlib import closing
from typing import Annotated, Any

from typer import Argument, Option

import graphclust
from graphclust.cli import display, options, terminal
from graphclust.wording import counted


@options.passing_on(options.LOADING)
def load(
    source: options.Source = None,
    *,
    as_json: options.AsJson = False,
    store: options.Store = None,
    keywords: dict[str, Any],
) -> None:
    """Store a table.

    With --records and a stored data set's name, add its Record nodes."""
    with options.store_to_fill(store) as workspace:
        dataset = workspace.load(source, **keywords)
        held = workspace.datasets().set_index("name").loc[dataset.name]
        if as_json:
            terminal.print_json(
                {"dataset": dataset.name, "rows": dataset.rows, "reused": dataset.reused}
            )
            return
        shape = f"{counted(dataset.rows, 'row')}, {counted(held['columns'], 'column')}"
        with_records = ", with records" if held["records"] else ""
        terminal.say(f"{workspace.location} holds {dataset.name!r}: {shape}{with_records}.")


def query(
    text: Annotated[
        str | None,
        Argument(metavar="[NAME_OR_CYPHER]", help="Leave it out to list the named queries."),
    ] = None,
    params: options.Params = None,
    output: Annotated[
        str | None, Option(metavar="FILE", help="Write the rows: .csv, .parquet or .xlsx.")
    ] = None,
    overwrite: options.Overwrite = False,
    limit: options.Limit = 500,
    as_json: options.AsJson = False,
    store: options.Store = None,
) -> None:
    """Run a named query, or Cypher that only reads."""
    from graphclust.stores import connect
    from graphclust.stores.base import Typed
    from graphclust.workspace import Workspace, guard

    if text is None:
        display.print_frame(Workspace.queries(), as_json=as_json)
        return
    typed = {name: Typed(value) for name, value in options.named_texts(params).items()}
    with Workspace(opened_store := connect(store, create=False)) as workspace:
        if output:
            from graphclust.output.tables import SUFFIXES

            guard.check_file(opened_store, output, SUFFIXES, overwrite)  # before a slow query
        rows = workspace.query(text, **typed)
        if output:
            workspace.write(rows, output, overwrite=overwrite)
    if output:
        terminal.tell(f"Wrote {counted(len(rows), 'row')} to {output}.")
    if as_json or not output:
        display.print_frame(rows, as_json=as_json, limit=limit)


def list_contents(as_json: options.AsJson = False, store: options.Store = None) -> None:
    """List the stored data sets and runs."""
    from graphclust.stores import connect, listing
    from graphclust.stores.index import Index

    with closing(connect(store, create=False)) as opened_store:
        index = Index(opened_store.roots())
        datasets, runs = listing.datasets(index), listing.runs(opened_store, index)
    if as_json:
        runs = [each | {"params": json.loads(each["params"])} for each in runs]
        terminal.print_json({"datasets": datasets, "runs": runs})
    else:
        display.print_contents(datasets, runs)


def drop(
    name: Annotated[str, Argument(help="A run's id, or a data set's name: its runs go with it.")],
    as_json: options.AsJson = False,
    store: options.Store = None,
) -> None:
    """Remove a run or a data set."""
    with graphclust.open_store(store, create=False) as workspace:
        removed = workspace.drop(name)
    if as_json:
        terminal.print_json({"dropped": name})
    else:
        terminal.say(f"Dropped {removed}.")


def restore(
    name: Annotated[str, Argument(help="A data set's name, or the id of one of its runs.")],
    as_json: options.AsJson = False,
    store: options.Store = None,
) -> None:
    """Put back the nodes that another Neo4j client has deleted."""
    with graphclust.open_store(store, create=False) as workspace:
        restored = workspace.restore(name)
    if as_json:
        terminal.print_json({"restored": restored})
    else:
        terminal.say(f"Restored the data set {restored!r}.")


@options.passing_on(options.REMEDIES)
def write_property(
    run: options.Run,
    name: Annotated[str, Argument(help="The property to set.")],
    refresh: Annotated[
        bool, Option("--refresh", help="Read the graph again, and place today's nodes.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="Overwrite values that this data set did not write.")
    ] = False,
    source: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Confirm the other machine that it was read from."),
    ] = None,
    as_json: options.AsJson = False,
    store: options.Store = None,
    *,
    keywords: dict[str, Any],
) -> None:
    """Give each of your Neo4j nodes its cluster, as a property."""
    with graphclust.open_store(store, create=False) as workspace:
        written = workspace.write_property(
            run, name, refresh=refresh, replace=replace, source=source, **keywords
        )
    if as_json:
        terminal.print_json(vars(written))
    else:
        terminal.say(str(written))


def write_links(
    run: options.RunName = "latest", as_json: options.AsJson = False, store: options.Store = None
) -> None:
    """Link a run's clusters to your Neo4j nodes, and to what they share."""
    with graphclust.open_store(store, create=False) as workspace:
        linked = workspace.write_links(run)
    if as_json:
        terminal.print_json(vars(linked))
    else:
        terminal.say(str(linked))


def copy(
    destination: Annotated[str, Argument(help="The store to copy to: a file or a Neo4j address.")],
    names: Annotated[list[str] | None, Argument(help="Data sets. Default: all.")] = None,
    replace: Annotated[
        bool,
        Option(
            "--replace",
            help="Replace a different data set of that name, and names that both stores changed.",
        ),
    ] = False,
    as_json: options.AsJson = False,
    store: options.Store = None,
) -> None:
    """Copy data sets to another store. Their runs, names and records go with them."""
    with (
        graphclust.open_store(store, create=False) as source,
        options.store_to_fill(destination) as target,
    ):
        copied = source.copy_to(target, names or (), replace=replace)
    if as_json:
        terminal.print_json([vars(each) for each in copied])
        return
    for each in list(map(str, copied)) or ["nothing: the store is empty,"]:
        terminal.say(f"Copied {each} to {target.location}.")
