"""GraphQLite cuts text at NUL, so the graph spells NUL with a Unicode noncharacter."""

import re

_MARK = "\ufdd0"


def escape(text: str) -> str:
    return text.replace(_MARK, f"{_MARK}1").replace("\0", f"{_MARK}0")


def escape_cypher(cypher: str) -> str:
    """Also catch a NUL that a string literal writes as an escape sequence."""
    return re.sub(r"(\\\\)|\\u0000", lambda match: match[1] or f"{_MARK}0", escape(cypher))


def unescape(text: str) -> str:
    return text.replace(f"{_MARK}0", "\0").replace(f"{_MARK}1", _MARK)
