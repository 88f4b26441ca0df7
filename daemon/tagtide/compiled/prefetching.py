"""The processor's prefetch instruction, which numba has no name for."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_FOR_READING, _INTO_NEAREST_CACHE, _AS_DATA = map(ir.IntType(32), (0, 3, 1))


def _prefetch(_: Any, array: Any, row: Any) -> Any:
    """In a kernel, start to load `array[row]` and do not wait for it. Any row is safe."""
    return types.void(array, types.uintp), _emit


def _emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    offset = builder.mul(arguments[1], builder.extract_value(array.strides, 0))
    address = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
    given = [address, _FOR_READING, _INTO_NEAREST_CACHE, _AS_DATA]
    shape = ir.FunctionType(ir.VoidType(), [each.type for each in given])
    builder.call(cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0"), given)


prefetch = intrinsic(_prefetch)
