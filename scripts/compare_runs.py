"""See where two stored runs agree, row by row. `graphclust list` shows the runs' ids.

python scripts/compare_runs.py run-3fa9c1 run-07b2e4
"""

import sys

import pandas as pd
from sklearn.metrics import adjusted_rand_score

import graphclust as gc


def main(first_id: str, second_id: str) -> None:
    with gc.open_store(create=False) as store:
        first, second = store.run(first_id), store.run(second_id)
    if first.dataset != second.dataset:
        sys.exit(f"One run is of {first.dataset!r} and the other of {second.dataset!r}.")

    shared = pd.crosstab(first.labels, second.labels)
    print("Rows by cluster; -1 is no cluster.")
    print(shared.rename_axis(index=first.algorithm, columns=second.algorithm).to_string())
    print(f"Adjusted Rand index: {adjusted_rand_score(first.labels, second.labels):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
