"""Finds a class of estimator: one of ours by its name, and a user's by what a run says of it.

A store is data, so nothing that it names is imported. A user's class is found once the user has
defined or imported it.
"""

import dis
import hashlib
import inspect
import sys
from collections.abc import Iterator
from importlib import import_module
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any, cast

from graphclust.errors import ParameterError
from graphclust.progress import notice
from graphclust.result.declarations import ClassReference
from graphclust.wording import suggest

if TYPE_CHECKING:
    from graphclust.algorithms.base import Clusterer

# Each lives in the module that has its name in lower case. The first is the default.
MAIN_METHODS = ("Segments", "CLICK", "Patterns", "Subgroups", "Blocks")
BASELINES = (
    "CACTUS",
    "CLIQUE",
    "COOLCAT",
    "FINDIT",
    "Genetic",
    "KModes",
    "MAFIA",
    "ORCLUS",
    "PROCLUS",
    "RIS",
    "ROCK",
    "STIRR",
)
ALGORITHMS = {name.lower(): name for name in MAIN_METHODS + BASELINES}

# Every subclass of `Clusterer` that this process has defined, the newest last.
defined: list[type["Clusterer"]] = []

# Members of a class that have no bearing on labels.
_INERT = ("presentation", "_abc_impl")
# Steps that differ between a notebook's cell and a module that have the same code.
_INCIDENTAL = ("EXTENDED_ARG", "NOP", "PUSH_NULL")


def algorithm_named(name: str) -> type["Clusterer"]:
    """One of ours, by its name on the command line."""
    if (own := ALGORITHMS.get(name.lower())) is None:
        raise ParameterError(f"There is no algorithm {name!r}. {suggest(name, ALGORITHMS)}")
    folder = "" if own in MAIN_METHODS else ".baselines"
    return getattr(import_module(f"{__package__}{folder}.{own.lower()}"), own)


def main_methods(has_outcome: bool) -> Iterator[type["Clusterer"]]:
    """Those that can run, the default first. With an outcome, that is the one that needs it."""
    for needs_outcome in (True, False) if has_outcome else (False,):
        kinds = map(algorithm_named, MAIN_METHODS)
        yield from (each for each in kinds if each._needs_outcome == needs_outcome)


def name_of(kind: type) -> str:
    """What its runs are listed as. A user's class never passes for one of ours."""
    name = kind.__name__.lower()
    return f"{kind.__module__}.{name}" if name in ALGORITHMS and not _is_ours(kind) else name


def class_needed(kind: type["Clusterer"]) -> type["Clusterer"]:
    """The class itself, or the one of ours from which it differs only in its defaults."""
    base = _our_base(kind)
    defaults = {"__init__", *inspect.signature(base).parameters}
    is_enough = base.__name__ in ALGORITHMS.values() and _members(kind).keys() <= defaults
    return base if is_enough else kind


def reference_to(kind: type) -> ClassReference:
    if _is_ours(kind):
        return ClassReference(kind.__name__.lower())
    members = _our_base(kind).__name__, _described(tuple(sorted(_members(kind).items())))
    code = hashlib.sha256(repr(members).encode()).hexdigest()[:16]
    return ClassReference(kind.__name__, kind.__module__, f"{sys.implementation.cache_tag} {code}")


def class_of(wanted: ClassReference) -> type["Clusterer"]:
    """Of the classes with that name and home, the one with the same code."""
    if wanted.module == "graphclust":
        return algorithm_named(wanted.name)
    # A script's classes are in __main__ when it is run, and under its name when it is imported.
    namesakes = {
        reference_to(each): each
        for each in defined
        if not _is_ours(each)
        and each.__name__.lower() == wanted.name.lower()
        and (wanted.module in ("", "__main__") or each.__module__ in (wanted.module, "__main__"))
    }
    for found in sorted(namesakes, key=lambda each: each.module != wanted.module):
        if found.digest == wanted.digest:
            return namesakes[found]
    # In a named module, other code is the same class after an edit. In __main__ it may be another
    # script's class, so it is refused, unless the digest is from another version of Python.
    is_comparable = wanted.digest.startswith(f"{sys.implementation.cache_tag} ")
    likely = [each for found, each in namesakes.items() if wanted.module in ("", found.module)]
    if len(likely) == 1 and not (wanted.module == "__main__" and is_comparable):
        notice(f"Using {_path(likely[0])!r}, whose code may differ from what made the run.")
        return likely[0]
    raise ParameterError(_absent(wanted, has_namesake=bool(namesakes)))


def _absent(wanted: ClassReference, has_namesake: bool) -> str:
    needed = f"The run needs its own estimator, the class {wanted.name!r}"
    if has_namesake:
        return f"{needed}, and what has that name here differs. Define it as it was, or fit again."
    if wanted.module in ("", "__main__"):
        return f"{needed}. In Python, define it first, or import the script that does."
    return f"{needed}. In Python, import {wanted.module!r} first."


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith(f"{__package__}.")


def _our_base(kind: type) -> Any:
    return next(filter(_is_ours, kind.__mro__))


def _path(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def _members(kind: type) -> dict[str, Any]:
    """What a user's class and its mixins add to the classes of ours that they build on."""
    ours = {base for each in filter(_is_ours, kind.__mro__) for base in each.__mro__}
    return {
        name: member
        for each in reversed(kind.__mro__)
        if each not in ours
        for name, member in vars(each).items()
        if name == "__init__" or not (name.startswith("__") or name in _INERT)
    }


def _described(member: Any) -> object:
    """Code and constants, the same in every process and wherever they stand in their file."""
    if isinstance(member, property):
        return _described(member.fget)
    if callable(member) or isinstance(member, classmethod):
        member = inspect.unwrap(cast(Any, member))
    if isinstance(member, FunctionType):
        cells = [each.cell_contents for each in member.__closure__ or ()]
        return _described((member.__code__, *(each for each in cells if not callable(each))))
    if isinstance(member, CodeType):
        return [
            (
                step.opname.replace("LOAD_METHOD", "LOAD_ATTR"),
                None if step.opcode in dis.hasjrel else _described(step.argval),
            )
            for step in dis.get_instructions(member)
            if step.opname not in _INCIDENTAL
        ]
    if isinstance(member, frozenset):
        return sorted(repr(_described(each)) for each in member)
    if isinstance(member, tuple):
        return list(map(_described, member))
    return member if isinstance(member, str | int | float | None) else type(member).__name__
