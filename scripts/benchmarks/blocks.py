"""Blocks beside tuned graph methods on planted rings, in noise, and as the graph grows."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import igraph
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import graphclust as gc
from benchmarks.harness import best_seconds, in_process, print_table
from graphclust.algorithms.blocks.block import describe, new_scratch
from graphclust.algorithms.blocks.sharing import sharing_of
from graphclust.datasets import make_rings
from graphclust.sources.matrices import table_of_links

DENSITIES = (0.8, 0.6, 0.4)
SEEDS = range(4)
_FIT = """
import sys, time, scipy.sparse, graphclust as gc
gc.Blocks().fit(scipy.sparse.load_npz(sys.argv[1]))
links, started = scipy.sparse.load_npz(sys.argv[2]), time.perf_counter()
gc.Blocks().fit(links)
open(sys.argv[3], "w").write(str(time.perf_counter() - started))
"""

Links = sparse.csr_array
# Gives each row's group under each of its settings.
Peer = Callable[[Links], Iterator[np.ndarray]]


def run() -> None:
    print_table("Rings: mean best F1 (targets: 0.99, 0.98, 0.75)", _accuracy())
    print_table("The fit beside Leiden (target: at most half as long)", [_speed()])
    print_table("Noise", [_noise()])
    print_table("Scale (targets: 3 GB, and 12 times as long)", _scale())


def rings(n_rows: int = 20_000, **options: float) -> tuple[Links, np.ndarray]:
    """The links of `make_rings` as a matrix, and each client's ring."""
    frame, planted = make_rings(n_rows, **options)
    clients, things = (frame[name].cat.codes.to_numpy(np.int32) for name in ("client", "thing"))
    ring = np.full(n_rows, -1)
    ring[clients] = planted
    return sparse.csr_array((np.ones(len(frame), np.int32), (clients, things))), ring


def _accuracy() -> list[dict[str, object]]:
    """A peer gets Blocks' ranking and, at each density, its best setting."""
    peers: dict[str, Peer] = {
        "Components, with or without hubs": _components,
        "Leiden, as it comes": lambda links: _leiden(links, False, [1]),
        "Leiden, weighted by rarity": lambda links: _leiden(links, True, [100, 300, 1000]),
        "Components of rows that share rare things": _sharers,
    }
    table: dict[str, dict[str, object]] = {name: {"method": name} for name in [*peers, "Blocks"]}
    for density in DENSITIES:
        cases = [rings(density=density, random_state=seed) for seed in SEEDS]
        for name, peer in peers.items():
            scores = [
                [_score(each, ring) for each in _ranked(links, peer(links))]
                for links, ring in cases
            ]
            table[name][str(density)] = float(np.mean(scores, axis=0).max())
        ours = [
            _score([each.tids for each in gc.Blocks().fit(links).clusters_], ring)
            for links, ring in cases
        ]
        table["Blocks"][str(density)] = float(np.mean(ours))
    return list(table.values())


def _score(groups: list[np.ndarray], ring: np.ndarray) -> float:
    """The rings' mean best F1 among the first groups, as many as there are rings."""
    sizes = np.bincount(ring + 1)[1:]
    shared = [
        (np.bincount(ring[each] + 1, minlength=len(sizes) + 1)[1:], len(each))
        for each in groups[: len(sizes)]
    ]
    return float(
        np.max([0 * sizes, *(2 * n / (sizes + size) for n, size in shared)], axis=0).mean()
    )


def _ranked(links: Links, labellings: Iterator[np.ndarray]) -> Iterator[list[np.ndarray]]:
    graph, origins = sharing_of(table_of_links(links), links.shape[0])
    scratch, nobody = new_scratch(graph), np.zeros(0, np.int32)
    for labels in labellings:
        order = np.argsort(labels[origins.rows]).astype(np.int32)
        groups = np.split(order, np.flatnonzero(np.diff(labels[origins.rows[order]])) + 1)
        groups = [each for each in groups if len(each) >= 3]
        groups.sort(key=lambda rows: -describe(graph, rows, nobody, False, scratch)[2])
        yield [origins.rows[each] for each in groups]


def _components(links: Links) -> Iterator[np.ndarray]:
    for most in (10, 25, 100, links.shape[0]):
        kept = links[:, links.sum(axis=0) <= most]
        both = sparse.block_array([[None, kept], [kept.T, None]])
        yield connected_components(both, directed=False)[1][: links.shape[0]]


def _sharers(links: Links) -> Iterator[np.ndarray]:
    for most in (15, 25, 50):
        kept = links[:, links.sum(axis=0) <= most]
        shared = kept @ kept.T
        for least in (2, 3, 4):
            yield connected_components(shared >= least, directed=False)[1]


def _leiden(links: Links, is_weighted: bool, resolutions: list[int]) -> Iterator[np.ndarray]:
    graph = _bipartite(links)
    rarity = np.log(links.shape[0] / links.sum(axis=0))[links.indices].tolist()
    for resolution in resolutions:
        random.seed(0)  # igraph draws from Python's generator.
        found = graph.community_leiden(
            "modularity", weights=rarity if is_weighted else None, resolution=resolution
        )
        yield np.array(found.membership[: links.shape[0]])


def _bipartite(links: Links) -> igraph.Graph:
    rows, things = links.nonzero()
    return igraph.Graph(sum(links.shape), np.column_stack([rows, things + links.shape[0]]))


def _speed() -> dict[str, object]:
    """Leiden is given its graph. Blocks starts from the matrix."""
    links, _ = rings()
    ours = best_seconds(partial(gc.Blocks().fit, links), 7)
    theirs = best_seconds(partial(_bipartite(links).community_leiden, "modularity"), 7)
    return {"links": links.nnz, "Leiden": theirs, "Blocks": ours, "ratio": ours / theirs}


def _noise() -> dict[str, object]:
    """Independent links, with rows and things of very unequal degree."""
    generator, n_graphs, n_wrong = np.random.default_rng(0), 300, 0
    for _ in range(n_graphs):
        n_rows, n_things = (10 ** generator.uniform([1.5, 1], 3.5)).astype(int)
        degrees = 1 + generator.lognormal(
            generator.uniform(0, 3), generator.uniform(0, 1.5), n_rows
        )
        rows = np.repeat(np.arange(n_rows), degrees.astype(int))
        odds = np.arange(1.0, n_things + 1) ** -generator.uniform(0, 1.5)
        things = generator.choice(n_things, len(rows), p=odds / odds.sum())
        n_wrong += bool(gc.Blocks().fit(sparse.csr_array((rows + 1, (rows, things)))).clusters_)
    return {"graphs": n_graphs, "with a block": n_wrong}


def _scale() -> list[dict[str, object]]:
    table: list[dict[str, object]] = []
    with TemporaryDirectory() as folder:
        small, matrix, seconds, file = (
            Path(folder, each) for each in ("s.npz", "m.npz", "t", "l.parquet")
        )
        sparse.save_npz(small, rings(1000)[0])
        for n_rows in (100_000, 1_000_000):
            links, _ = rings(n_rows)
            sparse.save_npz(matrix, links, compressed=False)
            peak = in_process("-c", _FIT, small, matrix, seconds)[1]
            make_rings(n_rows)[0][["client", "thing"]].astype(str).to_parquet(file)
            whole = in_process(
                *("-m", "graphclust", "cluster", file, "--group-by", "client"),
                *("--algorithm", "blocks", "--report", Path(folder, f"{n_rows}.html")),
                *("--store", Path(folder, f"{n_rows}.db")),
            )
            row = {
                "rows": n_rows,
                "links": links.nnz,
                "fit": float(seconds.read_text()),
                "peak (GB)": peak,
            }
            table.append(row | {"whole command": whole[0], "its peak (GB)": whole[1]})
    return table
