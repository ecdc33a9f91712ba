"""A table whose rows stay on Dask's workers."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import dask
from dask.delayed import Delayed, delayed

from graphclust.table.rows import EncodedTable, Table, Total


@dataclass(eq=False, repr=False)
class PartitionedTable(Table):
    """Each of ``parts`` is an `EncodedTable` that a worker keeps, and can remake if it is lost."""

    parts: Sequence[Delayed]
    sources: tuple[str, ...] = ()
    weight_kind: str = ""

    def total(
        self,
        measure: Callable[[EncodedTable], Total],
        combine: Callable[[Total, Total], Total] = operator.add,
    ) -> Total:
        return fold(combine, on_each(measure, self.parts)).compute()

    def mapped(self, change: Callable[[EncodedTable], EncodedTable]) -> Table:
        parts = dask.persist(*on_each(change, self.parts))
        schema, kind = delayed(operator.attrgetter("schema", "weight_kind"))(parts[0]).compute()
        return replace(self, schema=schema, parts=parts, weight_kind=kind)

    def for_each(self, work: Callable[[int, EncodedTable], None]) -> None:
        """Do some work on each part where it lies, given the part's number."""
        shared = _sent_once(work)
        dask.compute(*(delayed(operator.call)(shared, *each) for each in enumerate(self.parts)))


def on_each(work: Callable[[Any], object], parts: Sequence[Delayed]) -> list[Delayed]:
    shared = _sent_once(work)
    return [delayed(operator.call)(shared, part) for part in parts]


def fold(combine: Callable[[Any, Any], object], items: Sequence[Delayed]) -> Delayed:
    """Combine as a tree, so that no worker gathers everything."""
    if len(items) == 1:
        return items[0]
    half = len(items) // 2
    return delayed(combine)(fold(combine, items[:half]), fold(combine, items[half:]))


def _sent_once(work: Callable[..., object]) -> Delayed:
    """A task of its own, so that a model or vocabulary in ``work`` is not sent with every part."""
    return delayed([work], traverse=False)[0]
