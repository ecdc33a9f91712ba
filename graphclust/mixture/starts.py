"""First guesses at the segments. Each is the counts, slots × segments, of some groups of rows."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.cluster.vq import vq

from graphclust.errors import LimitError
from graphclust.mining.cliques import maximal_cliques
from graphclust.mining.graph import k_partite_graph
from graphclust.mining.links import Links
from graphclust.mixture.coding import Coding, Floats
from graphclust.mixture.rows import Rows
from graphclust.table.rows import Table

MAX_CLIQUES = 1000
_POWER_STEPS = 6
# Added to each value's share, so that a few rare values cannot own an eigenvector.
_DAMPING = 0.02

Clique = tuple[int, ...]


def find_cliques(table: Table, coding: Coding, links: Links) -> list[Clique]:
    """The maximal cliques, as slots, of as many of the strongest links as the budget allows."""
    slots = coding.slots_of_vertices(table)
    modelled = slots >= 0
    kept = np.flatnonzero(modelled[links.source] & modelled[links.target])
    while len(kept):
        strongest = replace(links, **{name: each[kept] for name, each in vars(links).items()})
        try:
            graph = k_partite_graph(table.attributes, strongest)
            cliques = maximal_cliques(graph, max_cliques=MAX_CLIQUES)
            return sorted(tuple(np.unique(slots.take(clique)).tolist()) for clique in cliques)
        except LimitError:
            kept = kept[: len(kept) // 3]
    return []


def from_cliques(rows: Rows, cliques: list[Clique], count: int) -> Floats:
    """Pick cliques whose values carry the most new information, and give each its best rows.

    Rows that resemble none of them form one more group.
    """
    overall = rows.coding.overall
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
    return rows.counts_by_label(scores.argmax(axis=1))


def embed(rows: Rows, count: int, random: Generator) -> Floats:
    """Place the rows on the leading eigenvectors of the value graph, by subspace iteration."""
    everyone = rows.counts(np.ones((len(rows), 1)))
    vectors = random.normal(size=(len(everyone), count + 2))
    for _ in range(_POWER_STEPS):
        pulled = _pull(rows, everyone, _project(rows, everyone, vectors))
        vectors = np.linalg.svd(pulled, full_matrices=False)[0]
    return _project(rows, everyone, vectors[:, :count])


def from_embedding(rows: Rows, points: Floats, count: int, random: Generator) -> Floats:
    """Group the rows around seeds that lie far apart, as k-means++ picks them."""
    seeds: list[Floats] = []
    gaps, odds = np.full(len(rows), np.inf), rows.weights
    while len(seeds) < count and odds.any():
        seeds.append(points[random.choice(len(rows), p=odds / odds.sum())])
        gaps = np.minimum(gaps, vq(points, seeds[-1][None, :], check_finite=False)[1])
        odds = rows.weights * gaps**2
    return rows.counts_by_label(vq(points, np.array(seeds), check_finite=False)[0])


def at_random(rows: Rows, count: int, random: Generator) -> Floats:
    return rows.counts_by_label(random.permutation(len(rows)) % count)


def halves(rows: Rows, responsibilities: Floats, random: Generator) -> Floats:
    """Cut every segment in two across its leading eigenvector: rows × 2k responsibilities."""
    counts = rows.counts(responsibilities)
    vectors = random.normal(size=counts.shape)
    for _ in range(_POWER_STEPS):
        vectors = _pull(rows, counts, _project(rows, counts, vectors) * responsibilities)
        vectors /= np.linalg.norm(vectors, axis=0) + 1e-300
    above = _project(rows, counts, vectors) > 0
    return np.hstack([responsibilities * above, responsibilities * ~above])


def _project(rows: Rows, counts: Floats, vectors: Floats) -> Floats:
    """Each row's coordinates, from the centre of the rows that gave ``counts``."""
    coding = rows.coding
    scaled = vectors * _scales(coding)
    centres = coding.by_column(scaled * _shares(coding, counts))
    return rows.sums((scaled - centres[coding.owners]) * coding.is_answer[:, None])


def _pull(rows: Rows, counts: Floats, coordinates: Floats) -> Floats:
    """The transpose of `_project`."""
    coding = rows.coding
    pulled = rows.counts(coordinates) * coding.is_answer[:, None]
    pulled -= coding.by_column(pulled)[coding.owners] * _shares(coding, counts)
    return pulled * _scales(coding)


def _shares(coding: Coding, counts: Floats) -> Floats:
    answers = counts * coding.is_answer[:, None]
    return answers / np.maximum(coding.by_column(answers), 1e-9)[coding.owners]


def _scales(coding: Coding) -> Floats:
    return (coding.is_answer / np.sqrt(coding.overall + _DAMPING))[:, None]
