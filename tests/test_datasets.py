import numpy as np
import pandas as pd
import pytest

from graphclust.datasets import (
    make_bibliography,
    make_boxes,
    make_grid_clusters,
    make_projected_clusters,
    make_rings,
)
from graphclust.errors import ParameterError

GENERATORS = [make_boxes, make_grid_clusters, make_projected_clusters, make_bibliography]


@pytest.mark.parametrize("make", GENERATORS)
def test_the_seed_decides_the_table(make):
    (frame, planted), (again, planted_again) = make(300), make(300)
    pd.testing.assert_frame_equal(frame, again)
    assert planted.tolist() == planted_again.tolist()
    assert not frame.equals(make(300, random_state=1)[0])


@pytest.mark.parametrize("make", GENERATORS)
@pytest.mark.parametrize("n_rows", [1, 2, 7, 101])
def test_any_size_has_a_label_a_row(make, n_rows):
    frame, planted = make(n_rows)
    assert len(frame) == len(planted) >= n_rows


def test_boxes_add_rows_inside_their_ranges():
    frame, planted = make_boxes(2_000, 2, boxes=[[(3, 5), (90, 99)]], share=0.5)
    assert np.bincount(planted + 1).tolist() == [2_000, 1_000]
    assert [set(frame[name][planted == 0]) for name in frame] == [{3, 4, 5}, set(range(90, 100))]


def test_grid_clusters_fill_whole_cells_in_their_own_columns_only():
    frame, planted = make_grid_clusters(5_000, 12, n_dimensions=(3, 4), widths=(1, 2))
    assert np.bincount(planted + 1).tolist() == [500, 2_250, 2_250]
    assert [len(names) for names in frame.attrs["dimensions"]] == [3, 4]
    for number, width in enumerate((1, 2)):
        n_cells = (frame[planted == number] // 10).nunique()
        own = frame.attrs["dimensions"][number]
        assert n_cells.to_dict() == {name: width if name in own else 10 for name in frame}


def test_projected_clusters_are_narrow_in_their_columns_and_share_half_of_them():
    frame, planted = make_projected_clusters(10_000, n_dimensions=(2, 2, 3, 6, 7))
    dimensions = frame.attrs["dimensions"]
    assert [len(names) for names in dimensions] == [2, 2, 3, 6, 7]
    assert (planted == -1).sum() == 500
    for number, names in enumerate(dimensions):
        spread = frame[planted == number].std()
        assert spread[names].between(1.8, 4.3).all()
        assert (spread.drop(names) > 26).all()
        assert not number or len({*names} & {*dimensions[number - 1]}) >= len(names) // 2


def test_the_bibliography_is_large_and_long_tailed_with_tight_groups():
    frame, planted = make_bibliography()
    assert frame.nunique().tolist() == pytest.approx([19_000, 19_000, 400, 40], rel=0.05)
    for name in frame:
        counts = frame[name].value_counts()
        assert counts.max() > 4 * counts.median()
    assert frame[planted == 3].nunique().tolist() == [12, 12, 1, 2]


@pytest.mark.parametrize(
    ("make", "arguments", "message"),
    [
        *((make, {"n_rows": 0}, "n_rows") for make in GENERATORS),
        *((make, {"random_state": -1}, "random_state") for make in GENERATORS),
        (make_boxes, {"n_values": 5}, "at least 20 values"),
        (make_boxes, {"share": -1}, "share"),
        (make_boxes, {"boxes": [[(0, 1)]]}, "a range for each"),
        (make_boxes, {"n_attributes": 1, "boxes": [[(5, 1)]]}, "a range for each"),
        (make_grid_clusters, {"n_attributes": 6}, "at least 7 attributes"),
        (make_grid_clusters, {"widths": (1,)}, "widths"),
        (make_grid_clusters, {"widths": 2}, "widths"),
        (make_grid_clusters, {"widths": (1, 10)}, "widths"),
        (make_projected_clusters, {"n_dimensions": 7}, "n_dimensions"),
        (make_projected_clusters, {"n_dimensions": (2, 0)}, "n_dimensions"),
        (make_projected_clusters, {"noise": 1.5}, "noise"),
        (make_bibliography, {"n_groups": 100}, "n_groups"),
    ],
)
def test_bad_arguments_are_named(make, arguments, message):
    with pytest.raises(ParameterError, match=message):
        make(**arguments)


def test_rings_are_planted_among_households():
    links, planted = make_rings(3000, n_rings=4, sizes=(50, 50), density=0.7)
    assert links["client"].nunique() == 3000 and not links.duplicated().any()
    assert (links["thing"].str.partition("-")[0] == links["kind"]).all()
    users = links["thing"].value_counts()
    assert users.max() > 1000  # a hub
    for ring in range(4):
        own = links[planted == ring]
        assert own["client"].nunique() == 50
        counts = own["thing"].value_counts()
        pool = counts[(counts > 5) & (counts == users[counts.index])]
        assert len(pool) == 8 and pool.mean() == pytest.approx(35, abs=4)
    assert links.equals(make_rings(3000, n_rings=4, sizes=(50, 50), density=0.7)[0])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [({"n_rows": 30}, "rings need"), ({"sizes": (5, 3)}, "sizes"), ({"density": 0}, "density")],
)
def test_rings_that_cannot_be_made(arguments, words):
    with pytest.raises(ParameterError, match=words):
        make_rings(**arguments)
