"""Reads a table where Dask's workers are.

Each part takes the same steps as a table in memory: read, tally, encode. Only the tallies of
distinct cells are combined, so that every part gets the same attributes.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import dask
import numpy as np
import pandas as pd
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from graphclust.errors import InputError, LimitError
from graphclust.progress import phase
from graphclust.reading.codebook.entries import Entries, entries_of
from graphclust.reading.codes import encode_all, places_of, recounted
from graphclust.reading.decisions import Decisions
from graphclust.reading.guesses.column import decide
from graphclust.reading.guesses.missing import report_blanks
from graphclust.reading.guesses.surveys import schema_of
from graphclust.reading.guesses.whole_table import decide_together, with_something_to_cluster
from graphclust.reading.layout.spreading import Parts, parts_of, spread
from graphclust.reading.names import check_same_columns, known_names
from graphclust.reading.raw import Distinct, Hints, RawColumn, Tally
from graphclust.reading.rollup.parts import rolled_up_parts
from graphclust.reading.source import Source
from graphclust.table.codebook import UNREAD_ROLES, Entry
from graphclust.table.options import ReadOptions
from graphclust.table.partitioned import PartitionedTable, fold, on_each
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Attribute, Outline
from graphclust.wording import quoted

MAX_DISTINCT_CELLS = 20_000_000
# A column with more distinct cells than this is first judged by one in so many of them.
_MANY_CELLS = 1_000_000
_SAMPLED_ONE_IN = 100


def read_partitioned(
    source: Source,
    options: ReadOptions = ReadOptions(),  # noqa: B008
    stored: Outline | None = None,
) -> PartitionedTable:
    """Encode a source's parts. Any codebook must have been read from its file.

    If they are the rows that ``stored`` was made from, they get its schema.
    """
    with phase("Reading the parts"):
        read = delayed(partial(_Part.read, options=replace(options, codebook=None)))
        parts, options = rolled_up_parts(dask.persist(*map(read, source.parts())), options)
        summaries = dask.compute(*on_each(partial(_Part.summary, options=options), parts))
        if spreads := {name: own for each in summaries for name, own in each.spreads.items()}:
            parts = dask.persist(*on_each(partial(_Part.spread, spreads=spreads), parts))
            summaries = dask.compute(*on_each(partial(_Part.summary, options=options), parts))
        check_same_columns({each.name: list(each.sizes) for each in summaries if each.sizes})
        filled = [part for part, summary in zip(parts, summaries, strict=True) if summary.n_rows]
        if not filled:
            raise InputError("The table has no rows. Give it at least one.")
        sizes: Counter[str] = Counter()
        decisions = Decisions()
        for summary in summaries:
            sizes.update(summary.sizes)
            decisions.update(summary.decisions)
        entries, options = entries_of(options, next(s.known for s in summaries if s.sizes))
        if options.group_by:
            _check_groups_are_whole(filled, options.group_by)

        large = [replace(entries[name], values=()) for name in sizes if sizes[name] > _MANY_CELLS]
        decided = _decide(filled, large, options, decisions, sample=True)
        decided |= _decide(
            filled, [entries[n] for n in sizes if n not in decided], options, decisions
        )
        hints = next(each.hints for each in summaries if each.n_rows)
        schema = schema_of([decided[name] for name in sizes], entries, decisions, hints)
        schema = with_something_to_cluster(schema, entries, decisions)
        n_rows = sum(summary.n_rows for summary in summaries)
        schema = recounted(schema, _encoded(filled, schema, n_rows, options))
        decisions.report()
        report_blanks(schema, n_rows)
        table = _encoded(filled, schema, n_rows, options)
        stored_names = stored and [each.name for whole in stored.schema for each in whole.in_file]
        is_alike = stored and (stored_names, stored.n_rows) == (list(sizes), n_rows)
        is_alike = is_alike and not options.has_codebook
        if stored and is_alike and stored.schema != table.schema:
            as_stored = _encoded(filled, stored.schema, n_rows, options)
            if as_stored.total(_supports).tolist() == [
                n for a in stored.schema for n in a.supports
            ]:
                table = as_stored
        sources = tuple(digest for summary in summaries for digest in summary.digests)
        return replace(table, parts=dask.persist(*table.parts), sources=sources)


def _encoded(
    parts: Sequence[Delayed], schema: tuple[Attribute, ...], n_rows: int, options: ReadOptions
) -> PartitionedTable:
    encode = partial(_Part.encode, schema=schema, options=options)
    return PartitionedTable(schema, n_rows, options, on_each(encode, parts))


def _supports(part: EncodedTable) -> NDArray[np.int64]:
    return np.concatenate([column.supports() for column in part.columns])


@dataclass(frozen=True)
class _Summary:
    name: str
    n_rows: int
    sizes: dict[str, int]  # each column's distinct cells
    known: dict[str, list[str]]
    decisions: Decisions
    digests: list[str]
    spreads: Parts
    hints: dict[str, Hints]


@dataclass(frozen=True)
class _Part:
    name: str
    raws: list[RawColumn]
    decisions: Decisions
    digests: list[str]

    @classmethod
    def read(cls, source: Source, options: ReadOptions) -> "_Part":
        decisions = Decisions()
        raws = source.columns(options, decisions)
        return cls(str(source), raws, decisions, source.digests())

    def spread(self, spreads: Parts) -> "_Part":
        decisions = Decisions()
        decisions.update(self.decisions)
        return replace(self, raws=spread(self.raws, spreads, decisions), decisions=decisions)

    def summary(self, options: ReadOptions) -> _Summary:
        sizes = {raw.name: len(raw.distinct.cells) for raw in self.raws}
        n_rows = len(self.raws[0].codes) if self.raws else 0
        hints = {raw.name: raw.hints for raw in self.raws}
        known, spreads = known_names(self.raws), parts_of(self.raws, options)
        return _Summary(
            self.name, n_rows, sizes, known, self.decisions, self.digests, spreads, hints
        )

    def tallies(self, names: set[str], sample: bool) -> dict[str, Tally]:
        tallies = {raw.name: raw.tally() for raw in self.raws if raw.name in names}
        return {name: _sampled(each) for name, each in tallies.items()} if sample else tallies

    def encode(self, schema: tuple[Attribute, ...], options: ReadOptions) -> EncodedTable:
        return encode_all(self.raws, places_of(schema, self.raws), options)


def _check_groups_are_whole(parts: Sequence[Delayed], key: str) -> None:
    tallies = fold(_add_tallies, on_each(partial(_Part.tallies, names={key}, sample=False), parts))
    if delayed(lambda found: found[key].counts.max())(tallies).compute() > 1:
        raise InputError(
            f"The rows of one {quoted(key)} lie in several parts. Partition the table by that "
            "column, or read it without Dask."
        )


def _decide(
    parts: Sequence[Delayed],
    entries: list[Entry],
    options: ReadOptions,
    decisions: Decisions,
    *,
    sample: bool = False,
) -> dict[str, Attribute]:
    """Decide on a worker. A sample settles only the columns whose values are not needed."""
    if not (names := {each.column for each in entries}):
        return {}
    tallies = on_each(partial(_Part.tallies, names=names, sample=sample), parts)
    work = partial(_decide_all, entries=entries, options=options, sample=sample)
    attributes, made = delayed(work)(fold(_add_tallies, tallies)).compute()
    decisions.update(made)
    return attributes


def _decide_all(
    tallies: dict[str, Tally], entries: list[Entry], options: ReadOptions, sample: bool
) -> tuple[dict[str, Attribute], Decisions]:
    decisions = Decisions()
    if not sample:
        by_name = Entries({each.column: each for each in entries})
        found = decide_together([tallies[name] for name in by_name], by_name, options, decisions)
        return dict(zip(by_name, found, strict=True)), decisions
    attributes = {}
    for entry in entries:
        tally, own = tallies[entry.column], Decisions()
        attribute, is_told = decide(tally, entry, options, own), entry.role in UNREAD_ROLES
        is_plain_id = attribute.role == "ignored" and set(tally.counts) == {1}
        if is_told or is_plain_id:
            attributes[entry.column] = attribute
            decisions.update(own)
    return attributes, decisions


def _sampled(tally: Tally) -> Tally:
    """The same share of the distinct cells in every part, so that a repeated one still repeats."""
    hashes = pd.util.hash_array(tally.distinct.texts.to_numpy(zero_copy_only=False))
    kept = hashes % _SAMPLED_ONE_IN == 0
    # A cell that fills many rows may be missed by the hash, and shows that this is no id.
    kept[np.argsort(tally.counts)[-1:]] = True
    counts = tally.counts[kept]
    n_rows = tally.n_rows - tally.counts.sum() + counts.sum()
    return replace(
        tally, distinct=Distinct(tally.distinct.cells.filter(kept)), counts=counts, n_rows=n_rows
    )


def _add_tallies(left: dict[str, Tally], right: dict[str, Tally]) -> dict[str, Tally]:
    tallies = {name: left[name] + right[name] for name in left}
    for name, tally in tallies.items():
        if len(tally.counts) > MAX_DISTINCT_CELLS:
            raise LimitError(
                f"Column {quoted(name)} has over {MAX_DISTINCT_CELLS:,} distinct cells, the limit "
                "on Dask. Round it, or leave it out with --ignore."
            )
    return tallies
