"""Exports a run's model, as JSON, SQL or a typing tool, and checks it against `predict`."""

import json
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import apsw
import numpy as np
import pyarrow as pa

from graphclust.algorithms.base import AS_THEY_ARE
from graphclust.arrays import Ints
from graphclust.errors import InputError, LimitError, ParameterError
from graphclust.progress import notice, phase
from graphclust.reading import dates
from graphclust.reading.decisions import Decisions
from graphclust.reading.numbers import matches
from graphclust.reading.raw import RawColumn
from graphclust.reading.words import listed
from graphclust.result import Run
from graphclust.scoring import Plain, decisions, sql
from graphclust.scoring.columns import ColumnReader
from graphclust.sources.tables import ReadTable
from graphclust.table.cells import TEXT, as_text
from graphclust.table.options import NewRowOptions
from graphclust.table.rows import EncodedTable
from graphclust.wording import counted, listing, percent, quoted
from graphclust.workspace.fitting import model_of

FORMAT, VERSION = "graphclust model", 1
MAX_VALUES = 100_000
# The check takes time as its rows times the length of the SQL do. This is about two seconds.
_CHECKED_WORK, _LEAST_CHECKED = 10**9, 1000
# A scorer that agrees with `predict` less often is not written.
_LEAST_AGREEMENT = 0.99
# The dates and times that the scorers read.
_READABLE = r"^(\d+([-/.]\d+){1,2}([ T,].*)?|(19|20)\d\d(\d{4})?|\d\d?:\d\d.*|\D*)$"


@dataclass(frozen=True)
class Agreement:
    """The ``share`` of some stored ``rows`` on which a scorer and `predict` agree."""

    share: float
    rows: int

    def __str__(self) -> str:
        share = "100%" if self.share == 1 else f"{np.floor(self.share * 1e4) / 100:g}%"
        return f"It agrees with the full model on {share} of {counted(self.rows, 'stored row')}."


class Scorer:
    """A run's portable model, for rows that have its ``questions``, or else all of its columns."""

    def __init__(
        self, run: Run, table: EncodedTable | None, questions: Collection[str] | None = None
    ) -> None:
        if not run.clusters:
            raise ParameterError(f"{run.id} found no clusters, so there is nothing to score by.")
        self._run, self._table, self._estimator = run, table, model_of(run)
        features = [each.name for each in run.attributes]
        self._absent = [each for each in features if questions and each not in questions]
        raws = ReadTable(table).columns(run.options, Decisions()) if table else []
        self._raws = {raw.name: raw for raw in raws}
        with phase("Writing the model"):
            self.model = self._portable()

    @property
    def can_ask_fewer(self) -> bool:
        """Rules need every column that they name."""
        return "points" in self.model and len(self._run.clusters) > 1

    def asking(self, questions: Collection[str]) -> "Scorer":
        return Scorer(self._run, self._table, questions)

    def write_model(self, path: Path) -> Agreement | None:
        path.write_text(json.dumps(self.model, ensure_ascii=False, indent=1) + "\n", "utf-8")
        try:
            return self._checked()
        except LimitError:
            notice("The model is too large for the SQL that would check it.")
            return None

    def write_sql(self, path: Path, table: str | None, dialect: str | None) -> Agreement | None:
        name = table.split(".") if table else [self._run.dataset]
        path.write_bytes(sql.select_of(self.model, name, dialect).encode())
        if dialect and dialect not in sql.OWN_DIALECTS:
            notice(f"The check is of the same steps in SQLite. Try the SQL in {quoted(dialect)}.")
        return self._checked()

    def write_typing_tool(self, path: Path) -> Agreement | None:
        from graphclust.scoring.typing_tool import write_typing_tool

        agreement, n_asked = self._checked(), len(self.model["columns"])
        asked = f"It asks {n_asked:,} of the run's {len(self._run.attributes):,} questions."
        with phase("Writing the workbook"):
            write_typing_tool(self.model, f"{asked} {agreement or ''}", path)
        return agreement

    def _portable(self) -> Plain:
        run, decision = self._run, self._estimator._decision(self._absent)
        is_scored, named = "points" in decision, None
        if not is_scored:
            named = {c["column"] for rule in decision["rules"] for c in rule["conditions"]}
        elif self._absent:
            decision = decisions.without(decision, self._absent)
        used = [
            a
            for a in run.attributes
            if a.name not in self._absent and a.name in (named or [a.name])
        ]
        if (n_values := sum(len(each.values) for each in used)) > MAX_VALUES:
            raise LimitError(
                f"The run's columns have {n_values:,} values, and the limit for a scorer is "
                f"{MAX_VALUES:,}. Leave out its largest column with --ignore, and run it again."
            )
        expected = self._estimator._expectations
        # A rule places a number by its own bounds.
        places_unseen = expected.places_unseen and is_scored
        columns = [
            ColumnReader(
                each,
                [self._raws[own.name] for own in each.in_file if self._raws],
                run.options,
                expected.tails.get(each.name),
                places_unseen,
            ).plain()
            for each in used
        ]
        return {
            "format": FORMAT,
            "version": VERSION,
            "run": run.id,
            "dataset": run.dataset,
            "algorithm": run.algorithm,
            "clusters": [{"number": each.number, "name": each.name} for each in run.clusters],
            "blanks": [each for each in listed("cells.no_answer") if each not in run.options.keep],
            "columns": columns,
        } | decision

    def _checked(self) -> Agreement | None:
        """Run the SQL on the stored cells, or on an even sample of them."""
        if key := self._run.options.group_by:
            notice(f"It takes a row for each {quoted(key)}, as --output writes them, and no lines.")
        if not self._table:
            notice(
                "The run's rows stayed on Dask, so the export could not be checked against them."
            )
            return None
        # A short questionnaire is for the kind of rows that were clustered.
        rows = (
            self._run.basis.rows_of(self._table) if self._absent else np.arange(self._table.n_rows)
        )
        select = sql.select_of(self.model, ["stored"])
        size = min(len(rows), max(_CHECKED_WORK // (len(select) + 10_000), _LEAST_CHECKED))
        rows = rows[np.linspace(0, len(rows) - 1, size).astype(int)]
        with phase("Checking it against predict"):
            source, estimator = ReadTable(self._table.take(rows)), self._estimator
            found = self._in_sqlite(select, rows)
            full = own = estimator.predict(estimator._encode(source, AS_THEY_ARE))
            if self._absent:
                fewer = NewRowOptions(ignore=self._absent, accept="*")
                own = estimator.predict(estimator._encode(source, fewer))
        if (share := float(np.mean(found == own))) < _LEAST_AGREEMENT:
            raise InputError(
                f"The scorer would agree with `graphclust predict` on only {percent(share)} of the "
                "stored rows, so it was not written. It reads fewer spellings of numbers and sets. "
                "Use predict, or run again on plainer cells."
            )
        return Agreement(float(np.mean(found == full)), len(rows))

    def _in_sqlite(self, select: str, rows: Ints) -> Ints:
        cells = self._cells(rows)
        # SQLite takes two names that differ in letter case for one.
        if len({name.lower() for name in cells}) < len(cells):
            raise InputError("Two columns differ only in letter case, and so are one in SQL.")
        with closing(apsw.Connection(":memory:")) as database:
            database.execute(f"CREATE TABLE stored ({', '.join(map(sql.identifier, cells))})")
            marks = ", ".join("?" * len(cells))
            with database:
                database.executemany(
                    f"INSERT INTO stored VALUES ({marks})", zip(*cells.values(), strict=True)
                )
            # The stored columns come first, then the row's number.
            return np.array([row[len(cells) + 1] for row in database.execute(select)])

    def _cells(self, rows: Ints) -> dict[str, list[str | None]]:
        cells, unread = {}, []
        attributes = {each.name: each for each in self._run.attributes}
        for column in self.model["columns"]:
            attribute = attributes[column["name"]]
            for own in attribute.in_file:
                raw = self._raws[own.name]
                texts = as_text(raw.distinct.cells)
                if (
                    column["type"] in ("date", "time")
                    and not matches(raw.distinct.texts, _READABLE).all()
                ):
                    moments = (
                        dates.read_date(each, attribute.notation) for each in raw.distinct.words
                    )
                    texts = pa.array(moments, TEXT)
                    unread.append(quoted(own.name))
                cells[own.header or own.name] = _in_rows(texts, raw, rows)
        if unread:
            notice(
                f"The scorer does not read dates as {listing(unread, 5)} spelled them. Give it "
                "real dates, or text such as 2024-01-31."
            )
        return cells


def _in_rows(texts: pa.Array, raw: RawColumn, rows: Ints) -> list[str | None]:
    codes = raw.codes[rows]
    return list(texts.take(pa.array(codes, mask=codes < 0)).to_pylist())
