"""How this project uses numba. Importing it takes a while, so the first frame never does."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


def inlined(function: Function) -> Function:
    """A piece of a kernel. Kernels allocate nothing, so reference counting is left out of them."""
    register_jitable(_nrt=False, forceinline=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    return function


def kernel(function: Function) -> Function:
    """Compiled on first use, run without the GIL, and cached wherever there is a folder to write to."""
    dispatcher = numba.njit(nogil=True, _nrt=False, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


def entry_point(dispatcher: Any, *examples: Any) -> Callable[..., None]:
    """The kernel compiled for arguments like these. Calling it skips working out their types each time."""
    types = tuple(map(numba.typeof, examples))
    # Loops over a handful of actions only lose by being vectorised.
    vectorise, numba.config.LOOP_VECTORIZE = numba.config.LOOP_VECTORIZE, False
    try:
        with suppress(OSError):  # A cache that cannot be written still leaves the kernel compiled.
            dispatcher.compile(types)
        return cast(Callable[..., None], dispatcher.compile(types))
    finally:
        numba.config.LOOP_VECTORIZE = vectorise


def _pointers(_context: Any, arrays: Any) -> Any:
    def is_plain(member: Any) -> bool:
        return isinstance(member, numba.types.Array) and not isinstance(member.dtype, numba.types.Record)

    members = [numba.types.CPointer(member.dtype) if is_plain(member) else member for member in arrays]
    result = numba.types.BaseTuple.from_types(members, arrays.instance_class)

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        values = [builder.extract_value(arguments[0], index) for index in range(len(members))]
        for index, member in enumerate(arrays):
            if is_plain(member):
                values[index] = context.make_array(member)(context, builder, values[index]).data
        return context.make_tuple(builder, result, values)

    return result(arrays), build


pointers = intrinsic(_pointers)
"""The same named tuple with bare pointers for its arrays of numbers: indexing them skips the test for a
negative index, and passing them around compiles faster."""
