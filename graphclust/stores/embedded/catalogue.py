"""The two SQL tables that say which layers there are and what each holds, and their checksums.

Neither has an index, which could be damaged apart from its table. They are read whole, and checked.
"""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import apsw

from graphclust.stores.base import Root

LAYERS_TABLE = """
CREATE TABLE graphclust_layers (
    id TEXT NOT NULL, label TEXT NOT NULL, properties TEXT NOT NULL, crc32 INTEGER NOT NULL
);
"""
CONTENTS_TABLE = """
CREATE TABLE graphclust_contents (
    id INTEGER PRIMARY KEY, layer TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,
    crc32 INTEGER NOT NULL,
    source_label TEXT, target_label TEXT, source_layer TEXT, target_layer TEXT
);
"""
# In a layer's own table, this content number is a second copy of its root. zlib checks it.
ROOT_COPY = 0

_LABELS_BY_PREFIX = {"run": "Run", "records": "RecordSet"}


class Item(NamedTuple):
    """A blob, or a batch of nodes, of relationships or of nodes' bytes as an Arrow stream.

    ``name`` is its name, label, type or property. The last four fields are for relationships.
    """

    id: int
    layer: str
    kind: str
    name: str
    crc32: int
    source_label: str = ""
    target_label: str = ""
    source_layer: str = ""
    target_layer: str = ""


class Catalogue:
    """A store's roots, and each layer's items by their kind and name, in the order written."""

    def __init__(self, connection: apsw.Connection) -> None:
        self._connection = connection
        self.items: dict[str, dict[tuple[str, str], list[Item]]] = defaultdict(dict)
        listed = rows(connection, "graphclust_contents", Item._fields)
        for id_, layer, kind, name, crc32, *ends in listed:
            item = Item(int(id_), layer, kind, name, int(crc32) if crc32.isdecimal() else -1, *ends)
            self.items[layer].setdefault((kind, name), []).append(item)
        self.roots = {root.id: root for root in self._roots()}

    def items_of(self, layer: str) -> list[Item]:
        return sorted(item for items in self.items[layer].values() for item in items)

    def _roots(self) -> Iterator[Root]:
        """The sound roots, then a damaged one for each other layer that has a table."""
        sound = set()
        columns = ["id", "label", "properties", "crc32"]
        for *row, crc32 in rows(self._connection, "graphclust_layers", columns):
            if crc32 == str(checksum(row, self.items_of(row[0]))):
                sound.add(row[0])
                yield Root(row[1], row[0], json.loads(row[2]))
        select = "SELECT substr(name, 7) FROM sqlite_schema WHERE name GLOB 'layer *'"
        for (layer,) in self._connection.execute(select).fetchall():
            if layer not in sound:
                yield self._from_copy(str(layer))

    def _from_copy(self, layer: str) -> Root:
        select = f"SELECT data FROM {table_of(layer)} WHERE content = {ROOT_COPY}"
        with suppress(zlib.error, TypeError, apsw.CorruptError):
            label, properties = json.loads(zlib.decompress(self._connection.execute(select).get))
            return Root(label, layer, properties, is_damaged=True)
        return lost_root(layer, layer)


def rows(connection: apsw.Connection, table: str, columns: Iterable[str]) -> list[list[str]]:
    """Each cell as text, as a damaged one may have another type, or be no UTF-8."""
    cells = ", ".join(f"CAST(ifnull({each}, '') AS BLOB)" for each in columns)
    select, found = f"SELECT {cells} FROM {table}", list[Any]()
    try:
        found = connection.execute(select).fetchall()
    except apsw.CorruptError:  # One row's header is damaged. The others can be read one by one.
        for (rowid,) in connection.execute(f"SELECT rowid FROM {table}").fetchall():
            with suppress(apsw.CorruptError):
                found += connection.execute(f"{select} WHERE rowid = ?", (rowid,)).fetchall()
    return [[(cell or b"").decode(errors="replace") for cell in row] for row in found]


def checksum(row: Iterable[Any], items: list[Item]) -> int:
    """Covers a layer's id, label and properties, and its items. An item's own covers its bytes."""
    return zlib.crc32(json.dumps([*row, items]).encode())


def lost_root(layer: str, dataset: str) -> Root:
    """The root of a layer of which only the id is left, and perhaps its data set's name."""
    return Root.lost(_LABELS_BY_PREFIX.get(layer.partition("-")[0], "Dataset"), layer, dataset)


def table_of(layer: str) -> str:
    return '"layer {}"'.format(layer.replace('"', '""'))
