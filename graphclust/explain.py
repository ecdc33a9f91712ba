"""Turns groups of rows into clusters that a person can read.

Traits are ranked by a KL score: the Kullback–Leibler divergence between a trait's share of the
cluster and its share of the table. Everything is worked out from counts.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap
from scipy.special import rel_entr

from graphclust.arrays import Floats
from graphclust.mining.rowsets import bitmap_of
from graphclust.result import metrics
from graphclust.result.clusters import Cluster, Trait, partition_lift
from graphclust.table.rows import EncodedTable, Table
from graphclust.table.schema import Attribute
from graphclust.threads import spans
from graphclust.wording import not_ticked

MAX_TRAITS = 5
MAX_BLANK_TRAITS = 2
MAX_TRAIT_VALUES = 20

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


class _Candidate(NamedTuple):
    score: float
    trait: Trait
    fact: int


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
    counts = metrics.tally(table, labels, int(labels.max(initial=-1)) + 1)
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
    worded = {fact for at, fact in context.facts.items() if not table.variables[at].notation}
    found: dict[int, list[_Candidate]] = {label: [] for label in np.flatnonzero(rows).tolist()}
    for position in by_content(table.variables):
        attribute, crossed = table.variables[position], counts.by_variable[position]
        fact = context.facts.get(position, position)
        discount = _CODE_DISCOUNT if attribute.notation and fact in worded else 1.0
        off_scale = (
            (np.flatnonzero(~attribute.on_scale) + 1).tolist() if attribute.is_ordered else []
        )
        is_asked = np.ones(crossed.shape[1], dtype=bool)
        is_asked[[code + 1 for code in context.fillers.get(position, ())]] = False
        of_base = is_asked * (in_base @ crossed) / (in_base @ counts.sizes)
        for label, traits in found.items():
            cells = slice(*crossed.indptr[label + 1 : label + 3])
            inside = np.zeros(len(of_base))
            inside[crossed.indices[cells]] = crossed.data[cells] / (sizes[label] or 1)
            overall = crossed.sum(axis=0) / counts.sizes.sum() if label == short else of_base
            traits += (
                _Candidate(score * discount, trait, fact)
                for score, trait in _scored_traits(
                    attribute, off_scale, inside * is_asked, overall * is_asked
                )
            )

    shown = {label: _best_traits(traits) for label, traits in found.items()}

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


def _scored_traits(
    attribute: Attribute, off_scale: list[int], inside: Floats, overall: Floats
) -> Iterator[tuple[float, Trait]]:
    """A variable's traits, each with its score. In the shares, blanks come first."""

    def trait_of(cells: NDArray[np.intp]) -> Trait:
        values = tuple(attribute.values[cell - 1] for cell in cells if cell)
        share, usual = (min(float(each[cells].sum()), 1.0) for each in (inside, overall))
        is_unticked = attribute.is_set and not values
        phrase = not_ticked(*attribute.values) if is_unticked else attribute.span_words(cells - 1)
        return Trait(attribute.name, values, share, usual, phrase)

    def score(share: Floats, usual: Floats) -> Floats:
        if attribute.is_set:
            return _kl_score(share, usual)
        # An answer must stand out among the answers too, or it would say only "not blank".
        among_answers = _kl_score(share / inside[1:].sum(), usual / overall[1:].sum())
        return np.minimum(_kl_score(share, usual), among_answers)

    if inside[0] > overall[0]:
        yield _kl_score(inside[0], overall[0]).item() * _BLANK_DISCOUNT, trait_of(np.array([0]))
    typical = np.flatnonzero((inside[1:] >= overall[1:]) & (inside[1:] > 0)) + 1
    # "Don't know" lies at neither end of a scale, so it is a trait only on its own.
    for cell in filter(typical.__contains__, off_scale):
        yield score(inside[cell], overall[cell]).item(), trait_of(np.array([cell]))
    typical = np.setdiff1d(typical, off_scale) if len(off_scale) else typical
    if not len(typical):
        return
    ranked = typical[np.lexsort((-inside[typical], -rel_entr(inside[typical], overall[typical])))]
    ranked = np.append(ranked[0], ranked[1:][inside[ranked[1:]] >= _MIN_LISTED_SHARE])
    ranked = ranked[: 1 if attribute.scale == "numeric" else MAX_TRAIT_VALUES]
    scores = score(inside[ranked].cumsum(), overall[ranked].cumsum())
    scores *= np.arange(1, len(ranked) + 1) ** -_LIST_DISCOUNT
    yield scores.max(), trait_of(ranked[: scores.argmax() + 1])
    if attribute.is_ordered:
        steps = np.delete(np.arange(len(inside)), [0, *off_scale])
        stretch = steps[_best_stretch((inside - overall)[steps])]
        if len(stretch) > 1:
            yield score(inside[stretch].sum(), overall[stretch].sum()).item(), trait_of(stretch)


def _kl_score(share: Floats, usual: Floats) -> Floats:
    """The divergence, lowered for a trait that most rows have anyway.

    A tiny multiple of ``share`` is added, so that the commoner of two equal traits wins.
    """
    rest, usual_rest = np.maximum(1 - share, 0), np.maximum(1 - usual, 1e-12)
    divergence = rel_entr(share, usual) + rel_entr(rest, usual_rest)
    return divergence * np.sqrt(usual_rest) * (share > usual) + 1e-9 * share


def _best_stretch(excess: Floats) -> NDArray[np.intp]:
    """The consecutive entries with the greatest sum."""
    sums = np.concatenate([[0], excess.cumsum()])
    stop = int(np.argmax(sums - np.minimum.accumulate(sums)))
    return np.arange(np.argmin(sums[: stop + 1]), stop)


def _best_traits(candidates: list[_Candidate]) -> tuple[Trait, ...]:
    """The few that score highest, at most one a fact."""
    ranked = sorted(candidates, key=lambda each: -each.score)
    chosen: dict[int, Trait] = {}
    for score, trait, fact in ranked:
        if len(chosen) == MAX_TRAITS or score < min(_MIN_NATS, _MIN_OF_BEST * ranked[0].score):
            break
        if trait.values or sum(not each.values for each in chosen.values()) < MAX_BLANK_TRAITS:
            chosen.setdefault(fact, trait)
    return tuple(chosen.values())
