"""Timing, peak memory and Markdown tables for the benchmark's sections."""

import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from graphclust.progress import watching

# A child's peak memory starts at its parent's, so a small process stands between them.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True)
if done.returncode:
    sys.exit(done.stderr.decode())
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of several calls. Warm the kernels first when there is only one."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def in_process(*arguments: object) -> tuple[float, float]:
    """Run Python with these arguments, and return its seconds and its peak memory in GB."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    scripts = {"PYTHONPATH": os.pathsep.join(map(str, Path(__file__).parents[1:3]))}
    seconds, peak = subprocess.check_output(command, text=True, env=os.environ | scripts).split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e9


@contextmanager
def seconds_by_phase() -> Iterator[dict[str, float]]:
    """Collect the time spent in each named phase."""
    spent: dict[str, float] = defaultdict(float)

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        spent[name] += time.perf_counter() - started

    with watching(timed):
        yield spent


def data_folder() -> Path:
    if not os.environ.get("GRAPHCLUST_DATA"):
        sys.exit("Set GRAPHCLUST_DATA to the folder of public data sets; see docs/testing.md.")
    return Path(os.environ["GRAPHCLUST_DATA"])


def print_table(title: str, rows: Sequence[dict[str, object]]) -> None:
    """Print rows as Markdown, with three significant digits."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [
        names,
        ["---"] * len(names),
        *([_cell(row.get(n, "")) for n in names] for row in rows),
    ]
    print(f"\n### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
