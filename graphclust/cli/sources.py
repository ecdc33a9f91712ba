"""From a command's SOURCE, a file or a stored name, to a data set in an open store."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphclust.cli.terminal import tell
from graphclust.errors import InputError, ParameterError, StoreError
from graphclust.table.parts import STANDARD_INPUT, find_parts
from graphclust.wording import suggest

if TYPE_CHECKING:
    from graphclust.workspace import Dataset, Workspace


@contextmanager
def loaded(
    source: str,
    store: str | None,
    name: str | None,
    records: bool,
    replace: bool,
    reading: dict[str, Any],
    output: str | None = None,
) -> Iterator[tuple["Workspace", "Dataset"]]:
    """Load a file, or find a stored data set. Nothing is stored if ``output`` would be refused."""
    from graphclust.table.reading import read_table
    from graphclust.table.writing import check_output
    from graphclust.workspace import Dataset, dataset_name, open_store, options_from

    options = options_from(**reading)
    if output:
        check_output(output, source)
    if source == STANDARD_INPUT or find_parts(source) or Path(source).is_fifo():
        with open_store(store) as workspace:
            table = read_table(source, options)
            if output:
                check_output(output, source, [each.name for each in table.schema], table.n_rows)
            name = dataset_name(source, name)
            dataset = workspace.load(table, name, records=records, replace=replace)
            del table  # algorithms read the stored one
            if dataset.reused:
                tell(f"Reusing the stored data set {name!r}: its content and options are the same.")
            yield workspace, dataset
        return

    with _store_holding(source, store) as workspace:
        stored = workspace.outline(source)
        if name not in (None, source) or replace:
            raise ParameterError(f"--name and --replace go with a file; {source!r} is stored.")
        if any(getattr(options, each) != getattr(stored.options, each) for each in reading):
            raise ParameterError(
                f"{source!r} was stored with other options. Give its file and --replace or --name."
            )
        if output:
            check_output(output, source, [each.name for each in stored.schema], stored.n_rows)
        if records:
            workspace.add_records(source)
        yield workspace, Dataset(source, stored.n_rows, reused=True)


def _store_holding(name: str, store: str | None) -> "Workspace":
    from graphclust.workspace import open_store

    try:
        workspace = open_store(store, create=False)
    except StoreError as error:
        raise InputError(f"There is no file {name}. {error}") from error
    names = list(workspace.datasets()["name"])
    if name not in names:
        workspace.close()
        raise InputError(f"There is no file or data set {name!r}. {suggest(name, names)}")
    return workspace
