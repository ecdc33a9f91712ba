"""What can be told from the text of a Cypher query, without running it."""

import re

QUOTED = re.compile(
    r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(?:`[^`]*`)+|//[^\n]*|/\*.*?\*/""", re.DOTALL
)
_BRACKETS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_WRITING = r"CREATE|MERGE|SET|DELETE|REMOVE|DROP|FOREACH"


def code(cypher: str) -> str:
    """The text with comments, and the inside of quotes, blanked. Offsets stay the same."""

    def blank(match: re.Match[str]) -> str:
        text = match[0]
        return " " * len(text) if text[0] == "/" else f"{text[0]}{' ' * (len(text) - 2)}{text[0]}"

    return QUOTED.sub(blank, cypher)


def parameter_names(cypher: str) -> list[str]:
    """The parameters that a query uses, in order of first use."""
    return list(dict.fromkeys(re.findall(r"\$(\w+)", code(cypher))))


def writes(cypher: str) -> bool:
    """Whether a query has a clause that changes the graph."""
    clause = rf"\b(?:{_WRITING})\b(?=\s*[(`]|\s+(?!(?:AS|ORDER|LIMIT|DESC|WHERE|RETURN)\b)\w)"
    return re.search(rf"(?<![.:$]){clause}", code(cypher), re.IGNORECASE) is not None


def result_columns(cypher: str) -> list[str]:
    """The names of the columns that a query's last ``RETURN`` lists."""
    outer = outside_brackets(code(cypher))
    starts = list(re.finditer(r"(?<![.:$])\bRETURN\b(\s+DISTINCT\b)?", outer, re.IGNORECASE))
    if not starts:
        return []
    start = starts[-1].end()
    ending = re.compile(r"(?<![.:$])\b(ORDER\s+BY\b|(SKIP|LIMIT)\s+[\d$(])|;|\Z", re.IGNORECASE)
    end = next(ending.finditer(outer, start)).start()
    items = re.compile(r"(?:[^,]*\bAS\b)?\s*([^,]*[^,\s])", re.IGNORECASE)
    names = [cypher[slice(*item.span(1))] for item in items.finditer(outer, start, end)]
    return [_unquoted(name) for name in names if name != "*"]


def outside_brackets(text: str) -> str:
    """The text with whatever is in brackets turned to underscores."""
    depth, kept = 0, []
    for character in text:
        kept.append("_" if depth and character not in _BRACKETS else character)
        depth += _BRACKETS.get(character, 0)
    return "".join(kept)


def _unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if name[0] == name[-1] == "`" else name
