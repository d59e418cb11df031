"""The warp between two meshes of one shape, such as a scan and its retopology or a gently bent copy.

A graph has freedom enough to slide along a smooth surface by a hundredth of its size, which a texture shows at once.
Where a warp with far less freedom lays the template on the mesh as closely, that one is right.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from meshcorr.core.arrays import Floats
from meshcorr.core.batching import in_batches
from meshcorr.core.surface import Surface, unit_vectors
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.sampling import farthest_points

CLOSE = 0.003
_SAMPLES, _CENTERS = 3000, 64
_WIDTH = 2.0  # of the Gaussians, in root mean square radii of the mesh
_AMPLITUDE = 0.1  # of the part of the warp that is not affine
_INDEPENDENT_SAMPLES = 100  # neighbours err alike, so all the samples together count as this many
_START_WEIGHT = 1e-6  # settles only what the shape leaves open, such as the turn of a cylinder
_STEPS, _FIRST_STEPS = 30, 4
_SETTLED = 1e-5
_TURN_COST = 0.005
_LEAST_CLOSE, _HOPEFUL = 0.995, 0.9  # shares of the samples: at the end, and after the first steps
_LEAST_SHARED = 0.5  # of the mesh
_REACH = 0.05
_FARTHEST_SLIDE = 0.05  # on average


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


def smoothly_warped(template: Surface, warped: Floats, source: Surface) -> Floats | None:
    """(V, 3) the template's vertices, near the graph's `warped` ones; None if the two are not of one shape."""
    # From the mesh to the template, as a retopology's vertices lie on the original, but not the other way round.
    rows = np.random.default_rng(0).choice(len(source.vertices), _SAMPLES, p=source.vertex_areas / source.area)
    found, gaps = ClosestPoints(warped, template.faces).find(source.vertices[rows])
    if (is_shared := gaps < CLOSE).mean() < _LEAST_SHARED:  # what the template lacks has no say
        return None
    points, normals = source.vertices[rows[is_shared]], source.normals[rows[is_shared]]
    starts = found.interpolate(template.faces, template.vertices)[is_shared]
    search = ClosestPoints(template.vertices, template.faces)
    warps, count = _Warps(points), len(points)
    basis = warps.basis(points)
    # Two small steps across each normal, to follow it through the warp.
    across = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    steps = [warps.basis(points + 1e-3 * step) - basis for step in (across, np.cross(normals, across))]

    gram, pulled = basis.T @ basis / count, basis.T @ starts / count
    warp = np.linalg.solve(gram + np.diag(warps.roughness) * CLOSE**2, pulled)
    for step in range(_STEPS):
        positions = basis @ warp
        found, gaps = search.find(positions, unit_vectors(np.cross(steps[0] @ warp, steps[1] @ warp)), _TURN_COST)
        if step == _FIRST_STEPS and (gaps < CLOSE).mean() < _HOPEFUL:
            return None
        planes, noise = unit_vectors(template.face_vectors[found.faces]), np.square(gaps).mean() + _SETTLED**2
        # Only the distance to each plane counts, so that samples are free to slide.
        weights = 1 / np.sqrt(count * (1 + np.square(gaps) / (4 * noise)))
        rows = (basis[:, :, None] * (weights[:, None] * planes)[:, None]).reshape(count, -1)
        heights = weights * np.vecdot(found.interpolate(template.faces, template.vertices), planes)
        priors = _START_WEIGHT * gram + np.diag(warps.roughness) * noise / _INDEPENDENT_SAMPLES
        known = rows.T @ heights + _START_WEIGHT * pulled.ravel()
        warp = np.linalg.solve(rows.T @ rows + np.kron(priors, np.eye(3)), known).reshape(-1, 3)
        if np.abs(basis @ warp - positions).max() < _SETTLED:
            break
    if (gaps < CLOSE).mean() < _LEAST_CLOSE or np.linalg.norm(basis @ warp - starts, axis=1).mean() > _FARTHEST_SLIDE:
        return None
    inverses = _Warps(images := basis @ warp)
    basis = inverses.basis(images)
    back = np.linalg.solve(
        basis.T @ basis / count + np.diag(inverses.roughness) * _SETTLED**2, basis.T @ points / count
    )
    smooth = in_batches(lambda part: inverses.basis(part) @ back, template.vertices)
    # Far from what the two share, as behind a mask, the warp is a guess and the graph keeps the shape better.
    beyond = KDTree(images).query(template.vertices, distance_upper_bound=2 * _REACH)[0] / _REACH - 1
    return smooth + beyond.clip(0, 1)[:, None] * (warped - smooth)
