"""Just enough of Cypher's grammar to cut a query into clauses, and those into their parts."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import count

from graphclust.errors import QueryError
from graphclust.stores.cypher_text import QUOTED, outside_brackets

TEXT_PROPERTY = r"\w+\.(?:value|values|key|attribute|name|description)\b"

# A name that is no property, parameter or function.
_VARIABLE = re.compile(r"(?<![\w.$])[^\W\d]\w*\b(?!\s*\()")

_KEYWORD = re.compile(
    r"(?<![.:$])\b(?:(?:STARTS|ENDS)\s+WITH|AS\s+\w+|"
    r"(OPTIONAL\s+MATCH|MATCH|WITH|RETURN|UNWIND|UNION|CALL|WHERE|ORDER\s+BY|SKIP|LIMIT))\b",
    re.IGNORECASE,
)
_ALIASED = re.compile(r"(.*?)\s*\bAS\s+(\w+)", re.IGNORECASE | re.DOTALL)
_SUBCLAUSES = {"ORDER BY": "order", "SKIP": "skip", "LIMIT": "limit", "WHERE": "where"}


class Names:
    """Stands a plain word in for each quoted text, so that no rule can mistake it for Cypher."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._numbers = count()

    def hide(self, cypher: str) -> str:
        return QUOTED.sub(lambda found: self._stand_in(found[0]), cypher)

    def restore(self, text: str) -> str:
        return re.sub(r"'(\d+)'|\b_quoted(\d+)\b", lambda m: self._texts[int(m[1] or m[2])], text)

    def fresh(self) -> str:
        """A name for a variable of our own."""
        return f"_mended{next(self._numbers)}"

    def _stand_in(self, quoted: str) -> str:
        if quoted[0] == "/":
            return " "
        if quoted not in self._texts:
            self._texts.append(quoted)
        number = self._texts.index(quoted)
        return f"_quoted{number}" if quoted[0] == "`" else f"'{number}'"


@dataclass(frozen=True)
class Item:
    """One entry of a WITH or RETURN."""

    expression: str
    name: str

    def __str__(self) -> str:
        return self.name if self.expression == self.name else f"{self.expression} AS {self.name}"


@dataclass(frozen=True)
class Clause:
    keyword: str
    body: str
    order: str = ""
    skip: str = ""
    limit: str = ""
    where: str = ""

    def __str__(self) -> str:
        parts = [(word, getattr(self, field)) for word, field in _SUBCLAUSES.items()]
        return f"{self.keyword} {self.body} " + "".join(f"{w} {text} " for w, text in parts if text)

    @property
    def is_distinct(self) -> bool:
        return after_distinct(self.body)[0]

    @property
    def items(self) -> list[Item]:
        texts = split(after_distinct(self.body)[1])
        aliased = [(text, _ALIASED.fullmatch(text)) for text in texts]
        return [Item(*parts.groups()) if parts else Item(text, text) for text, parts in aliased]

    def with_items(self, items: Iterable[Item]) -> "Clause":
        return replace(self, body=projection(self.keyword, items, self.is_distinct).body)


def projection(keyword: str, items: Iterable[Item], distinct: bool = False) -> Clause:
    return Clause(keyword, "DISTINCT " * distinct + ", ".join(map(str, dict.fromkeys(items))))


def after_distinct(text: str) -> tuple[bool, str]:
    """Whether text starts with DISTINCT, and the rest of it."""
    rest, found = re.subn(r"^\s*DISTINCT\b", "", text, flags=re.IGNORECASE)
    return bool(found), rest.strip()


def clauses(text: str) -> list[Clause]:
    """Cut a query up. What is no clause that we know stays in the body of the one before."""
    marks = [mark for mark in _KEYWORD.finditer(outside_brackets(text)) if mark[1]]
    ends = [*(mark.start() for mark in marks), len(text)]
    found = [{"keyword": "", "body": text[: ends[0]]}]
    for mark, end in zip(marks, ends[1:], strict=True):
        keyword, body = " ".join(mark[1].upper().split()), text[mark.end() : end].strip()
        if keyword not in _SUBCLAUSES:
            found.append({"keyword": keyword, "body": body})
        elif body and _may_follow(_SUBCLAUSES[keyword], found[-1]):
            found[-1][_SUBCLAUSES[keyword]] = body
        else:
            raise QueryError(f"The query failed: {keyword} is empty or out of place.")
    return [Clause(**parts) for parts in found]


def split(text: str) -> list[str]:
    """Cut at the commas outside brackets."""
    commas = [comma.start() for comma in re.finditer(",", outside_brackets(text))]
    starts = [0, *(comma + 1 for comma in commas)]
    return [text[start:end].strip() for start, end in zip(starts, [*commas, None], strict=True)]


def closing(text: str, opening: int) -> int:
    """The position just past the bracket that closes the one at ``opening``."""
    depth = 0
    for position in range(opening, len(text)):
        depth += (text[position] in "([{") - (text[position] in ")]}")
        if depth == 0:
            return position + 1
    raise QueryError(f"The query failed: a {text[opening]} is never closed.")


def replace_groups(text: str, start: str, rewrite: Callable[[str, str], str]) -> str:
    """Replace each bracketed group that ``start`` matches up to its opening bracket.

    ``rewrite`` is given that match and the group's inside, where inner groups are done already.
    """
    for found in reversed(list(re.finditer(start, text, re.IGNORECASE))):
        end = closing(text, found.end() - 1)
        text = text[: found.start()] + rewrite(found[0], text[found.end() : end - 1]) + text[end:]
    return text


def variables(text: str) -> set[str]:
    """The variables in some text, along with its keywords, labels and map keys."""
    return set(_VARIABLE.findall(text))


def refusal(what: str, remedy: str) -> QueryError:
    return QueryError(f"The embedded store cannot answer {what} reliably. {remedy}")


def _may_follow(field: str, parts: dict[str, str]) -> bool:
    order = list(_SUBCLAUSES.values())
    return not any(later in parts for later in order[order.index(field) :])
