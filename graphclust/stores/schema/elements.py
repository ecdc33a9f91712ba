"""What the layers share: node ids, batches, and values that every store can hold."""

import math
import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np

from graphclust.stores.base import Nodes, Relationships
from graphclust.table.schema import Attribute

Item = TypeVar("Item")

BATCH = 20_000


@dataclass(frozen=True)
class Vocabulary:
    """The ids of a data set's Attribute and Value nodes."""

    dataset_id: str
    schema: tuple[Attribute, ...]

    def attribute_id(self, position: int) -> str:
        return f"{self.dataset_id}.{position}"

    def value_ids(self, position: int) -> dict[int, str]:
        """By code. A set's `Attribute.one_offs` have no node: its column's blob has them."""
        attribute = self.attribute_id(position)
        codes = np.flatnonzero(~self.schema[position].one_offs).tolist()
        return {code: f"{attribute}.{code}" for code in codes}

    def vertex_ids(self, attributes: Sequence[Attribute]) -> list[str]:
        """One for each vertex of the k-partite graph of a run's features. Empty if no node."""
        ids = self.value_ids_by_name
        return [ids[each.name].get(value, "") for each in attributes for value in each.values]

    @cached_property
    def attribute_ids_by_name(self) -> dict[str, str]:
        return {each.name: self.attribute_id(position) for position, each in enumerate(self.schema)}

    @cached_property
    def value_ids_by_name(self) -> dict[str, dict[str, str]]:
        return {
            each.name: {each.values[at]: id_ for at, id_ in self.value_ids(position).items()}
            for position, each in enumerate(self.schema)
        }


def with_ids(owner_id: str, clusters: Sequence[Item]) -> list[tuple[str, Item]]:
    """Pair each of a run's clusters, or of a cluster's parts, with its node's id."""
    return [(f"{owner_id}.{place}", cluster) for place, cluster in enumerate(clusters)]


def fresh_id(kind: str, digits: int = 12) -> str:
    return f"{kind}-{secrets.token_hex(digits // 2)}"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def nodes(label: str, rows: Iterable[Sequence[Any]], *names: str) -> Iterator[Nodes]:
    """Batch rows that hold an id and then the named properties."""
    for ids, *properties in _columns(rows, 1 + len(names)):
        yield Nodes(label, ids, dict(zip(names, properties, strict=True)))


def relationships(
    source: str, type_: str, target: str, rows: Iterable[Sequence[Any]], *names: str
) -> Iterator[Relationships]:
    """Batch rows that hold the ids of a ``source`` and a ``target``, then the named properties."""
    for sources, targets, *properties in _columns(rows, 2 + len(names)):
        named = dict(zip(names, properties, strict=True))
        yield Relationships(type_, (source, target), sources, targets, named)


def finite(number: float) -> float | None:
    """A number as a property. The stores disagree on NaN and infinity, so those are left out."""
    return float(number) if math.isfinite(number) else None


def _columns(rows: Iterable[Sequence[Any]], width: int) -> Iterator[list[list[Any]]]:
    # No row is kept, as many live tuples would set off the garbage collector.
    cells = chain.from_iterable(rows)
    while batch := list(islice(cells, BATCH * width)):
        yield [batch[column::width] for column in range(width)]
