"""Spread-out subsets of points."""

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.jit import jit


def farthest_points(points: Floats, count: int) -> tuple[Ints, Ints]:
    """Up to `count` of the (V, D) points, each the farthest from those before, and (V,) the nearest pick of each point.

    The first is the farthest from the origin, so turning or renumbering the points does not change the choice.
    """
    picks, nearest = np.empty(min(count, len(points)), np.int64), np.zeros(len(points), np.int64)
    picks[:1] = np.einsum("vi,vi->v", points, points).argmax()
    _pick(
        np.array(points.T, np.float64, order="C"), picks, nearest, np.full(len(points), np.inf), np.empty(len(points))
    )
    return picks, nearest


@jit()
def _pick(axes: Floats, picks: Ints, nearest: Ints, gaps: Floats, squared: Floats) -> None:
    for turn in range(len(picks)):
        for point in range(len(gaps)):
            squared[point] = 0
        for axis in range(len(axes)):
            picked = axes[axis, picks[turn]]
            for point in range(len(gaps)):
                squared[point] += (axes[axis, point] - picked) ** 2
        widest = -1.0
        for point in range(len(gaps)):
            if squared[point] < gaps[point]:
                gaps[point], nearest[point] = squared[point], turn
            if gaps[point] > widest and turn + 1 < len(picks):
                widest, picks[turn + 1] = gaps[point], point
