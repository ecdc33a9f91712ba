"""The search for the best mixture of a given size.

EM finds a local optimum, so several starts compete on their ELBO. The winner's segments are then
split and merged again, in the manner of SMEM (Ueda, Nakano, Ghahramani and Hinton, 2000).
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphclust.mixture import starts
from graphclust.mixture.em import THOROUGH, Fit, cost_of_slopes, log_evidence, m_step, run_em
from graphclust.mixture.emissions import Emissions, Roles
from graphclust.mixture.geometry import Geometry
from graphclust.mixture.merging import merge
from graphclust.mixture.model import Mixture
from graphclust.mixture.rows import Rows

# To count as structure, a fit must gain this many nats over one segment (a Bayes factor of 20),
# and this many for each row.
_LEAST_GAIN = 3.0
_LEAST_GAIN_A_ROW = 0.001
# Segments of correlated numbers can be told apart along any thin direction, which rarely means
# much. So among fits of one size, the evidence without slopes counts too, with this weight.
_WITHOUT_SLOPES = 0.3
# Slopes that explain this many nats a row can hide segments.
_STRONG_SLOPES = 0.05
# Whole numbers may be codes, so the starts do not rest on their order alone.
_UNORDERED = 0.5

_OVERLAP = 0.15
_MOST_ROUNDS = 3
_SLOPE_ROUNDS = 3
# Small tables have more local optima, and can afford more attempts.
_MOST_ATTEMPTS = 20
_WORK = 2_500_000
_OVERWHELMING = 1e4


class Search:
    """Lets starts compete on their ELBO, and keeps the best fit of each size in ``fits``.

    ``is_whole`` says that the rows are all of the table's.
    """

    def __init__(
        self,
        rows: Rows,
        roles: Roles,
        has_links: bool,
        is_whole: bool,
        seed: int | None,
        with_slopes: bool = True,
    ) -> None:
        self.rows, self.has_links, self.is_whole, self.seed = rows, has_links, is_whole, seed
        self.random, everyone = np.random.default_rng(seed), np.ones((len(rows), 1))
        self.emissions = Emissions(rows.coding, roles, rows.counts(everyone)[:, 0])
        undivided = rows.regressed(everyone) if with_slopes and len(rows.coding.regressed) else rows
        self.has_slopes = bool(undivided.coding.slopes.any())
        self.fits = {1: self._start(undivided, everyone)}
        explained = self.fits[1].elbo - self._start(rows, everyone).elbo if self.has_slopes else 0
        self.has_strong_slopes = explained > _STRONG_SLOPES * rows.total
        self._merits: dict[int, float] = {}
        self._null_evidence = _null_evidence(self.fits[1], has_links)

    @cached_property
    def without_slopes(self) -> "Search":
        """The same search, with numbers taken as independent within a segment."""
        roles = self.emissions.roles
        return Search(self.rows, roles, self.has_links, self.is_whole, self.seed, with_slopes=False)

    def gain(self, count: int) -> float:
        """The nats by which ``count`` segments explain the sample better than chance."""
        return self.fits[count].elbo - self._null_evidence if count > 1 else 0.0

    def beats_chance(self, count: int) -> bool:
        return self.gain(count) > max(_LEAST_GAIN, _LEAST_GAIN_A_ROW * self.rows.total)

    def last_gain(self, count: int) -> float:
        """The nats that the best fit loses if it must do with one segment fewer."""
        return self.fits[count].elbo - max(each.elbo for each in self.one_fewer(count))

    def solve(self, count: int) -> None:
        """Try the starts, then split and merge the winner for as long as that helps."""
        if count == 1:
            return
        rows, attempts = self.rows, min(_WORK // (self.rows.work * count), _MOST_ATTEMPTS)
        points = starts.embed(self._geometry(rows), count, self.random)
        # A start with twice the segments can give a small group one of its own.
        informed = starts.from_embedding(points, rows.weights, 2 * count, self.random)
        self.finish([self.shrunk(self._start(rows, informed), count)], count)
        if self.has_strong_slopes:
            # Segments may have formed along a correlation, so also start with all of it removed.
            # No direction stands out then, so it takes several tries.
            whitened = self.fits[1].rows
            others = starts.embed(
                self._geometry(whitened), count + len(rows.coding.regressed) // 2, self.random
            )
            tries = (
                starts.from_embedding(others, rows.weights, 2 * count, self.random)
                for _ in range(1 + attempts // 4)
            )
            trials = (self.shrunk(self._start(whitened, each), count) for each in tries)
            self.finish(trials, count, 1 + attempts // 10)

        finer = self.one_more(count)
        if not self.is_whole and finer.elbo < self.fits[count].elbo:
            return  # A large sample with no gain from one more segment has no group to miss.
        restarts = (
            starts.from_embedding(points, rows.weights, count, self.random)
            if attempt % 2
            else self.random.permutation(len(rows)) % count
            for attempt in range(attempts)
        )
        self.finish((self._start(rows, each) for each in restarts), count, 1 + attempts // 3)
        for _ in range(_MOST_ROUNDS):
            # The cheapest merge is not always the best, after EM.
            if not self.finish(map(finer.resume, merge(finer, count, 1 + attempts)), count):
                break
            finer = self.one_more(count)

    def halved(self, fit: Fit) -> Fit:
        """A fit with twice the segments."""
        halves = starts.halves(self._geometry(fit.rows), fit.responsibilities(), self.random)
        return self._start(fit.rows, halves)

    def one_more(self, count: int) -> Fit:
        """Split every segment of the best fit, and merge back to all but one split."""
        return self.shrunk(self.halved(self.fits[count]), count + 1)

    def one_fewer(self, count: int) -> Iterator[Fit]:
        """Join the best fit's cheapest pair. That cost overlooks the doubt between two segments,
        so also join the pair that shares the most rows.
        """
        fit = self.fits[count]
        yield self.shrunk(fit, count - 1)
        responsibilities = fit.responsibilities()
        shared = (responsibilities.T * fit.rows.weights) @ responsibilities
        shared = np.triu(shared / np.sqrt(np.outer(*[shared.diagonal() + 1e-9] * 2)), 1)
        if shared.max() > _OVERLAP:
            kept, gone = divmod(int(shared.argmax()), len(fit))
            counts = fit.counts.copy()
            counts[:, kept] += counts[:, gone]
            yield fit.resume(np.delete(counts, gone, axis=1))

    @staticmethod
    def shrunk(fit: Fit, count: int) -> Fit:
        return fit.resume(merge(fit, count)[0])

    def finish(self, trials: Iterable[Fit], count: int, n_finalists: int = 1) -> bool:
        """Run EM on the best trials, with inferred priors. Returns whether the lead grew."""
        before = self._merits.get(count, -np.inf)
        for fit in sorted(trials, key=lambda fit: -fit.elbo)[:n_finalists]:
            for _ in range(2):
                fit = fit.resume(fit.counts, THOROUGH)
            if self.has_slopes:
                fit = self._with_own_slopes(fit)
            if (merit := self._merit(fit)) > self._merits.get(count, -np.inf):
                self.fits[count], self._merits[count] = fit, merit
        return self._merits[count] - before > 1 + _LEAST_GAIN_A_ROW * self.rows.total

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

    def _geometry(self, rows: Rows) -> Geometry:
        return Geometry(rows, self.emissions, _UNORDERED)

    def _start(self, rows: Rows, groups: NDArray[Any]) -> Fit:
        """EM from labels, or from responsibilities."""
        counts = rows.counts_by_label(groups) if groups.ndim == 1 else rows.counts(groups)
        return run_em(rows, self.emissions, counts)

    def _with_own_slopes(self, fit: Fit) -> Fit:
        for _ in range(_SLOPE_ROUNDS):
            responsibilities, before = fit.responsibilities(), fit.elbo
            rows = self.rows.regressed(responsibilities)
            counts = rows.counts(responsibilities)
            priors = self.emissions.estimate(counts, fit.priors)[1]
            fit = run_em(rows, self.emissions, counts, self.emissions.infer(counts, priors)[0])
            if fit.elbo - before < 1 + _LEAST_GAIN_A_ROW * rows.total:
                break
        return fit

    def _merit(self, fit: Fit) -> float:
        if not self.has_slopes:
            return fit.elbo
        counts = self.rows.counts(fit.responsibilities())
        priors = self.emissions.estimate(counts, fit.priors)[1]
        without_slopes = log_evidence(self.rows, self.emissions, counts, priors)[1] + fit.entropy
        return fit.elbo + _WITHOUT_SLOPES * without_slopes


def _null_evidence(undivided: Fit, has_links: bool) -> float:
    """The evidence for a single segment: what several must beat.

    With far more columns than rows, segments of noise can have a higher ELBO than one segment. So
    unless some values are linked, they must also beat its highest likelihood.
    """
    rows, roles = undivided.rows, undivided.emissions.roles
    coding = rows.coding
    # A row that ticks nothing is not fitted. If every variable is an option, leaving those rows
    # out makes the rest look dependent, so the likelihood is conditioned on a tick.
    blanks = coding.starts[: len(coding.slots.positions)]
    unticked = 0.0
    if roles.is_answer[blanks].all():
        lone = np.setdiff1d(blanks, coding.ticks - 1)
        empty = np.append(lone, coding.starts[coding.family_columns])
        unticked = float(np.prod(undivided.counts[empty] / rows.total))
    if has_links and not unticked:
        return undivided.elbo
    highest = undivided.likelihood - cost_of_slopes(rows) - rows.total * np.log1p(-unticked)
    return max(undivided.elbo, float(highest))
