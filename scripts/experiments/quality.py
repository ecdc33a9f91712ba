"""CLICK's section 4.5: three planted scenarios, as CLICK, CACTUS and STIRR see them."""

from itertools import groupby

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from experiments.output import Output
from graphclust import CACTUS, CLICK, STIRR, read_table
from graphclust.algorithms import Clusterer
from graphclust.datasets import make_boxes
from graphclust.wording import with_ranges

LOW, HIGH = (0, 9), (10, 19)
SCENARIOS = [
    [[LOW, LOW], [HIGH, HIGH]],
    [[LOW, LOW], [(7, 16), HIGH]],
    [[LOW, LOW, LOW], [HIGH, HIGH, HIGH], [LOW, HIGH, HIGH]],
]
SHOWN = np.arange(-0.5, 30)


def scenarios(output: Output) -> None:
    """CLICK, Figure 17"""
    figure = Figure(figsize=(11, 7), layout="constrained")
    figure.suptitle("Figure 17: CLICK's clusters over the row counts, and STIRR's principal basin")
    rows = []
    for number, (boxes, (above, below)) in enumerate(
        zip(SCENARIOS, figure.subplots(2, 3).T, strict=True), start=1
    ):
        frame, _ = make_boxes(200_000, len(boxes[0]), boxes=boxes)
        table = read_table(frame)
        click, cactus = CLICK(subspace=False).fit(table), CACTUS().fit(table)
        basin = STIRR().fit(table).basins_[0].unstack("attribute").rename(index=int).sort_index()
        rows.append(
            {
                "scenario": number,
                "CLICK": _boxes(click),
                "CACTUS": _boxes(cactus),
                "STIRR's mean weights on A1": _plateaus(basin["A1"].to_numpy()),
            }
        )
        above.hist2d(frame["A1"].astype(int), frame["A2"].astype(int), SHOWN, cmap="Greys")
        above.set(title=f"Scenario {number}", xlabel="A1", ylabel="A2")
        for cluster in click.clusters_:
            x, y = (np.array(cluster.values[name], dtype=int) for name in ("A1", "A2"))
            corner, colour = (x.min() - 0.4, y.min() - 0.4), f"C{cluster.number}"
            size = np.ptp(x) + 0.8, np.ptp(y) + 0.8
            above.add_patch(Rectangle(corner, *size, fill=False, color=colour, linewidth=2.5))
        basin.plot(ax=below, xlabel="value", ylabel="weight", ylim=(0, 0.25))
    output.table("click-figure-17", "Figure 17: cluster quality", rows)
    output.save("click-figure-17", figure)


def _boxes(model: Clusterer) -> str:
    return "; ".join(
        " × ".join(",".join(with_ranges(values)) for _, values in sorted(cluster.values.items()))
        for cluster in model.clusters_
    )


def _plateaus(weights: np.ndarray) -> str:
    """Runs of values with about the same weight."""
    steps = np.cumsum(np.abs(np.diff(weights, prepend=weights[0])) > 0.025)
    runs = [list(run) for _, run in groupby(range(len(weights)), key=steps.item)]
    return "; ".join(f"{run[0]}–{run[-1]}: {weights[run].mean():.2f}" for run in runs)
