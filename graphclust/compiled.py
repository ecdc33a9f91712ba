"""The one way to declare a compiled kernel."""

import hashlib
import pickle
import re
import secrets
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event, serialize
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from graphclust.progress import COMPILING, phase

# The cache rests on private parts of Numba. Keep this in step with pyproject.toml.
_NEWEST_NUMBA = (0, 68)
_HASH_BYTES = hashlib.sha256().digest_size
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}

Function = TypeVar("Function", bound=Callable[..., object])
Outcome = TypeVar("Outcome")


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk, and release the GIL.

    Each new mix of argument types compiles again, so callers pass one dtype and layout.
    """
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    # With a later Numba, or no folder that it can write to, each process compiles for itself.
    if numba.version_info.short <= _NEWEST_NUMBA:
        with suppress(RuntimeError):
            compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """A step of a kernel. Python cannot call it and it makes no array, so it compiles faster."""
    options = {"no_cpython_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(Function, register_jitable(**options, **_OPTIONS)(function))


def timed(work: Callable[[], Outcome]) -> tuple[Outcome, float]:
    """Do some work, and say how long it took apart from compiling and loading kernels."""
    started = time.perf_counter()
    with event.install_listener("numba:compiler_lock", event.TimingListener()) as compiling:
        outcome = work()
    return outcome, time.perf_counter() - started - (compiling.duration if compiling.done else 0)


class _KernelCache(FunctionCache):
    """Numba's cache, made to notice edits to the files that a kernel's own file imports."""

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        stamp = numba.__version__, self._impl.locator.get_source_stamp()
        stem = Path(self.cache_path, self._impl.filename_base)
        self._cache_file = _CheckedFiles(stem, f"{stamp}{_digest(function.__module__)}")

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that compiling needs, which a cached kernel does not."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def _guard_against_spurious_io_errors(self) -> Any:
        """A cache that is another user's, or a full disk, only costs a compilation."""
        return suppress(OSError)


class _CheckedFiles:
    """A file for each signature, which starts with a hash of its content and of the sources.

    A stale or damaged file fails that check. It is not run, and compiling writes over it.
    """

    def __init__(self, stem: Path, sources: str) -> None:
        self._stem, self._sources = stem, sources.encode()

    def load(self, key: Any) -> Any:
        held = self._path(key).read_bytes()
        if held[:_HASH_BYTES] != self._hash(content := held[_HASH_BYTES:]):
            return None
        held_key, compiled = pickle.loads(content)
        return compiled if held_key == key else None

    def save(self, key: Any, compiled: Any) -> None:
        content, path = serialize.dumps((key, compiled)), self._path(key)
        draft = path.with_suffix(f".{secrets.token_hex(8)}")
        try:
            draft.write_bytes(self._hash(content) + content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _hash(self, content: bytes) -> bytes:
        return hashlib.sha256(self._sources + content).digest()

    def _path(self, key: Any) -> Path:
        """Numba's key starts with the signature and the processor."""
        return Path(f"{self._stem}.{hashlib.sha256(str(key[:2]).encode()).hexdigest()[:12]}.nbc")


@cache
def _digest(module: str) -> str:
    """A hash of a module's source, and of all of ours that it imports, however indirectly."""
    modules, digest = [module], hashlib.sha256()
    for name in modules:
        source, imported = _source_of(name)
        digest.update(source)
        modules += [each for each in imported if each not in modules]
    return digest.hexdigest()


@cache
def _source_of(module: str) -> tuple[bytes, list[str]]:
    """A module's source, and the names that it imports from us. Some of those are modules."""
    path = Path(__file__).parents[1].joinpath(*module.split("."))
    files = filter(Path.is_file, [path.with_suffix(".py"), path / "__init__.py"])
    source = b"".join(map(Path.read_bytes, files))
    found = re.findall(r"^from (graphclust[\w.]*) import (\w*)", source.decode(), re.MULTILINE)
    return source, [name for home, first in found for name in (home, f"{home}.{first}")]


class _CompilationPhase(event.Listener):
    """Shows compilation as a phase. Numba compiles under a lock, so events nest."""

    def __init__(self) -> None:
        self._open: list[ExitStack] = []

    def on_start(self, event: event.Event) -> None:
        self._open.append(ExitStack())
        if len(self._open) == 1:
            self._open[0].enter_context(phase(COMPILING))

    def on_end(self, event: event.Event) -> None:
        self._open.pop().close()


event.register("numba:compile", _CompilationPhase())
