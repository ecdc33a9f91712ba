"""What a store holds, and which data set or run a name means."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from graphclust.errors import StoreError
from graphclust.stores.base import Root
from graphclust.wording import suggest

LATEST = "latest"


@dataclass
class DatasetRoots:
    """The roots of one data set's layers. Its runs are in the order that they were made."""

    dataset: Root
    runs: list[Root] = field(default_factory=list)
    records: Root | None = None

    @property
    def name(self) -> str:
        return self.dataset.dataset_name

    @property
    def roots(self) -> list[Root]:
        """Each comes before those that it refers to, which is the order to remove them in."""
        return [root for root in (*self.runs, self.records, self.dataset) if root]

    @property
    def layer_ids(self) -> list[str]:
        return [root.id for root in self.roots if root.id]


class Index:
    """The roots of a store, by data set and by run, oldest first."""

    def __init__(self, roots: Iterable[Root]) -> None:
        ordered = sorted(roots, key=lambda root: (root.properties["created"], root.id))
        self.datasets = {r.dataset_name: DatasetRoots(r) for r in ordered if r.label == "Dataset"}
        self.runs = {root.id: root for root in ordered if root.label == "Run"}
        for root in ordered:
            if (name := root.dataset_name) not in self.datasets:
                self.datasets[name] = DatasetRoots(Root.lost("Dataset", "", name))
            if root.label == "Run":
                self.of(root).runs.append(root)
            elif root.label == "RecordSet":
                self.of(root).records = root

    @property
    def names(self) -> set[str]:
        """Every data set's name and every run's id."""
        return {*self.datasets, *self.runs}

    @property
    def damaged(self) -> list[Root]:
        return [root for each in self.datasets.values() for root in each.roots if root.is_damaged]

    def of(self, root: Root) -> DatasetRoots:
        """The data set that a layer belongs to."""
        return self.datasets[root.dataset_name]

    def dataset(self, name: str) -> DatasetRoots:
        if name not in self.datasets:
            raise StoreError(f"There is no data set {name!r}. {suggest(str(name), self.datasets)}")
        return self.datasets[name]

    def named(self, reference: str) -> DatasetRoots | Root:
        """The data set with this name, or else the run with this id."""
        if found := self.datasets.get(reference) or self.runs.get(reference):
            return found
        nearest = suggest(str(reference), [*reversed(self.runs), *self.datasets])
        raise StoreError(f"There is no run or data set {reference!r}. {nearest}")

    def run(self, reference: str | None = None, dataset: str | None = None) -> Root:
        """The run with an id, or the latest of a data set, or the latest of all."""
        if reference is None or (reference == LATEST and LATEST not in self.datasets):
            return self._latest(dataset)
        found = self.named(reference)
        run = self._latest(found.name) if isinstance(found, DatasetRoots) else found
        if dataset is not None and self.dataset(dataset) is not self.of(run):
            raise StoreError(f"{run.id} is a run of {self.of(run).name!r}, not of {dataset!r}.")
        return run

    def _latest(self, dataset: str | None) -> Root:
        runs = list(self.runs.values()) if dataset is None else self.dataset(dataset).runs
        if not runs:
            subject = "The store" if dataset is None else repr(dataset)
            raise StoreError(f"{subject} has no runs yet. Make one with `graphclust cluster`.")
        return runs[-1]
