"""The commands that take a run from clusters to a finished study."""

from typing import Annotated

from typer import Argument, Option

import graphclust
from graphclust.cli import changes, display, options, terminal
from graphclust.wording import percent


def show(
    run: options.RunName = "latest",
    number: Annotated[
        int | None, Option("--cluster", metavar="N", help="Show this one cluster in full.")
    ] = None,
    limit: options.ClusterLimit = None,
    sort: options.Sort = None,
    as_json: options.AsJson = False,
    store: options.Store = None,
) -> None:
    """Show a stored run. With a label, also its confusion matrix."""
    with graphclust.open_store(store, create=False) as workspace:
        found = workspace.run(run)
        if number is not None:
            cluster, profile = found.cluster(number), None
            # A block's things are its finding, and a profile would list every other thing too.
            if cluster.rows is not None and found.presentation.cards != "blocks":
                profile = workspace.profile(found, cluster=number)
            if as_json:
                answers = {} if profile is None else {"profile": profile.to_dict("records")}
                terminal.print_json(found.to_dict()["clusters"][number] | answers)
            else:
                display.print_cluster(found, cluster, profile)
            return
        matrix = workspace.confusion(found)
    if as_json:
        confusion = {} if matrix is None else {"confusion": matrix.to_dict("index")}
        terminal.print_json(found.to_dict(sort) | confusion)
        return
    display.print_run(found, limit, sort)
    terminal.say(f"Parameters: {', '.join(f'{k}={v}' for k, v in found.params.items())}.")
    if matrix is not None and not matrix.empty:
        display.print_confusion(matrix, limit)


def profile(
    run: options.RunName = "latest",
    column: Annotated[
        list[str] | None,
        Option(metavar="PATTERN", help="Only these columns: names or patterns. Repeatable."),
    ] = None,
    output: Annotated[
        str | None,
        Option(metavar="FILE", help="Write an .xlsx workbook, or the table as .csv or .parquet."),
    ] = None,
    overwrite: options.Overwrite = False,
    limit: Annotated[
        int, Option(min=0, metavar="N", help="The most clusters to print; 0 for all.")
    ] = 10,
    as_json: options.AsJson = False,
    store: options.Store = None,
) -> None:
    """Show every answer of every column, by cluster."""
    with graphclust.open_store(store, create=False) as workspace:
        found = workspace.run(run)
        rows = workspace.profile(found, column, output=output, overwrite=overwrite)
    if output:
        terminal.tell(f"Wrote {output}.")
    if as_json:
        display.print_frame(rows, as_json=True)
    elif not output:
        display.print_profile(found, rows, limit)


def name(
    run: options.Run,
    number: Annotated[int, Argument(help="The cluster's number.")],
    text: Annotated[str, Argument(help='Its name, or "" to remove that.')],
    as_json: options.AsJson = False,
    store: options.Store = None,
) -> None:
    """Name a cluster. The name shows in the terminal, the report, exports and Cypher."""
    with graphclust.open_store(store, create=False) as workspace:
        found = workspace.name(run, {number: text})
    named = found.cluster(number).name
    if as_json:
        terminal.print_json({"run": found.id, "cluster": number, "name": named})
    else:
        outcome = f'is now "{named}"' if named else "now has no name"
        terminal.say(f"Cluster {number} of {found.id} {outcome}.")


def stability(
    run: options.RunName = "latest",
    repeats: Annotated[int, Option(min=1, metavar="N", help="How many refits.")] = 20,
    limit: options.Limit = 20,
    as_json: options.AsJson = False,
    store: options.Store = None,
) -> None:
    """Refit on resampled rows, to see how well each cluster is found again."""
    with graphclust.open_store(store, create=False) as workspace:
        found = workspace.run(run)
        rows = workspace.stability(found, repeats)
    if not as_json:
        rows["jaccard"] = rows["jaccard"].map("{:.2f}".format)
        if any(names := [each.name for each in found.clusters]):
            rows.insert(1, "name", [each or "" for each in names])
    display.print_frame(rows, as_json=as_json, limit=limit)
    if len(rows) and not as_json:
        terminal.say(
            "Jaccard is the mean overlap with the most alike cluster of a refit, from 0 to 1. "
            "Under 0.6, another sample would likely give other clusters: try fewer."
        )


def moves(
    run: Annotated[str, Argument(help="The earlier run, or its data set.")],
    other: Annotated[str, Argument(help="The later run, or its data set.")],
    output: Annotated[
        str | None,
        Option(metavar="FILE", help="Write each id's own move: .csv, .parquet or .xlsx."),
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    store: options.Store = None,
) -> None:
    """Show who moved between two runs' clusters, and who came and went."""
    from graphclust.workspace.moves import as_records

    with graphclust.open_store(store, create=False) as workspace:
        before, after = workspace.run(run), workspace.run(other)
        found = as_records(workspace.moves(before, after, output=output, overwrite=overwrite))
    if output:
        terminal.tell(f"Wrote {output}.")
    if as_json:
        terminal.print_json(found)
    else:
        changes.print_moves(before, after, found)


def shortlist(
    run: options.RunName = "latest",
    questions: Annotated[int, Option(min=1, metavar="N", help="How many questions.")] = 10,
    as_json: options.AsJson = False,
    store: options.Store = None,
) -> None:
    """Find the few questions that best reproduce a run's clusters."""
    with graphclust.open_store(store, create=False) as workspace:
        rows = workspace.shortlist(run, questions)
    if as_json:
        display.print_frame(rows, as_json=True)
        return
    steps = zip(
        range(1, len(rows) + 1), map(percent, rows["agreement"]), rows["column"], strict=True
    )
    terminal.print_table(["questions", "agreement", "adding"], steps)
    terminal.say(
        "Agreement is the share of held-out rows that these questions put in their own cluster."
    )
