"""Works out which layers a store lacks: the rules for reusing and replacing a data set."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from graphclust.catalog.datasets import dataset_layer, stored_options, stored_table, without_rows
from graphclust.catalog.graph import Vocabulary, fresh_id, now
from graphclust.catalog.holdings import Holding, Holdings
from graphclust.catalog.records import memberships, records_layer
from graphclust.catalog.runs import run_layer, stored_run
from graphclust.errors import StoreError
from graphclust.progress import phase
from graphclust.result import Run
from graphclust.stores.base import Change, Layer, Root, Store
from graphclust.table.encoded import EncodedTable, Table
from graphclust.wording import counted, listing


@dataclass(frozen=True)
class Added:
    """What a store gained: whether the data set itself, how many runs, and whether records."""

    name: str
    dataset: bool
    runs: int
    records: bool

    def __str__(self) -> str:
        return _in_words(self.name, self.dataset, self.runs, self.records)


def reusable(holdings: Holdings, dataset: Root, *, replace: bool) -> Holding | None:
    """The stored twin of a data set. Another of the same name is an error, unless it may go."""
    held = holdings.datasets.get(dataset.properties["name"])
    if held is None or not (difference := _difference(held.dataset, dataset)):
        return held
    if replace:
        return None
    runs = f" and delete its {counted(len(held.runs), 'run')}" if held.runs else ""
    raise StoreError(
        f"{held.name!r} is already stored, with {difference}. "
        f"Use --replace to overwrite it{runs}, or --name to keep both."
    )


def put(
    store: Store,
    dataset: Root,
    table: Table,
    runs: Sequence[Run] = (),
    *,
    records: bool = False,
    replace: bool = False,
) -> Added:
    """Store whichever of a data set, its runs and its records are missing."""
    name = dataset.properties["name"]
    added: list[str] = []

    def plan(roots: list[Root]) -> Change:
        holdings = Holdings(roots)
        twin, old = reusable(holdings, dataset, replace=replace), holdings.datasets.get(name)
        held = twin or Holding(Root(dataset.label, fresh_id("data"), dataset.properties))
        layers = [] if twin else [dataset_layer(held.dataset, table)]
        layers += _additions(store, held, table, _new(runs, holdings), records)
        added.extend(layer.root.label for layer in layers)
        return Change(layers, old.layer_ids if old and not twin else ())

    store.change(plan)
    return Added(name, "Dataset" in added, added.count("Run"), "RecordSet" in added)


def extend(
    store: Store, dataset: Root, table: Table, runs: Sequence[Run] = (), *, records: bool = False
) -> None:
    """Add runs or records to the stored data set that they were made from."""

    def plan(roots: list[Root]) -> Change:
        holdings, name = Holdings(roots), dataset.properties["name"]
        held = holdings.datasets.get(name)
        if held is None or _difference(held.dataset, dataset):
            raise StoreError(f"Another command has dropped or replaced {name!r}. Start again.")
        return Change(_additions(store, held, table, _new(runs, holdings), records))

    store.change(plan)


def remove(store: Store, reference: str) -> str:
    """Remove a run or a data set, and say what went."""
    removed = []

    def plan(roots: list[Root]) -> Change:
        found = Holdings(roots).named(reference)
        if isinstance(found, Root):
            removed.append(f"{found.id} of {found.properties['dataset']!r}")
            return Change(remove=[found.id])
        removed.append(_in_words(found.name, True, len(found.runs), bool(found.records)))
        return Change(remove=found.layer_ids)

    store.change(plan)
    return removed[0]


def copy(source: Store, target: Store, names: Iterable[str], *, replace: bool) -> list[Added]:
    """Copy data sets one at a time, once it is clear that none would be refused."""
    ours, theirs = Holdings(source.roots()), Holdings(target.roots())
    chosen = [ours.dataset(name) for name in names] or list(ours.datasets.values())
    for held in chosen:
        other = theirs.datasets.get(held.name)
        if other and not replace and (difference := _difference(other.dataset, held.dataset)):
            raise StoreError(
                f"{target.location} already has {held.name!r}, with {difference}. "
                "Use --replace to overwrite it and delete its runs there."
            )
    copied = []
    for held in chosen:
        with phase(f"Copying {held.name}"):
            table = stored_table(source, held.dataset)
            runs = [stored_run(source, held.dataset, run) for run in held.runs]
            records = bool(held.records)
            copied.append(put(target, held.dataset, table, runs, records=records, replace=replace))
    return copied


def _additions(
    store: Store, held: Holding, table: Table, runs: Sequence[Run], records: bool
) -> list[Layer]:
    """The layers that give a data set these runs and, if asked, its records."""
    vocabulary = Vocabulary(held.dataset.id, table.schema)
    layers = [run_layer(run, vocabulary) for run in runs]
    if held.records:
        return [
            Layer(layer.root, chain(layer.contents, memberships(held.records.id, run)))
            for layer, run in zip(layers, runs, strict=True)
        ]
    if records:
        if not isinstance(table, EncodedTable):
            raise without_rows(held.name)
        root = Root("RecordSet", fresh_id("records"), {"dataset": held.name, "created": now()})
        earlier = (stored_run(store, held.dataset, run) for run in held.runs)
        layers.append(records_layer(root, table, vocabulary, chain(earlier, runs)))
    return layers


def _in_words(name: str, dataset: bool, runs: int, records: bool) -> str:
    rest = " and ".join([counted(runs, "run")] * bool(runs) + ["the records"] * records)
    if dataset:
        return f"the data set {name!r}" + (f" with {rest}" if rest else "")
    return f"{rest or 'nothing new'} of {name!r}"


def _new(runs: Sequence[Run], holdings: Holdings) -> list[Run]:
    for run in runs:
        if (twin := holdings.runs.get(run.id)) and twin.properties["created"] != run.created:
            raise StoreError(f"The store has a different run with the id {run.id}. Drop it first.")
    return [run for run in runs if run.id not in holdings.runs]


def _difference(stored: Root, given: Root) -> str:
    old, new = vars(stored_options(stored)), vars(stored_options(given))
    if changed := [f"--{name.replace('_', '-')}" for name in old if old[name] != new[name]]:
        return f"other options ({listing(changed, 5)})"
    same = stored.properties["fingerprint"] == given.properties["fingerprint"]
    return "" if same else "other content"
