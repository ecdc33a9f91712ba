"""Reads new rows for a run: in their own file's format, but with the run's columns and values."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from graphclust.errors import InputError
from graphclust.progress import notice, phase
from graphclust.reading.codes import (
    Places,
    encode,
    encode_all,
    in_own_notation,
    nearest_values,
    unseen_cells,
    with_unseen_numbers,
)
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.layout.baskets import ITEMS
from graphclust.reading.layout.vectors import spread, widths_among
from graphclust.reading.names import are_positional, positional_name
from graphclust.reading.raw import RawColumn, raw_column
from graphclust.reading.rollup import read_rows_again
from graphclust.reading.source import Source
from graphclust.table.cells import TEXT
from graphclust.table.columns import MISSING, Column
from graphclust.table.options import FileFormat, ReadOptions
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Attribute, Outline, TickBox, value_key
from graphclust.wording import counted, listing, quoted, suggest


class Leeway(NamedTuple):
    """What a model can make of rows that differ from those of its fit."""

    places_unseen: bool = False
    # If not empty, rows may lack columns, as long as they have one of these.
    needs_one_of: Collection[str] = ()


def read_like(
    source: Source,
    fitted: Outline,
    file_format: FileFormat,
    leeway: Leeway = Leeway(),  # noqa: B008
) -> EncodedTable:
    """Encode new rows with the features of ``fitted``.

    Values that it lacks become missing, unless they are numbers or dates that may be placed.
    """
    decisions, options = Decisions(), fitted.options.with_format(file_format)
    if fitted.headers == (ITEMS,) and source.has_list_rows:
        options = replace(options, baskets=True)
    with phase("Reading the table"), source.opened():
        if source.has_layout and options.header is None and are_positional(fitted.headers):
            options = replace(options, header=_has_header(source, fitted, options))
            if options.header:
                decisions.add(Decision.HEADER, Path(str(source)).name)
        raws = read_rows_again(source, options, decisions)
        raws = spread(raws, widths_among(fitted.names), Decisions())
        n_given, absent = len(raws), _absent(raws, fitted, leeway.needs_one_of)
        blank = pa.nulls(len(raws[0].codes), TEXT)
        raws += [raw_column(each.name, blank) for whole in absent for each in whole.in_file]
        wanted = _matched(raws, fitted, options)
        table = encode_all(raws, wanted, options)
    columns = list(table.columns)
    for at, (places, attribute) in enumerate(wanted.items()):
        if not attribute.boxes:
            columns[at] = _with_unseen(raws[places[0]], columns[at], options, leeway, decisions)
    decisions.report()
    return EncodedTable(
        columns,
        table.n_rows,
        options,
        layout=table.layout[:n_given],
        sources=source.digests(),
        absent=[each.name for each in absent],
    )


def _with_unseen(
    raw: RawColumn, column: Column, options: ReadOptions, leeway: Leeway, decisions: Decisions
) -> Column:
    """Say which cells the fit has no value for, and make of them what the model can."""
    is_unseen = unseen_cells(raw, column, options)
    if not is_unseen.any():
        return column
    placed, distances = nearest_values(raw, column, options)
    is_placed = is_unseen & np.isfinite(distances) & leeway.places_unseen
    column = replace(column, novelty=np.where(is_unseen, distances, 0))
    for decision, cells in (Decision.PLACED, is_placed), (Decision.UNSEEN, is_unseen & ~is_placed):
        if cells.any():
            decisions.add(decision, raw.name, counted(int(cells.sum()), "cell"))
    if is_placed.any():
        codes = np.where(is_placed, placed, column.codes)
        column = replace(column, codes=codes, cells=pa.chunked_array([column.own_cells()]))
    return with_unseen_numbers(raw, column, is_unseen, options)


def _absent(raws: Sequence[RawColumn], fitted: Outline, needed: Collection[str]) -> list[Attribute]:
    """The features that rows with named columns wholly lack, if they have enough to do without."""
    if are_positional([raw.name for raw in raws]) or are_positional(fitted.headers):
        return []
    found = _found_by_name(raws, [each for whole in fitted.attributes for each in whole.in_file])
    absent = [a for a in fitted.attributes if not any(each.name in found for each in a.in_file)]
    names = [each.name for each in absent]
    if not absent or not set(needed).difference(names):
        return []
    spare = [raw.name for at, raw in enumerate(raws) if at not in found.values()]
    alike = get_close_matches(names[0], set(spare) - set(fitted.names), n=1, cutoff=0.8)
    notice(
        f"The rows lack {len(names):,} of the run's {len(fitted.attributes):,} columns, so they "
        f"are placed by the rest, and less surely: {listing(list(map(quoted, names)), 20)}."
        + "".join(f" Is {quoted(each)} meant for {quoted(names[0])}?" for each in alike)
    )
    return absent


def _has_header(source: Source, fitted: Outline, options: ReadOptions) -> bool:
    """For a run without column names: whether the first row is names rather than its values."""
    raws = read_rows_again(source, replace(options, header=False), Decisions())
    first = [replace(raw, codes=raw.codes[:1]) for raw in raws]
    texts = [raw.distinct.texts[raw.codes[0]].as_py() if raw.codes[0] >= 0 else "" for raw in raws]
    if texts[0] == positional_name(1) or tuple(texts) == fitted.headers:  # as we or pandas wrote it
        return True
    wanted = _matched(raws, fitted, options)
    known = np.array(
        [encode(first[at], each, options).codes[0] != MISSING for (at,), each in wanted.items()]
    )
    unknown = np.array([bool(texts[at]) for (at,) in wanted]) & ~known
    if known.any() and unknown.sum() >= known.sum():
        raise InputError(
            f"The first row may be a header or data: the run knows only {known.sum():,} of its "
            "cells as values. Say which, with --header or --no-header."
        )
    return bool(unknown.sum() > known.sum())


def _matched(
    raws: Sequence[RawColumn], fitted: Outline, options: ReadOptions
) -> dict[Places, Attribute]:
    """Each feature by the places of its columns, and in their notation."""
    names = [raw.name for raw in raws]
    wanted = [each for attribute in fitted.attributes for each in attribute.in_file]
    is_by_place = are_positional(names) or (
        are_positional(fitted.headers) and not {each.name for each in wanted} <= set(names)
    )
    positions = iter(_by_place(names, fitted) if is_by_place else _by_name(raws, wanted))
    found = ((tuple(islice(positions, len(each.in_file))), each) for each in fitted.attributes)
    return {places: in_own_notation(raws[places[0]], each, options) for places, each in found}


def _by_place(names: list[str], fitted: Outline) -> list[int]:
    """Rows without names may have every column, all but the label, or just the features."""
    unlabelled = [attribute for attribute in fitted.schema if attribute.role != "label"]
    for attributes in (fitted.schema, unlabelled, fitted.attributes):
        are_features = [each.is_feature for each in attributes for _ in each.in_file]
        if len(are_features) == len(names):
            return np.flatnonzero(are_features).tolist()
    if names[0] == "0":  # an array, for which scikit-learn has its own words
        raise InputError(
            f"X has {len(names)} features, but graphclust is expecting {len(fitted.headers)} "
            "features as input. An array's columns are matched by their place."
        )
    raise InputError(
        f"The rows have {counted(len(names), 'column')}, and the run's table had "
        f"{len(fitted.headers):,}: {listing(list(map(quoted, fitted.headers)), 5)}. "
        "Give just those."
    )


def _found_by_name(raws: Sequence[RawColumn], wanted: list[Attribute | TickBox]) -> dict[str, int]:
    """In any order and letter case. By the question first, as Q1 may be Q2 in the next wave."""
    found: dict[str, int] = {}
    for ours, theirs in product(("name", "header"), repeat=2):
        for ignores_case in (False, True):
            taken = set(found.values())
            spare = {
                value_key(getattr(raw, theirs), ignores_case): at
                for at, raw in enumerate(raws)
                if at not in taken
            }
            for each in wanted:
                key = value_key(getattr(each, ours), ignores_case)
                if key and key in spare and each.name not in found:
                    found[each.name] = spare.pop(key)
    return found


def _by_name(raws: Sequence[RawColumn], wanted: list[Attribute | TickBox]) -> list[int]:
    found = _found_by_name(raws, wanted)
    absent = [each.name for each in wanted if each.name not in found]
    if not absent:
        return [found[each.name] for each in wanted]
    taken = set(found.values())
    others = [raw.name for at, raw in enumerate(raws) if at not in taken]
    remedy = suggest(absent[0], others) if others else ""
    raise InputError(
        f"The rows lack {listing([quoted(name) for name in absent], 5)}, which the run used. "
        + (remedy if remedy.startswith("Did") else "Add each as a column; it may be blank.")
    )
