"""The edges of a k-partite graph, as plain arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Links:
    """The edges of a k-partite graph, each once, between vertices as `Table` numbers them."""

    source: NDArray[np.int64]
    target: NDArray[np.int64]
    support: NDArray[np.int64]
    lift: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.source)
