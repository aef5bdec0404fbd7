"""Turns a plain function into machine code, with numba. Only a start with nothing cached imports this."""

# mypy: allow-untyped-decorators, allow-subclassing-any

import gc
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typing.templates import AbstractTemplate, ConcreteTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_jitable, register_model, type_callable

from tdtui.base.hints import WIDEST, Fixed, bit_count, fetch, lowest_bit, seldom, write_and_rank

_registered: set[Callable[..., Any]] = {seldom, fetch, bit_count, lowest_bit, write_and_rank}


class _Draft(JITCodeLibrary):
    """A function's LLVM code, only collected. Numba would optimise and assemble every helper on its own."""

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self.texts: dict[str, None] = {}

    def add_ir_module(self, module: Any) -> None:
        self.texts[cgutils.normalize_ir_text(str(module))] = None

    def add_linking_library(self, library: Any) -> None:
        self.texts |= library.texts if isinstance(library, _Draft) else {library.get_llvm_str(): None}

    def finalize(self) -> None:
        pass

    def get_pointer_to_function(self, _name: str) -> int:
        return 0


class _Drafter(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _Draft(self.state.targetctx.codegen(), "draft")
        return super().define_pipelines()


# Kernels allocate nothing, so reference counting is left out of them.
_LEAN: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": True}
_LEAN |= {"pipeline_class": _Drafter, "no_rewrites": True}


class Span(types.Type):
    """A flat array on which every index is checked. It compiles faster than an array of numba's own."""

    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"Span({item})")


@register_model(Span)
class _SpanModel(models.StructModel):
    def __init__(self, manager: Any, span: Span) -> None:
        super().__init__(manager, span, [("data", types.CPointer(span.item)), ("size", types.intp)])


def _typed(operation: Any, signature: Callable[..., Any]) -> None:
    def generic(_self: Any, arguments: Any, _keywords: Any) -> Any:
        fits = isinstance(arguments[0], Span) and all(isinstance(index, types.Integer) for index in arguments[1:2])
        return signature(arguments[0]) if fits else None

    infer_global(operation)(type("SpanTemplate", (AbstractTemplate,), {"generic": generic}))


def _widened(item: Any) -> Any:
    """Whole numbers are all of one kind once read, so that no helper is compiled twice."""
    return types.intp if isinstance(item, types.Integer) and item.bitwidth < 64 else item


_typed(len, lambda span: types.intp(span))
_typed(operator.getitem, lambda span: _widened(span.item)(span, types.intp))
_typed(operator.setitem, lambda span: types.none(span, types.intp, span.item))


def _address(context: Any, builder: Any, span: Any, index: Any) -> Any:
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, builder.extract_value(span, 1))):
        context.call_conv.return_user_exc(builder, IndexError)
    return builder.gep(builder.extract_value(span, 0), [index])


@lower_builtin(len, Span)
def _length(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.extract_value(arguments[0], 1)


@lower_builtin(operator.getitem, Span, types.Integer)
def _get(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    item = signature.args[0].item
    stored = context.unpack_value(builder, item, _address(context, builder, *arguments))
    return context.cast(builder, stored, item, signature.return_type)


@lower_builtin(operator.setitem, Span, types.Integer, types.Any)
def _set(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    context.pack_value(builder, signature.args[2], arguments[2], _address(context, builder, *arguments[:2]))
    return context.get_dummy_value()


def _intrinsic(builder: Any, name: str, result: Any, *given: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in given])
    return builder.call(builder.module.declare_intrinsic(f"llvm.{name}", (), kind), given)


type_callable(seldom)(lambda _context: lambda holds: types.boolean)


@lower_builtin(seldom, types.Boolean)
def _seldom(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return _intrinsic(builder, "expect.i1", cgutils.bool_t, arguments[0], cgutils.false_bit)


_typed(fetch, lambda span: types.none(span, types.intp))


@lower_builtin(fetch, Span, types.intp)
def _fetch(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    address = builder.bitcast(builder.gep(builder.extract_value(arguments[0], 0), arguments[1:]), cgutils.voidptr_t)
    to_read, nearest_cache, is_data = map(ir.IntType(32), (0, 3, 1))
    _intrinsic(builder, "prefetch.p0", ir.VoidType(), address, to_read, nearest_cache, is_data)
    return context.get_dummy_value()


for _hint in (bit_count, lowest_bit):
    infer_global(_hint)(type("BitsTemplate", (ConcreteTemplate,), {"cases": [types.intp(types.intp)]}))
lower_builtin(bit_count, types.intp)(lambda _context, builder, _, given: builder.ctpop(given[0]))
lower_builtin(lowest_bit, types.intp)(lambda _context, builder, _, given: builder.cttz(given[0], cgutils.false_bit))
_typed(write_and_rank, lambda span: types.Tuple([types.float64, types.intp])(span, *[types.intp] * 3, types.float64))


@lower_builtin(write_and_rank, Span, types.intp, types.intp, types.intp, types.float64)
def _write_and_rank(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """There is a case for each count, and a `Fixed` count leaves only its own."""
    span, first, count, place, new = arguments
    size, further = builder.extract_value(span, 1), builder.sub(count, count.type(1))
    firsts = builder.select(builder.icmp_unsigned(">", size, further), builder.sub(size, further), size.type(0))
    start, lane = _address(context, builder, builder.insert_value(span, firsts, 1), first), builder.sub(place, first)
    refused, done = builder.append_basic_block(), builder.append_basic_block()
    switch = builder.switch(count, refused)
    with builder.goto_block(refused):
        context.call_conv.return_user_exc(builder, IndexError)
    builder.position_at_end(done)
    results = builder.phi(new.type), builder.phi(count.type)
    for width in range(1, WIDEST + 1):
        switch.add_case(width, case := builder.append_basic_block())
        with builder.goto_block(case):
            for result, value in zip(results, _in_one_vector(builder, width, start, lane, new), strict=True):
                result.add_incoming(value, case)
            builder.branch(done)
    return context.make_tuple(builder, signature.return_type, results)


def _in_one_vector(builder: Any, width: int, start: Any, lane: Any, new: Any) -> tuple[Any, Any]:
    whole, kind = lane.type, ir.VectorType(new.type, width)

    def picked(vector: Any, lanes: list[int]) -> Any:
        return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(lanes))(lanes))

    def repeated(number: Any) -> Any:
        return picked(builder.insert_element(ir.VectorType(number.type, 1)(None), number, whole(0)), [0] * width)

    def larger(one: Any, other: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", one, other), one, other)

    address, new = builder.bitcast(start, kind.as_pointer()), repeated(new)
    old = builder.load(address, align=8)
    written = builder.icmp_signed("==", repeated(lane), ir.VectorType(whole, width)(list(range(width))))
    # Reading a row stalls if only a part of it was just written. The fence keeps LLVM from writing only that part.
    row = _intrinsic(builder, f"arithmetic.fence.v{width}f64", kind, builder.select(written, new, old))
    builder.store(row, address, align=8)
    inside = builder.icmp_unsigned("<", lane, whole(width))
    # The new value is the last to be known, so the largest of the others is found meanwhile.
    others = builder.select(written, kind([-np.inf] * width), old)
    gap = lanes = 1 << (width - 1).bit_length()
    others = picked(others, [each if each < width else each - lanes // 2 for each in range(lanes)])
    while gap := gap // 2:
        others = larger(others, picked(others, [each ^ gap for each in range(lanes)]))
    best = larger(picked(others, list(range(width))), builder.select(inside, new, kind([-np.inf] * width)))
    tied = builder.bitcast(builder.fcmp_unordered(">=", row, best), ir.IntType(width))
    return builder.extract_element(best, whole(0)), builder.zext(tied, whole)


def _type_of(typing: Any, value: Any) -> Any:
    if isinstance(value, tuple):
        members = [_type_of(typing, member) for member in value]
        return types.NamedTuple(members, type(value)) if hasattr(value, "_fields") else types.Tuple(members)
    if isinstance(value, np.ndarray):
        return Span(numba.from_dtype(value.dtype))
    return types.intp if isinstance(value, Fixed) else typing.resolve_value_type(value)


def _unpacked(context: Any, builder: Any, kind: Any, value: Any, words: Iterator[Any]) -> Any:
    """Reads what `kernel.pack` wrote. Booleans, `Fixed` numbers and functions are compiled in, and take no word."""
    if isinstance(value, tuple):
        members = [_unpacked(context, builder, *member, words) for member in zip(kind, value, strict=True)]
        return context.make_tuple(builder, kind, members)
    if isinstance(value, bool | Fixed):
        return context.get_constant(kind, value)
    if isinstance(value, FunctionType):
        return context.get_dummy_value()
    loaded = builder.load(builder.bitcast(next(words), context.get_value_type(kind).as_pointer()))
    if isinstance(value, np.ndarray):
        next(words)
    return loaded


def in_brief(error: Exception) -> str:
    """The cause and the place, out of the pages of types that numba prints."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    place = re.search(r'File "([^<].*)", line (\d+)', text)
    innermost = re.split(r"Failed in nopython mode pipeline.*\n", text[: place.start()] if place else text)[-1]
    where = f"{Path(place[1]).name}, line {place[2]}" if place else "it"
    return f"numba cannot compile {where} ({innermost.strip().partition(chr(10))[0].rstrip(':.')[:100]})"


def assembled(name: str, function: Any, arguments: tuple[Any, ...], helpers: Iterable[Any], target: Any) -> bytes:
    """An object file with a routine `name`, which calls `function` on packed arguments like these."""
    for helper in set(helpers) - _registered:
        register_jitable(forceinline=True, **_LEAN)(helper)
        _registered.add(helper)

    def unpack(typing: Any, address: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            first = builder.inttoptr(given[0], ir.IntType(64).as_pointer())
            words = (cgutils.gep(builder, first, at) for at in count())
            return _unpacked(context, builder, signature.return_type, arguments, words)

        return _type_of(typing, arguments)(address), build

    unpacked = intrinsic(unpack)

    def routine(address: int) -> None:
        function(*unpacked(address))

    collecting = gc.isenabled()
    gc.disable()  # It would take a sixth of the time, looking through numba's objects.
    try:
        (result,) = numba.njit(types.none(types.intp), **_LEAN)(routine).overloads.values()
    except numba.core.errors.NumbaError as error:
        raise TypeError(in_brief(error)) from None
    finally:
        if collecting:
            gc.enable()
    module = llvm.parse_assembly(f'target triple = "{target.triple}"\ntarget datalayout = "{target.target_data}"')
    for text in result.library.texts:
        module.link_in(llvm.parse_assembly(text))
    module.get_function(result.fndesc.llvm_func_name).name = name
    for defined in (*module.functions, *module.global_variables):
        if not defined.is_declaration:
            defined.linkage = "external" if defined.name == name else "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    # Loops over a handful of actions only lose by being vectorised.
    tuning.loop_vectorization = tuning.slp_vectorization = False
    passes = llvm.create_pass_builder(target, tuning)
    passes.getModulePassManager().run(module, passes)
    return bytes(target.emit_object(module))


def _as_pointer(_typing: Any, address: Any) -> Any:
    kind = types.CPointer(types.float64)
    return kind(address), lambda context, builder, _, given: builder.inttoptr(given[0], context.get_value_type(kind))


_pointer = intrinsic(_as_pointer)


@register_jitable
def table_at(address: int, rows: int, columns: int) -> Any:
    """In compiled code, the table of floats that lies at an address."""
    return numba.carray(_pointer(address), (rows, columns))
