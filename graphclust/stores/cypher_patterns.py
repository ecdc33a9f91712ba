"""What the text of a query says about its variables: their labels, and the properties it reads."""

import re
from collections.abc import Sequence

from graphclust.stores.cypher_text import result_columns, returned_items, with_literals_hidden

NAME = r"\w+|`\d+`"
LABELS = rf":\s*(?:{NAME})(?:\s*[:&|]\s*(?:{NAME}))*"


def labels_and_types(cypher: str) -> list[str]:
    """The labels and the types of relationship that a query's patterns and conditions name."""
    hidden, literals = with_literals_hidden(cypher)
    found = re.findall(rf"(?:[(\[]\s*\w*|\b(?:WHERE|AND|OR)\s+\w+)\s*({LABELS})", hidden, re.I)
    return list(dict.fromkeys(name for each in found for name in names_in(each, literals)))


def labels_of(cypher: str, variable: str) -> frozenset[str]:
    """The labels that a node variable is sure to have, as far as its patterns show."""
    hidden, literals = with_literals_hidden(cypher)
    if not variable or re.search(rf"\bAS\s+{variable}\b(?!\s*$)", hidden.rstrip(), re.IGNORECASE):
        return frozenset()
    found = re.findall(rf"\(\s*{variable}\s*({LABELS})", hidden)
    each = [frozenset(() if "|" in text else names_in(text, literals)) for text in found]
    return frozenset.intersection(*each) if each else frozenset()


def property_behind(cypher: str, column: str, key: str) -> tuple[str, str]:
    """The variable and the property that a result's column, or a key of a map there, plainly is."""
    hidden, literals = with_literals_hidden(cypher)
    items = returned_items(hidden)
    for (start, end), name in zip(items, result_columns(cypher), strict=False):
        item = re.sub(r"\s+AS\s+[\w`]+$", "", hidden[start:end], flags=re.IGNORECASE)
        if name != column:
            continue
        if not key and (found := re.fullmatch(rf"(\w+)\.({NAME})", item)):
            return found[1], names_in(found[2], literals)[0]
        whole = (
            rf"properties\((\w+)\)|(\w+)\s*\{{(?:.*,)?\s*\.(?:\*|{re.escape(key)})\s*(?:,.*)?\}}"
        )
        if key and (found := re.fullmatch(whole, item, re.IGNORECASE | re.DOTALL)):
            return found[1] or found[2], key
    return "", ""


def names_in(text: str, literals: Sequence[str]) -> list[str]:
    """The names in some text that `with_literals_hidden` gave."""
    found = re.findall(NAME, text)
    return [_unescaped(literals[int(each[1:-1])]) if each[0] == "`" else each for each in found]


def _unescaped(name: str) -> str:
    plain = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), name)
    return plain.replace("``", "`")
