"""What can be told from the text of a Cypher query, without running it."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

QUOTED = re.compile(
    r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(?:`[^`]*`)+|//[^\n]*|/\*.*?\*/""", re.DOTALL
)
_BRACKETS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = dict(zip("tbnrf'\"\\", "\t\b\n\r\f'\"\\", strict=True))
# Group 1 is a clause's keyword, or the end. The other choice only passes over a look-alike.
_CLAUSE = re.compile(
    r"(?<![.:$])\bAS\s+\w+\b|((?<![.:$])\b(?:RETURN(?:\s+DISTINCT)?"
    r"|ORDER\s+BY|UNION|(?:SKIP|OFFSET|LIMIT)(?=\s+[\d$(]))\b|;|\Z)",
    re.IGNORECASE,
)
_ITEM = re.compile(r"[^,\s](?:[^,]*[^,\s])?")
WRITING = ("CREATE", "MERGE", "SET", "DELETE", "REMOVE", "DROP", "FOREACH")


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


def parameter_names(cypher: str) -> list[str]:
    """The parameters that a query uses, in order of first use."""
    return list(dict.fromkeys(re.findall(r"\$(\w+)", code(cypher))))


def writes(cypher: str) -> bool:
    """Whether a query has a clause that changes the graph."""
    words = "|".join(WRITING)
    clause = rf"\b(?:{words})\b(?=\s*[(`]|\s+(?!(?:AS|ORDER|LIMIT|DESC|WHERE|RETURN)\b)\w)"
    return re.search(rf"(?<![.:$]){clause}", code(cypher), re.IGNORECASE) is not None


def returned_items(code: str) -> list[tuple[int, int]]:
    """Where each item of a query's last RETURN starts and ends."""
    outer = outside_brackets(code)
    marks = [mark for mark in _CLAUSE.finditer(outer) if mark[1] is not None]
    spans = [(a.end(), b.start()) for a, b in pairwise(marks) if a[1].upper().startswith("RETURN")]
    return [item.span() for span in spans[-1:] for item in _ITEM.finditer(outer, *span)]


def result_columns(cypher: str) -> list[str]:
    """The names of the columns that a query's last ``RETURN`` lists."""
    masked, names = code(cypher), []
    for start, end in returned_items(masked):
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


def _unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if name[0] == name[-1] == "`" else name


def _unescaped(escape: re.Match[str]) -> str:
    """An escape that Cypher does not know keeps its backslash, as in a regular expression."""
    is_code = len(escape[1]) > 1
    return chr(int(escape[1][1:], 16)) if is_code else _ESCAPED.get(escape[1], escape[0])
