"""Reads a table from the store's own graph: the nodes with a label, or the rows of a query."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from graphclust.errors import InputError, ParameterError, QueryError
from graphclust.progress import notice, phase
from graphclust.reading.raw import RawColumn
from graphclust.sources.records import Gathered, gather_records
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
from graphclust.stores.schema.origin import Origin, key_text
from graphclust.table.cells import as_text
from graphclust.table.options import FileFormat, ReadOptions
from graphclust.wording import listing, option_name, quoted


@dataclass(frozen=True)
class GraphRows(Gathered):
    """Rows from a graph, and where in it they came from."""

    origin: Origin
    id_column: RawColumn | None

    def keys(self) -> list[str]:
        cells = as_text(self.id_column.distinct.cells).to_pylist() if self.id_column else []
        return list(filter(None, cells))


def chosen_source(
    store: Store,
    source: Any,
    nodes: str | None,
    cypher: str | None,
    read_options: Mapping[str, Any],
    target: str | None = None,
) -> Any:
    """The source as given, or else what the graph gives. ``target`` is about to be written."""
    if nodes is None and cypher is None:
        return source
    if sum(each is not None for each in (source, nodes, cypher)) > 1:
        raise ParameterError("Give only one of a source, --nodes and --cypher.")
    options = ReadOptions.of(**read_options)
    for name in (*vars(FileFormat()), "baskets"):
        if getattr(options, name) and name not in ("decimal", "date_order"):
            raise ParameterError(f"{option_name(name)} is for files. Leave it out.")
    return read_graph(store, Origin(nodes, cypher), options.id or options.group_by, target)


def read_graph(
    store: Store, origin: Origin, id_column: str | None, target: str | None
) -> GraphRows:
    def read() -> tuple[_Flattener, list[RawColumn]]:
        flattener = _Flattener(id_column)
        with phase("Reading the graph"), _answer(store, origin) as answer:
            return flattener, gather_records(flattener.records(answer))

    flattener, columns = store.retried(read)
    if not columns:
        raise InputError("The graph gave no rows, or only nodes without properties.")
    if flattener.vectors:
        notice(f"Left out as vectors: {listing(sorted(map(quoted, flattener.vectors)), 3)}.")
    cypher = origin.cypher or ""
    labels = [origin.nodes] if origin.nodes else cypher_patterns.labels_and_types(cypher)
    graph, labels = store.users_graph, [*labels, *flattener.any_labels]
    named = flattener.named(columns, graph.written_properties(labels) if graph else set(), target)
    for path in (path for path, column in named.items() if column.name == id_column):
        home = (
            ((origin.nodes,), named[path].name) if origin.nodes else flattener.key_of(path, cypher)
        )
        origin = Origin(origin.nodes, origin.cypher, *home)
    ids = next((column for column in named.values() if column.name == id_column), None)
    return GraphRows(list(named.values()), origin, ids)


def _answer(store: Store, origin: Origin) -> AbstractContextManager[Answer]:
    if origin.cypher is None:
        if store.users_graph is None:
            raise InputError(
                f"{store.location} is a file, which holds no nodes of yours. Name your server with "
                "--store neo4j://HOST, or read the stored graph with --cypher."
            )
        return store.users_graph.nodes(str(origin.nodes))
    query, index = queries.find_query(origin.cypher), Index(store.roots())
    if unknown := set(query.parameters) - {"run", "other_run", "dataset", *query.defaults}:
        raise QueryError(f"--cypher takes no parameters. Write the value of ${min(unknown)} in it.")
    arguments = queries.arguments(query, {}, index, store)
    return store.answer(query.text, arguments, query.layers(arguments, index))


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
        self, columns: list[RawColumn], written: set[str], target: str | None
    ) -> dict[str, RawColumn]:
        """The columns to keep, by path. A property has its own name unless another has that too."""
        kept, clusters = {}, []
        for column in columns:
            _, name = self._inner.get(column.name, ("", column.name))
            is_ours = name in written and pa.types.is_integer(column.distinct.cells.type)
            if name != self._id and (name == target or (is_ours and column.name in self._inner)):
                clusters.append(quoted(name))
            elif name not in self.vectors:
                kept[column.name] = replace(column, name=name).hinted(
                    are_dates=column.name in self._dates
                )
        if clusters:
            notice(f"Left out, as clusters are written there: {listing(clusters, 3)}.")
        uses = Counter(column.name for column in kept.values())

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
