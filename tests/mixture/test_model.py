from itertools import product

import numpy as np
import pandas as pd
import pytest
from benchmarks import planted as invented
from scipy import integrate, optimize, stats
from scipy.special import logsumexp, softmax

from graphclust import read_table
from graphclust.mixture import slopes
from graphclust.mixture.em import THOROUGH, run_em
from graphclust.mixture.emissions import Emissions
from graphclust.mixture.emissions.base import Priors
from graphclust.mixture.emissions.nominal import CONCENTRATIONS, Nominal
from graphclust.mixture.emissions.numeric import STRENGTHS, Numeric
from graphclust.mixture.emissions.ordinal import VARIANCES, Ordinal
from graphclust.mixture.emissions.sets import Sets
from graphclust.mixture.sampling import Sample
from graphclust.mixture.slots import GRAIN, Slots
from tests.mixture.tables import InParts, design_of, planted


def fitted(frame, classes):
    design, rows = design_of(frame)
    counts = rows.counts_by_label(classes)
    return run_em(
        rows,
        Emissions(rows.coding, design.with_repeats_counted().spec, counts.sum(1)),
        counts,
    )


def log_chance(counts, prior):
    """Of one sequence with these counts."""
    n, even = counts.sum(), np.full(len(counts), 1 / len(counts))
    orders = stats.multinomial.logpmf(counts, n, even) + n * np.log(len(counts))
    return stats.dirichlet_multinomial.logpmf(counts, prior, n) - orders if n else 0.0


def test_products_and_responsibilities_equal_the_dense_ones():
    frame, classes = invented.spending(np.random.default_rng(0), 100, 2)
    fit, table = fitted(frame, classes), read_table(frame)
    coding, mixture = fit.rows.coding, fit.mixture
    chunk = coding.slots.read(table, slice(None))
    cells, scores = coding.cells(chunk).copy(), coding.scores_of(chunk)
    cells[:, coding.scored] = mixture.modes[coding.scored]
    known, first = ~np.isnan(scores), np.nan_to_num(scores)
    moments = np.stack([known, first, (first**2 + coding.floors) * known], axis=2).reshape(100, -1)
    dense = np.hstack(
        [np.eye(coding.n_slots)[cells].sum(axis=1), (moments / GRAIN).round() * GRAIN]
    )
    assert fit.rows.counts_by_label(classes) == pytest.approx(dense.T @ np.eye(2)[classes])

    scores = dense @ mixture.parameters + mixture.log_shares
    responsibilities, likelihoods = mixture.responsibilities(fit.rows)
    assert responsibilities == pytest.approx(softmax(scores, axis=1), abs=1e-6)
    assert likelihoods == pytest.approx(logsumexp(scores, axis=1))


def test_evidence_is_a_close_lower_bound_on_the_sum_over_all_partitions():
    frame = pd.DataFrame([list("aaa")] * 3 + [list("bbb")] * 2 + [list("abb")])
    joints = []
    for labels in product([0, 1], repeat=len(frame)):
        members = np.eye(2)[list(labels)]
        joint = log_chance(members.sum(axis=0), np.full(2, 4))
        for column in frame:
            one_hot = pd.get_dummies(frame[column]).to_numpy(float)
            groups, shares = members.T @ one_hot, one_hot.mean(axis=0)
            options = [sum(log_chance(g, each * shares) for g in groups) for each in CONCENTRATIONS]
            joint += logsumexp(options) - np.log(len(CONCENTRATIONS))
        joints.append(joint)
    fit = fitted(frame, np.repeat([0, 1], 3))
    assert logsumexp(joints) - 3 < fit.resume(fit.counts, THOROUGH).elbo < logsumexp(joints)


def test_an_idle_column_gets_a_stronger_prior_than_a_telling_one():
    frame, classes = planted([500, 500], n_columns=4, n_values=20)
    frame = frame.assign(idle=np.random.default_rng(1).integers(20, size=1000)).map("v{}".format)
    fit = fitted(frame, classes)
    is_tight = CONCENTRATIONS[fit.priors[0].choices] >= 512
    assert fit.rows.coding.slots.positions[is_tight].tolist() == [4]


def test_a_tilt_is_the_posterior_mode_and_its_evidence_the_integral():
    counts, totals = np.array([3.0, 8, 20, 30, 14]), np.array([40.0, 60, 90, 70, 30])
    nominal = Nominal(np.arange(5), np.array([5]), np.ones(1), totals)
    ordinal, base = Ordinal(nominal, np.ones(5, bool)), np.log(nominal.overall)
    option, prior = len(CONCENTRATIONS) + 2, stats.multivariate_normal(cov=np.diag(VARIANCES[2]))

    def logs(tilts):
        logits = base + tilts @ ordinal.features.T
        return logits - logsumexp(logits, axis=-1, keepdims=True)

    def joint(tilts):
        return logs(tilts) @ counts + prior.logpdf(tilts)

    mode = optimize.minimize(lambda tilt: -joint(tilt), np.zeros(2)).x
    found, _ = ordinal.estimate(counts[:, None], Priors(np.array([option]), base))
    assert found[:, 0] == pytest.approx(logs(mode), abs=0.02)
    grid = mode + np.array(list(product(np.linspace(-1, 1, 101), repeat=2)))
    marginal = ordinal.log_marginals(counts[:, None], np.array([[option]]), base)
    assert marginal.item() == pytest.approx(logsumexp(joint(grid)) + 2 * np.log(0.02), abs=0.02)


def test_the_evidence_of_numbers_is_the_integral():
    scores, (kappa, nu), centre, pooled = np.array([0.3, 1.1, 0.7, 1.9]), STRENGTHS[6], 0.2, 0.8
    counts = np.array([[len(scores)], [scores.sum()], [scores @ scores]])

    def given(variance):
        spread = variance * (np.eye(len(scores)) + 1 / kappa)
        likelihood = stats.multivariate_normal.pdf(scores - centre, cov=spread)
        return likelihood * stats.invgamma.pdf(variance, nu / 2, scale=nu * pooled / 2)

    shared = np.array([[centre], [pooled]])
    found = Numeric(np.arange(3), np.ones(1)).log_marginals(counts, np.array([[6]]), shared)
    assert found.item() == pytest.approx(np.log(integrate.quad(given, 0, np.inf)[0]))


def test_a_sets_chances_add_up_and_give_back_its_rates():
    counts = np.array([[5000.0], [3000], [6000], [10_000]])
    sets = Sets(np.arange(4), np.zeros(3, int), np.ones(3), counts[:, 0])
    parameters, _ = sets.estimate(counts, sets.start(counts))
    patterns = np.array([[*ticks, 1] for ticks in product([0, 1], repeat=3) if any(ticks)])
    chances = np.exp(patterns @ parameters[:, 0])
    assert chances @ patterns == pytest.approx([0.5, 0.3, 0.6, 1], abs=1e-3)


def test_slopes_are_those_of_least_squares_on_the_columns_that_matter():
    scores = np.random.default_rng(0).normal(size=(2000, 4))
    scores[:, 3] += 0.8 * scores[:, 0] - 0.5 * scores[:, 2]
    scores -= scores.mean(axis=0)
    found = slopes.fit_slopes(slopes.covariance(scores, np.ones((2000, 1)), np.zeros(4)), 2000)
    assert np.argwhere(found).tolist() == [[0, 3], [2, 3]]
    assert found[[0, 2], 3] == pytest.approx(np.linalg.lstsq(scores[:, [0, 2]], scores[:, 3])[0])


def test_a_sample_keeps_the_share_of_a_row_with_many_copies():
    frame, _ = planted([20_000], n_columns=8, n_values=10, signal=0)
    frame[:6000] = 0
    table = read_table(frame)
    slots = Slots.of(table.variables)
    weights = Sample(table, slots, 2000).chunk(2000).weights
    assert len(weights) == 2000
    assert weights.max() / weights.sum() == pytest.approx(0.3, abs=0.02)
    in_parts = Sample(InParts(table, [0, 7, 3000, 15_000]), slots, 2000)
    assert np.array_equal(in_parts.chunk(2000).weights, weights)
