"""Operations on 64-bit words, for use inside kernels."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

ONE = np.uint64(1)
NONE = np.uint64(0)
ALL = ~NONE


@intrinsic
def popcount(typing_context: Any, word: Any) -> Any:
    """How many bits are set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@intrinsic
def lowest_bit(typing_context: Any, word: Any) -> Any:
    """The position of the lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.uint64), generate


@intrinsic
def bit(typing_context: Any, position: Any) -> Any:
    """The word that has only this position's bit, modulo 64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shift = builder.and_(arguments[0], context.get_constant(types.int64, 63))
        return builder.shl(context.get_constant(types.uint64, 1), shift)

    return types.uint64(types.int64), generate
