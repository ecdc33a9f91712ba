"""The two passes over the rows, across the edges of their blocks, against NumPy."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pyroaring import BitMap

from graphclust import read_table
from graphclust.mining import pairs
from graphclust.mining.boxes import box_rows, box_signatures, box_supports, first_boxes, mark_held
from graphclust.mining.rowsets import bitmap_of, value_rows
from graphclust.mining.vertex_sets import VertexSets


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    sizes = {"few": 3, "huge": 5000, "some": 200, "one": 1, "large": 1500}
    columns = {
        name: pd.Categorical.from_codes(random.integers(-1, size, 70_000), range(size))
        for name, size in sizes.items()
    }
    return read_table(pd.DataFrame(columns))


def vertices_of(table):
    return np.where(table.matrix() < 0, -1, table.matrix() + table.offsets[:-1])


@pytest.mark.parametrize("band_counts", [1, 10**9])
@pytest.mark.parametrize("sparse_variables", [0, 50])
def test_pair_counts(table, band_counts, sparse_variables, monkeypatch):
    monkeypatch.setattr(pairs, "_SPARSE_VARIABLES", sparse_variables)
    monkeypatch.setattr(pairs, "_BAND_COUNTS", band_counts)
    ends = np.concatenate([vertices_of(table)[:, pair] for pair in combinations(range(5), 2)])
    expected = pd.DataFrame(ends[ends.min(axis=1) >= 0]).value_counts().to_dict()
    assert dict(sum(pairs.pair_count_bands(table)).todok().items()) == expected


def test_value_rows(table):
    for column, bitmaps in zip(table.features, value_rows(table.features), strict=True):
        expected = pd.Series(column.codes).groupby(column.codes).indices
        assert [list(rows) for rows in bitmaps] == [
            expected[code].tolist() for code in range(len(column.attribute.values))
        ]


@pytest.mark.parametrize(
    "rows",
    [[], [0], [2**32 - 1], range(4096), range(4097), range(1, 200_000), range(7, 2**32, 65_521)],
)
def test_bitmaps_equal_pyroarings_own(rows):
    assert bitmap_of(np.array(rows, dtype=np.uint32)) == BitMap(rows)


@pytest.mark.parametrize("block_words", [1 << 21, 1 << 18])
def test_boxes(table, block_words, monkeypatch):
    monkeypatch.setattr("graphclust.mining.boxes._BLOCK_WORDS", block_words)
    random = np.random.default_rng(1)
    sides = [range(*ends) for ends in zip(table.offsets, table.offsets[1:], strict=False)]
    boxes, holds = [], []
    vertices = vertices_of(table)
    for _ in range(1030):
        spanned = sorted(random.choice(5, size=2, replace=False))
        chosen = [np.unique(random.choice(sides[position], size=2)) for position in spanned]
        boxes.append(tuple(np.concatenate(chosen).tolist()))
        holds.append(np.isin(vertices[:, spanned], boxes[-1]).all(axis=1))
    packed, holds = VertexSets.of(boxes), np.array(holds)

    assert box_supports(table, packed).tolist() == holds.sum(axis=1).tolist()
    row_sets, marks = box_rows(table, packed, mark_held)
    for box, rows, is_held, held in zip(
        boxes, row_sets, packed.split(marks > 0), holds, strict=True
    ):
        assert np.array_equal(rows.to_array(), np.flatnonzero(held))
        assert np.array_equal(is_held, np.isin(box, vertices[held]))
    assert np.array_equal(first_boxes(table, packed), np.where(holds.any(0), holds.argmax(0), -1))
    by_row = np.packbits(np.pad(holds.T, ((0, 0), (0, 58))), axis=1, bitorder="little")
    assert box_signatures(table, packed) == pd.Series(map(bytes, by_row)).value_counts().to_dict()
