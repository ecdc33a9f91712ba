"""First guesses at the segments. Each gives every row a label, or its responsibilities."""

import numpy as np
from numpy.random import Generator

from graphclust.arrays import Floats, Ints
from graphclust.mixture.geometry import Geometry

# A start needs only rough eigenvectors.
_POWER_STEPS = 6


def embed(geometry: Geometry, count: int, random: Generator) -> Floats:
    """Place the rows on their principal axes, by subspace iteration."""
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
