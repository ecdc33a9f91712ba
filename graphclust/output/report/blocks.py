"""Each block as the page draws it: members on one side, and what they share on the other."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphclust.output.report import excerpts
from graphclust.output.report.text import fitted
from graphclust.result import Cluster, Run
from graphclust.result.blocks import holders_words, links_between, member_names
from graphclust.table.rows import EncodedTable


def drawings_of(run: Run, table: EncodedTable, blocks: Sequence[Cluster]) -> dict[int, Any]:
    """What the page's script needs of each block, by its number.

    A member is its name and the places of its things. A thing is its column, name and holders.
    """
    rows = [each.tids[: excerpts.MAX_DRAWN_MEMBERS] for each in blocks]
    things = [
        [(t.attribute, t.values[0]) for t in each.traits[: excerpts.MAX_DRAWN_THINGS]]
        for each in blocks
    ]
    places = {thing: at for at, thing in enumerate({t for own in things for t in own})}
    links, start, drawings = links_between(table, np.concatenate(rows), list(places)), 0, {}
    for block, own_rows, own_things in zip(blocks, rows, things, strict=True):
        columns = [places[each] for each in own_things]
        holds = links[start : (start := start + len(own_rows))][:, columns].toarray()
        names = member_names(block, len(own_rows))
        # Members with the same things lie together, which untangles the lines.
        order = np.argsort(
            holds @ np.arange(len(columns)) / holds.sum(axis=1).clip(1), kind="stable"
        )
        drawings[block.number] = {
            "members": [[fitted(names[at]), np.flatnonzero(holds[at]).tolist()] for at in order],
            "things": [
                [fitted(t.attribute), fitted(t.values[0]), *holders_words(block, t, run.n_rows)]
                for t in block.traits[: len(columns)]
            ],
            "left_out": _left_out(block, len(own_rows), len(columns)),
        }
    return drawings


def _left_out(block: Cluster, n_members: int, n_things: int) -> str:
    sides = (n_members, block.support, "members"), (n_things, len(block.traits), "things")
    said = [f"{drawn} of its {whole:,} {noun}" for drawn, whole, noun in sides if drawn < whole]
    return f"Drawn: {' and '.join(said)}." if said else ""
