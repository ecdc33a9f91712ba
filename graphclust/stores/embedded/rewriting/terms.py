"""Expressions with their possible types, and the Cypher that tests a type while a query runs."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

Types = frozenset[str]
# True or False if the types settle it, and else Cypher.
Test = bool | str

BOOLEAN, INTEGER, FLOAT, STRING, LIST, MAP, NODE, RELATIONSHIP, PATH, DURATION = (
    frozenset([name])
    for name in "BOOLEAN INTEGER FLOAT STRING LIST<ANY> MAP NODE RELATIONSHIP PATH DURATION".split()  # noqa: SIM905
)
NUMBER, ENTITY = INTEGER | FLOAT, NODE | RELATIONSHIP
ZONED = frozenset(["ZONED TIME", "ZONED DATETIME"])
MOMENT = ZONED | {"DATE", "LOCAL TIME", "LOCAL DATETIME"}
TIME = MOMENT | DURATION
ANY = BOOLEAN | NUMBER | STRING | LIST | MAP | ENTITY | PATH | TIME
OF_PYTHON = {bool: BOOLEAN, int: INTEGER, float: FLOAT, str: STRING, list: LIST, dict: MAP}


class Term(NamedTuple):
    """An expression as kglite gets it. It has one of ``types``, or is null."""

    text: str
    types: Types
    constant: Any = None

    def __str__(self) -> str:
        return self.text


def has(term: Term, types: Types) -> Test:
    """Whether a term is of one of these types. Null may pass for any."""
    if term.types <= types or term.types.isdisjoint(types):
        return term.types <= types
    return f"({term} IS :: {' | '.join(sorted(term.types & types))})"


def both(*tests: Test) -> Test:
    open_ = [str(test) for test in tests if test is not True]
    return False not in tests and (not open_ or f"({' AND '.join(open_)})")


def either(*tests: Test) -> Test:
    open_ = [str(test) for test in tests if test is not False]
    return True in tests or (bool(open_) and f"({' OR '.join(open_)})")


def case(*branches: tuple[Test, object], otherwise: object = "null") -> str:
    """A CASE without the branches that cannot be taken."""
    kept = ""
    for test, result in branches:
        if test is True:
            otherwise = result
            break
        if test:
            kept += f"WHEN {test} THEN {result} "
    return f"(CASE {kept}ELSE {otherwise} END)" if kept else str(otherwise)


def once(write: Callable[..., str], *terms: Term) -> str:
    """What ``write`` makes of some terms, with each worked out only once.

    This also keeps an aggregate out of a CASE, where kglite refuses it.
    """
    if all(re.fullmatch(r"[\w$'`.\[\]]+", term.text) for term in terms):
        return write(*terms)
    names = ["_x"] if len(terms) == 1 else [f"_x[{at}]" for at in range(len(terms))]
    body = write(*(term._replace(text=name) for term, name in zip(terms, names, strict=True)))
    if "CASE" not in body and body.count("_x") <= len(terms):
        return write(*terms)
    held = terms[0] if len(terms) == 1 else f"[{listed(terms)}]"
    return f"[_x IN [{held}] | {body}][0]"


def checked(term: Term, types: Types, refusal: str) -> Term:
    """A term that stops the query if it has another type."""

    def write(x: Term) -> str:
        return case((has(x, types), x), (f"{x} IS NULL", "null"), otherwise=refusal)

    return term if term.types <= types else Term(once(write, term), term.types & types)


def listed(terms: Any) -> str:
    return ", ".join(map(str, terms))
