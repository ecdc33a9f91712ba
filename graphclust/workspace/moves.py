"""Who moved between the clusters of two runs, and who came and went."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphclust.errors import InputError
from graphclust.progress import notice
from graphclust.result import Run
from graphclust.table.cells import plain, trimmed_text
from graphclust.table.columns import Column
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import value_key
from graphclust.wording import counted, quoted


class Labelled(NamedTuple):
    """Some rows of a table, by their positions, and the label of each."""

    name: str
    table: EncodedTable
    rows: NDArray[np.intp]
    labels: NDArray[np.integer]

    @classmethod
    def of(cls, run: Run, table: EncodedTable) -> "Labelled":
        rows = run.basis.rows_of(table)
        return cls(quoted(run.dataset), table, rows, run.labels[rows])


def by_row(before: Labelled, after: Labelled) -> pd.DataFrame:
    """For two labellings of one table: ``from`` and ``to`` for each row that either has."""
    rows = np.union1d(before.rows, after.rows)
    pairs = pd.DataFrame({"row": rows})
    if key := before.table.options.key:
        pairs[key] = _texts(_column(before, key))[0].take(rows).to_pandas()
    ends = {"from": before, "to": after}
    return pairs.assign(
        **{
            name: pd.Series(each.labels, each.rows, "Int64").reindex(rows).array
            for name, each in ends.items()
        }
    )


def by_id(before: Labelled, after: Labelled) -> pd.DataFrame:
    """For two tables: ``from`` and ``to`` for each id that either has."""
    names = key_names(before.table, after.table)
    if not names:
        raise InputError(
            f"{before.name} and {after.name} share no column of ids, so their rows cannot be "
            "matched. Load both with --id."
        )
    old, new = _ids(before, names[0]), _ids(after, names[1])
    places = np.asarray(pc.index_in(old, new).fill_null(-1))
    if (places >= 0).any():
        notice(f"Matched the rows by {quoted(names[0])}.")
    has_come = np.ones(len(new), bool)
    has_come[places[places >= 0]] = False
    absent = np.full(has_come.sum(), -1)
    pairs = {
        "from": _taken(before.labels, np.append(np.arange(len(old)), absent)),
        "to": _taken(after.labels, np.append(places, np.flatnonzero(has_come))),
    }
    ids = pa.concat_arrays([old, new.filter(has_come)]).to_pandas()
    return pd.DataFrame({"id" if names[0] in pairs else names[0]: ids, **pairs})


def crossed(pairs: pd.DataFrame) -> pd.DataFrame:
    """The ``rows`` of each ``from`` and ``to``."""
    return pairs.groupby(["from", "to"], dropna=False).size().reset_index(name="rows")


def as_records(crossed: pd.DataFrame) -> list[dict[str, int | None]]:
    return [
        dict(zip(crossed, row, strict=True))
        for row in crossed.to_numpy(object, na_value=None).tolist()
    ]


def key_names(one: EncodedTable, other: EncodedTable) -> tuple[str, str] | None:
    """The column of ids in each: what either names as such, or else what both have set aside."""
    if one.options.key and other.options.key and other.options.key in other.names:
        return one.options.key, other.options.key
    own = [{value_key(name, True): name for name in each.names} for each in (one, other)]
    named = filter(None, (one.options.key, other.options.key))
    guessed = (each.attribute.name for each in one.columns if is_of_ids(each, one))
    keys = (value_key(name, True) for names in (named, guessed) for name in names)
    return next(((own[0][k], own[1][k]) for k in keys if all(k in each for each in own)), None)


def is_of_ids(column: Column, table: EncodedTable) -> bool:
    """Whether reading set it aside, and its cells all differ and are neither words nor times."""
    attribute = column.attribute
    if attribute.role != "ignored" or attribute.name in table.options.ignore:
        return False
    texts, n_blank = _texts(column)
    is_unique = not n_blank and len(texts.unique()) == len(texts)
    return is_unique and not pc.any(pc.match_substring_regex(texts, r" |\d:\d")).as_py()


def _taken(labels: NDArray[np.integer], places: NDArray[np.integer]) -> pd.arrays.IntegerArray:
    return pd.arrays.IntegerArray(np.append(labels, 0).astype(np.int64)[places], places < 0)


def _column(labelled: Labelled, name: str) -> Column:
    return labelled.table.columns[labelled.table.names.index(name)]


def _texts(column: Column, rows: NDArray[np.intp] | None = None) -> tuple[pa.Array, int]:
    """Ids as text, in which 17.0 is 17, and how many are blank."""
    cells = plain(column.own_cells())
    texts = trimmed_text(cells if rows is None else cells.take(rows))
    if pc.any(pc.ends_with(texts, ".0")).as_py():
        texts = pc.replace_substring_regex(texts, r"^(\d+)\.0$", r"\1")
    return texts, int(pc.sum(pc.equal(texts, ""), min_count=0).as_py())


def _ids(labelled: Labelled, name: str) -> pa.Array:
    ids, n_blank = _texts(_column(labelled, name), labelled.rows)
    if n_blank:
        row = labelled.rows[pc.index(ids, "").as_py()] + 1
        raise InputError(
            f"In {labelled.name}, {quoted(name)} is blank in {counted(n_blank, 'row')}, first in "
            f"row {row:,}. Moves need an id in every row."
        )
    if len(repeats := np.flatnonzero(np.asarray(pc.index_in(ids, ids)) != np.arange(len(ids)))):
        raise InputError(
            f"In {labelled.name}, {quoted(name)} repeats an earlier id in "
            f"{counted(len(repeats), 'row')}, first in row {labelled.rows[repeats[0]] + 1:,}. "
            "Moves need one row for each id: remove the repeats, or roll them up with --group-by."
        )
    return ids
