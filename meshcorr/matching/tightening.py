"""Making a map exact between two meshes of one shape, such as a scan and its retopology.

A match may slide along the surface by a hundredth of its size, which a texture shows at once. Where one smooth warp of
space lays the whole mesh on the other, that warp is the better map. Lengths are in square roots of the area.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from meshcorr.core.arrays import Floats
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.surface import Surface
from meshcorr.formats.export.tangents import unit
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.sampling import farthest_points

_SAMPLES, _CENTERS = 3000, 64
_WIDTH = 2.0  # of the Gaussians, in root mean square radii of the mesh
_AMPLITUDE = 0.1  # of the part of the warp that is not affine
_INDEPENDENT_SAMPLES = 100  # neighbours err alike, so all the samples together count as this many
_MATCH_WEIGHT = 1e-6  # settles only what the shape leaves open, such as the turn of a cylinder
_STEPS = 30
_SETTLED = 1e-5
_TURN_COST = 0.005
_CLOSE, _LEAST_CLOSE_SHARE = 0.003, 0.995
_FARTHEST_SLIDE = 0.05  # on average
_AT_ONCE = 100_000


class _Warps:
    """Affine maps plus wide Gaussians, combined so that the size of the coefficients measures roughness."""

    def __init__(self, points: Floats) -> None:
        self._centers = points[farthest_points(points, _CENTERS)[0]]
        self._variance = _WIDTH**2 * points.var(axis=0).sum()
        values, vectors = np.linalg.eigh(self._gaussians(self._centers))
        self._whitening = _AMPLITUDE * vectors[:, values > 1e-10] / np.sqrt(values[values > 1e-10])
        self.roughness = np.concatenate([np.full(4, 1e-6), np.ones(self._whitening.shape[1])])
        """(B,) the cost of each squared coefficient."""

    def basis(self, points: Floats) -> Floats:
        """(P, 3) to (P, B)."""
        return np.hstack([np.ones((len(points), 1)), points, self._gaussians(points) @ self._whitening])

    def _gaussians(self, points: Floats) -> Floats:
        return np.exp(-cdist(points, self._centers, "sqeuclidean") / (2 * self._variance))


def tightened(surface: Surface, target: Surface, matches: Floats) -> FacePoints | None:
    """(V,) points on `target` near the (V, 3) `matches` of the vertices; None if no smooth warp fits.

    A vertex whose match is NaN has no say, and stays unmatched.
    """
    is_matched = np.isfinite(matches).all(axis=1)
    areas = surface.vertex_areas * is_matched
    samples = np.random.default_rng(0).choice(len(areas), _SAMPLES, p=areas / areas.sum())
    points, pulls = surface.vertices[samples], matches[samples]
    warps, search = _Warps(points), ClosestPoints(target.vertices, target.faces)
    basis, target_normals = warps.basis(points), target.face_vectors / target.face_areas[:, None]
    # Two small steps across each normal, to follow it through the warp.
    normals = surface.normals[samples]
    across = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    steps = [warps.basis(points + 1e-3 * step) - basis for step in (across, np.cross(normals, across))]

    gram, pulled = basis.T @ basis / _SAMPLES, basis.T @ pulls / _SAMPLES
    warp = np.linalg.solve(gram + np.diag(warps.roughness) * _CLOSE**2, pulled)
    side = np.sign(np.sum(np.cross(steps[0] @ warp, steps[1] @ warp) * target_normals[search.find(pulls)[0].faces]))
    for _ in range(_STEPS):
        positions, turned = basis @ warp, side * unit(np.cross(steps[0] @ warp, steps[1] @ warp))
        found, gaps = search.find(positions, turned, _TURN_COST)
        planes, noise = target_normals[found.faces], np.square(gaps).mean() + _SETTLED**2
        # Only the distance to each plane counts, so that samples are free to slide.
        weights = 1 / np.sqrt(_SAMPLES * (1 + np.square(gaps) / (4 * noise)))
        rows = (basis[:, :, None] * (weights[:, None] * planes)[:, None]).reshape(_SAMPLES, -1)
        heights = weights * (found.interpolate(target.faces, target.vertices) * planes).sum(axis=1)
        priors = _MATCH_WEIGHT * gram + np.diag(warps.roughness) * noise / _INDEPENDENT_SAMPLES
        known = rows.T @ heights + _MATCH_WEIGHT * pulled.ravel()
        warp = np.linalg.solve(rows.T @ rows + np.kron(priors, np.eye(3)), known).reshape(-1, 3)
        if np.abs(basis @ warp - positions).max() < _SETTLED:
            break
    slide = np.linalg.norm(basis @ warp - pulls, axis=1).mean()
    if (gaps < _CLOSE).mean() < _LEAST_CLOSE_SHARE or slide > _FARTHEST_SLIDE:
        return None
    parts = np.array_split(surface.vertices, 1 + len(areas) // _AT_ONCE)
    warped = replace(surface, vertices=np.concatenate([warps.basis(part) @ warp for part in parts]))
    found = search.find(warped.vertices, side * warped.normals, _TURN_COST)[0]
    return found._replace(faces=np.where(is_matched, found.faces, UNMATCHED))
