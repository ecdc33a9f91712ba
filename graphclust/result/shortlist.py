"""The few questions that best reproduce a clustering: forward selection for a naive Bayes rule.

Each step adds the question that most raises the likelihood of the rows' own clusters. The agreement
is cross-validated, and each fold makes its own selection, so choosing well by luck earns nothing.
"""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphclust.arrays import Floats, Ints
from graphclust.errors import LimitError, ParameterError
from graphclust.result.groups import Groups
from graphclust.table.columns import MISSING, Column
from graphclust.threads import in_threads

FOLDS = 5
MAX_CLUSTERS = 100
# The sample has at most this many rows.
_MOST_ROWS = 20_000
# It also bounds rows × clusters × candidates, as long as that leaves _LEAST_ROWS.
_MOST_CELLS = 20_000_000
_LEAST_ROWS = 2000
# Of more questions than this, only those that do best alone are candidates.
_MOST_CANDIDATES = 200
_RANGES = 10
# A cluster's frequencies are smoothed towards the table's, by a prior worth this many rows.
_PRIOR_ROWS = 3

# Clusters × rows: the log-likelihood of each row's answer to one question.
LogLikelihoods = NDArray[np.float32]


def shortlist(
    groups: Groups, labels: NDArray[np.integer], names: Collection[str], n_questions: int
) -> pd.DataFrame:
    """A row a step: the ``column`` that it adds, and the share of rows then put in their cluster.

    ``labels`` are for the whole table, and ``names`` are the columns to choose from.
    """
    if len(groups.members) > MAX_CLUSTERS:
        raise LimitError(f"A shortlist is for a run of at most {MAX_CLUSTERS} clusters.")
    columns = sorted(
        (each for each in groups.table.columns if each.attribute.name in names),
        key=lambda each: each.attribute.name,
    )
    cells_a_row = (len(groups.members) + 1) * min(len(columns), _MOST_CANDIDATES)
    size = np.clip(_MOST_CELLS // cells_a_row, _LEAST_ROWS, _MOST_ROWS)
    rows = groups.base if groups.weights is None else groups.base[groups.weights[groups.base] > 0]
    rows = np.random.default_rng(0).permutation(np.sort(rows))[:size]
    classes = np.unique(labels[rows], return_inverse=True)[1]
    if not classes.any() or len(rows) < FOLDS:
        raise ParameterError("A shortlist needs a run with two clusters or more, and a few rows.")
    weights = np.ones(len(rows)) if groups.weights is None else groups.weights[rows]
    weights = weights / weights.mean()
    folds = np.arange(len(rows)) % FOLDS

    def select(fold: int) -> list[tuple[str, Floats]]:
        trained = _Rule(rows, classes, weights * (folds != fold))
        return list(trained.steps(columns, n_questions))

    chosen, *tested = in_threads(select, range(-1, FOLDS))
    right = sum(
        (np.array([is_right for _, is_right in steps]) @ (weights * (folds == fold)))
        for fold, steps in enumerate(tested)
    )
    return pd.DataFrame(
        {"column": [name for name, _ in chosen], "agreement": right / weights.sum()}
    )


class _Rule:
    """Naive Bayes, learnt from the rows that have weight and applied to all."""

    def __init__(self, rows: Ints, classes: Ints, weights: Floats) -> None:
        self.rows, self.classes, self.weights = rows, classes, weights
        self.sizes = np.bincount(classes, weights)

    def steps(self, columns: list[Column], count: int) -> Iterator[tuple[str, Floats]]:
        """Each question in turn, with whether each row is then placed rightly."""
        scores = np.log(self.sizes + 0.5).astype(np.float32)[:, None]
        if len(columns) > max(_MOST_CANDIDATES, count):
            columns = sorted(
                columns, key=lambda each: -self._fit(scores + self._log_likelihoods(each))
            )
        left = {
            each.attribute.name: self._log_likelihoods(each)
            for each in columns[: max(_MOST_CANDIDATES, count)]
        }
        for _ in range(min(count, len(left))):
            best = max(left, key=lambda name: self._fit(scores + left[name]))
            scores = scores + left.pop(best)
            yield best, (scores.argmax(axis=0) == self.classes).astype(np.float64)

    def _fit(self, scores: LogLikelihoods) -> float:
        """The log-likelihood of the rows' own clusters."""
        scores = scores - scores.max(axis=0)
        own = scores[self.classes, np.arange(len(self.classes))]
        return float(self.weights @ (own - np.log(np.exp(scores).sum(axis=0))))

    def _log_likelihoods(self, column: Column) -> LogLikelihoods:
        total = np.zeros((len(self.sizes), len(self.rows)), dtype=np.float32)
        for variable in column.variables():
            codes = variable.codes_in(self.rows).astype(np.intp)
            if variable.attribute.is_set:
                codes -= MISSING
            elif variable.attribute.ranges and variable.numbers is not None:
                ranks = pd.Series(variable.numbers[self.rows]).rank(pct=True)
                codes = np.ceil(ranks * _RANGES).fillna(MISSING).to_numpy(np.intp)
            total += self._of_codes(codes)
        return total

    def _of_codes(self, codes: Ints) -> Floats:
        is_known = codes != MISSING
        codes = np.unique(codes, return_inverse=True)[1]
        width, weights = codes.max() + 1, self.weights * is_known
        counts = np.bincount(self.classes * width + codes, weights, len(self.sizes) * width)
        counts = counts.reshape(-1, width)
        prior = counts.sum(axis=0) + 0.5
        # A row is left out of its own count, or a column of rare values would seem to tell all.
        own = (self.classes == np.arange(len(self.sizes))[:, None]) * weights
        smoothed = (
            np.maximum(counts[:, codes] - own, 0) + _PRIOR_ROWS * (prior / prior.sum())[codes]
        )
        return np.log(smoothed / (counts.sum(axis=1)[:, None] - own + _PRIOR_ROWS)) * is_known
