"""Works out which layers a store lacks: the rules for reusing and replacing a data set."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from graphclust.errors import RowsOnDaskError, StoreError
from graphclust.progress import notice, phase
from graphclust.result import Run
from graphclust.stores import migrations
from graphclust.stores.base import Change, Layer, Root, Store
from graphclust.stores.index import Entry, Index
from graphclust.stores.schema import datasets
from graphclust.stores.schema.elements import Vocabulary, fresh_id, now
from graphclust.stores.schema.records import memberships, records_layer
from graphclust.stores.schema.runs import run_layer, stored_run
from graphclust.table.fingerprint import fingerprint
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Outline
from graphclust.wording import counted, listing, option_name, quoted


@dataclass(frozen=True)
class Subject:
    """The data set that a command works on, whether or not the store has it yet.

    ``may_replace`` lets it take the place of another that has its name.
    """

    root: Root
    table: Outline
    is_stored: bool = False
    may_replace: bool = False

    @property
    def name(self) -> str:
        return self.root.properties["name"]

    @property
    def rows(self) -> EncodedTable | None:
        return self.table if isinstance(self.table, EncodedTable) else None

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


def subject_for(store: Store, name: str, table: Outline, *, replace: bool) -> Subject:
    """What a table that was just read stands for: its stored twin, or a new data set.

    A twin keeps the reading that it was stored with, as its runs depend on that.
    """
    new = Subject(datasets.dataset_root(name, table), table, may_replace=replace)
    entry = Index(store.roots()).datasets.get(name)
    if entry is None:
        return new
    if difference := _difference(store, entry.dataset, new):
        _check_replaceable(entry, new, difference)
        return new
    stored = datasets.stored_outline(store, entry.dataset).schema
    notice(f"Reusing the stored data set {name!r}: its content and options are the same.")
    if stored == table.schema:
        return Subject(entry.dataset, table, is_stored=True)
    pairs = zip(stored, table.schema, strict=True)
    if changed := [quoted(a.name) for a, b in pairs if (a.role, a.values) != (b.role, b.values)]:
        notice(
            f"It keeps its stored reading of {listing(changed, 3)}. "
            "To read the file afresh, give it another --name."
        )
    return Subject(entry.dataset, datasets.stored_table(store, entry.dataset), is_stored=True)


def put(
    store: Store, subject: Subject, runs: Sequence[Run] = (), *, records: bool = False
) -> Added:
    """Store whichever of a data set, its runs and its records are missing, as one change."""
    added: list[str] = []

    def plan(roots: list[Root]) -> Change:
        index = Index(roots)
        old = index.datasets.get(subject.name)
        twin = _twin(store, old, subject)
        entry = twin or Entry(Root("Dataset", fresh_id("data"), subject.root.properties))
        layers = [] if twin else [datasets.dataset_layer(entry.dataset, subject.table)]
        layers += _additions(store, entry, subject, _new(runs, index), records)
        added.extend(layer.root.label for layer in layers)
        return Change(layers, old.layer_ids if old and not twin else ())

    store.change(plan)
    return Added(subject.name, "Dataset" in added, added.count("Run"), "RecordSet" in added)


def remove(store: Store, reference: str) -> str:
    """Remove a run or a data set, and say what went."""
    removed = []

    def plan(roots: list[Root]) -> Change:
        found = Index(roots).named(reference)
        if isinstance(found, Root):
            removed.append(f"{found.id} of {found.properties['dataset']!r}")
            return Change(remove=[found.id])
        removed.append(_in_words(found.name, True, len(found.runs), bool(found.records)))
        return Change(remove=found.layer_ids)

    store.change(plan)
    return removed[0]


def copy(source: Store, target: Store, names: Iterable[str], *, replace: bool) -> list[Added]:
    """Copy data sets one at a time, once it is clear that none would be refused."""
    ours, theirs = Index(source.roots()), Index(target.roots())
    chosen = [ours.dataset(name) for name in names] or list(ours.datasets.values())
    for entry in chosen:
        if not replace and (other := theirs.datasets.get(entry.name)):
            subject = Subject(entry.dataset, datasets.stored_table(source, entry.dataset))
            if difference := _difference_as_read(target, other.dataset, subject):
                raise StoreError(
                    f"{target.location} already has {entry.name!r}, with {difference}. "
                    "Use --replace to overwrite it and delete its runs there."
                )
    copied = []
    for entry in chosen:
        with phase(f"Copying {entry.name}"):
            table = datasets.stored_table(source, entry.dataset)
            runs = [stored_run(source, table, run) for run in entry.runs]
            subject = Subject(entry.dataset, table, may_replace=replace)
            copied.append(put(target, subject, runs, records=bool(entry.records)))
    return copied


def _twin(store: Store, entry: Entry | None, subject: Subject) -> Entry | None:
    """The entry under a subject's name, if it is the same data set. Else it must be free to go."""
    if subject.is_stored:
        if entry is None or entry.dataset.id != subject.root.id:
            raise StoreError(
                f"Another command has dropped or replaced {subject.name!r}. Start again."
            )
    elif entry and (difference := _difference_as_read(store, entry.dataset, subject)):
        _check_replaceable(entry, subject, difference)
        return None
    return entry


def _check_replaceable(entry: Entry, subject: Subject, difference: str) -> None:
    if not subject.may_replace:
        runs = f" and delete its {counted(len(entry.runs), 'run')}" if entry.runs else ""
        raise StoreError(
            f"{entry.name!r} is already stored, with {difference}. "
            f"Use --replace to overwrite it{runs}, or --name to keep both."
        )


def _difference(store: Store, stored: Root, subject: Subject) -> str:
    """How a stored data set's options or cells differ from a subject's. Empty if they do not."""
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
    layers = [run_layer(run, vocabulary) for run in runs]
    if entry.records:
        return [
            Layer(layer.root, chain(layer.contents, memberships(entry.records.id, run)))
            for layer, run in zip(layers, runs, strict=True)
        ]
    if records:
        root = Root("RecordSet", fresh_id("records"), {"dataset": entry.name, "created": now()})
        earlier = (stored_run(store, subject.table, run) for run in entry.runs)
        layers.append(records_layer(root, subject.require_rows(), vocabulary, chain(earlier, runs)))
    return layers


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
