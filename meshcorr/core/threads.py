"""Spreading compiled loops over the cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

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
