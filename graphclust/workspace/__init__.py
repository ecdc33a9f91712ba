"""What `open_store` returns: the one workflow, from a source to stored clusters and answers.

The heavy modules are imported where they are used, so that `list` and `query` start quickly.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from graphclust.output.files import FilePath, replacing
from graphclust.progress import phase
from graphclust.result import Run
from graphclust.result.comparison import Comparison
from graphclust.stores import changes, connect, copying, listing, queries
from graphclust.stores.subject import stored_subject
from graphclust.table.basis import Basis, Where
from graphclust.table.options import ReadKeywords
from graphclust.table.rows import EncodedTable
from graphclust.workspace import deliveries, guard
from graphclust.workspace.scheduler import connected_to
from graphclust.workspace.study import Study

if TYPE_CHECKING:
    from graphclust.algorithms import Clusterer


class SourceKeywords(ReadKeywords, total=False):
    """The reading options, and those that choose part of a graph."""

    nodes: str | None
    via: str | Iterable[str] | None
    cypher: str | None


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
    return Workspace(connect(location, create=create))


class Workspace(Study):
    """Data sets and their runs, in one store. Get one from `open_store`.

    Each change happens whole or not at all.
    """

    def load(
        self,
        source: Any = None,
        name: str | None = None,
        *,
        records: bool = False,
        replace: bool = False,
        where: Where | None = None,
        **read_options: Unpack[SourceKeywords],
    ) -> Dataset:
        """Store a table. The same cells, read with the same options, are reused.

        Parameters
        ----------
        source : a path, a DataFrame, what `read_table` returned, a stored data set's name, or the
            address of a Neo4j server. With none, it is the store's own graph, or else ``name``.
        name : what to store it under. By default the file's stem, or the nodes' label.
        records : whether to store a Record node for each row too.
        replace : whether it may replace another data set of that name, and its runs.
        where : conditions that, like ``weight``, are defaults for the data set's runs.
        read_options : those of `ReadOptions`. A ``codebook`` reads a stored data set again. Of a
            graph, ``nodes`` reads those with a label, and ``cypher`` the rows of a query.
            ``via`` makes a set of the nodes' neighbours for each type of relationship, or for "*".
        """
        from graphclust.workspace.subjects import Input, check_defaults

        options = {**read_options, "where": Basis.of(None, where).conditions}
        subject = Input(self._store, source, name, options).subject(replace=replace)
        if not subject.is_stored:
            check_defaults(subject)
        is_new = False
        if records or not subject.is_stored:
            with phase("Storing the table"):
                is_new = changes.put(self._store, subject, records=records).dataset
        return Dataset(subject.name, subject.table.n_rows, reused=not is_new)

    def columns(
        self,
        name: str | None = None,
        *,
        source: Any = None,
        values: bool = False,
        output: FilePath | None = None,
        overwrite: bool = False,
        **read_options: Unpack[SourceKeywords],
    ) -> pd.DataFrame:
        """What each column of a data set, or of a source, is taken for. Nothing is stored.

        A row has the ``column``, its ``scale`` and ``role``, and ``why``. With ``values``, it is
        the whole codebook, which has a row for each value too. ``output`` is where to write that.
        """
        from graphclust.output import codebook
        from graphclust.reading.codebook.listing import codebook_frame, columns_frame
        from graphclust.workspace.subjects import Input

        given = Input(self._store, source, name, read_options)
        if output:
            guard.check_file(self._store, output, codebook.SUFFIXES, overwrite, given.source)
        table = given.table()
        if output:
            forms = table.file_forms() if isinstance(table, EncodedTable) else []
            has_mark = any("byte_order_mark" in each for each in forms)
            with replacing(output) as draft:
                codebook.write_codebook(codebook_frame(table.schema), draft, has_mark)
        return (codebook_frame if values else columns_frame)(table.schema)

    def add_records(self, name: str) -> None:
        """Give a stored data set a Record node for each row, unless it has them."""
        self.load(None, name, records=True)

    def table(self, name: str) -> EncodedTable:
        """Read a data set back."""
        return stored_subject(self._store, name).require_rows()

    def cluster(
        self,
        name: str | None = None,
        estimator: "Clusterer | None" = None,
        *,
        source: Any = None,
        use: str | Iterable[str] | None = None,
        where: Where | None = None,
        outcome: Where | None = None,
        like: Run | str | None = None,
        scores: bool = False,
        output: FilePath | None = None,
        report: FilePath | None = None,
        overwrite: bool = False,
        records: bool = False,
        replace: bool = False,
        scheduler: str | None = None,
        write_property: str | None = None,
        write_links: bool = False,
        **read_options: Unpack[SourceKeywords],
    ) -> Run:
        """Fit an estimator, by default `Segments`, to a data set, and store the run.

        Parameters
        ----------
        name : a stored data set, or the name to store ``source`` under.
        source, records, replace, read_options : as for `load`, which this does too.
        use : cluster only these features, given by name or by a pattern such as ``Q1_*``.
        where : cluster only some rows, such as ``{"region": ["north", "east"], "age>=": 30}`` or
            ``"region!=south"``. The others get -1.
        outcome : a yes/no column, a column of numbers, or a condition such as ``"status>=500"``.
            It is never clustered, and each cluster gets its rate or mean. The default estimator is
            then `Subgroups`.
        like : an earlier run, after whose clusters these are numbered and named.
        output, report : where to write the labelled rows, and the HTML page or the slides.
        overwrite : whether those may replace a file that is not as graphclust wrote it.
        scores : whether those rows get their confidence and typicality too.
        scheduler : the address of a Dask cluster. With it, or with a Dask DataFrame, the rows stay
            on the workers and ``output`` is a new folder.
        write_property : the property that each source node gets its cluster in. ``replace`` then
            also lets it overwrite a property of your own, or another data set's clusters.
        write_links : whether to link the clusters to the source nodes, as `write_links` does.
        """
        from graphclust.reading.outcomes import point_to_outcome
        from graphclust.workspace import fitting
        from graphclust.workspace.subjects import Input

        estimator = fitting.checked_estimator(estimator, bool(outcome))
        earlier = None if like is None else self.run(like)
        given = Input(self._store, source, name, read_options, write_property)
        if scheduler is not None or given.source.is_distributed:
            needs_rows = bool(records or use or where or outcome or earlier)
            given.distribute(estimator, needs_rows=needs_rows)
        wanted = deliveries.asked_for(
            self._store,
            given.source,
            output=output,
            scores=scores,
            report=report,
            overwrite=overwrite,
            write_property=write_property,
            write_links=write_links,
            replace=replace,
        )
        with deliveries.checked(wanted, given.source), connected_to(scheduler):
            subject, basis = given.subject_and_basis(use, where, replace=replace, deliveries=wanted)
            point_to_outcome(subject.rows)
            run = fitting.fit(self._store, subject, estimator, basis.with_outcome(outcome))
            changes.check_records(self._store, subject, run, records=records)
            if earlier:
                from graphclust.workspace.matching import made_like

                is_same = subject.is_stored and earlier.dataset == subject.name
                run = made_like(run, earlier, subject.require_rows(), is_same)
            with deliveries.writing(wanted, subject, run), phase("Storing the run"):
                changes.put(self._store, subject, [run], records=records)
        return run

    def compare(
        self,
        name: str | None = None,
        algorithms: "Sequence[str | Clusterer] | None" = None,
        *,
        source: Any = None,
        n_clusters: int | Iterable[int] | None = None,
        use: str | Iterable[str] | None = None,
        where: Where | None = None,
        outcome: Where | None = None,
        params: Mapping[str, Any] | None = None,
        report: FilePath | None = None,
        overwrite: bool = False,
        records: bool = False,
        replace: bool = False,
        **read_options: Unpack[SourceKeywords],
    ) -> Comparison:
        """Store a run of each algorithm, named or as an estimator; by default all that fit.

        With several ``n_clusters``, such as ``range(3, 8)``, it is a run of `Segments` for each
        count, with its stability. ``params`` is for the algorithms that are named, with keys such
        as ``click.alpha``. The other arguments are those of `cluster`.
        """
        from graphclust.algorithms.lineup import Lineup, for_counts
        from graphclust.reading.outcomes import point_to_outcome, with_outcome
        from graphclust.workspace import fitting
        from graphclust.workspace.counts import runs_at
        from graphclust.workspace.subjects import Input

        lineup = None
        if isinstance(n_clusters, Iterable):
            estimator, counts = for_counts(algorithms, n_clusters, params or {})
        else:
            lineup = Lineup(algorithms, n_clusters, params or {})
        given = Input(self._store, source, name, read_options)
        if report:
            deliveries.Report(self._store, report, overwrite).check(given.source)
        subject, basis = given.subject_and_basis(use, where, replace=replace)
        basis = basis.with_outcome(outcome)
        table = basis.applied_to(with_outcome(subject.require_rows(), basis.outcome))
        point_to_outcome(table)

        def stored(*runs: Run) -> tuple[Run, ...]:
            with phase("Storing the run"):
                changes.put(self._store, subject, runs, records=records)
            return runs

        if lineup:
            fit = partial(fitting.fit, self._store, subject, basis=basis)
            comparison = lineup.run(subject.name, table, lambda each: stored(fit(each))[0])
        else:
            runs = stored(*runs_at(counts, estimator, self._store, subject, basis))
            comparison = Comparison(subject.name, runs, (), is_of_counts=True)
        if report:
            from graphclust.output.report import write_comparison_report

            with replacing(report) as draft:
                write_comparison_report(comparison, subject.rows, draft)
        return comparison

    def write(self, frame: pd.DataFrame, path: FilePath, *, overwrite: bool = False) -> None:
        """Write a DataFrame, such as a query's, as ``--output`` does."""
        from graphclust.output import tables

        guard.check_file(self._store, path, tables.SUFFIXES, overwrite)
        with replacing(path) as draft:
            tables.write_frame(frame, draft)

    def datasets(self) -> pd.DataFrame:
        """One row a data set, oldest first. A damaged one is named in a notice instead."""
        return pd.DataFrame(listing.datasets(self._index()), columns=listing.DATASET_FIELDS)

    def runs(self, dataset: str | None = None) -> pd.DataFrame:
        """One row a run, oldest first, with its scores last."""
        rows = listing.runs(self._store, self._index(), dataset)
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=listing.RUN_FIELDS)

    def drop(self, name_or_run_id: str) -> str:
        """Remove a run, or a data set with its runs and records. Returns what was removed."""
        with phase("Dropping"):
            return changes.remove(self._store, name_or_run_id)

    def restore(self, name_or_run_id: str) -> str:
        """Put back the nodes and relationships that a data set has lost. Returns its name."""
        from graphclust.workspace.restoring import restore

        with phase("Restoring"):
            return restore(self._store, name_or_run_id)

    def copy_to(
        self, other: "Workspace", names: Iterable[str] = (), *, replace: bool = False
    ) -> list[changes.Added]:
        """Copy what ``other`` lacks of some data sets, by default all, with runs and records."""
        chosen = [names] if isinstance(names, str) else names
        return copying.copy(self._store, other._store, chosen, replace=replace)

    def query(self, name_or_cypher: str, /, **params: Any) -> pd.DataFrame:
        """Run a named query, or Cypher that only reads."""
        query = queries.find_query(name_or_cypher)
        index = self._index()
        arguments = queries.arguments(query, params, index, self._store)
        with phase("Querying"):
            return self._store.query(query.text, arguments, query.layers(arguments, index))

    @staticmethod
    def queries() -> pd.DataFrame:
        """One row a named query."""
        rows = [(name, q.usage, q.purpose) for name, q in queries.named_queries().items()]
        return pd.DataFrame(rows, columns=["name", "parameters", "purpose"])
