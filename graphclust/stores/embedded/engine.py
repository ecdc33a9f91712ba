"""kglite in a process of its own.

Rust aborts when memory or stack runs out, and Python cannot catch that. Here it ends only the
worker, and the caller gets a `QueryError`.
"""

import io
import math
import os
import pickle
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

from graphclust.errors import QueryError
from graphclust.stores import memory
from graphclust.wording import shorten

# A query may take the larger of these. One that runs away then ends soon, even on a large machine.
_QUERY_BYTES = 4e9
_QUERY_TIMES_GRAPH = 4

_engines: "weakref.WeakSet[Engine]" = weakref.WeakSet()


class EngineError(Exception):
    """An error that kglite raised: the name of its class, and its message."""


class Engine:
    """A running `worker.Worker`, for one thread at a time."""

    def __init__(self) -> None:
        # Not multiprocessing: it would run the caller's script again, or fork beside its threads.
        script = Path(__file__).with_name("worker.py")
        folders = [each for each in sys.path if Path(each).is_absolute()]
        pipe = subprocess.PIPE
        try:
            self._process: Any = subprocess.Popen(
                [sys.executable, "-S", "-P", script, *folders], stdin=pipe, stdout=pipe, stderr=pipe
            )
        except OSError as error:
            raise QueryError(f"The query engine could not start: {error.strerror}.") from error
        self.close = weakref.finalize(self, _end, self._process)
        self._graph_bytes = 0
        self._passed: float | None = None
        _engines.add(self)

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def call(self, name: str, *arguments: Any) -> Any:
        """What the worker's method of this name returns."""
        request, done = io.BytesIO(), threading.Event()
        pickler = pickle.Pickler(request)
        pickler.fast = name == "add"  # Looking for repeats in a column costs more than it saves.
        pickler.dump((name, *arguments))
        watching = (done, name == "ask", memory.chosen_bytes())
        try:
            threading.Thread(target=self._watch, args=watching, daemon=True).start()
            self._process.stdin.write(request.getbuffer())
            self._process.stdin.flush()
            error, reply = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise self._cause_of_end() from None
        except BaseException:  # such as Ctrl-C
            self.close()
            raise
        finally:
            done.set()
        if error:
            raise EngineError(error, reply)
        return reply

    def _watch(self, done: threading.Event, is_query: bool, chosen: float | None) -> None:
        """End the worker before it takes more than is left, as the caller must hold its answer."""
        allowed = max(_QUERY_BYTES, _QUERY_TIMES_GRAPH * self._graph_bytes)
        while not done.wait(memory.WATCH_SECONDS):
            used = memory.resident_bytes(self._process.pid)
            limit = chosen or min(memory.free_bytes(), allowed if is_query else math.inf)
            if not is_query:
                self._graph_bytes = used
            if used > limit:
                self._passed = limit
                self._process.kill()
                return

    def _cause_of_end(self) -> QueryError:
        self._process.kill()
        status, said = self._process.wait(), self._process.stderr.read().decode(errors="replace")
        self.close()
        if self._passed:
            return memory.refusal(self._passed)
        if "memory allocation" in said or "MemoryError" in said:
            return QueryError(memory.EXHAUSTED)
        if "overflowed its stack" in said or status == -11:
            return QueryError("The query crashed the engine. Nest its lists or paths less deeply.")
        cause = said.strip().rpartition("\n")[2] or "the system ended it, as when memory runs out"
        return QueryError(f"The query stopped the engine: {shorten(cause, 300)}.")


def _end(process: Any) -> None:
    process.kill()
    process.wait()
    _close_pipes(process)


def _close_pipes(process: Any) -> None:
    for pipe in (process.stdin, process.stdout, process.stderr):
        with suppress(OSError):
            pipe.raw.close()


def _leave_to_parent() -> None:
    """A fork starts workers of its own, and must not keep its parent's alive."""
    for engine in list(_engines):
        engine.close.detach()
        engine._process.returncode = 0
        _close_pipes(engine._process)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
