"""A run as a layer: Run, Cluster and Part nodes, the k-partite edges, and what reads it back."""

from collections.abc import Iterator
from functools import partial
from itertools import starmap

from graphclust.mining.links import Links
from graphclust.result import Cluster, Run
from graphclust.stores import codecs
from graphclust.stores.base import Blob, Content, Layer, Relationships, Root, Store, intact
from graphclust.stores.codecs import to_json
from graphclust.stores.schema.elements import (
    BATCH,
    Vocabulary,
    finite,
    nodes,
    relationships,
    with_ids,
)
from graphclust.table.schema import Outline
from graphclust.threads import spans


def run_layer(run: Run, vocabulary: Vocabulary) -> Layer:
    properties = {
        "dataset": run.dataset,
        "algorithm": run.algorithm,
        "params": to_json(run.params),
        **({"basis": to_json(vars(run.basis))} if run.basis else {}),
        "clusters": len(run.clusters),
        **{name: float(score) for name, score in run.scores.items() if finite(score) is not None},
        "seconds": float(run.seconds),
        "created": run.created,
    }
    return Layer(Root("Run", run.id, properties), _contents(run, vocabulary))


def stored_run(store: Store, dataset: Outline, run: Root) -> Run:
    # Row sets first: if the run is dropped meanwhile, reading its blobs says so.
    with intact(store, run):
        tids = store.node_bytes(run.id, "tids")
        return codecs.decode_run(run, dataset, partial(store.blob, run.id), tids)


def _contents(run: Run, vocabulary: Vocabulary) -> Iterator[Content]:
    yield from starmap(Blob, codecs.encode_run(run).items())
    yield from relationships("Dataset", "HAS_RUN", "Run", [(vocabulary.dataset_id, run.id)])
    if run.links is not None:
        yield from _links(run.id, run.links, vocabulary.vertex_ids(run.attributes))
    clusters = with_ids(run.id, run.clusters)
    yield from _clusters("Cluster", run.id, clusters, vocabulary)
    yield from relationships("Run", "FOUND", "Cluster", ((run.id, id_) for id_, _ in clusters))
    parts = {id_: with_ids(id_, cluster.parts) for id_, cluster in clusters if cluster.parts}
    yield from _clusters("Part", run.id, [p for each in parts.values() for p in each], vocabulary)
    yield from relationships(
        "Cluster",
        "MERGED_FROM",
        "Part",
        ((whole, part) for whole, each in parts.items() for part, _ in each),
    )


def _links(run_id: str, links: Links, vertex_ids: list[str]) -> Iterator[Content]:
    for span in spans(len(links), BATCH):
        sources, targets = (
            [vertex_ids[vertex] for vertex in side[span].tolist()]
            for side in (links.source, links.target)
        )
        properties = {
            "run": [run_id] * len(sources),
            "support": links.support[span].tolist(),
            "lift": list(map(finite, links.lift[span].tolist())),
        }
        yield Relationships("LINKED", ("Value", "Value"), sources, targets, properties)


def _clusters(
    label: str, run_id: str, clusters: list[tuple[str, Cluster]], vocabulary: Vocabulary
) -> Iterator[Content]:
    rows = (
        (id_, run_id, int(c.number), int(c.support), finite(c.lift), c.description, _tids(c))
        for id_, c in clusters
    )
    yield from nodes(label, rows, "run", "number", "support", "lift", "description", "tids")
    attributes, values = vocabulary.attribute_ids_by_name, vocabulary.value_ids_by_name
    spanned = (
        (id_, attributes[t.attribute], position, t.words, finite(t.share), finite(t.overall))
        for id_, cluster in clusters
        for position, t in enumerate(cluster.traits)
    )
    yield from relationships(
        label, "SPANS", "Attribute", spanned, "position", "values", "share", "overall"
    )
    included = (
        (id_, values[trait.attribute][value])
        for id_, cluster in clusters
        for trait in cluster.traits
        for value in trait.values
        if value in values[trait.attribute]
    )
    yield from relationships(label, "INCLUDES", "Value", included)


def _tids(cluster: Cluster) -> bytes | None:
    return None if cluster.rows is None else cluster.rows.serialize()
