"""Whether a correspondence keeps neighbours together, as any true one does."""

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Bools, Floats
from meshcorr.core.surface import Surface, area_vectors

_SAMPLES = 2000
_NEIGHBORS = 4


def coherence(points: Floats, images: Floats) -> float:
    """The share of neighbouring (P, 3) `points` whose (P, 3) `images` are near too, both on surfaces of area 1.

    It is close to 1 for a true correspondence and to 0 for a random one.
    """
    sample = np.random.default_rng(0).permutation(len(points))[:_SAMPLES]
    gaps, neighbors = KDTree(points).query(points[sample], range(1, min(_NEIGHBORS + 1, len(points)) + 1))
    image_gaps = np.linalg.norm(images[neighbors] - images[sample, None], axis=2)
    apart = gaps > 0
    return float(stays_near(gaps[apart], image_gaps[apart]).mean()) if apart.any() else 1.0


def stays_near(gaps: Floats, image_gaps: Floats) -> Bools:
    """Whether points that are `gaps` apart have images no farther apart than stretching and rounding explain."""
    return image_gaps < 3 * gaps + 0.03


def orientation(surface: Surface, images: Floats, trust: Floats, reference: Surface) -> float:
    """Which way round the faces lie when (V, 3) `images` on the reference, with (V,) weights, replace their corners.

    It is close to 1 for a true correspondence, to -1 for that of a mirror image, and to 0 for a random one.
    """
    normals = reference.normals[KDTree(reference.vertices).query(images)[1]]
    facing = np.vecdot(area_vectors(images, surface.faces), normals[surface.faces[:, 0]])
    weights = surface.face_areas * trust[surface.faces].min(axis=1) * (facing != 0)
    return float(np.sign(facing) @ weights / max(weights.sum(), 1e-30))
