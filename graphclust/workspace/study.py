"""What can be done with a stored run: read it, profile it, check it, name it and pass it on.

The heavy modules are imported where they are used, so that `list` and `query` start quickly.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

import pandas as pd

from graphclust.errors import ParameterError
from graphclust.output.files import FilePath, replacing
from graphclust.progress import phase
from graphclust.result import Run
from graphclust.stores import changes
from graphclust.stores.base import Store
from graphclust.stores.index import Index
from graphclust.stores.schema.datasets import stored_outline, stored_row_sets
from graphclust.stores.schema.origin import Linked, Written
from graphclust.stores.schema.runs import as_revised, stored_run
from graphclust.stores.subject import Subject, stored_subject
from graphclust.table.options import NewRowKeywords, NewRowOptions, RemedyKeywords
from graphclust.wording import option_name, stability_words
from graphclust.workspace import deliveries, guard

if TYPE_CHECKING:
    import igraph

    from graphclust.result.groups import Groups
    from graphclust.workspace.scorers import Agreement

MAX_NAME_LENGTH = 200
_QUESTIONS = 10

# A run, its id, the name of a data set for its latest run, or None for the latest of all.
Reference = Run | str | None


class Study:
    """The methods of a `Workspace` that work on stored runs."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the file or the server."""
        self._store.close()

    @property
    def location(self) -> str:
        """The store's path or address."""
        return self._store.location

    def run(self, reference: Reference = None, dataset: str | None = None) -> Run:
        """Read a run back: by id, the latest of a named data set, or the latest of all."""
        index = self._index()
        if isinstance(reference, Run):
            root = index.runs.get(reference.id)
            return as_revised(self._store, root, reference) if root else reference
        run = index.run(reference, dataset)
        return stored_run(self._store, stored_outline(self._store, index.of(run).dataset), run)

    def profile(
        self,
        run: Reference = None,
        column: str | Iterable[str] | None = None,
        *,
        cluster: int | None = None,
        output: FilePath | None = None,
        overwrite: bool = False,
    ) -> pd.DataFrame:
        """Every answer by cluster: of all described columns and clusters, or of some.

        ``output`` is where to write it: as a workbook laid out for reading, or else as it is.
        """
        from graphclust.output import tables, workbook
        from graphclust.result.profile import profile, questions

        if output:
            guard.check_file(self._store, output, tables.SUFFIXES, overwrite)
        found = self.run(run)
        groups = self._groups_of(found)
        groups = groups if cluster is None else groups.only([found.cluster(cluster).number])
        with phase("Profiling"):
            asked = questions(groups, column)
            rows = profile(asked, groups.numbers)
        if output:
            with replacing(output) as draft:
                if Path(output).suffix.lower() == ".xlsx" and cluster is None:
                    workbook.write_workbook(found, groups, asked, draft)
                else:
                    tables.write_frame(rows, draft)
        return rows

    def name(self, run: Reference, names: Mapping[int, str | None]) -> Run:
        """Name some clusters, by their numbers. An empty name removes one. Returns the run."""
        found = self.run(run)
        if not isinstance(names, Mapping) or not all(
            isinstance(n, str | None) for n in names.values()
        ):
            raise ParameterError('Give names by cluster number, such as {0: "Families"}.')
        new = {found.cluster(n).number: (text or "").strip() or None for n, text in names.items()}
        given = Counter(filter(None, ({c.number: c.name for c in found.clusters} | new).values()))
        for text, count in given.items():
            if count > 1:
                raise ParameterError(f"Two clusters would be named {text!r}. Choose another name.")
            if len(text) > MAX_NAME_LENGTH or text != text.encode(errors="replace").decode():
                raise ParameterError(f"A name is text of at most {MAX_NAME_LENGTH} characters.")
        changes.amend(self._store, found, "name", new)
        return self.run(found)

    def stability(self, run: Reference = None, repeats: int = 20) -> pd.DataFrame:
        """Each cluster's mean Jaccard index over bootstrap refits. It is kept with the run."""
        from graphclust.workspace.stability import mean_jaccards

        _check_count("repeats", repeats)
        found, jaccards = self.run(run), []
        if found.clusters:
            table = self._subject_of(found).require_rows()
            jaccards = mean_jaccards([found], table, repeats)[0].tolist()
            changes.amend(self._store, found, "stability", dict(enumerate(jaccards)))
        verdicts = list(map(stability_words, jaccards))
        return pd.DataFrame(
            {"cluster": range(len(jaccards)), "jaccard": jaccards, "verdict": verdicts}
        )

    def shortlist(self, run: Reference = None, n: int = _QUESTIONS) -> pd.DataFrame:
        """The ``n`` questions that best reproduce the clusters, and the agreement after each."""
        from graphclust.result.shortlist import shortlist
        from graphclust.workspace.fitting import model_of

        _check_count("The number of questions", n)
        found = self.run(run)
        with phase("Choosing questions"):
            return shortlist(
                self._groups_of(found), found.labels, model_of(found)._counted_columns(), n
            )

    def predict(self, run: Run | str, source: Any, **options: Unpack[NewRowKeywords]) -> Any:
        """Label new rows as a stored run would. It takes an estimator's options for that."""
        from graphclust.sources import source_of
        from graphclust.workspace import labelling
        from graphclust.workspace.fitting import model_of

        found, given = self.run(run), NewRowOptions.of(**options)
        model = model_of(found)
        if not found.basis.where or source_of(source).is_distributed:
            return model.predict(source, **options)
        index = self._index()
        whole = stored_outline(self._store, index.of(index.run(found.id)).dataset)
        return model.predict(labelling.read_for(found, model, whole, source, given))

    def label_rows(
        self,
        run: Run | str,
        source: Any,
        *,
        scores: bool = False,
        output: FilePath | None = None,
        overwrite: bool = False,
        **options: Unpack[NewRowKeywords],
    ) -> pd.DataFrame:
        """`predict` as a table: each ``row``, its ``cluster``, and what else is known of it.

        Its ``attrs`` have each cluster's share before and now (``sizes``), the columns that have
        moved (``drift``) and, if ids match, the `moves`. ``output`` is where to write the rows
        themselves with their labels. ``scores`` adds their confidence and typicality.
        """
        from graphclust.output import tables
        from graphclust.sources import source_of
        from graphclust.workspace import labelling
        from graphclust.workspace.changes_since import changes_since
        from graphclust.workspace.fitting import model_of

        if output:
            guard.check_file(self._store, output, tables.SUFFIXES, overwrite, source_of(source))
        found = self.run(run)
        model, subject = model_of(found), self._subject_of(found)
        table = labelling.read_for(found, model, subject.table, source, NewRowOptions.of(**options))
        labels = model.predict(table)
        added = labelling.labelled(found, table, labels, scores)
        columns = {"row": range(table.n_rows), **added}
        columns |= {} if scores else labelling.confidence(model, table)
        rows = pd.DataFrame(columns | labelling.ids_of(found, table) | columns)
        rows.attrs |= changes_since(found, model, subject.rows, table, labels)
        if output:
            guard.check_not_read(output, table.sources, overwrite)
            with replacing(output) as draft:
                tables.write_labelled(table, added, draft)
        return rows

    def moves(
        self,
        run: Run | str,
        other: Run | str,
        *,
        output: FilePath | None = None,
        overwrite: bool = False,
    ) -> pd.DataFrame:
        """The ``rows`` that went ``from`` each cluster of a run ``to`` each of another.

        -1 is no cluster, and null is absent. Rows are matched by their place within a data set,
        and by id across two. ``output`` is where to write each row's or id's own move.
        """
        from graphclust.output import tables
        from graphclust.workspace import moves

        if output:
            guard.check_file(self._store, output, tables.SUFFIXES, overwrite)
        one, two = self.run(run), self.run(other)
        table, is_same = self._subject_of(one).require_rows(), one.dataset == two.dataset
        pairs = (moves.by_row if is_same else moves.by_id)(
            moves.Labelled.of(one, table),
            moves.Labelled.of(two, table if is_same else self._subject_of(two).require_rows()),
        )
        if output:
            with replacing(output) as draft:
                tables.write_frame(pairs, draft)
        return moves.crossed(pairs)

    def write_property(
        self,
        run: Reference,
        name: str,
        *,
        refresh: bool = False,
        replace: bool = False,
        source: str | None = None,
        **remedies: Unpack[RemedyKeywords],
    ) -> Written:
        """Set a property to its cluster, or -1, on each node that a run's rows were read from.

        ``refresh`` reads the graph again, and places today's nodes in the run's clusters.
        ``replace`` overwrites values that this data set did not write. ``source`` confirms the
        address of another machine that the data set was read from. The remedies are `predict`'s.
        """
        from graphclust.workspace.write_back import Property

        delivery = Property(self._store, name, replace, source)
        given = NewRowOptions.of(**remedies)
        if remedies and not refresh:
            raise ParameterError(f"{option_name(min(remedies))} goes only with --refresh.")
        if not refresh:
            self._deliver(run, delivery)
            return delivery.outcome
        with deliveries.checked([delivery]):
            found = self.run(run)
            return delivery.refresh(self._subject_of(found), found, given)

    def write_links(self, run: Reference = None) -> Linked:
        """Link a run's clusters to their nodes by IN_CLUSTER, and to what those share by SHARES.

        The store must be the database that the nodes are in. A repeat adds only what is missing.
        """
        from graphclust.workspace.links import NodeLinks

        self._deliver(run, delivery := NodeLinks(self._store))
        return delivery.outcome

    def graph(self, run: Reference = None) -> "igraph.Graph":
        """A run's k-partite graph. Each vertex has the ``tids`` of its Value node.

        They are positions in the data set, of the rows that the run used. Dask leaves none.
        """
        from pyroaring import BitMap

        from graphclust.mining.graph import k_partite_graph

        found = self.run(run)
        subject, graph = self._subject_of(found), k_partite_graph(found.attributes, found.links)
        if table := subject.rows:
            used = BitMap(found.basis.rows_of(table).tolist()) if found.basis.where else None
            columns = zip(
                table.schema, stored_row_sets(self._store, subject.root, table), strict=True
            )
            tids = {a.name: dict(zip(a.values, rows, strict=True)) for a, rows in columns}
            held = (tids[each.name][value] for each in found.attributes for value in each.values)
            graph.vs["tids"] = [rows if used is None else rows & used for rows in held]
        return graph

    def confusion(self, run: Run | str) -> pd.DataFrame | None:
        """A run's rows by label and cluster. None without a label, clusters or rows."""
        from graphclust.result.metrics import confusion_of

        found = self.run(run)
        return confusion_of(found, self._subject_of(found).rows if found.options.label else None)

    def report(self, run: Run | str, path: FilePath, *, overwrite: bool = False) -> None:
        """Write a run as one HTML page or, to a .pptx file, as slides."""
        self._deliver(run, deliveries.ReportOrSlides(self._store, path, overwrite))

    def export(
        self,
        run: Run | str,
        path: FilePath,
        what: str | None = None,
        *,
        scores: bool = False,
        members: bool = False,
        table: str | None = None,
        dialect: str | None = None,
        questions: int | None = None,
        overwrite: bool = False,
    ) -> "Agreement | None":
        """Write a run's "rows", "clusters", "json" or "graph", or what scores new rows.

        That is "sql", a typing tool ("scorer") or the "model" that both are made from. For those it
        returns how often they agree with `predict`. By default, the suffix says what to write.

        Parameters
        ----------
        scores : whether the rows get their confidence and typicality.
        members : whether the graph has each clustered row.
        table, dialect : what the SQL reads, by default the data set's name; and sqlglot's name for
            an engine other than SQLite, DuckDB and PostgreSQL.
        questions : how many of the `shortlist` the typing tool asks. By default, ten.
        """
        from graphclust.output import export

        what = export.export_kind(path, what)
        given = {"scores": scores, "members": members, "table": table, "dialect": dialect}
        export.check_options(what, given | {"questions": questions is not None})
        if what == "rows":
            self._deliver(run, deliveries.LabelledRows(self._store, path, overwrite, scores))
            return None
        guard.check_file(self._store, path, export.SUFFIXES[what], overwrite)
        found = self.run(run)
        if what not in export.SCORERS:
            rows = self._subject_of(found).require_rows() if members else None
            with replacing(path) as draft:
                export.export_run(found, draft, what, rows)
            return None
        from graphclust.workspace.scorers import Scorer

        scorer = Scorer(found, self._subject_of(found).rows)
        if what == "scorer" and scorer.can_ask_fewer:
            chosen = self.shortlist(found, _QUESTIONS if questions is None else questions)
            scorer = scorer.asking(set(chosen["column"]))
        with replacing(path) as draft:
            if what == "sql":
                return scorer.write_sql(draft, table, dialect)
            return scorer.write_model(draft) if what == "model" else scorer.write_typing_tool(draft)

    def _deliver(self, run: Reference, delivery: deliveries.Delivery) -> None:
        """Hand on a run that is stored already."""
        with deliveries.checked([delivery]):
            found = self.run(run)
            delivery.check_subject(subject := self._subject_of(found))
            with delivery.writing(subject, found):
                pass

    def _index(self) -> Index:
        return Index(self._store.roots())

    def _subject_of(self, run: Run) -> Subject:
        index = self._index()
        return stored_subject(self._store, index.of(index.run(run.id)).name)

    def _groups_of(self, run: Run) -> "Groups":
        from graphclust.result.groups import Groups

        return Groups.of_run(run, self._subject_of(run).require_rows())


def _check_count(what: str, count: Any) -> None:
    if not isinstance(count, Integral) or int(count) < 1:
        raise ParameterError(f"{what} must be a whole number from 1, not {count!r}.")
