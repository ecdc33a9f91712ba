"""Synthetic tables with known clusters, from the papers' generators."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from graphclust.errors import ParameterError

Box = Sequence[tuple[int, int]]


def make_boxes(
    n_rows: int = 100_000,
    n_attributes: int = 10,
    n_values: int = 100,
    *,
    boxes: Sequence[Box] | None = None,
    share: float = 0.05,
    random_state: int = 0,
) -> tuple[pd.DataFrame, np.ndarray]:
    """Uniform categorical rows, plus ``share`` as many again in each box (CLICK, section 4).

    A box is an inclusive range of values for each attribute. By default there are two: 0–9 and
    10–19 on every attribute. Returns the shuffled table and each row's box, or -1.
    """
    if boxes is None:
        boxes = [[(0, 9)] * n_attributes, [(10, 19)] * n_attributes]
    if any(len(box) != n_attributes for box in boxes):
        raise ParameterError(f"Each box needs a range for each of the {n_attributes} attributes.")
    needed = max((high + 1 for box in boxes for _, high in box), default=1)
    if n_values < needed:
        raise ParameterError(f"The planted clusters need at least {needed} values an attribute.")
    random = np.random.default_rng(random_state)
    planted = np.repeat(np.arange(-1, len(boxes)), [n_rows, *[round(n_rows * share)] * len(boxes)])
    random.shuffle(planted)
    members = [np.flatnonzero(planted == number) for number in range(len(boxes))]
    columns = {}
    for position in range(n_attributes):
        codes = random.integers(n_values, size=len(planted), dtype=np.int32)
        for box, rows in zip(boxes, members, strict=True):
            codes[rows] = random.integers(*box[position], size=len(rows), endpoint=True)
        columns[f"A{position + 1}"] = pd.Categorical.from_codes(codes, range(n_values))
    return pd.DataFrame(columns), planted
