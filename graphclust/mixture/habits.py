"""Each row's own level and reach on a battery of items that share a scale.

Some rows rate everything high, and some use the scale's ends. That makes all the items go together,
and a latent class model would spend its segments on it. So a row's n steps x are read as

    level    l = the mean of xⱼ − mⱼ, where mⱼ is item j's mean
    reach    r² = (ν·v + Σ (xⱼ − l)²) / (ν + n)
    rating   (xⱼ − l) / r

Steps are counted from the battery's mean, and v is the mean of (xⱼ − l)² over all rows. The model
sees only the ratings. This is within-subject standardisation, except that the reach is drawn to the
usual one as if by ν items. ν is inferred, and is large if rows hardly differ in their reach.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel
from graphclust.mixture.slots import Cells, Chunk

# A rating counts as at most this many standard deviations from its mean.
MAX_RATING = 2.5
# A correlation is kept between these, at which the logs and ν are finite.
_CORRELATIONS = (1e-4, 0.999)


class Answers:
    """A sample's steps on one battery, and what they show of its rows' habits.

    ``steps`` has each slot's step, or NaN.

    Attributes
    ----------
    levels : each row's l; NaN if it answered no item.
    level_gain, reach_gain : the nats a row that each habit explains.
    n_items : how many items a row answers, on average, if it answers any.
    """

    def __init__(self, columns: Ints, steps: Floats, sample: Chunk) -> None:
        self.columns, self._weights = columns, sample.weights
        answers = steps[sample.cells[:, columns]]
        self._counts = np.count_nonzero(~np.isnan(answers), axis=1)
        self.n_items = np.average(self._counts, weights=self._weights * (self._counts > 0))
        means = _means(answers, self._weights)
        self.steps, self.means = steps - means.mean(), means - means.mean()
        sums = np.nansum(answers - means, axis=1)
        self.levels = sums / np.where(self._counts, self._counts, np.nan)
        squares = (answers - means.mean() - self.levels[:, None]) ** 2
        self.level_gain, self.reach_gain = map(self._information, (answers, np.sqrt(squares)))
        self.prior_items = 1 / self._correlation(squares) - 1
        self.prior_squares = self.prior_items * _means(squares, self._weights).mean() + 1e-9

    @property
    def gain(self) -> float:
        return self.level_gain + self.reach_gain

    def _correlation(self, values: Floats) -> float:
        """Of two items in one row: the intraclass correlation."""
        gaps = np.nan_to_num(values - _means(values, self._weights))
        squares = (gaps**2).sum(axis=1)
        together = self._weights @ (gaps.sum(axis=1) ** 2 - squares)
        most = self._weights @ ((self._counts - 1) * squares)
        return float(np.clip(together / (most + 1e-12), *_CORRELATIONS))

    def _information(self, values: Floats) -> float:
        """The mutual information that they would have as equally correlated Gaussians."""
        correlation, others = self._correlation(values), np.maximum(self._counts - 1, 0)
        by_row = np.log1p(others * correlation) + others * np.log1p(-correlation)
        return float(-np.average(by_row, weights=self._weights) / 2)


@dataclass(frozen=True, eq=False)
class Habits:
    """All that is needed to give a new row its ratings. Its length is the number of items.

    Attributes
    ----------
    columns, means : each item's column, battery by battery, and its m.
    bounds : each battery's first item, and then the number of items.
    steps : for each slot, x or NaN.
    prior_items, prior_squares : for each battery, ν and ν·v.
    centres, spreads : for each item, the mean and the standard deviation of its ratings.
    """

    columns: Ints
    bounds: Ints
    means: Floats
    steps: Floats
    prior_items: Floats
    prior_squares: Floats
    centres: Floats
    spreads: Floats

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(0, np.int64), np.zeros(1, np.int64), *np.zeros((6, 0)))

    @classmethod
    def of(cls, batteries: Sequence[Answers], sample: Chunk) -> Self:
        columns = np.concatenate([each.columns for each in batteries])
        plain = cls(
            columns,
            bounds=np.cumsum([0, *(len(each.columns) for each in batteries)]),
            means=np.concatenate([each.means for each in batteries]),
            steps=np.fmax.reduce([each.steps for each in batteries]),
            prior_items=np.array([each.prior_items for each in batteries]),
            prior_squares=np.array([each.prior_squares for each in batteries]),
            centres=np.zeros(len(columns)),
            spreads=np.ones(len(columns)),
        )
        ratings = plain.ratings(sample.cells, most=np.inf)
        centres = _means(ratings, sample.weights)
        spreads = np.sqrt(_means((ratings - centres) ** 2, sample.weights) + 1e-9)
        return replace(plain, centres=centres, spreads=spreads)

    def __len__(self) -> int:
        return len(self.columns)

    def ratings(self, cells: Cells, blank: float = np.nan, most: float = MAX_RATING) -> Floats:
        """Rows × items, standardised; ``blank`` where there is no step."""
        ratings = np.empty((len(cells), len(self)))
        if len(self):
            # A stored model's arrays are read-only, for which the kernel would compile again.
            own: list[Any] = [np.array(each) for each in vars(self).values()]
            _rate(ratings, np.ascontiguousarray(cells), blank, most, *own)
        return ratings


def _means(values: Floats, weights: Floats) -> Floats:
    return weights @ np.nan_to_num(values) / (weights @ ~np.isnan(values) + 1e-12)


@kernel
def _rate(
    ratings: Floats,
    cells: Cells,
    blank: float,
    most: float,
    columns: Ints,
    bounds: Ints,
    means: Floats,
    steps: Floats,
    prior_items: Floats,
    prior_squares: Floats,
    centres: Floats,
    spreads: Floats,
) -> None:
    for row in range(len(cells)):
        own = ratings[row]
        for battery in range(len(prior_items)):
            first, last = bounds[battery], bounds[battery + 1]
            count, level, squares = 0, 0.0, prior_squares[battery]
            for item in range(first, last):
                own[item] = step = steps[cells[row, columns[item]]]
                if step == step:
                    count, level = count + 1, level + step - means[item]
            for item in range(first, last):
                own[item] -= level / count
                if own[item] == own[item]:
                    squares += own[item] ** 2
            narrowing = np.sqrt((count + prior_items[battery]) / squares)
            for item in range(first, last):
                rating = (own[item] * narrowing - centres[item]) / spreads[item]
                own[item] = min(max(rating, -most), most) if rating == rating else blank
