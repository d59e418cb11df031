"""Spreading compiled loops over the cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numba
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_RANGES_PER_THREAD = 4  # evens out ranges of unequal cost


def in_threads(work: Callable[[int, int], Result], count: int) -> list[Result]:
    """Call `work(start, stop)` on ranges that cover `count` items, and return the results in order.

    Plain threads over GIL-free kernels compile several times sooner than numba's parallel loops, and leave no
    spinning thread pool to compete with torch's.
    """
    threads = numba.config.NUMBA_NUM_THREADS
    ranges = max(1, min(count, threads * _RANGES_PER_THREAD))
    bounds = [count * part // ranges for part in range(ranges + 1)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, bounds[:-1], bounds[1:]))


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Call `work` on each of a few items at once, for work that is mostly serial but releases the GIL."""
    if min(len(items), numba.config.NUMBA_NUM_THREADS) <= 1:
        return list(map(work, items))
    # BLAS's idle threads spin, and would take the core that the other item needs.
    with _thread_pools().limit(limits=1, user_api="blas"), ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(work, items))


_thread_pools = cache(ThreadpoolController)
