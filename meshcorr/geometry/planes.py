"""The large flat regions of a surface, found on a few samples so that the number of triangles hardly matters."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, KDTree, QhullError

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.surface import Surface, unit_vectors

_SEEDS, _PATCH = 40, 14  # samples
_BANDS = 0.0005 * 2.0 ** np.arange(7)  # half thicknesses, in square roots of the area
_LEAST_SHARE = 0.02
_MOST_PLANES = 6
_MOST_NEARBY = 1.5  # of a plane's points, in twice its band
_DEVIATIONS = 6  # median deviations: four standard ones
_THINNEST = 0.0007
_STEPS = np.array([0.7548776662, 0.5698402910])  # of a sequence that fills the unit square evenly (Roberts 2018)


class Samples(NamedTuple):
    """S points that each stand for the same area."""

    points: Floats
    """(S, 3)"""
    normals: Floats
    """(S, 3) of their faces."""
    faces: Ints
    """(S,)"""

    @classmethod
    def of(cls, surface: Surface, count: int) -> "Samples":
        sums, steps = np.cumsum(surface.face_areas), np.arange(count) + 0.5
        # Jittered, or they would line up with the rows of a depth image.
        faces = np.searchsorted(sums, (steps + np.random.default_rng(0).uniform(-0.5, 0.5, count)) / count * sums[-1])
        weights = steps[:, None] * _STEPS % 1
        weights = np.where(weights.sum(axis=1, keepdims=True) > 1, 1 - weights, weights)
        first, second, third = surface.vertices[surface.faces[faces].T]
        points = first + weights[:, :1] * (second - first) + weights[:, 1:] * (third - first)
        return cls(points, unit_vectors(surface.face_vectors[faces]), faces)

    def at(self, rows: Bools | Ints | slice) -> "Samples":
        return Samples(self.points[rows], self.normals[rows], self.faces[rows])


class Plane(NamedTuple):
    """A flat region, with room for its noise."""

    origin: Floats
    normal: Floats
    band: float
    """How far its points lie to either side."""

    def heights(self, points: Floats) -> Floats:
        return points @ self.normal - self.origin @ self.normal

    def holds(self, points: Floats) -> Bools:
        return np.abs(self.heights(points)) < self.band

    def flat(self, points: Floats) -> Floats:
        """(P, 2) the points as seen along the normal."""
        return (points - self.origin) @ np.linalg.svd(self.normal[None])[2][1:].T

    def turned(self) -> "Plane":
        return self._replace(normal=-self.normal)


class Outline:
    """The convex hull of (P, 2) points, which is empty if they span no area."""

    def __init__(self, points: Floats) -> None:
        self.area, self._sides = 0.0, np.array([[0, 0, np.inf]])
        if len(points) > 2:
            try:
                hull = ConvexHull(points)
            except QhullError:
                return
            self.area, self._sides = hull.volume, hull.equations

    def share_of(self, points: Floats, margin: float = 0) -> float:
        """How many of the (P, 2) points are inside."""
        return float(((points @ self._sides[:, :2].T + self._sides[:, 2]).max(axis=1) <= margin).mean())


def patch_normals(patches: Floats) -> Floats:
    """(..., 3) across (..., P, 3) points, of either sign."""
    centered = patches - patches.mean(axis=-2, keepdims=True)
    return np.linalg.eigh(centered.swapaxes(-1, -2) @ centered)[1][..., 0]


def large_planes(samples: Samples) -> list[Plane]:
    """The largest first, on a surface of area 1.

    Any slab catches some of a curved surface, and one twice as thick twice as much. A plane's holds nearly all at once.
    """
    points, step = samples.points, len(samples.points) // _SEEDS
    patches = points[KDTree(points, balanced_tree=False).query(points[::step], _PATCH)[1]]
    # A face's own normal finds a small clean plane, and a patch's a noisy one.
    origins = np.concatenate([points[::step], patches.mean(axis=1)])
    normals = np.concatenate([samples.normals[::step], patch_normals(patches)])
    planes: list[Plane] = []
    least = _LEAST_SHARE * len(points)
    for _ in range(_MOST_PLANES):
        scores = _scores(np.abs(normals @ points.T - np.vecdot(origins, normals)[:, None]))
        seed, band = np.unravel_index(scores.argmax(), scores.shape)
        if scores[seed, band] < least:
            break
        plane = _settled(Plane(origins[seed], normals[seed], _BANDS[band]), points)
        is_on = plane.holds(points)
        if (np.abs(plane.heights(points)) < 2 * plane.band).sum() < _MOST_NEARBY * is_on.sum():
            planes.append(plane)
        points = points[~is_on]
    return planes


def _scores(gaps: Floats) -> Ints:
    """(planes, bands - 1) the points within each band, less twice those that the next adds, given (planes, P) gaps."""
    gaps = gaps.astype(np.float32)
    counts = np.stack([np.count_nonzero(gaps < np.float32(band), axis=1) for band in _BANDS], axis=1)
    return counts[:, :-1] - 2 * np.diff(counts, axis=1)


def _settled(plane: Plane, points: Floats) -> Plane:
    widest = 2 * plane.band  # or it would creep round a curved surface
    for _ in range(5):
        if len(own := points[plane.holds(points)]) < 3:
            break
        plane = Plane(own.mean(axis=0), patch_normals(own), 0)
        noise = _DEVIATIONS * np.median(np.abs(plane.heights(own)))
        plane = plane._replace(band=float(np.clip(noise, _THINNEST, widest)))
    return plane
