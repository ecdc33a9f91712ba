"""Writes a small store in today's format, for the tests to prove that later versions read it.

Run it once for each new format. It never overwrites the sample of an earlier one.
"""

import sys
from pathlib import Path

import pandas as pd

import graphclust as gc
from graphclust.stores.base import FORMAT


def pets() -> pd.DataFrame:
    """A made-up table with a column of every kind, and blank cells."""
    rows = [
        *[("cat", "flat", "fish", "yes")] * 18,
        *[("cat", "flat", "mice", "yes")] * 12,
        *[("dog", "farm", "pâté", "no")] * 21,
        *[("bird", None, None, "no")] * 3,
    ]
    frame = pd.DataFrame(rows, columns=["animal", "home", "food", "indoor"])
    return frame.assign(
        kilos=[0.5 + row / 4 for row in frame.index],
        tag=[f"{row:03}" for row in frame.index],
        note=[f"note {row}" for row in frame.index],
    )


def main() -> None:
    path = Path(__file__).parents[1] / f"tests/stores/format{FORMAT}.db"
    if path.exists():
        sys.exit(f"{path.name} exists, and must stay as it is.")
    with gc.open_store(path) as store:
        store.load(pets(), "pets", label="indoor", id="tag", ignore="note", records=True)
        store.cluster("pets", gc.CLICK(alpha=1.5, min_support=0.1))
        store.cluster("pets", gc.Segments(n_clusters=2))


if __name__ == "__main__":
    main()
