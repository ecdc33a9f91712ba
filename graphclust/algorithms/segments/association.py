"""How well one column predicts another: Goodman and Kruskal's τ (1954), leaving each row out.

τ is 1 where the first column fixes the second, and about 0 where it tells nothing. No row predicts
itself, so a column of rare values does not seem to fix every other.
"""

from functools import cached_property

import numpy as np

from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel
from graphclust.mixture.slots import Cells
from graphclust.threads import in_threads, spans

GAP = -1
# A column with this τ from another is a copy of it, but for slips.
MIN_COPY_TAU = 0.95
# Pairs grow with the square of the columns. Past this many, only likely partners are measured.
_ALL_PAIRS_UP_TO = 64
# Each column then gets this many partners, picked on this many rows.
_PARTNERS = 8
_SKETCH_ROWS = 1024
# These bound the memory of one step.
_COLUMNS_AT_ONCE = 512
_PAIRS_AT_ONCE = 256
# A value is pinned if another column predicts its rows with this τ, which allows for slips.
_MIN_PINNED_TAU = 0.94
# A value with fewer rows than this can be pinned by chance.
_MIN_PINNED_ROWS = 5.0


class Associations:
    """Pairs of columns, both ways round. ``answers`` are codes from 0 or `GAP`, columns × rows.

    Attributes
    ----------
    n_codes, n_varied : how many codes each column has, and how many columns have two or more.
    sources, targets, tau : how well each source predicts its target.
    pinned : the one value of the target that the source fixes, or -1 for none or several.
    """

    def __init__(self, answers: Cells, weights: Floats) -> None:
        self.answers, self.weights = answers, weights
        self.n_codes = answers.max(axis=1, initial=0) + 1
        self.n_varied = int(np.count_nonzero(self.n_codes > 1))
        one, other = _likely_pairs(answers)
        self.sources, self.targets = np.append(one, other), np.append(other, one)
        self.tau, self.pinned = _measure(answers, weights, self.sources, self.targets)

    @cached_property
    def strengths(self) -> Floats:
        """For each pair, the greater τ of its two directions."""
        return np.maximum(self.tau, np.roll(self.tau, len(self.tau) // 2))

    @cached_property
    def strongest(self) -> Floats:
        """For each column, the strength of its strongest pair."""
        found = np.zeros(len(self.answers))
        np.maximum.at(found, self.targets, self.strengths)
        return found

    def pairs_of(self, target: int) -> Ints:
        """The pairs that predict a column, the best first."""
        order, ends = self._by_target
        return order[ends[target] : ends[target + 1]]

    def tau_of_two(self, one: int, other: int, target: int) -> float:
        """How well two columns together predict a third."""
        first, second = self.answers[[one, other]].astype(np.int64)
        both = np.unique(first * (second.max() + 2) + second, return_inverse=True)[1]
        answers = np.array([np.where(first == GAP, GAP, both), self.answers[target]], np.int32)
        return float(_measure(answers, self.weights, np.array([0]), np.array([1]))[0][0])

    def crosstab(self, one: int, other: int) -> Floats:
        first, second = self.answers[[one, other]].astype(np.int64)
        both, shape = (first != GAP) & (second != GAP), (first.max() + 1, second.max() + 1)
        cells = first[both] * shape[1] + second[both]
        return (
            np.bincount(cells, self.weights[both], shape[0] * shape[1]).astype(float).reshape(shape)
        )

    def correlation(self, one: int, other: int) -> float:
        """The greatest canonical correlation of two columns."""
        crossed = self.crosstab(one, other)
        scaled = crossed / np.sqrt(np.outer(crossed.sum(axis=1), crossed.sum(axis=0)) + 1e-12)
        return float(np.linalg.svd(scaled, compute_uv=False)[1:].max(initial=0))

    @cached_property
    def _by_target(self) -> tuple[Ints, Ints]:
        order = np.lexsort((-self.tau, self.targets))
        return order, np.searchsorted(self.targets[order], np.arange(len(self.answers) + 1))


def _likely_pairs(answers: Cells) -> tuple[Ints, Ints]:
    """Each pair once. Related columns agree on which neighbouring rows are alike."""
    columns = np.flatnonzero(answers.max(axis=1, initial=0) > 0)
    if len(columns) <= _ALL_PAIRS_UP_TO:
        one, other = np.triu_indices(len(columns), 1)
        return columns[one], columns[other]
    some = answers[columns, : _SKETCH_ROWS + 1]
    is_known = (some[:, 1:] != GAP) & (some[:, :-1] != GAP)
    sketch = ((some[:, 1:] == some[:, :-1]) & is_known).astype(np.float32)
    sketch -= is_known * (sketch.sum(axis=1) / is_known.sum(axis=1).clip(1))[:, None]
    sketch /= np.linalg.norm(sketch, axis=1, keepdims=True) + 1
    partners = np.concatenate([
        np.argpartition(sketch[span] @ sketch.T, -_PARTNERS - 1)[:, -_PARTNERS - 1 :].ravel()
        for span in spans(len(columns), _COLUMNS_AT_ONCE)
    ])  # fmt: skip
    ends = np.sort([np.repeat(np.arange(len(columns)), _PARTNERS + 1), partners], axis=0)
    one, other = np.divmod(np.unique(ends[0] * len(columns) + ends[1]), len(columns))
    return columns[one[one != other]], columns[other[one != other]]


def _measure(answers: Cells, weights: Floats, sources: Ints, targets: Ints) -> tuple[Floats, Ints]:
    tau, pinned = np.zeros(len(sources)), np.full(len(sources), -1)
    sizes = answers.max(axis=1, initial=0).astype(np.int64) + 1

    def measure(span: slice) -> None:
        scratch = np.zeros(np.max(sizes[sources[span]] * sizes[targets[span]]))
        pairs = sources[span], targets[span]
        margins = np.zeros((3, sizes.max()))
        _predict(answers, weights, sizes, *pairs, scratch, margins, tau[span], pinned[span])

    in_threads(measure, spans(len(sources), _PAIRS_AT_ONCE))
    return tau, pinned


@kernel
def _predict(
    answers: Cells,
    weights: Floats,
    sizes: Ints,
    sources: Ints,
    targets: Ints,
    together: Floats,
    margins: Floats,
    tau: Floats,
    pinned: Ints,
) -> None:
    for pair in range(len(sources)):
        source, target = answers[sources[pair]], answers[targets[pair]]
        width, answered, total = sizes[targets[pair]], 0.0, 0.0
        of_source, of_target, excess = margins[0], margins[1], margins[2]
        for value in range(max(sizes[sources[pair]], width)):
            of_source[value] = of_target[value] = excess[value] = 0.0
        for row in range(len(weights)):
            if target[row] != GAP:
                answered += weights[row]
                if source[row] != GAP:
                    total += weights[row]
                    of_source[source[row]] += weights[row]
                    of_target[target[row]] += weights[row]
                    together[source[row] * width + target[row]] += weights[row]
        # By how much each value is likelier given the source, summed over its rows.
        for row in range(len(weights)):
            if target[row] != GAP and source[row] != GAP:
                own = min(weights[row], 1.0)
                others = of_source[source[row]] - own
                if others > 1e-6:
                    given = (together[source[row] * width + target[row]] - own) / others
                    chance = (of_target[target[row]] - own) / (total - own)
                    excess[target[row]] += weights[row] * (given - chance)
        for row in range(len(weights)):
            if target[row] != GAP and source[row] != GAP:
                together[source[row] * width + target[row]] = 0.0
        gained, possible, n_pinned = 0.0, 0.0, 0
        for value in range(width):
            most = of_target[value] * (total - of_target[value]) / max(total - 1, 1.0)
            gained += excess[value]
            possible += most
            if most >= _MIN_PINNED_ROWS and excess[value] >= _MIN_PINNED_TAU * most:
                pinned[pair] = -1 if n_pinned else value
                n_pinned += 1
        if possible >= 1:
            tau[pair] = gained / possible * total / answered
