"""Rebuilds a data set's graph from its blobs, after another client has deleted part of it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from graphclust.errors import InputError, StoreError
from graphclust.mining.rowsets import bitmap_of
from graphclust.progress import notice
from graphclust.reading.outcomes import with_outcome
from graphclust.result import UNCLUSTERED, Run
from graphclust.stores import codecs
from graphclust.stores.base import Change, DamagedError, Layer, Root, Store, intact
from graphclust.stores.index import DatasetRoots, Index
from graphclust.stores.schema import datasets
from graphclust.stores.schema.elements import Vocabulary, now
from graphclust.stores.schema.records import records_layer
from graphclust.stores.schema.runs import run_layer, stored_run
from graphclust.stores.subject import stored_subject
from graphclust.table.options import ReadOptions
from graphclust.table.rows import EncodedTable
from graphclust.workspace import deliveries
from graphclust.workspace.fitting import model_of


def restore(store: Store, reference: str) -> str:
    """Restore a data set, given by its name or a run's id, and return its name."""
    entries, lost = list[DatasetRoots](), list[str]()

    def plan(roots: list[Root]) -> Change:
        index = Index(roots)
        found = index.named(reference)
        entry = found if isinstance(found, DatasetRoots) else index.of(found)
        entries.append(entry)
        return Change(restore=list(_layers(store, entry, lost)))

    store.change(plan)
    name = entries[0].name
    _restore_links(store, name, [each for each in entries[0].runs if each.id not in lost])
    if lost:
        raise StoreError(
            f"Restored {name!r}, but too little is left of {', '.join(lost)}. "
            "Remove each such run with `graphclust drop`, and cluster again."
        )
    return name


def _restore_links(store: Store, name: str, runs: list[Root]) -> None:
    """A cluster that was deleted took its links to the user's nodes with it."""
    linked = store.users_graph.linked_runs() if store.users_graph else {}
    for root in (replace(each, is_damaged=False) for each in runs if each.id in linked):
        from graphclust.workspace.links import NodeLinks

        subject, links = stored_subject(store, name), NodeLinks(store)
        try:
            links.check_subject(subject)
            with deliveries.writing([links], subject, stored_run(store, subject.table, root)):
                pass
        except InputError as error:  # Its nodes have gone, which is no damage to the run.
            notice(f"The links of {root.id} were not put back. {error}")


def _layers(store: Store, entry: DatasetRoots, lost: list[str]) -> Iterator[Layer]:
    root = replace(entry.dataset, is_damaged=False)
    if "rows" not in root.properties:
        root = _root_from_blobs(store, root)
    table = datasets.stored_table(store, root)
    rows = table if isinstance(table, EncodedTable) else None
    yield datasets.dataset_layer(root, table)
    vocabulary, runs = Vocabulary(root.id, table.schema), []
    for each in entry.runs:
        try:
            run = stored_run(store, table, replace(each, is_damaged=False))
            runs.append(_with_rows(run, rows, each) if rows else run)
        except DamagedError:
            lost.append(each.id)
            continue
        layer = run_layer(runs[-1], vocabulary, rows if each.properties.get("measured") else None)
        yield Layer(each, layer.contents)
    if entry.records and rows:
        properties = {
            **entry.records.properties,
            "created": entry.records.properties["created"] or now(),
        }
        yield records_layer(replace(entry.records, properties=properties), rows, vocabulary, runs)


def _with_rows(run: Run, table: EncodedTable, root: Root) -> Run:
    """A cluster's rows are on its node. Without that, the model finds them if none overlap."""
    if all(each.rows is not None for whole in run.clusters for each in (whole, *whole.parts)):
        return run
    model, fitted = model_of(run), run.basis.applied_to(with_outcome(table, run.basis.outcome))
    labels = model.predict(fitted)
    if model._needs_outcome and fitted.outcome:
        labels[np.isnan(fitted.outcome.numbers)] = UNCLUSTERED
    positions = run.basis.rows_of(table).astype(np.uint32)
    clusters = tuple(
        replace(each, rows=bitmap_of(positions[labels == each.number])) for each in run.clusters
    )
    if any(each.parts or len(each.tids) != each.support for each in clusters):
        raise DamagedError(root)
    return replace(run, clusters=clusters)


def _root_from_blobs(store: Store, root: Root) -> Root:
    """Format 1 kept a data set's size and options on its Dataset node alone."""
    with intact(store, root):
        n_rows = codecs.column_length(store.blob(root.id, "column0"))
        schema = codecs.decode_schema(store.blob(root.id, "schema"), n_rows)
    roles = {each.role: each.name for each in schema}
    options = codecs.encode_options(ReadOptions(label=roles.get("label"), id=roles.get("id")))
    known = {**root.properties, "rows": n_rows, "options": options, "has_rows": True}
    table = datasets.stored_table(store, replace(root, properties=known))
    notice("Of the options that it was read with, only --label and --id could be recovered.")
    properties = datasets.dataset_root(root.properties["name"], table, None).properties
    return replace(root, properties={k: v for k, v in properties.items() if k != "sources"})
