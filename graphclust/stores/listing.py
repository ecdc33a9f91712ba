"""What a store holds, as plain rows. They need no pandas, so `list` starts quickly."""

import math
from typing import Any

from graphclust.progress import notice
from graphclust.stores.base import DamagedError, Root, Store
from graphclust.stores.index import Index

DATASET_FIELDS = ["name", "rows", "columns", "runs", "records", "created"]
RUN_FIELDS = ["id", "dataset", "algorithm", "params", "clusters", "seconds", "created"]
# Properties of a run that are not listed after its fields.
_NOT_EXTRA = {*RUN_FIELDS, "measured", "revised", "former"}


def datasets(index: Index) -> list[dict[str, Any]]:
    """A damaged data set or run is named in a notice instead."""
    for root in index.damaged:
        notice(str(DamagedError(root)))
    rows = (
        {**held.dataset.properties, "runs": len(held.runs), "records": bool(held.records)}
        for held in index.datasets.values()
        if not held.dataset.is_damaged
    )
    return [{name: row[name] for name in DATASET_FIELDS} for row in rows]


def runs(store: Store, index: Index, dataset: str | None = None) -> list[dict[str, Any]]:
    """``stability`` is that of a run's least stable cluster, once it has been measured."""
    roots = index.runs.values() if dataset is None else index.dataset(dataset).runs
    rows = [
        {"id": root.id, **root.properties, **_stability(store, root)}
        for root in roots
        if not root.is_damaged
    ]
    names = RUN_FIELDS + sorted({name for row in rows for name in row} - _NOT_EXTRA)
    return [{name: row.get(name, math.nan) for name in names} for row in rows]


def _stability(store: Store, run: Root) -> dict[str, float]:
    held = store.node_values(run.id, "Cluster", "stability") if "revised" in run.properties else {}
    known = [each for each in held.values() if each is not None]
    return {"stability": min(known)} if known else {}
