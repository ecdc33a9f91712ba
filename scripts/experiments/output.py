"""Where an experiment's tables and plots go."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import pandas as pd
from benchmarks.harness import print_table
from matplotlib.figure import Figure

Rows = Sequence[dict[str, object]]


@dataclass(frozen=True)
class Output:
    """A folder, and whether the run is a quick one on small tables."""

    folder: Path
    quick: bool

    def table(self, name: str, title: str, rows: Rows) -> None:
        print_table(title, rows)
        pd.DataFrame(rows).to_csv(self.folder / f"{name}.csv", index=False)

    def plot(
        self,
        name: str,
        title: str,
        rows: Rows,
        lines: Sequence[str],
        unit: str = "seconds",
        log: str = "",
    ) -> None:
        """Draw some columns against the first. ``log`` names the logarithmic axes."""
        frame = pd.DataFrame(rows)
        figure = Figure(figsize=(6.4, 4), layout="constrained")
        axes = figure.subplots()
        for line, marker in zip(lines, cycle("os^"), strict=False):
            axes.plot(frame.iloc[:, 0], frame[line], marker=marker, label=line)
        axes.set(title=title, xlabel=frame.columns[0], ylabel=unit)
        if "x" in log:
            axes.set_xscale("log")
        if "y" in log:
            axes.set_yscale("log")
        else:
            axes.set_ylim(bottom=0)
        axes.xaxis.set_major_formatter("{x:,.10g}")
        axes.locator_params("x", **{"numticks" if "x" in log else "nbins": 6})
        axes.legend()
        self.save(name, figure)

    def save(self, name: str, figure: Figure) -> None:
        figure.savefig(self.folder / f"{name}.png", dpi=110)
