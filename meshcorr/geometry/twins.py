"""Pairing the two sides of each edge. Half-edge 3f + c leaves corner c of face f."""

import numpy as np

from meshcorr.core.arrays import Ints
from meshcorr.core.jit import jit


def twin_half_edges(faces: Ints) -> Ints:
    """(2, edges) the earlier and the later half-edge of each edge that has exactly two faces."""
    tails, vertex_count = np.require(faces, np.int64, ["C", "W"]).ravel(), int(faces.max(initial=0)) + 1
    twins, (ends, counts, lasts) = np.empty((2, len(tails) // 2), np.int64), np.zeros((3, vertex_count), np.int32)
    by_lower_end = np.empty((len(tails), 2), np.int32)
    _sort_by_lower_end(tails, ends, by_lower_end)
    return twins[:, : _pair_up(by_lower_end, ends, counts, lasts, twins)]


@jit()
def after(half: int) -> int:
    return half - 2 if half % 3 == 2 else half + 1


@jit()
def before(half: int) -> int:
    return half + 2 if half % 3 == 0 else half - 1


@jit()
def _sort_by_lower_end(tails: Ints, ends: Ints, rows: Ints) -> None:
    """Write each half-edge and its higher end to (3F, 2) `rows`. Those of a lower end stop at its (V,) `ends`."""
    for half in range(len(tails)):
        ends[min(tails[half], tails[after(half)])] += 1
    start = 0
    for vertex in range(len(ends)):
        ends[vertex], start = start, start + ends[vertex]
    for half in range(len(tails)):
        low, high = min(tails[half], tails[after(half)]), max(tails[half], tails[after(half)])
        rows[ends[low], 0], rows[ends[low], 1] = half, high
        ends[low] += 1


@jit()
def _pair_up(rows: Ints, ends: Ints, counts: Ints, lasts: Ints, twins: Ints) -> int:
    """Fill `twins`, and count them. The (V,) `counts` and `lasts` are by higher end, so that a hub costs no more."""
    found = 0
    for low in range(len(ends)):
        start = ends[low - 1] if low else 0
        for row in range(start, ends[low]):
            counts[rows[row, 1]] += 1
            lasts[rows[row, 1]] = rows[row, 0]
        for row in range(start, ends[low]):
            if counts[rows[row, 1]] == 2:
                twins[0, found], twins[1, found] = rows[row, 0], lasts[rows[row, 1]]
                found += 1
            counts[rows[row, 1]] = 0
    return found
