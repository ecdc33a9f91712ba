"""The search for the best mixture of a given size.

EM finds a local optimum, so several starts compete on their ELBO. The winner's segments are then
split and merged again, in the manner of SMEM (Ueda, Nakano, Ghahramani and Hinton, 2000).
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphclust.mixture import starts
from graphclust.mixture.em import BRIEF, THOROUGH, Fit, cost_of_slopes, log_evidence, m_step, run_em
from graphclust.mixture.emissions import Emissions, Specification
from graphclust.mixture.geometry import Geometry
from graphclust.mixture.merging import merged
from graphclust.mixture.model import Mixture
from graphclust.mixture.rows import RowMatrix

# To count as structure, a fit must gain this many nats over one segment: a Bayes factor of 20.
_MIN_GAIN = 3.0
# A gain of fewer nats a row than this is negligible, however many rows make it significant.
_NEGLIGIBLE_GAIN = 0.001
# Slopes that explain this many nats a row can hide segments, so a search without them is run too.
_STRONG_SLOPES = 0.05
# Segments of correlated numbers can be told apart along any thin direction, which rarely means
# much. So among fits of one size, the evidence without slopes counts too, with this weight.
_WITHOUT_SLOPES_WEIGHT = 0.3
# Whole numbers may be codes, so the starts give this weight to contrasts that ignore their order.
_UNORDERED_WEIGHT = 0.5

# The most rounds of splitting and merging, and of fitting slopes and segments in turn.
_MAX_ROUNDS = 3
# Small tables have more local optima and can afford more restarts: as many as fit in this much
# `RowMatrix.work`, up to this many.
_RESTART_WORK = 2_500_000
MAX_RESTARTS = 20
# Counts are multiplied by this where they must outweigh any prior.
_OVERWHELMING = 1e4


class Search:
    """Lets starts compete on their ELBO, and keeps the best fit of each size in ``fits``.

    ``has_links`` says that some two values meet significantly often, and ``is_whole`` that the
    rows are all of the table's.
    """

    def __init__(
        self,
        rows: RowMatrix,
        spec: Specification,
        has_links: bool,
        is_whole: bool,
        seed: int | None,
        with_slopes: bool = True,
    ) -> None:
        self.rows, self.has_links, self.is_whole, self.seed = rows, has_links, is_whole, seed
        self.random, everyone = np.random.default_rng(seed), np.ones((len(rows), 1))
        self.emissions = Emissions(rows.coding, spec, rows.counts(everyone)[:, 0])
        undivided = rows.regressed(everyone) if with_slopes and len(rows.coding.regressed) else rows
        self.has_slopes = bool(undivided.coding.slopes.any())
        self.fits = {1: self._start(undivided, everyone)}
        without = self._start(rows, everyone) if self.has_slopes else self.fits[1]
        self._of_slopes = self.fits[1].elbo - without.elbo
        self._least_gain = max(_MIN_GAIN, _NEGLIGIBLE_GAIN * rows.total)
        self._scores: dict[int, float] = {}
        self._null_evidence, self._null_likelihood = _null_model(self.fits[1], has_links)

    @cached_property
    def without_slopes(self) -> "Search":
        """The same search, with numbers taken as independent within a segment."""
        spec = self.emissions.spec
        return Search(self.rows, spec, self.has_links, self.is_whole, self.seed, with_slopes=False)

    @property
    def has_strong_slopes(self) -> bool:
        """Whether they explain much, in all and beside the first two segments."""
        return self._of_slopes > max(_STRONG_SLOPES * self.rows.total, self.gain(2) / 2)

    def gain(self, count: int) -> float:
        """The nats by which ``count`` segments explain the sample better than chance."""
        return self.fits[count].elbo - self._null_evidence if count > 1 else 0.0

    def beats_chance(self, count: int) -> bool:
        return self.gain(count) > self._least_gain

    def aic3_gain(self, count: int) -> float:
        """`gain` by AIC3 (Bozdogan, 1994). The ELBO is too low where segments overlap."""
        fit = self.fits[count]
        added = fit.n_parameters - self.fits[1].n_parameters
        return fit.likelihood - self._null_likelihood - 1.5 * added if count > 1 else 0.0

    def has_structure(self, count: int) -> bool:
        """Whether these segments beat chance, or do by AIC3. A second look has twice the bar."""
        return self.beats_chance(count) or self.aic3_gain(count) > 2 * self._least_gain

    def last_gain(self, count: int) -> float:
        """The nats that the best fit loses if it must do with one segment fewer."""
        return self.fits[count].elbo - self.one_fewer(count).elbo

    def solve(self, count: int, most_restarts: int = MAX_RESTARTS) -> None:
        """Try the starts, then split and merge the winner for as long as that helps."""
        if count == 1:
            return
        rows, n_restarts = self.rows, min(_RESTART_WORK // (self.rows.work * count), most_restarts)
        points = starts.embed(self._geometry(rows), count, self.random)

        def start(n_segments: int) -> Fit:
            labels = starts.from_embedding(points, rows.weights, n_segments, self.random)
            return self._start(rows, labels)

        # A start with twice the segments can give a small group one of its own.
        self.finish([merged(start(2 * count), count)], count)
        finer = self.one_more(count)
        if not self.is_whole and finer.elbo < self.fits[count].elbo:
            return  # A large sample with no gain from one more segment has no group to miss.
        self.finish((start(count) for _ in range(n_restarts)), count, 1 + n_restarts // 3)
        for _ in range(_MAX_ROUNDS):
            if not self.finish([merged(finer, count)], count):
                break
            finer = self.one_more(count)

    def pass_down(self, count: int, least: int = 2) -> None:
        """Let smaller fits profit from a group that this one has found."""
        for fewer in range(count - 1, max(least, 2) - 1, -1):
            trial, best = self.one_fewer(fewer + 1), self.fits.get(fewer)
            is_hopeless = best and trial.elbo < best.elbo - BRIEF[1] * self.rows.total
            if is_hopeless or not self.finish([trial], fewer):
                break

    def rough_gains(self, most: int) -> dict[int, float]:
        """About the nats that some counts up to ``most`` gain, for a tenth of a search's time."""
        points = starts.embed(self._geometry(self.rows), most // 2, self.random)
        labels = starts.from_embedding(points, self.rows.weights, most, self.random)
        fits = [self._start(self.rows, labels)]
        while len(fits[-1]) > 2:
            fits.append(merged(fits[-1], 2 * len(fits[-1]) // 3))
        return {len(fit): fit.elbo - self.fits[1].elbo for fit in (*fits, self.fits[1])}

    def halved(self, fit: Fit) -> Fit:
        """A fit with twice the segments."""
        halves = starts.halves(self._geometry(fit.rows), fit.responsibilities(), self.random)
        return self._start(fit.rows, halves)

    def one_more(self, count: int) -> Fit:
        """Split every segment of the best fit, and merge back to all but one split."""
        return merged(self.halved(self.fits[count]), count + 1)

    def one_fewer(self, count: int) -> Fit:
        """Merge the best fit's cheapest pair."""
        return merged(self.fits[count], count - 1)

    def finish(self, trials: Iterable[Fit], count: int, n_finalists: int = 1) -> bool:
        """Run EM on the best trials, with inferred priors. Returns whether the lead grew."""
        before = self._scores.get(count, -np.inf)
        for fit in sorted(trials, key=lambda fit: -fit.elbo)[:n_finalists]:
            for _ in range(2):  # The second run has the priors that the first inferred.
                fit = fit.resume(fit.counts, THOROUGH)
            if self.has_slopes:
                fit = self._with_own_slopes(fit)
            if (score := self._score(fit)) > self._scores.get(count, -np.inf):
                self.fits[count], self._scores[count] = fit, score
        return self._is_progress(self._scores[count] - before)

    def forced_split(self, count: int) -> Mixture:
        """Halve the largest segment until there are ``count``, even if the rows give no reason."""
        rows, fit = self.rows, self.fits[count]
        labels = np.unique(fit.mixture.labels(fit.rows), return_inverse=True)[1]
        for new in range(labels.max() + 1, count):
            sizes = np.bincount(labels, rows.weights) * (np.bincount(labels) > 1)
            largest = (labels == sizes.argmax())[:, None].astype(float)
            labels[starts.halves(self._geometry(rows), largest, self.random)[:, 0] > 0] = new
        counts = rows.counts_by_label(labels) * _OVERWHELMING
        return m_step(rows, self.emissions, counts, self.emissions.start(counts))[0]

    def _geometry(self, rows: RowMatrix) -> Geometry:
        return Geometry(rows, self.emissions, _UNORDERED_WEIGHT)

    def _start(self, rows: RowMatrix, groups: NDArray[Any]) -> Fit:
        """EM from labels, or from responsibilities."""
        counts = rows.counts_by_label(groups) if groups.ndim == 1 else rows.counts(groups)
        return run_em(rows, self.emissions, counts)

    def _with_own_slopes(self, fit: Fit) -> Fit:
        for _ in range(_MAX_ROUNDS):
            responsibilities, before = fit.responsibilities(), fit.elbo
            rows = self.rows.regressed(responsibilities)
            counts = rows.counts(responsibilities)
            priors = self.emissions.estimate(counts, fit.priors)[1]
            fit = run_em(rows, self.emissions, counts, self.emissions.infer(counts, priors)[0])
            if not self._is_progress(fit.elbo - before):
                break
        return fit

    def _score(self, fit: Fit) -> float:
        if not self.has_slopes:
            return fit.elbo
        counts = self.rows.counts(fit.responsibilities())
        priors = self.emissions.estimate(counts, fit.priors)[1]
        without_slopes = log_evidence(self.rows, self.emissions, counts, priors)[1] + fit.entropy
        return fit.elbo + _WITHOUT_SLOPES_WEIGHT * without_slopes

    def _is_progress(self, nats: float) -> bool:
        return nats > 1 + _NEGLIGIBLE_GAIN * self.rows.total


def _null_model(undivided: Fit, has_links: bool) -> tuple[float, float]:
    """The evidence and the likelihood of a single segment: what several must beat.

    With far more columns than rows, segments of noise can have a higher ELBO than one segment. So
    unless some values are linked, they must also beat its highest likelihood.
    """
    rows, spec = undivided.rows, undivided.emissions.spec
    coding = rows.coding
    # A row that ticks nothing is not fitted. If every variable is an option, leaving those rows
    # out makes the rest look dependent, so the likelihood is conditioned on a tick.
    blanks = coding.starts[: len(coding.slots.positions)]
    unticked = 0.0
    if spec.is_observed[blanks].all():
        lone = np.setdiff1d(blanks, coding.ticks - 1)
        empty = np.append(lone, coding.starts[coding.family_columns])
        unticked = float(np.prod(undivided.counts[empty] / rows.total))
    highest = float(undivided.likelihood - rows.total * np.log1p(-unticked))
    if has_links and not unticked:
        return undivided.elbo, highest
    return max(undivided.elbo, highest - cost_of_slopes(rows)), highest
