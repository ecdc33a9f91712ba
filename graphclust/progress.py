"""How long work says what it is doing, and tells the user what it decided."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from graphclust.messages import Message

Watcher = Callable[[str], AbstractContextManager[object]]

COMPILING = "Compiling (first run only)"

logger = logging.getLogger("graphclust")
_watchers: list[Watcher] = []


def notice(message: str) -> None:
    """Report a decision made for the user. It goes to standard error unless logging is set up."""
    logger.warning("%s", Message(message))


@contextmanager
def phase(name: str) -> Iterator[None]:
    """Name a stretch of work, for the progress line and for the benchmark's time by phase."""
    with ExitStack() as stack:
        for watcher in _watchers:
            stack.enter_context(watcher(name))
        yield


def steps(name: str, count: int) -> Iterator[int]:
    """Count some rounds of work, each as a phase such as "Refit 3 of 20"."""
    for step in range(count):
        with phase(f"{name} {step + 1} of {count}"):
            yield step


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Wrap every phase in ``watcher(name)`` while this context lasts."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)
