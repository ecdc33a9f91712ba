"""Tables that the tests of Segments share."""

import operator
import pickle
from copy import copy
from dataclasses import replace
from functools import reduce
from itertools import pairwise

import numpy as np
import pandas as pd

from graphclust import read_table
from graphclust.algorithms.segments.design import Design
from graphclust.mixture.rows import RowMatrix
from graphclust.mixture.slots import Slots
from graphclust.table.rows import EncodedTable, Table


def planted(sizes, n_columns=12, n_values=5, signal=0.6, seed=0):
    """Classes of these sizes, whose cells are their own value with chance ``signal``."""
    random = np.random.default_rng(seed)
    classes = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    own = random.integers(n_values, size=(len(sizes), n_columns))[classes]
    other = random.integers(n_values, size=own.shape)
    frame = pd.DataFrame(np.where(random.random(own.shape) < signal, own, other))
    return frame.rename(columns="c{}".format), classes


def design_of(frame):
    """How the mixture takes a table's columns, and its rows in their own order."""
    table = read_table(frame)
    slots = Slots.of(table.variables)
    chunk = slots.read(table, slice(None))
    design = Design.of(table, slots, chunk, guess=True, min_short=1)
    return design, RowMatrix(design.coding, chunk)


class InParts(Table):
    """A table cut at some rows. Measures and their outcomes are pickled, as on a cluster."""

    def __init__(self, table, cuts):
        super().__init__(table.schema, table.n_rows, table.options)
        self.passes = 0
        self._parts = [
            EncodedTable([_cut(each, slice(start, stop)) for each in table.columns], stop - start)
            for start, stop in pairwise([0, *cuts, table.n_rows])
        ]

    def total(self, measure, combine=operator.add):
        self.passes += 1
        return reduce(_sent(combine), (_sent(_sent(measure)(part)) for part in self._parts))

    def mapped(self, change):
        changed = copy(self)
        changed._parts = [_sent(change)(part) for part in self._parts]
        Table.__init__(changed, changed._parts[0].schema, self.n_rows, self.options)
        vars(changed).pop("attributes", None), vars(changed).pop("variables", None)
        changed.weight_kind = changed._parts[0].weight_kind
        return changed


def _cut(column, rows):
    fields = {name: getattr(column, name) for name in ("codes", "numbers", "cells")}
    return replace(
        column, **{name: each[rows] for name, each in fields.items() if each is not None}
    )


def _sent(thing):
    return pickle.loads(pickle.dumps(thing))
