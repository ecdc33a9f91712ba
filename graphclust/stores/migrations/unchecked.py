"""The embedded store of format 2, whose roots and list of contents have no checksum.

Reading leaves it as it is. The first change adds them, inside that change's own transaction.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

import apsw

from graphclust.stores.base import Root
from graphclust.stores.embedded.catalogue import LAYERS_TABLE, Catalogue, lost_root, rows
from graphclust.stores.embedded.tables import Tables

# What the roots of formats 1 and 2 always had.
_PROPERTIES = {
    "Dataset": {"name", "created", "rows", "columns", "options", "fingerprint", "has_rows"},
    "Run": {"dataset", "created", "algorithm", "params", "clusters", "seconds"},
    "RecordSet": {"dataset", "created"},
}


class _UncheckedCatalogue(Catalogue):
    def _roots(self) -> Iterator[Root]:
        return unchecked_roots(self._connection)


class UncheckedTables(Tables):
    """Reads a file of format 2."""

    _catalogue_type = _UncheckedCatalogue

    def migrate(self) -> Tables:
        roots = self.roots()
        self._sql("DROP INDEX IF EXISTS graphclust_contents_by_name")
        self._sql(f"DROP TABLE graphclust_layers; {LAYERS_TABLE}")
        for root in roots:
            self._copy_root(root)
        self._write_roots(roots)
        return Tables(self._connection)


def unchecked_roots(connection: apsw.Connection) -> Iterator[Root]:
    """Without a checksum, damage shows only where it breaks a root's form."""
    for row in rows(connection, "graphclust_layers", ["id", "label", "properties"]):
        yield _root(*row)


def _root(layer: str, label: str, text: str) -> Root:
    with suppress(ValueError, LookupError, AttributeError):
        properties = json.loads(text)
        if properties.keys() >= _PROPERTIES[label]:
            for name in {"params", "options", "origin"} & properties.keys():
                json.loads(properties[name])
            return Root(label, layer, properties)
    # The data set's name is the first value.
    with suppress(ValueError, IndexError):
        return lost_root(layer, json.loads(re.findall(r': ("(?:[^"\\]|\\.)*"), ', text)[0]))
    return lost_root(layer, layer)
