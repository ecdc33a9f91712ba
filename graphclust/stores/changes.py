"""Works out which layers a store lacks: the rules for reusing and replacing a data set."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from graphclust.errors import RowsOnDaskError, StoreError
from graphclust.progress import notice, phase
from graphclust.result import Run
from graphclust.stores import migrations
from graphclust.stores.base import Amendment, Change, DamagedError, Layer, Root, Store
from graphclust.stores.index import Entry, Index
from graphclust.stores.revisions import Merge, Revisions
from graphclust.stores.schema import datasets
from graphclust.stores.schema.elements import Vocabulary, fresh_id, now
from graphclust.stores.schema.origin import Origin
from graphclust.stores.schema.records import (
    check_memberships,
    memberships,
    records_layer,
    stored_memberships,
)
from graphclust.stores.schema.runs import run_layer, stored_run
from graphclust.table.fingerprint import fingerprint
from graphclust.table.rows import EncodedTable, Table
from graphclust.table.schema import Outline
from graphclust.wording import counted, listing, option_name, quoted

Read = TypeVar("Read")

_REFRESH = " To place today's nodes in the stored clusters, use `write-property --refresh`."


@dataclass(frozen=True)
class Subject:
    """The data set that a command works on, whether or not the store has it yet.

    ``may_replace`` lets it take the place of another that has its name.
    """

    root: Root
    table: Outline
    is_stored: bool = False
    may_replace: bool = False
    can_be_renamed: bool = True

    @property
    def name(self) -> str:
        return self.root.properties["name"]

    @property
    def rows(self) -> EncodedTable | None:
        return self.table if isinstance(self.table, EncodedTable) else None

    @property
    def sources(self) -> tuple[str, ...]:
        """The digests of the files that were just read."""
        return self.table.sources if isinstance(self.table, Table) else ()

    def require_rows(self) -> EncodedTable:
        if self.rows is None:
            raise RowsOnDaskError(repr(self.name))
        return self.rows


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


def stored_subject(store: Store, name: str) -> Subject:
    root = Index(store.roots()).dataset(name).dataset
    return Subject(root, datasets.stored_table(store, root), is_stored=True)


def subject_for(
    store: Store, name: str, table: Outline, origin: Origin | None, *, replace: bool
) -> Subject:
    """What a table that was just read stands for: its stored twin, or a new data set.

    A twin keeps the reading that it was stored with, as its runs depend on that.
    """
    new = Subject(datasets.dataset_root(name, table, origin), table, may_replace=replace)
    entry = Index(store.roots()).datasets.get(name)
    if entry is None:
        return new
    if difference := _difference(store, entry.dataset, new):
        _check_replaceable(store, entry, new, difference)
        return new
    stored = datasets.stored_outline(store, entry.dataset).schema
    notice(f"Reusing the stored data set {name!r}: its content and options are the same.")
    if stored == table.schema:
        return Subject(entry.dataset, table, is_stored=True)
    fresh = {(each.name, each.role, each.values) for each in table.schema}
    if changed := [quoted(a.name) for a in stored if (a.name, a.role, a.values) not in fresh]:
        notice(
            f"It keeps its stored reading of {listing(changed, 3)}. "
            "To read the file afresh, give it another --name."
        )
    return Subject(entry.dataset, datasets.stored_table(store, entry.dataset), is_stored=True)


def put(
    store: Store, subject: Subject, runs: Sequence[Run] = (), *, records: bool = False
) -> Added:
    """Store whichever of a data set, its runs and its records are missing, as one change."""
    return _put_all(store, {subject.name: lambda: _Wanted(subject, runs, records, {})})[0]


def check_records(store: Store, subject: Subject, run: Run, *, records: bool) -> None:
    """Refuse early what `put` would, before any file is written for a run with many members."""
    entry = Index(store.roots()).datasets.get(subject.name) if subject.is_stored else None
    _check_records(store, entry or Entry(subject.root), [run], records)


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
            removed.append(f"{found.id} of {found.properties['dataset']!r}")
            return Change(remove=[found.id])
        removed.append(_entry_in_words(found))
        return Change(remove=found.layer_ids)

    store.change(plan)
    return removed[0]


def copy(source: Store, target: Store, names: Iterable[str], *, replace: bool) -> list[Added]:
    """Copy data sets, as one change. What is damaged is left out, and then named in an error."""
    ours, theirs = Index(source.roots()), Index(target.roots())
    chosen = [ours.dataset(name) for name in names] or ours.datasets.values()
    damage: dict[str, DamagedError] = {}

    def sound(read: Callable[[Root], Read], roots: Iterable[Root]) -> Iterator[Read]:
        for root in roots:
            try:
                yield read(root)
            except DamagedError as error:
                damage[root.id] = error

    def wanted(entry: Entry) -> _Wanted | None:
        with phase(f"Copying {entry.name}"):
            for table in sound(partial(datasets.stored_table, source), [entry.dataset]):
                runs = list(sound(partial(stored_run, source, table), entry.runs))
                later = {run.id: Revisions(source, ours.runs[run.id]) for run in runs}
                subject = Subject(entry.dataset, table, may_replace=replace, can_be_renamed=False)
                return _Wanted(subject, runs, bool(entry.records), later)
        return None

    # Before any other data set is written.
    for entry in (entry for entry in chosen if entry.records):
        lacking = (run for run in entry.runs if run.id not in theirs.runs)
        sizes = sound(lambda run: (run.id, stored_memberships(source, run)), lacking)
        check_memberships(entry.name, dict(sizes))
    added = _put_all(target, {entry.name: partial(wanted, entry) for entry in chosen})
    if damage:
        copied = [f"Copied {each} to {target.location}." for each in added]
        raise StoreError("\n".join([*copied, *(f"Not copied: {e}" for e in damage.values())]))
    return added


class _Wanted(NamedTuple):
    """A data set, with the runs that it should have and whether it should have records.

    ``later`` has the revisions of each run that comes from another store, by its id.
    """

    subject: Subject
    runs: Sequence[Run]
    records: bool
    later: Mapping[str, Revisions]


def _put_all(store: Store, wanted: Mapping[str, Callable[[], _Wanted | None]]) -> list[Added]:
    """Each data set, by name, is fetched when it is needed, so that one at a time is in memory."""
    added: list[Added] = []
    notices: list[str] = []
    revised: Counter[tuple[str, str]] = Counter()

    def layers(index: Index, twins: Mapping[str, Entry | None]) -> Iterator[Layer]:
        for name, fetch in wanted.items():
            if (each := fetch()) is None:
                continue
            subject, twin = each.subject, twins.get(name)
            if subject.is_stored and not twin:
                raise _overtaken(name)
            entry = twin or Entry(Root("Dataset", fresh_id("data"), subject.root.properties))
            new = [] if twin else [datasets.dataset_layer(entry.dataset, subject.table)]
            new += _additions(store, entry, each._replace(runs=_new(each.runs, index, twin)))
            labels = [layer.root.label for layer in new]
            later = revised[name, "name"], revised[name, "stability"]
            added.append(Added(name, not twin, labels.count("Run"), "RecordSet" in labels, *later))
            if subject.rows and not (index.datasets or notices):
                notices.append(
                    f"{store.location} keeps a copy of each table that it is given, with every "
                    "column. `graphclust drop NAME` erases one."
                )
            yield from new

    def plan(roots: list[Root]) -> Change:
        index, twins, amendments = Index(roots), {}, list[Amendment]()
        for name, entry in index.datasets.items():
            if name in wanted and (each := wanted[name]()):
                twins[name] = _twin(store, entry, each.subject)
                if twins[name]:
                    _check_records(store, entry, _new(each.runs, index, entry), each.records)
                    for merge in _merged(store, entry, each):
                        amendments += merge.amendments
                        notices.extend(merge.notices)
                        revised.update((name, changed) for changed in merge.changed)
        gone = [index.datasets[name] for name, twin in twins.items() if not twin]
        notices.extend(f"Removed {_entry_in_words(entry)}, to replace it." for entry in gone)
        return Change(layers(index, twins), [id_ for e in gone for id_ in e.layer_ids], amendments)

    store.change(plan)
    for each in notices:
        notice(each)
    return added


def _merged(store: Store, twin: Entry, wanted: _Wanted) -> Iterator[Merge]:
    """What brings the runs that a twin has already up to date."""
    if not wanted.later:
        return
    # A copy that succeeds is taken for a backup, so what is there must be readable.
    table = datasets.stored_table(store, twin.dataset)
    for root in (root for root in twin.runs if root.id in wanted.later):
        stored_run(store, table, root)
        source = wanted.later[root.id]
        yield Revisions(store, root).merged(source, replace=wanted.subject.may_replace)


def _twin(store: Store, entry: Entry, subject: Subject) -> Entry | None:
    """The entry under a subject's name, if it is the same data set. Else it must be free to go."""
    if subject.is_stored:
        if entry.dataset.id != subject.root.id:
            raise _overtaken(subject.name)
    elif difference := _difference_as_read(store, entry.dataset, subject):
        _check_replaceable(store, entry, subject, difference)
        return None
    return entry


def _overtaken(name: str) -> StoreError:
    return StoreError(f"Another command has dropped or replaced {name!r}. Start again.")


def _check_replaceable(store: Store, entry: Entry, subject: Subject, difference: str) -> None:
    if not subject.may_replace:
        if entry.dataset.is_damaged:
            raise DamagedError(entry.dataset)
        runs = f" and delete its {counted(len(entry.runs), 'run')}" if entry.runs else ""
        raise StoreError(
            f"{store.location} already has {entry.name!r}, with {difference}. Use --replace to "
            f"overwrite it{runs}{', or --name to keep both' * subject.can_be_renamed}."
            + _REFRESH
            * bool(entry.runs and Origin.of(entry.dataset) and Origin.of(subject.root))
        )


def _difference(store: Store, stored: Root, subject: Subject) -> str:
    """How a stored data set's options or cells differ from a subject's. Empty if they do not."""
    if stored.is_damaged:
        return "damage"
    if (origin := Origin.of(subject.root)) and origin != Origin.of(stored):
        return "another source"
    options = datasets.stored_options(stored)
    if changed := options.differences(subject.table.options):
        return f"other options ({listing(list(map(option_name, changed)), 5)})"
    if (theirs := subject.root.properties["fingerprint"]) != stored.properties["fingerprint"]:
        theirs = theirs if migrations.is_comparable(theirs) else fingerprint(subject.table)
        if theirs != datasets.stored_fingerprint(store, stored):
            return "other content"
    has_codebook = options.has_codebook or subject.table.options.has_codebook
    if has_codebook and datasets.stored_outline(store, stored).schema != subject.table.schema:
        return "another codebook"
    return ""


def _difference_as_read(store: Store, stored: Root, subject: Subject) -> str:
    """A run fits a data set only if the same cells were also read in the same way."""
    if difference := _difference(store, stored, subject):
        return difference
    is_alike = datasets.stored_outline(store, stored).schema == subject.table.schema
    return "" if is_alike else "another reading of the same cells"


def _check_records(store: Store, entry: Entry, runs: Sequence[Run], records: bool) -> None:
    if records or entry.records:
        earlier = [] if entry.records else entry.runs
        sizes = {run.id: stored_memberships(store, run) for run in earlier}
        check_memberships(entry.name, sizes, sum(c.support for run in runs for c in run.clusters))


def _additions(store: Store, entry: Entry, wanted: _Wanted) -> list[Layer]:
    """The layers that give a data set these runs and, if asked, its records."""
    subject, runs, records, later = wanted
    _check_records(store, entry, runs, records)
    vocabulary = Vocabulary(entry.dataset.id, subject.table.schema)
    former = {id_: each.root.properties.get("former") for id_, each in later.items()}
    layers = [run_layer(run, vocabulary, subject.rows, former.get(run.id)) for run in runs]
    if entry.records:
        if entry.records.is_damaged:
            raise DamagedError(entry.records)
        return [
            Layer(layer.root, chain(layer.contents, memberships(entry.records.id, run)))
            for layer, run in zip(layers, runs, strict=True)
        ]
    if records:
        root = Root("RecordSet", fresh_id("records"), {"dataset": entry.name, "created": now()})
        earlier = (stored_run(store, subject.table, run) for run in entry.runs)
        layers.append(records_layer(root, subject.require_rows(), vocabulary, chain(earlier, runs)))
    return layers


def _entry_in_words(entry: Entry) -> str:
    return str(Added(entry.name, True, len(entry.runs), bool(entry.records)))


def _new(runs: Sequence[Run], index: Index, twin: Entry | None) -> list[Run]:
    for run in runs:
        if not (held := index.runs.get(run.id)):
            continue
        if held.is_damaged:
            raise DamagedError(held)
        if index.of(held) is not twin or held.properties["created"] != run.created:
            raise StoreError(
                f"The store has another run with the id {run.id}, in {index.of(held).name!r}. "
                "Drop it first."
            )
    return [run for run in runs if run.id not in index.runs]
