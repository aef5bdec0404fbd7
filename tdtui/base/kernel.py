"""Runs plain functions as machine code, which is cached so that later starts need not load numba.

A function compiled here takes flat arrays, records, numbers, plain or ctypes functions, and tuples of these. It may
call other plain functions. It allocates nothing, returns nothing and runs without the GIL. Every index is checked.
"""

import ctypes
import hashlib
import os
import struct
import threading
from array import array
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from tdtui.base.errors import InputError
from tdtui.base.files import replacing
from tdtui.base.hints import Fixed

# Numba's routines take places for a result and an exception, and say whether they returned or raised.
_RETURNED = (0, -2)
_ROUTINE = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 3)
_routines: dict[object, Any] = {}
compiling = threading.RLock()


class Kernel:
    """A function with its arguments. Calling it runs it, and compiles it first if need be."""

    def __init__(self, function: Callable[..., None], *arguments: Any) -> None:
        self._function, self._arguments = function, arguments
        words = [0, 0]
        self._key = function, pack(arguments, words)
        self._words = array("q", words)
        self._call: Callable[[], None] | None = None

    @property
    def compiled(self) -> bool:
        return self._call is not None or self._key in _routines

    def compile(self) -> Callable[[], None]:
        """The quickest way to call it."""
        if self._call is None:
            if not self.compiled:
                with compiling:
                    _routines[self._key] = _load(self._function, self._arguments)
            routine, name, first = _routines[self._key], self._function.__name__, self._words.buffer_info()[0]
            result, exception, words = map(ctypes.c_void_p, (first, first + 8, first + 16))

            def call() -> None:
                if routine(result, exception, words) not in _RETURNED:
                    raise IndexError(f"an index is out of range in {name}, or in what it calls")

            self._call = call
        return self._call

    def __call__(self) -> None:
        self.compile()()


def is_compiling() -> bool:
    """Whether another thread is."""
    if free := compiling.acquire(blocking=False):
        compiling.release()
    return not free


def pack(value: Any, words: list[int]) -> Any:
    """Adds a value to the 64-bit words that machine code reads. Returns all of it that the code itself depends on."""
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise TypeError("compiled code takes contiguous arrays only")
        words += value.ctypes.data, value.size
        return value.dtype
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), *[pack(member, words) for member in value]
    if isinstance(value, bool | Fixed | FunctionType):
        return value
    if isinstance(value, np.void):
        words.append(np.asarray(value).ctypes.data)
        return "record", value.dtype
    if isinstance(value, float):
        words += struct.unpack("q", struct.pack("d", value))
    elif hasattr(value, "argtypes"):
        words.append(ctypes.cast(value, ctypes.c_void_p).value or 0)
    else:
        words.append(int(value))
    return getattr(value, "argtypes", type(value))


def names_in(code: CodeType) -> list[str]:
    return [*code.co_names, *(name for each in code.co_consts if isinstance(each, CodeType) for name in names_in(each))]


def reached(value: Any, found: dict[Any, list[Any]]) -> dict[Any, list[Any]]:
    """The plain functions in `value` and those that they call, each with the values that it takes from outside."""
    if isinstance(value, tuple):
        for member in value:
            reached(member, found)
    elif isinstance(value, FunctionType) and value not in found:
        found[value] = [value.__globals__[name] for name in names_in(value.__code__) if name in value.__globals__]
        found[value] += [cell.cell_contents for cell in value.__closure__ or ()]
        reached(tuple(found[value]), found)
    return found


def _fingerprint(value: Any) -> str:
    if isinstance(value, FunctionType):
        return _fingerprint((value.__code__, value.__defaults__))
    if isinstance(value, CodeType):
        return _fingerprint((value.co_code, value.co_names, value.co_consts))
    if isinstance(value, tuple | list):
        return f"({','.join(map(_fingerprint, value))})"
    return repr(getattr(value, "_fields", None) or getattr(value, "__name__", value))


@cache
def _machine() -> tuple[Any, Any, Any, str]:
    """LLVM, its target for this processor, the engine that holds the code, and what tells these from others."""
    import llvmlite
    from llvmlite import binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    processor = {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}
    target = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(**processor, opt=3, jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target)
    sources = [Path(__file__).with_name(name).read_bytes() for name in ("kernel.py", "machine_code.py")]
    return llvm, target, engine, f"{llvmlite.__version__} {target.triple} {processor} {sources}"


def _load(function: Callable[..., None], arguments: tuple[Any, ...]) -> Any:
    llvm, target, engine, machine = _machine()
    helpers = reached((function, arguments), {})
    digest = hashlib.sha256(_fingerprint((machine, pack(arguments, []), list(helpers.items()))).encode()).hexdigest()
    name = f"{function.__name__}_{digest[:24]}"
    path = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("tdtui")) / f"{name}.kernel"
    if not engine.get_function_address(name):
        code = _cached(path)
        if not code:
            from tdtui.base.machine_code import assembled

            code = assembled(name, function, arguments, helpers, target)
            with suppress(OSError, InputError):
                path.parent.mkdir(parents=True, exist_ok=True)
                with replacing(path) as file:
                    file.write(hashlib.sha256(code).digest() + code)
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
    return _ROUTINE(engine.get_function_address(name))


def _cached(path: Path) -> bytes:
    """The machine code in a file, or nothing if it is missing or damaged."""
    with suppress(OSError):
        data = path.read_bytes()
        if hashlib.sha256(data[32:]).digest() == data[:32]:
            return data[32:]
    return b""
