"""The process that holds kglite's graph. `engine` runs this file as a script.

It imports neither graphclust nor pandas, which would make it ten times as slow to start.
"""

import os
import pickle
import signal
import sys
import threading
from collections import defaultdict
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

# The column of nulls that nodes take their title from. Else `name` and `title` give the id.
_TITLE = "no title"
_TYPES = {float: "float", int: "int", bool: "bool", list: "list", str: "string"}


class _Column(list[Any]):
    """What kglite reads of a pandas Series."""

    def tolist(self) -> list[Any]:
        return self

    def isna(self) -> "_Column":
        return _Column([cell is None for cell in self])


class _Frame(dict[str, _Column]):
    """What kglite reads of a pandas DataFrame."""

    @property
    def columns(self) -> _Column:
        return _Column(self)

    def reset_index(self, **_: Any) -> "_Frame":
        return self

    def extend(self, columns: dict[str, list[Any]]) -> None:
        before, added = (max(map(len, each.values()), default=0) for each in (self, columns))
        for name in dict.fromkeys([*self, *columns]):
            if name not in self:
                self[name] = _Column([None] * before)
            self[name] += columns.get(name) or [None] * added

    def types(self) -> dict[str, str]:
        held = {name: set(map(type, column)) for name, column in self.items()}
        return {n: next((_TYPES[t] for t in _TYPES if t in held[n]), "string") for n in self}


class Worker:
    """Each method answers the request of its name."""

    def __init__(self) -> None:
        import kglite

        kglite.set_query_warning_policy("silent")  # They go back with the rows.
        self._new_graph = kglite.KnowledgeGraph
        self.clear()

    def clear(self) -> None:
        self._graph = self._new_graph()
        self._frames: dict[tuple[str, ...], _Frame] = defaultdict(_Frame)

    def add(self, kind: tuple[str, ...], columns: dict[str, list[Any]]) -> None:
        self._frames[kind].extend(columns)

    def build(self, shared_label: str, quote: str) -> None:
        # Nodes first. Each kind goes in one call, or parallel relationships would be merged.
        for kind in sorted(self._frames, key=len):
            frame = self._frames.pop(kind)
            if len(kind) == 1:
                frame[_TITLE] = _Column([None] * len(frame["id"]))
            types = frame.types()
            for name in (name for name in frame if quote != '"' and types[name] == "string"):
                frame[name] = _Column(cell and cell.replace('"', quote) for cell in frame[name])
            if len(kind) == 1:
                add, names = self._graph.add_nodes, (kind[0], "id", _TITLE)
                add(frame, *names, labels=[shared_label], column_types=types)
            else:
                ends = (kind[1], "source", kind[2], "target")
                self._graph.add_relationships(frame, kind[0], *ends, column_types=types)
        self._graph.read_only(True)

    def ask(self, cypher: str, options: dict[str, Any]) -> tuple[list[str], list[Any], list[str]]:
        result: Any = self._graph.cypher(cypher, **options)
        return result.columns, [list(row.values()) for row in result.to_list()], result.warnings


def _listen(requests: SimpleQueue[Any]) -> None:
    """The pipe closes when the parent ends, however it ends. Then so does this process."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    except MemoryError:
        print("MemoryError", file=sys.stderr, flush=True)
    finally:
        os._exit(1)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # What Ctrl-C stops is for the parent to say.
    with suppress(ImportError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core file would hold the user's data.
        with open("/proc/self/oom_score_adj", "w") as score:  # noqa: PTH123
            score.write("1000")  # If Linux runs out of memory, it ends this process first.
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    worker = Worker()
    while True:
        name, *arguments = requests.get()
        try:
            reply = pickle.dumps(("", getattr(worker, name)(*arguments)))
        except MemoryError:
            raise
        except Exception as error:  # A panic is no Exception, and so ends the process.
            reply = pickle.dumps((type(error).__name__, str(error)))
        sys.stdout.buffer.write(reply)
        sys.stdout.buffer.flush()
        del reply


if __name__ == "__main__":
    sys.path += sys.argv[1:]
    try:
        _serve()
    except BaseException as error:
        print(repr(error), file=sys.stderr, flush=True)
        os._exit(1)
