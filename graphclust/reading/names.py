"""The names of columns: making them unique, and the other names that a column answers to."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

from graphclust.errors import InputError
from graphclust.reading.decisions import Decision, Decisions
from graphclust.reading.raw import RawColumn
from graphclust.reading.words import folded
from graphclust.table.cells import SPACE
from graphclust.table.schema import Attribute
from graphclust.wording import quoted

# How survey tools join a question to one of its options, the surest first.
_JOINED = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"(.+?)\s*\(choice=(.+)\)",
        r"(.+?)\s*\[(.+)\]",
        r"(\d+、.*?|.+?[?:\uff1f\uff1a])\s*\((.+)\)",
        r"(.+[?.)]):? [-–] (.+)",
        r"(.+[?.)]): (.+)",
        r"(.+?) [-–] (.+)",
        r"(.+?):(?!//) ?(.+)",
        r"(.+?)/(.+)",
        r"(.+?)\s*\((.+)\)",
        r"(.+?)[_.]+([^_.]+)",
    )
]


def with_unique_names(columns: Sequence[RawColumn], decisions: Decisions) -> list[RawColumn]:
    """Trim the names. A blank one becomes ``column_3``, and a repeated one ``name_2``.

    A question that several columns share is told apart by their headers.
    """
    uses = Counter(column.name for column in columns)
    names = [
        f"{each.name} ({each.header})" if each.header and uses[each.name] > 1 else each.name
        for each in columns
    ]
    names = _unique(names, decisions)
    pairs = list(zip(columns, names, strict=True))
    headers = _unique([column.header or name for column, name in pairs], Decisions())
    return [
        replace(column, name=name).hinted(header="" if header == name else header)
        for (column, name), header in zip(pairs, headers, strict=True)
    ]


def _unique(headers: Sequence[str], decisions: Decisions) -> list[str]:
    headers = [unicodedata.normalize("NFC", header.strip(SPACE)) for header in headers]
    taken, uses = set(headers), Counter[str]()
    names = []
    for position, header in enumerate(headers, 1):
        uses[header] += 1
        name = header
        if not header or uses[header] > 1:
            name = f"{header}_{uses[header]}" if header else positional_name(position)
            while name in taken:
                name += "_"
            taken.add(name)
            if any(headers):
                decisions.add(Decision.RENAMED, name)
        names.append(name)
    return names


def check_same_columns(names_by_part: Mapping[Any, Collection[str]]) -> None:
    for (one, names), (other, other_names) in pairwise(names_by_part.items()):
        if odd := set(names) ^ set(other_names):
            raise InputError(
                f"Only one of {one} and {other} has the column {quoted(min(odd))}. "
                "The parts of a table need the same columns. A pattern can pick some of them."
            )


def known_names(columns: Sequence[RawColumn] | Sequence[Attribute]) -> dict[str, list[str]]:
    """The columns that each name stands for: their own, their header, or their shared question."""
    own = [each for whole in columns for each in getattr(whole, "in_file", [whole])]
    questions = defaultdict(list)
    for each in own:
        questions[question_and_option(each.name)[0]].append(each.name)
    return (
        {question: names for question, names in questions.items() if len(names) > 1 and question}
        | {each.header: [each.name] for each in own if each.header}
        | {each.name: [each.name] for each in own}
    )


def question_and_option(name: str) -> tuple[str, str]:
    """``Pies? - Apple`` as ``Pies?`` and ``Apple``. A name of one piece has no question."""
    match = next(filter(None, (pattern.fullmatch(name) for pattern in _JOINED)), None)
    return (match[1], match[2]) if match else ("", name)


@lru_cache(maxsize=1000)
def words_of(name: str) -> str:
    """``StoreID`` or ``store_id`` as ``store id``, and ``Código`` as ``codigo``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", folded(spaced)))


def positional_name(position: int) -> str:
    return f"column_{position}"


def are_positional(names: Sequence[str]) -> bool:
    """Whether columns have only the names that an array or a file without a header gives."""
    return all(name in (str(at), positional_name(at + 1)) for at, name in enumerate(names))
