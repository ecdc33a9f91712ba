"""Where in a graph a data set came from, and what was written back there."""

import json
from dataclasses import dataclass
from typing import Any

from graphclust.stores.base import Root
from graphclust.wording import counted, listing, quoted


@dataclass(frozen=True)
class Origin:
    """The label or the query that gave the rows.

    If it is known, their id is the property ``key`` of the nodes that have all of ``labels``.
    """

    nodes: str | None
    cypher: str | None
    labels: tuple[str, ...] = ()
    key: str = ""

    @classmethod
    def of(cls, dataset: Root) -> "Origin | None":
        if "origin" not in dataset.properties:
            return None
        stored = json.loads(dataset.properties["origin"])
        return cls(stored["nodes"], stored["cypher"], tuple(stored["labels"]), stored["key"])

    @property
    def text(self) -> str:
        stored = {
            "nodes": self.nodes,
            "cypher": self.cypher,
            "labels": self.labels,
            "key": self.key,
        }
        return json.dumps(stored, ensure_ascii=False)

    @property
    def words(self) -> str:
        return ":".join(self.labels)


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


def key_text(key: Any) -> str:
    """A key of any type as the text by which its node is found again."""
    if isinstance(key, str):
        return key
    return "" if key is None else str(key) if type(key) is int else json.dumps(key, default=repr)
