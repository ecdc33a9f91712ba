from math import copysign, prod

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import eigh

from graphclust.algorithms.baselines.stirr import STIRR
from graphclust.datasets import make_boxes
from graphclust.errors import ParameterError
from graphclust.explain import by_content
from tests.algorithms.categorical import by_class, noisy_groups, partition


def cubic(weights):
    total = sum(weight**3 for weight in weights)
    return copysign(abs(total) ** (1 / 3), total)


COMBINERS = {"sum": sum, "product": prod, "power": cubic, "max": lambda w: max(w, key=abs)}


def slow_round(frame, basins, combine):
    """One update of every attribute in turn, row by row, made orthonormal by QR."""
    weights = {vertex: np.array(each) for vertex, each in basins.iterrows()}
    blank = np.zeros(basins.shape[1])
    for name in frame:
        sums = {(name, value): blank.copy() for value in basins.loc[name].index}
        for row in frame.dropna(subset=name).to_dict("records"):
            others = np.array([weights.get(item, blank) for item in row.items() if item[0] != name])
            sums[name, row[name]] += [combine(each) for each in others.T]
        q, r = np.linalg.qr(np.array(list(sums.values())))
        weights.update(zip(sums, q * np.sign(np.diag(r)), strict=True))
    return np.array(list(weights.values()))


@pytest.mark.parametrize("combiner", COMBINERS)
@pytest.mark.parametrize("seed", range(3))
def test_a_round_equals_the_definition(combiner, seed):
    frame, _ = noisy_groups(seed, 80, 3 + 2 * seed, noise=0.6, blank=0.05)
    one, two = (STIRR(3, combiner=combiner, max_iter=n).fit(frame) for n in (1, 2))
    turns = by_content(one.result_.outline.variables)
    expected = slow_round(frame.iloc[:, turns], one.basins_, COMBINERS[combiner])
    assert two.basins_.to_numpy() == pytest.approx(expected, abs=1e-8)
    assert not two.result_.statistics["converged"]
    assert "max_iter" in two.result_.remark


def test_two_columns_give_the_singular_vectors_of_their_counts():
    frame, _ = noisy_groups(2, 500, 2, n_values=6, noise=0.4)
    left, _, right = np.linalg.svd(pd.crosstab(frame.c0, frame.c1))
    model = STIRR(3).fit(frame)
    assert model.result_.statistics["converged"]
    expected = np.concatenate([left[:, :3], right.T[:, :3]])
    assert abs(model.basins_.to_numpy()) == pytest.approx(abs(expected), abs=1e-4)


def test_rows_are_grouped_by_the_signs_of_their_weights():
    frame, _ = noisy_groups(0, noise=0.6, blank=0.1)
    model = STIRR(4).fit(frame)
    rows = [model.basins_.loc[list(row.dropna().items())].sum() for _, row in frame.iterrows()]
    assert partition(model.labels_) == partition([str(list(row[1:] > 0)) for row in rows])


def test_two_planted_boxes():
    frame, planted = make_boxes(200_000, 2)
    model = STIRR().fit(frame)
    block = np.minimum(model.basins_.index.get_level_values("value").astype(int) // 10, 2)
    principal, second = model.basins_.to_numpy().T
    sign = np.sign(second[block == 0][0])
    assert principal == pytest.approx(np.array([0.15, 0.15, 0.08])[block], abs=0.012)
    assert sign * second == pytest.approx(np.array([0.22, -0.22, 0])[block], abs=0.05)
    assert (sign * model.projections_[1]).tolist() == np.array([1, -1, 0])[block].tolist()
    assert partition(model.labels_[planted >= 0]) == partition(planted[planted >= 0])


@pytest.mark.parametrize("seed", range(3))
def test_votes(labelled, seed):
    frame, party = labelled("votes")
    assert by_class(STIRR(random_state=seed).fit(frame), party) == [(218, 9), (49, 159)]


def test_a_basin_with_no_room_stays_at_zero():
    basins = STIRR(3).fit(noisy_groups(0, n_values=2)[0]).basins_
    assert basins[1].all()
    assert not basins[2].any()


def test_one_column_is_not_split():
    result = STIRR().fit([["a"], ["b"]] * 5).result_
    assert len(result.clusters) == 1
    assert "two columns" in result.remark


def test_an_even_power_is_refused():
    with pytest.raises(ParameterError, match="power must be an odd"):
        STIRR(combiner="power", power=2).fit([["a", "b"]])


@pytest.mark.parametrize("seed", range(5))
def test_zhangs_basins_are_scipys_leading_eigenvectors(seed):
    frame = pd.DataFrame(np.random.default_rng(seed).choice(list("abcdefg"), (300, 5)))
    model = STIRR(4, method="zhang").fit(frame)
    held = pd.get_dummies(frame).to_numpy(float)
    vectors = eigh(held.T @ held)[1][:, :-5:-1]
    assert model.result_.statistics["converged"]
    assert np.abs(model.basins_.to_numpy().T @ vectors) == pytest.approx(np.eye(4), abs=1e-5)


def test_zhangs_method_converges_where_the_original_does_not():
    frame = pd.DataFrame(np.random.default_rng(0).integers(15, size=(3000, 6)))
    assert "try method='zhang'" in STIRR(3).fit(frame).result_.remark
    assert STIRR(3, method="zhang").fit(frame).result_.statistics["converged"]


@pytest.mark.parametrize("seed", range(4))
def test_zhangs_method_parts_planted_groups_in_any_order(seed):
    random = np.random.default_rng(seed)
    planted, noise = random.integers(2, size=1000), random.integers(4, size=(1000, 12))
    frame = pd.DataFrame(np.where(random.random(noise.shape) < 0.7, planted[:, None], noise))
    labels = STIRR(method="zhang").fit_predict(frame)
    assert abs(np.mean(labels == planted) - 0.5) > 0.49
    assert np.array_equal(STIRR(method="zhang").fit_predict(frame.iloc[::-1, ::-1]), labels[::-1])
