"""The one way to declare a compiled kernel."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from graphclust.progress import COMPILING, phase

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}

Function = TypeVar("Function", bound=Callable[..., object])
Outcome = TypeVar("Outcome")


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk, and release the GIL.

    Each new mix of argument types compiles again, so callers pass one dtype and layout.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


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
