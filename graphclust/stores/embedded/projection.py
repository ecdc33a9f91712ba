"""Gives the engine as much of the store as a query can reach."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphclust.stores.base import SHARED_LABEL
from graphclust.stores.embedded.engine import Engine
from graphclust.stores.embedded.reach import Kind, reachable
from graphclust.stores.embedded.rewriting import defects, terms
from graphclust.stores.embedded.tables import Tables
from graphclust.table.cells import is_text


class Projection:
    """An engine that holds some kinds of node and relationship, from some layers.

    ``quote`` is how its graph spells a double quote, and ``types`` are those of each property.
    """

    def __init__(self) -> None:
        self.engine = Engine()
        self.kinds: set[Kind] = set()
        self.quote = '"'
        self.types: dict[str, terms.Types] = {}
        self.with_tids: dict[str, bool] = {}
        self._layers: dict[str, str | None] | None = None
        self._marks: set[str] = set()

    def load(
        self, cypher: str, texts: list[str], tables: Tables, only: Collection[str] | None
    ) -> None:
        """Load afresh, unless the engine has all that a query with these texts needs."""
        if not self.engine.is_running:
            self.engine, self._layers = Engine(), None
        roots = [root for root in tables.roots() if only is None or root.id in only]
        layers = {root.id: root.properties.get("revised") for root in roots}
        batches = [batch for batch in tables.batches() if batch.layers <= layers.keys()]
        stored = {(root.label,) for root in roots} | {(b.name, *b.ends) for b in batches}
        kinds, marks = reachable(cypher, stored), _marks_in(pa.array(texts, pa.large_string()))
        lists_keys = re.search(r"(?i)\bkeys\s*\(", cypher)
        tids = (tables.node_bytes(id_, "tids") for id_ in layers if lists_keys)
        self.with_tids = {id_: True for each in tids for id_, cell in each.items() if cell}
        is_loaded = layers == self._layers and kinds <= self.kinds
        if is_loaded and self.quote == defects.quote_for(self._marks | marks):
            return

        def pieces() -> Iterator[tuple[Kind, pa.Table]]:
            for label in dict.fromkeys(root.label for root in roots):
                rows = [{"id": r.id, **r.properties} for r in roots if r.label == label]
                yield (label,), pa.Table.from_struct_array(pa.array(rows))
            for batch in batches:
                if (kind := (batch.name, *batch.ends)) in kinds:
                    yield from ((kind, table) for table in batch.read())

        self._layers, self._marks, self.types = None, set(), {}
        self.engine.call("clear")
        for kind, table in pieces():
            for name, column in zip(table.column_names, table.columns, strict=True):
                self.types[name] = self.types.get(name, frozenset()) | _types_of(column.type)
                if is_text(column.type) and name not in ("id", "source", "target"):
                    self._marks |= _marks_in(column)
            self.engine.call("add", kind, {n: _cells(table[n]) for n in table.column_names})
        self.quote = defects.quote_for(self._marks | marks)
        self.engine.call("build", SHARED_LABEL, self.quote)
        self._layers, self.kinds = layers, kinds


def _marks_in(texts: pa.Array | pa.ChunkedArray) -> set[str]:
    marked = texts.filter(pc.match_substring_regex(texts, r'^\["|[!#]'))
    return {mark for mark in ('["', "!", "#") if pc.any(pc.match_substring(marked, mark)).as_py()}


def _types_of(column: pa.DataType) -> terms.Types:
    tests = {
        is_text: terms.STRING,
        pa.types.is_integer: terms.INTEGER,
        pa.types.is_floating: terms.FLOAT,
        pa.types.is_boolean: terms.BOOLEAN,
        pa.types.is_null: frozenset[str](),
    }
    return next((types for test, types in tests.items() if test(column)), terms.LIST)


def _cells(column: pa.ChunkedArray) -> list[Any]:
    # Through NumPy is several times as quick, but would turn a number's nulls into NaN.
    is_quick = is_text(column.type) or not (column.null_count or pa.types.is_nested(column.type))
    return column.to_numpy().tolist() if is_quick else column.to_pylist()
