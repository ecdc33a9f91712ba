"""Java's regular expressions, which Cypher uses, as Rust's, which kglite uses."""

import re
import string

from graphclust.stores.embedded.rewriting.defects import refusal

# What may mean something else to Rust, in an expression that only the running query knows.
MAY_DIFFER = (
    r"(?s).*(\\[[:alnum:]<>]|\(\?[^i:]|\(\?i(.*[^[:ascii:]])|[*+?}]\+|\[[^\]]*(\[|&&|--|~~)).*"
)

_SETS = {"d": "0-9", "w": "0-9A-Za-z_", "s": r" \t\n\x0B\f\r"}
_LINE_ENDS = r"\n\r\x{85}\x{2028}\x{2029}"
_CATEGORY = r"\\[pP](?:[LMNPSZ]|\{[LMNPSZ][a-z]?\})"
_CHARACTER = r"\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\[tnrf]|\\[\W_]"
_PART = re.compile(
    rf"(?P<set>\[\^?\]?(?:\\.|[^\[\]\\])*\])|\\Q(?P<quoted>.*?)(?:\\E|\Z)"
    rf"|(?P<same>(?:[*+?]|\{{\d+,?\d*\}})\??(?!\+)|\((?:\?:|\?<[A-Za-z]\w*>|(?!\?))|[)|^]"
    rf"|\$(?=[|)]|\Z)|\\[bBAz]|{_CATEGORY})|(?P<one>\\[dwsDWS]|{_CHARACTER}|[^\\\[(*+?{{$])|.",
    re.DOTALL,
)
_MEMBER = re.compile(
    rf"\\[dwsDWS]|{_CATEGORY}|({_CHARACTER}|[^\\])(?:-({_CHARACTER}|[^\\]))?|(.)", re.DOTALL
)


def in_rust(java: str) -> str:
    """In Java, ``\\w``, ``\\d``, ``\\s`` and ``(?i)`` know only ASCII. Others are refused."""
    start = re.match(r"(\^?)(?:\(\?([isu]+)\))?", java)
    assert start  # it may be empty
    flags = set(start[2] or "")
    folds_ascii = "i" in flags and "u" not in flags
    parts = ["(?i)" if flags >= {"i", "u"} else "", start[1]]
    for part in _PART.finditer(java, start.end()):
        if part["set"] and "&&" not in part[0]:
            opening = "[^" if part[0][1] == "^" else "["
            parts.append(f"{opening}{_members(part[0][len(opening) : -1], folds_ascii)}]")
        elif part["quoted"] is not None:
            parts += [f"[{_span(each, each, folds_ascii)}]" for each in part["quoted"]]
        elif part[0] == ".":
            parts.append("(?s:.)" if "s" in flags else f"[^{_LINE_ENDS}]")
        elif part["one"]:
            parts.append(f"[{_members(part[0], folds_ascii)}]")
        elif part["same"]:
            parts.append(part[0])
        else:
            raise refusal("regex")
    return "".join(parts)


def _members(inside: str, folds_ascii: bool) -> str:
    def member(found: re.Match[str]) -> str:
        if found[3]:
            raise refusal("regex")
        if found[1]:
            return _span(_character(found[1]), _character(found[2] or found[1]), folds_ascii)
        letter = found[0][1]
        return found[0] if letter in "pP" else f"[{'^' * letter.isupper()}{_SETS[letter.lower()]}]"

    return _MEMBER.sub(member, inside)


def _character(written: str) -> str:
    is_code = len(written) > 1 and written[1].isalpha() and written.isascii()
    return written.encode().decode("unicode_escape") if is_code else written[-1]


def _span(first: str, last: str, folds_ascii: bool) -> str:
    letters = (each for each in string.ascii_letters if folds_ascii and first <= each <= last)
    return rf"\x{{{ord(first):x}}}-\x{{{ord(last):x}}}" + "".join(letters).swapcase()
