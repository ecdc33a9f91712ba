"""Rolls lines up into a row for each key: order lines into customers, or links into nodes.

`plan` chooses the summaries, by the `kinds` of the columns. `statistics` works them out. The plan
stays in the table's options, so new lines are rolled up by it without a guess. `repeats` recognises
a file of lines that was given without --group-by.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from graphclust.errors import InputError, ParameterError
from graphclust.progress import notice
from graphclust.reading import dates
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.names import are_positional
from graphclust.reading.raw import RawColumn
from graphclust.reading.rollup.lines import Lines
from graphclust.reading.rollup.plan import EVERY_LINE, Planner
from graphclust.reading.rollup.statistics import summarised
from graphclust.reading.source import Source
from graphclust.table.columns import MISSING
from graphclust.table.options import ReadOptions
from graphclust.table.roll_up import RollUp, Summary
from graphclust.table.schema import value_key
from graphclust.threads import in_threads
from graphclust.wording import counted, listing, option_name, quoted


def read_rows(
    source: Source, options: ReadOptions, decisions: Decisions
) -> tuple[list[RawColumn], ReadOptions]:
    """A source's columns, rolled up if the options say so, and the options with their plan."""
    check_options(options)
    if options.group_by:
        decisions.preview = None  # The limits are on the rolled-up columns, and not on these.
    raws = source.columns(options, decisions)
    if options.group_by is None or source.is_rolled_up or not len(raws[0].codes):
        return raws, options
    lines = Lines.of(raws, options, decisions)
    return _rolled_up(lines, options.roll_up or Planner(lines, options).plan(), options, decisions)


def read_rows_again(source: Source, options: ReadOptions, decisions: Decisions) -> list[RawColumn]:
    """`read_rows` with a run's options. A summary of a column that the source lacks is not made."""
    check_options(options)
    raws, plan = source.columns(options, decisions), options.roll_up
    if options.group_by is None or source.is_rolled_up or (plan and _are_rows_of(raws, plan)):
        return raws
    lines = Lines.of(_renamed(raws, plan.columns) if plan else raws, options, decisions)
    if plan is None:  # Format 2 kept every column as its cells.
        as_cells = (Summary(n, "list" if lines.varies(n) else "value", (n,)) for n in lines.fields)
        plan = RollUp(tuple(as_cells), (), ())
    return _rolled_up(lines, plan, options, decisions)[0]


def check_options(options: ReadOptions) -> None:
    for name in ("spend", "as_of"):
        if getattr(options, name) is not None and options.group_by is None:
            raise ParameterError(
                f"{option_name(name)} is for lines that are rolled up, so it needs --group-by."
            )


def _rolled_up(
    lines: Lines, plan: RollUp, options: ReadOptions, decisions: Decisions
) -> tuple[list[RawColumn], ReadOptions]:
    plan = dated(plan, latest_day(lines, plan), options)
    raws, counts = apply(lines, plan, decisions)
    report(counts, plan, lines.key)
    return raws, with_plan(options, plan)


def _are_rows_of(raws: Sequence[RawColumn], plan: RollUp) -> bool:
    """Whether they have been rolled up already, as those of --output have."""
    return {each.name for each in plan.summaries} <= {each.name for each in raws}


def _renamed(raws: Sequence[RawColumn], names: Sequence[str]) -> list[RawColumn]:
    """Columns under the names that they had for a run: in any letter case, or else by place."""
    own, known = [raw.name for raw in raws], {value_key(name, True): name for name in names}
    if len(own) == len(names) and are_positional(own) != are_positional(names):
        return [replace(raw, name=name) for raw, name in zip(raws, names, strict=True)]
    spelled = {name: known.get(value_key(name, True), name) for name in own}
    return [
        raw if spelled[raw.name] in own else replace(raw, name=spelled[raw.name]) for raw in raws
    ]


def with_plan(options: ReadOptions, plan: RollUp) -> ReadOptions:
    """--numeric has done its work for a column that is now only a total or a mean."""
    spent = set(plan.columns).difference(each.name for each in plan.summaries)
    return replace(options, roll_up=plan, numeric=set(options.numeric) - spent)


def latest_day(lines: Lines, plan: RollUp) -> str | None:
    """The latest date of any line, with a key or not. A card's date of expiry does not count."""
    events = {each.columns[0] for each in plan.summaries if each.statistic == "days since first"}
    columns = (field for name, field in lines.fields.items() if name in (*events, plan.dated_by))
    day = max((np.nan_to_num(each.days).max(initial=0) for each in columns), default=0)
    return str(date.fromordinal(int(day))) if day else None


def dated(plan: RollUp, latest: str | None, options: ReadOptions) -> RollUp:
    """Unless it is given, the date never goes back: a few of a run's keys get the days they had."""
    if options.as_of is None:
        return replace(plan, as_of=max(filter(None, (plan.as_of, latest)), default=None))
    given = str(options.as_of)
    day = dates.read_date(given, options.date_order or dates.EITHER_ORDER)
    day = day or dates.read_date(given, dates.NUMBERED) or ""
    if len(day) < dates.PERIODS["day"]:
        raise ParameterError(f"--as-of must be a date such as 2024-12-31, not {quoted(given)}.")
    if plan.dated_by is None:
        raise InputError("--as-of needs a column of dates, and the lines have none.")
    return replace(plan, as_of=day[:10])


def apply(lines: Lines, plan: RollUp, decisions: Decisions) -> tuple[list[RawColumn], Counter[str]]:
    """The rows, and counts of the lines for `report`."""
    as_of = date.fromisoformat(plan.as_of).toordinal() if plan.as_of else 0
    counts = Counter(keyless=len(lines.fields[lines.key].codes) - len(lines))
    days = np.zeros(len(lines))
    if plan.dated_by and plan.dated_by in lines.fields:
        days = lines.days(plan.dated_by)
        if (is_later := days > as_of).any():
            lines, days = lines.where(~is_later), days[~is_later]
        counts["later"] = int(is_later.sum())
    counts.update(lines=len(lines), keys=lines.n_keys)
    made = [s for s in plan.summaries if lines.fields.keys() >= {*s.columns, s.per or lines.key}]
    for spend in (each for each in made if each.name == "spend" and each.is_number):
        are_blank = [lines.codes(name) == MISSING for name in spend.columns]
        counts["unpaid"] = int(np.logical_or.reduce(are_blank).sum())

    def column(summary: Summary) -> RawColumn:
        _check_cells(summary, lines, decisions)
        return summarised(summary, lines, as_of, days)

    return in_threads(column, made), counts


def _check_cells(summary: Summary, lines: Lines, decisions: Decisions) -> None:
    """A total that passed over a cell would be too low, and nothing in it would show that."""
    for field in (lines.fields[name] for name in summary.columns):
        if not summary.is_number or summary.statistic == "distinct":
            return
        are_days = summary.statistic.startswith("days")
        is_stray = field.strays(field.days if are_days else field.numbers)
        if is_stray.any() and (rows := np.append(is_stray, False)[lines.codes(field.name)]).any():
            cell = field.raw.distinct.texts[lines.codes(field.name)[rows.argmax()]].as_py()
            raise InputError(
                f"Column {quoted(field.name)} has {counted(int(rows.sum()), 'cell')} with no "
                f"{'date' if are_days else 'number'} for {quoted(summary.name)}, such as "
                f"{quoted(cell)}. Mend them, name them with --missing, or --ignore the column."
            )
        if not are_days and field.is_mark_unsure:
            decisions.add(Decision.UNSURE_MARK, field.name, f"took 1{field.mark}234 for a fraction")


def report(counts: Counter[str], plan: RollUp, key: str) -> None:
    left_out = {"keyless": f"with no {quoted(key)}", "later": f"after {plan.as_of}"}
    some = [
        f"{counted(counts[why], 'line')} {words}" for why, words in left_out.items() if counts[why]
    ]
    if some and not counts["keys"]:
        raise InputError(f"Nothing is left to roll up, as there are only {' and '.join(some)}.")
    as_of = f", as of {plan.as_of}" if plan.as_of else ""
    notice(
        f"Rolled up {counted(counts['lines'], 'line')} into {counted(counts['keys'], 'row')}, one "
        f"for each {quoted(key)}{as_of}. `graphclust columns` says how."
    )
    if some:
        notice(f"Left out {' and '.join(some)}.")
    if counts["unpaid"]:
        notice(f"The spend has nothing from {counted(counts['unpaid'], 'line')} with no number.")
    if repeated := [each for each in plan.summaries if each.per]:
        names = list(dict.fromkeys(each.columns[0] for each in repeated))
        every_line = quoted(f"{names[0]} ({EVERY_LINE})")
        notice(
            f"Counted once for each {quoted(repeated[0].per or '')}, as its lines repeat it: "
            f"{listing(list(map(quoted, names)), 3)}. To count every line, give --numeric or "
            f"--spend {every_line}."
        )
