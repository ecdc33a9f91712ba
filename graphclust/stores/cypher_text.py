"""What can be told from the text of a Cypher query, without running it."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from graphclust.errors import QueryError

QUOTED = re.compile(
    r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(?:`[^`]*`)+|//[^\n]*|/\*.*?\*/""", re.DOTALL
)
_BRACKETS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_TOKEN = re.compile(r"\d*\.?\d+(?:[eE][-+]?\d+)?(?!\w)|[.$]?(?:\w+|`\d+`)|'\d+'|\S")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = dict(zip("tbnrf'\"\\", "\t\b\n\r\f'\"\\", strict=True))
# Group 1 is a clause's keyword, or the end. The other choices only pass over look-alikes.
_CLAUSE = re.compile(
    r"(?<![.:$])\b(?:(?:STARTS|ENDS)\s+WITH|AS\s+\w+)\b|((?<![.:$])\b(?:(?:WITH|RETURN)(?:\s+DISTINCT)?"
    r"|ORDER\s+BY|UNION|WHERE|(?:OPTIONAL\s+)?MATCH|UNWIND|CALL|(?:SKIP|LIMIT)(?=\s+[\d$(]))\b|;|\Z)",
    re.IGNORECASE,
)
_SORT_KEY = re.compile(r"([^,\s][^,]*?)(?:\s+(?:ASC|DESC)\w*)?\s*(?:,|\Z)", re.IGNORECASE)
_ITEM = re.compile(r"[^,\s](?:[^,]*[^,\s])?")
_WRITING = r"CREATE|MERGE|SET|DELETE|REMOVE|DROP|FOREACH"


def code(cypher: str) -> str:
    """The text with comments, and the inside of quotes, blanked. Offsets stay the same."""

    def blank(match: re.Match[str]) -> str:
        text = match[0]
        return " " * len(text) if text[0] == "/" else f"{text[0]}{' ' * (len(text) - 2)}{text[0]}"

    return QUOTED.sub(blank, cypher)


def with_literals_hidden(cypher: str) -> tuple[str, list[str]]:
    """The text without comments, and with a number in each pair of quotes. Also what they held.

    The strings come without their escapes. Equal ones share a number.
    """
    numbers: dict[str, int] = {}

    def hide(match: re.Match[str]) -> str:
        mark, inside = match[0][0], match[0][1:-1]
        if mark == "/":
            return " "
        held = inside if mark == "`" else _ESCAPE.sub(_unescaped, inside)
        number = numbers.setdefault(held, len(numbers))
        return f"`{number}`" if mark == "`" else f"'{number}'"

    return QUOTED.sub(hide, cypher), list(numbers)


def with_literals(text: str, hidden: Sequence[str], spell: Callable[[str], str]) -> str:
    """Put back what `with_literals_hidden` took out, with each string changed by ``spell``."""

    def shown(match: re.Match[str]) -> str:
        if match[1]:
            return f"`{hidden[int(match[1])]}`"
        return "'{}'".format(spell(hidden[int(match[2])]).replace("\\", "\\\\").replace("'", "\\'"))

    return re.sub(r"`(\d+)`|'(\d+)'", shown, text)


def variables(code: str) -> tuple[set[str], set[str]]:
    """The variables that stand for nodes in a pattern, and those that stand for relationships."""
    nodes = re.findall(r"(?:\bMATCH|[-,=>{])\s*\(\s*([^\W\d]\w*)\s*[:){]", code, re.IGNORECASE)
    named = re.findall(r"\)\s*<?-\s*\[\s*(\w+)|(\w+)\s+IN\s+relationships\b", code, re.IGNORECASE)
    return set(nodes), {one or other for one, other in named}


def collected_lists(code: str) -> list[str]:
    """The variables that name what ``collect`` gives, or a slice of it."""
    calls = re.finditer(r"\bcollect\s*\(", code, re.IGNORECASE)
    after = (code[call.end() + len(up_to_closing(code[call.end() :])) + 1 :] for call in calls)
    names = (re.match(r"\s*(?:\[[^]]*\.\.[^]]*\]\s*)?(?i:AS)\s+(\w+)", rest) for rest in after)
    return [name[1] for name in names if name]


def operand_end(code: str, start: int) -> int:
    """Where the operand at ``start`` ends: a value, call or CASE, with its suffixes and powers."""
    depth, is_due = 0, True
    for token in _TOKEN.finditer(code, start):
        text = token[0].upper()
        if depth == 0 and not is_due and text[0] not in ".([{^":
            return token.start()
        depth += _BRACKETS.get(text, 0) + (text == "CASE") - (text == "END")
        is_due = text in "+-^"
    return len(code)


def replace_calls(
    code: str, names: Collection[str], replacement: Callable[[str, list[str]], str]
) -> str:
    """Replace each call of some functions, inner ones first, given its name and arguments."""
    for call in reversed(list(re.finditer(r"(?<![.:$\w])(\w+)\s*\(", code))):
        if call[1].lower() in names:
            inside = up_to_closing(code[call.end() :])
            rest = code[call.end() + len(inside) + 1 :]
            code = code[: call.start()] + replacement(call[1], comma_separated(inside)) + rest
    return code


def comma_separated(code: str) -> list[str]:
    commas = [at for at, each in enumerate(outside_brackets(code)) if each == ","]
    return [code[a + 1 : b].strip() for a, b in pairwise([-1, *commas, len(code)])]


def with_names(code: str, names: Mapping[str, str]) -> str:
    """An expression with a name in place of each of its parts that has one."""
    for part in sorted(names, key=len, reverse=True):
        spaced = r"\s*".join(map(re.escape, _TOKEN.findall(part)))
        # `a + 1` is no part of `a + 1 * 2`, nor `x.a` of `[x IN xs | x.a]`.
        if re.search(r"\bIN\b", code, re.IGNORECASE):
            pattern = rf"^(){spaced}$"
        elif operand_end(part, 0) == len(part) and part[0] not in "+-":
            pattern = rf"(?<![.$\w])(){spaced}(?!\w|\s*\()"
        else:
            pattern = rf"(^|[(,]\s*){spaced}(?=\s*(?:[),]|$))"
        code = re.sub(pattern, rf"\g<1>{names[part]}", code)
    return code


def parameter_names(cypher: str) -> list[str]:
    """The parameters that a query uses, in order of first use."""
    return list(dict.fromkeys(re.findall(r"\$(\w+)", code(cypher))))


def writes(cypher: str) -> bool:
    """Whether a query has a clause that changes the graph."""
    clause = rf"\b(?:{_WRITING})\b(?=\s*[(`]|\s+(?!(?:AS|ORDER|LIMIT|DESC|WHERE|RETURN)\b)\w)"
    return re.search(rf"(?<![.:$]){clause}", code(cypher), re.IGNORECASE) is not None


class Items(NamedTuple):
    """Where each item of a WITH or RETURN starts and ends, and each key of its ORDER BY."""

    items: list[tuple[int, int]]
    sort_keys: list[tuple[int, int]]


def item_lists(code: str) -> Iterator[Items]:
    """Each WITH and RETURN outside a subquery."""
    outer = outside_brackets(code)
    marks = [mark for mark in _CLAUSE.finditer(outer) if mark[1] is not None]
    for clause, following, after in zip(marks, marks[1:], [*marks[2:], marks[-1]], strict=False):
        if clause[1].upper().startswith(("WITH", "RETURN")):
            items = _ITEM.finditer(outer, clause.end(), following.start())
            is_sorted = following[1].upper().startswith("ORDER")
            keys = _SORT_KEY.finditer(outer, following.end(), after.start() if is_sorted else 0)
            yield Items([item.span() for item in items], [key.span(1) for key in keys])


def result_columns(cypher: str) -> list[str]:
    """The names of the columns that a query's last ``RETURN`` lists."""
    masked, names = code(cypher), []
    for start, end in [Items([], []), *item_lists(masked)][-1].items:
        # An item is named by its alias, a map projection by its variable, and any other as typed.
        item = outside_brackets(masked[start:end])
        name = re.search(
            r"\bAS\s+(`.*|\w+)$|^(?!(?:COUNT|EXISTS|COLLECT)\b)(\w+)\s*\{.*\}$", item, re.I | re.S
        )
        first, last = name.span(name.lastindex or 0) if name else (0, len(item))
        names.append(_unquoted(cypher[start + first : start + last]))
    return names


def outside_brackets(text: str) -> str:
    """The text with whatever is in brackets turned to underscores."""
    depth, kept = 0, []
    for character in text:
        kept.append("_" if depth and character not in _BRACKETS else character)
        depth += _BRACKETS.get(character, 0)
    return "".join(kept)


def in_braces(code: str) -> list[tuple[int, int]]:
    """Where the inside of each outermost pair of braces starts and ends."""
    spans, end = [], 0
    while start := code.find("{", end) + 1:
        end = start + len(up_to_closing(code[start:]))
        spans.append((start, end))
    return spans


def _unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if name[0] == name[-1] == "`" else name


def _unescaped(escape: re.Match[str]) -> str:
    """An escape that Cypher does not know keeps its backslash, as in a regular expression."""
    is_code = len(escape[1]) > 1
    return chr(int(escape[1][1:], 16)) if is_code else _ESCAPED.get(escape[1], escape[0])


def up_to_closing(text: str) -> str:
    depth = 1
    for at, character in enumerate(text):
        if (depth := depth + _BRACKETS.get(character, 0)) == 0:
            return text[:at]
    raise QueryError("The query failed: a bracket is never closed.")
