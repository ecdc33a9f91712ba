"""What the estimators share: scikit-learn's conventions around two methods of their own."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from graphclust import metrics
from graphclust.algorithms.constraints import Constraint
from graphclust.compiled import timed
from graphclust.errors import InputError, ParameterError
from graphclust.result import UNCLUSTERED, Cluster, Clustering, Findings
from graphclust.table.encoded import MISSING, EncodedTable, Table
from graphclust.table.reading import read_like, read_table


class Clusterer(ClusterMixin, BaseEstimator, ABC):
    """The base of every estimator.

    A subclass stores its arguments, declares `constraints`, and writes `_cluster` and `_label`.
    All that it learns is in ``result_``, so a stored run can label new rows without a pickle.
    """

    constraints: ClassVar[dict[str, Constraint]]
    # The kind of table it is made for, which decides whether `compare` picks it.
    made_for: ClassVar[str] = "categorical"
    # Whether `_cluster` reaches the rows only through `Table.total`, and so runs on Dask.
    distributes: ClassVar[bool] = False

    result_: Clustering

    @abstractmethod
    def _cluster(self, table: Any) -> Findings:
        """Cluster an `EncodedTable` or, if the estimator `distributes`, any `Table`."""

    @abstractmethod
    def _label(self, table: EncodedTable) -> NDArray[np.integer]:
        """Label rows that have the fitted attributes, from the parameters and ``result_`` alone."""

    @classmethod
    def from_result(cls, result: Clustering) -> Self:
        """The fitted estimator that gave a result."""
        estimator = cls(**result.params)
        estimator.result_ = result
        return estimator

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the clusters in a DataFrame or 2-D array. ``y`` is ignored."""
        self.check_params()
        table = X if isinstance(X, Table) else read_table(X)
        if not table.attributes:
            raise InputError("No column is left to cluster. Name one with --categorical.")
        findings, seconds = timed(lambda: self._cluster(table))
        self.result_ = Clustering(
            **vars(findings),
            algorithm=type(self).__name__.lower(),
            params={name: _plain(value) for name, value in self.get_params().items()},
            n_rows=table.n_rows,
            seconds=seconds,
            attributes=table.attributes,
            options=table.options,
        )
        return self

    def predict(self, X: Any) -> NDArray[np.int64]:
        """Label new rows. Columns match by name, and a row with no known value gets -1."""
        return self._predict(self._encode(X))

    def score(self, X: Any, y: Any = None) -> float:
        """Bits a row that the clusters save on ``X``: higher is better."""
        table = self._encode(X)
        return metrics.bits_saved(metrics.tally(table, self._predict(table), len(self.clusters_)))

    def summary(self) -> pd.DataFrame:
        """One row a cluster."""
        return self._fitted.summary()

    def check_params(self) -> None:
        """Raise `ParameterError` for the first parameter that breaks its constraint."""
        for name, value in self.get_params().items():
            constraint = self.constraints[name]
            if not constraint.accepts(value):
                raise ParameterError(f"{name} must be {constraint.words}, not {value!r}.")

    @property
    def clusters_(self) -> list[Cluster]:
        return list(self._fitted.clusters)

    @property
    def labels_(self) -> NDArray[np.int64]:
        return self._fitted.labels

    @property
    def _fitted(self) -> Clustering:
        check_is_fitted(self, "result_")
        return self.result_

    def _encode(self, X: Any) -> EncodedTable:
        if isinstance(X, EncodedTable) and X.attributes == self._fitted.attributes:
            return X
        return read_like(X, self._fitted.attributes, self._fitted.options)

    def _predict(self, table: EncodedTable) -> NDArray[np.int64]:
        known = np.zeros(table.n_rows, dtype=bool)
        for column in table.clustered:
            known |= column.codes != MISSING
            if column.numbers is not None:
                known |= ~np.isnan(column.numbers)
        if not (self.result_.clusters and known.any()):
            return np.full(table.n_rows, UNCLUSTERED, dtype=np.int64)
        return np.where(known, self._label(table), UNCLUSTERED).astype(np.int64)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags


def _plain(value: Any) -> Any:
    """A parameter as JSON can hold it: a grid search passes NumPy's scalars."""
    return value.item() if isinstance(value, np.generic) else value
