"""One type of relationship as a set column: each node's neighbours, by name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, repeat
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.reading.guesses.missing import no_answers
from graphclust.reading.raw import Distinct, Hints, RawColumn
from graphclust.table.cells import TEXT, trimmed_text
from graphclust.table.columns import code_type
from graphclust.table.schema import value_keys

if TYPE_CHECKING:
    from graphclust.stores.neo4j.neighbours import Batch


@dataclass(frozen=True)
class Neighbours:
    """The neighbours by one type of relationship.

    Attributes
    ----------
    ids, names : each neighbour's element id, and its name, which may be empty or another's too.
    numbered : its name, or else its label, with the end of that id: ``Main Street (#12)``.
    rows, targets : each relationship's row, and its neighbour's place among those.
    keys : the properties that most of the names come from.
    """

    ids: pa.Array
    names: pa.Array
    numbered: pa.Array
    rows: NDArray[np.int32]
    targets: NDArray[np.int32]
    keys: tuple[str, ...]

    @classmethod
    def of(cls, batches: Iterable["Batch"], row_of: Mapping[str, int]) -> Self:
        """``row_of`` has each node's row by its id. A node made since then is left out."""
        none = pa.array([], TEXT)
        ids, names, labels, keys = [none], [none], [none], set[str]()
        rows, degrees = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
        for batch in batches:
            ids.append(pa.array(batch.ids, TEXT))
            names.append(trimmed_text(pa.array(batch.names, TEXT)))
            label = pa.scalar(":".join(sorted(batch.labels)) or "Node", TEXT)
            labels.append(pa.repeat(label, len(batch.ids)))
            keys.update(batch.keys[:1])
            holders = map(row_of.get, chain.from_iterable(batch.holders), repeat(-1))
            rows.append(np.fromiter(holders, np.int32))
            degrees.append(np.fromiter(map(len, batch.holders), np.int32))
        id_, name, label = map(pa.concat_arrays, (ids, names, labels))
        number = pc.replace_substring_regex(id_, r"^(?:.*:)?(.*)$", r"(#\1)")
        numbered = pc.binary_join_element_wise(
            pc.if_else(pc.equal(name, ""), label, name), number, pa.scalar(" ", TEXT)
        )
        row = np.concatenate(rows)
        target = np.repeat(np.arange(len(id_), dtype=np.int32), np.concatenate(degrees))
        return cls(id_, name, numbered, row[row >= 0], target[row >= 0], tuple(sorted(keys)))

    def column(self, name: str, n_rows: int) -> RawColumn:
        """A list for each row, in order of name, with an item for each relationship."""
        shown = self._shown()
        order = np.asarray(pc.sort_indices(shown))
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.arange(len(order))
        links = np.sort(self.rows.astype(np.int64) * len(order) + ranks[self.targets])
        rows, ranked = np.divmod(links, max(len(order), 1))
        ends = np.searchsorted(rows, np.arange(n_rows + 1))
        lists = pa.LargeListArray.from_arrays(ends, shown.take(order[ranked]))
        codes = np.arange(n_rows, dtype=code_type(n_rows))
        return RawColumn(name, Distinct(lists), codes, Hints(scale="set"))

    def _shown(self) -> pa.Array:
        """A neighbour's number is added where reading would join it to another, or drop it."""
        is_numbered = no_answers(Distinct(self.names), ()) | np.asarray(pc.equal(self.names, ""))
        while True:  # Again, as a name may be what another has just become.
            shown = pc.if_else(is_numbered, self.numbered, self.names)
            same = np.asarray(pc.dictionary_encode(value_keys(shown, True)).indices)
            clashes = (np.bincount(same)[same] > 1) & ~is_numbered
            if not clashes.any():
                return shown
            is_numbered |= clashes
