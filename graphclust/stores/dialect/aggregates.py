"""Aggregates. The engine groups rightly only by bare keys, beside bare aggregate calls."""

import re
from dataclasses import replace

from graphclust.stores.dialect.syntax import (
    TEXT_PROPERTY,
    Clause,
    Item,
    Names,
    after_distinct,
    closing,
    projection,
    replace_groups,
)

_CALL = r"(?<![\w.])(count|sum|avg|min|max|collect|stDevP?|percentile(Cont|Disc))\s*\("


def aggregate_first(clause: Clause, names: Names) -> list[Clause]:
    """Split a WITH or RETURN that aggregates: first the grouping, then all the rest."""
    keys = [item.expression for item in clause.items if not _calls(item.expression)]
    if len(keys) == len(clause.items):
        return [clause]
    key_names = {key: key if key.isidentifier() or key == "*" else names.fresh() for key in keys}
    grouping = [Item(key, name) for key, name in key_names.items()]
    steps = []
    # The engine ignores the DISTINCT of collect(). If nothing else is counted, rows can go first.
    [(function, once, argument), *others] = _calls(f"{clause.body} {clause.order}")
    if thinned := function == "collect" and once and not others:
        each = argument if argument.isidentifier() else names.fresh()
        steps.append(projection("WITH", [*grouping, Item(argument, each)], distinct=True))
        grouping = [Item(name, name) for name in key_names.values()]

    def take_out(start: str, inside: str) -> str:
        function, once, argument = _call(start, inside)
        name = names.fresh()
        grouping.append(Item(_safe_call(function, once, each if thinned else argument), name))
        if function == "collect" and once and not thinned:
            return _distinct_items(name, names)
        if function in ("min", "max"):  # Left bare, the text '1' would come back as a number.
            is_text = re.search(rf"{TEXT_PROPERTY}$", argument)
            return f"toString({name})" if is_text else f"coalesce({name}, null)"
        return f"coalesce({name}, 0)" if function == "sum" else name

    def in_groups(text: str) -> str:
        return _renamed(replace_groups(text, _CALL, take_out), key_names)

    rest = [Item(in_groups(item.expression), item.name) for item in clause.items]
    order, where = in_groups(clause.order), in_groups(clause.where)
    return [
        *steps,
        projection("WITH", grouping),
        replace(clause.with_items(rest), order=order, where=where),
    ]


def _call(start: str, inside: str) -> tuple[str, bool, str]:
    return start.rstrip("(").strip().lower(), *after_distinct(inside)


def _calls(text: str) -> list[tuple[str, bool, str]]:
    """Each aggregate's function, whether it is DISTINCT, and its argument."""
    return [
        _call(found[0], text[found.end() : closing(text, found.end() - 1) - 1])
        for found in re.finditer(_CALL, text, re.IGNORECASE)
    ]


def _safe_call(function: str, once: bool, argument: str) -> str:
    # On a bare property these would read text as a number, and fail after WITH.
    if function in ("count", "sum", "avg", "min", "max") and "." in argument:
        argument = f"coalesce({argument}, null)"
    return f"{function}({'DISTINCT ' * once}{argument})"


def _distinct_items(items: str, names: Names) -> str:
    seen, each = names.fresh(), names.fresh()
    step = f"CASE WHEN {each} IN {seen} THEN {seen} ELSE {seen} + [{each}] END"
    return f"reduce({seen} = [], {each} IN {items} | {step})"


def _renamed(text: str, names: dict[str, str]) -> str:
    """Put names for expressions: for a variable or property anywhere, for others as whole terms."""
    for expression in sorted(names, key=len, reverse=True):
        place = rf"(?:^|(?<=,))\s*{re.escape(expression)}(?=\s*(?:$|,|(?i:ASC|DESC)))"
        if all(part.isidentifier() for part in expression.split(".")):
            place = rf"(?<![\w.$]){re.escape(expression)}(?![\w(:])"
        text = re.sub(place, names[expression], text)
    return text
