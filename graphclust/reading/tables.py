"""Reads a whole table in this process."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from graphclust.errors import InputError
from graphclust.progress import phase
from graphclust.reading.codebook.entries import entries_of
from graphclust.reading.codes import encode_all, places_of, recounted
from graphclust.reading.decisions import Decisions
from graphclust.reading.guesses.column import decide
from graphclust.reading.guesses.evidence import ID_SHARE
from graphclust.reading.guesses.missing import report_blanks
from graphclust.reading.guesses.surveys import schema_of
from graphclust.reading.guesses.whole_table import decide_together, with_something_to_cluster
from graphclust.reading.layout.spreading import parts_of, spread
from graphclust.reading.names import known_names
from graphclust.reading.raw import RawColumn
from graphclust.reading.rollup import read_rows
from graphclust.reading.rollup.repeats import check_not_lines
from graphclust.reading.source import Source
from graphclust.table.options import ReadOptions
from graphclust.table.rows import EncodedTable
from graphclust.threads import in_threads


def read_whole(source: Source, options: ReadOptions) -> EncodedTable:
    """Decide and encode a source's columns. Any codebook must have been read from its file."""
    options = source.options_for(options)
    decisions = Decisions(partial(_refuse_early, options))
    with phase("Reading the table"), source.opened():
        raws, options = read_rows(source, options, decisions)
        raws = spread(raws, parts_of(raws, options), decisions)
        n_rows = len(raws[0].codes)
        if not n_rows:
            raise InputError(f"{source} has a header but no rows. Give it at least one.")
        entries, options = entries_of(options, known_names(raws))
        if source.has_layout:
            check_not_lines(raws, entries, options)
        attributes = decide_together(in_threads(RawColumn.tally, raws), entries, options, decisions)
        schema = schema_of(attributes, entries, decisions, {raw.name: raw.hints for raw in raws})
        schema = with_something_to_cluster(schema, entries, decisions)
        table = encode_all(raws, places_of(schema, raws), options)
        schema = recounted(schema, table)
    decisions.report()
    report_blanks(schema, n_rows)
    columns = [replace(c, attribute=a) for c, a in zip(table.columns, schema, strict=True)]
    return EncodedTable(columns, n_rows, options, sources=source.digests())


def _refuse_early(options: ReadOptions, start: RawColumn, names: Sequence[str]) -> None:
    """Decide the first rows of a column as all of them will be, for the sake of its limits."""
    try:
        entries, options = entries_of(options, {name: [name] for name in names})
    except InputError:
        return  # An option has a column under another of its names, which may be this one.
    entry = replace(entries[start.name], values=())
    may_be_ids = len(start.distinct.cells) > ID_SHARE * len(start.codes)
    is_sure = not options.group_by and entries.keys() <= set(names)
    if is_sure and (entry.is_spoken_for or not may_be_ids):
        decide(start.tally(), entry, options, Decisions())
