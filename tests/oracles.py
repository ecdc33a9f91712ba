"""CLICK's definitions, written the slow and obvious way. A box is a set of (column, value)."""

import math
from fractions import Fraction
from itertools import combinations

import networkx as nx


def subsets(items):
    return (
        set(chosen) for size in range(1, len(items) + 1) for chosen in combinations(items, size)
    )


def maximal(sets):
    return {frozenset(each) for each in sets if not any(each < other for other in sets)}


def maximal_frequent_sets(transactions, least):
    items = sorted(set().union(*transactions))
    return maximal([s for s in subsets(items) if sum(s <= row for row in transactions) >= least])


class SlowClick:
    def __init__(self, frame, alpha, expectation="uniform"):
        self.rows = [set(row.dropna().items()) for _, row in frame.iterrows()]
        self.values = sorted(set().union(*self.rows))
        self.columns = {column for column, _ in self.values}
        self.alpha, self.expectation = Fraction(str(alpha)), expectation

    def tids(self, box):
        columns = {column for column, _ in box}
        return [tid for tid, row in enumerate(self.rows) if len(row & box) == len(columns)]

    def expected(self, box):
        expected = Fraction(len(self.rows))
        for column in {column for column, _ in box}:
            side = {value for value in box if value[0] == column}
            if self.expectation == "uniform":
                expected *= Fraction(len(side), sum(name == column for name, _ in self.values))
            else:
                expected *= Fraction(len(self.tids(side)), len(self.rows))
        return expected

    def is_dense(self, box):
        return len(self.tids(box)) > self.alpha * self.expected(box)

    def edges(self):
        pairs = combinations(self.values, 2)
        return {(u, v) for u, v in pairs if u[0] != v[0] and self.is_dense({u, v})}

    def candidates(self, subspace=True):
        graph = nx.Graph(self.edges())
        graph.add_edges_from((u, v) for u, v in combinations(self.values, 2) if u[0] == v[0])
        least = 2 if subspace else max(len(self.columns), 2)
        return [frozenset(c) for c in nx.find_cliques(graph) if len({v[0] for v in c}) >= least]

    def clusters(self, subspace=True):
        return self.in_order(box for box in self.candidates(subspace) if self.is_dense(box))

    def in_order(self, boxes):
        def place(box):
            columns = sorted({column for column, _ in box})
            sides = [(c, sorted(value for name, value in box if name == c)) for c in columns]
            return -len(columns), -len(self.tids(box)), sides

        return sorted(boxes, key=place)

    def merged(self, clusters, min_support):
        members = [set(self.tids(box)) for box in clusters]
        rows = [
            {n for n, tids in enumerate(members) if tid in tids} for tid in set().union(*members)
        ]

        def shared(items):
            return sum(set(items) <= row for row in rows)

        def weight(items):
            return sum(len(members[n]) for n in items) - (len(items) - 1) * shared(items)

        sets = maximal_frequent_sets(rows, math.ceil(Fraction(str(min_support)) * len(rows)))
        unions, used = set(), set()
        for items in sorted(sets, key=lambda s: (-weight(s), -shared(s), sorted(s))):
            items -= used
            union = frozenset().union(*(clusters[n] for n in items))
            if len(items) > 1 and weight(items) >= self.alpha * self.expected(union):
                unions.add(union)
                used |= items
        return self.in_order(unions | {box for n, box in enumerate(clusters) if n not in used})
