"""GraphQLite cuts text at NUL, and takes text that starts with [ for a list.

So the graph spells both with Unicode noncharacters.
"""

import re

from graphclust.stores.cypher_text import QUOTED

_MARK = "\ufdd0"
_BRACKET = "\ufdd1"


def escape(text: str) -> str:
    marked = text.replace(_MARK, f"{_MARK}1").replace(_BRACKET, f"{_MARK}2")
    return marked.replace("\0", f"{_MARK}0").replace("[", _BRACKET)


def escape_cypher(cypher: str) -> str:
    """Escape its string literals, with any NUL that one writes as an escape sequence."""

    def escaped(quoted: re.Match[str]) -> str:
        if quoted[0][0] not in "'\"":
            return quoted[0]
        return re.sub(r"(\\\\)|\\u0000", lambda match: match[1] or f"{_MARK}0", escape(quoted[0]))

    return QUOTED.sub(escaped, cypher)


def unescape(text: str) -> str:
    marked = text.replace(_BRACKET, "[").replace(f"{_MARK}0", "\0")
    return marked.replace(f"{_MARK}2", _BRACKET).replace(f"{_MARK}1", _MARK)
