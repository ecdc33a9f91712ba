"""Small tables, and strict comparisons of what went into a store with what came out."""

from dataclasses import fields

import numpy as np
import pandas as pd

from graphclust.result import Run
from graphclust.table.rows import Table


def pets(copies=1):
    """Two overlapping kinds of cat, some dogs, and a row that is mostly blank."""
    rows = [
        *[("cat", "flat", "fish", "yes")] * 6,
        *[("cat", "flat", "1", "yes")] * 4,
        *[("dog", "farm", "007", "no")] * 7,
        ("bird", None, None, "no"),
    ]
    frame = pd.DataFrame(rows * copies, columns=["animal", "home", "food", "indoor"])
    return frame.assign(tag=[f"{row:03}" for row in range(len(frame))])


PET_OPTIONS = {"label": "indoor", "id": "tag"}


class Elsewhere(Table):
    """A table that lends its rows only for sums, as one on a Dask cluster does."""

    def __init__(self, table):
        super().__init__(table.schema, table.n_rows, table.options)
        self._table = table

    def total(self, measure, combine=None):
        return measure(self._table)

    def mapped(self, change):
        raise NotImplementedError


def graph_size(workspace):
    """How many nodes and relationships there are."""
    patterns = ("(:GraphClust)", "(:GraphClust)-[]->(:GraphClust)")
    return [workspace.query(f"MATCH {each} RETURN count(*) AS n").n[0] for each in patterns]


def assert_same_arrays(found, expected):
    assert found.keys() == expected.keys()
    for name in expected:
        np.testing.assert_array_equal(found[name], expected[name], strict=True)


def assert_same_table(found, expected):
    assert (found.n_rows, found.options) == (expected.n_rows, expected.options)
    assert list(map(vars, found.schema)) == list(map(vars, expected.schema))
    for ours, theirs in zip(found.columns, expected.columns, strict=True):
        np.testing.assert_array_equal(ours.codes, theirs.codes, strict=True)
        np.testing.assert_array_equal(ours.numbers, theirs.numbers, strict=True)
        assert cells(ours) == cells(theirs)
        assert ours.combinations == theirs.combinations


def cells(column):
    return None if column.cells is None else repr(column.cells.to_pylist())


def assert_same_run(found, expected):
    for name in {field.name for field in fields(Run)} - {"links", "model"}:
        assert getattr(found, name) == getattr(expected, name), name
    assert_same_arrays(found.model, expected.model)
    assert (found.links is None) == (expected.links is None)
    if expected.links is not None:
        assert_same_arrays(vars(found.links), vars(expected.links))
