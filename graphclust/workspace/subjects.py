"""From a command's source, or a stored name, to the data set that it works on."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graphclust.errors import ParameterError
from graphclust.stores import changes
from graphclust.stores.base import Store
from graphclust.stores.changes import Subject
from graphclust.stores.index import Index
from graphclust.stores.schema.datasets import stored_outline
from graphclust.table.options import ReadOptions
from graphclust.table.reading.names import known_names
from graphclust.table.rows import Table

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip", ".lz4")


def subject_of(
    store: Store,
    source: Any,
    name: str | None,
    read_options: Mapping[str, Any],
    *,
    replace: bool = False,
    on_dask: bool = False,
) -> Subject:
    """Read a source or, without one, the stored data set of that name. Nothing is stored yet."""
    options, name = ReadOptions.of(**read_options), dataset_name(source, name)
    if source is None:
        if replace or on_dask:
            raise ParameterError(f"--replace and --scheduler go with a file; {name!r} is stored.")
        subject = changes.stored_subject(store, name)
        options = options.with_columns(known_names(subject.table.schema))
        if set(subject.table.options.differences(options)) & read_options.keys():
            raise ParameterError(
                f"{name!r} was stored with other options. Give its file and --replace or --name."
            )
        return subject
    if isinstance(source, Table):
        if read_options:
            raise ParameterError("This table has been read. Give the options to read_table.")
        if source.weights is not None:
            raise ParameterError("A store cannot keep a table's row weights. Leave them out.")
        table = source
    elif on_dask:
        from graphclust.table.reading.on_dask import read_partitioned  # Dask is an extra.

        entry = Index(store.roots()).datasets.get(name)
        stored = stored_outline(store, entry.dataset) if entry else None
        table = read_partitioned(source, options, stored)
    else:
        from graphclust.table.reading import read_table

        table = read_table(source, options)
    return changes.subject_for(store, name, table, replace=replace)


def dataset_name(source: Any, name: str | None = None) -> str:
    """The name given, or else the file's stem. A pattern such as parts/*.csv gives its folder's."""
    if name is None and isinstance(source, str | os.PathLike):
        path = Path(os.path.abspath(source))  # noqa: PTH100 (a link keeps its own name)
        if path.suffix.lower() in _COMPRESSED:
            path = path.with_suffix("")
        while not path.exists() and set(path.name) & set("*?["):
            path = path.parent
        name = "stdin" if source == "-" else path.name if path.is_dir() else path.stem
    if not (isinstance(name, str) and name.strip()):
        raise ParameterError('The data set needs a name, such as name="survey" or --name survey.')
    return name
