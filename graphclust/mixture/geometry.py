"""Rows as points, for finding the directions along which they differ most.

As in multiple correspondence analysis, each value is an axis scaled by its rarity. A number is
one axis. A gap lies at the centre.
"""

import numpy as np

from graphclust.arrays import Floats
from graphclust.mixture.emissions import Emissions
from graphclust.mixture.emissions.nominal import Nominal
from graphclust.mixture.emissions.ordinal import Ordinal
from graphclust.mixture.emissions.ranks import Ranks
from graphclust.mixture.rows import RowMatrix

# Added to each value's share, so that a few rare values cannot own an eigenvector.
_DAMPING = 0.02


class Geometry:
    """``unordered`` weights the directions of an ordinal column that do not follow its order."""

    def __init__(self, rows: RowMatrix, emissions: Emissions, unordered: float) -> None:
        self.rows, coding, spec = rows, rows.coding, emissions.spec
        of_numbers = np.arange(len(coding.owners) - coding.n_slots) % 3
        # The statistics that count a column's rows.
        self._is_count = np.append(spec.is_observed, of_numbers == 0)[:, None]
        self.totals = rows.counts(np.ones((len(rows), 1)))
        shares = self._means(self.totals)[: coding.n_slots, 0]
        scales = np.append(spec.is_observed / np.sqrt(shares + _DAMPING), of_numbers == 1)
        self._scales = (scales * np.sqrt(spec.powers[coding.owners]))[:, None]
        self._order, self._kept = np.zeros_like(self._scales), np.ones_like(self._scales)
        for each in emissions.parts:
            part = each.shares if isinstance(each, Ranks) else each
            if isinstance(part, Ordinal):
                nominal: Nominal = part.unordered
                self._order[part.statistics, 0] = part.features[:, 0] * np.sqrt(nominal.overall)
                self._kept[part.statistics] = unordered

    def project(self, counts: Floats, vectors: Floats) -> Floats:
        """Each row's coordinates, from the centre of the rows that gave ``counts``."""
        coding, scaled = self.rows.coding, self._scales * self._along_order(vectors)
        centres = coding.by_column(scaled * self._means(counts))
        return self.rows.sums(scaled - centres[coding.owners] * self._is_count)

    def places_along(self, direction: Floats) -> Floats:
        """Each row's place on a line, from the columns that it has. Gaps draw it to no centre."""
        coding = self.rows.coding
        known = self.rows.sums(coding.by_column(direction**2)[coding.owners] * self._is_count)
        return (self.project(self.totals, direction) / np.maximum(known, 1e-9))[:, 0]

    def pull(self, counts: Floats, coordinates: Floats) -> Floats:
        """The transpose of `project`."""
        coding, pulled = self.rows.coding, self.rows.counts(coordinates)
        pulled -= coding.by_column(pulled * self._is_count)[coding.owners] * self._means(counts)
        return self._along_order(pulled * self._scales)

    def _means(self, counts: Floats) -> Floats:
        coding = self.rows.coding
        return counts / np.maximum(coding.by_column(counts * self._is_count), 1e-9)[coding.owners]

    def _along_order(self, vectors: Floats) -> Floats:
        coding = self.rows.coding
        along = self._order * coding.by_column(self._order * vectors)[coding.owners]
        return self._kept * vectors + (1 - self._kept) * along
