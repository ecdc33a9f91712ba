"""Gives the nodes that a data set was read from their clusters, as a property."""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from graphclust.errors import GraphClustError, InputError, ParameterError, StoreError
from graphclust.reading.codebook.listing import codebook_of
from graphclust.reading.tables import read_table
from graphclust.result import UNCLUSTERED, Run
from graphclust.stores.base import Store
from graphclust.stores.index import Index
from graphclust.stores.schema.origin import Origin, Written
from graphclust.stores.schema.runs import stored_run
from graphclust.stores.subject import Subject, stored_subject
from graphclust.table.cells import as_text, plain
from graphclust.table.rows import EncodedTable
from graphclust.wording import counted, listing, quoted
from graphclust.workspace.graph_source import GraphRows, read_graph
from graphclust.workspace.subjects import dataset_name

if TYPE_CHECKING:
    from graphclust.stores.neo4j.write_back import WriteBack


def check_name(store: Store, name: object) -> None:
    if not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise ParameterError(f"The property needs a name, such as 'segment', not {name!r}.")
    if store.users_graph is None:
        raise ParameterError(
            f"{store.location} is a file, which holds no nodes of yours to write to. "
            "Name your server with --store neo4j://HOST, or write the rows with --output."
        )


@contextmanager
def naming_both_losses(
    store: Store, source: Any, dataset: str | None, name: str | None
) -> Iterator[None]:
    """A refusal that advises --replace must also name a property that this would overwrite."""
    try:
        yield
    except StoreError as refusal:
        if name and store.users_graph and isinstance(source, GraphRows) and source.origin.labels:
            dataset, keys = dataset_name(source, dataset), source.keys()
            given = partial(_stored_labels, store, dataset)
            try:
                store.users_graph.write_back(
                    dataset, source.origin, keys, name, given, replace=False
                )
            except StoreError as theirs:
                raise StoreError(f"{theirs}\n{refusal}") from None
        raise


def prepared(
    store: Store,
    subject: Subject,
    name: str,
    *,
    replace: bool,
    today: tuple[EncodedTable, list[int]] | None = None,
) -> "WriteBack":
    """Find the node of each of the data set's rows, or of today's. Nothing is changed yet."""
    origin, column = _source_of(subject)
    if name == origin.key:
        raise ParameterError(f"{quoted(name)} is the nodes' key. Choose another property.")
    assert store.users_graph
    rows, labels = today or (subject.require_rows(), [])
    keys = _keys(rows, column)

    def given() -> set[tuple[str, int]]:
        return _stored_labels(store, subject.name) | set(zip(keys, labels, strict=False))

    return store.users_graph.write_back(subject.name, origin, keys, name, given, replace=replace)


def refreshed(store: Store, subject: Subject, run: Run, name: str, *, replace: bool) -> Written:
    """Read the source as it is now, and write the cluster that the run's model gives each row."""
    from graphclust.workspace.fitting import model_of

    origin, column = _source_of(subject)
    source, model = read_graph(store, origin, column, name), model_of(run)
    rows = model._encode(source)
    labels = model.predict(rows)
    if run.basis.where:
        options = dataclasses.replace(run.options, codebook=codebook_of(subject.table.schema))
        chosen = run.basis.rows_of(read_table(source, options))
        labels = np.where(np.isin(np.arange(len(labels)), chosen), labels, UNCLUSTERED)
    today = rows, labels.tolist()
    return prepared(store, subject, name, replace=replace, today=today).write(today[1])


def _stored_labels(store: Store, dataset: str) -> set[tuple[str, int]]:
    """Each key, with each label that a stored run of a data set gives it."""
    entry = Index(store.roots()).datasets.get(dataset)
    with suppress(GraphClustError):  # It may not be stored, or not have keys.
        subject = stored_subject(store, dataset)
        keys = _keys(subject.require_rows(), _source_of(subject)[1])
        runs = (stored_run(store, subject.table, each) for each in (entry.runs if entry else ()))
        return {pair for run in runs for pair in zip(keys, run.labels.tolist(), strict=True)}
    return set()


def _source_of(subject: Subject) -> tuple[Origin, str]:
    """A data set's origin, and its column of keys."""
    origin, options = Origin.of(subject.root), subject.table.options
    if origin is None:
        raise ParameterError(
            f"{subject.name!r} was not read from the graph, so it has no nodes to write to. "
            "Read it with --nodes or --cypher."
        )
    if (column := options.id or options.group_by) is None:
        raise ParameterError("Writing a property needs --id, by which each node is found again.")
    if not origin.labels:
        raise ParameterError(
            f"The query does not show which of your nodes have {quoted(column)} as their key. "
            "Return the node itself, as in MATCH (c:Customer) RETURN c."
        )
    return origin, column


def _keys(rows: EncodedTable, name: str) -> list[str]:
    column = next((each for each in rows.columns if each.attribute.name == name), None)
    cells: list[str] = (
        as_text(plain(column.own_cells())).to_pylist() if column else [""] * rows.n_rows
    )
    if n_blank := sum(not each for each in cells):
        raise InputError(
            f"Nothing was changed: {quoted(name)} is missing on {counted(n_blank, 'node')}, which "
            "could not be found again. Give --id another property, or leave them out with --cypher."
        )
    if repeated := [quoted(key) for key, count in Counter(cells).items() if count > 1]:
        raise InputError(
            f"Nothing was changed: {quoted(name)} is not unique, as several rows have "
            f"{listing(repeated, 3)}. Give --id a property that is, or return one row a node."
        )
    return cells
