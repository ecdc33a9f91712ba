"""Which columns and cells may identify a person, and so are never quoted or passed on."""

import re

import numpy as np

from graphclust.reading.guesses.evidence import FEW_VALUES
from graphclust.reading.names import words_of
from graphclust.reading.words import pattern
from graphclust.table.schema import Attribute

# An e-mail address, or a telephone number with its country or its area in brackets.
_CONTACT = re.compile(r"[^\s@]@[\w-]+\.[^\W\d]|(^\+\d|\(\d{3}\))[-\d ()]{7}")
# Customer numbers, telephones, network addresses and UUIDs all have four digits or more.
_SERIAL = re.compile(r"(\D*\d){4}")
# Where most rows share their value with fewer rows than this, a value stands for someone.
_FEW_ROWS = 10
_SAMPLED_VALUES = 1000
# "Customer name", "nome do cliente", "surname".
_IDENTIFIER_NAME = (
    r"\b({people.person} ?{people.key}|{people.key_before} (d\w{0,4} )?{people.person}"
    r"|{people.identifier})$"
)
_PERSON_NAME = r"^{people.person}s?$|\b{people.contact}$"
_THING_NAME = r"\b{people.thing}s?\b"


def is_contact(text: str) -> bool:
    return _CONTACT.search(text) is not None


def _is_full_name(text: str) -> bool:
    words = text.split()
    return 1 < len(words) < 5 and all(each[0].isupper() for each in (words[0], words[-1]))


def identifies_people(attribute: Attribute) -> bool:
    """Judge a column by its name and its values, however often those repeat."""
    if attribute.is_personal is not None:
        return attribute.is_personal
    values = attribute.values[:: 1 + len(attribute.values) // _SAMPLED_VALUES]
    if attribute.ranges or attribute.period or attribute.boxes:
        return False
    if 2 * sum(map(is_contact, values)) > len(values):
        return True
    names = [words_of(each) for each in (attribute.name, attribute.header)]
    if any(map(pattern(_IDENTIFIER_NAME).search, names)):
        return True
    # A few values under "email" or "customer" are answers, such as yes and no, or new and old.
    has_few = 0 < len(attribute.values) <= FEW_VALUES
    are_serials = attribute.scale == "nominal" and all(map(_SERIAL.match, values))
    if any(map(pattern(_PERSON_NAME).search, names)):
        return are_serials or not has_few
    if has_few or attribute.scale != "nominal" or any(map(pattern(_THING_NAME).search, names)):
        return False
    supports = np.array(attribute.supports)
    return bool(
        2 * sum(bool(_SERIAL.match(each)) for each in values) > len(values)
        or 10 * sum(map(_is_full_name, values)) >= 9 * len(values)
        or 2 * supports[supports < _FEW_ROWS].sum() > supports.sum()
    )
