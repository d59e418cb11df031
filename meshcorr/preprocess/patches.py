"""Geodesic polar patches."""

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.shape import Patches
from meshcorr.geometry.geodesics import Geodesics


def polar_patches(geodesics: Geodesics, frames: Floats, size: int, radius: float | None = None) -> Patches:
    """Patches of `size` vertices: the nearest ones, or with a `radius`, a sample across the disc of that radius."""
    discs = geodesics.nearest(size, frames) if radius is None else geodesics.within(radius, size, frames)
    present = np.isfinite(discs.distances)
    distances = np.where(present, discs.distances, np.float32(0))
    radii = discs.radii(size) if radius is None else np.full(len(distances), radius, np.float32)
    areas = geodesics.surface.vertex_areas[discs.neighbors] * present
    weights = (areas / areas.sum(axis=1, keepdims=True)).astype(np.float32)
    return Patches(discs.neighbors, np.stack([distances / radii[:, None], discs.angles], axis=2), weights, radii)
