"""What every view of a block needs: its members' names, and its links."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from graphclust.result.clusters import Cluster, Trait
from graphclust.table.cells import as_text
from graphclust.table.columns import Column
from graphclust.table.rows import EncodedTable

# A value, by its column's name and its own.
Thing = tuple[str, str]


def naming_column(table: EncodedTable) -> Column | None:
    """The id or, without one, a column of names or ids that reading set aside of its own accord."""
    aside = [
        each
        for each in table.columns
        if (each.attribute.role, each.attribute.scale) == ("ignored", "text")
        and "Set by" not in each.attribute.why
    ]
    ids = [each for each in table.columns if each.attribute.role == "id"]
    names = [each for each in aside if each.attribute.name.casefold() in ("name", "title")]
    return next(iter(ids + names + aside), None)


def row_names(table: EncodedTable, rows: np.ndarray) -> list[str]:
    """Some rows' cells in the `naming_column`. None at all if there is no such column."""
    column = naming_column(table)
    return as_text(column.own_cells().take(rows)).fill_null("").to_pylist() if column else []


def member_names(cluster: Cluster, most: int | None = None) -> list[str]:
    """The first members' ids or, where there is none, their positions."""
    tids = cluster.tids[:most].tolist()
    ids = cluster.members[:most] or [""] * len(tids)
    return [name or f"row {tid}" for name, tid in zip(ids, tids, strict=True)]


def holders_words(cluster: Cluster, trait: Trait, n_rows: int) -> tuple[str, str]:
    """How many members hold a thing, as in "7 of 9", and how many other rows do."""
    inside = round(trait.share * cluster.support)
    outside = round(trait.overall * n_rows) - inside
    others = f"{outside:,} other{'s' * (outside > 1)}" if outside else "no other"
    return f"{inside:,} of {cluster.support:,}", others


def links_between(
    table: EncodedTable, rows: np.ndarray, things: Sequence[Thing]
) -> sparse.csr_array:
    """Some rows × some things, with 1 where the row holds the thing."""
    wanted: dict[str, dict[str, int]] = {}
    for at, (name, value) in enumerate(things):
        wanted.setdefault(name, {})[value] = at
    links = sparse.csr_array((len(rows), len(things)), dtype=np.int8)
    for column in table.columns:
        if places := wanted.get(column.attribute.name):
            holders, codes = column.held_values(rows)
            held, inverse = np.unique(codes, return_inverse=True)
            values = column.attribute.values
            found = np.array([places.get(values[code], -1) for code in held.tolist()], int)[inverse]
            cells = holders[found >= 0], found[found >= 0]
            links += sparse.csr_array((np.ones(len(cells[0]), np.int8), cells), shape=links.shape)
    return links
