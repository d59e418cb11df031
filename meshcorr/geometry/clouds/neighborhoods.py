"""The nearest points of each point, and the plane through them. P counts points."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats

NEIGHBORS = 12


class Neighborhoods:
    """Each point of a cloud with its nearest others, from which its normal and spacing are estimated."""

    def __init__(self, points: Floats) -> None:
        """Of (P, 3) distinct points, of which there are more than NEIGHBORS."""
        distances, neighbors = KDTree(points).query(points, NEIGHBORS + 1)
        self.points = points
        self.distances, self.neighbors = distances[:, 1:], neighbors[:, 1:]
        """(P, K), nearest first."""

    @cached_property
    def spacings(self) -> Floats:
        """(P,) the square root of the area that each point stands for."""
        return self.distances[:, -1] * np.sqrt(np.pi / NEIGHBORS)

    @cached_property
    def planes(self) -> tuple[Floats, Floats]:
        """`fit_planes` of all the points."""
        return fit_planes(self.points[self.neighbors] - self.points[:, None])

    @property
    def roughness(self) -> float:
        """The thickness of the flatter neighbourhoods, which is noise: that of the others is also curvature."""
        return float(np.quantile(self.planes[1], 0.35))


def fit_planes(offsets: Floats) -> tuple[Floats, Floats]:
    """(P, 3) unit normals of either sign, and (P,) thicknesses, from the (P, K, 3) offsets to neighbours.

    Thickness is over width: 0 on a plane, and near 1 in a volume or along a line.
    """
    offsets = np.concatenate([offsets, np.zeros_like(offsets[:, :1])], axis=1)
    squared = np.square(offsets).sum(axis=2, keepdims=True)
    weights = np.exp(-squared / squared.max(axis=1, keepdims=True))
    offsets -= (weights * offsets).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh((weights * offsets).transpose(0, 2, 1) @ offsets)
    floor = 0.01 * variances[:, 2]
    return axes[:, :, 0], np.sqrt((variances[:, 0] + floor) / (variances[:, 1] + floor))
