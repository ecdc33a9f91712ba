"""Bron–Kerbosch with a pivot, without recursion, inside one neighbourhood at a time.

Two vertices are compatible if they are linked or have the same attribute. Beyond the textbook, a
step takes in at once every candidate that is compatible with all the others, which is most of a
large clique. `neighbourhood` explains roots, siblings and local numbers.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphclust.arrays import Ints
from graphclust.compiled import kernel, subkernel
from graphclust.mining.bits import ALL, NONE, ONE, bit, lowest_bit, popcount
from graphclust.mining.neighbourhood import (
    Adjacency,
    Neighbourhood,
    Wanted,
    connect,
    gather,
    lay_out,
)

Words = NDArray[np.uint64]

# The columns of `Budget.spent`. The first two also index `Budget.limits`.
CLIQUES, EFFORT, MEMBERS = 0, 1, 2
# Effort is counted in words of bitset read. Each vertex found costs this many, to bound memory.
_EFFORT_PER_MEMBER = 50
_EFFORT_BETWEEN_CHECKS = 100_000
# The bitsets of a level of the stack: R, P, the part of X that was once in P, and what is to try.
_CLIQUE, _CANDIDATES, _TRIED, _BRANCHES = range(4)


class Budget(NamedTuple):
    """What the tasks of one search have spent, a row each. A negative limit stops them all."""

    spent: NDArray[np.int64]
    limits: NDArray[np.int64]


class Found(NamedTuple):
    """A buffer for one task's cliques: their vertices, and where each clique ends."""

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
    wanted: Wanted,
    row_bits: RowBits,
    around: Neighbourhood,
    budget: Budget,
    task: int,
    found: Found,
) -> int:
    """Find the wanted cliques that have these roots.

    Returns how many roots were done before the buffer or the budget ran out.
    """
    spent = budget.spent[task]
    for done in range(len(roots)):
        root, cliques, members = roots[done], spent[CLIQUES], spent[MEMBERS]
        n_linked, n_candidates, size = shape = gather(graph, root, wanted, around)
        bits = np.zeros(lay_out(graph, root, around, n_linked, n_candidates, size), np.uint64)
        may_have_cliques = connect(graph, root, around, shape, bits)
        if is_exhausted(budget):
            return done
        if may_have_cliques and not _expand(
            graph.owners, root, wanted, row_bits, around, shape, bits, budget, spent, found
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
    wanted: Wanted,
    row_bits: RowBits,
    around: Neighbourhood,
    shape: tuple[int, int, int],
    bits: NDArray[np.uint64],
    budget: Budget,
    spent: NDArray[np.int64],
    found: Found,
) -> bool:
    """Record every maximal clique of one neighbourhood. False if buffer or budget ran out."""
    n_linked, n_candidates, size = shape
    vertices, offsets, excluded = around.vertices, around.offsets, around.siblings
    members, ends = found
    # The head's words hold the linked candidates, and the tail's only siblings.
    n_head, n_words = (n_linked + 63) >> 6, (n_candidates + 63) >> 6
    # Each branch loses a linked candidate, which bounds the depth.
    stack = np.zeros((n_linked + 2, 4, n_words), dtype=np.uint64)
    for local in range(n_candidates):
        stack[0, _CANDIDATES, local >> 6] |= bit(local)
    # A level's excluded vertices are the first `n_excluded[depth]` of one shared list.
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
            wanted.n_others == 1
            or _count_attributes(owners, root, vertices, stack, depth, n_head) >= wanted.n_others
        ) and (
            len(row_bits.words) == 0
            or _can_hold_a_row(owners, root, vertices, row_bits, stack, depth)
        ):
            n_left, n_tail = _count_candidates(stack, depth, n_head)
            effort += (n_left + n_excluded[depth] + 8) * n_head + n_words
            pivot, best = _absorb(bits, offsets, stack, depth, n_left, n_tail)
            n_left, n_tail = _count_candidates(stack, depth, n_head)
            if wanted.largest > 1 and _is_too_small(owners, root, vertices, wanted, stack, depth):
                best = n_left  # As if an excluded vertex covered the branch.
            else:
                pivot, best = _exclude(
                    bits, offsets, stack, depth, n_tail, excluded, n_excluded, pivot, best
                )
            if best < 0:
                if spent[MEMBERS] + n_candidates >= len(members):
                    return False
                effort += _record(owners, root, vertices, stack, depth, spent, members, ends)
            elif best < n_left:
                start = offsets[pivot]
                for w in range(offsets[pivot + 1] - start):
                    stack[depth, _BRANCHES, w] = stack[depth, _CANDIDATES, w] & ~bits[start + w]
                if pivot < n_candidates:
                    w = pivot >> 6
                    stack[depth, _BRANCHES, w] |= stack[depth, _CANDIDATES, w] & bit(pivot)
        effort += n_words
        depth = _next_branch(bits, offsets, stack, depth, n_excluded)
    spent[EFFORT] += effort
    return True


@subkernel
def _count_candidates(stack: Words, depth: int, n_head: int) -> tuple[int, int]:
    """How many there are, and how many of them are in the tail, which a sibling's bitset lacks."""
    n_left = n_tail = 0
    for w in range(stack.shape[2]):
        count = popcount(stack[depth, _CANDIDATES, w])
        n_left += count
        n_tail += count if w >= n_head else 0
    return n_left, n_tail


@subkernel
def _degree(bits: Words, offsets: Ints, local: int, stack: Words, depth: int, n_tail: int) -> int:
    """How many candidates a vertex is compatible with, or -1 if it cannot join the clique."""
    start = offsets[np.uint64(local)]
    length = offsets[np.uint64(local + 1)] - start
    count, conflicts = n_tail if length < stack.shape[2] else 0, NONE
    for w in range(length):
        compatible = bits[np.uint64(start + w)]
        count += popcount(compatible & stack[np.uint64(depth), _CANDIDATES, w])
        conflicts |= ~compatible & stack[np.uint64(depth), _CLIQUE, w]
    return -1 if conflicts else count


@subkernel
def _absorb(
    bits: Words, offsets: Ints, stack: Words, depth: int, n_left: int, n_tail: int
) -> tuple[int, int]:
    """Move the candidates that are compatible with all the others into the clique.

    Returns the best pivot among the rest, and its `_degree` in the rest: negative if none is left.
    """
    pivot = best = -1
    for w in range(stack.shape[2]):
        word = stack[depth, _CANDIDATES, w]
        while word:
            local = 64 * w + lowest_bit(word)
            word &= word - ONE
            degree = _degree(bits, offsets, local, stack, depth, n_tail)
            if degree == n_left:
                stack[depth, _CLIQUE, w] |= bit(local)
            elif degree > best:
                pivot, best = local, degree
    for w in range(stack.shape[2]):
        taken = stack[depth, _CANDIDATES, w] & stack[depth, _CLIQUE, w]
        stack[depth, _CANDIDATES, w] ^= taken
        best -= popcount(taken)
    return pivot, best


@subkernel
def _exclude(
    bits: Words,
    offsets: Ints,
    stack: Words,
    depth: int,
    n_tail: int,
    excluded: Ints,
    n_excluded: Ints,
    pivot: int,
    best: int,
) -> tuple[int, int]:
    """Keep the excluded vertices that could still join the clique, and seek a better pivot in X."""
    kept = 0
    for place in range(n_excluded[depth]):
        local = excluded[place]
        degree = _degree(bits, offsets, local, stack, depth, n_tail)
        excluded[place] = excluded[np.uint64(kept)]
        excluded[np.uint64(kept)] = local
        kept += degree >= 0
        if degree >= 0 and degree >= best:
            pivot, best = local, degree
    n_excluded[depth] = kept
    for w in range(stack.shape[2]):
        word = stack[depth, _TRIED, w]
        while word:
            local = 64 * w + lowest_bit(word)
            word &= word - ONE
            degree = _degree(bits, offsets, local, stack, depth, n_tail)
            if degree >= 0 and degree >= best:
                pivot, best = local, degree
    return pivot, best


@subkernel
def _next_branch(bits: Words, offsets: Ints, stack: Words, depth: int, n_excluded: Ints) -> int:
    """Back up to a level with a branch left and step into it. Returns the new depth, or -1."""
    while depth >= 0:
        for at in range(stack.shape[2]):
            if stack[depth, _BRANCHES, at]:
                local = 64 * at + lowest_bit(stack[depth, _BRANCHES, at])
                stack[depth, _BRANCHES, at] ^= bit(local)
                stack[depth, _CANDIDATES, at] ^= bit(local)
                start = offsets[local]
                for w in range(stack.shape[2]):
                    compatible = bits[start + w] if start + w < offsets[local + 1] else ALL
                    stack[depth + 1, _CLIQUE, w] = stack[depth, _CLIQUE, w]
                    stack[depth + 1, _CANDIDATES, w] = stack[depth, _CANDIDATES, w] & compatible
                    stack[depth + 1, _TRIED, w] = stack[depth, _TRIED, w] & compatible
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
    """Write down a clique, unless it has only the root's attribute. Returns the effort."""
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
    owners: NDArray[np.int32], root: int, vertices: Ints, stack: Words, depth: int, n_head: int
) -> int:
    """The full-space cut: how many attributes beside the root's this branch can still span."""
    count, last = 0, -1
    for w in range(n_head):
        word = stack[depth, _CLIQUE, w] | stack[depth, _CANDIDATES, w]
        while word:
            owner = owners[vertices[64 * w + lowest_bit(word)]]
            word &= word - ONE
            count += owner != last and owner != owners[root]
            last = owner
    return count


@subkernel
def _is_too_small(
    owners: NDArray[np.int32], root: int, vertices: Ints, wanted: Wanted, stack: Words, depth: int
) -> bool:
    """The size cut: whether a chosen attribute, or every one beside the root's, must fall short."""
    n_own, n_enough = 1, 0
    owner, missing, is_chosen = -1, 0, False
    for w in range(stack.shape[2]):
        word = stack[depth, _CLIQUE, w] | stack[depth, _CANDIDATES, w]
        while word:
            local = 64 * w + lowest_bit(word)
            word &= word - ONE
            if owners[vertices[local]] == owners[root]:
                n_own += 1
                continue
            if owners[vertices[local]] != owner:
                if is_chosen and missing > 0:
                    return True
                owner, is_chosen = owners[vertices[local]], False
                missing = wanted.sizes[owner]
            missing -= 1
            n_enough += missing == 0
            is_chosen |= stack[depth, _CLIQUE, w] & bit(local) != NONE
    is_short = n_own < wanted.sizes[owners[root]] or n_enough < wanted.n_others
    return is_short or (is_chosen and missing > 0)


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
