from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import dirichlet_multinomial, multinomial

from graphclust import read_table
from graphclust.mixture.coding import Coding
from graphclust.mixture.em import THOROUGH, run_em
from graphclust.mixture.emissions.nominal import CONCENTRATIONS
from graphclust.mixture.rows import Rows
from graphclust.mixture.sampling import draw_sample
from tests.mixture.tables import InParts, planted


def rows_of(frame):
    """The rows, and their one-hot matrix."""
    table = read_table(frame)
    coding = Coding.of(table)
    cells, _ = coding.cells(table, slice(None))
    return Rows(coding, cells, np.ones(len(cells))), np.eye(len(coding.overall))[cells].sum(axis=1)


def log_chance(counts, prior):
    """Of one sequence with these counts."""
    n, even = counts.sum(), np.full(len(counts), 1 / len(counts))
    orders = multinomial.logpmf(counts, n, even) + n * np.log(len(counts))
    return dirichlet_multinomial.logpmf(counts, prior, n) - orders if n else 0.0


def test_sparse_products_and_memberships_equal_the_dense_ones():
    frame, classes = planted([60, 40], n_columns=5, signal=0.4)
    rows, one_hot = rows_of(frame.mask(np.random.default_rng(0).random(frame.shape) < 0.2))
    counts = rows.counts_by_label(classes)
    assert counts == pytest.approx(one_hot.T @ np.eye(2)[classes])

    mixture = run_em(rows, counts).mixture
    scores = one_hot @ mixture.log_probabilities + mixture.log_shares
    responsibilities, likelihood = mixture.responsibilities(rows)
    assert responsibilities == pytest.approx(softmax(scores, axis=1), abs=1e-6)
    assert likelihood == pytest.approx(logsumexp(scores, axis=1).sum())


def test_evidence_is_a_close_lower_bound_on_the_sum_over_all_partitions():
    rows, one_hot = rows_of(pd.DataFrame([list("aaa")] * 3 + [list("bbb")] * 2 + [list("abb")]))
    coding, joints = rows.coding, []
    for labels in product([0, 1], repeat=len(rows)):
        members = np.eye(2)[list(labels)]
        joint = log_chance(members.sum(axis=0), np.ones(2))
        for column in range(3):
            slots = (coding.owners == column) & coding.is_answer
            groups, shares = members.T @ one_hot[:, slots], coding.overall[slots]
            options = [sum(log_chance(g, each * shares) for g in groups) for each in CONCENTRATIONS]
            joint += logsumexp(options) - np.log(len(CONCENTRATIONS))
        joints.append(joint)

    fit = run_em(rows, rows.counts_by_label(np.repeat([0, 1], 3)))
    fit = run_em(rows, fit.counts, fit.concentrations, THOROUGH)
    assert logsumexp(joints) - 3 < fit.elbo < logsumexp(joints)


def test_an_idle_column_gets_a_stronger_prior_than_a_telling_one():
    frame, classes = planted([500, 500], n_columns=4, n_values=20)
    rows, _ = rows_of(frame.assign(idle=np.random.default_rng(1).integers(20, size=1000)))
    concentrations = run_em(rows, rows.counts_by_label(classes)).concentrations
    assert rows.coding.columns[concentrations >= 512].tolist() == [4]


def test_a_sample_keeps_the_share_of_a_row_with_many_copies():
    frame, _ = planted([20_000], n_columns=8, n_values=10, signal=0)
    frame[:6000] = 0
    table = read_table(frame)
    coding = Coding.of(table)
    sample = draw_sample(table, coding, 2000)
    assert len(sample) == 2000
    assert sample.weights.max() / sample.total == pytest.approx(0.3, abs=0.02)
    in_parts = draw_sample(InParts(table, [0, 7, 3000, 15_000]), coding, 2000)
    assert np.array_equal(in_parts.weights, sample.weights)
