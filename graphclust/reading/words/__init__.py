"""The words that reading knows. Each language is a TOML file here, and all of them apply at once.

`en.toml` says what each list is for. Another language needs only the lists that it has words for.
"""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent


def _merged(known: Any, new: Any) -> Any:
    if isinstance(new, dict):
        return (known or {}) | {key: _merged((known or {}).get(key), new[key]) for key in new}
    return [*(known or ()), *new] if isinstance(new, list) else new


@cache
def _all_languages() -> dict[str, Any]:
    known: dict[str, Any] = {}
    for path in sorted(FOLDER.glob("*.toml")):
        known = _merged(known, tomllib.loads(path.read_text("utf-8")))
    return known


def listed(key: str) -> Any:
    """A list or a table of every language, by a key such as ``answers.ladders``."""
    section, name = key.split(".")
    return _all_languages()[section][name]


@cache
def pattern(template: str) -> re.Pattern[str]:
    r"""A regular expression, in which ``{names.key}`` stands for any entry of that list.

    >>> bool(pattern(r"\b{names.amount}$").search("yearly income"))
    True
    """

    def any_entry(key: re.Match[str]) -> str:
        return f"(?:{'|'.join(listed(key[1]))})"

    return re.compile(re.sub(r"\{(\w+\.\w+)\}", any_entry, template), re.IGNORECASE)


def is_one_of(key: str, text: str) -> bool:
    """Whether a whole text is an entry of a list, in any letter case."""
    return pattern(f"{{{key}}}").fullmatch(text) is not None
