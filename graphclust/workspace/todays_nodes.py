"""Finds a data set's nodes and their neighbours again, in the graph as it is now.

With --id, a row's node is the one with its key. Without, it is the one with its element id. But
the server gives a deleted node's id to a new one, so that node must also be known by its cells.
If the graph gives the very same table again, as after it was loaded afresh, no id is needed.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from graphclust.arrays import Flags
from graphclust.errors import InputError
from graphclust.reading.decisions import Decisions
from graphclust.reading.raw import RawColumn
from graphclust.sources.graphs import Graph
from graphclust.stores.base import Store
from graphclust.table.cells import TEXT, as_text, coded, plain
from graphclust.table.columns import MISSING, Column
from graphclust.table.options import ReadOptions
from graphclust.table.origin import Origin
from graphclust.table.rows import EncodedTable
from graphclust.wording import listing, quoted
from graphclust.workspace.write_back import keys_of


class TodaysNodes:
    """The nodes of the store's own graph, and which of them are a table's rows.

    Attributes
    ----------
    labels, ids : what the nodes have in common, and the element id of each.
    places : for each of the table's rows, its node's place among those, or -1 if it has none.
    neighbours : theirs, by type of relationship.
    """

    def __init__(
        self, store: Store, origin: Origin, table: EncodedTable, graph: Graph | None = None
    ) -> None:
        """``graph`` is what the table was just read from, if its element ids still hold."""
        is_fresh = graph is not None and len(graph.element_ids) == table.n_rows
        if not (graph and is_fresh):
            nodes = replace(origin, nodes=origin.nodes or origin.words, cypher=None, address=None)
            graph = Graph(store, nodes, is_quiet=True)
            raws = graph.columns(ReadOptions(id=origin.key or None), Decisions())
            self._table, self._raws = table, {raw.name: raw for raw in raws}
        self.labels, self.ids = graph.labels, pa.array(graph.element_ids, TEXT)
        self.neighbours = graph.neighbours
        if is_fresh:
            self.places = np.arange(table.n_rows, dtype=np.int32)
        else:
            self.places = self._by_key(origin) if origin.key else self._by_element_id()

    def links(
        self, column: Column, places: NDArray[np.int32]
    ) -> tuple[sparse.csr_array, sparse.csr_array]:
        """For a column of neighbours: the rows × today's neighbours, and its values × those."""
        found, attribute = self.neighbours[column.attribute.name], column.attribute
        # Whether a name needed its number may have changed since.
        codes = attribute.codes_of_cells(found.numbered, MISSING)
        codes = np.where(codes == MISSING, attribute.codes_of_cells(found.names, MISSING), codes)
        known, width = np.flatnonzero(codes != MISSING), len(codes)
        # The last row is empty, for the place -1.
        by_node = marks(found.rows, found.targets, (len(self.ids) + 1, width))
        return by_node[places], marks(codes[known], known, (len(attribute.values), width))

    def _by_key(self, origin: Origin) -> NDArray[np.int32]:
        keys, todays = pa.array(keys_of(self._table), TEXT), self._texts(origin.key)
        counts = pc.value_counts(todays.filter(pc.is_in(todays, keys)))
        if repeated := counts.field("values").filter(pc.greater(counts.field("counts"), 1)):
            raise InputError(
                f"No link was written: {quoted(origin.key)} is not unique, as several "
                f"{origin.words} nodes have {listing(list(map(quoted, repeated.to_pylist())), 3)}. "
                "Give --id a property that is, or leave it out."
            )
        return _places(keys, todays)

    def _by_element_id(self) -> NDArray[np.int32]:
        """A node is known by a cell that no other row had, or else by being much as it was."""
        table = self._table
        stored = (plain(each["element_id"]) for each in table.file_forms() if "element_id" in each)
        places = _places(next(stored, pa.nulls(table.n_rows, TEXT)), self.ids)
        has_own_cell, is_same, kept = self._compared(places)
        places[~(has_own_cell | (is_same & (kept >= 0.5)))] = MISSING
        if (places == MISSING).any() and len(self.ids) == table.n_rows:
            _, is_same, kept = self._compared(in_order := np.arange(table.n_rows, dtype=np.int32))
            return in_order if (is_same & (kept == 1)).all() else places
        return places

    def _compared(self, places: NDArray[np.int32]) -> tuple[Flags, Flags, NDArray[np.float64]]:
        """For each row and its node: whether that has a cell that no other row had, whether it has
        all the same properties, and the share of the row's neighbours that it has."""
        n_rows, nodes = len(places), pa.array(places, mask=places == MISSING)
        has_own_cell, is_same = np.zeros(n_rows, bool), np.ones(n_rows, bool)
        n_links, n_lost = np.zeros((2, n_rows))
        for column in self._table.columns:
            if column.attribute.name in self.neighbours:
                if column.attribute.values:
                    (todays, named), before = self.links(column, places), column.incidence()
                    n_links += before.sum(axis=1)
                    n_lost += (before - before.multiply(todays @ named.T > 0)).sum(axis=1)
                continue
            for own, cells in zip(column.attribute.in_file, column.file_cells(), strict=True):
                texts = as_text(cells).fill_null("")
                is_equal = pc.equal(texts, self._texts(own.name).take(nodes)).fill_null(False)
                same = np.asarray(pc.dictionary_encode(texts).indices)
                is_own = (np.bincount(same)[same] == 1) & np.asarray(pc.not_equal(texts, ""))
                has_own_cell |= np.asarray(is_equal) & is_own
                is_same &= np.asarray(is_equal)
        return has_own_cell, is_same, 1 - n_lost / np.maximum(n_links, 1)

    def _texts(self, name: str) -> pa.Array:
        raw: RawColumn | None = self._raws.get(name)
        cells = coded(raw.codes, raw.distinct.cells) if raw else pa.nulls(len(self.ids), TEXT)
        return as_text(cells).fill_null("")


def marks(
    rows: NDArray[np.integer], columns: NDArray[np.integer], shape: tuple[int, int]
) -> sparse.csr_array:
    """A matrix with 1 in some cells, however often each is given."""
    given = sparse.csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape=shape)
    given.data[:] = 1
    return given


def _places(wanted: pa.Array, among: pa.Array) -> NDArray[np.int32]:
    return np.array(pc.index_in(wanted, among).fill_null(MISSING))
