"""Builds kglite's graph in memory, from as much of the store as a query can reach."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import kglite
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.stores.base import SHARED_LABEL
from graphclust.stores.embedded import defects
from graphclust.stores.embedded.reach import Kind, reachable
from graphclust.stores.embedded.tables import Tables
from graphclust.table.cells import is_text

# With these, a whole number or a boolean stays one beside a null.
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


@dataclass(frozen=True)
class Projection:
    """Some kinds of node and relationship, from some layers as they were last revised."""

    layers: dict[str, str | None] = field(default_factory=dict)
    elements: dict[Kind, pa.Table] = field(default_factory=dict)
    kinds: frozenset[Kind] = frozenset()
    _graphs: dict[str, kglite.KnowledgeGraph] = field(default_factory=dict)

    def for_query(self, cypher: str, tables: Tables, only: Collection[str] | None) -> "Projection":
        """This one if it has all that a query needs, and else a new one."""
        roots = [root for root in tables.roots() if only is None or root.id in only]
        layers = {root.id: root.properties.get("revised") for root in roots}
        batches = [batch for batch in tables.batches() if batch.layers <= layers.keys()]
        stored = {(root.label,) for root in roots} | {(b.name, *b.ends) for b in batches}
        kinds = reachable(cypher, stored)
        if layers == self.layers and kinds <= self.kinds:
            return self
        pieces: dict[Kind, list[pa.Table]] = defaultdict(list)
        for root in roots:
            pieces[root.label,].append(pa.Table.from_pylist([{"id": root.id, **root.properties}]))
        for batch in batches:
            if (kind := (batch.name, *batch.ends)) in kinds:
                pieces[kind] += batch.read()
        elements = {
            kind: pa.concat_tables(each, promote_options="permissive")
            for kind, each in pieces.items()
            if each
        }
        return Projection(layers, elements, frozenset(kinds))

    def quote_with(self, texts: list[str]) -> str:
        """How to spell a double quote, in this graph and in a query that has these texts."""
        own = pa.array(texts, pa.large_string())
        if not (self._has_bracketed_quote or pc.any(pc.starts_with(own, '["')).as_py()):
            return '"'
        columns = [own, *self._text_columns()]
        return defects.quote_for(
            mark
            for mark in "!#"
            if any(pc.any(pc.match_substring(c, mark)).as_py() for c in columns)
        )

    def graph(self, quote: str) -> kglite.KnowledgeGraph:
        """A graph that any number of threads may query."""
        if quote not in self._graphs:
            graph = kglite.KnowledgeGraph()
            # Nodes first. Each kind goes in one call, or parallel relationships would be merged.
            for kind in sorted(self.elements, key=len):
                _add(graph, kind, _with_quote(self.elements[kind], quote))
            graph.read_only(True)
            self._graphs[quote] = graph
        return self._graphs[quote]

    @cached_property
    def _has_bracketed_quote(self) -> bool:
        return any(pc.any(pc.starts_with(each, '["')).as_py() for each in self._text_columns())

    def _text_columns(self) -> list[pa.ChunkedArray]:
        return [c for each in self.elements.values() for c in each.columns if is_text(c.type)]


def _with_quote(elements: pa.Table, quote: str) -> pa.Table:
    if quote == '"':
        return elements
    columns = [
        pc.replace_substring(c, '"', quote) if is_text(c.type) else c for c in elements.columns
    ]
    return pa.table(columns, elements.column_names)


def _add(graph: kglite.KnowledgeGraph, kind: Kind, elements: pa.Table) -> None:
    frame = elements.to_pandas(types_mapper=_NULLABLE.get)
    if len(kind) == 1:
        frame[defects.TITLE] = None
        graph.add_nodes(frame, kind[0], "id", defects.TITLE, labels=[SHARED_LABEL])
    else:
        type_, source, target = kind
        graph.add_relationships(frame, type_, source, "source", target, "target")
