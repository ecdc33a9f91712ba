"""CLICK's sections 4.1 to 4.4: time against rows, values and attributes, at α = 3."""

import math
from collections.abc import Sequence

from benchmarks.harness import seconds_by_phase
from sklearn.metrics import adjusted_rand_score

from experiments.output import Output, Rows
from graphclust import CACTUS, CLICK, ROCK, read_table
from graphclust.datasets import make_boxes
from graphclust.errors import LimitError

# Fewer rows than this leave so many chance edges that the clusters drown.
QUICK_ROWS = 200_000
PROJECTIONS = "CACTUS, projections only"


def against_rock(output: Output) -> None:
    """CLICK, Figure 10"""
    # Tables small enough for ROCK need few values, or chance alone links most pairs of them.
    boxes, rows = [[(0, 2)] * 10, [(3, 5)] * 10], []
    for n_rows in (2_000, 3_000) if output.quick else range(2_000, 10_001, 2_000):
        frame, planted = make_boxes(n_rows // 2, 10, 20, boxes=boxes, share=0.5)
        table, row = read_table(frame), {"rows": n_rows}
        for model in CLICK(subspace=False), ROCK(2, theta=0.4, sample_size=None):
            name = type(model).__name__
            row[name] = model.fit(table).result_.seconds
            row[f"{name}'s adjusted Rand"] = adjusted_rand_score(planted, model.labels_)
        rows.append(row)
    title = "Figure 10: CLICK and ROCK, 10 attributes of 20 values"
    output.table("click-figure-10", f"{title} (seconds)", rows)
    output.plot("click-figure-10", title, rows, ["CLICK", "ROCK"], log="y")


def over_rows(output: Output) -> None:
    """CLICK, Figures 9, 11 and 14"""
    sizes = (QUICK_ROWS, 2 * QUICK_ROWS) if output.quick else range(10**6, 5 * 10**6 + 1, 10**6)
    rows = [{"rows": n_rows, **_measure(n_rows, 10, 100)} for n_rows in sizes]
    setting = "10 attributes of 100 values"
    _show(output, "rows", (11, 14), setting, rows)
    output.plot("click-figure-9", f"Figure 9: {setting}", rows, ["CACTUS", PROJECTIONS])


def over_values(output: Output) -> None:
    """CLICK, Figures 12 and 15"""
    n_rows = QUICK_ROWS if output.quick else 10**6
    sizes = (50, 100) if output.quick else (50, 100, 200, 300, 400, 500)
    rows = [{"values an attribute": size, **_measure(n_rows, 4, size)} for size in sizes]
    _show(output, "values", (12, 15), f"{n_rows:,} rows, 4 attributes", rows)


def over_attributes(output: Output) -> None:
    """CLICK, Figures 13 and 16"""
    n_rows = QUICK_ROWS if output.quick else 10**6
    sizes = (5, 10) if output.quick else range(10, 51, 10)
    rows = [{"attributes": size, **_measure(n_rows, size, 100)} for size in sizes]
    _show(output, "attributes", (13, 16), f"{n_rows:,} rows, 100 values an attribute", rows)


def _measure(n_rows: int, n_attributes: int, n_values: int) -> dict[str, object]:
    """Seconds and clusters found. CACTUS's seconds are NaN when it refuses the table."""
    table = read_table(make_boxes(n_rows, n_attributes, n_values)[0])
    click, vertical = (CLICK(subspace=False, vertical=each).fit(table) for each in (False, True))
    row = {"CLICK": click.result_.seconds, "CLICK, vertical": vertical.result_.seconds}
    try:
        CACTUS().fit(table)  # A phase's time would include compiling.
        with seconds_by_phase() as phases:
            cactus = CACTUS().fit(table).result_
        extension = phases["Extending"] + phases["Validating"]
        row |= {"CACTUS": cactus.seconds, PROJECTIONS: cactus.seconds - extension}
        found = len(cactus.clusters)
    except LimitError:
        row |= {"CACTUS": math.nan, PROJECTIONS: math.nan}
        found = "refused"
    return row | {"CLICK clusters": len(click.clusters_), "CACTUS clusters": found}


def _show(output: Output, name: str, figures: Sequence[int], setting: str, rows: Rows) -> None:
    output.table(
        f"click-{name}", f"Figures {figures[0]} and {figures[1]}: {setting} (seconds)", rows
    )
    for figure, rivals in zip(figures, (["CACTUS", PROJECTIONS], ["CLICK, vertical"]), strict=True):
        title = f"Figure {figure}: {setting}"
        output.plot(f"click-figure-{figure}", title, rows, ["CLICK", *rivals])
