"""A run as a layer: Run, Cluster and Part nodes, the k-partite edges, and what reads it back."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, starmap
from typing import Any

import numpy as np

from graphclust.mining.links import Links
from graphclust.result import Cluster, Run
from graphclust.result.sentences import rule_words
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
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Outline
from graphclust.threads import in_threads, spans

# Past this many clusters, the MEASURES relationships would outweigh the rest of the run.
MAX_MEASURED_CLUSTERS = 1000
# What may be set on a cluster after its run has been stored.
REVISABLE = ("name", "stability")
_OF_OUTCOME = ("outcome", "outcome_low", "outcome_high", "cases", "share_of_cases")


def run_layer(
    run: Run, vocabulary: Vocabulary, table: EncodedTable | None, former: str | None = None
) -> Layer:
    """``former`` is the past of its names and stability, if it is a copy: see `revisions`."""
    if len(run.clusters) > MAX_MEASURED_CLUSTERS:
        table = None
    is_revised = any(getattr(each, name) is not None for each in run.clusters for name in REVISABLE)
    properties = {
        "dataset": run.dataset,
        "algorithm": run.algorithm,
        "params": to_json(run.params),
        **({"basis": to_json(vars(run.basis))} if run.basis else {}),
        **({"outcome": run.outcome.words, "overall": run.outcome.value} if run.outcome else {}),
        "clusters": len(run.clusters),
        **{name: float(score) for name, score in run.scores.items() if finite(score) is not None},
        "seconds": float(run.seconds),
        "created": run.created,
        "measured": table is not None,
        **({"revised": run.created} if is_revised else {}),
        **({"former": former} if former else {}),
    }
    measures = _measures(run, vocabulary, table) if table else ()
    contents = chain(_contents(run, vocabulary, is_revised), measures)
    return Layer(Root("Run", run.id, properties), contents)


def stored_run(store: Store, dataset: Outline, run: Root) -> Run:
    # Row sets first: if the run is dropped meanwhile, reading its blobs says so.
    with intact(store, run):
        tids = store.node_bytes(run.id, "tids")
        as_stored = codecs.decode_run(run, dataset, partial(store.blob, run.id), tids)
        return as_revised(store, run, as_stored)


def as_revised(store: Store, root: Root, run: Run) -> Run:
    """A run with the names and the stability that its clusters have now."""
    if "revised" not in root.properties:
        return run
    values = revised_values(store, root)
    clusters = tuple(
        replace(each, name=values.get(("name", at)), stability=values.get(("stability", at)))
        for at, each in enumerate(run.clusters)
    )
    return replace(run, clusters=clusters)


def revised_values(store: Store, run: Root) -> dict[tuple[str, int], Any]:
    """What has been set on a stored run's clusters, by property and cluster."""
    with intact(store, run):
        return {
            (name, int(id_.rpartition(".")[2])): value
            for name in (REVISABLE if "revised" in run.properties else ())
            for id_, value in store.node_values(run.id, "Cluster", name).items()
        }


def _measures(run: Run, vocabulary: Vocabulary, table: EncodedTable) -> Iterator[Content]:
    if not any(each.is_measured for each in table.schema):
        return
    from graphclust.result.groups import Groups  # It imports more than a query needs.

    groups = Groups.of_run(run, table)
    columns = [each for each in groups.table.columns if each.attribute.is_measured]
    found = in_threads(lambda column: list(groups.measures(column, groups.members)), columns)
    ids, attributes = with_ids(run.id, run.clusters), vocabulary.attribute_ids_by_name
    rows = (
        (id_, attributes[column.attribute.name], each.rows, finite(each.mean), finite(each.total))
        for column, measures in zip(columns, found, strict=True)
        for (id_, _), each in zip(ids, measures, strict=True)
    )
    yield from relationships("Cluster", "MEASURES", "Attribute", rows, "rows", "mean", "total")


def _contents(run: Run, vocabulary: Vocabulary, is_revised: bool) -> Iterator[Content]:
    yield from starmap(Blob, codecs.encode_run(run, vocabulary.schema).items())
    yield from relationships("Dataset", "HAS_RUN", "Run", [(vocabulary.dataset_id, run.id)])
    if run.links is not None:
        yield from _links(run.id, run.links, vocabulary.vertex_ids(run.attributes))
    clusters = with_ids(run.id, run.clusters)
    optional = (
        *(REVISABLE if is_revised else ()),
        *(_OF_OUTCOME if run.outcome else ()),
        *(("surprise",) if run.presentation.cards == "blocks" else ()),
    )
    yield from _clusters("Cluster", run, clusters, vocabulary, optional)
    yield from relationships("Run", "FOUND", "Cluster", ((run.id, id_) for id_, _ in clusters))
    parts = [(id_, part) for id_, cluster in clusters for part in with_ids(id_, cluster.parts)]
    yield from _clusters("Part", run, [part for _, part in parts], vocabulary, ())
    merged = ((whole, id_) for whole, (id_, _) in parts)
    yield from relationships("Cluster", "MERGED_FROM", "Part", merged)


def _links(run_id: str, links: Links, vertex_ids: list[str]) -> Iterator[Content]:
    ids = np.array(vertex_ids, dtype=object)
    has_node = ids != ""
    stored = np.flatnonzero(has_node[links.source] & has_node[links.target])
    for span in (stored[each] for each in spans(len(stored), BATCH)):
        sources, targets = ids[links.source[span]].tolist(), ids[links.target[span]].tolist()
        properties = {
            "run": [run_id] * len(sources),
            "support": links.support[span].tolist(),
            "lift": np.ma.masked_invalid(links.lift[span]).tolist(),
        }
        yield Relationships("LINKED", ("Value", "Value"), sources, targets, properties)


def _clusters(
    label: str,
    run: Run,
    clusters: list[tuple[str, Cluster]],
    vocabulary: Vocabulary,
    optional: tuple[str, ...],
) -> Iterator[Content]:
    def properties(each: Cluster) -> tuple[Any, ...]:
        tids = None if each.rows is None else each.rows.serialize()
        figures = int(each.number), int(each.support), run.share(each), finite(each.lift)
        others = [getattr(each, name) for name in optional]
        if each.rule:
            others += [rule_words(run, each), each.rule.confidence]
        return run.id, *figures, each.description, tids, *others

    of_rule = ("rule", "confidence") if run.presentation.cards == "patterns" else ()
    names = (
        "run",
        "number",
        "support",
        "share",
        "lift",
        "description",
        "tids",
        *optional,
        *of_rule,
    )
    yield from nodes(label, ((id_, *properties(each)) for id_, each in clusters), *names)
    attributes, values = vocabulary.attribute_ids_by_name, vocabulary.value_ids_by_name
    spanned = (
        (
            *(id_, attributes[t.attribute], position, t.words),
            *(finite(t.share), finite(t.overall), int(cluster.base_of(t))),
        )
        for id_, cluster in clusters
        for position, t in enumerate(cluster.traits)
    )
    yield from relationships(
        label, "SPANS", "Attribute", spanned, "position", "values", "share", "overall", "base"
    )
    included = (
        (id_, values[trait.attribute][value])
        for id_, cluster in clusters
        for trait in cluster.traits
        for value in trait.values
        if value in values[trait.attribute]
    )
    yield from relationships(label, "INCLUDES", "Value", included)
