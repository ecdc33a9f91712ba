"""What is set on a stored run's clusters later, and how two stores' versions of that are merged.

A run's root remembers which values each cluster has had before, as hashes, so that a removed name
is not kept. One store is ahead of another if it has had all the other's values, in their order.
No clocks are compared, and a run of an earlier format counts as having had only its present values.
"""

import json
import zlib
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from graphclust.errors import StoreError
from graphclust.stores.base import Amendment, Nodes, Root, Store, intact
from graphclust.stores.schema.elements import now
from graphclust.stores.schema.runs import LATER
from graphclust.wording import listing, quoted

# One of `LATER`, and a cluster's number.
Cell = tuple[str, int]


class Merge(NamedTuple):
    """What a run takes from its copy. ``changed`` has one of `LATER` for each value that does."""

    amendments: list[Amendment]
    changed: list[str]
    notices: list[str]


class Revisions:
    """A stored run's names and stability, with their past. Changes count once it is amended."""

    def __init__(self, store: Store, root: Root) -> None:
        self.root, self._location, self._changed = root, store.location, set[int]()
        with intact(store, root):
            self.values: dict[Cell, Any] = {
                (name, int(id_.rpartition(".")[2])): value
                for name in (LATER if "revised" in root.properties else ())
                for id_, value in store.node_values(root.id, "Cluster", name).items()
            }
        former = json.loads(root.properties.get("former", "[]"))
        self._former: dict[Cell, list[int]] = {(name, n): past for name, n, past in former}

    def set(self, name: str, by_cluster: Mapping[int, Any]) -> None:
        for number, value in by_cluster.items():
            if value != self.values.get(cell := (name, number)):
                self._put(cell, value, self._history(cell))

    def merged(self, source: "Revisions", *, replace: bool) -> Merge:
        """Take what only the source has changed. What both have changed needs ``replace``."""
        ahead, behind, conflicts = self._compared_with(source)
        run, notices = f"{self.root.id} of {self.root.properties['dataset']!r}", []
        if conflicts and not replace:
            raise StoreError(
                f"Nothing was changed: both stores have changed {run}, and {self._location} has "
                f"{self._in_words(conflicts)}. Make them agree, or overwrite that with --replace."
            )
        if conflicts:
            notices.append(f"Overwritten in {run}: {self._in_words(conflicts)}.")
        if behind:
            notices.append(
                f"{self._location} keeps its own later changes to {run}: {self._in_words(behind)}."
            )
        taken = ahead + conflicts
        changed = [cell[0] for cell in taken if source.values.get(cell) != self.values.get(cell)]
        for cell in taken:
            self._put(cell, source.values.get(cell), source._former.get(cell, []))
        return Merge(self.amendments(), changed, notices)

    def amendments(self) -> list[Amendment]:
        """One, or none if nothing has changed."""
        if not (numbers := sorted(self._changed)):
            return []
        properties = {**self.root.properties, "revised": now()}
        former = [[*cell, past] for cell, past in sorted(self._former.items()) if past]
        if former or "former" in properties:
            properties["former"] = json.dumps(former)
        columns = {name: [self.values.get((name, n)) for n in numbers] for name in LATER}
        nodes = Nodes("Cluster", [f"{self.root.id}.{n}" for n in numbers], columns)
        return [Amendment(Root("Run", self.root.id, properties), nodes)]

    def _compared_with(self, source: "Revisions") -> tuple[list[Cell], list[Cell], list[Cell]]:
        """The cells in which the source is ahead, behind and in conflict."""
        ahead, behind, conflicts = list[Cell](), list[Cell](), list[Cell]()
        for cell in sorted({*self.values, *self._former, *source.values, *source._former}):
            ours, theirs = self._history(cell), source._history(cell)
            if ours != theirs and _has_had(theirs, ours):
                ahead.append(cell)
            elif self.values.get(cell) != source.values.get(cell):
                (behind if _has_had(ours, theirs) else conflicts).append(cell)
        merged = self.values | {cell: source.values.get(cell) for cell in ahead + conflicts}
        uses = Counter(value for (name, _), value in merged.items() if name == "name" and value)
        if max(uses.values(), default=0) > 1:  # Two clusters would have one name.
            conflicts += [cell for cell in behind if cell[0] == "name"]
            behind = [cell for cell in behind if cell[0] != "name"]
        return ahead, behind, conflicts

    def _put(self, cell: Cell, value: Any, past: list[int]) -> None:
        self.values[cell], self._former[cell] = value, past
        self._changed.add(cell[1])

    def _in_words(self, cells: list[Cell]) -> str:
        def words(name: str, number: int) -> str:
            if (value := self.values.get((name, number))) is None:
                return f"no {name} for cluster {number}"
            shown = quoted(value) if isinstance(value, str) else f"{value:.3g}"
            return f"the {name} {shown} for cluster {number}"

        return listing([words(*cell) for cell in cells], 3)

    def _history(self, cell: Cell) -> list[int]:
        """A cell's values up to today's. Each started with none, which is left out."""
        past, value = self._former.get(cell, []), self.values.get(cell)
        return [*past, zlib.crc32(json.dumps(value).encode())] if past or value is not None else []


def _has_had(history: list[int], other: list[int]) -> bool:
    rest = iter(history)
    return all(each in rest for each in other)
