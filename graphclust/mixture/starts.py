"""First guesses at the segments. Each gives every row a label, or its responsibilities."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from graphclust.arrays import Floats, Ints
from graphclust.errors import LimitError
from graphclust.mining.cliques import maximal_cliques
from graphclust.mining.graph import k_partite_graph
from graphclust.mining.links import Links
from graphclust.mixture.geometry import Geometry
from graphclust.mixture.rows import Rows
from graphclust.table.rows import Table

MAX_CLIQUES = 1000
_POWER_STEPS = 6

Clique = tuple[int, ...]


def find_cliques(table: Table, links: Links, slots: Ints) -> list[Clique]:
    """The maximal cliques, as slots, of as many of the strongest links as the budget allows.

    ``slots`` has each vertex's slot, or -1 for one that is not counted.
    """
    kept = np.flatnonzero((slots[links.source] >= 0) & (slots[links.target] >= 0))
    while len(kept):
        strongest = replace(links, **{name: each[kept] for name, each in vars(links).items()})
        try:
            graph = k_partite_graph(table.attributes, strongest)
            cliques = maximal_cliques(graph, max_cliques=MAX_CLIQUES)
            return sorted(tuple(np.unique(slots.take(clique)).tolist()) for clique in cliques)
        except LimitError:
            kept = kept[: len(kept) // 3]
    return []


def from_cliques(rows: Rows, cliques: list[Clique], count: int) -> Ints:
    """Pick cliques whose values carry the most new information, and give each its best rows.

    Rows that resemble none of them form one more group.
    """
    overall = rows.counts(np.ones((len(rows), 1)))[:, 0] / rows.total
    bits = -np.log(overall, out=np.zeros_like(overall), where=overall > 0)
    members = np.concatenate(cliques)
    owners = np.repeat(np.arange(len(cliques)), [len(clique) for clique in cliques])
    unclaimed, picked = overall * bits, np.zeros((len(overall), count + 1))
    for weights in picked.T[1:]:
        clique = list(cliques[np.argmax(np.bincount(owners, unclaimed[members]))])
        weights[clique] = bits[clique] / np.sqrt(np.sum(overall[clique] * bits[clique] ** 2) + 1)
        unclaimed[clique] /= 10
    # A score is in standard deviations, roughly, above that of an average row.
    scores = rows.sums(picked, -overall @ picked)
    scores[:, 0] = 1
    return scores.argmax(axis=1)


def embed(geometry: Geometry, count: int, random: Generator) -> Floats:
    """Place the rows on the leading eigenvectors of the value graph, by subspace iteration."""
    everyone = geometry.totals
    vectors = random.normal(size=(len(everyone), count + 2))
    for _ in range(_POWER_STEPS):
        pulled = geometry.pull(everyone, geometry.project(everyone, vectors))
        vectors = np.linalg.svd(pulled, full_matrices=False)[0]
    return geometry.project(everyone, vectors[:, :count])


def from_embedding(points: Floats, weights: Floats, count: int, random: Generator) -> Ints:
    """Group the rows around seeds that lie far apart, as k-means++ picks them."""
    labels, axes = np.zeros(len(points), np.int64), np.ascontiguousarray(points.T)
    squared_gaps, odds = np.full(len(points), np.inf), weights
    for number in range(count):
        seed = points[random.choice(len(points), p=odds / odds.sum())]
        to_seed = np.square(axes - seed[:, None]).sum(axis=0)
        labels[to_seed < squared_gaps] = number
        squared_gaps = np.minimum(squared_gaps, to_seed)
        if not (odds := weights * squared_gaps).any():
            break
    return labels


def halves(geometry: Geometry, responsibilities: Floats, random: Generator) -> Floats:
    """Cut every segment in two across its leading eigenvector: rows × 2k responsibilities."""
    counts = geometry.rows.counts(responsibilities)
    vectors = random.normal(size=counts.shape)
    for _ in range(_POWER_STEPS):
        vectors = geometry.pull(counts, geometry.project(counts, vectors) * responsibilities)
        vectors /= np.linalg.norm(vectors, axis=0) + 1e-300
    above = geometry.project(counts, vectors) > 0
    return np.hstack([responsibilities * above, responsibilities * ~above])
