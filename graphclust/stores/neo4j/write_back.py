"""Sets one property on a user's nodes: the only change that is ever made to them.

Unless told to replace, a data set changes only the values that it wrote itself; see `claims`.
"""

import json
from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from graphclust.errors import StoreError
from graphclust.progress import phase
from graphclust.stores.base import FORMAT
from graphclust.stores.neo4j.adding import BATCH_ROWS
from graphclust.stores.neo4j.claims import Claim, claims_on, hashed
from graphclust.stores.neo4j.connection import Connection
from graphclust.stores.neo4j.querying import plain
from graphclust.stores.neo4j.scanning import scan
from graphclust.stores.neo4j.write_lock import Statement, WriteLock, write_locked
from graphclust.stores.schema.origin import Written, key_text
from graphclust.table.origin import Origin
from graphclust.threads import spans
from graphclust.wording import counted, listing, quoted

# Gives each pair of a key and a cluster's number that the data set's runs would write.
OwnValues = Callable[[], Container[tuple[str, int]]]

# We write only whole numbers, so `_FIND` sends this in place of any other value.
_NO_NUMBER = True
# A node's id, its key, its value, and the position of each claim whose labels it has. If a claim
# has another property as its key, the node's value of that comes with the position.
_FIND = """
[elementId(n), n[$key], CASE WHEN n[$name] IS :: INTEGER THEN n[$name] ELSE true END,
 [i IN range(0, size($labels) - 1) WHERE all(label IN $labels[i] WHERE label IN labels(n)) |
  CASE $keys[i] WHEN $key THEN i ELSE [i, n[$keys[i]]] END]]
"""
# Keeps earlier versions away, as they do not read claims and would overwrite the numbers.
_RAISE_FORMAT = f"MATCH (ledger:GraphClustLayer) SET ledger.format = {FORMAT}"
# The server gives a deleted node's id to a new one, so the key is checked again.
_SET = """
WITH split($ids, ',') AS ids UNWIND range(0, size(ids) - 1) AS i
MATCH (n) WHERE elementId(n) = ids[i] AND all(label IN $labels WHERE label IN labels(n))
    AND ($keys[i] IS NULL OR n[$key] = $keys[i])
SET n[$name] = $values[i] RETURN count(n)
"""


@dataclass(frozen=True, slots=True)
class _Found:
    """A node with the source's labels, and what it holds under the property's name."""

    id: str
    key: Any
    value: int | None
    is_ours: bool


class WriteBack:
    """The node for each of some keys. Making one refuses all that would go wrong in `write`."""

    def __init__(
        self,
        connection: Connection,
        dataset: str,
        origin: Origin,
        keys: Sequence[str],
        name: str,
        own_values: OwnValues,
        *,
        replace: bool,
    ) -> None:
        self._connection, self._origin, self._keys, self._name = connection, origin, keys, name
        self._own_values, self._may_replace = cache(own_values), replace
        source = hashed(json.dumps([origin.nodes, origin.cypher])).hex()
        self._own = Claim(name, dataset, source, origin.labels, origin.key)
        connection.retried(self._find)

    def write(self, values: Sequence[int]) -> Written:
        """Set each key's value where it differs, so that a repeat finishes an interrupted write."""
        with phase("Writing to the nodes"), write_locked(self._connection) as lock:
            if claims_on(self._connection, self._name) != (self._claims, self._earlier):
                self._find()  # Another command has written to the property meanwhile.
            nodes = list(self._nodes.values())
            changes = [
                (node, value)
                for node, value in zip(nodes, values, strict=True)
                if node and (node.value is _NO_NUMBER or node.value != value)
            ]
            # Nodes that have left the source still hold an earlier run's number.
            stale = [(each, None) for each in self._others if each.is_ours]
            ours = frozenset(hashed(key) for key, node in self._nodes.items() if node)
            ours |= self._claimed_but_not_found()
            leaving = {hashed(key_text(plain(node.key))) for node, _ in stale}
            lock.write_together(self._claiming(ours | leaving))
            n_missed = len(changes) - self._set(lock, changes)
            n_cleared = self._set(lock, stale)
            if leaving:
                lock.write(replace(self._own, nodes=ours).saved())
            lock.commit()
        gone = [key for key, node in self._nodes.items() if node is None]
        return Written(
            self._name,
            nodes=len(nodes) - len(gone) - n_missed,
            gone=len(gone) + n_missed,
            others=len(self._others),
            cleared=n_cleared,
            kept=sum(each.value is not None for each in self._others) - len(stale),
            gone_keys=tuple(gone),
        )

    def _find(self) -> None:
        self._claims, self._earlier = claims_on(self._connection, self._name)
        self._nodes: dict[str, _Found | None] = dict.fromkeys(self._keys)
        self._others: list[_Found] = []
        # For each claim, the nodes that it is about to lose.
        self._taken = [set[bytes]() for _ in self._claims]
        origin, repeated, in_the_way = self._origin, [], Counter[str | None]()
        arguments = {
            "key": origin.key,
            "name": self._name,
            "labels": [each.labels for each in self._claims] + [e.labels for e in self._earlier],
            "keys": [each.key for each in self._claims] + [origin.key] * len(self._earlier),
        }
        scanning = scan(self._connection, origin.labels, _FIND, BATCH_ROWS, arguments)
        with phase("Finding the nodes"), scanning as found:
            for id_, key, value, matches in found:
                text = key_text(plain(key))
                keys = {at: text for at in matches if type(at) is int}
                keys |= {m[0]: key_text(plain(m[1])) for m in matches if type(m) is not int}
                is_row = text in self._nodes
                is_ours, writer = self._writer(text, value, keys, is_row)
                # A user's own value, even on a node that is no row, shows that the name is taken.
                is_theirs = writer is None and (value is _NO_NUMBER or not keys)
                if value is not None and not is_ours and (is_row or is_theirs):
                    in_the_way[writer] += 1
                if not is_row:
                    self._others.append(_Found(id_, key, value, is_ours))
                elif self._nodes[text]:
                    repeated.append(text)
                else:
                    self._nodes[text] = _Found(id_, key, value, is_ours)
        if shown := listing(list(map(quoted, dict.fromkeys(repeated))), 3):
            raise StoreError(
                f"Nothing was changed: {quoted(origin.key)} is not unique, as several "
                f"{origin.words} nodes have {shown}. Give --id a property that is."
            )
        if in_the_way and not self._may_replace:
            raise self._refusal(in_the_way)

    def _writer(
        self, key: str, value: int | None, keys: dict[int, str], is_row: bool
    ) -> tuple[bool, str | None]:
        """Whether a node's value is this data set's and, if it is another's, that one in words.

        ``keys`` has the node's key for each claim, by its position, whose labels the node has.
        """
        own, claim, earlier = self._own, None, []
        for at, text in keys.items():
            if at >= len(self._claims):
                earlier.append(self._earlier[at - len(self._claims)])
            elif (digest := hashed(text)) in self._claims[at].nodes:
                if is_row or self._is_own(self._claims[at]):
                    self._taken[at].add(digest)
                if claim is None or self._is_own(claim):
                    claim = self._claims[at]
        if value is None or value is _NO_NUMBER or not (claim or earlier):
            return False, None
        if claim:
            again = ", as read from another source" if claim.dataset == own.dataset else ""
            return self._is_own(claim), f"the data set {claim.dataset!r}{again}"
        is_named = all(each.dataset == own.dataset for each in earlier)
        if all(each.alone for each in earlier) and (is_named or len(earlier) == 1):
            return is_named, f"the data set {earlier[0].dataset!r}"
        # Several wrote here, and it was not noted which wrote what.
        return is_row and (is_named or (key, value) in self._own_values()), "another data set"

    def _is_own(self, claim: Claim) -> bool:
        """The name is not enough: a dropped data set's name may be reused for other rows."""
        is_same = claim.source == self._own.source or self._may_replace
        return claim.dataset == self._own.dataset and is_same

    def _claimed_but_not_found(self) -> frozenset[bytes]:
        """These stay claimed, as a node that has lost a label may get it back."""
        for claim, found in zip(self._claims, self._taken, strict=True):
            if replace(claim, nodes=frozenset()) == self._own:
                return claim.nodes - found
        return frozenset()

    def _claiming(self, nodes: frozenset[bytes]) -> list[Statement]:
        """The statements that make some nodes this data set's, and no other claim's."""
        own, claims = self._own, zip(self._claims, self._taken, strict=True)
        return [
            Statement(_RAISE_FORMAT, {}),
            *(replace(each, nodes=each.nodes - lost).saved() for each, lost in claims if lost),
            *(
                each.deleted()
                for each in self._earlier
                if (each.dataset, each.labels, each.alone) == (own.dataset, own.labels, True)
            ),
            replace(own, nodes=nodes).saved(),
        ]

    def _refusal(self, in_the_way: Counter[str | None]) -> StoreError:
        theirs, noun = "is a property that graphclust did not write", f"{self._origin.words} node"
        reasons = [
            f"{f'holds the clusters of {who}' if who else theirs}, on {counted(count, noun)}"
            for who, count in in_the_way.most_common()
        ]
        return StoreError(
            f"Nothing was changed: {quoted(self._name)} {listing(reasons, 3, ', and ')}. "
            "Choose another name, or overwrite it with --replace."
        )

    def _set(self, lock: WriteLock, changes: Sequence[tuple[_Found, int | None]]) -> int:
        """Returns how many of the nodes were still there."""
        count, origin = 0, self._origin
        for span in spans(len(changes), BATCH_ROWS):
            nodes, values = zip(*changes[span], strict=True)
            batch = {"ids": ",".join(n.id for n in nodes), "keys": [n.key for n in nodes]}
            names = {"labels": list(origin.labels), "key": origin.key, "name": self._name}
            lock.write(Statement(_SET, {**batch, **names, "values": list(values)}))
            rows = lock.commit()
            count += rows[0][0] if rows else len(nodes)
        return count
