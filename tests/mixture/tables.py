"""Tables that the tests of Segments share."""

import operator
import pickle
from functools import reduce
from itertools import pairwise

import numpy as np
import pandas as pd

from graphclust.table.columns import Column
from graphclust.table.rows import EncodedTable, Table


def planted(sizes, n_columns=12, n_values=5, signal=0.6, seed=0):
    """Classes of these sizes, whose cells are their own value with chance ``signal``."""
    random = np.random.default_rng(seed)
    classes = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    own = random.integers(n_values, size=(len(sizes), n_columns))[classes]
    other = random.integers(n_values, size=own.shape)
    frame = pd.DataFrame(np.where(random.random(own.shape) < signal, own, other))
    return frame.rename(columns="c{}".format), classes


class InParts(Table):
    """A table cut at some rows. Measures and their outcomes are pickled, as on a cluster."""

    def __init__(self, table, cuts):
        super().__init__(table.schema, table.n_rows, table.options)
        self.passes = 0
        self._parts = [
            EncodedTable(
                [Column(c.attribute, c.codes[start:stop]) for c in table.columns], stop - start
            )
            for start, stop in pairwise([0, *cuts, table.n_rows])
        ]

    def total(self, measure, combine=operator.add):
        self.passes += 1
        return reduce(_sent(combine), (_sent(_sent(measure)(part)) for part in self._parts))


def _sent(thing):
    return pickle.loads(pickle.dumps(thing))
