"""What the estimators share: scikit-learn's conventions around two methods of their own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Never, Self, Unpack, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphclust.algorithms import registry
from graphclust.algorithms.constraints import Constraint
from graphclust.algorithms.conventions import Estimator
from graphclust.compiled import timed
from graphclust.errors import InputError, ParameterError
from graphclust.messages import Message, in_estimator
from graphclust.reading.names import are_positional
from graphclust.reading.new_rows import Expectations, read_like
from graphclust.reading.outcomes import check_outcome, with_y
from graphclust.reading.weighting import with_weights
from graphclust.result import (
    UNCLUSTERED,
    Cluster,
    Clustering,
    Findings,
    Presentation,
    metrics,
    typicality,
)
from graphclust.result.groups import Groups
from graphclust.result.outcomes import overall_outcome, with_outcomes
from graphclust.result.profile import profile, questions
from graphclust.result.restating import restatement
from graphclust.scoring import Plain
from graphclust.sources import read_table, source_of
from graphclust.sources.codebooks import read_codebook
from graphclust.table.large_sets import (
    MANY_OPTIONS,
    cuts_in_words,
    cuts_of,
    with_common_options,
    with_cuts,
)
from graphclust.table.options import NewRowKeywords, NewRowOptions, ReadOptions
from graphclust.table.rows import EncodedTable, Table

if TYPE_CHECKING:
    import igraph
    import networkx
    from plotly.graph_objects import Figure

_STRICTLY = NewRowOptions()
# A score says how strange rows are, so it refuses none.
AS_THEY_ARE = NewRowOptions(accept="*")


class Clusterer(Estimator, ABC):
    """The base of every estimator.

    A subclass stores its arguments, and writes `_cluster` and `_label`. All that it learns is in
    ``result_``, so a stored run can label new rows without a pickle. The other names that start
    with _ are for subclasses and for the rest of this package.

    Attributes
    ----------
    constraints : what each parameter accepts.
    presentation : what its clusters are, and how they are shown.
    """

    constraints: ClassVar[dict[str, Constraint]] = {}
    presentation: ClassVar[Presentation] = Presentation()
    # The kind of table it is made for, which decides whether `compare` picks it.
    _made_for: ClassVar[Literal["categorical", "numeric", "links"]] = "categorical"
    # Whether `_cluster` reaches the rows only through `Table.total`, and so runs on Dask.
    _distributes: ClassVar[bool] = False
    # Whether it finds ``n_clusters`` itself. `compare` passes that count on, and refits keep it.
    _chooses_count: ClassVar[bool] = False
    # How many rows its search looks at, if that is a sample. Refits need draw no more.
    _searched_rows: ClassVar[int | None] = None
    _takes_weights: ClassVar[bool] = False
    # Whether columns that name things, such as hosts or authors, are among its features.
    _takes_keys: ClassVar[bool] = False
    # How many options of a very large set it can make variables of. None if it needs no variables.
    _most_options: ClassVar[int | None] = MANY_OPTIONS
    # Whether it searches by the table's outcome, which `fit` then takes as ``y``.
    _needs_outcome: ClassVar[bool] = False

    result_: Clustering
    _dask_labels: Any = None
    # For `_cluster`: options that fewer rows hold may have been cut from a large set.
    _least_support = 0

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        registry.defined.append(cls)

    @abstractmethod
    def _cluster(self, table: Any) -> Findings:
        """Cluster an `EncodedTable` or, if the estimator `_distributes`, any `Table`."""

    @abstractmethod
    def _label(self, table: EncodedTable) -> NDArray[np.integer]:
        """Label rows that have the fitted attributes, from the parameters and ``result_`` alone."""

    @classmethod
    def _from_params(cls, params: Mapping[str, Any]) -> Self:
        """An estimator from parameters that a person typed, each checked."""
        estimator = cls().set_params(**params)
        for name, constraint in cls.constraints.items():
            # The command line cannot tell the word from None.
            if getattr(estimator, name) is None and constraint.accepts("none"):
                setattr(estimator, name, "none")
        estimator._check_params()
        return estimator

    @classmethod
    def _from_result(cls, result: Clustering) -> Self:
        """The fitted estimator that gave a result."""
        estimator = cls(**{n: result.params[n] for n in cls._defaults().keys() & result.params})
        vars(estimator).update(result.params, result_=result)
        return estimator

    def fit(self, X: Any, y: Any = None, **unsupported: Never) -> Self:
        """Find the clusters in a DataFrame, a 2-D array or a Dask DataFrame. ``y`` is ignored.

        To say how columns are read, pass ``read_table(X, ReadOptions(...))`` as ``X``.
        """
        return self._fit(X, y, **unsupported)

    def fit_predict(self, X: Any, y: Any = None, **unsupported: Never) -> Any:
        """`fit`, and then ``labels_``."""
        return self.fit(X, y, **unsupported).labels_

    def _fit(
        self, X: Any, y: Any, sample_weight: Any = None, weight_kind: str | None = None
    ) -> Self:
        self._check_params()
        with in_estimator(_how_to_give_options(X)):
            table = self._read(X, sample_weight if isinstance(sample_weight, str) else None)
            if sample_weight is None and not table.weight_kind:
                sample_weight = table.options.weight or None
                weight_kind = weight_kind or table.options.weight_kind
            self._check_weights(sample_weight is not None or bool(table.weight_kind))
            if self._needs_outcome and y is not None:
                table = with_y(cast(EncodedTable, table), y)
            self._check_outcome(table.outcome is not None)
            table = self._with_its_keys(weighed(table, sample_weight, weight_kind))
            cuts = cuts_of(table, self._most_options)
            left_out = cuts_in_words(table, cuts)
            self._least_support = max(cuts.values(), default=0)
            table = with_cuts(table, cuts)
            if table.outcome:
                check_outcome(table.outcome, cast(EncodedTable, table).weights)
            if not table.attributes:
                advice = left_out or "Name one with --categorical."
                raise InputError(f"No column is left to cluster. {advice}")
            findings, seconds = timed(lambda: self._cluster(table))
        if left_out:
            remark = f"{Message(findings.remark).written} {left_out}".strip()
            findings = replace(findings, remark=remark)
        overall = None
        if isinstance(table, EncodedTable):
            findings = self._completed(findings, table)
            overall = overall_outcome(table, table.outcome) if table.outcome else None
        self.result_ = Clustering(
            **vars(findings),
            algorithm=registry.name_of(type(self)),
            made_by=registry.reference_to(registry.class_needed(type(self))),
            presentation=self.presentation,
            params=self._settings(),
            n_rows=table.n_rows,
            seconds=seconds,
            schema=table.schema,
            options=table.options,
            outcome=overall,
        )
        self._dask_labels = self.predict(X, accept="*") if source_of(X).is_distributed else None
        return self

    def _completed(self, findings: Findings, table: EncodedTable) -> Findings:
        """Add what every algorithm's findings get from rows that are in memory."""
        model, clusters = findings.model, findings.clusters
        remark = Message(findings.remark).written
        if len(tails := typicality.tails_of(table)):
            model = {"tails": tails} | model
        if table.outcome:
            clusters = with_outcomes(clusters, table, table.outcome)
        if self.presentation.is_partition and not self._needs_outcome:
            remark = f"{restatement(table, clusters)} {remark}".strip()
        return replace(findings, model=model, clusters=clusters, remark=remark)

    def predict(self, X: Any, **options: Unpack[NewRowKeywords]) -> Any:
        """Label new rows. Columns match by name, and a row with no known value gets -1.

        The labels are an array, or for a Dask DataFrame a lazy Dask Series with the same index.
        A column that has plainly become something else is refused, unless ``codebook`` maps it, or
        ``ignore`` or ``accept`` names it. The other options are those of a file in `ReadOptions`.
        """
        given = NewRowOptions.of(**options)
        if source_of(X).is_distributed:
            given = replace(given, codebook=read_codebook(given.codebook))
            label = partial(self._for_workers()._predict_series, given)
            return X.map_partitions(label, meta=("cluster", "int64"))
        return self._predict(self._encode(X, given))

    def _encode(self, X: Any, given: NewRowOptions = _STRICTLY, **known: Any) -> EncodedTable:
        """New rows with the fitted features. ``known`` are more fields of `Expectations`."""
        if not isinstance(X, EncodedTable):
            given = replace(given, codebook=read_codebook(given.codebook))
            expected = replace(self._expectations, **known)
            return read_like(source_of(X), self._fitted.outline, given, expected)
        if X.attributes != self._fitted.attributes:
            X = X.using({each.name for each in self._fitted.attributes})
        if X.attributes != self._fitted.attributes:
            X = with_common_options(X, self._most_options)
        if X.attributes != self._fitted.attributes:
            raise InputError("This table has other features than the fit had. Pass its source.")
        return X

    def score(self, X: Any, y: Any = None) -> float:
        """Bits a row that the clusters save on ``X``: higher is better."""
        return self._scores_on(self._encode(X, AS_THEY_ARE))["bits_saved"]

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """Each row's typicality, from 0 to 1: about the share of its cluster that is stranger."""
        table = self._encode(X, AS_THEY_ARE)
        return typicality.typicality(self._fitted, table, self._predict(table))

    def profile(
        self, X: Any, sample_weight: Any = None, weight_kind: str | None = None
    ) -> pd.DataFrame:
        """Every answer of every column of ``X`` by cluster, whether it was clustered or not.

        If the fit was weighted by a column, so is this.
        """
        result, encoded = self._fitted, self._encode(X)
        labels = self._predict(encoded)
        with in_estimator(_how_to_give_options(X)):
            whole = X if isinstance(X, EncodedTable) else read_table(X)
        # The features keep the fit's values and ranges, unless these rows have others too.
        own = {each.attribute.name: each for each in encoded.features if each.novelty is None}
        columns = [own.get(each.attribute.name, each) for each in whole.columns]
        table: Table = EncodedTable(
            columns, whole.n_rows, weights=whole.weights, weight_kind=whole.weight_kind
        )
        named = (a.name for a in result.schema if a.role == "weight" and a.name in table.names)
        if (weight := next(named, None) if sample_weight is None else sample_weight) is not None:
            with in_estimator():
                table = with_weights(table, weight, weight_kind)
        members = [np.flatnonzero(labels == each.number) for each in result.clusters]
        has_rows = all(each.rows is not None for each in result.clusters)
        if has_rows and np.array_equal(labels, result.labels):
            members = [each.tids for each in result.clusters]  # which may overlap
        groups = Groups.of(result, cast(EncodedTable, table), members, np.arange(len(labels)))
        return profile(questions(groups), groups.numbers)

    def _at_counts(self, counts: Sequence[int]) -> list[Self]:
        """An estimator for each of some ascending counts. All are to be fitted to one table."""
        return [copy(self).set_params(n_clusters=count) for count in counts]

    @property
    def _reads_row_sets(self) -> bool:
        """Whether it counts rows from the values' ``tids``, which a store should then supply."""
        return False

    def _counted_columns(self) -> list[str]:
        """The columns that bear on a row's label."""
        return [each.name for each in self._fitted.attributes]

    def _described_columns(self) -> list[str]:
        """`_counted_columns`, where a cluster is just the rows that have all its traits."""
        named = {trait.attribute for each in self._fitted.clusters for trait in each.traits}
        return [each.name for each in self._fitted.attributes if each.name in named or not named]

    def _decision(self, absent: Collection[str]) -> Plain:
        """What `_label` does, as the rules or points of a portable model.

        The rows will lack the ``absent`` columns.
        """
        raise ParameterError(
            f"{type(self).__name__} has no portable model. Label rows with `graphclust predict`, "
            "or use Segments, Subgroups, Patterns, CLICK or KModes."
        )

    def _renumbered_model(self, numbers: NDArray[np.int64]) -> dict[str, NDArray[Any]] | None:
        """The model with each cluster under a new number. None if their order means something.

        By default that takes a model whose ``numbers`` give each of its groups a cluster.
        """
        model = self._fitted.model
        if "numbers" not in model:
            return None
        return model | {"numbers": np.append(numbers, UNCLUSTERED)[model["numbers"]]}

    def _scores_on(self, table: Table) -> dict[str, float]:
        """`metrics.scores` of the predicted labels, for a table with the fitted attributes."""
        return metrics.scores(table.total(self._for_workers()._tally))

    def summary(self) -> pd.DataFrame:
        """One row a cluster."""
        return self._fitted.summary()

    def plot(self) -> "Figure":
        """Bars for each cluster's traits."""
        return self._fitted.plot()

    def to_igraph(self) -> "igraph.Graph":
        """The graph of values, each marked with its clusters."""
        return self._fitted.to_igraph()

    def to_networkx(self) -> "networkx.Graph":
        """`to_igraph`, for NetworkX."""
        return self._fitted.to_networkx()

    def _for_workers(self) -> Self:
        """A copy that can predict, without the graph that would make it heavy to send."""
        return self._from_result(replace(self._fitted, links=None))

    def _check_distributes(self) -> None:
        if not self._distributes:
            raise ParameterError(
                f"{type(self).__name__} needs all the rows in one process. "
                "Run it without Dask, or choose Segments or CLICK."
            )

    def _check_weights(self, are_given: bool, remedy: str = "") -> None:
        if are_given and not self._takes_weights:
            raise ParameterError(
                f"{type(self).__name__} cannot use row weights. Choose Segments or KModes, or "
                f"leave them out{remedy}."
            )

    def _check_outcome(self, is_given: bool) -> None:
        if self._needs_outcome and not is_given:
            raise ParameterError(
                f"{type(self).__name__} needs an outcome to explain. Name it with --outcome."
            )

    def _check_params(self) -> None:
        """Raise `ParameterError` for the first parameter that breaks its constraint."""
        for name, constraint in sorted(self.constraints.items()):
            if not constraint.accepts(value := getattr(self, name)):
                raise ParameterError(f"{name} must be {constraint.words}, not {value!r}.")

    def _settings(self) -> dict[str, Any]:
        """The parameters, and those that a subclass fixes. A grid search passes NumPy's scalars."""
        names = sorted({*self._defaults(), *self.constraints})
        values = ((name, getattr(self, name)) for name in names)
        return {name: x.item() if isinstance(x, np.generic) else x for name, x in values}

    @property
    def clusters_(self) -> list[Cluster]:
        """What was found, numbered from 0."""
        return list(self._fitted.clusters)

    @property
    def labels_(self) -> Any:
        """Each row's first cluster, or -1: an array, or for a Dask DataFrame a lazy Series."""
        return self._fitted.labels if self._dask_labels is None else self._dask_labels

    @property
    def n_features_in_(self) -> int:
        """How many columns the fitted table had, clustered or not."""
        return len(self._fitted.outline.headers)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """Their names. As in scikit-learn, an estimator fitted to an array has none."""
        if are_positional(names := self._fitted.outline.headers):
            raise AttributeError("feature_names_in_ needs a fit to columns that have names.")
        return np.array(names, dtype=object)

    @property
    def _fitted(self) -> Clustering:
        if not hasattr(self, "result_"):
            raise self._not_fitted()
        return self.result_

    @property
    def _expectations(self) -> Expectations:
        numeric = (each.name for each in self._fitted.attributes if each.scale == "numeric")
        tails = dict(zip(numeric, self._fitted.model.get("tails", ()), strict=False))
        return Expectations(self._counted_columns(), tails=tails)

    def _read(self, X: Any, weight: str | None) -> Table:
        options = ReadOptions(weight=weight or None)
        if not (source := source_of(X)).is_distributed:
            return X if isinstance(X, Table) else read_table(X, options)
        self._check_distributes()
        from graphclust.reading.on_dask import read_partitioned  # Dask is an extra.

        return read_partitioned(source, options)

    def _with_its_keys(self, table: Table) -> Table:
        has_keys = self._takes_keys and any(each.role == "key" for each in table.schema)
        return table.mapped(EncodedTable.with_keys) if has_keys else table

    def _predict(self, table: EncodedTable) -> NDArray[np.int64]:
        known = table.has_values()
        for column in table.features:
            if self._made_for == "numeric" and column.numbers is not None:
                known |= ~np.isnan(column.numbers)
        if not (self.result_.clusters and known.any()):
            return np.full(table.n_rows, UNCLUSTERED, dtype=np.int64)
        return np.where(known, self._label(table), UNCLUSTERED).astype(np.int64)

    def _predict_series(self, given: NewRowOptions, frame: pd.DataFrame) -> pd.Series:
        labels = self._predict(self._encode(frame, given, is_part=True))
        return pd.Series(labels, index=frame.index, name="cluster")

    def _tally(self, part: EncodedTable) -> metrics.Tally:
        return metrics.tally(part, self._predict(part), len(self.result_.clusters))

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """In a notebook: the clusters, once there are any."""
        return self._fitted._repr_html_


class WeightedClusterer(Clusterer):
    """An estimator whose `_cluster` heeds the table's weights."""

    _takes_weights = True

    def fit(  # type: ignore[override]
        self, X: Any, y: Any = None, sample_weight: Any = None, weight_kind: str | None = None
    ) -> Self:
        """Find the clusters in a DataFrame, a 2-D array or a Dask DataFrame. ``y`` is ignored.

        To say how columns are read, pass ``read_table(X, ReadOptions(...))`` as ``X``.
        ``sample_weight`` is a number for each row, or the name of a column. ``weight_kind`` is
        "counts" or "sampling", and by default is judged from the weights.
        """
        return self._fit(X, y, sample_weight, weight_kind)

    def fit_predict(  # type: ignore[override]
        self, X: Any, y: Any = None, sample_weight: Any = None, weight_kind: str | None = None
    ) -> Any:
        """`fit`, and then ``labels_``."""
        return self.fit(X, y, sample_weight, weight_kind).labels_


def weighed(table: Table, weight: Any, kind: str | None) -> Table:
    """The table with the weights that are given or named, if there are any."""
    if weight is not None:
        return with_weights(table, weight, kind)
    if kind and not table.weight_kind:
        raise ParameterError("--weight-kind needs weights. Name their column with --weight.")
    return table


def _how_to_give_options(X: Any) -> str:
    """An estimator takes no reading option, so a message that names one says what does."""
    if isinstance(X, Table):
        return ""
    if source_of(X).is_distributed:
        return "Such options go to store.cluster(name, estimator, source=X, ...)."
    return "For that, pass gc.read_table(X, gc.ReadOptions(...)) in place of X."
