"""Numba compilation, cached on disk."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, is_jitted, register_jitable

F = TypeVar("F", bound=Callable[..., Any])
_PARTS: set[Callable[..., Any]] = set()


@cache
def _source(path: str) -> bytes:
    return Path(path).read_bytes()


def _imported_kernels_digest(function: Callable[..., Any]) -> str:
    digest = hashlib.sha256()
    for value in function.__globals__.values():
        part = value.py_func if is_jitted(value) else value
        if inspect.isfunction(part) and part in _PARTS and part.__module__ != function.__module__:
            digest.update(part.__qualname__.encode() + _source(inspect.getfile(part)))
    return digest.hexdigest()[:8]


def _noted(function: F) -> F:
    # Numba notices changes to a function's own file only. The name is part of its cache key,
    # so this suffix retires the machine code when a kernel from another file changes.
    function.__qualname__ += "_" + _imported_kernels_digest(function)
    _PARTS.add(function)
    return function


def compiler(**options: Any) -> Callable[[F], F]:
    """A decorator that compiles with the given Numba options."""

    def decorate(function: F) -> F:
        jit = partial(numba.njit, _noted(function), no_cfunc_wrapper=True, **options)
        try:
            return cast(F, jit(cache=True))
        except RuntimeError:  # no writable place for the cache: compile on every start
            return cast(F, jit())

    return decorate


compiled = compiler()
# For functions that allocate nothing. Counting references to their array arguments would cost
# several times the work that they do.
kernel = compiler(_nrt=False)


def inlined(function: F) -> F:
    """A part of compiled functions. Python calls it as it is, so it needs no wrapper of its own."""
    options = {"_nrt": False, "forceinline": True, "no_cfunc_wrapper": True}
    return cast(F, register_jitable(**options)(_noted(function)))


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, cgutils.voidptr_t), [offset])


def _prefetch(_: Any, array: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = cgutils.voidptr_t, ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        address = _address(context, builder, array, *arguments)
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # read, keep close, data

    return numba.void(array, numba.intp), build


def _copy_bytes(_: Any, target: Any, at: Any, source: Any, start: Any, count: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to = _address(context, builder, target, *arguments[:2])
        of = _address(context, builder, source, *arguments[2:4])
        cgutils.raw_memcpy(builder, to, of, arguments[4], 1)

    return numba.void(target, numba.intp, source, numba.intp, numba.intp), build


prefetch = intrinsic(_prefetch)
"""In compiled code, `prefetch(array, offset)` asks the processor to start loading that byte."""
copy_bytes = intrinsic(_copy_bytes)
"""In compiled code, `copy_bytes(target, at, source, start, count)`, for contiguous arrays. It runs
and compiles several times faster than a loop or a slice."""
