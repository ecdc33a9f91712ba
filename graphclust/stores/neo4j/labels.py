"""Our labels are common words. In a database whose user has them too, ours take a prefix."""

import os
import re
from collections.abc import Sequence
from functools import cached_property

from graphclust.errors import StoreError
from graphclust.stores import cypher_text
from graphclust.stores.base import LABELS
from graphclust.stores.neo4j.connection import Connection
from graphclust.stores.neo4j.write_lock import Statement
from graphclust.wording import counted, listing, quoted

SETTING = "GRAPHCLUST_LABEL_PREFIX"
# The setting by which a user lets our nodes have the same labels as theirs.
_NO_PREFIX = "none"

_CHOSEN = "MATCH (note:GraphClustNote {id: 'labels'}) RETURN properties(note)"
_CHOOSE = "MERGE (note:GraphClust {id: 'labels'}) SET note:GraphClustNote, note += $chosen"
_CONSTRAINTS = """
SHOW CONSTRAINTS YIELD name, entityType, labelsOrTypes WHERE entityType = 'NODE'
RETURN name, labelsOrTypes[0]
"""


class Labels:
    """The label that each kind of our nodes has in one database. A choice, once made, is kept."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        notes = [note for [note] in connection.read(_CHOSEN)]
        self._chosen = {each: note[each] for note in notes for each in LABELS if each in note}

    def __getitem__(self, label: str) -> str:
        return self._chosen.get(label, label)

    def applied_to(self, cypher: str) -> str:
        """A query in which ``:GraphClust:Run`` means our runs, whatever their label is here."""
        code = cypher_text.code(cypher)
        for found in reversed(list(re.finditer(r"(?<=:GraphClust:)\w+", code))):
            cypher = cypher[: found.start()] + self[found[0]] + cypher[found.end() :]
        return cypher

    def reserve(self, wanted: Sequence[str] = ()) -> list[Statement]:
        """Check that the user has none of these labels, or give ours the prefix.

        A database's first write checks all our labels, and a later one those not yet in use.

        Returns the statements that keep what was chosen.
        """
        is_first = not self._settled
        new = [each for each in (LABELS if is_first else wanted) if each not in self._settled]
        prefix, chosen = _prefix(), {}
        if new and prefix is not None and (is_first or self._clashes(new)):
            chosen = {each: prefix + each for each in new}
        taken = [chosen.get(each, each) for each in new]
        if clashes := self._clashes(taken, may_share=prefix == ""):
            raise StoreError(
                "Nothing was changed: this database already uses labels that graphclust gives its "
                f"own nodes: {listing(clashes, 8)}. Set {SETTING}={prefix or ''}Gc to label ours "
                f"{prefix or ''}GcRecord and so on, or choose another NEO4J_DATABASE or --store."
            )
        self._chosen |= chosen
        self._settled.update(new)
        return [Statement(_CHOOSE, {"chosen": chosen})] if chosen else []

    @cached_property
    def _settled(self) -> set[str]:
        tests = ", ".join(f"EXISTS {{ MATCH (:GraphClust:{each}) }}" for each in LABELS)
        [are_used] = self._connection.read(f"RETURN {tests}")
        return {each for each, used in zip(LABELS, are_used, strict=True) if used} | {*self._chosen}

    def _clashes(self, labels: Sequence[str], *, may_share: bool = False) -> list[str]:
        """The user's nodes and constraints that have some labels, in words."""
        if not labels:
            return []
        found = []
        if not may_share:
            counts = (f"COUNT {{ MATCH (n:{each}) WHERE NOT n:GraphClust }}" for each in labels)
            [row] = self._connection.read(f"RETURN {', '.join(counts)}")
            pairs = zip(labels, row, strict=True)
            found = [f"{label} ({counted(count, 'node')})" for label, count in pairs if count]
        return found + [
            f"{label} (the constraint {quoted(name)})"
            for name, label in self._connection.read(_CONSTRAINTS)
            if label in labels
        ]


def _prefix() -> str | None:
    given = os.environ.get(SETTING) or None
    if given and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,30}", given):
        raise StoreError(f"{SETTING} must be a few letters or digits, such as Gc.")
    return "" if given and given.lower() == _NO_PREFIX else given
