"""From a command's source, or a stored name, to the data set that it works on."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace as replace_fields
from pathlib import Path
from typing import Any

from graphclust.errors import ParameterError
from graphclust.reading.names import known_names
from graphclust.stores.base import Store
from graphclust.stores.index import Index
from graphclust.stores.schema.datasets import stored_options, stored_outline
from graphclust.stores.subject import Subject, stored_subject, subject_for
from graphclust.table.basis import Basis, Where
from graphclust.table.options import ReadOptions
from graphclust.table.rows import EncodedTable, Table
from graphclust.workspace.graph_source import GraphRows

# What a data set holds only as a default for its runs.
_DEFAULTS = ("weight", "weight_kind", "where")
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
        subject = stored_subject(store, name)
        options = options.with_columns(known_names(subject.table.schema))
        # Whether a codebook changes anything shows only when the file is read by it.
        others = replace_fields(subject.table.options, codebook=None).differences(options)
        if options.has_codebook or set(others) & read_options.keys():
            raise ParameterError(
                f"{name!r} keeps the reading that it was stored with. For other options, give "
                "its file and --replace or --name."
            )
        return subject
    if isinstance(source, Table):
        if read_options:
            raise ParameterError("This table has been read. Give the options to read_table.")
        if source.weight_kind:
            raise ParameterError("A store keeps weights as a column. Name it with weight=.")
        table = source
    elif on_dask:
        from graphclust.reading.on_dask import read_partitioned  # Dask is an extra.

        entry = Index(store.roots()).datasets.get(name)
        stored = stored_outline(store, entry.dataset) if entry else None
        table = read_partitioned(source, options, stored)
    else:
        from graphclust.reading.tables import read_table

        table = read_table(source, options)
    origin = source.origin if isinstance(source, GraphRows) else None
    return subject_for(store, name, table, origin, replace=replace)


def subject_and_basis(
    store: Store,
    source: Any,
    name: str | None,
    options: Mapping[str, Any],
    use: str | Iterable[str] | None,
    where: Where | None,
    *,
    replace: bool = False,
    on_dask: bool = False,
) -> tuple[Subject, Basis]:
    """`subject_of` for a run, whose weights and conditions are its own or else the data set's."""
    weight, kind = options.get("weight"), options.get("weight_kind")
    reading = {name: value for name, value in options.items() if name not in _DEFAULTS}
    entry = Index(store.roots()).datasets.get(dataset_name(source, name))
    if entry and not (replace or source is None or isinstance(source, Table)):
        reading |= {each: getattr(stored_options(entry.dataset), each) for each in _DEFAULTS}
    subject = subject_of(store, source, name, reading, replace=replace, on_dask=on_dask)
    defaults = subject.table.options
    if weight is None:
        weight, kind = defaults.weight, kind or defaults.weight_kind
    basis = Basis.of(use, defaults.where if where is None else where)
    return subject, Basis(basis.use, basis.where, weight or "", kind or "")


def check_defaults(table: EncodedTable) -> None:
    """Refuse a table whose default conditions or weights no run could use."""
    options = table.options
    if options.where or options.weight or options.weight_kind:
        from graphclust.algorithms.base import weighed

        table = Basis.of(None, options.where).applied_to(table)
        weighed(table, options.weight or None, options.weight_kind)


def dataset_name(source: Any, name: str | None = None) -> str:
    """The name given, or else the file's stem. A pattern such as parts/*.csv gives its folder's."""
    if name is None and isinstance(source, GraphRows):
        name = source.origin.nodes or "query"
    if name is None and isinstance(source, str | os.PathLike):
        path = Path(os.path.abspath(source))  # noqa: PTH100 (a link keeps its own name)
        if path.suffix.lower() in _COMPRESSED:
            path = path.with_suffix("")
        while not path.exists() and set(path.name) & set("*?["):
            path = path.parent
        name = "stdin" if source == "-" else path.name if path.is_dir() else path.stem
    if not (isinstance(name, str) and name.strip()):
        raise ParameterError('The data set needs a name, such as --name "survey".')
    return name
