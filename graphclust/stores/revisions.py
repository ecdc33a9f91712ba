"""What is set on a stored run's clusters later, and how two stores' versions of that are merged.

A run's root remembers which values each cluster has had before, as hashes, so that a removed name
is not kept. One store is ahead of another if it has had all the other's values, in their order.
No clocks are compared, and a run of an earlier format counts as having had only its present values.
"""

import json
import zlib
from collections import Counter
from collections.abc import Mapping
from typing import Any

from graphclust.errors import StoreError
from graphclust.stores.base import Amendment, Nodes, Root, Store
from graphclust.stores.schema.elements import now
from graphclust.stores.schema.runs import REVISABLE, revised_values
from graphclust.wording import listing, quoted

# One of `REVISABLE`, and a cluster's number.
Key = tuple[str, int]


class Revisions:
    """A stored run's names and stability, with their past. Changes are kept as `amendments`."""

    def __init__(self, store: Store, root: Root) -> None:
        self.root, self._location, self._changed = root, store.location, set[int]()
        self.values = revised_values(store, root)
        former = json.loads(root.properties.get("former", "[]"))
        self._former: dict[Key, list[int]] = {(name, n): past for name, n, past in former}

    def set(self, name: str, by_cluster: Mapping[int, Any]) -> None:
        for number, value in by_cluster.items():
            if value != self.values.get(key := (name, number)):
                self._put(key, value, self._history(key))

    def merge(self, source: "Revisions", *, replace: bool) -> tuple[list[str], list[str]]:
        """Take what only the source has changed. What both have changed needs ``replace``.

        Returns the property of each value that changed, and notices for the user.
        """
        ahead, behind, conflicts = self._compared_with(source)
        run, notices = f"{self.root.id} of {self.root.dataset_name!r}", []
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
        changed = [key[0] for key in taken if source.values.get(key) != self.values.get(key)]
        for key in taken:
            self._put(key, source.values.get(key), source._former.get(key, []))
        return changed, notices

    def amendments(self) -> list[Amendment]:
        """One, or none if nothing has changed."""
        if not (numbers := sorted(self._changed)):
            return []
        properties = {**self.root.properties, "revised": now()}
        former = [[*key, past] for key, past in sorted(self._former.items()) if past]
        if former or "former" in properties:
            properties["former"] = json.dumps(former)
        columns = {name: [self.values.get((name, n)) for n in numbers] for name in REVISABLE}
        nodes = Nodes("Cluster", [f"{self.root.id}.{n}" for n in numbers], columns)
        return [Amendment(Root("Run", self.root.id, properties), nodes)]

    def _compared_with(self, source: "Revisions") -> tuple[list[Key], list[Key], list[Key]]:
        """The keys in which the source is ahead, behind and in conflict."""
        ahead, behind, conflicts = list[Key](), list[Key](), list[Key]()
        for key in sorted({*self.values, *self._former, *source.values, *source._former}):
            ours, theirs = self._history(key), source._history(key)
            if ours != theirs and _is_subsequence(ours, theirs):
                ahead.append(key)
            elif self.values.get(key) != source.values.get(key):
                (behind if _is_subsequence(theirs, ours) else conflicts).append(key)
        merged = self.values | {key: source.values.get(key) for key in ahead + conflicts}
        uses = Counter(value for (name, _), value in merged.items() if name == "name" and value)
        if max(uses.values(), default=0) > 1:  # Two clusters would have one name.
            conflicts += [key for key in behind if key[0] == "name"]
            behind = [key for key in behind if key[0] != "name"]
        return ahead, behind, conflicts

    def _put(self, key: Key, value: Any, past: list[int]) -> None:
        self.values[key], self._former[key] = value, past
        self._changed.add(key[1])

    def _in_words(self, keys: list[Key]) -> str:
        def words(name: str, number: int) -> str:
            if (value := self.values.get((name, number))) is None:
                return f"no {name} for cluster {number}"
            shown = quoted(value) if isinstance(value, str) else f"{value:.3g}"
            return f"the {name} {shown} for cluster {number}"

        return listing([words(*key) for key in keys], 3)

    def _history(self, key: Key) -> list[int]:
        """Hashes of a key's values up to today's, without the None that it started with."""
        past, value = self._former.get(key, []), self.values.get(key)
        return [*past, zlib.crc32(json.dumps(value).encode())] if past or value is not None else []


def _is_subsequence(part: list[int], history: list[int]) -> bool:
    rest = iter(history)
    return all(each in rest for each in part)
