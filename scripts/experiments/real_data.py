"""CLICK's section 4.6, on the public data sets and with the paper's parameters."""

import os

from benchmarks.harness import data_folder

from experiments.output import Output
from graphclust import CLICK, read_table
from graphclust.result import metrics
from graphclust.table.options import ReadOptions
from graphclust.table.rows import EncodedTable


def mushroom(output: Output) -> None:
    """CLICK, Tables 2 and 3"""
    if table := _read("mushroom", label="class"):
        _confusion(output, 2, table, CLICK(0.4, subspace=False, min_support=0.005))
        _confusion(output, 3, table, CLICK(0.4, min_support=0.05))


def votes(output: Output) -> None:
    """CLICK, Tables 4 and 5"""
    if table := _read("votes", label="class"):
        _confusion(output, 4, table, CLICK(0.1, subspace=False, min_support=0.05))
        _confusion(output, 5, table, CLICK(0.1, min_support=0.05))


def reuters(output: Output) -> None:
    """CLICK, Table 7"""
    if table := _read("reuters-words"):
        model = CLICK(0.5, min_support=0.01).fit(table)
        rows = [
            {
                "cluster": cluster.number,
                "support": cluster.support,
                "words present": _words(cluster.values, ("1",)),
                "words present or absent": _words(cluster.values, ("0", "1")),
                "words absent": list(cluster.values.values()).count(("0",)),
            }
            for cluster in model.clusters_
        ]
        output.table("click-table-7", f"Table 7: Reuters, {model!r}", rows)


def _read(name: str, label: str | None = None) -> EncodedTable | None:
    if not os.environ.get("GRAPHCLUST_DATA"):
        print(f"\nPassed over {name}: set GRAPHCLUST_DATA to the folder of public data sets.")
        return None
    return read_table(data_folder() / f"{name}.csv", ReadOptions(label=label))


def _confusion(output: Output, number: int, table: EncodedTable, model: CLICK) -> None:
    """The paper's table on its side: the percentage of all rows, by first cluster and class."""
    result = model.fit(table).result_
    counts = metrics.tally(table, result.labels, len(result.clusters))
    scores = metrics.scores(counts)
    shares = (100 * metrics.confusion_matrix(table.label, result.labels).T / table.n_rows).round(1)
    before = sum(len(cluster.parts) or 1 for cluster in result.clusters)
    title = (
        f"Table {number}: {model!r}, % of rows. {result.statistics['candidates']} cliques, "
        f"{before} dense, {len(result.clusters)} after merging; "
        f"{1 - scores['coverage']:.1%} unclustered, purity {scores['purity']:.1%}"
    )
    rows = shares.rename(index={-1: "none"}).reset_index().to_dict("records")
    output.table(f"click-table-{number}", title, rows)


def _words(values: dict[str, tuple[str, ...]], wanted: tuple[str, ...]) -> str:
    return ", ".join(word for word, own in values.items() if own == wanted)
