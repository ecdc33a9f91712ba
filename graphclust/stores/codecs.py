"""Format 3 on disk: tables and runs as bytes, and back.

Every key is spelled out here, so that renaming a field elsewhere changes nothing stored. What an
earlier format wrote goes through `migrations` first.
"""

import io
import json
import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.messages import Message
from graphclust.mining.links import Links
from graphclust.result import Cluster, Run, Trait
from graphclust.result.clusters import Rule
from graphclust.result.declarations import ClassReference, Presentation
from graphclust.result.runs import Overall
from graphclust.stores import migrations
from graphclust.stores.base import FORMAT, Root
from graphclust.stores.schema.elements import with_ids
from graphclust.stores.streams import from_stream, to_stream
from graphclust.table.basis import Basis
from graphclust.table.cells import coded, whole
from graphclust.table.columns import Column, Form, Forms
from graphclust.table.options import ReadOptions
from graphclust.table.ranges import Range
from graphclust.table.roll_up import RollUp, Summary
from graphclust.table.schema import Attribute, Outline, TickBox

Document = dict[str, Any]

_OPTIONS = (
    *("label", "id", "ignore", "numeric", "categorical", "ordinal", "multi", "missing"),
    *("keep_case", "ignore_case", "header", "skip_rows", "sheet", "separator", "decimal"),
    *("date_order", "encoding", "header_rows", "keep", "group_by", "baskets", "weight"),
    *("weight_kind", "where", "spend", "as_of"),
)
# A column's blob may have each of these, followed by the number of one of the file's columns.
_FORMS: dict[Form, str] = {
    "text": "text",
    "number_format": "format",
    "byte_order_mark": "bom",
    "element_id": "node",
}


def to_json(value: Any) -> str:
    """JSON text of Python's values, NumPy's numbers and clusters."""

    def encoded(item: Any) -> Any:
        return _encode_cluster(item) if isinstance(item, Cluster) else item.tolist()

    return json.dumps(value, ensure_ascii=False, check_circular=False, default=encoded)


def encode_options(options: ReadOptions) -> str:
    """What a codebook said is in the schema, so they say only whether there was one."""
    document = {name: getattr(options, name) for name in _OPTIONS}
    roll_up = options.roll_up and _encode_roll_up(options.roll_up)
    return to_json(document | {"has_codebook": options.has_codebook, "roll_up": roll_up})


def decode_options(text: str) -> ReadOptions:
    document = migrations.options(json.loads(text))
    codebook = () if document["has_codebook"] else None
    roll_up = document["roll_up"] and _decode_roll_up(document["roll_up"])
    given = {name: document[name] for name in _OPTIONS}
    return ReadOptions(**given, codebook=codebook, roll_up=roll_up)


def _encode_roll_up(roll_up: RollUp) -> Document:
    return {
        "summaries": [
            [each.name, each.statistic, each.columns, each.per, each.role, each.why]
            for each in roll_up.summaries
        ],
        "columns": roll_up.columns,
        "notations": roll_up.notations,
        "dated_by": roll_up.dated_by,
        "as_of": roll_up.as_of,
    }


def _decode_roll_up(document: Document) -> RollUp:
    return RollUp(
        summaries=tuple(
            Summary(name, statistic, tuple(columns), per, role, why)
            for name, statistic, columns, per, role, why in document["summaries"]
        ),
        columns=tuple(document["columns"]),
        notations=tuple(document["notations"]),
        dated_by=document["dated_by"],
        as_of=document["as_of"],
    )


def encode_schema(schema: Sequence[Attribute]) -> bytes:
    return to_json({"format": FORMAT, "columns": list(map(_encode_attribute, schema))}).encode()


def decode_schema(data: bytes, n_rows: int) -> tuple[Attribute, ...]:
    return tuple(map(_decode_attribute, migrations.schema(json.loads(data), n_rows)["columns"]))


def encode_column(column: Column) -> bytes:
    sets = None if column.combinations is None else coded(column.codes, column.combinations)
    fields = {"codes": column.codes, "numbers": column.numbers, "cells": column.cells, "sets": sets}
    for at, forms in enumerate(column.forms):
        fields |= {f"{key}{at}": forms.get(form) for form, key in _FORMS.items()}
    return to_stream({name: field for name, field in fields.items() if field is not None})


def column_length(data: bytes) -> int:
    return len(from_stream(data))


def decode_column(attribute: Attribute, data: bytes) -> Column:
    packed = from_stream(data)
    fields = dict(zip(packed.column_names, packed.columns, strict=True))
    forms: list[Forms] = [
        {form: whole(fields[key + at]) for form, key in _FORMS.items() if key + at in fields}
        for at in map(str, range(len(attribute.in_file)))
    ]
    # Copies, because kernels would be compiled again for Arrow's read-only arrays.
    return Column(
        attribute,
        codes=fields["codes"].to_numpy().copy(),
        numbers=fields["numbers"].to_numpy().copy() if "numbers" in fields else None,
        cells=fields.get("cells"),
        combinations=whole(fields["sets"]).dictionary if "sets" in fields else None,
        forms=tuple(forms),
    )


def encode_run(run: Run, dataset: Sequence[Attribute]) -> dict[str, bytes]:
    """A run's blobs. Its name and parameters are on its root, and its row sets on its nodes."""
    findings = {
        "format": FORMAT,
        "made_by": [run.made_by.name, run.made_by.module, run.made_by.digest],
        "presentation": _encode_presentation(run.presentation),
        "clusters": run.clusters,
        "evidence": run.evidence,
        "statistics": run.statistics,
        "remark": Message(run.remark).written,
        "scores": run.scores,
        "use": run.basis.use,
        "where": run.basis.where,
        "weight": run.basis.weight,
        "weight_kind": run.basis.weight_kind,
        "outcome": run.basis.outcome,
        "overall": run.outcome and _encode_overall(run.outcome),
        "rows": run.n_rows,
        # Null for a column that is the data set's but for its role.
        "columns": [
            None if replace(own, role=stored.role) == stored else _encode_attribute(own)
            for own, stored in zip(run.schema, dataset, strict=True)
        ],
        "roles": [each.role for each in run.schema],
    }
    return {
        "findings": zlib.compress(to_json(findings).encode(), level=1),
        "model": _encode_arrays(run.model),
        "links": _encode_arrays({} if run.links is None else _encode_links(run.links)),
    }


def decode_run(
    root: Root, dataset: Outline, blob: Callable[[str], bytes], tids: Mapping[str, bytes]
) -> Run:
    """``tids`` has the clusters' row sets, by node id."""
    algorithm, links = root.properties["algorithm"], _decode_arrays(blob("links"))
    findings, model = migrations.run(
        json.loads(zlib.decompress(blob("findings"))),
        _decode_arrays(blob("model")),
        algorithm,
        dataset,
    )
    columns, overall = findings["columns"], findings["overall"]
    pairs = zip(columns or [None] * len(dataset.schema), dataset.schema, strict=True)
    schema = tuple(_decode_attribute(own) if own else stored for own, stored in pairs)
    if roles := findings["roles"]:
        schema = tuple(replace(each, role=role) for each, role in zip(schema, roles, strict=True))
    return Run(
        id=root.id,
        dataset=root.properties["dataset"],
        created=root.properties["created"],
        algorithm=algorithm,
        made_by=ClassReference(*findings["made_by"]),
        presentation=_decode_presentation(findings["presentation"]),
        params=json.loads(root.properties["params"]),
        seconds=root.properties["seconds"],
        options=dataset.options,
        dataset_rows=dataset.n_rows,
        n_rows=findings["rows"],
        schema=schema,
        outcome=overall and Overall(*(overall[key] for key in ("words", "rate", "value", "rows"))),
        basis=Basis(
            tuple(findings["use"]),
            {name: tuple(each) for name, each in findings["where"].items()},
            findings["weight"],
            findings["weight_kind"],
            tuple(findings["outcome"]),
        ),
        clusters=_decode_clusters(root.id, findings["clusters"], tids),
        links=Links(*(links[name] for name in ("source", "target", "support", "lift")))
        if links
        else None,
        model=model,
        evidence=tuple(findings["evidence"]),
        statistics=findings["statistics"],
        remark=findings["remark"],
        scores=findings["scores"],
    )


def _encode_overall(overall: Overall) -> Document:
    return {
        "words": overall.words,
        "rate": overall.is_rate,
        "value": overall.value,
        "rows": overall.rows,
    }


def _encode_presentation(presentation: Presentation) -> Document:
    return {
        "ranked": presentation.is_ranked,
        "partition": presentation.is_partition,
        "among_clustered": presentation.among_clustered,
        "cards": presentation.cards,
        "evidence": presentation.evidence,
    }


def _decode_presentation(document: Document) -> Presentation:
    return Presentation(
        is_ranked=document["ranked"],
        is_partition=document["partition"],
        among_clustered=document["among_clustered"],
        cards=document["cards"],
        evidence=document["evidence"],
    )


def _encode_attribute(attribute: Attribute) -> Document:
    return {
        "name": attribute.name,
        "scale": attribute.scale,
        "role": attribute.role,
        "values": attribute.values,
        "supports": attribute.supports,
        "ranges": list(map(_encode_range, attribute.ranges)),
        "ignores_case": attribute.ignores_case,
        "notation": attribute.notation,
        "period": attribute.period,
        "unit": attribute.unit,
        "separator": attribute.separator,
        "header": attribute.header,
        "missing": attribute.missing,
        "recodes": attribute.recodes,
        "off_scale": attribute.off_scale,
        "personal": attribute.is_personal,
        "why": attribute.why,
        "boxes": [[box.name, box.header, box.option, box.tick] for box in attribute.boxes],
    }


def _decode_attribute(document: Document) -> Attribute:
    document = migrations.column(document)
    return Attribute(
        name=document["name"],
        scale=document["scale"],
        role=document["role"],
        values=tuple(document["values"]),
        supports=tuple(document["supports"]),
        ranges=tuple(map(_decode_range, document["ranges"])),
        ignores_case=document["ignores_case"],
        notation=document["notation"],
        period=document["period"],
        unit=document.get("unit", ""),
        separator=document["separator"],
        header=document["header"],
        missing=tuple(document["missing"]),
        recodes=tuple(map(tuple, document["recodes"])),
        off_scale=tuple(document["off_scale"]),
        is_personal=document["personal"],
        why=document["why"],
        boxes=tuple(TickBox(*each) for each in document["boxes"]),
    )


def _encode_range(bounds: Range) -> Document:
    """JSON has no infinity, so an open end is null."""
    low, high = (None if math.isinf(end) else end for end in (bounds.low, bounds.high))
    return {"low": low, "high": high, "only": bounds.only, "whole": bounds.is_whole}


def _decode_range(document: Document) -> Range:
    return Range(
        low=-math.inf if document["low"] is None else document["low"],
        high=math.inf if document["high"] is None else document["high"],
        only=document["only"],
        is_whole=document["whole"],
    )


def _encode_cluster(cluster: Cluster) -> Document:
    return {
        "number": cluster.number,
        "traits": [
            {
                "attribute": trait.attribute,
                "values": trait.values,
                "share": trait.share,
                "overall": trait.overall,
                "phrase": trait.phrase,
                **({} if trait.base is None else {"base": trait.base}),
                **({"unheld": trait.unheld} if trait.unheld else {}),
            }
            for trait in cluster.traits
        ],
        "support": cluster.support,
        "lift": cluster.lift,
        "parts": cluster.parts,
        "formula": cluster.formula,
        "weighted_share": cluster.weighted_share,
        "answered_little": cluster.answered_little,
        **({} if cluster.outcome is None else {"outcome": _encode_outcome(cluster)}),
        **({"rule": [cluster.rule.consequent, cluster.rule.confidence]} if cluster.rule else {}),
        **({} if cluster.surprise is None else {"surprise": cluster.surprise}),
        **({"members": cluster.members} if cluster.members else {}),
    }


def _encode_outcome(cluster: Cluster) -> Document:
    return {
        "value": cluster.outcome,
        "interval": cluster.outcome_interval,
        "rows": cluster.outcome_rows,
        "cases": cluster.cases,
        "share": cluster.share_of_cases,
    }


def _decode_outcome(document: Document) -> Document:
    return {
        "outcome": document["value"],
        "outcome_interval": document["interval"] and tuple(document["interval"]),
        "outcome_rows": document["rows"],
        "cases": document["cases"],
        "share_of_cases": document["share"],
    }


def _decode_trait(document: Document) -> Trait:
    return Trait(
        document["attribute"],
        tuple(document["values"]),
        document["share"],
        document["overall"],
        document["phrase"],
        document.get("base"),
        tuple(document.get("unheld", ())),
    )


def _decode_clusters(
    owner_id: str, documents: list[Document], tids: Mapping[str, bytes]
) -> tuple[Cluster, ...]:
    return tuple(
        Cluster(
            number=document["number"],
            traits=tuple(map(_decode_trait, document["traits"])),
            support=document["support"],
            lift=document["lift"],
            rows=BitMap.deserialize(tids[id_]) if id_ in tids else None,
            parts=_decode_clusters(id_, document["parts"], tids),
            formula=document["formula"],
            weighted_share=document["weighted_share"],
            answered_little=document["answered_little"],
            **(_decode_outcome(document["outcome"]) if "outcome" in document else {}),
            rule=Rule(*document["rule"]) if "rule" in document else None,
            surprise=document.get("surprise"),
            members=tuple(document.get("members", ())),
        )
        for id_, document in with_ids(owner_id, documents)
    )


def _encode_links(links: Links) -> dict[str, NDArray[Any]]:
    return {
        "source": links.source,
        "target": links.target,
        "support": links.support,
        "lift": links.lift,
    }


def _encode_arrays(arrays: Mapping[str, Any]) -> bytes:
    packed = io.BytesIO()
    np.savez(packed, **arrays)
    return packed.getvalue()


def _decode_arrays(data: bytes) -> dict[str, NDArray[Any]]:
    return dict(np.load(io.BytesIO(data), allow_pickle=False))
