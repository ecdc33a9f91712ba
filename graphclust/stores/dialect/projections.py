"""What the engine gets wrong in WITH and RETURN: sorting and filtering by their aliases."""

import re
from dataclasses import replace

from graphclust.stores.dialect.aggregates import aggregate_first
from graphclust.stores.dialect.syntax import Clause, Item, Names, projection, refusal, variables


def name_columns(clause: Clause, names: Names) -> Clause:
    """Give each column the name that it has as typed, before its expression is rewritten."""

    def named(item: Item) -> Item:
        if re.fullmatch(r"\w*|\*", item.name):
            return item
        typed = names.restore(item.name).replace("`", "``")
        return Item(item.expression, names.hide(f"`{typed}`"))

    return clause.with_items(map(named, clause.items)) if clause.keyword == "RETURN" else clause


def rewrite_projection(clause: Clause, earlier: str, names: Names) -> list[Clause]:
    if not all(re.fullmatch(r"\$?\w*", count) for count in (clause.skip, clause.limit)):
        raise refusal("a SKIP or LIMIT that is worked out", "Give a number or a parameter.")
    *grouping, clause = aggregate_first(clause, names)
    aliases = {item.name: item.expression for item in clause.items if item.name != item.expression}
    # An alias can be taken for a variable of its name and, as in SQL, x for X.
    folded = [item.name.casefold() for item in clause.items]
    bound = variables(earlier)
    unclear = {name for name in aliases if name in bound or folded.count(name.casefold()) > 1}
    sorts_again = clause.keyword == "RETURN" and "ORDER BY" in earlier and clause.order
    sorting = []
    if sorts_again or unclear & variables(clause.order):
        *sorting, clause = _sort_first(clause, aliases, names)
    elif clause.keyword == "WITH" and not clause.is_distinct:
        # Beside a variable that WITH drops, an alias would be passed over.
        clause = replace(clause, order=_substituted(clause.order, aliases, aliases))
    # WHERE would filter before SKIP and LIMIT.
    if clause.where and (clause.skip or clause.limit or unclear & variables(clause.where)):
        filtering = Clause("WITH", "*", where=clause.where)
        return [*grouping, *sorting, replace(clause, where=""), filtering]
    return [*grouping, *sorting, clause]


def _sort_first(clause: Clause, aliases: dict[str, str], names: Names) -> list[Clause]:
    """Sort in a WITH whose names hide nothing, and give the real names afterwards."""
    fresh = {name: names.fresh() for name in aliases}
    order = _substituted(clause.order, fresh if clause.is_distinct else aliases, aliases)
    inner = [Item(item.expression, fresh.get(item.name, item.name)) for item in clause.items]
    outer = [Item(fresh.get(item.name, item.name), item.name) for item in clause.items]
    return [
        replace(clause.with_items(inner), keyword="WITH", order=order, where=""),
        replace(projection(clause.keyword, outer), where=clause.where),
    ]


def _substituted(order: str, meanings: dict[str, str], aliases: dict[str, str]) -> str:
    """Put its meaning for each alias, but leave the ``c.id`` of ``c.id AS c ORDER BY c.id``."""

    def substitute(found: re.Match[str]) -> str:
        name, properties = found.groups()
        if name not in meanings or (properties and found[0] in aliases.values()):
            return found[0]
        meaning = meanings[name]
        return (meaning if meaning.isidentifier() else f"({meaning})") + properties

    return re.sub(r"(?<![\w.$])(\w+)\b((?:\.\w+)*)(?!\s*[(:])", substitute, order)
