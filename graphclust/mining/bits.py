"""Single instructions on 64-bit words, and an unrolled read, for use inside kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from graphclust.compiled import subkernel

ONE = np.uint64(1)
NONE = np.uint64(0)
ALL = ~NONE


def _instruction(signature: Any, build: Callable[[ir.IRBuilder, ir.Value], ir.Value]) -> Any:
    def define(typing_context: Any, operand: Any) -> Any:
        return signature, lambda context, builder, _, operands: build(builder, operands[0])

    return intrinsic(define)


# How many bits are set.
popcount: Callable[[np.uint64], int] = _instruction(
    types.int64(types.uint64), lambda builder, word: builder.ctpop(word)
)
# The position of the lowest set bit.
lowest_bit: Callable[[np.uint64], int] = _instruction(
    types.int64(types.uint64), lambda builder, word: builder.cttz(word, ir.IntType(1)(0))
)
# The word that has only this position's bit, modulo 64.
bit: Callable[[int], np.uint64] = _instruction(
    types.uint64(types.int64),
    lambda builder, at: builder.shl(at.type(1), builder.and_(at, at.type(63))),
)


@subkernel
def eight(codes: NDArray[Any], start: int) -> tuple[Any, ...]:
    """Eight codes, read before any counter is written.

    Many virtual machines let no read pass a write whose address is still unknown. There, a loop
    that reads one code and then bumps its counter takes four times as long.
    """
    at = start & 0x7FFFFFFF  # shows the compiler that no index is negative
    return (
        *(codes[at], codes[at + 1], codes[at + 2], codes[at + 3]),
        *(codes[at + 4], codes[at + 5], codes[at + 6], codes[at + 7]),
    )
