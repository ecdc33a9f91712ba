"""A command's SOURCE may name a file or a stored data set, or be left out for part of the graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import graphclust
from graphclust.errors import InputError, ParameterError, StoreError
from graphclust.wording import suggest

if TYPE_CHECKING:
    from graphclust.workspace import Workspace


@contextmanager
def opened(
    source: str | None, nodes: str | None, cypher: str | None, name: str | None, store: str | None
) -> Iterator[tuple["Workspace", dict[str, Any]]]:
    """The open store, and the source and name to call it with. A file comes first."""
    from graphclust.sources.files import exists

    if sum(each is not None for each in (source, nodes, cypher)) != 1:
        raise ParameterError("Give one source: a file, a stored data set, --nodes or --cypher.")
    if source is None:
        with graphclust.open_store(store, create=False) as workspace:
            yield workspace, {"nodes": nodes, "cypher": cypher, "name": name}
        return
    if exists(source):
        with graphclust.open_store(store) as workspace:
            yield workspace, {"source": source, "name": name}
        return
    try:
        workspace = graphclust.open_store(store, create=False)
    except StoreError as error:
        raise InputError(f"There is no file {source}. {error}") from error
    with workspace:
        if source not in (names := list(workspace.datasets()["name"])):
            raise InputError(f"There is no file or data set {source!r}. {suggest(source, names)}")
        if name not in (None, source):
            raise ParameterError(f"--name goes with a file; {source!r} is stored.")
        yield workspace, {"source": None, "name": source}
