"""Grows seeds into blocks, and merges those that overlap.

A link speaks for one block only: the most surprising that has it. So blocks may share rows, or
things, but are one block if they share most of their links.
"""

import math
from typing import NamedTuple

import numpy as np

from graphclust.algorithms.blocks.block import NOBODY, Scratch, admit, describe, new_scratch
from graphclust.algorithms.blocks.sharing import Numbers, Sharing, link_between, log_choices
from graphclust.arrays import Ints
from graphclust.compiled import kernel
from graphclust.errors import LimitError
from graphclust.mining.vertex_sets import VertexSets

# A block must be about a hundred times as surprising as the best that chance would give.
_LEAST_SURPRISE = 5.0
# It must also have twice the rows that chance would put together, or a faint tie between two
# common things would lead the list in a large table.
_LEAST_A_ROW = math.log(2)
_MAX_TURNS = 12
# Growth ends before a turn that would leave less than this share of the best surprise so far.
_LEAST_KEPT = 0.8
# Two blocks are tried as one if the lesser has this share of its links in the greater.
_OVERLAP_TO_MERGE = 0.25
# A block has settled once a turn changes its rows and its surprise by less than this share.
_SETTLED = 0.02
# Reaching out has not been seen to mend a block that is this far short of paying for its name.
_HOPELESS = 20.0
# The surprise given to a block that has grown into one that is found already.
_KNOWN = -math.inf
_NO_OWNERS = np.zeros(0, np.int32)

# Those of a `Block`, as a kernel returns them.
Fields = tuple[Numbers, Numbers, Numbers, int, float]


class Block(NamedTuple):
    """Some rows, and the rule that admits just them: ``held`` of ``size`` rows hold each thing.

    Once growth has settled, those are the block's own counts.
    """

    rows: Numbers
    things: Numbers
    held: Numbers
    size: int
    surprise: float


class Growth:
    """One search. Past ``max_effort`` links read, it raises `LimitError`."""

    def __init__(self, graph: Sharing, max_effort: int) -> None:
        self._graph, self._scratch = graph, new_scratch(graph)
        self._max_effort = max_effort

    def grown(self, seeds: VertexSets) -> list[Block]:
        """The block of each seed, unless earlier blocks have most of the seed's links."""
        graph, scratch, blocks = self._graph, self._scratch, list[Block]()
        owners = np.full(len(graph.things), NOBODY, np.int32)
        seed, size = _next_seed(graph, seeds.starts, seeds.members, 0, owners, scratch)
        while size:
            rows = scratch.rows[:size].copy()
            # A small ring within a large one grows into the large one, and is then tried again on
            # free links alone.
            for free_only in (False, True):
                block = self._grow(rows, owners, free_only)
                if block.surprise > _LEAST_SURPRISE:
                    _claim(graph, block.rows, block.things, owners, len(blocks), scratch)
                    blocks.append(block)
                elif block.surprise != _KNOWN:
                    break
                if not _is_free(
                    graph, seeds.members[slice(*seeds.starts[seed : seed + 2])], owners
                ):
                    break
            seed, size = _next_seed(graph, seeds.starts, seeds.members, seed + 1, owners, scratch)
        return blocks

    def merged(self, blocks: list[Block], may_join: bool = True) -> list[Block]:
        """The blocks that are surprising for links of their own, the most surprising first."""
        graph, scratch, kept = self._graph, self._scratch, list[Block]()
        owners = np.full(len(graph.things), NOBODY, np.int32)
        has_joined = False
        for block in _ranked(blocks):
            overlap, rival, own_surprise = _overlap(graph, block, owners, scratch)
            if own_surprise <= max(_LEAST_SURPRISE, _LEAST_A_ROW * len(block.rows)):
                continue
            if may_join and overlap >= _OVERLAP_TO_MERGE:
                both = self._grow(np.union1d(kept[rival].rows, block.rows))
                if both.surprise > kept[rival].surprise + own_surprise:
                    _claim(graph, both.rows, both.things, owners, rival, scratch)
                    kept[rival], has_joined = both, True
                    continue
            if overlap < 0.5:
                _claim(graph, block.rows, block.things, owners, len(kept), scratch)
                kept.append(block)
        # Blocks that have been joined grew again, perhaps into one another.
        return self.merged(kept, may_join=False) if has_joined else kept

    def _grow(self, rows: Numbers, owners: Numbers = _NO_OWNERS, free_only: bool = False) -> Block:
        if self._scratch.effort[0] > self._max_effort:
            raise LimitError("The blocks grew past their limit.")
        return Block(*_grow(self._graph, rows, owners, free_only, self._scratch))


def _ranked(blocks: list[Block]) -> list[Block]:
    return sorted(blocks, key=lambda each: -each.surprise)


@kernel
def _next_seed(
    graph: Sharing, starts: Ints, members: Numbers, first: int, owners: Numbers, scratch: Scratch
) -> tuple[int, int]:
    """Find a seed whose links are mostly free, and list the rows that hold all of its things.

    Returns it, and the number of those rows: 0 if no seed is left.
    """
    for at in range(first, len(starts) - 1):
        seed, n_rows = members[starts[at] : starts[at + 1]], 0
        if not _is_free(graph, seed, owners):
            continue
        for row in graph.holders[graph.thing_starts[seed[0]] : graph.thing_starts[seed[0] + 1]]:
            n_held = 1
            while seed[n_held] >= 0 and link_between(graph, row, seed[n_held]) >= 0:
                n_held += 1
            scratch.effort[0] += 4 * n_held
            scratch.rows[n_rows] = row
            n_rows += seed[n_held] < 0
        return at, n_rows
    return len(starts), 0


@kernel
def _is_free(graph: Sharing, seed: Numbers, owners: Numbers) -> bool:
    """Whether most of a seed's links are in no block."""
    n_things = n_free = 0
    while seed[n_things] >= 0:
        n_things += 1
    for thing in seed[:n_things]:
        for row in seed[n_things:]:
            n_free += owners[link_between(graph, -1 - row, thing)] == NOBODY
    return 2 * n_free > n_things * (len(seed) - n_things)


@kernel
def _grow(
    graph: Sharing, first_rows: Numbers, owners: Numbers, free_only: bool, scratch: Scratch
) -> Fields:
    """Settle on a block. As that may be a corner of a thin one, reach out and settle again."""
    block = _settle(graph, first_rows, owners, free_only, scratch)
    for _ in range(_MAX_TURNS):
        rows, things, held, size, surprise = block
        if surprise < -_HOPELESS:
            break
        reached = admit(graph, things, held, size, np.bool_(True), scratch)
        if len(reached) <= len(rows):
            break
        wider = _settle(graph, reached, owners, free_only, scratch)
        if wider[4] <= surprise + _SETTLED * abs(surprise):
            break
        # Newcomers that do as well by themselves are another block, which shares a thing or two.
        newcomers = _without(wider[0], rows, scratch)
        if wider[4] <= surprise + describe(graph, newcomers, owners, free_only, scratch)[2]:
            break
        block = wider
    return block


@kernel
def _settle(
    graph: Sharing, first_rows: Numbers, owners: Numbers, free_only: bool, scratch: Scratch
) -> Fields:
    """Take turns until little changes: the things of the rows, then the rows of the things."""
    rows, best = first_rows, 0.0
    things, held, last = describe(graph, rows, owners, free_only, scratch)
    block = rows, things, held, len(rows), -_HOPELESS - 1
    for _ in range(_MAX_TURNS if len(things) > 1 else 0):
        if len(owners) and not free_only:
            n_links, n_taken, _ = _claim(graph, rows, things, owners, np.int64(NOBODY), scratch)
            if 2 * n_taken > n_links:
                return rows, things, held, len(rows), _KNOWN
        size, rows = len(rows), admit(graph, things, held, len(rows), np.bool_(False), scratch)
        next_things, next_held, surprise = describe(graph, rows, owners, free_only, scratch)
        if len(next_things) < 2 or (best > 0 and surprise < _LEAST_KEPT * best):
            break
        block = rows, things, held, size, surprise
        is_steady = abs(surprise - last) <= _SETTLED * abs(last)
        if is_steady and abs(len(rows) - size) <= _SETTLED * size:
            break
        things, held, last, best = next_things, next_held, surprise, max(best, surprise)
    return block


@kernel
def _without(rows: Numbers, others: Numbers, scratch: Scratch) -> Numbers:
    n_left = 0
    for row in others:
        scratch.gains[row] = 1.0
    for row in rows:
        scratch.rows[n_left] = row
        n_left += scratch.gains[row] == 0
    for row in others:
        scratch.gains[row] = 0.0
    return scratch.rows[:n_left]


@kernel
def _overlap(
    graph: Sharing, block: Block, owners: Numbers, scratch: Scratch
) -> tuple[float, int, float]:
    """The share of a block's links that others have, the first of those, and the surprise left."""
    n_links, n_taken, rival = _claim(
        graph, block.rows, block.things, owners, np.int64(NOBODY), scratch
    )
    naming = log_choices(graph, len(graph.activity), len(block.rows))
    return n_taken / n_links, rival, (block.surprise + naming) * (1 - n_taken / n_links) - naming


@kernel
def _claim(
    graph: Sharing,
    rows: Numbers,
    things: Numbers,
    owners: Numbers,
    owner: int | np.int64,
    scratch: Scratch,
) -> tuple[int, int, int]:
    """Give a block's free links to ``owner``.

    Returns how many links it has, how many were taken, and the first block that had any.
    """
    n_links, n_taken, rival = 0, 0, len(owners)
    for thing in things:
        scratch.counts[thing] = 1
    for row in rows:
        for link in range(graph.row_starts[row], graph.row_starts[row + 1]):
            if scratch.counts[graph.things[link]]:
                n_links += 1
                if owners[link] == NOBODY:
                    owners[link] = owner
                else:
                    n_taken, rival = n_taken + 1, min(rival, owners[link])
    for thing in things:
        scratch.counts[thing] = 0
    return n_links, n_taken, rival
