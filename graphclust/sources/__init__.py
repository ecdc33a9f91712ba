"""Where a table comes from. Each kind of source is one subclass of `reading.source.Source`.

`graphs` and `stored` need a store, so `workspace.subjects` makes those.
"""

from typing import Any

from graphclust.reading.source import Source
from graphclust.reading.tables import read_whole
from graphclust.sources.codebooks import with_codebook_read
from graphclust.sources.files import Files
from graphclust.sources.frames import DaskFrame, Frame
from graphclust.sources.tables import ReadTable
from graphclust.table.options import ReadOptions
from graphclust.table.rows import EncodedTable

# The first that accepts what a user passes reads it. Anything else is a table in memory.
SOURCES: list[Any] = [Files, DaskFrame, ReadTable]


def source_of(given: Any) -> Source:
    if isinstance(given, Source):
        return given
    return next((each for each in SOURCES if each.accepts(given)), Frame)(given)


def read_table(source: Any, options: ReadOptions = ReadOptions()) -> EncodedTable:  # noqa: B008
    """Read and encode a path, folder, pattern, ``-``, DataFrame, 2-D array or list of rows."""
    return read_whole(source_of(source), with_codebook_read(options))
