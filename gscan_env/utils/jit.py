"""Compiling plain Python functions with Numba, when they are first called.

Nothing here imports Numba until then, because that import alone takes longer than making an
environment. With `NUMBA_DISABLE_JIT=1`, every function runs as the Python that it is.
"""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from operator import attrgetter
from typing import Any, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

COMPILABLE: dict[Callable[..., Any], dict[str, Any]] = {}
"""Every function that compiled code may call, with the Numba options for it."""


class Compiled:
    """A function that is compiled at its first call. `python` is the function as written."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self.python = function
        self.options = options
        self.plain_calls = 0

    @cached_property
    def machine_code(self) -> Any:
        """Numba's version of the function, from its cache on disk if it is there."""
        from gscan_env.utils.numba_backend import compile_function

        return compile_function(self.python, self.options, COMPILABLE)

    # Calling this object calls the machine code. A method that passed its arguments on would add
    # about a tenth to the step of a small batch.
    __call__ = property(attrgetter("machine_code"))

    @property
    def _numba_type_(self) -> Any:
        # Numba asks for this attribute when one compiled function calls another.
        return self.machine_code._numba_type_


def compiler(**options: Any) -> Callable[[F], F]:
    """Return a decorator that compiles a function with the given options of `numba.njit`.

    The machine code is cached on disk. It is compiled again when the function, or anything that
    it uses, has changed.

    Example:
        >>> @compiler(fastmath=True)
        ... def total(values):
        ...     return values.sum()
    """

    def decorate(function: F) -> F:
        return cast(F, Compiled(function, options))

    return decorate


compiled = compiler()
"""Compile a function."""

kernel = compiler(_nrt=False)
"""Compile a function that makes no new arrays. Numba then need not count references to its
arguments, which would cost several times the work that such a function does."""


def compiled_after(calls: int, function: F) -> F:
    """Return a compiled function as plain Python for its first `calls` uses, and then compiled.

    A short run so never waits for Numba, and a debugger can step into it.
    """
    lazy: Any = function
    if lazy.plain_calls < calls:
        lazy.plain_calls += 1
        return lazy.python
    return lazy.machine_code


def compilable(function: F) -> F:
    """Let compiled code call a small function that makes no new arrays. It is inlined there.

    The function itself is returned unchanged, so Python calls it, and a debugger enters it, like
    any other.
    """
    COMPILABLE[function] = {"_nrt": False, "forceinline": True}
    return function


def compilable_apart(function: F) -> F:
    """Like `compilable`, for a seldom called function. It may make arrays, and is not inlined."""
    COMPILABLE[function] = {"_nrt": True}
    return function


def compilable_view(function: F) -> F:
    """Like `compilable`, for a function that returns slices or records of its arguments.

    Numba cannot return those from a call, so it pastes the function's body into the caller.
    """
    COMPILABLE[function] = {"_nrt": True, "inline": "always"}
    return function


def record_type(*fields: tuple[Any, ...]) -> np.dtype[Any]:
    """Return a NumPy type whose fields are attributes, in plain Python as in compiled code."""
    return np.dtype((np.record, np.dtype(list(fields), align=True)))
