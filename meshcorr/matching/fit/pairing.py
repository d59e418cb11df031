"""Samples of two surfaces, and which of them lie on each other."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import Surface, unit_vectors
from meshcorr.core.threads import side_by_side
from meshcorr.geometry.deformation import robust
from meshcorr.geometry.topology import boundary_vertices

_BY_CURVATURE = 0.4  # of the samples: curved places are what holds a fit from sliding
_NORMAL_LENGTH = 0.02
_SHADOW, _OUTLIER = 3, 12  # times the usual miss
_COVERED = 0.015
_LEAST_MISS = 2e-4


class Samples(NamedTuple):
    """P points in random order, each of which stands for an equal share of a surface."""

    points: FacePoints
    positions: Floats
    normals: Floats
    tags: Floats
    """(P, T) as in `ClosestPoints`."""
    is_at_boundary: Bools

    @classmethod
    def of(cls, surface: Surface, tags: Floats, is_used: Bools, count: int) -> "Samples":
        """On the faces all of whose (V,) vertices are used, with (V, T) `tags`."""
        faces, random = surface.faces, np.random.default_rng(0)
        first, second, third = surface.normals.take(faces.T, axis=0)
        turning = np.sqrt(
            surface.face_areas * (3 - np.vecdot(first, second + third) - np.vecdot(second, third)).clip(0)
        )
        shares = (1 - _BY_CURVATURE) * surface.face_areas / surface.area + _BY_CURVATURE * turning / (
            turning.sum() + 1e-9
        )
        # Faces and corners go by their distance from the middle, which no turning or renumbering changes.
        radii = np.vecdot(surface.vertices, surface.vertices)[faces]
        order = np.argsort(radii.sum(axis=1))
        sums = np.cumsum((shares * (is_used[faces].all(axis=1) + 1e-12))[order])
        owners = order[np.searchsorted(sums, (random.permutation(count) + 0.5) / count * sums[-1])]
        ranks = radii[owners].argsort(axis=1).argsort(axis=1)
        points = FacePoints(owners, np.take_along_axis(random.dirichlet((1, 1, 1), count), ranks, axis=1))
        positions, normals, own = (points.interpolate(faces, at) for at in (surface.vertices, surface.normals, tags))
        nearness = points.interpolate(faces, 1.0 * boundary_vertices(faces)[:, None])[:, 0]
        # On a large face, most of what has a corner on the boundary is still far from it.
        widths = np.sqrt(surface.face_areas[owners])
        is_at_boundary = (nearness > 0.3) & (points.barycentric.min(axis=1) * widths < 0.5 * count**-0.5)
        return cls(points, positions, unit_vectors(normals), own, is_at_boundary)

    @property
    def features(self) -> Floats:
        return np.hstack([self.positions, _NORMAL_LENGTH * self.normals, self.tags])


class Pairs(NamedTuple):
    """Samples that are each other's closest, one way or the other."""

    moving: Ints
    fixed: Ints
    planes: Floats
    """(pairs, 3) the mean of the two normals, along which a curved surface gives no false miss."""
    weights: Floats
    """(pairs,) in units of area."""
    miss: float
    """The distance within which most of the fixed surface is."""
    uncovered: float
    """The share of the fixed surface that has nothing of the moving one near it."""


class Pairing:
    """Pairs the samples of a moving surface with those of a fixed one."""

    def __init__(self, fixed: Samples) -> None:
        self.fixed, self._tree = fixed, _tree(fixed.features)

    def find(self, moving: Samples, tolerance: float) -> Pairs:
        fixed, features = self.fixed, moving.features

        def closest(is_forward: bool) -> tuple[Ints, Ints, Floats]:
            tree, queries = (self._tree, features) if is_forward else (_tree(features), self._tree.data)
            gaps, found = tree.query(queries, eps=0.3, distance_upper_bound=3 * tolerance)
            rows = np.flatnonzero(np.isfinite(gaps))
            weights = robust(gaps[rows] / tolerance) * ~(fixed if is_forward else moving).is_at_boundary[found[rows]]
            return (rows, found[rows], weights) if is_forward else (found[rows], rows, weights)

        own, other, weights = map(np.concatenate, zip(*side_by_side(closest, [True, False]), strict=True))
        normals = moving.normals.take(own, axis=0), fixed.normals.take(other, axis=0)
        planes = unit_vectors(normals[0] + normals[1])
        misses = np.abs(np.vecdot(moving.positions.take(own, axis=0) - fixed.positions.take(other, axis=0), planes))
        least_own, least_other = np.full(len(features), np.inf), np.full(len(fixed.positions), np.inf)
        np.minimum.at(least_own, own, misses)
        np.minimum.at(least_other, other, misses)
        usual = float(np.quantile(least_other[np.isfinite(least_other)], 0.8)) if len(own) else tolerance
        # What only one of the two has, such as teeth behind lips, finds a partner that has a better one of its own.
        shadows = misses - np.minimum(least_own[own], least_other[other])
        weights *= robust(shadows / (_SHADOW * (usual + _LEAST_MISS))) * robust(
            misses / (_OUTLIER * (usual + _LEAST_MISS))
        )
        weights *= (np.vecdot(*normals) > 0) / (len(features) + len(fixed.positions))
        return Pairs(own, other, planes, weights, usual, float((least_other > _COVERED).mean()))


def _tree(features: Floats) -> KDTree:
    return KDTree(features, balanced_tree=False, compact_nodes=False)
