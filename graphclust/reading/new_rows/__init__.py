"""Reads new rows for a run: in their own file's format, but with the run's columns and values.

`matching` finds each column. `respelling` reads it rightly where that is certain, and `checks` says
where it has plainly become something else. For those, the user has `remedies`. `encoding` takes
these steps.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from graphclust.errors import InputError
from graphclust.progress import phase
from graphclust.reading.codes import encode
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.layout.baskets import ITEMS
from graphclust.reading.layout.spreading import parts_among, spread
from graphclust.reading.names import are_positional, positional_name
from graphclust.reading.new_rows.encoding import Encoding, Expectations, NewRows
from graphclust.reading.new_rows.matching import found_in
from graphclust.reading.new_rows.respelling import as_written
from graphclust.reading.rollup import read_rows_again
from graphclust.reading.source import Source
from graphclust.table.columns import MISSING
from graphclust.table.options import NewRowOptions, ReadOptions
from graphclust.table.schema import Attribute, Outline

__all__ = ["Expectations", "NewRows", "read_like"]


def read_like(
    source: Source,
    fitted: Outline,
    given: NewRowOptions,
    expected: Expectations = Expectations(),  # noqa: B008
) -> NewRows:
    """Encode new rows with the features of ``fitted``.

    Values that it lacks become missing, unless they are numbers or dates that may be placed.
    """
    decisions, options = Decisions(), fitted.options.with_format(given)
    if fitted.headers == (ITEMS,) and source.has_list_rows:
        options = replace(options, baskets=True)
    with phase("Reading the table"), source.opened():
        if source.has_layout and options.header is None and are_positional(fitted.headers):
            options = replace(options, header=_has_header(source, fitted, options))
            if options.header:
                decisions.add(Decision.HEADER, Path(str(source)).name)
        raws = read_rows_again(source, options, decisions)
        raws = spread(raws, parts_among(fitted.schema, raws), Decisions())
        table = Encoding(raws, fitted, given, options, expected, decisions).table()
    decisions.report()
    table.sources = tuple(source.digests())
    return table


def _has_header(source: Source, fitted: Outline, options: ReadOptions) -> bool:
    """For a run without column names: whether the first row is names rather than its values."""
    raws = read_rows_again(source, replace(options, header=False), Decisions())
    texts = [raw.distinct.texts[raw.codes[0]].as_py() if raw.codes[0] >= 0 else "" for raw in raws]
    if texts[0] == positional_name(1) or tuple(texts) == fitted.headers:  # as we or pandas wrote it
        return True
    found = found_in(raws, fitted, {}, Decisions())

    def is_known(attribute: Attribute) -> bool:
        raw = raws[found[attribute.name]]
        written = as_written(raw, attribute, None, options, Decisions())
        return bool(encode(replace(raw, codes=raw.codes[:1]), written, options).codes[0] != MISSING)

    known = np.array(list(map(is_known, fitted.attributes)))
    unknown = np.array([bool(texts[found[each.name]]) for each in fitted.attributes]) & ~known
    if known.any() and unknown.sum() >= known.sum():
        raise InputError(
            f"The first row may be a header or data: the run knows only {known.sum():,} of its "
            "cells as values. Say which, with --header or --no-header."
        )
    return bool(unknown.sum() > known.sum())
