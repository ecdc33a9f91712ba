"""A run as a layer: Run, Cluster and Part nodes, the k-partite edges, and what reads it back."""

import io
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.catalog.datasets import stored_options, stored_schema
from graphclust.catalog.graph import (
    BATCH,
    Vocabulary,
    finite,
    nodes,
    relationships,
    to_json,
    with_ids,
    with_tuples,
)
from graphclust.result import Cluster, Links, Run, Trait
from graphclust.stores.base import Blob, Content, Layer, Relationships, Root, Store
from graphclust.threads import spans


def run_layer(run: Run, vocabulary: Vocabulary) -> Layer:
    properties = {
        "dataset": run.dataset,
        "algorithm": run.algorithm,
        "params": to_json(run.params),
        "clusters": len(run.clusters),
        **{name: float(score) for name, score in run.scores.items() if finite(score) is not None},
        "seconds": float(run.seconds),
        "created": run.created,
    }
    return Layer(Root("Run", run.id, properties), _contents(run, vocabulary))


def stored_run(store: Store, dataset: Root, run: Root) -> Run:
    # Row sets first: if the run is dropped meanwhile, reading its blobs says so.
    tids = store.node_bytes(run.id, "tids")
    findings = json.loads(zlib.decompress(store.blob(run.id, "findings")))
    links = _unpacked_arrays(store.blob(run.id, "links"))
    return Run(
        id=run.id,
        dataset=run.properties["dataset"],
        created=run.properties["created"],
        algorithm=run.properties["algorithm"],
        params=json.loads(run.properties["params"]),
        seconds=run.properties["seconds"],
        n_rows=dataset.properties["rows"],
        attributes=tuple(each for each in stored_schema(store, dataset) if each.is_clustered),
        options=stored_options(dataset),
        clusters=_unpacked_clusters(run.id, findings["clusters"], tids),
        links=Links(**links) if links else None,
        model=_unpacked_arrays(store.blob(run.id, "model")),
        evidence=tuple(findings["evidence"]),
        statistics=findings["statistics"],
        remark=findings["remark"],
        scores=findings["scores"],
    )


def _contents(run: Run, vocabulary: Vocabulary) -> Iterator[Content]:
    findings = {
        "clusters": _packed_clusters(run.clusters),
        "evidence": run.evidence,
        "statistics": run.statistics,
        "remark": run.remark,
        "scores": run.scores,
    }
    yield Blob("findings", zlib.compress(to_json(findings).encode(), level=1))
    yield Blob("model", _packed_arrays(run.model))
    yield Blob("links", _packed_arrays({} if run.links is None else vars(run.links)))
    yield from relationships("HAS_RUN", [(vocabulary.dataset_id, run.id)])
    if run.links is not None:
        yield from _links(run.id, run.links, vocabulary.vertex_ids)
    clusters = with_ids(run.id, run.clusters)
    yield from _clusters("Cluster", run.id, clusters, vocabulary)
    yield from relationships("FOUND", ((run.id, id_) for id_, _ in clusters))
    parts = {id_: with_ids(id_, cluster.parts) for id_, cluster in clusters}
    yield from _clusters("Part", run.id, [p for each in parts.values() for p in each], vocabulary)
    yield from relationships(
        "MERGED_FROM", ((whole, part) for whole, each in parts.items() for part, _ in each)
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
        yield Relationships("LINKED", sources, targets, properties)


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
    yield from relationships("SPANS", spanned, "position", "values", "share", "overall")
    included = (
        (id_, values[trait.attribute][value])
        for id_, cluster in clusters
        for trait in cluster.traits
        for value in trait.values
        if value in values[trait.attribute]
    )
    yield from relationships("INCLUDES", included)


def _tids(cluster: Cluster) -> bytes | None:
    return None if cluster.rows is None else cluster.rows.serialize()


def _packed_clusters(clusters: Sequence[Cluster]) -> list[dict[str, Any]]:
    """Every field but the rows, which are on the nodes."""
    return [
        vars(each)
        | {"traits": [*map(vars, each.traits)], "rows": None, "parts": _packed_clusters(each.parts)}
        for each in clusters
    ]


def _unpacked_clusters(
    owner_id: str, packed: list[dict[str, Any]], tids: Mapping[str, bytes]
) -> tuple[Cluster, ...]:
    for id_, fields in with_ids(owner_id, packed):
        fields["traits"] = tuple(Trait(**with_tuples(trait)) for trait in fields["traits"])
        fields["rows"] = BitMap.deserialize(tids[id_]) if id_ in tids else None
        fields["parts"] = _unpacked_clusters(id_, fields["parts"], tids)
    return tuple(Cluster(**fields) for fields in packed)


def _packed_arrays(arrays: Mapping[str, Any]) -> bytes:
    packed = io.BytesIO()
    np.savez(packed, **arrays)
    return packed.getvalue()


def _unpacked_arrays(data: bytes) -> dict[str, NDArray[Any]]:
    return dict(np.load(io.BytesIO(data), allow_pickle=False))
