"""Part of a graph as a table: the nodes with a label, or the rows of a query."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pyarrow as pa

from graphclust.errors import InputError, ParameterError, QueryError
from graphclust.progress import notice, phase
from graphclust.reading.decisions import Decisions
from graphclust.reading.names import with_unique_names
from graphclust.reading.raw import RawColumn
from graphclust.reading.source import Source
from graphclust.sources.neighbours import Neighbours
from graphclust.sources.records import gather_records
from graphclust.sources.tables import LAYOUT
from graphclust.stores import cypher_patterns, queries
from graphclust.stores.base import (
    PLAIN_TYPES,
    SHARED_LABEL,
    VECTOR_LENGTH,
    Answer,
    Moment,
    Node,
    Store,
)
from graphclust.stores.index import Index
from graphclust.stores.schema.origin import key_text
from graphclust.table.codebook import Codebook
from graphclust.table.options import ReadOptions
from graphclust.table.origin import Origin
from graphclust.wording import listing, option_name, quoted


class Graph(Source):
    """It is read once, and only read. ``target`` is a property that is about to be written.

    Attributes
    ----------
    labels, element_ids : once nodes have been read, what they have in common, and each row's id.
    neighbours : theirs, for each type of relationship that was asked for.
    """

    def __init__(
        self, store: Store, origin: Origin, target: str | None = None, *, is_quiet: bool = False
    ) -> None:
        if store.users_graph and store.users_graph.connection.address == origin.address:
            origin = replace(origin, address=None)
        self._store, self._origin, self._target = store, origin, target
        self.name, self.address = origin.nodes or "query", origin.address
        self._is_quiet = is_quiet
        self._columns: dict[str, RawColumn] = {}
        self.labels = origin.labels
        self.element_ids: list[str] = []
        self.neighbours: dict[str, Neighbours] = {}

    def options_for(self, given: ReadOptions) -> ReadOptions:
        for name in sorted(name for name in LAYOUT if getattr(given, name)):
            raise ParameterError(f"{option_name(name)} is for files. Leave it out.")
        return given

    def columns(self, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
        if not self._columns:
            ids = (e.column for e in cast(Codebook, options.codebook or ()) if e.role == "id")
            with graph_of(self._store, self._origin, read_only=True) as graph:
                self._read(graph, options.id or next(ids, options.group_by))
        first, *others = (each.typed() for each in self._columns.values())
        if nodes := self.element_ids:
            first = first.with_form("element_id", nodes, np.arange(len(nodes), dtype=np.int32))
        return with_unique_names([first, *others], decisions)

    def origin(self, options: ReadOptions) -> Origin:
        paths = [path for path, column in self._columns.items() if column.name == options.key]
        if not (paths and self._origin.cypher):
            return replace(self._origin, labels=self.labels).keyed_by(options.key)
        labels, key = self._flattener.key_of(paths[0], self._origin.cypher)
        return replace(self._origin, labels=labels, key=key)

    def _read(self, graph: Store, id_column: str | None) -> None:
        def gathered() -> list[RawColumn]:
            self._flattener = _Flattener(id_column)
            with phase("Reading the graph"):
                if cypher is None:
                    return self._read_nodes(graph)
                with _answer(graph, cypher) as answer:
                    return gather_records(self._flattener.records(answer))

        cypher, theirs = self._origin.cypher, graph.users_graph
        if not ((columns := graph.retried(gathered)) or self.neighbours):
            raise InputError(
                "The graph gave no rows, or only nodes without properties. With --nodes, "
                "--via '*' reads their relationships."
            )
        labels = self.labels if cypher is None else cypher_patterns.labels_and_types(cypher)
        labels = [*labels, *self._flattener.any_labels]
        written = theirs.written_properties(labels) if theirs else set()
        self._columns = self._flattener.named(columns, written, self._target, self.neighbours)
        for type_, found in self.neighbours.items():
            self._columns[f"-[{type_}]-"] = found.column(type_, len(self.element_ids))
        if theirs and self.address:
            self._origin = replace(self._origin, database_id=theirs.database_id())
        if not self._is_quiet:
            self._tell()

    def _read_nodes(self, graph: Store) -> list[RawColumn]:
        if (theirs := graph.users_graph) is None:
            raise InputError(
                f"{graph.location} is a file, which holds no nodes of yours. Give your server as "
                "the source, such as 'neo4j://localhost', or read the stored graph with --cypher."
            )
        from graphclust.stores.neo4j.neighbours import neighbours, types_of

        def rows() -> Iterator[list[Any]]:
            for id_, properties in nodes:
                self.element_ids.append(id_)
                yield [properties]

        self.labels, self.element_ids = theirs.labels_in(str(self._origin.nodes)), []
        via, connection = self._origin.via, theirs.connection
        types = types_of(connection, self.labels, via) if via else {}
        with theirs.nodes(self.labels) as nodes:
            columns = gather_records(self._flattener.records(Answer(["n"], rows())))
        row_of = {id_: row for row, id_ in enumerate(self.element_ids if types else ())}
        skipped = (theirs.written_properties() | {self._target or ""}) if types else set()
        for type_, chosen in types.items():
            batches = neighbours(connection, self.labels, type_, chosen, skipped)
            self.neighbours[type_] = Neighbours.of(batches, row_of)
        return columns

    def _tell(self) -> None:
        if vectors := self._flattener.vectors:
            notice(f"Left out as vectors: {listing(sorted(map(quoted, vectors)), 3)}.")
        if clusters := self._flattener.clusters:
            notice(f"Left out, as clusters are written there: {listing(clusters, 3)}.")
        if self.neighbours:
            keys = sorted({quoted(key) for each in self.neighbours.values() for key in each.keys})
            notice(
                f"Read the neighbours by {listing(list(map(quoted, self.neighbours)), 5)}, and "
                f"named them by {listing(keys, 5) or 'their labels'}. --via 'TYPE.PROPERTY' picks "
                "another name."
            )


def graph_of(store: Store, origin: Origin, *, read_only: bool) -> AbstractContextManager[Store]:
    """The database that has an origin's nodes: another server's, or else the store's own."""
    if origin.address is None:
        return nullcontext(store)
    from graphclust.stores.neo4j import Neo4jStore

    return closing(Neo4jStore(origin.address, read_only=read_only))


def _answer(graph: Store, cypher: str) -> AbstractContextManager[Answer]:
    query, index = queries.find_query(cypher), Index(graph.roots())
    if unknown := set(query.parameters) - {"run", "other_run", "dataset", *query.defaults}:
        raise QueryError(f"--cypher takes no parameters. Write the value of ${min(unknown)} in it.")
    arguments = queries.arguments(query, {}, index, graph)
    return graph.answer(query.text, arguments, query.layers(arguments, index))


class _Flattener:
    """Makes a query's rows flat. A cell's path is its column, then its property: ``c.age``."""

    def __init__(self, id_column: str | None) -> None:
        self._id = id_column
        self._columns: list[str] = []
        # For each path into a node or a map: its column, and the rest.
        self._inner: dict[str, tuple[str, str]] = {}
        self._paths: dict[tuple[str, str], str] = {}
        self._dates: set[str] = set()
        self._shared_labels: dict[str, frozenset[str]] = {}
        self.any_labels: set[str] = set()
        self.vectors: set[str] = set()
        # The properties that were left out because clusters are written to them.
        self.clusters: list[str] = []

    def records(self, answer: Answer) -> Iterator[dict[str, Any]]:
        self._columns = list(answer.names)
        for row in answer.rows:
            record: dict[str, Any] = {}
            for column, cell in zip(answer.names, row, strict=True):
                if isinstance(cell, Node):
                    self.any_labels |= cell.labels
                    shared = self._shared_labels.get(column, cell.labels)
                    self._shared_labels[column] = shared & cell.labels
                self._put(record, column, "", cell)
            yield record

    def named(
        self, columns: list[RawColumn], written: set[str], target: str | None, taken: Iterable[str]
    ) -> dict[str, RawColumn]:
        """The columns to keep, by path. A property has its own name unless another has that too."""
        kept = {}
        for column in columns:
            _, name = self._inner.get(column.name, ("", column.name))
            is_ours = name in written and pa.types.is_integer(column.distinct.cells.type)
            if name != self._id and (name == target or (is_ours and column.name in self._inner)):
                self.clusters.append(quoted(name))
            elif name not in self.vectors:
                kept[column.name] = replace(column, name=name).hinted(
                    are_dates=column.name in self._dates
                )
        uses = Counter([*taken, *(column.name for column in kept.values())])

        def place(path: str) -> tuple[int, str]:  # A node's properties come in no fixed order.
            return self._columns.index(self._inner.get(path, (path,))[0]), path

        return {
            path: replace(kept[path], name=path) if uses[kept[path].name] > 1 else kept[path]
            for path in sorted(kept, key=place)
        }

    def key_of(self, path: str, cypher: str) -> tuple[tuple[str, ...], str]:
        """The labels of the nodes that a column is a property of, and that property, if known."""
        column, name = self._inner.get(path, (path, ""))
        labels = self._shared_labels.get(column, frozenset())
        if not labels:
            variable, name = cypher_patterns.property_behind(cypher, column, name)
            labels = cypher_patterns.labels_of(cypher, variable)
        return (tuple(sorted(labels)), name) if labels and SHARED_LABEL not in labels else ((), "")

    def _put(self, record: dict[str, Any], column: str, name: str, cell: Any) -> None:
        path = self._path(column, name) if name else column
        if self._id in (name, path):
            record[path] = cell if type(cell) is int or cell is None else str(key_text(cell))
        elif type(cell) in PLAIN_TYPES:
            record[path] = cell
        elif isinstance(cell, dict):
            for key, item in cell.items():
                self._put(record, column, f"{name}.{key}" if name else key, item)
        elif isinstance(cell, Moment):
            self._dates.add(path)
            record[path] = str(cell)
        elif not isinstance(cell, list) or (name and _is_vector(cell)):
            self.vectors.add(name or column)
        elif any(isinstance(item, dict | list) for item in cell):
            raise InputError(
                f"Column {quoted(path)} is a list of nodes, maps or lists. Collect one property "
                "of each, as in collect(product.category)."
            )
        else:
            record[path] = sorted(cell, key=str)  # collect() keeps no order

    def _path(self, column: str, name: str) -> str:
        if (column, name) not in self._paths:
            self._paths[column, name] = path = f"{column}.{name}"
            if path not in self._columns:
                self._inner[path] = column, name
        return self._paths[column, name]


def _is_vector(items: list[Any]) -> bool:
    return len(items) >= VECTOR_LENGTH and type(items[0]) is float
