"""The one way that meshcorr compiles a function with numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# All of fast-math except the promises that no value is infinite or NaN: unreached vertices are at infinity.
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz", "afn"}


def jit(*, inline: bool = False) -> Callable[[Function], Function]:
    """Compile on first call, keeping the result on disk where there is a folder to write to."""
    options = {
        "inline": "always" if inline else "never",
        "fastmath": _FAST_MATH,
        "error_model": "numpy",
        "nogil": True,
    }

    def compile_lazily(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(cache=True, **options)(function))
        except RuntimeError:  # both the installation and the home folder are read-only
            return cast(Function, numba.njit(**options)(function))

    return compile_lazily
