"""Turns groups of rows into clusters that a person can read.

A trait is telling when its share of the cluster is far above its share of the table, by the
Kullback–Leibler divergence of the two. A cluster's lift is the geometric mean, over its traits,
of the one share divided by the other. Everything is worked out from counts.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from statistics import geometric_mean

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap
from scipy.special import rel_entr

from graphclust import metrics
from graphclust.mining.rowsets import bitmap_of
from graphclust.result import Cluster, Trait
from graphclust.table.encoded import Attribute, EncodedTable, Table
from graphclust.threads import spans
from graphclust.wording import number_words

MAX_TRAITS = 5
MAX_BLANK_TRAITS = 2
MAX_TRAIT_VALUES = 20

# A trait is left out when it tells little, both in nats and beside the cluster's first trait.
_LITTLE_NATS = 0.03
_LITTLE_SHARE = 0.1
# A list is harder to read than one value or one range, and a blank says less than an answer.
_LIST_DISCOUNT = 0.15
_BLANK_DISCOUNT = 0.5
# A list of values names none that has less than this share of the cluster.
_LEAST_LISTED = 0.03
_CHUNK_ROWS = 1 << 20
_RANGE_WORDS = re.compile("–| to ")

Shares = NDArray[np.float64]


def clusters_from_labels(
    table: EncodedTable, labels: NDArray[np.integer], leave_out: Collection[int] = ()
) -> tuple[tuple[Cluster, ...], NDArray[np.int64]]:
    """Describe a partition, largest cluster first; -1 is in no cluster and empty labels vanish.

    Also returns each cluster's label in ``labels``, to put a model's centres in the same order.
    ``leave_out`` has the positions of attributes that no description should name.
    """
    counts = metrics.tally(table, labels, int(labels.max(initial=-1)) + 1)
    clusters, order = describe(table, counts, leave_out)
    pairs = zip(clusters, order.tolist(), strict=True)
    return tuple(replace(each, rows=_rows_with(label, labels)) for each, label in pairs), order


def describe(
    table: Table, counts: metrics.Tally, leave_out: Collection[int] = ()
) -> tuple[tuple[Cluster, ...], NDArray[np.int64]]:
    """Like `clusters_from_labels`, from counts alone: the clusters have no rows."""
    sizes = counts.sizes[1:]
    found: dict[int, list[tuple[float, Trait]]] = {
        label: [] for label in np.flatnonzero(sizes).tolist()
    }
    for position in by_content(table.attributes):
        if position in leave_out:
            continue
        attribute, crossed = table.attributes[position], counts.by_attribute[position]
        overall, scale = crossed.sum(axis=0) / table.n_rows, _scale(attribute)
        for label, traits in found.items():
            cells = slice(*crossed.indptr[label + 1 : label + 3])
            inside = np.zeros(len(overall))
            inside[crossed.indices[cells]] = crossed.data[cells] / sizes[label]
            traits += _candidates(attribute, scale, inside, overall)

    shown = {label: _most_telling(traits) for label, traits in found.items()}
    order = sorted(
        shown, key=lambda label: (-sizes[label], [(t.values, t.share) for t in shown[label]],
                                  [t.attribute for t in shown[label]])
    )  # fmt: skip
    clusters = tuple(
        Cluster(number, shown[label], int(sizes[label]), _lift(shown[label]))
        for number, label in enumerate(order)
    )
    return clusters, np.array(order, dtype=np.int64)


def joined_range(attribute: Attribute, codes: Sequence[int] | NDArray[np.integer]) -> str:
    """Adjacent ranges of a numeric column as one, for `Trait.phrase`. Empty for other values."""
    first, last = min(codes), max(codes)
    if attribute.kind != "numeric" or not 1 < len(codes) == last - first + 1:
        return ""
    low = _RANGE_WORDS.split(attribute.values[first])[0]
    high = _RANGE_WORDS.split(attribute.values[last])[-1]
    if last == len(attribute.values) - 1:
        return f"{low} or more" if first else "any"
    if first == 0:
        return f"under {number_words(attribute.cuts[last])}"
    return f"{low}{' to ' if low.startswith('-') else '–'}{high}"


def by_content(attributes: Sequence[Attribute]) -> list[int]:
    """The attributes' positions, in an order that moving the columns does not change."""
    keys = [(each.values, each.supports, each.name) for each in attributes]
    return sorted(range(len(keys)), key=keys.__getitem__)


def _rows_with(label: int, labels: NDArray[np.integer]) -> BitMap:
    rows = BitMap()
    for span in spans(len(labels), _CHUNK_ROWS):
        members = np.flatnonzero(labels[span] == label) + span.start
        rows |= bitmap_of(members.astype(np.uint32))
    return rows


def _scale(attribute: Attribute) -> NDArray[np.intp] | None:
    """The codes from least to greatest, if the values are ranges or whole numbers."""
    if attribute.kind == "numeric":
        return np.arange(len(attribute.values))
    try:
        return np.argsort([int(value) for value in attribute.values])
    except ValueError:
        return None


def _candidates(
    attribute: Attribute, scale: NDArray[np.intp] | None, inside: Shares, overall: Shares
) -> Iterator[tuple[float, Trait]]:
    """A column's traits, with how much each tells. In the shares, blanks come first."""

    def trait_of(cells: NDArray[np.intp]) -> Trait:
        values = tuple(attribute.values[cell - 1] for cell in cells if cell)
        share, usual = (min(float(each[cells].sum()), 1.0) for each in (inside, overall))
        return Trait(attribute.name, values, share, usual, joined_range(attribute, cells - 1))

    def telling(share: Shares, usual: Shares) -> Shares:
        if len(attribute.values) == 1:
            return _telling(share, usual)
        # An answer must stand out among the answers too, or it would say only "not blank".
        among_answers = _telling(share / inside[1:].sum(), usual / overall[1:].sum())
        return np.minimum(_telling(share, usual), among_answers)

    if inside[0] > overall[0]:
        yield _telling(inside[0], overall[0]).item() * _BLANK_DISCOUNT, trait_of(np.array([0]))
    typical = np.flatnonzero((inside[1:] >= overall[1:]) & (inside[1:] > 0)) + 1
    if not len(typical):
        return
    ranked = typical[np.lexsort((-inside[typical], -rel_entr(inside[typical], overall[typical])))]
    ranked = np.append(ranked[0], ranked[1:][inside[ranked[1:]] >= _LEAST_LISTED])
    ranked = ranked[: 1 if attribute.kind == "numeric" else MAX_TRAIT_VALUES]
    scores = telling(inside[ranked].cumsum(), overall[ranked].cumsum())
    scores *= np.arange(1, len(ranked) + 1) ** -_LIST_DISCOUNT
    yield scores.max(), trait_of(ranked[: scores.argmax() + 1])
    if scale is not None:
        stretch = scale[_best_stretch((inside - overall)[scale + 1])] + 1
        if len(stretch) > 1:
            yield telling(inside[stretch].sum(), overall[stretch].sum()).item(), trait_of(stretch)


def _telling(share: Shares, usual: Shares) -> Shares:
    """The divergence, discounted for what most rows have anyway. Ties go to the commoner."""
    rest, usual_rest = np.maximum(1 - share, 0), np.maximum(1 - usual, 1e-12)
    divergence = rel_entr(share, usual) + rel_entr(rest, usual_rest)
    return divergence * np.sqrt(usual_rest) * (share > usual) + 1e-9 * share


def _best_stretch(excess: Shares) -> slice:
    """The consecutive entries with the greatest sum."""
    sums = np.concatenate([[0], excess.cumsum()])
    stop = int(np.argmax(sums - np.minimum.accumulate(sums)))
    return slice(int(np.argmin(sums[: stop + 1])), stop)


def _most_telling(candidates: list[tuple[float, Trait]]) -> tuple[Trait, ...]:
    """The few best traits, at most one a column."""
    ranked = sorted(candidates, key=lambda each: -each[0])
    chosen: dict[str, Trait] = {}
    for telling, trait in ranked:
        if len(chosen) == MAX_TRAITS or telling < min(_LITTLE_NATS, _LITTLE_SHARE * ranked[0][0]):
            break
        if trait.values or sum(not each.values for each in chosen.values()) < MAX_BLANK_TRAITS:
            chosen.setdefault(trait.attribute, trait)
    return tuple(chosen.values())


def _lift(traits: Sequence[Trait]) -> float:
    return geometric_mean([trait.share / trait.overall for trait in traits] or [1.0])
