"""Makes a long list cost the same time and memory, however many rows read it.

kglite copies a list into each row that a later MATCH or UNWIND makes of the list's own row. So the
lists are worked out first and passed as parameters, and each row carries only its list's number.
"""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from graphclust.stores.embedded.rewriting import operators
from graphclust.stores.embedded.rewriting.terms import (
    INTEGER,
    NODE,
    NUMBER,
    STRING,
    Term,
    case,
    checked,
    has,
    once,
)

# Copies of a shorter list cost less than running the start of the query again.
LONG_LIST = 50
# A function that kglite lacks. A query that reaches it must run again, with its lists in its rows.
UNHELD = "list_not_held"

Rows = Callable[[str], list[list[Any]]]


@dataclass(frozen=True)
class Held:
    """The lists of one variable, in parameters whose names start with ``stem``.

    ``number`` is the variable that tells which is a row's. Lists of nodes can only be searched.
    """

    stem: str
    number: str
    has_nodes: bool

    @property
    def whole(self) -> str:
        return self._entry("lists", self.number, reads_items=True)

    @property
    def size(self) -> str:
        return self._entry("sizes", self.number)

    def element(self, index: Term) -> str:
        def write(i: Term) -> str:
            place = f"toString({case((f'{i} < 0', f'{i} + {self.size}'), otherwise=i)})"
            return self._entry("items", f"toString({self.number}) + ':' + {place}", True)

        return once(write, checked(index, INTEGER, f"{UNHELD}()"))

    def has(self, item: Term) -> str:
        def write(x: Term) -> str:
            found = self._entry("members", f"toString({self.number}) + {_token(x)}")
            return case(
                (f"{x} IS NULL AND {self.size} > 0", "null"), otherwise=f"{found} IS NOT NULL"
            )

        return once(write, item)

    def _entry(self, part: str, key: str, reads_items: bool = False) -> str:
        # Outside a comprehension, a WHERE would copy the whole parameter for each row.
        entry = f"[_j IN [{key}] | ${self.stem}_{part}[_j]][0]"
        return f"{UNHELD}()" if reads_items and self.has_nodes else entry


def hold(start: str, name: str, stem: str, rows: Rows) -> tuple[Held, str, dict[str, Any]] | None:
    """Work out the lists that a variable has after the start of a query, if any is long.

    Also returns the expression for a row's number, and the parameters.
    """
    if not rows(f"{start} WITH {name} WHERE size({name}) >= {LONG_LIST} RETURN 1 LIMIT 1"):
        return None
    found = rows(f"{start} RETURN DISTINCT toString({name}), {name}")
    numbers = {spelling: number for number, (spelling, _) in enumerate(found)}
    lists = [items for _, items in found]
    if len(numbers) < len(found) or None in lists:
        return None
    places = [(n, at, item) for n, items in enumerate(lists) for at, item in enumerate(items)]
    members = {(n, _token_of(item)) for n, _, item in places}
    if any(token is None for _, token in members):
        return None
    parameters = {
        f"{stem}_numbers": numbers,
        f"{stem}_lists": lists,
        f"{stem}_items": {f"{n}:{at}": item for n, at, item in places},
        f"{stem}_sizes": list(map(len, lists)),
        f"{stem}_members": {f"{n}{token}": True for n, token in members},
    }
    # The query's start runs again, and nothing promises that it collects in the same order.
    number = f"coalesce(${stem}_numbers[toString({name})], {UNHELD}())"
    has_nodes = any(isinstance(item, dict) for _, _, item in places)
    return Held(stem, name, has_nodes), number if len(found) > 1 else "0", parameters


def _token_of(item: Any) -> str | None:
    """What `_token` gives."""
    match item:
        case str():
            return f"s{item}"
        case {"id": int(index), "labels": _, "properties": _}:
            return f"v{index}"
        case int() | float() if not isinstance(item, bool) and abs(item) < 9e18:
            return f"n{int(item)}" if item == int(item) else f"n{Decimal(repr(item)):f}"
    return None


def _token(x: Term) -> str:
    """Text that is the same for two values just if they are equal. Null for other types."""
    whole = x._replace(types=x.types & NUMBER)
    return case(
        (f"{x} IS NULL", "null"),
        (has(x, STRING), f"'s' + {x}"),
        (has(x, NODE), f"'v' + elementId({x})"),
        (has(x, NUMBER), f"'n' + toString({operators.group_key(whole, 0)})"),
    )
