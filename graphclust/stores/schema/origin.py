"""A data set's origin as it is stored, and what was written back there."""

import json
from dataclasses import dataclass
from typing import Any

from graphclust.stores.base import Root
from graphclust.table.origin import Address, Origin
from graphclust.wording import counted, listing, quoted


def origin_of(dataset: Root) -> Origin | None:
    if "origin" not in dataset.properties:
        return None
    stored = json.loads(dataset.properties["origin"])
    address = Address(stored["server"], stored["database"]) if "server" in stored else None
    return Origin(
        stored["nodes"],
        stored["cypher"],
        tuple(stored["labels"]),
        stored["key"],
        address,
        tuple(stored.get("via", ())),
        stored.get("database_id", ""),
    )


def origin_text(origin: Origin) -> str:
    stored = {
        "nodes": origin.nodes,
        "cypher": origin.cypher,
        "labels": origin.labels,
        "key": origin.key,
    }
    if origin.address:
        stored |= {"server": origin.address.location, "database": origin.address.database}
        stored["database_id"] = origin.database_id
    if origin.via:
        stored["via"] = origin.via
    return json.dumps(stored, ensure_ascii=False)


@dataclass(frozen=True)
class Written:
    """What writing a property did.

    Attributes
    ----------
    nodes : how many nodes now hold their cluster.
    gone, gone_keys : the rows whose node is no longer there, and the keys of those that are known.
    others : the nodes with the same labels that were not among the rows.
    cleared, kept : of those, how many lost an earlier run's value, and how many keep some value.
    """

    name: str
    nodes: int
    gone: int
    others: int
    cleared: int
    kept: int
    gone_keys: tuple[str, ...]

    def __str__(self) -> str:
        said = [f"Set {quoted(self.name)} on {counted(self.nodes, 'node')}."]
        if self.gone:
            keys = listing(list(map(quoted, self.gone_keys)), 3)
            said.append(f"Gone since the rows were read: {counted(self.gone, 'node')} ({keys}).")
        if self.others:
            said.append(f"Not among the rows, and so not set: {counted(self.others, 'node')}.")
        if self.cleared:
            said.append(f"Removed an earlier run's value from {self.cleared:,} of those.")
        if self.kept:
            said.append(f"A value that is not this run's stays on {self.kept:,} of those.")
        return " ".join(said).replace(" ()", "")


@dataclass(frozen=True)
class Linked:
    """What a run has once its links are written.

    Attributes
    ----------
    members, shares : how many IN_CLUSTER and SHARES relationships.
    gone : the clusters' rows whose node was not found again.
    unshared : the neighbours that describe a cluster, but that its nodes no longer share.
    """

    run: str
    members: int
    shares: int
    gone: int
    unshared: int

    def __str__(self) -> str:
        said = [
            f"Linked {self.run} to your nodes: {self.members:,} IN_CLUSTER and {self.shares:,} "
            "SHARES."
        ]
        if self.gone:
            said.append(f"Gone or changed since the rows were read: {counted(self.gone, 'node')}.")
        if self.unshared:
            said.append(
                f"Gone, renamed or no longer shared: {counted(self.unshared, 'neighbour')}."
            )
        return " ".join(said)


def key_text(key: Any) -> str:
    """A key of any type as the text by which its node is found again."""
    if isinstance(key, str):
        return key
    return "" if key is None else str(key) if type(key) is int else json.dumps(key, default=repr)
