"""From a file, DataFrame or array to an encoded table.

A source is first read into raw columns. Each is tallied, its tally decides its attribute, and the
attribute encodes it. The steps are separate so that parts of a table can take them apart.
"""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from graphclust.errors import InputError
from graphclust.progress import phase
from graphclust.table.decisions import Decision, Decisions, quoted
from graphclust.table.encoded import Attribute, Column, EncodedTable
from graphclust.table.encoding import count_unseen, encode, in_own_notation, with_unseen_numbers
from graphclust.table.files import read_files
from graphclust.table.frames import read_frame
from graphclust.table.layout import positional_name
from graphclust.table.options import ReadOptions
from graphclust.table.raw import RawColumn
from graphclust.table.roles import decide
from graphclust.table.vocabulary import value_key
from graphclust.threads import in_threads
from graphclust.wording import counted, listing, suggest


def read_table(source: Any, options: ReadOptions = ReadOptions()) -> EncodedTable:  # noqa: B008
    """Read and encode a path, folder, pattern, ``-``, DataFrame, 2-D array or list of rows."""
    decisions = Decisions()

    def encoded(raw: RawColumn) -> Column:
        return encode(raw, decide(raw.tally(), options, decisions), options)

    with phase("Reading the table"):
        raws = _read_raw(source, options, decisions)
        n_rows = len(raws[0].codes)
        if not n_rows:
            raise InputError("The table has a header but no rows. Give it at least one.")
        options.check_columns([raw.name for raw in raws])
        columns = in_threads(encoded, raws)
    decisions.report()
    return EncodedTable(tuple(columns), n_rows, options)


def read_like(source: Any, attributes: tuple[Attribute, ...], options: ReadOptions) -> EncodedTable:
    """Encode new rows with known attributes, matched by name. Unseen values become missing."""
    decisions = Decisions()
    with phase("Reading the table"):
        raws = _read_raw(source, options, decisions)
        positions = _positions(raws, attributes)
        matched = [raws[position] for position in positions]
        pairs = zip(matched, attributes, strict=True)
        table = encode_like(raws, [in_own_notation(*pair, options) for pair in pairs], options)
    columns = list(table.columns)
    for at, (raw, column) in enumerate(zip(matched, table.columns, strict=False)):
        if column.attribute.is_clustered and (unseen := count_unseen(raw, column, options)):
            decisions.add(Decision.UNSEEN, raw.name, counted(unseen, "cell"))
            columns[at] = with_unseen_numbers(raw, column, options)
    decisions.report()
    return replace(table, columns=tuple(columns))


def encode_like(
    raws: Sequence[RawColumn], attributes: Sequence[Attribute], options: ReadOptions
) -> EncodedTable:
    """Encode any part of a table, quietly. Columns without an attribute come last, set aside."""
    wanted = dict(zip(_positions(raws, attributes), attributes, strict=True))
    wanted |= {at: Attribute(raw.name, "aside") for at, raw in enumerate(raws) if at not in wanted}
    columns = in_threads(lambda at: encode(raws[at], wanted[at], options), wanted)
    ranks = {at: rank for rank, at in enumerate(wanted)}
    layout = tuple((raw.name, ranks[at]) for at, raw in enumerate(raws))
    return EncodedTable(tuple(columns), len(raws[0].codes), options, layout)


def _read_raw(source: Any, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
    if isinstance(source, str | PathLike):
        return read_files(source, options, decisions)
    if raws := read_frame(source, decisions):
        return raws
    raise InputError("The table is empty. It needs at least one column and one row.")


def _positions(raws: Sequence[RawColumn], attributes: Sequence[Attribute]) -> list[int]:
    """Where each attribute's column is: by name, in any letter case, or in arrays by place."""
    names = [raw.name for raw in raws]
    wanted = [attribute.name for attribute in attributes]
    found = {name: at for at, name in enumerate(names)}
    spare = {value_key(name, True): found[name] for name in found.keys() - wanted}
    for name in wanted:
        if name not in found and value_key(name, True) in spare:
            found[name] = spare.pop(value_key(name, True))
    absent = [name for name in wanted if name not in found]
    if not absent:
        return [found[name] for name in wanted]
    if len(names) == len(wanted) and (_are_places(names) or _are_places(wanted)):
        return list(range(len(names)))
    if _are_places(names):
        raise InputError(
            f"The rows have {counted(len(names), 'column')}, and the run used {len(wanted):,}: "
            f"{listing([quoted(name) for name in wanted], 5)}. Give just those, or name them."
        )
    others = [name for name in names if name not in wanted]
    remedy = suggest(absent[0], others) if others else ""
    raise InputError(
        f"The rows lack {listing([quoted(name) for name in absent], 5)}, which the run used. "
        + (remedy if remedy.startswith("Did") else "Add each as a column; it may be blank.")
    )


def _are_places(names: list[str]) -> bool:
    """Whether columns have only the names that an array or a file without a header gives."""
    return all(name in (str(at), positional_name(at + 1)) for at, name in enumerate(names))
