"""Results to standard output, notices and progress to standard error, and users' text as text."""

import json
import logging
import math
import re
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from graphclust import messages, progress

# Control characters, and those that reverse the direction of the text after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_PASSWORD = re.compile(r"([^:/\s]*):(?!//)\S*@")
_STEP = re.compile(r" \d+ of \d+$")
_PIPED_WIDTH = 100
_UNLIMITED_WIDTH = 1_000_000
_SECONDS_BEFORE_PROGRESS = 2

_standard_error = Console(stderr=True, soft_wrap=True)


def printable(text: str) -> Text:
    """Text that neither Rich nor the terminal will interpret."""
    return Text(_UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], text))


def console(*, wrap: bool = True) -> Console:
    """Standard output. In a pipe there is no edge to wrap at, unless it is prose."""
    piped_width = _PIPED_WIDTH if wrap else _UNLIMITED_WIDTH
    return Console(width=None if sys.stdout.isatty() else piped_width)


def say(text: str = "", style: str = "") -> None:
    console().print(printable(text), style=style, soft_wrap=not sys.stdout.isatty())


def say_beside(label: str, text: str) -> None:
    """Text that wraps clear of its label."""
    output = console()
    for line in printable(text).wrap(output, max(output.width - len(label), 20)):
        print(f"{label}{line}".rstrip())
        label = " " * len(label)


def tell(message: str) -> None:
    _standard_error.print(printable(message), style="dim")


def complain(message: str) -> None:
    lines = _PASSWORD.sub(r"\1:…@", message).split("\n")
    _standard_error.print(Text("Error:", "bold red"), Text("\n").join(map(printable, lines)))


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[Any]], *, wrap: bool = True
) -> None:
    """Numbers go to the right, and a long cell wraps rather than lose its end."""
    body = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, header in enumerate(headers):
        is_numeric = all(_looks_numeric(row[position]) for row in body)
        justify: Any = "right" if is_numeric else "left"
        table.add_column(printable(header), justify=justify, overflow="fold", no_wrap=False)
    for row in body:
        table.add_row(*(printable(_cell(value)) for value in row))
    output = console(wrap=wrap)
    with output.capture() as captured:
        output.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_json(result: Any) -> None:
    print(json.dumps(_as_json(result), indent=2 if sys.stdout.isatty() else None, default=str))


def _looks_numeric(value: Any) -> bool:
    return bool(re.fullmatch(r"(-?[\d,.]+(e[+-]\d+)?%?)?", _cell(value)))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        return f"{value:.1f}" if 1e3 < abs(value) < 1e15 else f"{value:.4g}"
    if isinstance(value, list | Mapping):
        return json.dumps(_as_json(value), ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def _as_json(value: Any) -> Any:
    """JSON has no NaN and no bytes."""
    if isinstance(value, Mapping):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, bytes | bytearray):
        return value.hex()
    return None if isinstance(value, float) and not math.isfinite(value) else value


@contextmanager
def reporting_progress() -> Iterator[None]:
    """Show notices and phases while a command runs, and let its messages name flags."""
    handler = _Notices()
    watcher = _Spinner() if _standard_error.is_terminal else _SlowPhases()
    progress.logger.addHandler(handler)
    try:
        with messages.on_command_line(), progress.watching(watcher.phase):
            yield
    finally:
        progress.logger.removeHandler(handler)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


class _Spinner:
    """On a terminal: one line that names the phases under way."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._status = _standard_error.status("")

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        with ExitStack() as stack:
            if not self._names:
                stack.enter_context(self._status)
            self._names.append(name)
            try:
                self._update()
                yield
            finally:
                self._names.remove(name)
                self._update()

    def _update(self) -> None:
        self._status.update(printable(": ".join(self._names) + "…"))


class _SlowPhases:
    """In a log: one line for each phase that takes a while."""

    def __init__(self) -> None:
        self._told: set[str] = set()
        self._last_step = -math.inf

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        delay = 0 if name == progress.COMPILING else _SECONDS_BEFORE_PROGRESS
        # Steps may each be quick and many, so one is told now and then.
        if _STEP.search(name) and time.monotonic() - self._last_step > _SECONDS_BEFORE_PROGRESS:
            self._last_step = time.monotonic()
            self._tell(name)
        timer = threading.Timer(delay, self._tell, [name])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def _tell(self, name: str) -> None:
        if name not in self._told:
            self._told.add(name)
            tell(f"{name}…")
