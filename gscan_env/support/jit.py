"""Numba compilation, cached on disk."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic, is_jitted

F = TypeVar("F", bound=Callable[..., Any])


@cache
def _source(path: str) -> bytes:
    return Path(path).read_bytes()


def _imported_kernels_digest(function: Callable[..., Any]) -> str:
    digest = hashlib.sha256()
    for value in function.__globals__.values():
        if is_jitted(value) and value.py_func.__module__ != function.__module__:
            digest.update(value.py_func.__qualname__.encode())
            digest.update(_source(inspect.getfile(value.py_func)))
    return digest.hexdigest()[:8]


def compiler(**options: Any) -> Callable[[F], F]:
    """A decorator that compiles with the given Numba options."""

    def decorate(function: F) -> F:
        # Numba notices changes to a function's own file only. The name is part of its cache key,
        # so this suffix retires the machine code when a kernel from another file changes.
        function.__qualname__ += "_" + _imported_kernels_digest(function)
        try:
            return cast(F, numba.njit(cache=True, **options)(function))
        except RuntimeError:  # no writable place for the cache: compile on every start
            return cast(F, numba.njit(**options)(function))

    return decorate


compiled = compiler()
# For functions that allocate nothing. Counting references to their array arguments would cost
# several times the work that they do.
kernel = compiler(_nrt=False)
inlined = compiler(_nrt=False, forceinline=True)


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        view = context.make_array(array)(context, builder, arguments[0])
        offset = builder.mul(builder.extract_value(view.strides, 0), arguments[1])
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        address = builder.gep(builder.bitcast(view.data, pointer), [offset])
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # read, keep close, data

    return numba.void(array, numba.intp), build


prefetch = intrinsic(_prefetch)
"""In compiled code, `prefetch(array, i)` asks the processor to start loading `array[i]`."""
