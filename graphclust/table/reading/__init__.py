"""From a file, DataFrame or array to an encoded table.

`formats` reads a source into raw columns, and `layout` finds the table among them. Each column is
tallied, `scales` decides its attribute from the tally, and `codes` encodes it. The steps are
separate so that the parts of a table on Dask can take them apart.
"""

from typing import Any

from graphclust.errors import InputError
from graphclust.progress import phase
from graphclust.table.columns import Column
from graphclust.table.options import ReadOptions
from graphclust.table.reading.codes import encode
from graphclust.table.reading.decisions import Decisions
from graphclust.table.reading.raw import RawColumn
from graphclust.table.reading.scales import decide
from graphclust.table.reading.sources import opened
from graphclust.table.rows import EncodedTable
from graphclust.threads import in_threads


def read_table(source: Any, options: ReadOptions = ReadOptions()) -> EncodedTable:  # noqa: B008
    """Read and encode a path, folder, pattern, ``-``, DataFrame, 2-D array or list of rows."""
    decisions = Decisions()

    def encoded(raw: RawColumn) -> Column:
        return encode(raw, decide(raw.tally(), options, decisions), options)

    with phase("Reading the table"), opened(source) as readable:
        raws = readable.columns(options, decisions)
        n_rows = len(raws[0].codes)
        if not n_rows:
            raise InputError("The table has a header but no rows. Give it at least one.")
        options.check_columns([raw.name for raw in raws])
        columns = in_threads(encoded, raws)
    decisions.report()
    return EncodedTable(columns, n_rows, options, sources=readable.digests())
