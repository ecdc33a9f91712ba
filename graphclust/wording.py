"""Phrases that messages, descriptions and reports share."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import groupby

ANYTHING_BUT = "anything but "
ANSWERED_LITTLE = "Answered few of the questions"
NO_VALUES = "The others are blank in every clustered column."
SCORE_TITLES = {
    "bits_saved": "Bits saved",
    "coverage": "Coverage",
    "outcome_explained": "Outcome explained",
    "purity": "Purity",
    "adjusted_rand": "Adjusted Rand",
    "nmi": "NMI",
}

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def counted(count: int, noun: str) -> str:
    """Write a count with its noun: ``1 row``, ``1,200 rows``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number_words(number: float) -> str:
    return str(float(number) + 0.0).removesuffix(".0")  # Adding zero turns -0.0 into 0.0.


def percent(share: float) -> str:
    """Write a share so that "a few" never reads 0%, nor "nearly all" 100%."""
    share = round(share, 12)  # Sums of shares or of weights miss 1 by rounding.
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def times(lift: float) -> str:
    """Write a lift, which runs from under 1 to past 10¹⁰⁰."""
    for unit, word in ((1e12, ""), (1e9, "billion"), (1e6, "million")):
        if lift >= unit:
            return f"{lift / unit:,.{int(lift < 10 * unit)}f} {word}" if word else "over a trillion"
    return f"{lift:.1f}" if lift < 100 else f"{lift:,.0f}"


def amount(number: float) -> str:
    """Write a mean to three significant digits, or in whole units if it has more."""
    return f"{number:,.0f}" if 999.5 <= abs(number) < 1e15 else f"{number:.3g}"


def as_typed(conditions: Mapping[str, Iterable[str]]) -> tuple[str, ...]:
    """Each column and value, with = between them unless the column ends in a comparison."""
    return tuple(
        f"{key}{'' if key[1:].endswith(('!=', '>=', '<=', '>', '<')) else '='}{value}"
        for key, values in conditions.items()
        for value in values
    )


def stability_words(jaccard: float) -> str:
    """What a cluster's mean Jaccard index over bootstrap refits says of it."""
    steps = {0.85: "very stable", 0.75: "stable", 0.6: "somewhat unstable"}
    return next((words for least, words in steps.items() if jaccard >= least), "unstable")


def shorten(text: str, width: int) -> str:
    """Fit text on one line by cutting its middle: survey headers differ at either end."""
    text = " ".join(text.split())
    if len(text) <= width:
        return text
    half = (width - 1) // 2
    # A word that the cut runs through goes whole, unless it is long.
    start = re.sub(r" \S{0,12}$", "", text[: width - half])[: width - 1 - half]
    end = re.sub(r"^\S{0,12} ", "", text[-half - 1 :])[-half:]
    return f"{start}…{end}"


def quoted(text: str) -> str:
    """A user's text in a message: short, and with control characters escaped."""
    return repr(shorten(text, 40))


def joint_after(name: str) -> str:
    """What stands between a column's name and an answer."""
    return " " if name.rstrip('"” ').endswith(("?", ":")) else ": "


def without_instruction(name: str) -> str:
    """A survey names a set "Question? Select all that apply.", of which the question is enough."""
    return "".join(name.partition("?")[:2])


def option_name(name: str) -> str:
    """A Python argument as the command line spells it."""
    return f"--{name.replace('_', '-')}"


def not_ticked(option: str) -> str:
    return f"not ticked: {option}"


def listing(items: Sequence[str], most: int, separator: str = ", ") -> str:
    """Join items, and say how many were left out."""
    shown = separator.join(items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def suggest(name: str, known: Iterable[str]) -> str:
    """Finish a message about an unknown name with the nearest known one, or with the choices."""
    by_lower_case = {choice.lower(): choice for choice in known}
    if nearest := get_close_matches(name.lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    choices = [quoted(choice) for choice in by_lower_case.values()]
    return f"Choose from {listing(choices, 10)}." if choices else "There are none yet."


@lru_cache(maxsize=10_000)  # many clusters share a column's values
def in_words(values: tuple[str, ...]) -> str:
    """Some values of one column, briefly."""
    separator = " / " if any("," in value for value in values) else ", "
    return listing(with_ranges(values), most=6, separator=separator) or "(blank)"


def with_ranges(values: Sequence[str]) -> list[str]:
    """Write three or more consecutive whole numbers as one range: ``0, 1, 2`` is ``0–2``."""
    numbers = sorted(int(value) for value in values if _WHOLE_NUMBER.fullmatch(value))
    words = []
    for _, group in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in group]
        dash = " to " if run[0].startswith("-") else "–"
        words += [f"{run[0]}{dash}{run[-1]}"] if len(run) > 2 else run
    return words + [value for value in values if not _WHOLE_NUMBER.fullmatch(value)]
