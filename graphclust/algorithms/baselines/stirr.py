"""STIRR (Gibson, Kleinberg and Raghavan 1998).

A basin gives every value a weight. An update replaces a value's weight with the sum, over its
rows, of the row's other weights combined. Basins are kept orthonormal, so all but the first come
to hold both signs, and values that occur together share a sign.

Ours: attributes are updated in turn and in place, since updating all at once can leave two
attributes with opposed signs; and rows are grouped by the signs of their summed weights.

With ``method="zhang"`` the update is that of `_zhang`, which always converges.
"""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphclust.algorithms.base import Clusterer
from graphclust.algorithms.baselines import _partitions as partitions
from graphclust.algorithms.baselines._order import rows_by_content
from graphclust.algorithms.baselines._zhang import leading_eigenvectors
from graphclust.algorithms.constraints import SEED, Constraint, one_of, whole
from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel
from graphclust.errors import ParameterError
from graphclust.explain import by_content
from graphclust.progress import phase
from graphclust.result import Findings, Presentation
from graphclust.table.columns import MISSING, Column
from graphclust.table.rows import EncodedTable

Codes = NDArray[np.int32]

MAX_BASINS = 10
MAX_POWER = 15
TOLERANCE = 1e-6

_ADD, _MULTIPLY, _LARGER = range(3)
_OPERATIONS = {"sum": _ADD, "product": _MULTIPLY, "power": _ADD, "max": _LARGER}
# A vector that shrinks this much when made orthogonal is rounding error, not a direction.
_VANISHING = 1e-9


@dataclass(eq=False, repr=False)
class STIRR(Clusterer):
    """STIRR: passes weights between values that share rows, and splits the rows by their signs.

    Parameters
    ----------
    n_basins : int, default 2
        How many sets of weights to keep; each after the first can split every cluster in two.
    method : {"gibson", "zhang"}, default "gibson"
        The original update, or the one of Zhang and others, which always converges.
    combiner : {"sum", "product", "power", "max"}, default "sum"
        How the weights of a row's other values are combined.
    power : int, default 3
        The odd exponent p of the "power" combiner, which is the p-th root of the sum of powers.
    max_iter : int, default 100
        The most rounds of updates.
    random_state : int or None, default 0
        The seed for the starting weights.
    """

    n_basins: int = 2
    _: KW_ONLY
    method: str = "gibson"
    combiner: str = "sum"
    power: int = 3
    max_iter: int = 100
    random_state: int | None = 0

    constraints: ClassVar[dict[str, Constraint]] = {
        "n_basins": whole(2, MAX_BASINS),
        "method": one_of("gibson", "zhang"),
        "combiner": one_of(*_OPERATIONS),
        "power": Constraint(
            lambda x: whole(1, MAX_POWER).accepts(x) and x % 2 == 1,
            f"an odd number from 1 to {MAX_POWER}",
        ),
        "max_iter": whole(1),
        "random_state": SEED,
    }
    presentation = Presentation(is_partition=True)

    @property
    def n_iter_(self) -> int:
        """How many rounds it took."""
        return int(self._fitted.statistics["rounds"])

    @property
    def basins_(self) -> pd.DataFrame:
        """The weights: a row an (attribute, value), a column a basin, the principal one first."""
        result = self._fitted
        variables = partitions.unticked_variables(result.outline)
        values = [(each.name, value) for each in variables for value in each.values]
        index = pd.MultiIndex.from_tuples(values, names=["attribute", "value"])
        return pd.DataFrame(result.model["basins"].T, index)

    @property
    def projections_(self) -> pd.DataFrame:
        """For each later basin, 1 or -1 where a weight passes half its attribute's largest."""
        weights = self.basins_.iloc[:, 1:]
        half = weights.abs().groupby("attribute").transform("max") / 2
        return (weights > half).astype(int) - (weights < -half).astype(int)

    def _check_params(self) -> None:
        super()._check_params()
        if self.method == "zhang" and self.combiner != "sum":
            raise ParameterError("Zhang's method always sums. Leave out combiner.")

    def _cluster(self, table: EncodedTable) -> Findings:
        known, answers = rows_by_content(table), partitions.with_unticked(table)
        order = by_content(answers.variables)
        columns = [answers.clustered[at] for at in order]
        ordered = EncodedTable([Column(c.attribute, c.codes[known]) for c in columns], len(known))
        random = np.random.default_rng(self.random_state)
        with phase("Iterating"):
            if self.method == "zhang":
                found = leading_eigenvectors(ordered, self.n_basins, self.max_iter, random)
            else:
                found = self._iterate(ordered, random)
        basins, rounds, converged = found
        by_attribute = np.split(basins, ordered.offsets[1:-1], axis=1)
        basins = np.hstack([by_attribute[at] for at in np.argsort(order)])
        groups = _sign_patterns(answers, basins)[known]
        clusters, numbers = partitions.to_clusters(table, known, groups, 2 ** (self.n_basins - 1))
        return Findings(
            clusters=clusters,
            model={"basins": basins, "numbers": numbers},
            statistics={"rounds": rounds, "converged": int(converged)},
            remark=self._advice(len(clusters), converged),
        )

    def _label(self, table: EncodedTable) -> Ints:
        model = self.result_.model
        return model["numbers"][_sign_patterns(partitions.with_unticked(table), model["basins"])]

    def _advice(self, n_clusters: int, converged: bool) -> str:
        if n_clusters == 1 and self.combiner == "product":
            return "No basin splits the rows. A blank makes a row's product zero: try 'sum'."
        if n_clusters == 1:
            return "No basin splits the rows: that takes two columns whose values go together."
        if not converged:
            return (
                f"The weights were still changing after round {self.max_iter:,}, so the split "
                "may be arbitrary. Raise max_iter"
                + (", or try method='zhang'." if self.method == "gibson" else ".")
            )
        return ""

    def _iterate(
        self, table: EncodedTable, random: np.random.Generator
    ) -> tuple[Floats, int, bool]:
        """The basins × values weights, the rounds that they took, and whether they settled."""
        basins = random.random((self.n_basins, table.offsets[-1]))
        basins[0] = 1
        domains = [slice(*ends) for ends in pairwise(table.offsets)]
        for domain in domains:
            for number, basin in enumerate(basins):
                basin[domain] = _orthonormal(basin[domain], basins[:number, domain])
        block = table.block()
        for rounds in range(1, self.max_iter + 1):
            before = basins.copy()
            for number, basin in enumerate(basins):
                weights = [basin[domain] for domain in domains]
                for j, update in self._updates(block, weights):
                    weights[j][:] = _orthonormal(update, basins[:number, domains[j]])
            change = np.minimum(abs(basins - before).max(axis=1), abs(basins + before).max(axis=1))
            if change.max() < TOLERANCE:
                return basins, rounds, True
        return basins, self.max_iter, False

    def _updates(self, block: Codes, weights: list[Floats]) -> Iterator[tuple[int, Floats]]:
        """Yield each attribute's raw new weights, from the others' as they stand at that moment.

        Halving the attributes shares the combining: d·log d passes over the rows, not d².
        """
        operation = _OPERATIONS[self.combiner]
        power = self.power if self.combiner == "power" else 1

        def visit(attributes: range, outside: Floats) -> Iterator[tuple[int, Floats]]:
            if len(attributes) == 1:
                if power > 1:
                    outside = np.copysign(abs(outside) ** (1 / power), outside)
                j = attributes[0]
                yield j, _sum_by_value(block[j], outside, len(weights[j]))
                return
            left, right = attributes[: len(attributes) // 2], attributes[len(attributes) // 2 :]
            for half, others, combined in (left, right, outside.copy()), (right, left, outside):
                for j in others:
                    _combine(combined, block[j], weights[j] ** power, operation)
                yield from visit(half, combined)

        return visit(range(len(block)), np.full(block.shape[1], float(operation == _MULTIPLY)))


def _orthonormal(vector: Floats, earlier: Floats) -> Floats:
    """One step of Gram-Schmidt. A vector with nothing left becomes zero."""
    if not vector.any():
        return vector
    vector = vector / abs(vector).max()  # the squares of a long product would underflow
    vector -= earlier @ vector @ earlier
    length = np.linalg.norm(vector)
    return vector / length if length > _VANISHING else np.zeros_like(vector)


def _sign_patterns(table: EncodedTable, basins: Floats) -> Ints:
    """For each row, a bit a non-principal basin: whether its weights add up to more than zero."""
    patterns = np.zeros(table.n_rows, dtype=np.int64)
    for basin in basins[1:]:
        sums = np.zeros(table.n_rows)
        by_attribute = np.split(basin, table.offsets[1:-1])
        for column, weights in zip(table.clustered, by_attribute, strict=True):
            sums += np.append(weights, 0)[column.codes]  # MISSING indexes the last
        patterns = 2 * patterns + (sums > 0)
    return patterns


@kernel
def _combine(combined: Floats, codes: Codes, weights: Floats, operation: int) -> None:
    """Fold one attribute's weights into each row's. A missing cell weighs nothing."""
    for i, code in enumerate(codes):
        weight = 0.0 if code == MISSING else weights[code]
        if operation == _ADD:
            combined[i] += weight
        elif operation == _MULTIPLY:
            combined[i] *= weight
        elif abs(weight) > abs(combined[i]) or weight == abs(combined[i]):
            combined[i] = weight


@kernel
def _sum_by_value(codes: Codes, combined: Floats, n_values: int) -> Floats:
    sums = np.zeros(n_values)
    for i, code in enumerate(codes):
        if code != MISSING:
            sums[code] += combined[i]
    return sums
