"""See how CLICK's α changes the graph and the clusters. It needs no store.

python scripts/sweep_alpha.py examples/customers.csv 4 3 2.5 2
"""

import sys

import pandas as pd

import graphclust as gc


def main(path: str, *alphas: str) -> None:
    table = gc.read_table(path)  # read once, and fitted many times
    rows = []
    for alpha in map(float, alphas):
        model = gc.CLICK(alpha=alpha).fit(table)
        rows.append(
            {
                "alpha": alpha,
                "edges": model.graph_.ecount(),
                "clusters": len(model.clusters_),
                "coverage": (model.labels_ >= 0).mean(),
                "bits_saved": model.score(table),
            }
        )
    print(pd.DataFrame(rows).round(2).to_string(index=False))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
