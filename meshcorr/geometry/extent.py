"""How much of its whole a surface is: a part's own area does not give its scale."""

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats
from meshcorr.core.surface import Surface
from meshcorr.geometry.topology import rim_vertices

_WHOLE = 0.95
_LEAST_GUESS = 0.25
_SHARES = (0.03, 1.5)
_WHOLE_IF_OPEN, _WHOLE_IF_CLOSED = 0.85, 0.7  # builds differ in how their area is spread
_SAMPLES = 1500
_REACH = 0.03  # of the samples: far enough to drown the labels' jitter, and near enough that limbs hardly bend
_ALIKE_COSINE = 0.3


def guessed_share(surface: Surface) -> float:
    """Before anything is known of the shape. Normals cancel on a closed surface, and add up on a single view."""
    share = 1 - np.linalg.norm(surface.face_vectors.sum(axis=0)) / surface.area
    return 1.0 if share > _WHOLE else max(float(share), _LEAST_GUESS)


def labelled_share(surface: Surface, images: Floats, trust: Floats) -> float:
    """From the median stretch of the vertices' (V, 3) `images` on a whole shape of area 1, with (V,) weights."""
    weights = surface.vertex_areas * trust
    # Evenly by weight, with no random choice.
    samples = np.unique(np.searchsorted(np.cumsum(weights), (np.arange(_SAMPLES) + 0.5) / _SAMPLES * weights.sum()))
    if len(samples) < 1 / _REACH:
        return surface.area
    places, normals, images = surface.vertices[samples], surface.normals[samples], images[samples]
    reach = int(_REACH * len(samples)) + 1
    gaps, neighbors = KDTree(places).query(places, range(reach // 2 + 1, reach + 1))
    # Across a limb, or from one limb to the next, distance depends on the build and the pose.
    is_alike = (np.einsum("si,ski->sk", normals, normals[neighbors]) > _ALIKE_COSINE) & (gaps > 0)
    if not is_alike.any():
        return surface.area
    stretches = np.linalg.norm(images[neighbors] - images[:, None], axis=2)[is_alike] / gaps[is_alike]
    share = float(np.clip(surface.area * np.median(stretches) ** 2, *_SHARES))
    is_whole = surface.area == 1 and share > (_WHOLE_IF_OPEN if rim_vertices(surface.faces).any() else _WHOLE_IF_CLOSED)
    return 1.0 if is_whole else share
