"""The words that reading knows. Each language is a TOML file here, and all of them apply at once.

`en.toml` says what each list is for. Another language needs only the lists that it has words for.
"""

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent

# Kana and Chinese characters, which are written without spaces.
_UNSPACED = "\u3041-\u30ff\u3400-\u9fff"
_MARKS = str.maketrans("\u2018\u2019\u00b4\u2013\u2014\u2212\u301c", "'''---~")


def folded(text: str) -> str:
    """A text in lower case and without accents. Each Chinese or Japanese character is a word.

    >>> folded("Número"), folded("会員ID")
    ('numero', '会 員 id')
    """
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", text.translate(_MARKS)).casefold()
    text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", text))
    if max(text, default="") < _UNSPACED[0]:
        return text
    return re.sub(f"(?<=[{_UNSPACED}])(?=\\w)|(?<=\\w)(?=[{_UNSPACED}])", " ", text)


def entries_in(written: Any) -> Any:
    """A list may be written as one string, with ``|`` between its entries."""
    return written.split("|") if isinstance(written, str) else written


@cache
def languages() -> dict[str, dict[str, Any]]:
    """What each file holds, with English first."""
    paths = sorted(FOLDER.glob("*.toml"), key=lambda path: (path.stem != "en", path.stem))
    return {path.stem: tomllib.loads(path.read_text("utf-8")) for path in paths}


@cache
def listed(key: str) -> Any:
    """A list or a table of every language, by a key such as ``cells.ticked``."""
    section, name = key.split(".")
    found = [entries_in(each.get(section, {}).get(name, ())) for each in languages().values()]
    if isinstance(found[0], dict):
        return {word: meaning for table in found[::-1] if table for word, meaning in table.items()}
    return [entry for entries in found for entry in entries]


@cache
def pattern(template: str) -> re.Pattern[str]:
    r"""A regular expression, in which ``{names.key}`` stands for any entry of that list.

    It finds an entry in `folded` text, such as `names.words_of` gives.

    >>> bool(pattern(r"\b{names.amount}$").search("yearly income"))
    True
    """

    def any_entry(key: re.Match[str]) -> str:
        return f"(?:{folded('|'.join(listed(key[1])))})"

    return re.compile(re.sub(r"\{(\w+\.\w+)\}", any_entry, template), re.IGNORECASE)


def is_one_of(key: str, text: str) -> bool:
    """Whether a whole text is an entry of a list, whatever its letter case and accents."""
    return pattern(f"{{{key}}}").fullmatch(folded(text)) is not None


def yes_or_no(word: str) -> bool | None:
    """True for a yes or a tick, and False for a no or an empty box. ``word`` is in lower case."""
    if word in listed("cells.no") or word in listed("cells.unticked"):
        return False
    return word in listed("cells.ticked") or None
