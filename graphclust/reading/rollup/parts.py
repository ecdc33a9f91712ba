"""Rolls up the parts of a table where Dask's workers are, all by one plan and as of one date."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import dask
from dask.delayed import Delayed, delayed

from graphclust.errors import InputError
from graphclust.reading import rollup
from graphclust.reading.rollup.lines import Lines
from graphclust.reading.rollup.plan import Planner
from graphclust.table.options import ReadOptions
from graphclust.table.roll_up import RollUp


def rolled_up_parts(
    parts: Sequence[Delayed], options: ReadOptions
) -> tuple[Sequence[Delayed], ReadOptions]:
    """Each part has ``raws`` and ``decisions``, and all the lines of its keys."""
    rollup.check_options(options)
    if options.group_by is None:
        return parts, options
    # Dask would take a dataclass apart, so those go inside functions.
    lines = dask.persist(*map(delayed(lambda part: _lines(part, options)), parts))
    plans = dask.compute(*map(delayed(lambda some: _plan(some, options)), lines))
    if not any(plans):
        raise InputError("The table has no lines with a key. Give it at least one.")
    chosen = min(filter(None, plans), key=lambda each: each[0])[1]
    days = dask.compute(*map(delayed(lambda some: _latest_day(some, chosen)), lines))
    plan = rollup.dated(chosen, max(filter(None, days), default=None), options)
    done = dask.persist(
        *map(delayed(lambda part, some: _rolled_up(part, some, plan)), parts, lines)
    )
    counts = sum(dask.compute(*(each[1] for each in done)), Counter[str]())
    rollup.report(counts, plan, options.group_by)
    return dask.persist(*(each[0] for each in done)), rollup.with_plan(options, plan)


def _lines(part: Any, options: ReadOptions) -> Lines | None:
    return Lines.of(part.raws, options, part.decisions) if part.raws else None


def _plan(lines: Lines | None, options: ReadOptions) -> tuple[tuple[int, int], RollUp] | None:
    """A part's plan, and its rank. The best has seen the most columns vary, and the most lines."""
    if not lines:
        return None
    plan = options.roll_up or Planner(lines, options).plan()
    return (sum(each.statistic == "value" for each in plan.summaries), -len(lines)), plan


def _latest_day(lines: Lines | None, plan: RollUp) -> str | None:
    return None if lines is None else rollup.latest_day(lines, plan)


def _rolled_up(part: Any, lines: Lines | None, plan: RollUp) -> tuple[Any, Counter[str]]:
    raws, counts = (
        ([], Counter[str]()) if lines is None else rollup.apply(lines, plan, part.decisions)
    )
    return replace(part, raws=raws), counts
