"""The search for the best mixture of a given size, and the choice of that size."""

from collections.abc import Iterable, Iterator

import numpy as np

from graphclust.mixture import starts
from graphclust.mixture.coding import Floats, Rows
from graphclust.mixture.merging import merge
from graphclust.mixture.model import Fit, Mixture, estimate, refine

MAX_CHOSEN = 12

# Structure must be 20 times as likely as none, and be worth some nats a row.
_LEAST_GAIN = 3.0
_LEAST_GAIN_A_ROW = 0.001
# A further segment must bring this share of the best gain, or be distinct by this many nats.
_PRICE = 0.05
_DISTINCT = 10.0

_TRIAL_STEPS = 10
_FINAL_STEPS = 30
_MOST_ROUNDS = 3
# Small tables have more local optima, and can afford more attempts.
_MOST_ATTEMPTS = 20
_WORK = 2_500_000
_FAINT_PRIOR = 0.01


class Search:
    """Lets starts compete on their evidence, and keeps the best fit of each size in ``fits``."""

    def __init__(self, rows: Rows, cliques: list[starts.Clique], seed: int | None) -> None:
        self.rows, self.cliques, self.random = rows, cliques, np.random.default_rng(seed)
        self.fits = {1: refine(rows, rows.counts(np.ones((len(rows), 1))), 1)}

    def gain(self, count: int) -> float:
        """The nats by which ``count`` segments explain the sample better than one."""
        return self.fits[count].evidence - self.fits[1].evidence

    def beats_chance(self, count: int) -> bool:
        return self.gain(count) > max(_LEAST_GAIN, _LEAST_GAIN_A_ROW * self.rows.total)

    def solve(self, count: int) -> None:
        """Try every start, then split and merge the winner for as long as that helps."""
        if count == 1:
            return
        trials = [self._shrink(self._try(each), count) for each in self._starts(count)]
        self._finish(trials, count, 1 + self._attempts(count) // 3)
        for _ in range(_MOST_ROUNDS):
            if not self._descend(self._split(self.fits[count]), count):
                break

    def choose(self) -> int:
        """Add segments until the evidence falls, and pick a count. 1 means no structure."""
        most = min(MAX_CHOSEN, len(self.rows))
        self.solve(min(2, most))
        for count in range(3, most + 1):
            self._finish([self._shrink(self._split(self.fits[count - 1]), count)], count)
            self._finish([self._shrink(self.fits[count], count - 1)], count - 1)
            if count - max(self.fits, key=self.gain) >= 2:
                break
        count = self._coarsest_good()
        self.solve(count)
        return count if self.beats_chance(count) else 1

    def fills(self, mixture: Mixture, count: int) -> bool:
        """Whether the mixture puts rows in ``count`` segments."""
        return len(np.unique(mixture.labels(self.rows))) == count

    def carve(self, count: int) -> Mixture:
        """Halve the largest segment until there are ``count``, even if the rows give no reason."""
        rows = self.rows
        labels = np.zeros(len(rows), dtype=np.int64)
        if self.beats_chance(count):
            labels = np.unique(self.fits[count].mixture.labels(rows), return_inverse=True)[1]
        for new in range(labels.max() + 1, count):
            sizes = np.bincount(labels, rows.weights) * (np.bincount(labels) > 1)
            largest = (labels == sizes.argmax())[:, None].astype(float)
            labels[starts.halves(rows, largest, self.random)[:, 0] > 0] = new
        priors = np.full(len(rows.coding.columns), _FAINT_PRIOR)
        return estimate(rows.coding, rows.counts_by_label(labels), priors)

    def _coarsest_good(self) -> int:
        count = max(self.fits, key=self.gain)
        price = _PRICE * self.gain(count)
        if count == MAX_CHOSEN:
            # The evidence has no peak in sight, as is usual for large real tables.
            return max(self.fits, key=lambda each: self.gain(each) - price * each)
        while count > 2:
            blur = max(self.fits[count].entropy - self.fits[count - 1].entropy, 0)
            if self.gain(count) - self.gain(count - 1) > min(price, blur + _DISTINCT):
                break
            count -= 1
        return count

    def _attempts(self, count: int) -> int:
        return min(_WORK // (self.rows.work * count), _MOST_ATTEMPTS)

    def _starts(self, count: int) -> Iterator[Floats]:
        """Some have twice the segments, which gives small groups a chance to be seen."""
        rows, random = self.rows, self.random
        if self.cliques:
            yield starts.from_cliques(rows, self.cliques, 2 * count)
        points = starts.embed(rows, count, random)
        yield starts.from_embedding(rows, points, 2 * count, random)
        for attempt in range(self._attempts(count)):
            if attempt % 2:
                yield starts.from_embedding(rows, points, count, random)
            else:
                yield starts.at_random(rows, count, random)

    def _try(self, counts: Floats) -> Fit:
        return refine(self.rows, counts, _TRIAL_STEPS)

    def _split(self, fit: Fit) -> Fit:
        memberships = fit.mixture.memberships(self.rows)[0]
        return self._try(self.rows.counts(starts.halves(self.rows, memberships, self.random)))

    def _shrink(self, fit: Fit, count: int) -> Fit:
        return fit if len(fit.mixture) <= count else self._try(merge(fit, count)[0])

    def _descend(self, fit: Fit, count: int) -> bool:
        """Merge down to ``count``. The cheapest last merge is not always the best, once refined."""
        fit = self._shrink(fit, count + 1)
        if len(fit.mixture) <= count:
            return False
        options = merge(fit, count, 1 + self._attempts(count))
        return self._finish(map(self._try, options), count)

    def _finish(self, trials: Iterable[Fit], count: int, n_finalists: int = 1) -> bool:
        """Refine the best trials with inferred priors. Returns whether one took a clear lead."""
        before = self.fits[count].evidence if count in self.fits else -np.inf
        for fit in sorted(trials, key=lambda fit: -fit.evidence)[:n_finalists]:
            for steps in (_TRIAL_STEPS, _FINAL_STEPS):
                fit = refine(self.rows, fit.counts, steps, fit.strengths)
            if count not in self.fits or fit.evidence > self.fits[count].evidence:
                self.fits[count] = fit
        return self.fits[count].evidence - before > 1 + _LEAST_GAIN_A_ROW * self.rows.total
