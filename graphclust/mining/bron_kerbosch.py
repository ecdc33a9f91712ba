"""Bron–Kerbosch with a pivot, without recursion, inside one neighbourhood at a time.

Beyond the textbook, a step takes in at once every candidate that suits all the others. Values of
one attribute are always compatible, so that is most of a large clique.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphclust.arrays import Ints
from graphclust.compiled import kernel, subkernel
from graphclust.mining.bits import ALL, NONE, ONE, bit, lowest_bit, popcount
from graphclust.mining.neighbourhood import Adjacency, Neighbourhood, connect, gather, lay_out

Words = NDArray[np.uint64]

CLIQUES, EFFORT, MEMBERS = 0, 1, 2
# Effort is counted in words of bitset read. A clique's vertex weighs more, to bound memory too.
_EFFORT_PER_MEMBER = 50
_EFFORT_BETWEEN_CHECKS = 100_000
_CLIQUE, _CANDIDATES, _TRIED, _BRANCHES = range(4)


class Budget(NamedTuple):
    """What the tasks of one search have spent, a row each. A negative limit stops them all."""

    spent: NDArray[np.int64]
    limits: NDArray[np.int64]


class Found(NamedTuple):
    """Room for one task's cliques: their vertices, and where each clique ends."""

    members: NDArray[np.int32]
    ends: NDArray[np.int64]


class RowBits(NamedTuple):
    """For the vertical cut: ``words[w, columns[vertex]]`` marks a vertex's rows from 64 × w on."""

    words: NDArray[np.uint64]
    columns: NDArray[np.int64]


@kernel
def search(
    graph: Adjacency,
    roots: NDArray[np.int64],
    needed: int,
    row_bits: RowBits,
    around: Neighbourhood,
    budget: Budget,
    task: int,
    found: Found,
) -> int:
    """Find the roots' cliques. Returns how many roots were done before room or budget ran out."""
    spent = budget.spent[task]
    for done in range(len(roots)):
        root, cliques, members = roots[done], spent[CLIQUES], spent[MEMBERS]
        n_linked, n_candidates, size = shape = gather(graph, root, needed, around)
        rows = np.zeros(lay_out(graph, root, around, n_linked, n_candidates, size), np.uint64)
        is_open = connect(graph, root, around, shape, rows)
        if is_exhausted(budget):
            return done
        if is_open and not _expand(
            graph.owners, root, needed, row_bits, around, shape, rows, budget, spent, found
        ):
            if not is_exhausted(budget):
                spent[CLIQUES], spent[MEMBERS] = cliques, members
            return done
    return len(roots)


@kernel
def is_exhausted(budget: Budget) -> bool:
    cliques = effort = 0
    for task in range(len(budget.spent)):
        cliques += budget.spent[task, CLIQUES]
        effort += budget.spent[task, EFFORT]
    return cliques > budget.limits[CLIQUES] or effort > budget.limits[EFFORT]


@kernel
def _expand(
    owners: NDArray[np.int32],
    root: int,
    needed: int,
    row_bits: RowBits,
    around: Neighbourhood,
    shape: tuple[int, int, int],
    rows: NDArray[np.uint64],
    budget: Budget,
    spent: NDArray[np.int64],
    found: Found,
) -> bool:
    """Record every maximal clique of one neighbourhood. False if room or budget ran out."""
    n_linked, n_candidates, size = shape
    vertices, row_starts, excluded = around.vertices, around.row_starts, around.siblings
    members, ends = found
    short, long = (n_linked + 63) >> 6, (n_candidates + 63) >> 6
    # Each branch loses a linked candidate, which bounds the depth.
    stack = np.zeros((n_linked + 2, 4, long), dtype=np.uint64)
    for local in range(n_candidates):
        stack[0, _CANDIDATES, local >> 6] |= bit(local)
    # A level's excluded vertices are the first so many of one shared list.
    n_excluded = np.empty(n_linked + 2, dtype=np.int64)
    n_excluded[0] = size - n_candidates
    for place in range(n_excluded[0]):
        excluded[place] = n_candidates + place

    depth = effort = 0
    while depth >= 0:
        if effort > _EFFORT_BETWEEN_CHECKS:
            spent[EFFORT] += effort
            effort = 0
            if is_exhausted(budget):
                return False

        if (
            needed == 1 or _count_attributes(owners, root, vertices, stack, depth, short) >= needed
        ) and (
            len(row_bits.words) == 0
            or _can_hold_a_row(owners, root, vertices, row_bits, stack, depth)
        ):
            n_open, n_far = _count_candidates(stack, depth, short)
            effort += (n_open + n_excluded[depth] + 8) * short + long
            pivot, best = _absorb(rows, row_starts, stack, depth, n_open, n_far)
            n_open, n_far = _count_candidates(stack, depth, short)
            pivot, best = _exclude(
                rows, row_starts, stack, depth, n_far, excluded, n_excluded, pivot, best
            )
            if best < 0:
                if spent[MEMBERS] + n_candidates >= len(members):
                    return False
                effort += _record(owners, root, vertices, stack, depth, spent, members, ends)
            elif best < n_open:
                start = row_starts[pivot]
                for w in range(row_starts[pivot + 1] - start):
                    stack[depth, _BRANCHES, w] = stack[depth, _CANDIDATES, w] & ~rows[start + w]
                if pivot < n_candidates:
                    w = pivot >> 6
                    stack[depth, _BRANCHES, w] |= stack[depth, _CANDIDATES, w] & bit(pivot)
        effort += long
        depth = _next_branch(rows, row_starts, stack, depth, n_excluded)
    spent[EFFORT] += effort
    return True


@subkernel
def _count_candidates(stack: Words, depth: int, short: int) -> tuple[int, int]:
    """How many there are, and how many of them lie past the end of a sibling's bitset."""
    n_open = n_far = 0
    for w in range(stack.shape[2]):
        count = popcount(stack[depth, _CANDIDATES, w])
        n_open += count
        n_far += count if w >= short else 0
    return n_open, n_far


@subkernel
def _suited(rows: Words, row_starts: Ints, local: int, stack: Words, depth: int, n_far: int) -> int:
    """How many candidates a vertex suits, or -1 if it does not suit the clique."""
    start = row_starts[np.uint64(local)]
    length = row_starts[np.uint64(local + 1)] - start
    count, misfits = n_far if length < stack.shape[2] else 0, NONE
    for w in range(length):
        row = rows[np.uint64(start + w)]
        count += popcount(row & stack[np.uint64(depth), _CANDIDATES, w])
        misfits |= ~row & stack[np.uint64(depth), _CLIQUE, w]
    return -1 if misfits else count


@subkernel
def _absorb(
    rows: Words, row_starts: Ints, stack: Words, depth: int, n_open: int, n_far: int
) -> tuple[int, int]:
    """Move the candidates that suit all others into the clique.

    Returns the best pivot among the rest and how many of the rest it suits, or a negative count.
    """
    pivot = best = -1
    for w in range(stack.shape[2]):
        word = stack[depth, _CANDIDATES, w]
        while word:
            local = 64 * w + lowest_bit(word)
            word &= word - ONE
            suited = _suited(rows, row_starts, local, stack, depth, n_far)
            if suited == n_open:
                stack[depth, _CLIQUE, w] |= bit(local)
            elif suited > best:
                pivot, best = local, suited
    for w in range(stack.shape[2]):
        taken = stack[depth, _CANDIDATES, w] & stack[depth, _CLIQUE, w]
        stack[depth, _CANDIDATES, w] ^= taken
        best -= popcount(taken)
    return pivot, best


@subkernel
def _exclude(
    rows: Words,
    row_starts: Ints,
    stack: Words,
    depth: int,
    n_far: int,
    excluded: Ints,
    n_excluded: Ints,
    pivot: int,
    best: int,
) -> tuple[int, int]:
    """Keep the excluded and tried vertices that still suit the clique; one may pivot better."""
    kept = 0
    for place in range(n_excluded[depth]):
        local = excluded[place]
        suited = _suited(rows, row_starts, local, stack, depth, n_far)
        excluded[place] = excluded[np.uint64(kept)]
        excluded[np.uint64(kept)] = local
        kept += suited >= 0
        if suited >= 0 and suited >= best:
            pivot, best = local, suited
    n_excluded[depth] = kept
    for w in range(stack.shape[2]):
        word = stack[depth, _TRIED, w]
        while word:
            local = 64 * w + lowest_bit(word)
            word &= word - ONE
            suited = _suited(rows, row_starts, local, stack, depth, n_far)
            if suited >= 0 and suited >= best:
                pivot, best = local, suited
    return pivot, best


@subkernel
def _next_branch(rows: Words, row_starts: Ints, stack: Words, depth: int, n_excluded: Ints) -> int:
    """Back up to a level with a branch left and step into it. Returns the new depth, or -1."""
    while depth >= 0:
        for at in range(stack.shape[2]):
            if stack[depth, _BRANCHES, at]:
                local = 64 * at + lowest_bit(stack[depth, _BRANCHES, at])
                stack[depth, _BRANCHES, at] ^= bit(local)
                stack[depth, _CANDIDATES, at] ^= bit(local)
                start = row_starts[local]
                for w in range(stack.shape[2]):
                    suits = rows[start + w] if start + w < row_starts[local + 1] else ALL
                    stack[depth + 1, _CLIQUE, w] = stack[depth, _CLIQUE, w]
                    stack[depth + 1, _CANDIDATES, w] = stack[depth, _CANDIDATES, w] & suits
                    stack[depth + 1, _TRIED, w] = stack[depth, _TRIED, w] & suits
                stack[depth + 1, _CLIQUE, at] |= bit(local)
                stack[depth, _TRIED, at] |= bit(local)
                n_excluded[depth + 1] = n_excluded[depth]
                return depth + 1
        depth -= 1
    return depth


@subkernel
def _record(
    owners: NDArray[np.int32],
    root: int,
    vertices: Ints,
    stack: Words,
    depth: int,
    spent: Ints,
    members: NDArray[np.int32],
    ends: Ints,
) -> int:
    """Write down a clique, unless it is the root's siblings alone. Returns the effort."""
    first = end = spent[MEMBERS]
    for w in range(stack.shape[2]):
        word = stack[depth, _CLIQUE, w]
        while word:
            members[np.uint64(end)] = vertices[np.uint64(64 * w + lowest_bit(word))]
            word &= word - ONE
            end += 1
    members[end] = root
    if owners[members[first]] == owners[root]:
        return 0
    ends[spent[CLIQUES]] = spent[MEMBERS] = end + 1
    spent[CLIQUES] += 1
    return _EFFORT_PER_MEMBER * (end - first)


@subkernel
def _count_attributes(
    owners: NDArray[np.int32], root: int, vertices: Ints, stack: Words, depth: int, short: int
) -> int:
    """The full-space cut: how many attributes beside the root's this branch can still span."""
    count, last = 0, -1
    for w in range(short):
        word = stack[depth, _CLIQUE, w] | stack[depth, _CANDIDATES, w]
        while word:
            owner = owners[vertices[64 * w + lowest_bit(word)]]
            word &= word - ONE
            count += owner != last and owner != owners[root]
            last = owner
    return count


@subkernel
def _can_hold_a_row(
    owners: NDArray[np.int32],
    root: int,
    vertices: Ints,
    row_bits: RowBits,
    stack: Words,
    depth: int,
) -> bool:
    """The vertical cut: whether a row has a chosen or possible value on each chosen attribute."""
    words, columns = row_bits
    for at in range(len(words)):
        matching, own = ALL, words[at, columns[root]]
        owner, held, is_chosen = -1, NONE, False
        for w in range(stack.shape[2]):
            word = stack[depth, _CLIQUE, w] | stack[depth, _CANDIDATES, w]
            while word and matching:
                local = 64 * w + lowest_bit(word)
                word &= word - ONE
                vertex = vertices[local]
                if owners[vertex] == owners[root]:
                    own |= words[at, columns[vertex]]
                    continue
                if owners[vertex] != owner:
                    matching &= held if is_chosen else ALL
                    owner, held, is_chosen = owners[vertex], NONE, False
                held |= words[at, columns[vertex]]
                is_chosen |= stack[depth, _CLIQUE, w] & bit(local) != NONE
        if matching & own & (held if is_chosen else ALL):
            return True
    return False
