"""All that talks to Numba. `jit.py` imports this module when it first has to compile."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.extending import lower_builtin, register_jitable, type_callable

from gscan_env.utils import memory

_registered: set[Callable[..., Any]] = set()


def compile_function(
    function: Any, options: dict[str, Any], compilable: dict[Callable[..., Any], dict[str, Any]]
) -> Any:
    """Return Numba's dispatcher for a function, or the function itself if compilation is off.

    `compilable` has the plain functions that it may call, each with its own options.
    """
    if numba.config.DISABLE_JIT:
        # Hashes and random streams let their integers wrap around, which NumPy would warn of.
        return np.errstate(over="ignore")(function)

    for part in compilable.keys() - _registered:
        register_jitable(no_cfunc_wrapper=True, **compilable[part])(part)
        _registered.add(part)

    # Numba notices changes to a function's own file only. The function's name is part of the
    # cache's key, so a digest in the name retires the machine code when anything else changes.
    renamed = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    renamed.__qualname__ = f"{function.__qualname__}_{_digest_of_parts(function)}"

    dispatcher = numba.njit(renamed, no_cfunc_wrapper=True, **options)
    with suppress(RuntimeError):  # With no writable folder for a cache, every start compiles.
        dispatcher._cache = _ForgivingCache(renamed)
    return dispatcher


class _ForgivingCache(FunctionCache):
    """Numba's cache, except that a damaged file counts as missing."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # A file that was cut off can fail to unpickle in many ways.
            with suppress(OSError):
                self.flush()
            return None


@cache
def _source(path: str) -> bytes:
    return Path(path).read_bytes() if Path(path).is_file() else b""


def _digest_of_parts(function: Any) -> str:
    """Hash the source of every function that this one calls, and the constants that they read."""
    digest = hashlib.sha256(_source(__file__))
    waiting, seen = [function], {function}
    while waiting:
        part = waiting.pop()
        digest.update(_source(inspect.getfile(part)))
        for name in part.__code__.co_names:
            value = part.__globals__.get(name)
            if callable(value):
                value = inspect.unwrap(value)  # A compiled function wraps its Python one.
            if isinstance(value, np.ndarray):
                digest.update(value.tobytes())
            elif isinstance(value, int | float | np.number):
                digest.update(repr(value).encode())
            elif inspect.isfunction(value) and value not in seen:
                seen.add(value)
                waiting.append(value)
    return digest.hexdigest()[:8]


# The compiled forms of the functions in `memory.py`, in LLVM's intermediate language.


def _instruction_for(function: Callable[..., None], *argument_types: Any) -> Any:
    """Return a decorator that makes `build` write the code for a call of `function`."""

    def decorate(build: Callable[..., None]) -> None:
        def typer(*_: Any) -> Any:
            return numba.void

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = []
            for kind, value in zip(signature.args, values, strict=True):
                if isinstance(kind, numba.types.Array):
                    arguments.append(_array_parts(context, builder, kind, value))
                else:
                    arguments.append(context.cast(builder, value, kind, numba.intp))
            build(builder, *arguments)
            return context.get_dummy_value()

        typer.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        type_callable(function)(lambda _: typer)
        lower_builtin(function, *argument_types)(lower)

    return decorate


def _array_parts(context: Any, builder: Any, kind: Any, value: Any) -> SimpleNamespace:
    """Unpack an array. Its item size follows from its type, so that is given as a constant."""
    array = context.make_array(kind)(context, builder, value)
    itemsize = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    return SimpleNamespace(
        data=array.data,
        shape=cgutils.unpack_tuple(builder, array.shape),
        strides=cgutils.unpack_tuple(builder, array.strides),
        size=array.nitems,
        itemsize=context.get_constant(numba.intp, itemsize),
    )


_ARRAY, _INTEGER = numba.types.Array, numba.types.Integer


def _address(builder: Any, array: Any, offset: Any) -> Any:
    return builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])


@_instruction_for(memory.prefetch, _ARRAY, _INTEGER)
def _prefetch(builder: Any, array: Any, offset: Any) -> None:
    pointer, flag = cgutils.voidptr_t, ir.IntType(32)
    function_type = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
    function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], function_type)
    for_reading, keep_close, is_data = flag(0), flag(3), flag(1)
    builder.call(function, [_address(builder, array, offset), for_reading, keep_close, is_data])


@_instruction_for(memory.copy_bytes, _ARRAY, _INTEGER, _ARRAY, _INTEGER, _INTEGER)
def _copy_bytes(builder: Any, target: Any, at: Any, source: Any, start: Any, count: Any) -> None:
    addresses = _address(builder, target, at), _address(builder, source, start)
    cgutils.raw_memcpy(builder, *addresses, count, 1)


@_instruction_for(memory.copy_array, _ARRAY, _ARRAY)
def _copy_array(builder: Any, target: Any, source: Any) -> None:
    cgutils.raw_memcpy(builder, target.data, source.data, source.size, source.itemsize)


@_instruction_for(memory.look_up, _ARRAY, _ARRAY, _ARRAY)
def _look_up(builder: Any, target: Any, table: Any, codes: Any) -> None:
    rows, columns = codes.shape
    target_row, target_column, _ = target.strides
    code_row, code_column = codes.strides
    width = table.itemsize

    def copy_row(target_offset: Any, code_offset: Any) -> None:
        place = builder.bitcast(_address(builder, codes, code_offset), codes.data.type)
        code = builder.zext(builder.load(place), rows.type)
        source = _address(builder, table, builder.mul(code, width))
        cgutils.raw_memcpy(builder, _address(builder, target, target_offset), source, width, 1)

    def offset(cell: Any, row_stride: Any, column_stride: Any) -> Any:
        row, column = cell
        return builder.add(builder.mul(row, row_stride), builder.mul(column, column_stride))

    # Where both arrays are contiguous, one long loop with fixed steps is much quicker.
    contiguous = cgutils.true_bit
    for stride, if_contiguous in (
        (code_column, codes.itemsize),
        (code_row, builder.mul(columns, codes.itemsize)),
        (target_column, width),
        (target_row, builder.mul(columns, width)),
    ):
        contiguous = builder.and_(contiguous, builder.icmp_signed("==", stride, if_contiguous))

    with builder.if_else(contiguous) as (one_loop, two_loops):
        with one_loop, cgutils.for_range(builder, builder.mul(rows, columns)) as loop:
            copy_row(builder.mul(loop.index, width), builder.mul(loop.index, codes.itemsize))
        with two_loops, cgutils.loop_nest(builder, (rows, columns), rows.type) as cell:
            copy_row(offset(cell, target_row, target_column), offset(cell, code_row, code_column))
