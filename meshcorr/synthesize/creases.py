"""Easing the folds that skinning leaves inside bent joints, where flesh would give way."""

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.surface import area_vectors, side_lengths
from meshcorr.geometry.topology import neighbor_means
from meshcorr.geometry.twins import twin_half_edges

FLATTEST = 0.12
"""A triangle's height over its longest side."""
SHARPEST_FOLD = np.radians(120)
"""Between the normals of neighbouring faces."""
_ROUNDS = 12
_STEPS_A_ROUND = 4


def soften_creases(vertices: Floats, faces: Ints) -> Floats:
    """(V, 3) vertices with slivers and folds smoothed out. Only their own vertices and the neighbours move."""
    mean, pairs = neighbor_means(faces), twin_half_edges(faces) // 3
    for _ in range(_ROUNDS):
        vectors = area_vectors(vertices, faces)
        areas = np.linalg.norm(vectors, axis=1)
        is_sliver = 2 * areas < FLATTEST * side_lengths(vertices, faces).max(axis=1) ** 2
        is_fold = np.vecdot(*vectors[pairs]) < np.cos(SHARPEST_FOLD) * areas[pairs].prod(axis=0)
        strength = np.zeros((len(vertices), 1))
        strength[faces[is_sliver]] = strength[faces[pairs[:, is_fold]]] = 0.5
        if not strength.any():
            break
        # The neighbours give way too, or a crease would only settle between them.
        strength = np.maximum(strength, mean @ strength)
        for _ in range(_STEPS_A_ROUND):
            vertices = vertices + strength * (mean @ vertices - vertices)
    return vertices
