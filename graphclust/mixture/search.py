"""The search for the best mixture of a given size, and the choice of that size."""

from collections.abc import Iterable

import numpy as np
from scipy.special import xlogy

from graphclust.mixture import starts
from graphclust.mixture.merging import merge
from graphclust.mixture.model import THOROUGH, Fit, Mixture, estimate, refine
from graphclust.mixture.rows import Rows

MAX_CHOSEN = 12

# Structure must be 20 times as likely as none, and be worth some nats a row.
_LEAST_GAIN = 3.0
_LEAST_GAIN_A_ROW = 0.001
# A further segment must bring this share of the best gain, or outweigh the doubt that it adds
# to the rows' memberships by this many nats for each segment.
_PRICE = 0.05
_DISTINCT = 10.0
# A segment that brings this many nats would be found again in another sample.
_CLEAR = 100.0

_MOST_ROUNDS = 3
# Small tables have more local optima, and can afford more attempts.
_MOST_ATTEMPTS = 20
_WORK = 2_500_000
_FAINT_PRIOR = 0.01


class Search:
    """Lets starts compete on their evidence, and keeps the best fit of each size in ``fits``."""

    def __init__(self, rows: Rows, cliques: list[starts.Clique], seed: int | None) -> None:
        self.rows, self.cliques, self.random = rows, cliques, np.random.default_rng(seed)
        self.fits = {1: refine(rows, rows.counts(np.ones((len(rows), 1))))}
        self._chance = _chance(rows, self.fits[1], bool(cliques))

    def gain(self, count: int) -> float:
        """The nats by which ``count`` segments explain the sample better than chance."""
        return self.fits[count].evidence - self._chance if count > 1 else 0.0

    def beats_chance(self, count: int) -> bool:
        return self.gain(count) > max(_LEAST_GAIN, _LEAST_GAIN_A_ROW * self.rows.total)

    def solve(self, count: int) -> None:
        """Try the starts, then split and merge the winner for as long as that helps."""
        if count == 1:
            return
        rows, attempts = self.rows, self._attempts(count)
        points = starts.embed(rows, count, self.random)
        # Twice the segments give small groups a chance to be seen.
        informed = [starts.from_embedding(rows, points, 2 * count, self.random)]
        if self.cliques:
            informed.append(starts.from_cliques(rows, self.cliques, 2 * count))
        self._finish([self._shrink(refine(rows, each), count) for each in informed], count)

        finer = self._one_more(count)
        if not rows.is_whole and finer.evidence < self.fits[count].evidence:
            return  # In so many rows, no further structure means that none was missed.
        restarts = (
            starts.from_embedding(rows, points, count, self.random)
            if attempt % 2
            else starts.at_random(rows, count, self.random)
            for attempt in range(attempts)
        )
        self._finish((refine(rows, each) for each in restarts), count, 1 + attempts // 3)
        for _ in range(_MOST_ROUNDS):
            # The cheapest merge is not always the best, once refined.
            options = merge(finer, count, 1 + attempts)
            if not self._finish((refine(rows, each, finer.strengths) for each in options), count):
                break
            finer = self._one_more(count)

    def needs_more_rows(self, count: int) -> bool:
        """Whether the last segment is too faint in this sample to be trusted."""
        if self.rows.is_whole or count == 1:
            return False
        fit = self.fits[count]
        return fit.evidence - self._shrink(fit, count - 1).evidence < _CLEAR

    def choose(self) -> int:
        """Add segments until the evidence falls, and pick a count. 1 means no structure."""
        most = min(MAX_CHOSEN, len(self.rows))
        self.solve(min(2, most))
        for count in range(3, most + 1):
            self._finish([self._one_more(count - 1)], count)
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
        priors = np.full(len(rows.coding.starts), _FAINT_PRIOR)
        return estimate(rows.coding, rows.counts_by_label(labels), priors)

    def _coarsest_good(self) -> int:
        count = max(self.fits, key=self.gain)
        price = _PRICE * self.gain(count)
        if count == MAX_CHOSEN:
            # The evidence has no peak in sight, as is usual for large real tables.
            return max(self.fits, key=lambda each: self.gain(each) - price * each)
        while count > 2:
            blur = max(self.fits[count].entropy - self.fits[count - 1].entropy, 0)
            if self.gain(count) - self.gain(count - 1) > min(price, blur + _DISTINCT * count):
                break
            count -= 1
        return count

    def _attempts(self, count: int) -> int:
        return min(_WORK // (self.rows.work * count), _MOST_ATTEMPTS)

    def _one_more(self, count: int) -> Fit:
        """Split every segment of the best fit, and merge back to all but one split."""
        memberships = self.fits[count].mixture.memberships(self.rows)[0]
        halves = self.rows.counts(starts.halves(self.rows, memberships, self.random))
        return self._shrink(refine(self.rows, halves), count + 1)

    def _shrink(self, fit: Fit, count: int) -> Fit:
        return refine(self.rows, merge(fit, count)[0], fit.strengths)

    def _finish(self, trials: Iterable[Fit], count: int, n_finalists: int = 1) -> bool:
        """Refine the best trials with inferred priors. Returns whether one took a clear lead."""
        before = self.fits[count].evidence if count in self.fits else -np.inf
        for fit in sorted(trials, key=lambda fit: -fit.evidence)[:n_finalists]:
            for _ in range(2):
                fit = refine(self.rows, fit.counts, fit.strengths, THOROUGH)
            if count not in self.fits or fit.evidence > self.fits[count].evidence:
                self.fits[count] = fit
        return self.fits[count].evidence - before > 1 + _LEAST_GAIN_A_ROW * self.rows.total


def _chance(rows: Rows, undivided: Fit, has_cliques: bool) -> float:
    """The evidence for independent columns: what segments must beat.

    With far more columns than rows, noise can beat the undivided fit. So where no clique vouches
    for some structure, the bar is the likelihood of independent columns at its highest.
    """
    coding = rows.coding
    # Above 0 only if all are tick boxes, which look dependent without the rows that tick none.
    unticked = coding.overall[coding.starts].prod()
    if has_cliques and not unticked:
        return undivided.evidence
    highest = xlogy(undivided.counts[:, 0] * coding.is_answer, coding.overall).sum()
    return max(undivided.evidence, float(highest - rows.total * np.log1p(-unticked)))
