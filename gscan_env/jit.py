"""Numba compilation, cached on disk."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import is_jitted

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
