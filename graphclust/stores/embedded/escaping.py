"""GraphQLite cuts text at NUL, so the graph spells NUL with a Unicode noncharacter."""

_MARK = "\ufdd0"


def escape(text: str) -> str:
    return text.replace(_MARK, f"{_MARK}1").replace("\0", f"{_MARK}0")


def unescape(text: str) -> str:
    return text.replace(f"{_MARK}0", "\0").replace(f"{_MARK}1", _MARK)
