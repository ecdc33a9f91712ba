"""Patterns: the closed, frequent cliques of the graph of values that meet significantly often."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.algorithms._box_clusters import BoxDescriber, box_model, boxes_of
from graphclust.algorithms.base import Clusterer
from graphclust.algorithms.constraints import POSITIVE, SHARE, Constraint
from graphclust.algorithms.patterns.direction import best_direction
from graphclust.algorithms.patterns.links import links_and_implications
from graphclust.algorithms.patterns.ranking import ranked
from graphclust.algorithms.patterns.search import closed_cliques
from graphclust.errors import LimitError
from graphclust.explain import by_content
from graphclust.mining.density import Density
from graphclust.mining.graph import k_partite_graph, label_with_rows, rows_from_tids
from graphclust.mining.rowsets import bitmap_of
from graphclust.mining.vertex_sets import Box, owners_of
from graphclust.progress import phase
from graphclust.result import UNCLUSTERED, Cluster, Findings, Presentation
from graphclust.result.asked import skips_of, unasked
from graphclust.result.clusters import Rule
from graphclust.result.significance import LEAST_LIFT, LEAST_ROWS
from graphclust.scoring import Plain, decisions
from graphclust.table.limits import MAX_COLUMNS
from graphclust.table.rows import EncodedTable
from graphclust.wording import counted


@dataclass(eq=False, repr=False)
class Patterns(Clusterer):
    """The combinations of values that beat chance, most telling first; exact, and may overlap.

    Parameters
    ----------
    alpha : float, default 1.2
        How many times as often as their own shares predict every two values must meet.
    min_share : float, optional
        The share of the rows that a pattern must hold. By default, the lowest that fits.

    Attributes
    ----------
    clusters_ : list of Cluster
        Each next one explains the most that those before it do not.
    labels_ : ndarray
        Each row's first pattern, or -1.
    graph_ : igraph.Graph
        Its vertices have attribute, value, support and tids; its edges support and lift.

    Examples
    --------
    >>> baskets = [{"tea", "scone"}] * 20 + [{"soap"}] * 60
    >>> Patterns().fit(baskets).clusters_[0].values
    {'items': ('scone', 'tea')}
    """

    alpha: float = LEAST_LIFT
    min_share: float | None = None

    constraints: ClassVar[dict[str, Constraint]] = {"alpha": POSITIVE, "min_share": SHARE.or_none()}
    presentation = Presentation(is_ranked=True, cards="patterns")
    _takes_keys = True
    _most_options = MAX_COLUMNS

    def _cluster(self, table: EncodedTable) -> Findings:
        density, ranks = Density(table, self.alpha, "marginal"), _ranks(table)
        with phase("Counting pairs"):
            links, implied = links_and_implications(table, density)
        asked = LEAST_ROWS
        if self.min_share is not None:
            asked = math.ceil(Fraction(str(self.min_share)) * table.n_rows)
        with phase("Searching for patterns"):
            # Below the cut of a large set, some patterns would be missed. None has a single row.
            cut = self._least_support if self._least_support > 2 else 0
            supports, floor = closed_cliques(table, links, ranks, max(asked, cut))
        share = _share_of(floor, table.n_rows)
        if self.min_share is not None and floor > asked:
            raise LimitError(
                f"There are too many patterns at min_share={_written(self.min_share)}. "
                f"The lowest that fits is min_share={_written(share)}, or {counted(floor, 'row')}."
            )
        with phase("Ranking patterns"):
            self.graph_ = label_with_rows(k_partite_graph(table.attributes, links), table.features)
            rows = dict(zip(supports, rows_from_tids(self.graph_, supports), strict=True))
            leading, others = ranked(table, rows, implied, ranks.tolist())
            supports = {box: supports[box] for box in leading + others}
            clusters = BoxDescriber(table, density).clusters(
                supports, map(rows.__getitem__, supports)
            )
        remark = self._remark(len(links), len(clusters), floor, share, is_raised=floor > asked)
        if table.outcome:
            remark += " They are found without the outcome; --algorithm subgroups searches by it."
        return Findings(
            clusters=self._with_rules(clusters, supports, implied, ranks.tolist(), table),
            links=links,
            model=box_model(supports),
            statistics={
                "edges": len(links),
                "min_rows": floor,
                "min_share": share,
                "leading": len(leading),
            },
            remark=remark,
        )

    def _with_rules(
        self,
        clusters: Sequence[Cluster],
        boxes: Iterable[Box],
        implied: Mapping[int, set[int]],
        ranks: Sequence[int],
        table: EncodedTable,
    ) -> tuple[Cluster, ...]:
        vertices = self.graph_.vs
        by_column = zip(
            table.attributes, unasked(table, skips_of(table), table.features), strict=True
        )
        rows = {each.name: bitmap_of(absent.astype(np.uint32)) for each, absent in by_column}
        tids, absent = vertices["tids"], [rows[name] for name in vertices["attribute"]]
        shares = (table.supports / (table.n_rows - np.array(list(map(len, absent))))).tolist()
        names = [
            (name, (value,))
            for name, value in zip(vertices["attribute"], vertices["value"], strict=True)
        ]

        def with_rule(cluster: Cluster, box: Box) -> Cluster:
            rarest_first = tuple(sorted(box, key=ranks.__getitem__, reverse=True))
            vertex, confidence = best_direction(
                rarest_first, cluster.support, tids, absent, shares, implied
            )
            at = [(each.attribute, each.values) for each in cluster.traits].index(names[vertex])
            return replace(cluster, rule=Rule(at, confidence))

        return tuple(map(with_rule, clusters, boxes))

    def _counted_columns(self) -> list[str]:
        return self._described_columns()

    def _decision(self, absent: Collection[str]) -> Plain:
        return decisions.of_boxes(boxes_of(self.result_.model), self.result_.outline)

    def _label(self, table: EncodedTable) -> NDArray[np.int64]:
        boxes = boxes_of(self.result_.model)
        labels, labelled = np.full(table.n_rows, UNCLUSTERED, dtype=np.int64), BitMap()
        graph = label_with_rows(k_partite_graph(table.attributes, None), table.features)
        for number, rows in enumerate(rows_from_tids(graph, boxes)):
            if new := rows - labelled:
                labels[new.to_array()] = number
                labelled |= new
        return labels

    def _remark(self, n_links: int, n_found: int, floor: int, share: float, is_raised: bool) -> str:
        if not n_links:
            return (
                f"No two values meet over {self.alpha:g} times as often as their own shares "
                "predict, beyond what chance gives."
            )
        least = f"{counted(floor, 'row')} or more (min_share={_written(share)})"
        found = f"These are all the patterns of {least}." if n_found else f"No pattern has {least}."
        return f"{found} Rarer ones are too many to keep." if is_raised else found


def _ranks(table: EncodedTable) -> NDArray[np.int64]:
    """Each vertex's place, from the commonest. Ties fall the same way wherever the columns are."""
    places = np.argsort(by_content(table.variables))[owners_of(table)]
    return np.argsort(np.lexsort((places, -table.supports)))


def _share_of(rows: int, n_rows: int) -> float:
    """A short decimal that, as ``min_share``, gives just this floor."""
    scales = (10**digits for digits in range(len(str(n_rows)) + 1))
    shares = (Fraction(rows * scale // n_rows, scale) for scale in scales)
    return float(next(share for share in shares if math.ceil(share * n_rows) == rows))


def _written(share: float) -> str:
    return np.format_float_positional(share, trim="-")
