"""The bipartite graph of rows and the things that they share, and what chance predicts in it.

By chance, a thing's holders would be any rows at all, though more often those with many links. A
thing that c of a group's k rows hold is then as surprising as the hypergeometric law says, less
what the holders' own activity explains. All surprise is in nats.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import gammaln

from graphclust.arrays import Flags, Floats, Ints
from graphclust.compiled import subkernel
from graphclust.table.columns import MISSING
from graphclust.table.rows import EncodedTable

Numbers = NDArray[np.int32]

# In each of its rows, a thing meets this many of the next commoner, which keeps a pass linear.
WINDOW = 128


class Sharing(NamedTuple):
    """Links in both directions, each list ascending. Things are numbered from the rarest."""

    row_starts: Ints
    things: Numbers
    thing_starts: Ints
    holders: Numbers
    # By row: the log of how many times as likely as an average row it is to hold a thing.
    activity: Floats
    # By thing, in the table that was fitted: its holders, and the log of its rows over them.
    degrees: Ints
    rarity: Floats
    log_factorials: Floats


class Origins(NamedTuple):
    """Each row's position in the table, and each thing's vertex."""

    rows: Ints
    vertices: Ints


def sharing_of(
    table: EncodedTable, n_fitted: int, skipped: Flags | None = None
) -> tuple[Sharing, Origins]:
    """Number rows and things by their content, so that their order in the table changes nothing.

    The table's ``supports`` are those of a fit to ``n_fitted`` rows. Unshared things are left out,
    and those of ``skipped`` features.
    """
    supports, links = table.supports, table.incidence()
    columns, keys = columns_of(table), [(-len(each.values), each.name) for each in table.attributes]
    finest_first = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
    vertices = np.flatnonzero(supports > 1)
    if skipped is not None:
        vertices = vertices[~skipped[columns[vertices]]]
    vertices = vertices[np.lexsort((finest_first[columns[vertices]], supports[vertices]))]
    activity = _activity(table, np.diff(links.indptr), n_fitted)
    links = sparse.csr_array((np.ones(links.nnz, bool), links.indices, links.indptr), links.shape)
    links = links[:, vertices]
    links.sort_indices()
    rows = _by_content(links, activity)
    by_row = links[rows]
    by_thing = by_row.tocsc()
    graph = Sharing(
        row_starts=by_row.indptr.astype(np.int64),
        things=by_row.indices.astype(np.int32, copy=False),
        thing_starts=by_thing.indptr.astype(np.int64),
        holders=by_thing.indices.astype(np.int32, copy=False),
        activity=activity[rows],
        degrees=supports[vertices],
        rarity=np.log(n_fitted / supports[vertices]),
        log_factorials=gammaln(np.arange(1.0, n_fitted + 2)),
    )
    return graph, Origins(rows, vertices)


def columns_of(table: EncodedTable) -> Ints:
    """The position of each vertex's feature."""
    sizes = [len(each.values) for each in table.attributes]
    return np.repeat(np.arange(len(sizes)), sizes)


def _by_content(links: sparse.csr_array, activity: Floats) -> Ints:
    """Rows by their rarest thing, which keeps a block together in memory, and then by a hash."""
    salts = np.random.default_rng(0).integers(2**63, size=links.shape[1], dtype=np.uint64)
    hashes = links @ salts + activity.view(np.uint64)
    rarest = np.append(links.indices, 0)[links.indptr[:-1]] * (np.diff(links.indptr) > 0)
    return np.argsort(rarest.astype(np.uint64) << np.uint64(38) | hashes >> np.uint64(26))


def _activity(table: EncodedTable, n_links: NDArray[np.integer], n_fitted: int) -> Floats:
    """The log odds ratio of a row's links to the mean, and never below zero.

    Links within a standard deviation of the mean are luck, not a habit. A column that is no set
    is one link for every row: where it is blank, the row may have had a value of its own.
    """
    sets = [each for each in table.attributes if each.is_set]
    plain = [each for each in table.features if not each.attribute.is_set]
    n_links = n_links + sum(each.codes == MISSING for each in plain)
    mean = sum(sum(each.supports) for each in sets) / n_fitted + len(plain)
    n_things = sum(len(each.values) for each in sets) + len(plain) * n_fitted
    usual = np.maximum(n_links - np.sqrt(n_links), mean)
    return np.log(usual / mean * (n_things + 1 - mean) / (n_things + 1 - n_links.clip(min=mean)))


@subkernel
def log_choices(graph: Sharing, n: int, k: int) -> float:
    """The log of n choose k: what it costs to name k of n."""
    return graph.log_factorials[n] - graph.log_factorials[k] - graph.log_factorials[n - k]


@subkernel
def surprise_of(graph: Sharing, thing: int, count: int, n_members: int) -> float:
    """Minus the log of the chance that ``count`` of some rows hold a thing. 0 if that is few."""
    n_rows, degree = len(graph.log_factorials) - 1, graph.degrees[thing]
    if count * n_rows <= n_members * degree:
        return 0.0
    inside = log_choices(graph, n_members, count)
    outside = log_choices(graph, n_rows - n_members, degree - count)
    return log_choices(graph, n_rows, degree) - inside - outside


@subkernel
def link_between(graph: Sharing, row: int, thing: int) -> int:
    """The link's place in ``graph.things``, or -1."""
    place, end = graph.row_starts[row], graph.row_starts[row + 1]
    while place < end:
        middle = (place + end) >> 1
        if graph.things[middle] == thing:
            return middle
        if graph.things[middle] < thing:
            place = middle + 1
        else:
            end = middle
    return -1
