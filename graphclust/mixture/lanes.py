"""Four floats that a kernel reads, adds and writes with one instruction each.

LLVM does not do this by itself where the places come from a list, and such sums take twice as long.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NewType

from llvmlite import ir
from numba import extending, types

from graphclust.arrays import Floats

WIDTH = 4
Lanes = NewType("Lanes", object)
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


class _LanesType(types.Type):
    """Numba's name for `Lanes`."""


_LANES = _LanesType("lanes")
extending.register_model(_LanesType)(partial(extending.models.PrimitiveModel, be_type=_VECTOR))
_intrinsic: Any = extending.intrinsic


def _address(context: Any, builder: ir.IRBuilder, signature: Any, operands: Any) -> ir.Value:
    data = context.make_array(signature.args[0])(context, builder, operands[0]).data
    return builder.bitcast(builder.gep(data, [operands[1]]), _VECTOR.as_pointer())


def _load(typing_context: Any, array: Any, start: Any) -> Any:
    def build(context: Any, builder: ir.IRBuilder, signature: Any, operands: Any) -> ir.Value:
        return builder.load(_address(context, builder, signature, operands), align=8)

    return _LANES(array, types.int64), build


def _store(typing_context: Any, array: Any, start: Any, lanes: Any) -> Any:
    def build(context: Any, builder: ir.IRBuilder, signature: Any, operands: Any) -> None:
        builder.store(operands[2], _address(context, builder, signature, operands), align=8)

    return types.void(array, types.int64, _LANES), build


def _add(typing_context: Any, one: Any, other: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda context, builder, _, operands: builder.fadd(*operands)


# The array is contiguous and taken as flat. It must have four entries from the start on.
load: Callable[[Floats, int], Lanes] = _intrinsic(_load)
store: Callable[[Floats, int, Lanes], None] = _intrinsic(_store)
add: Callable[[Lanes, Lanes], Lanes] = _intrinsic(_add)
