"""Blocks: groups of rows that share several things far more than chance explains.

`sharing` has the graph of rows and things, and the model of chance. `seeds` finds cliques in it,
`growth` turns them into blocks with the two steps in `block`, and `cards` describes those.
"""

from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphclust.algorithms.base import Clusterer
from graphclust.algorithms.blocks.block import admit, new_scratch
from graphclust.algorithms.blocks.cards import clusters_of, packed
from graphclust.algorithms.blocks.dependence import implied_columns
from graphclust.algorithms.blocks.growth import Block, Growth
from graphclust.algorithms.blocks.seeds import seeds_of
from graphclust.algorithms.blocks.sharing import Origins, Sharing, sharing_of
from graphclust.algorithms.constraints import Constraint, one_of, whole
from graphclust.errors import LimitError
from graphclust.progress import phase
from graphclust.result import UNCLUSTERED, Findings, Presentation
from graphclust.sources.matrices import table_of_links
from graphclust.table.rows import EncodedTable, Table
from graphclust.wording import counted, listing, quoted

# However few its links, a table is allowed the effort of this many.
_LEAST_LINKS = 5_000_000
# A seed is allowed for this much effort.
_EFFORT_A_SEED = 5_000
# A seed has three rows, or one for so many of ``min_rows``: a thin block has no larger clique.
_ROWS_A_SEED_ROW = 8


@dataclass(eq=False, repr=False)
class Blocks(Clusterer):
    """Groups of rows that share several things far beyond chance, the most surprising first.

    A thing is a value of any column: a device, an address, a venue. A member need not hold all of
    its block's things, and blocks may overlap. A sparse matrix is read as links: a row holds the
    columns in which it is not zero.

    Parameters
    ----------
    min_rows : int, default 3
        The fewest rows in a block.
    dependence : {"auto", "none"}, default "auto"
        "auto" leaves out a column that follows from others, as a country does from a city.
    max_passes : int, default 200
        Raise `LimitError` rather than read the links more than so many times over.

    Attributes
    ----------
    clusters_ : list of Cluster
        Each has its ``surprise`` in bits, its ``members``' ids, and a trait for each shared thing.
    labels_ : ndarray
        Each row's first block, or -1.

    Examples
    --------
    >>> clients = [{"phone", "card", "flat"}] * 4 + [{f"phone {n}", f"card {n}"} for n in range(99)]
    >>> block = Blocks().fit(clients).clusters_[0]
    >>> block.tids.tolist(), block.values
    ([0, 1, 2, 3], {'items': ('card', 'flat', 'phone')})
    """

    min_rows: int = 3
    dependence: str = "auto"
    max_passes: int = 200

    constraints: ClassVar[dict[str, Constraint]] = {
        "min_rows": whole(2),
        "dependence": one_of("auto", "none"),
        "max_passes": whole(1),
    }
    presentation = Presentation(is_ranked=True, cards="blocks")
    _made_for = "links"
    _takes_keys = True
    _most_options = None

    def _cluster(self, table: EncodedTable) -> Findings:
        with phase("Linking rows to what they share"):
            graph, origins, left_out = self._linked(table)
        max_effort = int(self.max_passes) * max(len(graph.things), _LEAST_LINKS)
        seed_rows = max(min(self.min_rows, 3), min(self.min_rows, table.n_rows) // _ROWS_A_SEED_ROW)
        try:
            with phase("Searching for seeds"):
                seeds = seeds_of(graph, int(seed_rows), max_effort // _EFFORT_A_SEED)
            with phase("Growing blocks"):
                growth = Growth(graph, max_effort)
                found = growth.merged(growth.grown(seeds))
        except LimitError:
            raise LimitError(
                f"The rows share so much that the search passed max_passes={self.max_passes:,}. "
                "Raise max_passes or min_rows, or leave out columns of common values with --ignore."
            ) from None
        blocks = [each for each in found if len(each.rows) >= self.min_rows]
        return Findings(
            clusters=clusters_of(table, graph, origins, blocks),
            model=_rules(blocks, origins),
            statistics={
                "links": len(graph.things),
                "things": len(graph.degrees),
                "seeds": len(seeds),
            },
            remark=f"{'' if blocks else self._why_none(graph, found)} {left_out}".strip(),
        )

    def _label(self, table: EncodedTable) -> NDArray[np.int64]:
        model = self.result_.model
        graph, origins = sharing_of(table, self.result_.n_rows)
        numbers = np.zeros(len(table.supports), np.int32)
        numbers[origins.vertices] = np.arange(len(origins.vertices))
        things, held = numbers[model["vertices"]], model["held"].astype(np.int32)
        labels, scratch = np.full(table.n_rows, UNCLUSTERED, dtype=np.int64), new_scratch(graph)
        rules = zip(pairwise(model["starts"].tolist()), model["sizes"].tolist(), strict=True)
        for number, ((start, stop), size) in reversed(list(enumerate(rules))):
            rows = admit(graph, things[start:stop], held[start:stop], size, np.False_, scratch)
            labels[origins.rows[rows]] = number
        return labels

    def _read(self, X: Any, weight: str | None) -> Table:
        return table_of_links(X) if sparse.issparse(X) else super()._read(X, weight)

    def _linked(self, table: EncodedTable) -> tuple[Sharing, Origins, str]:
        """The graph to search, and a sentence on the columns that it leaves out."""
        graph, origins = sharing_of(table, table.n_rows)
        if (
            self.dependence == "none"
            or not (skipped := implied_columns(table, graph, origins)).any()
        ):
            return graph, origins, ""
        names = listing([quoted(each.name) for each in compress(table.attributes, skipped)], 8)
        said = f"Left out {names}, which other columns imply. dependence=none counts them all."
        return *sharing_of(table, table.n_rows, skipped), said

    def _why_none(self, graph: Sharing, smaller: list[Block]) -> str:
        if smaller:
            largest = counted(max(len(each.rows) for each in smaller), "row")
            return f"No block has min_rows={self.min_rows:,}. The largest has {largest}."
        if len(graph.degrees) < 2:
            return "A block shares two things or more, and these rows do not share so many."
        return f"No {self.min_rows:,} rows or more share more than chance explains."


def _rules(blocks: list[Block], origins: Origins) -> dict[str, NDArray[Any]]:
    """What `admit` needs to label rows, with each thing as a vertex of the table."""
    starts, things = packed([each.things for each in blocks])
    return {
        "starts": starts,
        "vertices": origins.vertices[things],
        "held": packed([each.held for each in blocks])[1],
        "sizes": np.array([each.size for each in blocks], np.int64),
    }
