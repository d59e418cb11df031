"""Easing the folds that skinning leaves inside bent joints, where flesh would give way."""

import numpy as np
from trimesh import Trimesh

from meshcorr.core.arrays import Floats, Ints
from meshcorr.synthesize.collisions import crossings
from meshcorr.synthesize.stencils import neighbour_mean

SMALLEST_ANGLE = np.radians(10)
SHARPEST_FOLD = np.radians(140)
"""Between the normals of neighbouring faces."""
ROUNDS = 80
STEP = 0.5
"""The share of the way to its neighbours' mean that a vertex moves in a round."""


def soften_creases(vertices: Floats, faces: Ints) -> Floats | None:
    """(V, 3) vertices with no sliver, fold or crossing, or None if local smoothing does not get there.

    Only the vertices of the faults and their neighbours move.
    """
    mean = neighbour_mean(faces)
    vertices = vertices.copy()
    for _ in range(ROUNDS):
        mesh = Trimesh(vertices, faces, process=False)
        slivers = faces[mesh.face_angles.min(axis=1) < SMALLEST_ANGLE]
        folds = faces[mesh.face_adjacency[mesh.face_adjacency_angles > SHARPEST_FOLD]]
        faults = np.union1d(slivers, folds)
        # The search for crossings is the dear one, and most of them go with the folds.
        if not faults.size:
            faults = np.unique(crossings(vertices, faces))
        if not faults.size:
            return vertices
        # The neighbours give way too, or a crease would only settle between them.
        strength = np.zeros((len(vertices), 1))
        strength[faults] = 1
        vertices += STEP * np.maximum(strength, mean @ strength) * (mean @ vertices - vertices)
    return None
