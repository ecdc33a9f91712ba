"""The search for the best mixture of a given size, and the choice of that size.

EM finds a local optimum, so several starts compete on their ELBO. The winner's segments are then
split and merged again, in the manner of SMEM (Ueda, Nakano, Ghahramani and Hinton, 2000).
"""

from collections.abc import Iterable

import numpy as np
from scipy.special import xlogy

from graphclust.mixture import starts
from graphclust.mixture.em import THOROUGH, Fit, m_step, run_em
from graphclust.mixture.merging import merge
from graphclust.mixture.model import Mixture
from graphclust.mixture.rows import Rows

MAX_CHOSEN = 12

# To count as structure, a fit must gain this many nats over independent variables (a Bayes factor
# of 20), and this many for each row.
_LEAST_GAIN = 3.0
_LEAST_GAIN_A_ROW = 0.001
# A segment is kept if it adds this share of the best fit's gain. So is a smaller but distinct one:
# what it adds must pass the entropy that it adds, by this many nats times the number of segments.
_PENALTY = 0.05
_DISTINCT = 10.0
# A segment that brings this many nats would be found again in another sample.
_CLEAR = 100.0

_MOST_ROUNDS = 3
# Small tables have more local optima, and can afford more attempts.
_MOST_ATTEMPTS = 20
_WORK = 2_500_000
_FAINT_PRIOR = 0.01


class Search:
    """Lets starts compete on their ELBO, and keeps the best fit of each size in ``fits``."""

    def __init__(self, rows: Rows, cliques: list[starts.Clique], seed: int | None) -> None:
        self.rows, self.cliques, self.random = rows, cliques, np.random.default_rng(seed)
        self.fits = {1: run_em(rows, rows.counts(np.ones((len(rows), 1))))}
        self._null_evidence = _null_evidence(rows, self.fits[1], bool(cliques))

    def gain(self, count: int) -> float:
        """The nats by which ``count`` segments explain the sample better than chance."""
        return self.fits[count].elbo - self._null_evidence if count > 1 else 0.0

    def beats_chance(self, count: int) -> bool:
        return self.gain(count) > max(_LEAST_GAIN, _LEAST_GAIN_A_ROW * self.rows.total)

    def solve(self, count: int) -> None:
        """Try the starts, then split and merge the winner for as long as that helps."""
        if count == 1:
            return
        rows, attempts = self.rows, self._attempts(count)
        points = starts.embed(rows, count, self.random)
        # A start with twice the segments can give a small group one of its own.
        informed = [starts.from_embedding(rows, points, 2 * count, self.random)]
        if self.cliques:
            informed.append(starts.from_cliques(rows, self.cliques, 2 * count))
        self._finish([self._shrink(run_em(rows, each), count) for each in informed], count)

        finer = self._one_more(count)
        if not rows.is_whole and finer.elbo < self.fits[count].elbo:
            return  # A large sample with no gain from one more segment has no group to miss.
        restarts = (
            starts.from_embedding(rows, points, count, self.random)
            if attempt % 2
            else starts.at_random(rows, count, self.random)
            for attempt in range(attempts)
        )
        self._finish((run_em(rows, each) for each in restarts), count, 1 + attempts // 3)
        for _ in range(_MOST_ROUNDS):
            # The cheapest merge is not always the best, after EM.
            options = merge(finer, count, 1 + attempts)
            if not self._finish(
                (run_em(rows, each, finer.concentrations) for each in options), count
            ):
                break
            finer = self._one_more(count)

    def needs_more_rows(self, count: int) -> bool:
        """Whether the last segment gains too little in this sample to be trusted."""
        if self.rows.is_whole or count == 1:
            return False
        fit = self.fits[count]
        return fit.elbo - self._shrink(fit, count - 1).elbo < _CLEAR

    def choose(self) -> int:
        """Add segments until the ELBO falls, and pick a count. 1 means no structure."""
        most = min(MAX_CHOSEN, len(self.rows))
        self.solve(min(2, most))
        for count in range(3, most + 1):
            self._finish([self._one_more(count - 1)], count)
            self._finish([self._shrink(self.fits[count], count - 1)], count - 1)
            if count - max(self.fits, key=self.gain) >= 2:
                break
        count = self._penalised_count()
        self.solve(count)
        return count if self.beats_chance(count) else 1

    def fills(self, mixture: Mixture, count: int) -> bool:
        """Whether the mixture puts rows in ``count`` segments."""
        return len(np.unique(mixture.labels(self.rows))) == count

    def forced_split(self, count: int) -> Mixture:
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
        return m_step(rows.coding, rows.counts_by_label(labels), priors)

    def _penalised_count(self) -> int:
        """The count with the highest ELBO, lowered while its last segment adds too little."""
        count = max(self.fits, key=self.gain)
        penalty = _PENALTY * self.gain(count)
        if count == MAX_CHOSEN:
            # The ELBO is still rising, as it does on most large real tables.
            return max(self.fits, key=lambda each: self.gain(each) - penalty * each)
        while count > 2:
            added_entropy = max(self.fits[count].entropy - self.fits[count - 1].entropy, 0)
            if self.gain(count) - self.gain(count - 1) > min(
                penalty, added_entropy + _DISTINCT * count
            ):
                break
            count -= 1
        return count

    def _attempts(self, count: int) -> int:
        return min(_WORK // (self.rows.work * count), _MOST_ATTEMPTS)

    def _one_more(self, count: int) -> Fit:
        """Split every segment of the best fit, and merge back to all but one split."""
        responsibilities = self.fits[count].mixture.responsibilities(self.rows)[0]
        halves = self.rows.counts(starts.halves(self.rows, responsibilities, self.random))
        return self._shrink(run_em(self.rows, halves), count + 1)

    def _shrink(self, fit: Fit, count: int) -> Fit:
        return run_em(self.rows, merge(fit, count)[0], fit.concentrations)

    def _finish(self, trials: Iterable[Fit], count: int, n_finalists: int = 1) -> bool:
        """Run EM on the best trials, with inferred priors. Returns whether the lead grew."""
        before = self.fits[count].elbo if count in self.fits else -np.inf
        for fit in sorted(trials, key=lambda fit: -fit.elbo)[:n_finalists]:
            for _ in range(2):
                fit = run_em(self.rows, fit.counts, fit.concentrations, THOROUGH)
            if count not in self.fits or fit.elbo > self.fits[count].elbo:
                self.fits[count] = fit
        return self.fits[count].elbo - before > 1 + _LEAST_GAIN_A_ROW * self.rows.total


def _null_evidence(rows: Rows, undivided: Fit, has_cliques: bool) -> float:
    """The evidence for independent columns: what segments must beat.

    With far more columns than rows, segments of noise can have a higher ELBO than one segment. So
    unless the graph has a clique, they must also beat the maximum likelihood of independence.
    """
    coding = rows.coding
    # A row that ticks nothing is not fitted. If every variable is an option, leaving those rows
    # out makes the rest look dependent, so the likelihood is conditioned on a tick.
    unticked = coding.overall[coding.starts].prod()
    if has_cliques and not unticked:
        return undivided.elbo
    highest = xlogy(undivided.counts[:, 0] * coding.is_answer, coding.overall).sum()
    return max(undivided.elbo, float(highest - rows.total * np.log1p(-unticked)))
