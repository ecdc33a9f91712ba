"""How much memory a query may take, so that the system never has to end its caller."""

import math
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from graphclust.errors import QueryError

Row = TypeVar("Row")

WATCH_SECONDS = 0.1
SETTING = "GRAPHCLUST_QUERY_GB"
ADVICE = "Narrow it, or join by a pattern rather than by a long list."
EXHAUSTED = f"The query needs more memory than the system gives. {ADVICE}"


def chosen_bytes() -> float | None:
    """The limit that the user has set, if any."""
    if not (text := os.environ.get(SETTING)):
        return None
    with suppress(ValueError):
        if float(text) > 0:
            return float(text) * 1e9
    raise QueryError(f"{SETTING} must be a number of gigabytes, such as 8, not {text!r}.")


def resident_bytes(pid: int) -> int:
    import psutil  # Which a quick query never needs.

    try:
        return int(psutil.Process(pid).memory_info().rss)
    except psutil.Error:
        return 0


def free_bytes() -> float:
    """What the machine has left, or the container if that is less."""
    import psutil

    free = math.inf
    with suppress(OSError, ValueError, KeyError):
        group = Path("/sys/fs/cgroup")
        limit, used = (int((group / f"memory.{n}").read_text()) for n in ("max", "current"))
        kinds = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
        free = limit - used + int(kinds["file"])  # Cached files give way.
    return min(free, float(psutil.virtual_memory().available))


def gathered(rows: Iterable[Row]) -> list[Row]:
    """All the rows of an answer as they arrive, unless they would take more than is left."""
    kept, before, due = [], 0, time.monotonic() + WATCH_SECONDS
    for row in rows:
        kept.append(row)
        if time.monotonic() > due:
            used = resident_bytes(os.getpid())
            before, due = before or used, time.monotonic() + WATCH_SECONDS
            if used - before > (limit := chosen_bytes() or free_bytes()):
                raise refusal(limit)
    return kept


def refusal(limit: float) -> QueryError:
    return QueryError(
        f"The query needs more than {limit / 1e9:.2g} GB of memory. {ADVICE} "
        f"To allow more, set {SETTING}."
    )
