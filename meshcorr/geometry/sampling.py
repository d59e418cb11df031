"""Spread-out subsets of points."""

import numpy as np

from meshcorr.core.arrays import Floats, Ints


def farthest_points(points: Floats, count: int) -> tuple[Ints, Ints]:
    """Up to `count` of the (V, 3) points, each the farthest from those before, and (V,) the nearest pick of each point.

    The first is the farthest from the origin, so turning or renumbering the points does not change the choice.
    """
    picks = np.empty(min(count, len(points)), np.int64)
    norms = np.einsum("vi,vi->v", points, points)
    gaps, nearest = np.full(len(points), np.inf), np.zeros(len(points), np.int64)
    for turn in range(len(picks)):
        pick = picks[turn] = gaps.argmax() if turn else norms.argmax()
        squared = norms - 2 * np.einsum("vi,i->v", points, points[pick]) + norms[pick]
        nearest[squared < gaps] = turn
        np.minimum(gaps, squared, out=gaps)
    return picks, nearest
