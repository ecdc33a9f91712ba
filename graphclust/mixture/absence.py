"""A fitted mixture for rows that lack some of its variables altogether."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from graphclust.arrays import Flags
from graphclust.mixture.model import Mixture


def counted_variables(mixture: Mixture) -> list[int]:
    """The positions of the variables that bear on a row's segment."""
    coding = mixture.coding
    is_used = coding.by_column(np.abs(mixture.parameters).sum(axis=1)) > 0
    is_used[coding.scored] |= is_used[coding.n_discrete :]
    return coding.slots.positions[is_used[: len(coding.slots.positions)]].tolist()


def without(mixture: Mixture, positions: Collection[int]) -> Mixture:
    """The mixture of the other variables. An option that is absent is not an unticked one."""
    coding, slots = mixture.coding, mixture.coding.slots
    is_absent = np.zeros(len(coding.starts) - 1, dtype=bool)
    is_absent[: len(slots.positions)] = np.isin(slots.positions, list(positions))
    is_absent[coding.n_discrete :] = is_absent[coding.scored]
    is_absent[coding.family_columns[coding.families[is_absent[coding.owners[coding.ticks]]]]] = True
    # A row is short only by the columns that it could have had.
    possible = np.unique(coding.owners[coding.known_slots])
    few = coding.short_below and max(coding.short_below * np.mean(~is_absent[possible]), 0.5)
    if coding.slopes.any() and is_absent[coding.n_discrete :][coding.regressed].any():
        mixture = _regressed_anew(mixture, ~is_absent[coding.n_discrete :][coding.regressed])
    parameters = mixture.parameters * ~is_absent[coding.owners][:, None]
    return replace(mixture, coding=replace(mixture.coding, short_below=few), parameters=parameters)


def _regressed_anew(mixture: Mixture, is_kept: Flags) -> Mixture:
    """The numbers that are left have other slopes on each other, as their Gaussian margin does."""
    coding, parameters = mixture.coding, mixture.parameters.copy()
    firsts = coding.n_slots + 3 * coding.regressed
    # The segment of short rows has no parameters, and keeps none.
    is_fitted = parameters[firsts[0] + 2] < 0
    variances = -0.5 / parameters[firsts + 2][:, is_fitted]
    means = parameters[firsts + 1][:, is_fitted] * variances
    # From the old residuals to the kept scores, and on to their own residuals.
    to_scores = np.linalg.inv(np.eye(len(is_kept)) - coding.slopes)[:, is_kept]
    pooled = (to_scores.T * variances.mean(axis=1)) @ to_scores
    factor = np.linalg.cholesky(pooled)
    to_residuals = np.linalg.inv(factor / factor.diagonal()).T
    change = (to_scores @ to_residuals).T
    means, variances = change @ means, change**2 @ variances
    constant = -(means**2 / variances + np.log(2 * np.pi * variances)) / 2
    for step, each in enumerate((constant, means / variances, -0.5 / variances)):
        parameters[np.ix_(firsts[is_kept] + step, is_fitted)] = each
    overall = np.linalg.inv(coding.precision)[np.ix_(is_kept, is_kept)]
    coding = replace(
        coding,
        regressed=coding.regressed[is_kept],
        precision=np.linalg.inv(overall).astype(np.float64),
        slopes=np.eye(len(pooled)) - to_residuals,
    )
    return replace(mixture, coding=coding, parameters=parameters)
