"""Spreads work that releases the GIL over the cores."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from pyarrow import cpu_count

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

CORES: int = cpu_count()


def in_threads(
    work: Callable[[Item], Outcome],
    items: Iterable[Item],
    stop: Callable[[], None] = lambda: None,
    is_light: Callable[[Item], bool] = lambda _: False,
) -> list[Outcome]:
    """Return ``work(item)`` for each item, in order.

    Ctrl-C waits for the calls under way, so each should end within a fraction of a second, or
    soon after ``stop`` is called. An item that ``is_light`` is mostly Python's own work, which
    threads only slow down, so this thread does it.
    """
    pool = ThreadPoolExecutor(CORES)
    try:
        results: list[Callable[[], Outcome]] = [
            partial(work, each) if is_light(each) else pool.submit(work, each).result
            for each in items
        ]
        return [result() for result in results]
    except BaseException:
        stop()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, none of which is None. Each is made while the last is being used."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def spans(count: int, size: int) -> list[slice]:
    """Cut ``range(count)`` into slices of at most ``size``."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
