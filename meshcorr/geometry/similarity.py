"""The rotation, scale and shift that best take points to their partners."""

from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats


class Affine(NamedTuple):
    """A map of row vectors."""

    linear: Floats
    """(3, 3)"""
    shift: Floats
    """(3,)"""

    def __call__(self, points: Floats) -> Floats:
        return points @ self.linear + self.shift


def best_similarity(points: Floats, partners: Floats, weights: Floats | None = None) -> Affine:
    """Of (P, 3) points with (P,) weights, and never a reflection (Umeyama 1991)."""
    shares = np.full(len(points), 1 / len(points)) if weights is None else weights / weights.sum()
    start, end = shares @ points, shares @ partners
    left, sizes, right = np.linalg.svd((points - start).T * shares @ (partners - end))
    signs = np.array([1, 1, np.sign(np.linalg.det(left @ right))])
    linear = left * signs @ right * (sizes @ signs) / (shares @ np.square(points - start).sum(axis=1) + 1e-300)
    return Affine(linear, end - start @ linear)


def best_affine(points: Floats, partners: Floats, weights: Floats, rigidity: float) -> Affine:
    """Held to the `best_similarity` across directions in which the points spread less than `rigidity` of the most."""
    shares, similar = weights / weights.sum(), best_similarity(points, partners, weights)
    arms = points - (start := shares @ points)
    spread = arms.T * shares @ arms
    spread += (rigidity**2 * np.trace(spread) + 1e-300) * np.eye(3)
    change = np.linalg.solve(spread, arms.T * shares @ (partners - similar(points)))
    return Affine(similar.linear + change, similar.shift - start @ change)
