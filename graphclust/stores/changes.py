"""Works out which layers a store lacks: the rules for reusing and replacing a data set."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from graphclust.errors import RowsOnDaskError, StoreError
from graphclust.progress import notice, phase
from graphclust.result import Run
from graphclust.stores import migrations
from graphclust.stores.base import Change, DamagedError, Layer, Root, Store
from graphclust.stores.index import Entry, Index
from graphclust.stores.schema import datasets
from graphclust.stores.schema.elements import Vocabulary, fresh_id, now
from graphclust.stores.schema.origin import Origin
from graphclust.stores.schema.records import memberships, records_layer
from graphclust.stores.schema.runs import amendment, run_layer, stored_run
from graphclust.table.fingerprint import fingerprint
from graphclust.table.rows import EncodedTable, Table
from graphclust.table.schema import Outline
from graphclust.wording import counted, listing, option_name, quoted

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
    """What a store gained: whether the data set itself, how many runs, and whether records."""

    name: str
    dataset: bool
    runs: int
    records: bool

    def __str__(self) -> str:
        return _in_words(self.name, self.dataset, self.runs, self.records)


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
    return _put_all(store, {subject.name: lambda: _Wanted(subject, runs, records)})[0]


def amend(store: Store, run: Run, name: str, by_cluster: Mapping[int, Any]) -> None:
    """Set the name or the stability of some of a stored run's clusters."""

    def plan(roots: list[Root]) -> Change:
        if (root := Index(roots).run(run.id)).is_damaged:
            raise DamagedError(root)
        return Change(amend=[amendment(root, name, by_cluster)])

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
    """Copy data sets, as one change."""
    ours = Index(source.roots())

    def wanted(entry: Entry) -> _Wanted:
        with phase(f"Copying {entry.name}"):
            table = datasets.stored_table(source, entry.dataset)
            runs = [stored_run(source, table, run) for run in entry.runs]
        subject = Subject(entry.dataset, table, may_replace=replace, can_be_renamed=False)
        return _Wanted(subject, runs, bool(entry.records))

    chosen = [ours.dataset(name) for name in names] or ours.datasets.values()
    return _put_all(target, {entry.name: partial(wanted, entry) for entry in chosen})


class _Wanted(NamedTuple):
    """A data set, with the runs that it should have and whether it should have records."""

    subject: Subject
    runs: Sequence[Run]
    records: bool


def _put_all(store: Store, wanted: Mapping[str, Callable[[], _Wanted]]) -> list[Added]:
    """Each data set, by name, is fetched when it is needed, so that one at a time is in memory."""
    added: list[Added] = []
    notices: list[str] = []

    def layers(index: Index, twins: Mapping[str, Entry | None]) -> Iterator[Layer]:
        for name, fetch in wanted.items():
            (subject, runs, records), twin = fetch(), twins.get(name)
            if subject.is_stored and not twin:
                raise _overtaken(name)
            entry = twin or Entry(Root("Dataset", fresh_id("data"), subject.root.properties))
            new = [] if twin else [datasets.dataset_layer(entry.dataset, subject.table)]
            new += _additions(store, entry, subject, _new(runs, index), records)
            labels = [layer.root.label for layer in new]
            added.append(Added(name, not twin, labels.count("Run"), "RecordSet" in labels))
            if subject.rows and not (index.datasets or notices):
                notices.append(
                    f"{store.location} keeps a copy of each table that it is given, with every "
                    "column. `graphclust drop NAME` erases one."
                )
            yield from new

    def plan(roots: list[Root]) -> Change:
        index = Index(roots)
        taken = [entry for name, entry in index.datasets.items() if name in wanted]
        twins = {each.name: _twin(store, each, wanted[each.name]().subject) for each in taken}
        replaced = [entry for entry in taken if not twins[entry.name]]
        notices.extend(f"Removed {_entry_in_words(entry)}, to replace it." for entry in replaced)
        return Change(layers(index, twins), [id_ for each in replaced for id_ in each.layer_ids])

    store.change(plan)
    for each in notices:
        notice(each)
    return added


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
    if changed := datasets.stored_options(stored).differences(subject.table.options):
        return f"other options ({listing(list(map(option_name, changed)), 5)})"
    theirs = subject.root.properties["fingerprint"]
    if theirs == stored.properties["fingerprint"]:
        return ""
    if not migrations.is_comparable(theirs):
        theirs = fingerprint(subject.table)
    return "" if theirs == datasets.stored_fingerprint(store, stored) else "other content"


def _difference_as_read(store: Store, stored: Root, subject: Subject) -> str:
    """A run fits a data set only if the same cells were also read in the same way."""
    if difference := _difference(store, stored, subject):
        return difference
    is_alike = datasets.stored_outline(store, stored).schema == subject.table.schema
    return "" if is_alike else "another reading of the same cells"


def _additions(
    store: Store, entry: Entry, subject: Subject, runs: Sequence[Run], records: bool
) -> list[Layer]:
    """The layers that give a data set these runs and, if asked, its records."""
    vocabulary = Vocabulary(entry.dataset.id, subject.table.schema)
    layers = [run_layer(run, vocabulary, subject.rows) for run in runs]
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
    return _in_words(entry.name, True, len(entry.runs), bool(entry.records))


def _in_words(name: str, dataset: bool, runs: int, records: bool) -> str:
    rest = " and ".join([counted(runs, "run")] * bool(runs) + ["the records"] * records)
    if dataset:
        return f"the data set {name!r}" + (f" with {rest}" if rest else "")
    return f"{rest or 'nothing new'} of {name!r}"


def _new(runs: Sequence[Run], index: Index) -> list[Run]:
    for run in runs:
        if (twin := index.runs.get(run.id)) and twin.properties["created"] != run.created:
            raise StoreError(f"The store has a different run with the id {run.id}. Drop it first.")
    return [run for run in runs if run.id not in index.runs]
