"""Removing a layer: it is hidden at once, then deleted in batches. Users' relationships stay."""

from collections.abc import Iterator
from dataclasses import dataclass

from graphclust.errors import StoreError
from graphclust.stores.neo4j.adding import BATCH_ROWS, ELEMENT_BYTES
from graphclust.stores.neo4j.connection import Connection
from graphclust.stores.neo4j.links import LINK_TYPES
from graphclust.stores.neo4j.write_lock import Statement, WriteLock
from graphclust.wording import counted, listing

DELETED_AT_ONCE = 100_000

_OUR_TYPES = "MATCH (ledger:GraphClustLayer) UNWIND ledger.types AS type RETURN DISTINCT type"
_MEMBERS = """
MATCH (node:GraphClust) WHERE node.id STARTS WITH $layer + '.' AND node.id <> $layer + '.layer'
RETURN collect(node.id)
"""
_LINKS = """
MATCH (:GraphClust)-[link:LINKED {run: $layer}]->(:GraphClust) RETURN collect(elementId(link))
"""
_EACH_NODE = "UNWIND $ids AS id MATCH (node:GraphClust {id: id}) "
# Ours joins two of our nodes, or is one of this run's links to the user's.
_IS_OURS = f"""(
    type(link) IN $types AND other:GraphClust
    OR type(link) IN {list(LINK_TYPES)} AND coalesce(link.run = $layer, false)
)"""
_USERS_RELATIONSHIPS = f"""
MATCH (node)-[link]-(other) WHERE NOT {_IS_OURS} RETURN DISTINCT elementId(link), type(link)
"""
_RETIRE = "MATCH (ledger:GraphClust {id: $layer + '.layer'}) SET ledger.whole = false"
_UNLABEL = "REMOVE node:$([label IN labels(node) WHERE label <> 'GraphClust'])"
_DELETE_LINKS = """
UNWIND $links AS id MATCH ()-[link]->() WHERE elementId(link) = id AND link.run = $layer DELETE link
"""
_DELETE_RELATIONSHIPS = f"""
MATCH (node)-[link]-(other) WHERE {_IS_OURS}
WITH link LIMIT $most DELETE link RETURN count(*) < $most AS finished
"""
# If a user has attached something since we looked, the node becomes theirs.
_DELETE_NODES = """
REMOVE node:GraphClust WITH node WHERE NOT EXISTS { (node)--() } DELETE node
"""


@dataclass(frozen=True)
class Removal:
    """What there is of one layer: its nodes' ids, and its links between other layers' nodes."""

    layer: str
    nodes: list[str]
    links: list[str]

    @classmethod
    def of(cls, connection: Connection, layer: str) -> "Removal":
        [[members]] = connection.read(_MEMBERS, layer=layer)
        [[links]] = connection.read(_LINKS, layer=layer)
        return cls(layer, [layer, *members], links)

    def retire(self) -> list[Statement]:
        """The statements after which the layer no longer counts as stored."""
        return [
            Statement(_RETIRE, {"layer": self.layer}),
            Statement(_EACH_NODE + _UNLABEL, {"ids": [self.layer]}),
        ]

    def hide(self) -> Iterator[Statement]:
        """The statements after which no query for our labels sees its contents."""
        for links in _batches(self.links):
            n_bytes = 4 * ELEMENT_BYTES * len(links)
            yield Statement(_DELETE_LINKS, {"links": links, "layer": self.layer}, n_bytes)
        for ids in _batches(self.nodes):
            yield Statement(_EACH_NODE + _UNLABEL, {"ids": ids}, ELEMENT_BYTES * len(ids))

    def delete(self, lock: WriteLock, types: list[str]) -> None:
        """Delete the nodes. The ledger goes last, so that the next writer can finish the job."""
        for ids in [*_batches(self.nodes), [f"{self.layer}.layer"]]:
            batch = {"ids": ids, "types": types, "layer": self.layer, "most": DELETED_AT_ONCE}
            finished = False
            while not finished:
                lock.write(Statement(_EACH_NODE + _DELETE_RELATIONSHIPS, batch))
                rows = lock.commit()
                finished = rows is not None and rows[0]["finished"]
            lock.write(Statement(_EACH_NODE + _DELETE_NODES, {"ids": ids}))
            lock.commit()


def our_types(connection: Connection) -> list[str]:
    return [row["type"] for row in connection.read(_OUR_TYPES)]


def check_unattached(connection: Connection, removals: list[Removal]) -> None:
    """Refuse to remove nodes that the user's own relationships start or end at."""
    types = our_types(connection)
    theirs = {
        link: kind
        for removal in removals
        for ids in _batches(removal.nodes)
        for link, kind in connection.read(
            _EACH_NODE + _USERS_RELATIONSHIPS, ids=ids, types=types, layer=removal.layer
        )
    }
    if theirs:
        raise StoreError(
            f"Nothing was changed: this would also remove {counted(len(theirs), 'relationship')} "
            f"of your own ({listing(sorted(set(theirs.values())), most=5)}). "
            "Delete or move them in Neo4j first."
        )


def _batches(ids: list[str]) -> Iterator[list[str]]:
    return (ids[start : start + BATCH_ROWS] for start in range(0, len(ids), BATCH_ROWS))
