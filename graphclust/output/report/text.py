"""Users' text on the page: escaped, whole, and running in its own direction."""

import re
import unicodedata
from functools import lru_cache

from markupsafe import Markup

from graphclust.wording import shorten

# Long enough for any question. A cell may hold a megabyte.
_MAX_CHARACTERS = 1000
_QUOTED = re.compile(r"""((?<!\w)'[^']*'(?!\w)|"[^"]*")""")


def direction(text: str) -> str:
    """That of most of its letters. A browser goes by the first, which may be a Latin brand's."""
    kinds = [] if text.isascii() else list(map(unicodedata.bidirectional, text))
    return "rtl" if 2 * (kinds.count("R") + kinds.count("AL")) > kinds.count("L") else "ltr"


def fitted(text: str) -> str:
    return shorten(text, _MAX_CHARACTERS)


@lru_cache(maxsize=10_000)  # many cards and tables name the same values
def own(text: str) -> Markup:
    """A name or a value, set apart so that it cannot reorder what stands beside it."""
    text = fitted(text)
    return Markup('<bdi dir="{}">{}</bdi>').format(direction(text), text)


def with_quotes(sentence: str) -> Markup:
    """A sentence of ours, in which users' text stands in quotes."""
    pieces = enumerate(_QUOTED.split(sentence))
    return Markup("").join(own(piece) if at % 2 else piece for at, piece in pieces)


def escaped(text: str) -> str:
    """`own`, for a sentence of ours that is made `Markup` once it is whole."""
    return str(own(text))


def isolated(text: str) -> str:
    """`own`, for places that take no markup."""
    return f"\u2067{text}\u2069" if direction(text) == "rtl" else text
