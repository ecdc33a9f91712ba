"""What `open_store` returns: tables go into a store, and come out as clusters and answers."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphclust.catalog import changes, datasets, queries
from graphclust.catalog.graph import fresh_id, now
from graphclust.catalog.holdings import Holdings
from graphclust.catalog.runs import stored_run
from graphclust.errors import ParameterError
from graphclust.progress import phase
from graphclust.result import Clustering, Run
from graphclust.stores import connect
from graphclust.stores.base import Root, Store
from graphclust.table.encoded import EncodedTable, Table
from graphclust.table.options import ReadOptions
from graphclust.wording import suggest

if TYPE_CHECKING:
    from graphclust.algorithms import Clusterer
    from graphclust.comparison import Comparison

DEFAULT_STORE = "graphclust.db"
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip", ".lz4")


@dataclass(frozen=True)
class Dataset:
    """A stored table. It is ``reused`` if the store already held it."""

    name: str
    rows: int
    reused: bool


def open_store(
    location: str | os.PathLike[str] | None = None, *, create: bool = True
) -> "Workspace":
    """Open a file or a Neo4j address: by default ``GRAPHCLUST_STORE``, else graphclust.db."""
    location = location or os.environ.get("GRAPHCLUST_STORE") or DEFAULT_STORE
    return Workspace(connect(os.fspath(location), create=create))


class Workspace:
    """Data sets and their runs, in one store. Each change happens whole or not at all."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    @property
    def location(self) -> str:
        return self._store.location

    def load(
        self,
        source: Any,
        name: str | None = None,
        *,
        records: bool = False,
        replace: bool = False,
        **read_options: Any,
    ) -> Dataset:
        """Store a file, a DataFrame or what `read_table` returned.

        The same content, read with the same options, is reused.
        """
        from graphclust.table.reading import read_table

        name = dataset_name(source, name)
        is_read = isinstance(source, EncodedTable)
        if is_read and read_options:
            raise ParameterError("This table has been read. Give the options to read_table.")
        table = source if is_read else read_table(source, options_from(**read_options))
        with phase("Storing the table"):
            root = datasets.dataset_root(name, table)
            added = changes.put(self._store, root, table, records=records, replace=replace)
        return Dataset(name, table.n_rows, reused=not added.dataset)

    def add_records(self, name: str) -> None:
        """Give a stored data set a Record node for each row, unless it has them."""
        dataset = self._holdings().dataset(name).dataset
        table = self._rows(dataset)
        with phase("Storing the records"):
            changes.extend(self._store, dataset, table, records=True)

    def table(self, name: str) -> EncodedTable:
        """Read a data set back."""
        return self._rows(self._holdings().dataset(name).dataset)

    def table_of(self, run: Run) -> EncodedTable | None:
        """The rows behind a run, or None if they stayed on a Dask cluster."""
        holdings = self._holdings()
        dataset = holdings.of(holdings.run(run.id)).dataset
        return self._rows(dataset) if dataset.properties["has_rows"] else None

    def outline(self, name: str) -> Table:
        """A data set's columns and options, without reading its rows."""
        return datasets.stored_outline(self._store, self._holdings().dataset(name).dataset)

    def cluster(self, name: str, estimator: "Clusterer | None" = None) -> Run:
        """Fit an estimator, by default `Segments`, to a stored data set, and store the run."""
        from graphclust import algorithms

        if estimator is None:
            estimator = algorithms.Segments()
        if not isinstance(estimator, algorithms.Clusterer):
            raise ParameterError(f"Pass an estimator, such as gc.CLICK(), not {estimator!r}.")
        estimator.check_params()
        dataset = self._holdings().dataset(name).dataset
        return self._fit_and_store(dataset, self._rows(dataset), estimator)

    def compare(
        self,
        name: str,
        algorithms: "Sequence[str | Clusterer] | None" = None,
        *,
        n_clusters: int | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> "Comparison":
        """Store a run of each algorithm, named or as an estimator; by default all that fit.

        ``params`` is for those that are named, with keys such as ``click.alpha``.
        """
        from graphclust.comparison import compare, fitting_algorithms

        dataset = self._holdings().dataset(name).dataset
        table = self._rows(dataset)
        cluster = partial(self._fit_and_store, dataset, table)
        chosen = algorithms or fitting_algorithms(table)
        return compare(name, chosen, cluster, n_clusters, params or {})

    def save(
        self,
        name: str,
        table: Table,
        clustering: Clustering,
        scores: dict[str, float],
        *,
        replace: bool = False,
    ) -> Run:
        """Store a run made elsewhere, with its table. A Dask table's rows stay where they are."""
        run = self._new_run(name, clustering, scores)
        with phase("Storing the run"):
            root = datasets.dataset_root(name, table)
            changes.put(self._store, root, table, [run], replace=replace)
        return run

    def check_save(self, name: str, table: Table, *, replace: bool = False) -> None:
        """Raise now, before a long run, if `save` would refuse this name."""
        changes.reusable(self._holdings(), datasets.dataset_root(name, table), replace=replace)

    def run(self, reference: Run | str | None = None, dataset: str | None = None) -> Run:
        """Read a run back: by id, the latest of a named data set, or the latest of all."""
        if isinstance(reference, Run):
            return reference
        holdings = self._holdings()
        run = holdings.run(reference, dataset)
        return stored_run(self._store, holdings.of(run).dataset, run)

    def predict(self, run: Run | str, source: Any) -> NDArray[np.int64]:
        """Label new rows as a stored run would."""
        from graphclust.algorithms import algorithm_named

        found = self.run(run)
        return algorithm_named(found.algorithm).from_result(found).predict(source)

    def report(self, run: Run | str, path: str | os.PathLike[str]) -> None:
        """Write a run as one HTML page."""
        from graphclust.report import write_report

        found = self.run(run)
        write_report(found, self.table_of(found), path)

    def export(self, run: Run | str, path: str | os.PathLike[str], what: str | None = None) -> None:
        """Write a run's "rows", "clusters", "json" or "graph"; by default as the suffix says."""
        from graphclust.export import export_run

        found = self.run(run)
        export_run(found, self.table_of(found), path, what)

    def datasets(self) -> pd.DataFrame:
        """One row a data set, oldest first."""
        rows = [
            {**held.dataset.properties, "runs": len(held.runs), "records": bool(held.records)}
            for held in self._holdings().datasets.values()
        ]
        return pd.DataFrame(rows, columns=["name", "rows", "columns", "runs", "records", "created"])

    def runs(self, dataset: str | None = None) -> pd.DataFrame:
        """One row a run, oldest first, with its scores last."""
        holdings = self._holdings()
        roots = holdings.runs.values() if dataset is None else holdings.dataset(dataset).runs
        rows = [{"id": root.id, **root.properties} for root in roots]
        first = ["id", "dataset", "algorithm", "params", "clusters", "seconds", "created"]
        scores = sorted({name for row in rows for name in row}.difference(first))
        return pd.DataFrame(rows, columns=first + scores)

    def drop(self, name_or_run_id: str) -> str:
        """Remove a run, or a data set with its runs and records. Returns what was removed."""
        with phase("Dropping"):
            return changes.remove(self._store, name_or_run_id)

    def copy_to(
        self, other: "Workspace", names: Iterable[str] = (), *, replace: bool = False
    ) -> list[changes.Added]:
        """Copy what ``other`` lacks of some data sets, by default all, with runs and records."""
        chosen = [names] if isinstance(names, str) else names
        return changes.copy(self._store, other._store, chosen, replace=replace)

    def query(self, name_or_cypher: str, /, **params: Any) -> pd.DataFrame:
        """Run a named query, or Cypher that only reads."""
        query = queries.find_query(name_or_cypher)
        arguments = queries.arguments(query, params, self._holdings())
        with phase("Querying"):
            return self._store.query(query.text, arguments)

    @staticmethod
    def queries() -> pd.DataFrame:
        """One row a named query."""
        rows = [(name, q.usage, q.purpose) for name, q in queries.named_queries().items()]
        return pd.DataFrame(rows, columns=["name", "parameters", "purpose"])

    def _holdings(self) -> Holdings:
        return Holdings(self._store.roots())

    def _rows(self, dataset: Root) -> EncodedTable:
        with phase("Reading the store"):
            table = datasets.stored_table(self._store, dataset)
        if not isinstance(table, EncodedTable):
            raise datasets.without_rows(dataset.properties["name"])
        return table

    def _fit_and_store(self, dataset: Root, table: EncodedTable, estimator: "Clusterer") -> Run:
        from graphclust import metrics

        found = estimator.fit(table).result_
        with phase("Scoring"):
            scores = metrics.scores(metrics.tally(table, found.labels, len(found.clusters)))
        run = self._new_run(dataset.properties["name"], found, scores)
        with phase("Storing the run"):
            changes.extend(self._store, dataset, table, [run])
        return run

    def _new_run(self, name: str, clustering: Clustering, scores: dict[str, float]) -> Run:
        holdings = self._holdings()
        while (run_id := fresh_id("run", digits=6)) in holdings.runs or run_id in holdings.datasets:
            continue
        found = {each.name: getattr(clustering, each.name) for each in fields(Clustering)}
        return Run(**found, id=run_id, dataset=name, created=now(), scores=scores)


def dataset_name(source: Any, name: str | None = None) -> str:
    """The name given, or else the file's stem. A pattern such as parts/*.csv gives its folder's."""
    if name is None and isinstance(source, str | os.PathLike):
        path = Path(os.path.abspath(source))  # noqa: PTH100 (a link keeps its own name)
        if path.suffix.lower() in _COMPRESSED:
            path = path.with_suffix("")
        while not path.exists() and set(path.name) & set("*?["):
            path = path.parent
        name = "stdin" if source == "-" else path.name if path.is_dir() else path.stem
    if not (isinstance(name, str) and name.strip()):
        raise ParameterError('The data set needs a name, such as name="survey" or --name survey.')
    return name


def options_from(**given: Any) -> ReadOptions:
    """Read options, where one name or a list may stand for a tuple, in any order."""
    defaults = vars(ReadOptions())
    for name, value in given.items():
        if name not in defaults:
            raise ParameterError(f"There is no option {name!r}. {suggest(name, defaults)}")
        if defaults[name] == ():
            values = [value] if isinstance(value, str | int | float) else value
            given[name] = () if values is None else tuple(sorted(set(map(str, values))))
    return ReadOptions(**given)
