"""The two kinds of compiled function: kernels, which Python calls, and their steps."""

import functools
import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.registry import CPUDispatcher

Function = TypeVar("Function", bound=Callable[..., Any])


class _Step(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        # numba would compile the step again for each integer width and each literal.
        widened = tuple(
            numba.int64 if isinstance(kind, numba.types.Integer) else numba.types.unliteral(kind)
            for kind in arguments
        )
        return super().get_call_template(widened, keywords)

    def __call__(self, *_: Any) -> None:
        raise TypeError(f"{self.__name__} is a step: only kernels can call it")


def step(function: Function, **options: bool) -> Function:
    """A function that kernels and other steps call. Integers reach it as 64-bit."""
    options |= {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, _Step(function, targetoptions={"error_model": "numpy", **options}))


def inline_step(function: Function) -> Function:
    """A step so small and so frequent that a call would cost more than its work."""
    return step(function, forceinline=True)


def kernel(function: Function) -> Function:
    """A function that Python calls, always with the same types. It runs without the GIL.

    It is compiled on its first call, for those types, and kept on disk.
    """
    compiled: Any = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            # Calling the entry point spares numba's typing of every argument on every call.
            compiled = _dispatcher(function).compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return cast(Function, call)


def _dispatcher(function: Callable[..., Any]) -> Any:
    dispatcher = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(
        function
    )
    # numba only notices edits to a kernel's own file, and would run old steps after an upgrade.
    sources = sorted(_with_imports(function.__module__, set()))
    stamp = hashlib.sha256(b"".join(map(_source, sources))).digest()
    dispatcher._cache._cache_file._source_stamp = stamp
    _dispatchers.append(dispatcher)
    return dispatcher


_dispatchers: list[Any] = []
"""Keeps the machine code behind the entry points alive."""


@functools.cache
def _source(module: str) -> bytes:
    path = getattr(sys.modules.get(module), "__file__", None)
    return Path(path).read_bytes() if path else b""


def _with_imports(module: str, found: set[str]) -> set[str]:
    """The module and all of the engine that it reaches by `from … import`."""
    if module not in found:
        found.add(module)
        for name in re.findall(rb"^from (tagtide_core\S*) import", _source(module), re.MULTILINE):
            _with_imports(name.decode(), found)
    return found
