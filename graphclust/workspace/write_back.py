"""Gives the nodes that a data set was read from their clusters, as a property."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import cast

import numpy as np

from graphclust.errors import GraphClustError, InputError, ParameterError
from graphclust.progress import notice
from graphclust.reading.new_rows import NewRows
from graphclust.reading.source import Source
from graphclust.result import UNCLUSTERED, Run
from graphclust.sources.graphs import Graph, graph_of
from graphclust.stores.base import Store
from graphclust.stores.index import Index
from graphclust.stores.neo4j.write_back import WriteBack
from graphclust.stores.schema.origin import Written, origin_of
from graphclust.stores.schema.runs import stored_run
from graphclust.stores.subject import Subject, stored_subject
from graphclust.table.cells import as_text, plain
from graphclust.table.options import NewRowOptions
from graphclust.table.rows import EncodedTable
from graphclust.wording import counted, listing, quoted
from graphclust.workspace.deliveries import Delivery

_ON_THIS_MACHINE = re.compile(r"[a-z+]+://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?/?")


class Property(Delivery):
    """It goes to the graph that was read, wherever the store is."""

    may_replace = True
    outcome: Written

    def __init__(self, store: Store, name: str, replace: bool, server: str | None = None) -> None:
        """``server`` is an address that the user has typed, and so trusts with their password."""
        self._store, self._name, self._replace, self._server = store, name, replace, server
        self._opened = ExitStack()

    def check(self, source: Source | None) -> None:
        name = self._name
        if not (isinstance(name, str) and name.strip() and name.isprintable()):
            raise ParameterError(f"The property needs a name, such as 'segment', not {name!r}.")
        if source and source.is_distributed:
            raise ParameterError("Dask's workers read files, not the graph. Leave out Dask.")
        if isinstance(source, Graph) and source.address:
            self._server = source.address.location

    def check_subject(self, subject: Subject) -> None:
        self._connect(subject)
        self._find_nodes(subject, subject.require_rows())

    @contextmanager
    def writing(self, subject: Subject, run: Run) -> Iterator[None]:
        yield
        self.outcome = self._nodes.write(run.labels.tolist())

    def refresh(self, subject: Subject, run: Run, given: NewRowOptions) -> Written:
        """Read the graph as it is now, and write the cluster that the run predicts for each row."""
        from graphclust.workspace.fitting import model_of
        from graphclust.workspace.labelling import read_for

        self._connect(subject)
        source, model = Graph(self._store, self._origin, self._name), model_of(run)
        rows = cast(NewRows, read_for(run, model, subject.table, source, given))
        if rows.chosen is None:
            conditions = listing(run.basis.conditions, 8)
            raise InputError(
                f"The run had the nodes with {conditions}, and none has that property."
            )
        labels = np.where(rows.chosen, model.predict(rows), UNCLUSTERED)
        self._find_nodes(subject, rows, labels.tolist())
        return self._nodes.write(labels.tolist())

    def close(self) -> None:
        self._opened.close()

    def _connect(self, subject: Subject) -> None:
        """Open the graph that a data set was read from, if its nodes can be found again."""
        origin, column = origin_of(subject.root), subject.table.options.key
        if origin is None:
            raise ParameterError(
                f"{subject.name!r} was not read from the graph, so it has no nodes to write to. "
                "Read it with --nodes or --cypher, or write the rows with --output."
            )
        if origin.address:
            self._check_server(subject.name, origin.address.location)
        graph = self._opened.enter_context(graph_of(self._store, origin, read_only=False))
        if graph.users_graph is None:
            raise ParameterError(
                f"{graph.location} is a file, which holds no nodes of yours to write to. "
                "Name your server with --store neo4j://HOST, or write the rows with --output."
            )
        if column is None:
            raise ParameterError(
                "Writing a property needs --id, by which each node is found again."
            )
        if not origin.labels:
            raise ParameterError(
                f"The query does not show which of your nodes have {quoted(column)} as their key. "
                "Read the graph with that --id, and return the node itself, as in "
                "MATCH (c:Customer) RETURN c."
            )
        if self._name == origin.key:
            raise ParameterError(
                f"{quoted(origin.key)} is the nodes' key. Choose another property."
            )
        if origin.address:  # Otherwise, storing the run would fail first.
            graph.users_graph.check_writable()
        self._origin, self._connection = origin, graph.users_graph.connection

    def _check_server(self, dataset: str, location: str) -> None:
        """A store may be someone else's, so its word alone sends no password to another machine."""
        if location != self._server and (self._server or not _ON_THIS_MACHINE.fullmatch(location)):
            raise ParameterError(
                f"The nodes of {dataset!r} are at {location!r}. To connect there with your "
                "password, give that address to `graphclust write-property` as --source."
            )
        notice(f"The nodes of {dataset!r} are at {location}.")

    def _find_nodes(self, subject: Subject, rows: EncodedTable, labels: Sequence[int] = ()) -> None:
        keys = keys_of(rows)

        def own_values() -> set[tuple[str, int]]:
            return _stored_labels(self._store, subject.name) | set(zip(keys, labels, strict=False))

        self._nodes = WriteBack(
            self._connection,
            subject.name,
            self._origin,
            keys,
            self._name,
            own_values,
            replace=self._replace,
        )


def _stored_labels(store: Store, dataset: str) -> set[tuple[str, int]]:
    """Each key, with each label that a stored run of a data set gives it."""
    with suppress(GraphClustError):  # It may not be stored, or not have keys.
        table, roots = stored_subject(store, dataset).require_rows(), Index(store.roots())
        keys = keys_of(table)
        runs = (stored_run(store, table, each) for each in roots.dataset(dataset).runs)
        return {pair for run in runs for pair in zip(keys, run.labels.tolist(), strict=True)}
    return set()


def keys_of(rows: EncodedTable) -> list[str]:
    """Each row's key as text. They must all be there, and differ."""
    name = rows.options.key or ""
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
