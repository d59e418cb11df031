"""What each face is to be drawn with."""

import numpy as np

from meshcorr.core.arrays import Bools, Ints
from meshcorr.core.mesh import Material, Mesh

PLAIN_MATERIAL = Material("untextured")
"""For faces without a material, where a format cannot say so or would make them metallic."""


def faces_with_uvs(mesh: Mesh) -> Bools:
    """(F,)"""
    if mesh.corner_uvs is None:
        return np.zeros(len(mesh.faces), bool)
    is_finite = np.isfinite(mesh.corner_uvs)
    return np.ones(len(mesh.faces), bool) if is_finite.all() else np.asarray(is_finite.all(axis=(1, 2)))


def materials_of_faces(mesh: Mesh) -> Ints:
    """(F,) index into the mesh's materials, -1 for none."""
    return np.full(len(mesh.faces), -1) if mesh.face_materials is None else mesh.face_materials
