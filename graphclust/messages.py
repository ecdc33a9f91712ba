"""Messages that name what their reader types: a flag on the command line, an argument in Python.

Write a message once, as the command line spells it, with a user's text in quotes. Errors, notices
and remarks become a `Message` by themselves. A new flag or command needs a word in a list below.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

# Flags that take a value, and those that take none. The argument has _ in place of -.
ARGUMENTS = """
    accept as-of categorical codebook column cypher date-order decimal dialect encoding group-by
    header-rows id ignore ignore-case keep keep-case label like missing multi name nodes numeric
    ordinal outcome output questions roll-up scheduler separator sheet skip-rows sort source spend
    table use via weight weight-kind where
""".split()  # noqa: SIM905
SWITCHES = (
    "baskets",
    "header",
    "members",
    "overwrite",
    "records",
    "refresh",
    "replace",
    "scores",
    "write-links",
)
# Each is a method of `Workspace`.
COMMANDS = (
    "cluster",
    "columns",
    "compare",
    "copy",
    "drop",
    "load",
    "predict",
    "profile",
    "restore",
    "write-links",
    "write-property",
)

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = rf"{_QUOTED}|\d+(?:-\d+)?|[.,]|dmy or mdy|counts|sampling|FOLDER|neo4j://HOST"
_END = r"(?=[.,;:)]*(?:\s|$))"
# Quoted text is matched only so that it is passed over.
_TOKEN = rf"""(?x) (?<![\w'"])(?:{_QUOTED})(?!\w) | (?<![^\s(])(?:
    `graphclust\ (?P<command>[a-z-]+)(?P<operand>[^`]*?)(?P<flags>(?:\ --[a-z-]+)*)`
    | --param\ (?P<parameter>\w+=)
    | --algorithm\ (?P<algorithm>[a-z]+)
    | --(?P<flag>[a-z-]+)(?:\ (?P<value>{_VALUE.replace(" ", "[ ]")}))?{_END}
)"""

_is_command_line = False
# Inside an estimator's method: what to add to a message that names an option of reading.
_advice: ContextVar[str | None] = ContextVar("advice", default=None)


class Message(str):
    """Text as this process's user should read it. ``written`` is how the source has it."""

    written: str

    def __new__(cls, text: str) -> Self:
        written = text.written if isinstance(text, Message) else text
        message = super().__new__(cls, written if _is_command_line else in_python(written))
        message.written = written
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        """A Dask worker cannot know who will read it, so the receiver spells it again."""
        return Message, (self.written,)


@contextmanager
def on_command_line() -> Iterator[None]:
    """Keep the flags, in every thread, while this context lasts."""
    global _is_command_line
    before, _is_command_line = _is_command_line, True
    try:
        yield
    finally:
        _is_command_line = before


@contextmanager
def in_estimator(advice: str = "") -> Iterator[None]:
    """Spell for `fit`, whose weights are ``sample_weight``, and which has no other option."""
    before = _advice.set(advice)
    try:
        yield
    except Exception as error:
        # It may come from a thread or a worker, which this context does not reach.
        error.args = tuple(Message(x) if isinstance(x, Message) else x for x in error.args)
        raise
    finally:
        _advice.reset(before)


def in_python(text: str) -> str:
    """The text with its flags as arguments, and its commands as methods of a store."""
    spelled, tokens = re.sub(_TOKEN, _token_in_python, text), re.finditer(_TOKEN, text)
    flags = {each["flag"] for each in tokens if _token_in_python(each) != each[0]}
    if (advice := _advice.get()) and flags - {None, "outcome", "weight", "weight-kind"}:
        return f"{spelled} {advice}"
    return spelled


def _token_in_python(token: re.Match[str]) -> str:
    if token["command"] in COMMANDS:
        return _call(token["command"], token["operand"].strip(), token["flags"].split())
    if token["algorithm"]:
        return f"gc.{token['algorithm'].capitalize()}()"
    # Paths are not quoted, and a file may be named as a flag is.
    if token["flag"] and not os.path.lexists(f"--{token['flag']}"):
        return _argument(token["flag"], token["value"] or "") or token[0]
    return token["parameter"] or token[0]


def _argument(flag: str, value: str) -> str | None:
    """None if it is no flag of ours."""
    if value[:1].islower() or value in (".", ","):
        value = " or ".join(f'"{each}"' for each in value.split(" or "))
    if flag == "clusters":
        first, _, last = value.partition("-")
        return f"n_clusters=range({first}, {int(last) + 1})" if last else f"n_clusters={value}"
    if flag == "store":
        return f"gc.open_store({value})" if value else "location= of gc.open_store"
    if flag == "weight" and _advice.get() is not None:
        return f"sample_weight={value}"
    if flag == "outcome" and _advice.get() is not None:
        return f"y={value}"
    if flag in ARGUMENTS:
        return f"{flag.replace('-', '_')}={value}"
    if (switch := flag.removeprefix("no-")) in SWITCHES:
        return f"{switch.replace('-', '_')}={switch == flag} {value}".rstrip()
    return None


def _call(command: str, operand: str, flags: list[str]) -> str:
    if (command, flags) == ("load", ["--records"]):
        command, flags = "add-records", []
    command = "copy-to" if command == "copy" else command
    name = operand if operand in ("", "NAME") else repr(operand)
    arguments = ", ".join(filter(None, [name, *map(in_python, flags)]))
    return f"`store.{command.replace('-', '_')}{f'({arguments})' if arguments else ''}`"
