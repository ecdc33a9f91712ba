"""Adds, amends and removes data sets and runs. Each call is one change: all of it or nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from graphclust.errors import StoreError
from graphclust.progress import notice
from graphclust.result import Run
from graphclust.stores.base import Amendment, Change, DamagedError, Layer, Root, Store
from graphclust.stores.index import DatasetRoots, Index
from graphclust.stores.revisions import Revisions
from graphclust.stores.schema import datasets
from graphclust.stores.schema.elements import Vocabulary, fresh_id, now
from graphclust.stores.schema.records import (
    check_memberships,
    memberships,
    records_layer,
    stored_memberships,
)
from graphclust.stores.schema.runs import run_layer, stored_run
from graphclust.stores.subject import Subject, replaces
from graphclust.wording import counted


class Wanted(NamedTuple):
    """A data set, with the runs that it should have and whether it should have records.

    ``revisions`` are those of each run that comes from another store, by its id.
    """

    subject: Subject
    runs: Sequence[Run]
    records: bool
    revisions: Mapping[str, Revisions]


@dataclass(frozen=True)
class Added:
    """What a store gained: whether the data set itself, how many runs, and whether records.

    ``names`` and ``stabilities`` count those that were set or removed on runs that it had already.
    """

    name: str
    dataset: bool
    runs: int
    records: bool
    names: int = 0
    stabilities: int = 0

    def __str__(self) -> str:
        parts = [
            counted(self.runs, "run") if self.runs else "",
            "the records" if self.records else "",
            counted(self.names, "changed name") if self.names else "",
            f"the stability of {counted(self.stabilities, 'cluster')}" if self.stabilities else "",
        ]
        rest = " and ".join(filter(None, parts))
        if self.dataset:
            return f"the data set {self.name!r}" + (f" with {rest}" if rest else "")
        return f"{rest or 'nothing new'} of {self.name!r}"


def put(
    store: Store, subject: Subject, runs: Sequence[Run] = (), *, records: bool = False
) -> Added:
    """Store whichever of a data set, its runs and its records are missing."""
    return put_all(store, {subject.name: lambda: Wanted(subject, runs, records, {})})[0]


def put_all(store: Store, fetchers: Mapping[str, Callable[[], Wanted | None]]) -> list[Added]:
    """`put` data sets by name. Each is fetched when needed, so that one at a time is in memory."""
    plan = _Plan(store, fetchers)
    store.change(plan)
    for each in plan.notices:
        notice(each)
    return plan.added


def check_records(store: Store, subject: Subject, run: Run, *, records: bool) -> None:
    """Refuse early what `put` would, before any file is written for a run with many members."""
    stored = Index(store.roots()).datasets.get(subject.name) if subject.is_stored else None
    _check_records(store, stored or DatasetRoots(subject.root), [run], records)


def amend(store: Store, run: Run, name: str, by_cluster: Mapping[int, Any]) -> None:
    """Set the name or the stability of some of a stored run's clusters."""

    def plan(roots: list[Root]) -> Change:
        revisions = Revisions(store, Index(roots).run(run.id))
        revisions.set(name, by_cluster)
        return Change(amend=revisions.amendments())

    store.change(plan)


def remove(store: Store, reference: str) -> str:
    """Remove a run or a data set, and say what went."""
    removed = []

    def plan(roots: list[Root]) -> Change:
        found = Index(roots).named(reference)
        if isinstance(found, Root):
            removed.append(f"{found.id} of {found.dataset_name!r}")
            return Change(remove=[found.id])
        removed.append(_in_words(found))
        return Change(remove=found.layer_ids)

    store.change(plan)
    return removed[0]


class _Plan:
    """Settles what is kept and what is replaced, and then makes the new layers as they are read."""

    def __init__(self, store: Store, fetchers: Mapping[str, Callable[[], Wanted | None]]) -> None:
        self._store, self._fetchers = store, fetchers
        self._kept: dict[str, DatasetRoots] = {}
        # By data set: "name" or "stability" for each value that its stored runs take over.
        self._revised: dict[str, list[str]] = defaultdict(list)
        self.added: list[Added] = []
        self.notices: list[str] = []

    def __call__(self, roots: list[Root]) -> Change:
        index, removed, amendments = Index(roots), list[str](), list[Amendment]()
        for name, stored in index.datasets.items():
            if not (name in self._fetchers and (wanted := self._fetchers[name]())):
                continue
            if not wanted.subject.is_stored and replaces(self._store, wanted.subject, stored):
                removed += stored.layer_ids
                self.notices.append(f"Removed {_in_words(stored)}, to replace it.")
                continue
            self._kept[name] = stored
            _check_records(self._store, stored, self._new_runs(index, wanted), wanted.records)
            amendments += self._merge_revisions(stored, wanted)
        return Change(self._layers(index), removed, amendments)

    def _new_runs(self, index: Index, wanted: Wanted) -> list[Run]:
        """The runs that the store lacks, once it is clear that they can go there."""
        subject, kept = wanted.subject, self._kept.get(wanted.subject.name)
        if subject.is_stored and not (kept and kept.dataset.id == subject.root.id):
            raise StoreError(
                f"Another command has dropped or replaced {subject.name!r}. Start again."
            )
        for run in (each for each in wanted.runs if each.id in index.runs):
            root = index.runs[run.id]
            if root.is_damaged:
                raise DamagedError(root)
            if index.of(root) is not kept or root.properties["created"] != run.created:
                raise StoreError(
                    f"The store has another run with the id {run.id}, in {root.dataset_name!r}. "
                    "Drop it first."
                )
        return [run for run in wanted.runs if run.id not in index.runs]

    def _merge_revisions(self, stored: DatasetRoots, wanted: Wanted) -> Iterator[Amendment]:
        """Bring the runs that both stores have up to date."""
        if not wanted.revisions:
            return
        # A copy that succeeds is taken for a backup, so what is there already must be readable.
        table = datasets.stored_table(self._store, stored.dataset)
        for root in (each for each in stored.runs if each.id in wanted.revisions):
            stored_run(self._store, table, root)
            ours, theirs = Revisions(self._store, root), wanted.revisions[root.id]
            changed, notices = ours.merge(theirs, replace=wanted.subject.may_replace)
            self._revised[stored.name] += changed
            self.notices += notices
            yield from ours.amendments()

    def _layers(self, index: Index) -> Iterator[Layer]:
        for wanted in filter(None, (fetch() for fetch in self._fetchers.values())):
            subject, name = wanted.subject, wanted.subject.name
            runs, kept = self._new_runs(index, wanted), self._kept.get(name)
            roots = kept or DatasetRoots(Root("Dataset", fresh_id("data"), subject.root.properties))
            layers = [] if kept else [datasets.dataset_layer(roots.dataset, subject.table)]
            layers += _runs_and_records(self._store, roots, wanted._replace(runs=runs))
            gains_records = wanted.records and not roots.records
            n_revised = map(self._revised[name].count, ["name", "stability"])
            self.added.append(Added(name, not kept, len(runs), gains_records, *n_revised))
            if subject.rows and not (index.datasets or self.notices):  # Once, in a new store.
                self.notices.append(
                    f"{self._store.location} keeps a copy of each table that it is given, with "
                    "every column. `graphclust drop NAME` erases one."
                )
            yield from layers


def _runs_and_records(store: Store, stored: DatasetRoots, wanted: Wanted) -> list[Layer]:
    """The layers that give a data set these runs and, if asked, its records."""
    subject, runs, records, revisions = wanted
    _check_records(store, stored, runs, records)
    vocabulary = Vocabulary(stored.dataset.id, subject.table.schema)
    former = {id_: each.root.properties.get("former") for id_, each in revisions.items()}
    layers = [run_layer(run, vocabulary, subject.rows, former.get(run.id)) for run in runs]
    if stored.records:
        if stored.records.is_damaged:
            raise DamagedError(stored.records)
        return [
            Layer(layer.root, chain(layer.contents, memberships(stored.records.id, run)))
            for layer, run in zip(layers, runs, strict=True)
        ]
    if records:
        root = Root("RecordSet", fresh_id("records"), {"dataset": stored.name, "created": now()})
        earlier = (stored_run(store, subject.table, run) for run in stored.runs)
        layers.append(records_layer(root, subject.require_rows(), vocabulary, chain(earlier, runs)))
    return layers


def _check_records(store: Store, stored: DatasetRoots, runs: Sequence[Run], records: bool) -> None:
    if records or stored.records:
        earlier = [] if stored.records else stored.runs
        sizes = {run.id: stored_memberships(store, run) for run in earlier}
        check_memberships(stored.name, sizes, sum(c.support for run in runs for c in run.clusters))


def _in_words(stored: DatasetRoots) -> str:
    return str(Added(stored.name, True, len(stored.runs), bool(stored.records)))
