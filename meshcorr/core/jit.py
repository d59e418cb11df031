"""The one way that meshcorr compiles a function with numba."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeVar, cast

import numba
from numba.core import event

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
        "no_cfunc_wrapper": True,
    }

    def compile_lazily(function: Function) -> Function:
        try:
            dispatcher = numba.njit(cache=True, **options)(function)
        except RuntimeError:  # both the installation and the home folder are read-only
            return cast(Function, numba.njit(**options)(function))
        dispatcher._cache.save_overload = partial(_if_there_is_room, dispatcher._cache.save_overload)
        return cast(Function, dispatcher)

    return compile_lazily


def _if_there_is_room(save: Callable[..., None], *arguments: Any) -> None:
    with suppress(OSError):  # numba would fail the call on a full disk
        save(*arguments)


class _Announcer(event.Listener):
    def on_start(self, compiling: event.Event) -> None:
        dispatcher = compiling.data["dispatcher"]
        if str(dispatcher.py_func.__module__).startswith("meshcorr."):  # generated functions have no module
            _announce(dispatcher.stats.cache_path is not None)

    def on_end(self, compiling: event.Event) -> None:
        pass


@cache
def _announce(is_kept: bool) -> None:
    later = "Later runs reuse it" if is_kept else "To keep it, set NUMBA_CACHE_DIR to a folder that can be written to"
    logging.getLogger("meshcorr").warning("Compiling code for this machine, which takes some seconds. %s.", later)


event.register("numba:compile", _Announcer())
