"""Turns groups of rows into clusters that a person can read.

Traits are ranked by a KL score: the Kullback–Leibler divergence between a trait's share of the
cluster and its share of the table, both among the rows that were asked. A trait must also be beyond
chance, given how many others might have been picked. Everything is worked out from counts.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap
from scipy.special import gammaln, rel_entr

from graphclust.arrays import Floats
from graphclust.mining.rowsets import bitmap_of
from graphclust.result import metrics
from graphclust.result.asked import skips_of
from graphclust.result.clusters import Cluster, Trait, partition_lift
from graphclust.result.significance import least_z, z_scores
from graphclust.table.batteries import batteries_of
from graphclust.table.rows import EncodedTable, Table
from graphclust.table.schema import Attribute
from graphclust.threads import spans
from graphclust.wording import not_ticked

MAX_TRAITS = 5
MAX_BLANK_TRAITS = 2
MAX_TRAIT_VALUES = 20
# Of rated items, those at one end outnumber those at the other by at most this, if there are both.
MAX_IMBALANCE = 2

# A trait is shown if it scores this many nats, or this share of the score of the cluster's best.
_MIN_NATS = 0.03
_MIN_OF_BEST = 0.1
# A list of n values is harder to read than one value, so its score is divided by n to this power.
_LIST_DISCOUNT = 0.15
# A blank says less than an answer, so its score is multiplied by this.
_BLANK_DISCOUNT = 0.5
# The score of a numeric code is multiplied by this, if another column says the same in words.
_CODE_DISCOUNT = 0.6
# Beyond its first value, a list names only those that this share of the cluster has.
_MIN_LISTED_SHARE = 0.03
_CHUNK_ROWS = 1 << 20
_TINY = 1e-12

# Places among a variable's cells: 0 for the blanks, and a value's code plus 1.
Cells = NDArray[np.intp]


class _Test(NamedTuple):
    """A 2 × 2 table, and the log of how many other values might have been picked in its place."""

    held: float
    size: float
    all_held: float
    all_size: float
    log_choices: float
    is_list: bool


class _Candidate(NamedTuple):
    """A rated item's ``end`` is 1 or -1. Few become a ``trait``, so that is made when called."""

    score: float
    test: _Test
    fact: int
    end: int
    is_blank: bool
    trait: Callable[[], Trait]


class _Side(NamedTuple):
    """Some rows' weight in each of a variable's cells, blanks first, and that of those asked."""

    cells: Floats
    asked: float


@dataclass(frozen=True)
class Context:
    """What an algorithm has learnt that bears on the descriptions.

    Attributes
    ----------
    facts : for a variable that repeats another, that other. A cluster names one of them at most.
    fillers : by variable, the codes that stand for "not asked".
    short : the label of the rows that answered little. They come last.
    among_clustered : whether to compare a cluster only with the rows of those that are not short.
    """

    facts: Mapping[int, int] = field(default_factory=dict)
    fillers: Mapping[int, list[int]] = field(default_factory=dict)
    short: int | None = None
    among_clustered: bool = False


def clusters_from_labels(
    table: EncodedTable, labels: NDArray[np.integer]
) -> tuple[tuple[Cluster, ...], NDArray[np.int64]]:
    """Describe a partition, largest cluster first; -1 is in no cluster and empty labels vanish.

    Also returns each cluster's label in ``labels``, to put a model's centres in the same order.
    """
    counts = metrics.tally(table, labels, int(labels.max(initial=-1)) + 1, skips_of(table))
    clusters, order = describe(table, counts, Context())
    return with_rows(clusters, order, labels), order


def with_rows(
    clusters: Sequence[Cluster], order: NDArray[np.int64], labels: NDArray[np.integer]
) -> tuple[Cluster, ...]:
    pairs = zip(clusters, order.tolist(), strict=True)
    return tuple(replace(each, rows=_rows_with(label, labels)) for each, label in pairs)


def describe(
    table: Table, counts: metrics.Tally, context: Context
) -> tuple[tuple[Cluster, ...], NDArray[np.int64]]:
    """Like `clusters_from_labels`, from counts alone: the clusters have no rows."""
    rows, sizes, short = counts.rows[1:], counts.sizes[1:], context.short
    in_base = np.array([not context.among_clustered, *(at != short for at in range(len(rows)))])
    found: dict[int, list[_Candidate]] = {label: [] for label in np.flatnonzero(rows).tolist()}
    variables = table.variables
    owners = np.repeat(np.arange(len(table.attributes)), [a.n_variables for a in table.attributes])
    worded = {fact for at, fact in context.facts.items() if not variables[at].notation}
    rated = {at for battery in batteries_of(variables) for at in battery.items}
    for position in by_content(variables):
        attribute, crossed = variables[position], counts.by_variable[position]
        fact = context.facts.get(position, position)
        discount = _CODE_DISCOUNT if attribute.notation and fact in worded else 1.0
        bases, asked = np.array([counts.rows, counts.sizes]) - counts.unasked[owners[position]]
        base = _Side(in_base @ crossed, in_base @ asked)
        search = _Search(attribute, base, context.fillers.get(position, []))
        for label, traits in found.items():
            held = slice(*crossed.indptr[label + 1 : label + 3])
            inside = _Side(np.zeros(crossed.shape[1]), asked[label + 1])
            inside.cells[crossed.indices[held]] = crossed.data[held]
            for score, test, cells in search.choices(inside, in_base[label + 1]):
                trait = partial(
                    search.trait, cells, inside, int(bases[label + 1]), int(rows[label])
                )
                end = search.end_of(cells) if position in rated else 0
                traits.append(_Candidate(score * discount, test, fact, end, not cells[0], trait))

    n_tests = len(variables) * len(found)
    shown = {label: _best_traits(traits, n_tests) for label, traits in found.items()}

    def place(label: int) -> tuple[object, ...]:
        traits = [(each.values, each.share) for each in shown[label]]
        return label == short, -sizes[label], traits, [each.attribute for each in shown[label]]

    order = sorted(shown, key=place)
    clusters = tuple(
        Cluster(
            number,
            shown[label],
            int(rows[label]),
            partition_lift(shown[label]),
            weighted_share=float(sizes[label] / counts.sizes.sum()) if table.weight_kind else None,
            answered_little=label == short,
        )
        for number, label in enumerate(order)
    )
    return clusters, np.array(order, dtype=np.int64)


def by_content(attributes: Sequence[Attribute]) -> list[int]:
    """The attributes' positions, in an order that depends on neither the file's nor letter case."""
    keys = [([*map(str.casefold, a.values)], a.supports, a.name.casefold()) for a in attributes]
    return sorted(range(len(keys)), key=keys.__getitem__)


def _rows_with(label: int, labels: NDArray[np.integer]) -> BitMap:
    rows = BitMap()
    for span in spans(len(labels), _CHUNK_ROWS):
        members = np.flatnonzero(labels[span] == label) + span.start
        rows |= bitmap_of(members.astype(np.uint32))
    return rows


class _Search:
    """Finds the values of one variable that set a cluster apart from the base.

    Cell 0 is the blanks, or for an option the rows that did not tick it. Fillers are shown among
    the answers, as in a profile, but a trait must stand out among the real ones.
    """

    def __init__(self, attribute: Attribute, base: _Side, fillers: list[int]) -> None:
        self._attribute, self._base = attribute, base
        self._fillers = np.array(fillers, np.intp) + 1
        self._is_step = np.append(False, attribute.on_scale)
        self._steps = np.flatnonzero(self._is_step)
        self._answers = self._answers_of(base)

    def choices(self, inside: _Side, is_in_base: bool) -> Iterator[tuple[float, _Test, Cells]]:
        """Some cells that might be a trait, each with its score and its test."""
        size, ours = inside.cells.sum(), self._answers_of(inside)
        if not size:
            return
        blank = np.array([0])
        if not self._attribute.is_set and inside.cells[0] / size > self._blank_share:
            score, test = self._judged(inside.cells, self._base.cells, blank, 0, is_in_base)
            yield score * _BLANK_DISCOUNT, test, blank
        if not ours.any():
            return
        usual = self._answers / (self._answers.sum() or 1)
        for cells, discount, log_choices in self._subsets(ours / ours.sum(), usual):
            score, test = self._judged(ours, self._answers, cells, log_choices, is_in_base)
            # What few were asked says little of the whole cluster.
            yield score * discount * ours.sum() / size, test, cells

    def trait(self, cells: Cells, inside: _Side, n_asked: int, n_rows: int) -> Trait:
        attribute = self._attribute
        if not attribute.is_set and cells[0] == 0:
            share = float(inside.cells[0] / inside.cells.sum())
            return Trait(attribute.name, (), share, self._blank_share, base=n_rows)
        share, overall = (self._share(each, cells) for each in (inside, self._base))
        if cells[0] == 0:
            return Trait(attribute.name, (), share, overall, not_ticked(*attribute.values), n_asked)
        codes = np.sort(cells - 1) if attribute.is_ordered else cells - 1
        values = tuple(attribute.values[code] for code in codes)
        return Trait(attribute.name, values, share, overall, attribute.span_words(codes), n_asked)

    def end_of(self, cells: Cells) -> int:
        """1 for steps that reach the top of the scale, -1 the bottom, and 0 both or neither."""
        return int(self._steps[-1] in cells) - int(self._steps[0] in cells)

    @property
    def _blank_share(self) -> float:
        return float(self._base.cells[0] / (self._base.cells.sum() or 1))

    def _share(self, side: _Side, cells: Cells) -> float:
        held = side.asked - side.cells[1] if cells[0] == 0 else side.cells[cells].sum()
        return float(np.clip(held / side.asked, 0, 1).round(12)) if side.asked > 0 else 0.0

    def _answers_of(self, side: _Side) -> Floats:
        answers = side.cells.astype(np.float64)
        answers[0] = max(side.asked - answers[1], 0) if self._attribute.is_set else 0
        answers[self._fillers] = 0
        return answers

    def _subsets(self, shares: Floats, usual: Floats) -> Iterator[tuple[Cells, float, float]]:
        """Each with a discount for being hard to read, and the log of how many are like it."""
        n_values, steps = len(self._attribute.values), self._steps
        typical = np.flatnonzero((shares >= usual) & (shares > 0))
        if self._attribute.is_set:
            yield typical[-1:], _BLANK_DISCOUNT if typical[-1] == 0 else 1, 0
            return
        if self._attribute.is_ordered:
            # "Don't know" lies at neither end of a scale, so it is a trait only on its own.
            is_step = self._is_step[typical]
            yield from ((cell, 1, np.log(n_values)) for cell in typical[~is_step, None])
            typical = typical[is_step]
        if not len(typical):
            return
        evidence = rel_entr(shares[typical], np.maximum(usual[typical], _TINY))
        ranked = typical[np.lexsort((-shares[typical], -evidence))]
        ranked = np.append(ranked[0], ranked[1:][shares[ranked[1:]] >= _MIN_LISTED_SHARE])
        ranked = ranked[: 1 if self._attribute.scale == "numeric" else MAX_TRAIT_VALUES]
        discounts = np.arange(1, len(ranked) + 1) ** -_LIST_DISCOUNT
        scores = _kl_score(shares[ranked].cumsum(), usual[ranked].cumsum()) * discounts
        # The first value stands in, should chance explain the list.
        for n in sorted({1, int(scores.argmax()) + 1}):
            log_lists = gammaln(n_values + 1) - gammaln(n + 1) - gammaln(n_values - n + 1)
            yield ranked[:n], discounts[n - 1], log_lists
        if len(steps) and len(stretch := steps[_best_stretch((shares - usual)[steps])]) > 1:
            yield stretch, 1, np.log(len(steps) * (len(steps) - 1) / 2)

    def _judged(
        self, ours: Floats, base: Floats, cells: Cells, log_choices: float, is_in_base: bool
    ) -> tuple[float, _Test]:
        (held, size), (all_held, all_size) = ((x[cells].sum(), x.sum()) for x in (ours, base))
        score = float(_kl_score(held / size, all_held / (all_size or 1)))
        if not is_in_base:
            all_held, all_size = all_held + held, all_size + size
        is_list = len(cells) > 1 and not self._attribute.is_ordered
        return score, _Test(held, size, all_held, all_size, log_choices, is_list)


def _margins(tests: list[_Test], n_tests: int) -> Floats:
    """How far each z is past what chance explains."""
    held, size, all_held, all_size, log_choices, is_list = np.array(tests).T
    least = least_z(n_tests, log_choices)
    # Too few rows for any test are still described by what all of them have, and no other row.
    exact = z_scores(size, size, size, all_size)
    return z_scores(held, size, all_held, all_size) - np.where(
        is_list, least, np.fmin(least, exact)
    )


def _kl_score(share: Floats, usual: Floats) -> Floats:
    """The divergence, lowered for a trait that most rows have anyway.

    A tiny multiple of ``share`` is added, so that the commoner of two equal traits wins.
    """
    rest, usual_rest = np.maximum(1 - share, 0), np.maximum(1 - usual, _TINY)
    divergence = rel_entr(share, np.maximum(usual, _TINY)) + rel_entr(rest, usual_rest)
    return divergence * np.sqrt(usual_rest) * (share > usual) + 1e-9 * share


def _best_stretch(excess: Floats) -> NDArray[np.intp]:
    """The consecutive entries with the greatest sum."""
    sums = np.concatenate([[0], excess.cumsum()])
    stop = int(np.argmax(sums - np.minimum.accumulate(sums)))
    return np.arange(np.argmin(sums[: stop + 1]), stop)


def _best_traits(candidates: list[_Candidate], n_tests: int) -> tuple[Trait, ...]:
    """The few that score highest, at most one a fact. If chance explains all, the least likely."""
    if not candidates:
        return ()
    margins = _margins([each.test for each in candidates], n_tests)
    ranked = sorted(compress(candidates, margins >= 0), key=lambda each: -each.score)
    if not ranked:
        return (candidates[margins.argmax()].trait(),)
    best: dict[int, _Candidate] = {}
    n_blanks, floor = 0, min(_MIN_NATS, _MIN_OF_BEST * ranked[0].score)
    for each in ranked:
        if (
            each.score >= floor
            and each.fact not in best
            and n_blanks + each.is_blank <= MAX_BLANK_TRAITS
        ):
            best[each.fact], n_blanks = each, n_blanks + each.is_blank
    chosen, others = [*best.values()][:MAX_TRAITS], [*best.values()][MAX_TRAITS:]
    # Five dislikes do not say what a segment likes.
    while abs(lean := sum(each.end for each in chosen)) > MAX_IMBALANCE:
        if not (opposite := next((each for each in others if each.end * lean < 0), None)):
            break
        del chosen[max(at for at, each in enumerate(chosen) if each.end * lean > 0)]
        others = [each for each in others if each is not opposite]
        chosen.append(opposite)
    return tuple(each.trait() for each in chosen)
