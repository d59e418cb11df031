"""Working through long arrays some thousand rows at a time.

The temporaries of a large mesh are otherwise fresh memory at every step, which costs more than the arithmetic.
"""

from collections.abc import Callable, Iterator

import numpy as np

from meshcorr.core.arrays import Floats, Ints

_ROWS = 2**13  # whose working arrays stay in the processor's cache


def batches(count: int) -> Iterator[slice]:
    """Slices that cover `count` rows; one even of no rows, so that a result has its shape."""
    return (slice(start, start + _ROWS) for start in range(0, max(count, 1), _ROWS))


def in_batches(work: Callable[..., Floats | Ints], *arrays: Floats | Ints) -> Floats | Ints:
    """`work(*arrays)`, where each row of the result depends only on the same row of the `arrays`."""
    count = len(arrays[0])
    for rows in batches(count):
        part = work(*(array[rows] for array in arrays))
        if rows.start == 0:
            result = np.empty((count, *part.shape[1:]), part.dtype)
        result[rows] = part
    return result
