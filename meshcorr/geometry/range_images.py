"""Depth images: taking one of a surface, and triangulating one."""

import numpy as np

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.points import UNMATCHED, FacePoints

STEEPEST_SLOPE = 6.0
"""Depth over sideways distance, about 80 degrees, beyond which two pixels are taken to show different surfaces."""


class RayCaster:
    """First hits on (F, 3) faces of (V, 3) vertices, by Embree, which works in float32: keep both near the origin."""

    def __init__(self, vertices: Floats, faces: Ints) -> None:
        try:
            from embreex import mesh_construction, rtcore_scene
        except ImportError as error:
            raise MeshcorrError("depth views need embreex, which has no build for this platform") from error
        self._scene = rtcore_scene.EmbreeScene(robust=True)  # or rays slip through shared edges
        mesh_construction.TriangleMesh(self._scene, vertices.astype(np.float32), faces.astype(np.int32))

    def cast(self, origins: Floats, directions: Floats) -> FacePoints:
        """(P,) where (P, 3) rays first meet the surface, or UNMATCHED."""
        rays = (np.ascontiguousarray(part, np.float32) for part in np.broadcast_arrays(origins, directions))
        hits = self._scene.run(*rays, output=1)
        is_hit = hits["geomID"] >= 0
        u, v = (np.where(is_hit, hits[key], 0).astype(np.float64) for key in "uv")
        return FacePoints(np.where(is_hit, hits["primID"].astype(np.int64), UNMATCHED), np.stack([1 - u - v, u, v], 1))


def grid_faces(depths: Floats, spacing: Floats | float, slope: float = STEEPEST_SLOPE) -> Ints:
    """(F, 3) triangles on the pixels, numbered row by row from the top left, that face the camera.

    `depths` is (H, W) with NaN where nothing was seen, and `spacing` the width of a pixel at each depth. No triangle
    spans a jump in depth, and each cell is split along the diagonal that is nearer to level.
    """
    numbers, flat = np.arange(depths.size).reshape(depths.shape), depths.ravel()
    limits = slope * np.broadcast_to(spacing, depths.shape).ravel()
    a, b, c, d = (corner.ravel() for corner in (numbers[:-1, :-1], numbers[1:, :-1], numbers[1:, 1:], numbers[:-1, 1:]))

    def step(first: Ints, second: Ints) -> Floats:
        return np.nan_to_num(np.abs(flat[first] - flat[second]), nan=np.inf)

    is_falling: Bools = (step(a, c) <= step(b, d))[:, None]
    faces = np.where(is_falling, np.stack([a, b, c, c, d, a], 1), np.stack([d, a, b, b, c, d], 1)).reshape(-1, 3)
    # The middle corner is the right angle, so its two edges give the gradient.
    return faces[np.hypot(step(faces[:, 0], faces[:, 1]), step(faces[:, 2], faces[:, 1])) < limits[faces[:, 1]]]
